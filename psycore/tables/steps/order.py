"""Steps that come too late, after another has removed the rows that they need, and an order that mends it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.present import words
from psycore.tables.steps.account import Notice
from psycore.tables.steps.base import Step, StepResult, Tables, group_codes
from psycore.tables.steps.rows import ExcludeByRule, Filter, Trim
from psycore.tables.steps.sequence import Previous


class _Move(NamedTuple):
    """A step put before an earlier one that removes rows, with the steps that make its columns."""

    remover: Step
    order: tuple[int, ...]
    data: pd.DataFrame  # that the step would then get


def misplaced(
    source: pd.DataFrame, steps: Sequence[Step], place: int, outcome: StepResult, tables: Tables
) -> list[Notice]:
    step = steps[place]
    if isinstance(step, ExcludeByRule) and outcome.powerless:
        return [_rule_too_late(step, _moves(source, steps, place, tables), tables)]
    if isinstance(step, Previous) and not step.trial:
        return _trials_skipped(step, _moves(source, steps, place, tables), tables)
    return []


def powerless(rule: ExcludeByRule) -> str:
    return f"This rule can tell nobody apart, because {rule.column} has the same value in every row that it judges."


def _rule_too_late(rule: ExcludeByRule, moves: Iterator[_Move], tables: Tables) -> Notice:
    fault = powerless(rule)
    for move in moves:
        if not rule.run(move.data, tables).powerless:
            cause = f"The others were removed by “{move.remover.title}”. Move the rule before that step."
            return Notice("misplaced", f"{fault} {cause}", move.order)
    return Notice("doubt", fault)


def _trials_skipped(step: Previous, moves: Iterator[_Move], tables: Tables) -> list[Notice]:
    """Rows without a value, such as instructions, are no trials, and neither is practice before the first trial."""
    notices = []
    for move in moves:
        kept = ~np.any(list(move.remover.run(move.data, tables).removed.values()), axis=0)
        grouped = pd.Series(kept).groupby(group_codes(move.data, step.within))
        kept_above = grouped.cumsum()
        between = ~kept & (kept_above > 0) & (kept_above < grouped.transform("sum"))
        if skipped := int((between & move.data[step.column].notna().to_numpy()).sum()):
            text = (
                f"“{move.remover.title}” has removed {words.count(skipped, 'row')} from between the others, so the "
                "row above is not always the previous trial. Move this step before that one, or give the trial number."
            )
            notices = [Notice("misplaced", text, move.order)]  # the earliest such step comes last
    return notices


def _moves(source: pd.DataFrame, steps: Sequence[Step], place: int, tables: Tables) -> Iterator[_Move]:
    """From the nearest remover to the first, but not past a reshaping."""
    moved, needed = [place], set(steps[place].reads())
    for earlier in reversed(range(place)):
        step = steps[earlier]
        if step.reshapes:
            return
        if needed & set(step.writes()):
            moved.insert(0, earlier)
            needed = step.sources(needed)
        if isinstance(step, Filter | Trim):
            ahead = [*range(earlier), *moved]
            data = source
            try:
                for each in ahead[:-1]:
                    data = steps[each].apply(data, tables)
                for each in (place, earlier):
                    steps[each].run(data, tables)
            except InputError:  # the removed rows hold something that it cannot take
                return
            yield _Move(step, (*ahead, *(each for each in range(earlier, len(steps)) if each not in moved)), data)
