"""Applying steps in order, with an account of every row that they remove."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any, NamedTuple

import pandas as pd
from msgspec import Meta

from psycore.core.choices import validated
from psycore.core.errors import InputError
from psycore.present import words
from psycore.tables import columns
from psycore.tables.steps import AnyStep
from psycore.tables.steps.base import Step, Tables
from psycore.tables.steps.rows import RowStep

Steps = Annotated[tuple[AnyStep, ...], Meta(max_length=200)]


class Entry(NamedTuple):
    """What one step did."""

    step: Step
    rows_before: int
    rows_removed: int
    participants_removed: list[Any]

    @property
    def loss(self) -> str:
        lost = f", {words.count(len(self.participants_removed), 'participant')}" if self.participants_removed else ""
        return f"{words.count(self.rows_removed, 'row')}, {self.rows_removed / max(self.rows_before, 1):.1%}{lost}"


def prepare(data: pd.DataFrame, steps: Iterable[Any], tables: Tables | None = None) -> pd.DataFrame:
    """The table after `steps`, such as {"op": "trim", "column": "rt", "lower": 0.2}. `data` is left as it is."""
    for data, _ in replay(data, read_steps(steps), tables or {}):  # noqa: B007, B020
        pass
    return data


def exclusions(
    data: pd.DataFrame, steps: Iterable[Any], participant: str | None = None, tables: Tables | None = None
) -> str:
    """The sentence for a methods section."""
    return sentence([entry for _, entry in replay(data, read_steps(steps), tables or {}, participant)])


def read_steps(steps: Iterable[Any]) -> tuple[AnyStep, ...]:
    return validated(steps if isinstance(steps, dict | str) else list(steps), Steps, "these steps")


def replay(
    data: pd.DataFrame, steps: Sequence[Step], tables: Tables, participant: str | None = None
) -> Iterator[tuple[pd.DataFrame, Entry]]:
    for number, step in enumerate(steps, 1):
        try:
            columns.select(data, step.reads())
            after = step.apply(data, tables)
            if len(after) == 0:
                raise InputError("It would remove every row. Loosen it.")
        except InputError as error:
            raise InputError(f"Step {number} cannot be applied. {error}") from None
        who, gone = getattr(step, "participant", participant), []
        if len(after) < len(data) and who in data.columns:
            left = set(after[who].dropna().unique())
            gone = [level for level in columns.factor(data[who]).levels if level not in left]
        yield after, Entry(step, len(data), max(len(data) - len(after), 0), gone)
        data = after


def sentence(entries: Sequence[Entry]) -> str:
    removals = [entry for entry in entries if isinstance(entry.step, RowStep)]
    if not removals:
        return "No rows were excluded."
    parts = "; then ".join(f"{entry.step.describe()} ({entry.loss})" for entry in removals)
    left = removals[-1].rows_before - removals[-1].rows_removed
    return (
        f"Of {words.count(removals[0].rows_before, 'row')}, we excluded {parts}. This left {words.count(left, 'row')}."
    )


def trace(steps: Sequence[AnyStep], used: Iterable[str]) -> tuple[list[AnyStep], list[str]]:
    """The steps that bear on the columns `used`, and the source columns behind them."""
    needed, relevant = set(used), []
    for step in reversed(steps):
        if step.changes_rows or needed & set(step.writes()):
            needed = (needed - set(step.writes())) | set(step.reads())
            relevant.append(step)
    return relevant[::-1], sorted(needed)
