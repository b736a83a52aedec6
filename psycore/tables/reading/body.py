"""The rows below the column names, without empty ones, repeated headers, footers and summaries."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psycore.core.errors import InputError
from psycore.numerics.arrays import Mask
from psycore.present import words
from psycore.tables.reading.cells import tidy, trimmed
from psycore.tables.reading.closing import TOTAL, closing_rows
from psycore.tables.reading.layout import HEAD, NUMBER, Header, Row, find_start, shown
from psycore.tables.reading.raw import first_bytes, lengths
from psycore.tables.reading.sheet import Note, ReadOptions, Sheet, check_size


def from_rows(rows: Sequence[Row], options: ReadOptions) -> Sheet:
    """Rows that are already split into cells."""
    check_size(len(rows), max(map(len, rows), default=0))
    start = find_start(rows[:HEAD], options)
    columns = itertools.zip_longest(*rows[start.first :], fillvalue="")
    return finish([pa.array(column, pa.string()) for column in columns], start, options)


def finish(columns: list[pa.Array], start: Header, options: ReadOptions) -> Sheet:
    columns, notes = list(map(trimmed, columns)), list(start.notes)
    filled = [lengths(column) > 0 for column in columns]
    keep = np.any(filled, axis=0) if columns else np.zeros(0, bool)
    names = (start.names + [""] * len(columns))[: len(columns)]
    if not options.keep_all_rows and keep.any():
        repeats, closing = _repeated_headers(columns, names, start.numeric), closing_rows(columns, filled, keep, start)
        if repeats.any():
            notes.append(
                Note(f"Skipped {words.count(repeats.sum(), 'row')} repeating the column names.", "keep_all_rows")
            )
        if closing:
            first = shown([column[closing[0]].as_py() for column in columns])
            text = f"Skipped {words.count(len(closing), 'row')} of summaries or remarks, from {first}."
            notes.append(Note(text, "keep_all_rows", earlier=True))
        keep[repeats] = keep[closing] = False
        notes += _last_word(columns[0].filter(keep) if closing else columns[0])
    found, seen, kept = {}, Counter[str](), None if keep.all() else pa.array(keep)
    for index, (name, column) in enumerate(zip(tidy(pa.array(names, pa.string())).to_pylist(), columns, strict=True)):
        if not name and not filled[index].any():
            continue
        title = name = name or f"column {index + 1}"
        while title in found or (title != name and title in names):
            seen[name] += 1
            title = f"{name} ({seen[name] + 1})"
        if title != name:
            notes.append(Note(f"More than one column is headed {name!r}; a later one is now {title!r}."))
        found[title] = column if kept is None else column.filter(kept)
    return Sheet(found, notes)


def _last_word(labels: pa.Array) -> Iterator[Note]:
    """Such as mean, at the end of a list of words."""
    last = labels[-1].as_py() if len(labels) else ""
    if TOTAL.fullmatch(last) and pc.sum(pc.equal(labels, last)).as_py() == 1:
        yield Note(f"The last row, {last!r}, is read as data. If it is a summary, remove it.", earlier=True)


def _repeated_headers(columns: list[pa.Array], names: list[str], numeric: set[int]) -> Mask:
    """Where one session's file was appended to another's. Other names there would put values in wrong columns."""
    named = [place for place, name in enumerate(names) if name]
    repeats = np.zeros(len(columns[0]), bool)
    if not named:
        return repeats
    known = pa.array([names[place] for place in named if not NUMBER.fullmatch(names[place])], pa.string())
    first = columns[named[0]]
    if not len(known) or first_bytes(first).max() < first_bytes(known).min():  # digits come before letters
        return repeats
    if not len(rows := np.flatnonzero(pc.is_in(first, known).to_numpy(False))):
        return repeats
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
