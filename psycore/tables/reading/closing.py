"""The rows of means, totals and remarks that people add to a table, mostly at its end."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psycore.numerics.arrays import Index, Mask
from psycore.tables.columns import LARGEST
from psycore.tables.reading.cells import GAPS, matches, to_numbers
from psycore.tables.reading.layout import NUMBER, Header
from psycore.tables.reading.vocabulary import no_value, shape

TAIL = 60  # rows looked at to find the end
MOST_SUMMARISED = 5000  # rows; nobody types a mean under a longer table without naming it
COINCIDENCE = 1e-4  # a row that is the mean of the others, with less chance than this, is no participant
ROUNDING = 1e-9  # of the largest number: no statistic is held to more digits, however many it shows
MOST_STATISTICS = 12  # rows in one summary
MOSTLY_NUMBERED = 0.6  # of the rows, if the first column holds identifiers
TOTAL = re.compile(
    r"(?i)((grand|group|overall) )?(totals?|sum|means?|average|avg|median|summe|gesamt|mittelwerte?|durchschnitt"
    r"|moyenne|gemiddelde|promedio|m[eé]dia|平均值?)( ?\(.*\)| (rt|score|all|total))?[:.]?"
)
STATISTIC = re.compile(
    r"(?i)(m|mw|md|mdn|n|s\.?d|s\.?e\.?m?|st(an)?d?\.? ?(dev|abw|err)?|min(imum)?|max(imum)?|range|count|var(iance)?"
    r"|(95 ?% ?)?ci|standard ?(deviation|error|abweichung|fehler)|iqr|[eé]cart.type|[øØ∅σ])[:.]?"
)
SHORT_MEAN = re.compile(r"(?i)(m|mw|[øØ∅])[:.]?")
SD = partial(np.std, ddof=1)
STATISTICS = (np.mean, np.sum, np.median, np.min, np.max, SD)


def closing_rows(columns: list[pa.Array], filled: list[Mask], keep: Mask, start: Header) -> list[int]:
    used = [place for place, cells in enumerate(filled) if cells.any()]
    if len(used) < 2:
        return []
    end = _End(
        [columns[place] for place in used],
        [filled[place] for place in used],
        [place in start.numeric for place in used],
        np.flatnonzero(keep),
    )
    last = max(end.after_a_blank_row(), end.summary(), end.means_alone(), end.remarks(), key=len)
    return sorted({*last, *end.among_identifiers()})


def _is_statistic(label: str) -> bool:
    return bool(TOTAL.fullmatch(label) or STATISTIC.fullmatch(label))


def _chance(cells: Iterable[tuple[bool, float]]) -> float:
    """That all the cells fit by coincidence; 1 if one of them does not fit."""
    found = list(cells)
    return math.prod(chance for _, chance in found) if all(fits for fits, _ in found) else 1


class _End:
    """A closing row begins with a word that its column does not otherwise hold, or lacks what all other rows have."""

    def __init__(self, columns: list[pa.Array], filled: list[Mask], numeric: list[bool], rows: Index) -> None:
        self.columns, self.filled, self.numeric, self.rows = columns, filled, numeric, rows
        self.tail: list[int] = rows[-TAIL:].tolist()
        self.labelled = filled[0]
        self._numbers = cache(lambda place: to_numbers(pc.replace_substring(columns[place], ",", "."), ".", False))

    def after_a_blank_row(self) -> list[int]:
        starts = [place for place in range(1, len(self.tail)) if self.tail[place] > self.tail[place - 1] + 1]
        for block in (self.tail[place:] for place in starts):
            above = self.rows[: -len(block)]
            if not self.labelled[block].any():  # averages with no label, below an unbroken table
                if len(block) <= 3 < len(above) and self.labelled[above[0] : above[-1] + 1].all():
                    return block
            elif self._closes(block[0]) and all(self._novel(row) or self._unlabelled(row, block[0]) for row in block):
                return block
            if len(starts) == 1 and all(map(self._comments, block)) and all(map(self._has_numbers, above[-TAIL:])):
                return block
        return []

    def remarks(self) -> list[int]:
        block = list(itertools.takewhile(self._closes, reversed(self.tail)))[::-1]
        block = list(itertools.dropwhile(self._one_more_name, block))
        statistics = sum(bool(STATISTIC.fullmatch(self._label(row))) for row in block)
        # SD alone may be a participant's initials, and so may M and MW among others of their kind.
        named = statistics > 1 and not self._labels_are_initials()
        return block if named or any(self._sparse(row) or TOTAL.fullmatch(self._label(row)) for row in block) else []

    def summary(self) -> list[int]:
        """From a row that holds the means or sums of the rows above, whatever it is called."""
        if len(self.rows) > MOST_SUMMARISED:
            return []
        unusual = itertools.takewhile(lambda row: self._novel(row) or not self.labelled[row], reversed(self.tail[3:]))
        block = list(unusual)[::-1][-MOST_STATISTICS:]
        return next((block[place:] for place, row in enumerate(block) if self._summarises(row)), [])

    def means_alone(self) -> list[int]:
        """From a row of means whose first cell is a number too. A label elsewhere, or SDs below it, must confirm it."""
        last = self.tail[3:][-4:] if len(self.rows) <= MOST_SUMMARISED else []
        for place, row in enumerate(last):
            if (chance := _chance(self._against_the_rows_above(row, [np.mean]))) < 1:
                for below in last[place + 1 : place + 2]:
                    chance *= _chance(self._against_the_rows_above(below, [SD], end=row))
                named = any(map(_is_statistic, (column[row].as_py() for column in self.columns)))
                if chance < (COINCIDENCE if named else COINCIDENCE**2):
                    return last[place:]
        return []

    def among_identifiers(self) -> list[int]:
        """Means of groups may stand anywhere, if all other rows each have their own number, such as P12."""
        if len(self.rows) > MOST_SUMMARISED:
            return []
        labels = self.columns[0].take(self.rows)
        numbered = matches(labels, r"[^\s\d]{0,12}\d+")
        if not MOSTLY_NUMBERED <= numbered.mean() < 1 or len(pc.unique(labels.filter(numbered))) < numbered.sum():
            return []
        others = {row: self._label(row).split()[0] for row in self.rows[~numbered & self.labelled[self.rows]].tolist()}
        if not any(map(TOTAL.fullmatch, others.values())):
            return []
        return [row for row, word in others.items() if _is_statistic(word)]

    def _one_more_name(self, row: int) -> bool:
        """Max below Ida and Jo, or mean in a list of words, if nothing but the label speaks for a summary."""
        above = [other for other in self.tail if other < row]
        labels, label = [self._label(other) for other in above], self._label(row)
        if not above or len(set(map(shape, labels))) < max(len(labels) / 2, 3):
            return False
        if any(cells[above].all() and not cells[row] for cells in self.filled):
            return False
        same_case = any(all(map(case, [label, *labels])) for case in (str.islower, str.isupper))
        if TOTAL.fullmatch(label) and not same_case:
            return False
        return not all(fits for fits, _ in self._against_the_rows_above(row, STATISTICS))

    def _comments(self, row: int) -> bool:
        """Words about a participant, perhaps after their number."""
        return not self._has_numbers(row) and any(" " in column[row].as_py() for column in self.columns)

    def _has_numbers(self, row: int) -> bool:
        return any(NUMBER.fullmatch(column[row].as_py()) for column in self.columns[1:])

    def _summarises(self, row: int) -> bool:
        if not (self.labelled[row] or self._unlabelled(row, row)):
            return False
        cells = list(self._against_the_rows_above(row, (np.mean, np.sum)))
        if not cells or not all(fits for fits, _ in cells):
            return False
        # One participant may be average by chance, also one called Max or SD, but not to several digits.
        named = TOTAL.fullmatch(self._label(row)) or SHORT_MEAN.fullmatch(self._label(row))
        return bool(named) or not self.labelled[row] or _chance(cells) < COINCIDENCE

    def _against_the_rows_above(
        self, row: int, statistics: Sequence[Callable], end: int | None = None
    ) -> Iterator[tuple[bool, float]]:
        """For each number in the row: is it one of their statistics, as rounded? And how likely is that by chance?"""
        for place in np.flatnonzero(self.numeric):
            cell = self.columns[place][row].as_py().replace(",", ".")
            if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", cell):
                above = self._numbers(place)[: end or row]
                above = above[np.abs(above) < LARGEST]
                if len(above) > 2 and np.ptp(above) > 0:
                    step = max(10.0 ** -len(cell.partition(".")[2]), ROUNDING * np.abs(above).max())
                    fits = any(abs(float(cell) - statistic(above)) <= step / 2 for statistic in statistics)
                    yield bool(fits), min(step / above.std(), 1)
                    if not fits:
                        return

    def _closes(self, row: int) -> bool:
        named = _is_statistic(self._label(row))
        if not self.labelled[row]:
            worded = self._worded(row) and self._unlabelled(row, self.tail[0] + 1) and self._below_all_labels(row)
            return bool(worded and (named or (self._sparse(row) and not self._stamped(row))))
        return bool(named or self._sparse(row)) and self._novel(row)

    def _stamped(self, row: int) -> bool:
        """With what a program writes on every row, such as the participant: the row is a last screen."""
        columns = (column for column, cells in zip(self.columns, self.filled, strict=True) if cells[row])
        return any(len(pc.unique(column.take(self.tail))) == 1 for column in columns)

    def _unlabelled(self, row: int, before: int) -> bool:
        """Without a first cell, in a table whose rows so far all have one."""
        above = self.rows[self.rows < before]
        return bool(not self.labelled[row] and len(above) and self.labelled[above].all())

    def _below_all_labels(self, row: int) -> bool:
        """In some tables the first column is filled only here and there."""
        above = self.rows[self.rows < row]
        return bool(self.labelled[above].mean() >= 0.8)

    def _sparse(self, row: int) -> bool:
        width, count = len(self.filled), sum(cells[row] for cells in self.filled)
        if width == 2 and self.labelled[row] and self._label(row).isalnum() and (row == 0 or self.labelled[row - 1]):
            return False  # with two columns, one word may be a row with a gap
        return count <= (width / 2 if self.numeric[0] or not self.labelled[row] else 1)

    def _novel(self, row: int) -> bool:
        return bool(self.labelled[row]) and self._worded(row)

    def _worded(self, row: int) -> bool:
        """Whether the row's first filled cell is a word unlike all others in its column."""
        label, column = self._label(row), self._first_column(row)
        if NUMBER.fullmatch(label) or label in GAPS or pc.sum(pc.equal(column, label)).as_py() > 1:
            return False
        if not self.labelled[row] and no_value(label) and " " not in label:
            return False
        shapes = pc.replace_substring_regex(pc.unique(column), r"\d+", "0")
        return pc.sum(pc.equal(shapes, shape(label))).as_py() == 1

    def _labels_are_initials(self) -> bool:
        return bool(re.fullmatch(r"[^\W\d]{1,3}", self._label(self.tail[0])))

    def _first_column(self, row: int) -> pa.Array:
        return next(column for column, cells in zip(self.columns, self.filled, strict=True) if cells[row])

    def _label(self, row: int) -> str:
        return self._first_column(row)[row].as_py()
