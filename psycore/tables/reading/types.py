"""What each column is, decided over all the files together."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from psycore.numerics.arrays import Array, Mask
from psycore.tables.reading.cells import (
    CHOICES,
    GAPS,
    LABEL_OR_GAP,
    PERCENT,
    leading_minus,
    looks_numeric,
    matches,
    may_be_numbers,
    tidy,
    to_numbers,
    without_percent,
)
from psycore.tables.reading.codes import (
    EQUALLY_COMMON,
    IDENTIFIER,
    Distinct,
    none_as_a_level,
    tenth_items,
    words_are_labels,
)
from psycore.tables.reading.plain import SAMPLE, plain_numbers
from psycore.tables.reading.sheet import Note, ReadOptions


class Typer:
    """`commas` marks the rows that come from files with a decimal comma."""

    def __init__(self, commas: Mask, options: ReadOptions) -> None:
        self.options = options
        self._rows_by_mark = {mark: rows for mark, rows in ((".", ~commas), (",", commas)) if rows.any()}
        self.notes: list[Note] = []
        self._gap_words: set[str] = set()  # those seen among numbers

    def frame(self, columns: dict[str, pa.Array]) -> pd.DataFrame:
        found = {name: self._numbers_or_labels(name, cells) for name, cells in columns.items()}
        gaps = [gap for values in found.values() if isinstance(values, np.ndarray) and (gap := np.isnan(values)).any()]
        typed = {
            name: self._text(name, v, gaps) if isinstance(v, Distinct) else _whole_if_possible(v)
            for name, v in found.items()
        }
        return pd.DataFrame(typed, copy=False)

    def _numbers_or_labels(self, name: str, cells: pa.Array) -> Array | Distinct:
        mark, *other_mark = self._rows_by_mark
        undecided = not (other_mark or self.options.missing or name in self.options.as_text)
        if not (plain := undecided and plain_numbers(name, cells, mark)):
            return self._column(name, Distinct.of(cells))
        if plain.gaps:
            self._note_gaps(name, plain.gaps, plain.gaps.counts > 0)
        return plain.values

    def _note_gaps(self, name: str, labels: Distinct, gaps: Mask) -> None:
        found = GAPS.intersection(labels.values.filter(gaps).to_pylist())
        self._gap_words |= found
        if gaps.any():
            text = f"Column {name!r} holds numbers; these cells are gaps: {labels.tally(gaps)}."
            self.notes.append(Note(text, "as_text", earlier=name if "." in found else False))

    def _column(self, name: str, written: Distinct) -> Array | Distinct:
        if name in self.options.as_text:
            return written
        labels = written.respelled(tidy(written.values))
        forced = name in self.options.as_number
        declared, gap_words = labels.among(["", *self.options.missing]), labels.among(GAPS)
        if not forced and not _half_may_be_numbers(labels, ~declared & ~gap_words):
            return labels
        values, signed = np.full(len(labels.codes), np.nan), leading_minus(labels.values)
        digits = without_percent(signed)
        for mark, rows in self._rows_by_mark.items():
            parsed = to_numbers(digits, mark, forced or self.options.decimal is not None)
            values = np.where(rows, np.where(declared, np.nan, parsed)[labels.codes], values)
        failed = (np.bincount(labels.codes, np.isnan(values), len(labels.values)) > 0) & ~declared
        if not forced and not self._holds_numbers(name, labels, ~failed & ~declared, failed & ~gap_words):
            return labels
        if (percent := matches(signed, f".*{PERCENT}") & ~failed & ~declared).any():
            if not forced and (np.abs(values[~percent[labels.codes]]) > 1).any():  # is 85 beside 85% the same?
                self.notes.append(Note(f"Column {name!r} is text: only some of its numbers have a %.", "as_number"))
                return labels
            text = f"In column {name!r}, percentages such as {labels.first(percent)!r} are proportions: 100% is 1."
            self.notes.append(Note(text, "as_text", earlier=name))
        if signed is not labels.values:
            self.notes.append(Note(f"In column {name!r}, brackets or a closing minus mean negative.", "as_text"))
        self._note_gaps(name, labels, failed)
        return values

    def _holds_numbers(self, name: str, labels: Distinct, numbers: Mask, strays: Mask) -> bool:
        if (strays & looks_numeric(labels.values)).any():
            example = labels.tally(strays & looks_numeric(labels.values))
            self.notes.append(
                Note(f"Column {name!r} is text, because the file's decimal mark does not fit {example}.", "decimal")
            )
            return False
        if (strays & matches(labels.values, CHOICES)).any():
            return False
        share = labels.counts[strays].sum() / max(labels.counts[strays | numbers].sum(), 1)
        # A few words among many different numbers are timeouts; among a few numbers, they are conditions.
        if not numbers.any() or share > (0.5 if numbers.sum() >= 5 + 3 * strays.sum() else 0.1):
            return False
        none = none_as_a_level(name, labels, numbers) & ~labels.among(self.options.missing)
        if none.any() or words_are_labels(name, labels, numbers, strays):
            text = f"Column {name!r} holds labels: among its numbers it has {labels.tally(strays | none)}."
            self.notes.append(Note(text, "as_number", earlier=name))
            return False
        if (codes := numbers & (matches(labels.values, IDENTIFIER) | tenth_items(name, labels, numbers))).any():
            text = f"Column {name!r} is text, so that a code such as {labels.first(codes)!r} keeps all its digits."
            self.notes.append(Note(text, "as_number", earlier=name if "." in labels.first(codes) else False))
        return not codes.any()

    def _text(self, name: str, labels: Distinct, numeric_gaps: list[Mask]) -> pd.Series:
        gaps = labels.among(["", *self.options.missing])
        if name not in self.options.as_text:
            gaps |= labels.among(self._gaps_in(name, labels, gaps, numeric_gaps))
            if not gaps.all() and (truth := _truth(labels, gaps)) is not None:
                return truth
        cells = labels.written
        if cells is None or gaps.any():
            cells = pc.if_else(gaps, None, labels.values).take(labels.codes)
        return pd.Series(pd.array(cells.cast(pa.large_string()), dtype="str", copy=False), copy=False)

    def _gaps_in(self, name: str, labels: Distinct, blank: Mask, numeric_gaps: list[Mask]) -> Iterator[str]:
        """NA or None is a gap where numbers are missing with it, and a label where it is as common as other levels."""
        doubtful = labels.among(GAPS) & ~blank
        for index in np.flatnonzero(doubtful):
            others = labels.counts[~doubtful & ~blank]
            word = labels.values[index].as_py()
            count = labels.counts[index]
            rows = labels.codes == index
            filled = ~(doubtful | blank)[labels.codes]
            together = any(gap[rows].all() and gap[filled].sum() < filled.sum() / 2 for gap in numeric_gaps)
            balanced = len(others) > 0 and count > 1 and np.abs(others - count).max() <= EQUALLY_COMMON * count
            rare = len(others) == 0 or (word in ("NA", ".") and count < others.min() / 2)
            unlike_a_level = word not in LABEL_OR_GAP or rare
            used = word in self._gap_words
            if (used and together) or (not balanced and (used or together or unlike_a_level)):
                text = f"In column {name!r}, {word!r} is a gap ({count:,})."
                self.notes.append(Note(text, "as_text", earlier=name if word == "." else False))
                yield word
            else:
                self.notes.append(Note(f"In column {name!r}, {word!r} is a label ({count:,}), not a gap.", "missing"))


def _half_may_be_numbers(labels: Distinct, known: Mask) -> bool:
    possible = may_be_numbers(labels.values) & known
    return bool(possible.any() and 2 * labels.counts[possible].sum() >= labels.counts[known].sum())


def _truth(labels: Distinct, gaps: Mask) -> pd.Series | None:
    """If the column holds nothing but true and false, in any case of letters."""
    if labels.first(~gaps).lower() not in ("true", "false"):
        return None
    true, false = (pc.equal(pc.utf8_lower(labels.values), word).to_numpy(False) for word in ("true", "false"))
    if not (true | false | gaps).all():
        return None
    values = true.take(labels.codes)
    return pd.Series(pd.arrays.BooleanArray(values, gaps.take(labels.codes)) if gaps.any() else values)


def _whole_if_possible(values: Array) -> np.ndarray:
    if values.dtype.kind == "i":
        return values
    if not all(map(float.is_integer, values[:SAMPLE])) or not max(-values.min(), values.max()) < 2**53:
        return values
    whole = values.astype(np.int64)
    return whole if (whole == values).all() else values
