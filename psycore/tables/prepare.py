"""Applying steps in order, with an account of every row that they remove."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated

import pandas as pd
from msgspec import Meta

from psycore.core.advice import Given
from psycore.core.choices import validated
from psycore.core.errors import InputError
from psycore.present.labels import NO_LABELS, Labels
from psycore.tables import columns
from psycore.tables.expressions.evaluate import check_names
from psycore.tables.expressions.parser import read_expression
from psycore.tables.expressions.tree import NOWHERE, ExpressionError
from psycore.tables.prose import sentence
from psycore.tables.steps import AnyStep
from psycore.tables.steps.account import Entry, Notice, entry_of
from psycore.tables.steps.base import Step, StepResult, Tables
from psycore.tables.steps.format_1 import spelling_fault
from psycore.tables.steps.order import misplaced

MOST_STEPS = 200  # in one list
Steps = Annotated[tuple[AnyStep, ...], Meta(max_length=MOST_STEPS)]
GivenSteps = Iterable[Step | Given]  # as a caller gives them: objects, or plain JSON


def prepare(data: pd.DataFrame, steps: GivenSteps, tables: Tables | None = None) -> pd.DataFrame:
    """The table after `steps`, such as {"op": "trim", "column": "rt", "lower": 0.2}. `data` is left as it is."""
    for number, step in enumerate(read_steps(steps), 1):
        data = _numbered_outcome(number, step, data, tables or {}).data
    return data


def exclusions(
    data: pd.DataFrame,
    steps: GivenSteps,
    participant: str | None = None,
    tables: Tables | None = None,
    labels: Labels = NO_LABELS,
) -> str:
    """The sentences for a methods section."""
    return sentence([entry for _, entry in replay(data, read_steps(steps), tables or {}, participant)], labels)


def read_steps(steps: GivenSteps) -> tuple[AnyStep, ...]:
    return validated(steps if isinstance(steps, dict | str) else list(steps), Steps, "these steps")


def outcome_of(step: Step, data: pd.DataFrame, tables: Tables) -> StepResult:
    if step.typed:
        check_names(read_expression(step.typed), data)
    columns.select(data, step.reads())
    outcome = step.run(data, tables)
    if len(outcome.data) == 0:
        raise InputError(" ".join(["It would remove every row.", *(outcome.doubts or ["Loosen it."])]))
    return outcome


def replay(
    data: pd.DataFrame, steps: Sequence[Step], tables: Tables, participant: str | None = None
) -> Iterator[tuple[pd.DataFrame, Entry]]:
    """The table after each step, with its account. People are counted by `participant`, or as the steps name them."""
    source, participant = data, participant or _participant_in(steps)
    for place, step in enumerate(steps):
        outcome = _numbered_outcome(place + 1, step, data, tables)
        notices = [Notice("doubt", doubt) for doubt in dict.fromkeys(outcome.doubts)]
        notices += misplaced(source, steps, place, outcome, tables)
        if fault := spelling_fault(step, data, outcome.data, tables):
            notices.append(Notice("as_spelled", fault))
        yield outcome.data, entry_of(step, data, outcome, participant, tuple(notices))
        data = outcome.data


def trace(steps: Sequence[AnyStep], used: Iterable[str]) -> tuple[list[AnyStep], list[str]]:
    """The steps that bear on the columns `used`, and the source columns behind them."""
    needed, relevant = set(used), []
    for step in reversed(steps):
        if step.changes_rows or needed & set(step.writes()):
            needed = step.sources(needed)
            relevant.append(step)
    return relevant[::-1], sorted(needed)


def _numbered_outcome(number: int, step: Step, data: pd.DataFrame, tables: Tables) -> StepResult:
    try:
        return outcome_of(step, data, tables)
    except InputError as error:
        span = error.span if isinstance(error, ExpressionError) else NOWHERE
        place = "" if span == NOWHERE else f" (character {span[0] + 1} of its expression)"
        raise InputError(f"Step {number} cannot be applied{place}. {error}") from None


def _participant_in(steps: Sequence[Step]) -> str | None:
    """Leaving out a file, such as a copy, does not say that files are people."""
    return next((step.removes_whole for step in steps if step.removes_whole not in ("", "file")), None)
