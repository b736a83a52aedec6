"""Documents of format 1 may rest on another reading of their files than today's. Their fingerprints tell which."""

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from psycore.core.errors import InputError
from psycore.tables.fingerprint import Fingerprint, fingerprint
from psycore.tables.read import Table
from psycore.tables.reading.cells import GAPS
from psycore.tables.reading.files import USUAL_SUFFIX, base_name
from psycore.tables.reading.sheet import Note, ReadOptions

MOST_TRIES = 8  # each reads the files again
BY_COLUMN = ("as_text", "as_number")
GAPS_THEN = GAPS - {"."}
Rereader = Callable[[ReadOptions], Table]


class Reading(NamedTuple):
    table: Table
    differences: Sequence[Note] = ()  # how today's reading differs from the document's, or may differ
    repeated: bool = True  # whether the table is the document's


def unread_then(names: Collection[str]) -> list[str]:
    """Beside files of the usual kinds, all others were skipped, such as MATLAB's and compressed ones."""
    others = [name for name in names if not USUAL_SUFFIX.search(base_name(name))]
    return others if len(others) < len(names) else []


def as_read_then(table: Table, read: Rereader, stated: Fingerprint) -> Reading:
    """The table with that fingerprint, if some options give it. Otherwise today's."""
    if not _differing(table, stated):
        return Reading(table)
    for rows, of_rows in _other_rows(table, read):
        with suppress(InputError):
            if len(rows.data) == stated.rows:
                typed, of_columns = _retyped(rows, read, stated)
                if not _differing(typed, stated):
                    return Reading(typed, [*of_rows, *of_columns])
    return Reading(table, [*_about_rows(table), *_about_columns(table, _differing(table, stated))], repeated=False)


def _differing(table: Table, stated: Fingerprint) -> list[str]:
    present = [name for name in stated.columns if name in table.data]
    found = fingerprint(table.data[present]).columns if present else {}
    return [name for name, digest in stated.columns.items() if found.get(name) != digest]


def _about_rows(table: Table) -> list[Note]:
    return [note for note in table.notes if note.earlier and note.option not in BY_COLUMN]


def _about_columns(table: Table, columns: Collection[str]) -> list[Note]:
    return [note for note in table.notes if note.option in BY_COLUMN and note.earlier in columns]


def _other_rows(table: Table, read: Rereader) -> Iterator[tuple[Table, list[Note]]]:
    """With each choice of files, sheets and rows that the notes undo, the smallest changes first."""
    yield table, []
    notes = [note for note in _about_rows(table) if note.option]
    changes = dict.fromkeys((note.option, note.earlier) for note in notes)
    choices = (choice for size in range(len(changes)) for choice in itertools.combinations(changes, size + 1))
    for choice in itertools.islice(choices, MOST_TRIES):
        with suppress(InputError):
            undone = [note for note in notes if (note.option, note.earlier) in choice]
            yield read(replace(table.options, **dict(choice))), undone


def _retyped(table: Table, read: Rereader, stated: Fingerprint) -> tuple[Table, list[Note]]:
    """With the columns that differ as text or as numbers, where a note says that they were."""
    if not (notes := _about_columns(table, _differing(table, stated))):
        return table, notes
    options = table.options
    for option, column in dict.fromkeys((note.option, note.earlier) for note in notes):
        options = replace(options, **{option: (*getattr(options, option), column)})
    table = read(options)
    # As text, a column also keeps its words for no value, which were gaps.
    kept = (table.data[name] for name in _differing(table, stated) if name in options.as_text)
    if gaps := sorted({word for column in kept for word in GAPS_THEN.intersection(column.unique())}):
        table = read(replace(options, missing=(*options.missing, *gaps)))
    return table, notes
