"""The account of a step: which rows and people it removed, and what the user should know about it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd

from psycore.core.choices import Label
from psycore.present import words
from psycore.present.labels import NO_LABELS, Labels
from psycore.tables import columns
from psycore.tables.steps.base import Cause, Step, StepResult, column_list


class Notice(NamedTuple):
    code: Literal["doubt", "misplaced", "as_spelled"]
    text: str
    order: tuple[int, ...] = ()  # the places of all steps, in an order that mends it


class Loss(NamedTuple):
    rows: int
    whose: list[Label]  # for a step that removes whole participants, files or the like: their labels
    lacking: list[str]  # of rows that were removed for a gap: the columns that have it


@dataclass(frozen=True, kw_only=True)
class Entry:
    """What one step did."""

    step: Step
    rows_before: int
    rows_after: int
    losses: dict[Cause, Loss]  # the causes that removed any rows
    spared: Loss | None  # the rows that stay because a gap left the rule undecided
    participant: str | None  # the column by which people are counted
    participants_before: int
    participants_removed: list[Label]
    remark: str
    powerless: bool
    notices: tuple[Notice, ...]

    @property
    def rows_removed(self) -> int:
        return sum(loss.rows for loss in self.losses.values())

    @property
    def loss(self) -> str:
        lost = f", {words.count(len(self.participants_removed), 'participant')}" if self.participants_removed else ""
        return f"{words.count(self.rows_removed, 'row')}, {self.share(self.rows_removed)}{lost}"

    @property
    def effect(self) -> str:
        """What it did to the rows, in a few words; empty for a step that only makes a column."""
        gone = f" ({words.listing(self.participants_removed)})" if self.participants_removed else ""
        removed = f"Removed {self.loss}{gone}."
        if self.step.reshapes:
            return f"{removed if self.losses else ''} Gave {words.count(self.rows_after, 'row')}.".strip()
        return f"{removed} {self.undecided()}".strip() if self.step.changes_rows else ""

    def undecided(self, labels: Labels = NO_LABELS) -> str:
        if not self.spared:
            return ""
        why = f" with no value of {column_list(self.spared.lacking, labels, 'or')}" if self.spared.lacking else ""
        kept = "it was" if self.spared.rows == 1 else "they were"
        return f"The rule could not be applied to {words.count(self.spared.rows, 'row')}{why}, so {kept} kept."

    def share(self, rows: int) -> str:
        """Of the rows before the step."""
        percent = f"{rows / max(self.rows_before, 1):.1%}"
        return "under 0.1%" if rows and percent == "0.0%" else percent


def entry_of(
    step: Step, before: pd.DataFrame, outcome: StepResult, participant: str | None, notices: tuple[Notice, ...]
) -> Entry:
    losses = {
        cause: _loss(step, cause, before.loc[rows, step.reads()])
        for cause, rows in outcome.removed.items()
        if rows.any()
    }
    spared = None
    if outcome.spared is not None and outcome.spared.any():
        spared = _loss(step, "gap", before.loc[outcome.spared, step.reads()])
    people: list[Label] = []
    gone: list[Label] = []
    if step.changes_rows and participant in before.columns:
        people = columns.factor(before[participant]).levels
        if losses and participant in outcome.data.columns:
            left = set(outcome.data[participant].dropna().unique())
            gone = [person for person in people if person not in left]
    return Entry(
        step=step,
        rows_before=len(before),
        rows_after=len(outcome.data),
        losses=losses,
        spared=spared,
        participant=participant,
        participants_before=len(people),
        participants_removed=gone,
        remark=outcome.remark,
        powerless=outcome.powerless,
        notices=notices,
    )


def _loss(step: Step, cause: Cause, rows: pd.DataFrame) -> Loss:
    whole = step.removes_whole
    gaps = {} if cause == "rule" else {name: rows[name].isna() for name in step.deciding()}
    throughout = [name for name, gap in gaps.items() if gap.all()]
    lacking = throughout[:1] or [name for name, gap in gaps.items() if gap.any()]
    return Loss(len(rows), columns.factor(rows[whole]).levels if whole else [], lacking)
