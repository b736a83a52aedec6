"""The rows below the column names, without empty ones, repeated headers, footers and summaries."""

import itertools
import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psycore.core.errors import InputError
from psycore.numerics.arrays import Mask
from psycore.present import words
from psycore.tables.reading.cells import GAPS, tidy, trimmed
from psycore.tables.reading.layout import NUMBER, Start, shown
from psycore.tables.reading.sheet import Note, ReadOptions, Sheet

TAIL = 60  # rows looked at to find the end
TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|mean|average|median|summe|gesamt|mittelwert|moyenne):?")
STATISTIC = re.compile(r"(?i)(m|n|sd|se|sem|std|stdev|min|max|count|standard ?(deviation|error|abweichung)):?")


def finish(columns: list[pa.Array], start: Start, options: ReadOptions) -> Sheet:
    columns, notes = [trimmed(column.fill_null("")) for column in columns], list(start.notes)
    filled = [pc.binary_length(column).to_numpy() > 0 for column in columns]
    keep = np.any(filled, axis=0) if columns else np.zeros(0, bool)
    names = (start.names + [""] * len(columns))[: len(columns)]
    if not options.keep_all_rows and keep.any():
        repeats, closing = _repeated_headers(columns, names, start.numeric), _End(columns, filled, start).rows(keep)
        if repeats.any():
            notes.append(
                Note(f"Skipped {words.count(repeats.sum(), 'row')} repeating the column names.", "keep_all_rows")
            )
        if closing:
            first = shown([column[closing[0]].as_py() for column in columns])
            notes.append(Note(f"Skipped {words.count(len(closing), 'closing row')}, from {first}.", "keep_all_rows"))
        keep[repeats] = keep[closing] = False
    found, seen = {}, Counter[str]()
    for index, (name, column) in enumerate(zip(tidy(pa.array(names, pa.string())).to_pylist(), columns, strict=True)):
        if not name and not filled[index].any():
            continue
        title = name = name or f"column {index + 1}"
        while title in found or (title != name and title in names):
            seen[name] += 1
            title = f"{name} ({seen[name] + 1})"
        if title != name:
            notes.append(Note(f"More than one column is headed {name!r}; a later one is now {title!r}."))
        found[title] = column if keep.all() else column.filter(keep)
    return Sheet(found, notes)


def _repeated_headers(columns: list[pa.Array], names: list[str], numeric: set[int]) -> Mask:
    """Where one session's file was appended to another's. Other names there would put values in wrong columns."""
    named = [place for place, name in enumerate(names) if name]
    repeats = np.zeros(len(columns[0]), bool)
    if not named:
        return repeats
    known = pa.array([names[place] for place in named if not NUMBER.fullmatch(names[place])], pa.string())
    rows = np.flatnonzero(pc.is_in(columns[named[0]], known).to_numpy(False))
    cells = {place: columns[place].take(rows) for place in named}
    same = np.all([pc.equal(part, names[place]).to_numpy(False) for place, part in cells.items()], axis=0)
    for place in numeric.intersection(named[1:]):
        if len(other := rows[~same & pc.is_in(cells[place], known).to_numpy(False)]):
            raise InputError(
                f"Data row {other[0] + 1} names the columns again, but not as the header does. "
                "Split the file there, and load both parts: they are then matched by name."
            )
    repeats[rows[same]] = True
    return repeats


class _End:
    """Remarks, totals and details below the table. Each begins with a word that its column does not otherwise hold."""

    def __init__(self, columns: list[pa.Array], filled: list[Mask], start: Start) -> None:
        used = [place for place, cells in enumerate(filled) if cells.any()]
        self.labels, self.labelled, self.numeric = columns[used[0]], filled[used[0]], used[0] in start.numeric
        self.filled = [filled[place] for place in used]

    def rows(self, keep: Mask) -> list[int]:
        if len(self.filled) < 2:
            return []
        kept = np.flatnonzero(keep)
        tail = kept[-TAIL:].tolist()
        after_blank = [place for place, row in enumerate(tail) if row > kept[0] and not keep[row - 1]]
        if after_blank and self._is_appendix(block := tail[after_blank[-1] :], kept):
            return block
        closing = list(itertools.takewhile(self._closes, reversed(tail)))[::-1]
        # SD alone may be a participant's initials.
        return closing if any(self._sparse(row) or TOTAL.fullmatch(self._label(row)) for row in closing) else []

    def _is_appendix(self, block: list[int], kept: np.ndarray) -> bool:
        """For the rows after the last blank one."""
        above = kept[: -len(block)]
        if not self.labelled[block].any():  # averages with no label, below an unbroken table
            return len(block) <= 3 < len(above) and bool(self.labelled[above[0] : above[-1] + 1].all())
        return self._closes(block[0]) and all(map(self._novel, block))

    def _closes(self, row: int) -> bool:
        label = self._label(row)
        return bool(self._sparse(row) or TOTAL.fullmatch(label) or STATISTIC.fullmatch(label)) and self._novel(row)

    def _sparse(self, row: int) -> bool:
        width, count = len(self.filled), sum(cells[row] for cells in self.filled)
        if width == 2 and self._label(row).isalnum() and (row == 0 or self.labelled[row - 1]):
            return False  # with two columns, one word may be a row with a gap
        return count <= (width / 2 if self.numeric else 1)

    def _novel(self, row: int) -> bool:
        label = self._label(row)
        if not label or NUMBER.fullmatch(label) or label in GAPS or pc.sum(pc.equal(self.labels, label)).as_py() > 1:
            return False
        shapes = pc.replace_substring_regex(pc.unique(self.labels), r"\d+", "0")
        return pc.sum(pc.equal(shapes, re.sub(r"\d+", "0", label))).as_py() == 1

    def _label(self, row: int) -> str:
        return self.labels[row].as_py()
