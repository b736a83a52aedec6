"""What in a table would spoil an analysis, each with the step that mends it where one does."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from psycore.present import words
from psycore.tables.roles import Roles
from psycore.tables.steps import AnyStep
from psycore.tables.steps.rows import Exclude
from psycore.tables.steps.values import Missing, Recode

PLACEHOLDERS = (0, -1, -99, -999, 999, 9999)


class Finding(NamedTuple):
    text: str
    remedy: str
    step: AnyStep


def find_problems(roles: Roles) -> Iterator[Finding]:
    data = roles.data
    for name, numeric, distinct, _ in roles.columns.values():
        if numeric and distinct > 20 and not roles.hinted(name, "bookkeeping"):
            yield from _placeholders(data[name])
        elif not numeric and 1 < distinct < 2000:
            yield from _spellings(data[name])
    if participant := roles.participant:
        counts = data[participant].value_counts().loc[lambda count: count > 0]
        if len(few := counts[counts < counts.median() / 2]):
            text = (
                f"{participant} {words.listing(few.index)}: fewer than half of the usual {counts.median():,.0f} rows."
            )
            yield Finding(
                text, "Exclude them", Exclude(participant=participant, values=tuple(map(words.label, few.index)))
            )
    if "file" in data and roles.columns["file"].distinct > 1 and data.shape[1] > 1:
        hashes = pd.util.hash_pandas_object(data.drop(columns="file").iloc[:, :30], index=False)
        files = hashes.groupby(data["file"]).sum().sort_index()
        if len(copies := files.index[files.duplicated()]):
            text = f"{words.listing(copies)}: the same rows as another file, so every trial in it counts twice."
            yield Finding(text, "Drop the copy", Exclude(participant="file", values=tuple(map(words.label, copies))))


def _placeholders(column: pd.Series) -> Iterator[Finding]:
    """A code that is far more frequent than any measured value, and lies beyond them all."""
    for code in {column.min(), column.max()} & set(PLACEHOLDERS):
        rest = column[column != code].dropna()
        count, sample = int((column == code).sum()), rest.head(20_000)
        if count >= max(3, 5 * sample.value_counts().max() * len(rest) / len(sample), 0.01 * len(column) * (code == 0)):
            text = (
                f"{column.name} is exactly {words.label(code)} in {count / len(column):.0%} of rows, "
                "which looks like a placeholder for no response."
            )
            yield Finding(text, "Treat as missing", Missing(column=str(column.name), codes=(int(code),)))


def _spellings(column: pd.Series) -> Iterator[Finding]:
    usual: dict[str, str] = {}
    labels = [words.label(label) for label, count in column.value_counts().items() if count]
    merged = {label: first for label in labels if (first := usual.setdefault(_bare(label), label)) != label}
    if merged:
        pairs = words.listing((f"{label!r} and {first!r}" for label, first in merged.items()), 3)
        yield Finding(
            f"{column.name} has labels that differ only in case or form: {pairs}.",
            "Merge them",
            Recode(column=str(column.name), labels=dict(merged)),
        )


def _bare(label: str) -> str:
    """Without capitals, full-width letters or a closing full stop."""
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".") or label
