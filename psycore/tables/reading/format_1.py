"""Documents of format 1 may rest on a reading of their files that has since been found wrong."""

import itertools
from collections.abc import Collection, Iterator
from typing import Any

from msgspec.structs import replace

from psycore.tables.read import Table
from psycore.tables.reading.sheet import Note, ReadOptions

MOST_TRIES = 16  # each reads the files again
BY_COLUMN = ("as_text", "as_number")


def revisions(table: Table, columns: Collection[str]) -> list[Note]:
    """What may have been read otherwise then, as far as it bears on these columns."""
    return [note for note in table.notes if note.earlier and (note.option not in BY_COLUMN or note.earlier in columns)]


def earlier_readings(table: Table, columns: Collection[str]) -> Iterator[tuple[ReadOptions, list[Note]]]:
    """Options that may give the table as it was read then, each with the notes that it undoes.

    Only the document's fingerprint can tell which is right, so the smallest changes come first.
    """
    changes: dict[tuple[str, Any], list[Note]] = {}
    for note in revisions(table, columns):
        if note.option:
            changes.setdefault((note.option, note.earlier), []).append(note)
    sizes = dict.fromkeys([1, len(changes), *range(2, len(changes))] if changes else [])
    choices = (choice for size in sizes for choice in itertools.combinations(changes, size))
    for choice in itertools.islice(choices, MOST_TRIES):
        options = table.options
        for option, value in choice:
            options = replace(options, **{option: (*getattr(options, option), value) if option in BY_COLUMN else value})
        yield options, [note for change in choice for note in changes[change]]
