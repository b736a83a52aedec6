"""Where a table starts, below titles, export details and units.

A column's cells tell whether it holds numbers. A row with words where the columns hold numbers is not data.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from psycore.core.errors import InputError
from psycore.present import words
from psycore.tables.reading.cells import GAPS
from psycore.tables.reading.sheet import Note, ReadOptions
from psycore.tables.reading.vocabulary import shape

HEAD = 200  # rows looked at to find the start
NUMBER = re.compile(r"\[?(np\.\w+)?\(?[-+−–]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?([)-]|\s?%)?\]?")
COMMENT = re.compile(r"(#|%|//) +")
ZEROS = str.maketrans("123456789", "0" * 9)
Row = Sequence[str]


class Header(NamedTuple):
    names: list[str]  # empty where a column has none
    first: int  # the first row of data
    numeric: set[int]
    notes: list[Note]


def find_start(rows: Sequence[Row], options: ReadOptions) -> Header:
    rows = [list(map(str.strip, row)) for row in rows]
    filled = [index for index, row in enumerate(rows) if any(row)]
    body = [rows[index] for index in filled[min(len(filled) // 2, 60) :]]
    numeric = {place for place, cells in enumerate(_columns(body)) if _mostly_numbers(cells)}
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
            Note(f"Skipped {words.count(len(above), 'row')} above the table, from {shown(above[0])}.", "header_row")
        )
    names = list(rows[header]) if header >= 0 else []
    if names and COMMENT.match(names[0]):
        names[0] = COMMENT.sub("", names[0], count=1)
    if options.header_row is None and _kinds(names, numeric)[0]:
        notes.append(
            Note(f"The row from {shown(names)} is taken as column names, though it has numbers.", "header_row")
        )
    if names and not options.keep_all_rows:
        for index in _further_headers(rows, [index for index in filled if index >= first], numeric):
            first = index + 1
            notes.append(Note(f"Skipped a further header row, from {shown(rows[index])}.", "keep_all_rows"))
    return Header(names, first, numeric, notes)


def _further_headers(rows: Sequence[Row], below: list[int], numeric: set[int]) -> list[int]:
    """Rows of units or question texts; and all down to a row of JSON tags, as surveys write."""

    def is_words(index: int) -> bool:
        numbers, text = _kinds(rows[index], numeric)
        return bool(text) and not numbers and not any(_like_later(rows, index, numeric))

    tags = [all(cell.startswith('{"') for cell in rows[index] if cell) for index in below[:3]]
    return below[: tags.index(True) + 1] if tags.count(True) == 1 else list(itertools.takewhile(is_words, below))


def _header(rows: Sequence[Row], filled: list[int], numeric: set[int]) -> tuple[int, int]:
    """The row of names (−1 if there is none) and the row after it: the fullest row of words before the data."""
    used = sum(map(any, _columns(rows)))
    full = [
        index for index in filled if sum(map(bool, rows[index])) > used / 2 and not COMMENT.match(rows[index][0])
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
        if full and first_data != top and not _could_be_data(rows, top, numeric):
            return top, top + 1
        commented = top > 0 and len(rows[top - 1]) == len(rows[top]) > 1 and COMMENT.match(rows[top - 1][0])
        return (top - 1 if commented else -1), top

    def merit(index: int) -> tuple[int, bool, int]:
        block = sum(not any(row) for row in rows[:index]) if numeric else 0  # details above a blank row are not names
        return len({cell for cell in rows[index] if cell}), not rows[index][0].endswith(":"), block

    best = max(candidates, key=merit)
    return best, best + 1


def _could_be_data(rows: Sequence[Row], index: int, numeric: set[int]) -> bool:
    """For a first row of numbers and new words: a trial of a word list, or the names of a wide table (id, 1, 2, 3)?"""
    numbers, text = _kinds(rows[index], numeric)
    if text or not numbers:
        return False
    if any(_like_later(rows, index, numeric)):
        return True
    cells = [cell for column, cell in enumerate(rows[index]) if column in numeric and cell]
    values = [int(cell) for cell in cells if re.fullmatch("[0-9]{1,9}", cell)]
    rising = len(values) == numbers > 1 and values == sorted(set(values))
    counts_up = rising and (numbers > 2 or values[1] <= 10 * max(values[0], 1))
    labels_repeat = any(any(_like_later(rows, later, numeric)) for later in range(index + 1, min(index + 3, len(rows))))
    return not (counts_up or labels_repeat)


def _columns(rows: Sequence[Row]) -> Iterator[Row]:
    return itertools.zip_longest(*rows, fillvalue="")


def _mostly_numbers(cells: Row) -> bool:
    shapes = Counter("\x1f".join(cells).translate(ZEROS).split("\x1f"))  # a few, and each is matched once
    known = {shape: count for shape, count in shapes.items() if shape and shape not in GAPS}
    return bool(known) and 2 * sum(known[shape] for shape in known if NUMBER.fullmatch(shape)) >= sum(known.values())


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

    cells = [(column, shape(cell)) for column, cell in enumerate(rows[index]) if cell and column not in numeric]
    later = [row for row in rows[index + 1 :] if row != rows[index]]
    return [any(column < len(row) and shape(row[column]) == cell for row in later) for column, cell in cells]


def shown(row: Row) -> str:
    return repr(next(cell for cell in row if cell)[:40])
