"""What each column is, decided over all the files together."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from psycore.numerics.arrays import Array, Index, Mask
from psycore.present import words
from psycore.tables.reading.cells import (
    CHOICES,
    GAPS,
    LABEL_OR_GAP,
    leading_minus,
    looks_numeric,
    matches,
    tidy,
    to_numbers,
)
from psycore.tables.reading.sheet import Note, ReadOptions

IDENTIFIER = r"0\d+|\d{16,}"  # as numbers, 007 would become 7, and long codes would lose digits
ITEM = r"\d+\.[1-9]\d?"  # block and item, perhaps


@dataclass
class Labels:
    """A text column as its distinct cells."""

    values: pa.Array
    codes: Index

    def __post_init__(self) -> None:
        self.counts = np.bincount(self.codes, minlength=len(self.values))

    def among(self, cells: object) -> Mask:
        return pc.is_in(self.values, pa.array(cells, pa.string())).to_numpy(False)

    def tally(self, which: Mask) -> str:
        found = sorted(zip(-self.counts[which], self.values.filter(which).to_pylist(), strict=True))
        return words.listing((f"{value[:30]!r} ({-count:,})" for count, value in found), 4)


class Typer:
    """`commas` marks the rows that come from files with a decimal comma."""

    def __init__(self, commas: Mask, options: ReadOptions) -> None:
        self.commas, self.options = commas, options
        self.notes: list[Note] = []
        self._gap_words: set[str] = set()  # those seen among numbers

    def frame(self, columns: dict[str, pa.Array]) -> pd.DataFrame:
        with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow works without Python's lock
            scanned = dict(zip(columns, pool.map(self._scan, columns, columns.values()), strict=True))
        found = {name: v if isinstance(v, np.ndarray) else self._column(name, v) for name, v in scanned.items()}
        gaps = [gap for values in found.values() if isinstance(values, np.ndarray) and (gap := np.isnan(values)).any()]
        typed = {
            name: self._text(name, v, gaps) if isinstance(v, Labels) else _whole_if_possible(v)
            for name, v in found.items()
        }
        return pd.DataFrame(typed)

    def _scan(self, name: str, cells: pa.Array) -> Array | pa.DictionaryArray:
        """The pass over every cell: plain numbers, or else the distinct cells."""
        plain = not (self.commas.any() or self.options.missing or name in self.options.as_text)
        return clean if plain and (clean := _clean_numbers(cells)) is not None else cells.dictionary_encode()

    def _column(self, name: str, first: pa.DictionaryArray) -> Array | Labels:
        if name in self.options.as_text:
            return Labels(first.dictionary, first.indices.to_numpy())
        second = tidy(first.dictionary).dictionary_encode()
        labels = Labels(second.dictionary, second.indices.to_numpy()[first.indices.to_numpy()])
        forced = name in self.options.as_number
        if (
            not forced
            and not pc.any(pc.match_substring_regex(labels.values, r"^[^\pL]*\pN")).as_py()
            and labels.values.to_pylist()[:2] != [""]
        ):
            return labels
        declared = labels.among(["", *self.options.missing])
        values, signed = np.full(len(first), np.nan), leading_minus(labels.values)
        for mark, rows in ((".", ~self.commas), (",", self.commas)):
            if rows.any():
                parsed = to_numbers(signed, mark, forced or self.options.decimal is not None)
                values = np.where(rows, np.where(declared, np.nan, parsed)[labels.codes], values)
        failed = (np.bincount(labels.codes, np.isnan(values), len(labels.values)) > 0) & ~declared
        gaps = failed & labels.among(list(GAPS))
        if not forced and not self._holds_numbers(name, labels, ~failed & ~declared, failed & ~gaps):
            return labels
        self._gap_words |= set(labels.values.filter(gaps).to_pylist())
        if signed is not labels.values:
            self.notes.append(Note(f"In column {name!r}, brackets or a closing minus mean negative.", "as_text"))
        if failed.any():
            self.notes.append(
                Note(f"Column {name!r} holds numbers; these cells are gaps: {labels.tally(failed)}.", "as_text")
            )
        return values

    def _holds_numbers(self, name: str, labels: Labels, numbers: Mask, strays: Mask) -> bool:
        if (strays & looks_numeric(labels.values)).any():
            example = labels.tally(strays & looks_numeric(labels.values))
            self.notes.append(
                Note(f"Column {name!r} is text, because {example} does not fit the file's decimal mark.", "decimal")
            )
            return False
        if (strays & matches(labels.values, CHOICES)).any() or _as_common_as_levels(labels, numbers, strays):
            return False
        share = labels.counts[strays].sum() / max(labels.counts[strays | numbers].sum(), 1)
        # A few words among many different numbers are timeouts; among a few numbers, they are conditions.
        if not numbers.any() or share > (0.5 if numbers.sum() >= 5 + 3 * strays.sum() else 0.1):
            return False
        if (codes := numbers & (matches(labels.values, IDENTIFIER) | _tenth_items(labels, numbers))).any():
            example = labels.values.filter(codes)[0].as_py()
            self.notes.append(
                Note(f"Column {name!r} is text, so that a code such as {example!r} keeps all its digits.", "as_number")
            )
        return not codes.any()

    def _text(self, name: str, labels: Labels, numeric_gaps: list[Mask]) -> pd.Series:
        gaps = labels.among(["", *self.options.missing])
        if name not in self.options.as_text:
            gaps |= labels.among(list(self._gaps_in(name, labels, gaps, numeric_gaps)))
            truth = pc.utf8_lower(labels.values)
            if not gaps.all() and (gaps | pc.is_in(truth, pa.array(["true", "false"])).to_numpy(False)).all():
                values = pd.arrays.BooleanArray(
                    pc.equal(truth, "true").to_numpy(False)[labels.codes], gaps[labels.codes]
                )
                return pd.Series(values).astype("boolean" if gaps.any() else bool)
        return pd.Series(pd.array(pc.if_else(gaps, None, labels.values).take(labels.codes), dtype="str"))

    def _gaps_in(self, name: str, labels: Labels, blank: Mask, numeric_gaps: list[Mask]) -> Iterator[str]:
        """NA or None is a gap where numbers are missing with it, and a label where it is as common as other levels."""
        doubtful = labels.among(list(GAPS)) & ~blank
        others = labels.counts[~doubtful & ~blank]
        for index in np.flatnonzero(doubtful):
            word = labels.values[index].as_py()
            count = labels.counts[index]
            rows = labels.codes == index
            filled = ~(doubtful | blank)[labels.codes]
            together = any(gap[rows].all() and gap[filled].sum() < filled.sum() / 2 for gap in numeric_gaps)
            balanced = len(others) > 0 and count > 1 and np.abs(others - count).max() <= 0.1 * count
            unlike_a_level = word not in LABEL_OR_GAP or not len(others) or (word == "NA" and count < others.min() / 2)
            used = word in self._gap_words
            if (used and together) or (not balanced and (used or together or unlike_a_level)):
                self.notes.append(Note(f"In column {name!r}, {word!r} is a gap ({count:,}).", "as_text"))
                yield word
            else:
                self.notes.append(Note(f"In column {name!r}, {word!r} is a label ({count:,}), not a gap.", "missing"))


def _as_common_as_levels(labels: Labels, numbers: Mask, strays: Mask) -> bool:
    """Participant 12b has about as many rows as 1 to 20 each have; a timeout is not so regular."""
    if not strays.any() or numbers.sum() < 5 or not matches(labels.values.filter(numbers), r"\d+").all():
        return False
    usual = np.median(labels.counts[numbers])
    regular = np.abs(labels.counts - usual) <= 0.1 * usual
    return bool(usual >= 5 and regular[numbers].mean() >= 0.8 and regular[strays].any())


def _tenth_items(labels: Labels, numbers: Mask) -> Mask:
    """Codes that count 1.1, 1.2, … 1.10 without a break. As numbers, the first and the tenth would be one item."""
    cells = labels.values.filter(numbers)
    blocks: dict[str, set[int]] = {}
    if matches(cells, ITEM).all():
        for block, item in (cell.split(".") for cell in cells.to_pylist()):
            blocks.setdefault(block, set()).add(int(item))
    return labels.among([f"{block}.10" for block, items in blocks.items() if len(items) == max(items)])


def _clean_numbers(cells: pa.Array) -> Array | None:
    """Most columns hold nothing but numbers and blanks, and need no look at their distinct cells."""
    lengths = pc.binary_length(cells).to_numpy()
    known = cells if lengths.all() else pc.if_else(lengths > 0, cells, None)
    try:
        known[:200].cast(pa.float64())  # a cast that fails is slow, so a sample is tried first
        values = known.cast(pa.float64()).to_numpy(False)
    except pa.ArrowInvalid:
        return None
    if np.isfinite(values).sum() < np.count_nonzero(lengths):
        return None
    if lengths.any() and matches(known.drop_null()[:200], ITEM).all():
        return None  # only the distinct cells can tell item codes from numbers
    digits = pc.ascii_is_decimal(cells).to_numpy(False) & (lengths > 1)
    padded = digits.any() and pc.any(pc.starts_with(cells.filter(digits), "0")).as_py()
    return None if padded or (digits & (lengths > 15)).any() else values  # an IDENTIFIER, found without a regex


def _whole_if_possible(values: Array) -> np.ndarray:
    return values.astype(np.int64) if (values == np.floor(values)).all() and (np.abs(values) < 2**53).all() else values
