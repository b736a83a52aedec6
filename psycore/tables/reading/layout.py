"""Where a table starts and ends among titles, export details, units and footers.

A column's cells tell whether it holds numbers. A row with words where the columns hold numbers is not data.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psycore import words
from psycore.errors import InputError
from psycore.tables.reading.cells import GAPS, tidy, trimmed
from psycore.tables.reading.sheet import Note, ReadOptions, Sheet

HEAD = 200  # rows looked at to find the start
NUMBER = re.compile(r"[\[(]?[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?[\])-]?")
SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|median|sd|summe|gesamt|mittelwert):?", re.IGNORECASE)
Row = Sequence[str]


class Start(NamedTuple):
    names: list[str]  # empty where a column has none
    first: int  # the first row of data
    numeric: set[int]
    notes: list[Note]


def find_start(rows: Sequence[Row], options: ReadOptions) -> Start:
    rows = [[cell.strip() for cell in row] for row in rows]
    filled = [index for index, row in enumerate(rows) if any(row)]
    body = [rows[index] for index in filled[min(len(filled) // 2, 60) :]]
    width = max(map(len, rows), default=0)
    numeric = {column for column in range(width) if _mostly_numbers([row[column] for row in body if column < len(row)])}
    if options.header_row is not None and options.header_row > len(rows):
        raise InputError(f"There is no row {options.header_row} to take column names from.")
    header, first = (
        _header(rows, filled, numeric) if options.header_row is None else (options.header_row - 1, options.header_row)
    )
    notes = []
    if header < 0:
        notes.append(Note("No row holds column names, so the columns are numbered.", "header_row"))
    if above := [rows[index] for index in filled if index < (first if header < 0 else header)]:
        notes.append(
            Note(f"Skipped {words.count(len(above), 'row')} above the table, from {_shown(above[0])}.", "header_row")
        )
    for index in (index for index in filled if index >= first and header >= 0 and not options.keep_all_rows):
        numbers, text = _kinds(rows[index], numeric)
        if numbers or not text or any(_like_later(rows, index, numeric)):
            break
        first = index + 1
        notes.append(Note(f"Skipped a further header row, from {_shown(rows[index])}.", "keep_all_rows"))
    return Start(list(rows[header]) if header >= 0 else [], first, numeric, notes)


def _header(rows: Sequence[Row], filled: list[int], numeric: set[int]) -> tuple[int, int]:
    """The row of names (−1 if there is none) and the row after it: the fullest row of words before the data."""
    used = len({column for row in rows for column, cell in enumerate(row) if cell})
    full = [
        index for index in filled if sum(map(bool, rows[index])) > used / 2 and not rows[index][0].startswith("# ")
    ] or filled
    candidates, first_data = [], None
    for index in full[:100]:
        numbers, text = _kinds(rows[index], numeric)
        if numbers and not text and all(_like_later(rows, index, numeric)):
            first_data = index
            break
        if not numbers and (text or not numeric):
            candidates.append(index)
        elif candidates and sum(map(bool, rows[candidates[-1]])) == used and any(rows[index - 1]):
            break
    if not candidates:
        top = full[0] if full else 0
        return (-1, top) if first_data == top or not full else (top, top + 1)

    def merit(index: int) -> tuple[int, bool, int]:
        block = sum(not any(row) for row in rows[:index]) if numeric else 0  # details above a blank row are not names
        return len({cell for cell in rows[index] if cell}), not rows[index][0].endswith(":"), block

    best = max(candidates, key=merit)
    return best, best + 1


def _mostly_numbers(cells: list[str]) -> bool:
    known = [bool(NUMBER.fullmatch(cell)) for cell in cells if cell and cell not in GAPS]
    return bool(known) and 2 * sum(known) >= len(known)


def _kinds(row: Row, numeric: set[int]) -> tuple[int, int]:
    """How many of the row's cells in numeric columns are numbers, and how many are words."""
    found = [
        bool(NUMBER.fullmatch(cell))
        for column, cell in enumerate(row)
        if column in numeric and cell and cell not in GAPS
    ]
    return sum(found), len(found) - sum(found)


def _like_later(rows: Sequence[Row], index: int, numeric: set[int]) -> list[bool]:
    """For each text cell of a row: does it recur below, apart from its digits?"""

    def shape(cell: str) -> str:
        return re.sub(r"\d+", "0", cell)

    cells = [(column, shape(cell)) for column, cell in enumerate(rows[index]) if cell and column not in numeric]
    later = [row for row in rows[index + 1 :] if row != rows[index]]
    return [any(column < len(row) and shape(row[column]) == cell for row in later) for column, cell in cells]


def _shown(row: Row) -> str:
    return repr(next(cell for cell in row if cell)[:40])


def finish(columns: list[pa.Array], start: Start, options: ReadOptions) -> Sheet:
    """Name the columns, and drop empty rows, repeated headers and footers."""
    columns = [trimmed(column.fill_null("")) for column in columns]
    notes = list(start.notes)
    filled = [pc.binary_length(column).to_numpy() > 0 for column in columns]
    keep = np.any(filled, axis=0) if columns else np.zeros(0, bool)
    names = (start.names + [""] * len(columns))[: len(columns)]
    if not options.keep_all_rows and keep.any():
        named = [(column, name) for column, name in zip(columns, names, strict=True) if name][:3]
        repeats = np.all([pc.equal(column, name).to_numpy(False) for column, name in named], axis=0) & bool(named)
        if repeats.any():
            keep &= ~repeats
            notes.append(
                Note(f"Skipped {words.count(int(repeats.sum()), 'row')} repeating the column names.", "keep_all_rows")
            )
        used = [index for index, cells in enumerate(filled) if cells.any()]
        for index in np.flatnonzero(keep)[:-31:-1]:
            row = [column[index].as_py() for column in columns]
            if not _is_footer(row, columns, used, start.numeric):
                break
            keep[index] = False
            notes.append(Note(f"Skipped a closing row, {_shown(row)}.", "keep_all_rows"))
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


def _is_footer(row: Row, columns: list[pa.Array], used: list[int], numeric: set[int]) -> bool:
    """A lone remark, or a row of totals. Its first cell must be a word that the column does not otherwise hold."""
    place, cell = next((place, cell) for place, cell in enumerate(row) if cell)
    if place != used[0] or NUMBER.fullmatch(cell) or cell in GAPS or len(used) < 2:
        return False
    sparse = sum(map(bool, row)) <= (len(used) / 2 if place in numeric else 1)
    sparse &= len(used) > 2 or not cell.isalnum()  # with two columns, one word may be a row with a gap
    if not (sparse or SUMMARY.fullmatch(cell)):
        return False
    shapes = pc.replace_substring_regex(pc.unique(columns[place]), r"\d+", "0")
    return (
        pc.sum(pc.equal(columns[place], cell)).as_py()
        == 1
        == pc.sum(pc.equal(shapes, re.sub(r"\d+", "0", cell))).as_py()
    )
