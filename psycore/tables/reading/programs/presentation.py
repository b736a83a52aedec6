"""Presentation's log: a table of events and, below it, perhaps one that pairs stimuli with responses."""

from msgspec.structs import replace

from psycore.core.errors import InputError
from psycore.tables.reading.body import from_rows
from psycore.tables.reading.frames import check_choice
from psycore.tables.reading.sheet import Note, ReadOptions, Sheet

TABLES = {"Subject": "events", "Trial": "events", "Event Type": "stimuli"}  # by their first heading


def is_log(head: str) -> bool:
    return "Scenario -" in head[:16] and "Logfile written" in head


def read_log(text: str, options: ReadOptions) -> Sheet:
    tables = _tables([line.split("\t") for line in text.splitlines()])
    if not tables:
        raise InputError("It is a Presentation log without a table of events. Remove it.")
    check_choice(list(tables), options)
    name = options.sheet or next(iter(tables))
    sheet = from_rows(tables[name], replace(options, header_row=1, keep_all_rows=True))
    sheet.name, sheet.sheet_names, sheet.decimal = name, list(tables), "."
    sheet.notes.append(Note(f"Read the {name} of a Presentation log. Its times are in tenths of a ms.", "sheet"))
    return sheet


def _tables(rows: list[list[str]]) -> dict[str, list[list[str]]]:
    """Each has its column names, a blank line, and rows up to the next blank line."""
    tables: dict[str, list[list[str]]] = {}
    table: list[list[str]] | None = None
    for row in rows:
        if not any(cell.strip() for cell in row):
            table = table if table and len(table) == 1 else None
        elif len(row) > 1 and row[0] in TABLES and "Code" in row:
            table = tables.setdefault(TABLES[row[0]], [row])
        elif table:
            table.append(row)
    return tables
