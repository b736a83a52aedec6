"""Columns that look like numbers, but name participants, items or conditions."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psycore.numerics.arrays import Index, Mask
from psycore.present import words
from psycore.tables.reading.cells import matches
from psycore.tables.reading.raw import lengths
from psycore.tables.reading.vocabulary import (
    CODE_NAME,
    FEW_LEVELS,
    ITEM_NAME,
    LETTERED,
    MEASURE,
    NAMED_LEVEL,
    PERSON,
    SESSION,
    names_a_level,
    no_value,
)

LONGEST_WHOLE = 15  # digits that a float keeps
IDENTIFIER = rf"0\d+|\d{{{LONGEST_WHOLE + 1},}}"  # as numbers, 007 would become 7, and long codes would lose digits
NONE = "none"  # programs write None for a gap, and people write this for a level
ITEM = r"\d+\.[1-9]\d?"  # block and item, perhaps
EQUALLY_COMMON = 0.1  # the share by which the counts of a design's levels differ, once some trials are lost


@dataclass
class Distinct:
    """A text column as its distinct cells."""

    values: pa.Array
    codes: Index
    written: pa.Array | None = None  # every cell, while none is respelled

    @classmethod
    def of(cls, cells: pa.Array) -> "Distinct":
        coded = cells.dictionary_encode()
        return cls(coded.dictionary, coded.indices.to_numpy(), cells)

    @cached_property
    def counts(self) -> Index:
        return np.bincount(self.codes, minlength=len(self.values))

    def respelled(self, values: pa.Array) -> "Distinct":
        """With these in place of the distinct cells, some of which may then be the same."""
        if values.equals(self.values):
            return self
        merged = Distinct.of(values)
        return Distinct(merged.values, merged.codes[self.codes])

    def among(self, cells: Iterable[str]) -> Mask:
        wanted = pa.array(list(cells), pa.string())
        if not len(wanted) or lengths(self.values).min() > lengths(wanted).max():  # as for a million time stamps
            return np.zeros(len(self.values), bool)
        return pc.is_in(self.values, wanted).to_numpy(False)

    def first(self, which: Mask) -> str:
        return self.values[int(which.argmax())].as_py()

    def tally(self, which: Mask) -> str:
        found = sorted(zip(-self.counts[which], self.values.filter(which).to_pylist(), strict=True))
        return words.listing((f"{value[:30]!r} ({-count:,})" for count, value in found), 4)


def words_are_labels(name: str, cells: Distinct, numbers: Mask, strays: Mask) -> bool:
    """A word among a few numbered levels, or among identifiers, is one more of them. Among measures it is a gap."""
    if not strays.any():
        return False
    whole = matches(cells.values.filter(numbers), r"\d+").all()
    found = cells.values.filter(strays).to_pylist()
    if (whole or any(map(names_a_level, found))) and _as_common_as_levels(cells, numbers, strays):
        return True
    if whole and PERSON.search(name) and not all(map(no_value, found)):
        return True
    meant = list(filter(names_a_level, found))
    if not meant or MEASURE.search(name):
        return False
    repeated = cells.counts[numbers].sum() >= 2 * numbers.sum()
    if (repeated and numbers.sum() <= FEW_LEVELS) or ((repeated or whole) and any(map(NAMED_LEVEL.match, meant))):
        return True
    lettered = any(map(LETTERED.fullmatch, meant))
    return bool(whole and (ITEM_NAME.search(name) or SESSION.search(name) or (lettered and _counts_up(cells, numbers))))


def none_as_a_level(name: str, cells: Distinct, numbers: Mask) -> Mask:
    """The word, if it stands beside a few delays or doses, and all are equally common."""
    none = cells.among([NONE])
    if not none.any() or MEASURE.search(name) or not 1 < numbers.sum() <= FEW_LEVELS:
        return np.zeros_like(none)
    count = cells.counts[none][0]
    return none & (count > 2) & (np.abs(cells.counts[numbers] - count) <= EQUALLY_COMMON * count).all()


def tenth_items(name: str, cells: Distinct, numbers: Mask) -> Mask:
    """Codes such as 1.10, which as a number would be one item with 1.1."""
    written = cells.values.filter(numbers)
    if CODE_NAME.search(name):
        shorter = pc.is_in(pc.utf8_rtrim(cells.values, "0"), written).to_numpy(False)
        if (twins := shorter & matches(cells.values, r"[1-9]\d*\.\d*[1-9]0+")).any():
            return twins
    blocks: dict[str, set[int]] = {}
    if matches(written, ITEM).all():
        for block, item in (cell.split(".") for cell in written.to_pylist()):
            blocks.setdefault(block, set()).add(int(item))
    return cells.among(
        [f"{block}.{item}" for block, items in blocks.items() for item in _with_meant_zero(block, items)]
    )


def _with_meant_zero(block: str, items: set[int]) -> set[int]:
    if len(items) == max(items):  # an unbroken count
        return items & {10}
    twins = {item for item in items if item % 10 == 0 and item // 10 in items}
    # Levels that one file writes as 0.1 and another as 0.10 lie below one, or all have such a twin.
    two_spellings = block == "0" or 1 < len(twins) == sum(item < 10 for item in items)
    return set() if two_spellings else twins


def _as_common_as_levels(cells: Distinct, numbers: Mask, strays: Mask) -> bool:
    """Participant 12b has about as many rows as 1 to 20 each have; a timeout is not so regular."""
    usual = np.median(cells.counts[numbers])
    regular = np.abs(cells.counts - usual) <= EQUALLY_COMMON * usual
    return bool(numbers.sum() >= 5 and usual >= 5 and regular[numbers].mean() >= 0.8 and regular[strays].any())


def _counts_up(cells: Distinct, numbers: Mask) -> bool:
    """Identifiers fill their range, or each has a run of rows. Measures do neither."""
    values = pc.utf8_normalize(cells.values.filter(numbers), "NFKC").cast(pa.float64()).to_numpy()
    runs = np.count_nonzero(np.diff(cells.codes)) + 1
    return bool(np.ptp(values) < 2 * len(values) or len(cells.codes) >= 3 * runs)
