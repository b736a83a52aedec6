"""What a step would do, shown before it is added."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.present import words
from psycore.tables import columns
from psycore.tables.prepare import outcome_of
from psycore.tables.steps.account import Entry, entry_of
from psycore.tables.steps.base import Step, Tables, distinct
from psycore.tables.steps.order import powerless
from psycore.tables.steps.rows import ExcludeByRule

SHOWN = 5  # rows
SEARCHED = 2000  # rows, for ones that differ
WIDEST = 12  # columns


class Preview(NamedTuple):
    summary: str
    doubts: tuple[str, ...]
    caption: str
    rows: pd.DataFrame  # as text


def preview(step: Step, data: pd.DataFrame, tables: Tables, participant: str | None) -> Preview:
    """Raises the step's InputError, which for an expression has the place of the mistake."""
    outcome = outcome_of(step, data, tables)
    entry, after = entry_of(step, data, outcome, participant, ()), outcome.data
    if step.reshapes:
        summary = f"This gives {words.count(len(after), 'row')} of {words.count(after.shape[1], 'column')}."
        summary = f"{_removal(entry)} {summary}" if entry.losses else summary
        shown = after[distinct([*after.columns[:WIDEST], *step.writes()])]
        return Preview(summary, outcome.doubts, "The first rows", _text(shown))
    if step.changes_rows:
        removed = data.loc[np.any(list(outcome.removed.values()), axis=0), step.reads()[:WIDEST]]
        doubts = outcome.doubts
        if isinstance(step, ExcludeByRule) and entry.powerless:
            doubts += (powerless(step),)
        return Preview(_removal(entry), doubts, "Some of the rows that go", _text(_varied(removed, step.reads())))
    made = step.writes()[:WIDEST]
    sources = {f"{name} (before)" if name in made else name: data[name].array for name in step.reads()[:WIDEST]}
    both = pd.DataFrame(sources | {name: after[name].array for name in made})
    summary = " ".join(_contents(after[name]) for name in made[:SHOWN])
    return Preview(summary, outcome.doubts, "Some rows", _text(_varied(both, made)))


def _removal(entry: Entry) -> str:
    gone = entry.participants_removed
    people = f", and with them {words.count(len(gone), 'participant')} ({words.listing(gone)})" if gone else ""
    removal = f"This removes {entry.rows_removed:,} of {words.count(entry.rows_before, 'row')}{people}."
    return f"{removal} {entry.undecided()}".strip()


def _contents(column: pd.Series) -> str:
    gaps = int(column.isna().sum())
    if gaps == len(column):
        return f"{column.name} has only gaps."
    if columns.is_number(column) and column.head(SEARCHED).nunique() > SHOWN:
        holds = f"runs from {column.min():.6g} to {column.max():.6g}"
    else:
        codes, levels = columns.factor(column)
        counts = np.bincount(codes[codes >= 0])
        each = (
            f"{_cell(level)} ({words.count(int(count), 'row')})" for level, count in zip(levels, counts, strict=True)
        )
        holds = f"holds {words.listing(each)}"
    return f"{column.name} {holds}" + (f", with {words.count(gaps, 'gap')}." if gaps else ".")


def _varied(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Rows that differ in those columns show more than the first few, which are often instructions."""
    deciding = [name for name in distinct(names) if name in rows.columns]
    return rows.head(SEARCHED).drop_duplicates(deciding) if deciding else rows


def _text(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.head(SHOWN).astype(object).map(_cell).reset_index(drop=True)


def _cell(value: object) -> str:
    if pd.isna(value):
        return "—"
    return f"{value:.6g}" if isinstance(value, float) and not value.is_integer() else words.label(value)
