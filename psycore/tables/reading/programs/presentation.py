"""Presentation's log: a table of events and, below it, perhaps one that pairs stimuli with responses."""

from msgspec.structs import replace

from psycore.core.errors import InputError
from psycore.tables.reading.body import from_rows
from psycore.tables.reading.frames import check_choice
from psycore.tables.reading.sheet import Note, ReadOptions, Sheet

TABLES = {"Subject": "events", "Trial": "events", "Event Type": "stimuli"}  # by their first heading


def is_log(head: str) -> bool:
    return "Scenario -" in head[:16] and "Logfile written" in head


def read_log(text: bytes, options: ReadOptions) -> Sheet:
    tables = _tables([line.split("\t") for line in text.decode().splitlines()])
    if not tables:
        raise InputError("It is a Presentation log without a table of events. Remove it.")
    check_choice(list(tables), options)
    name = options.sheet or next(iter(tables))
    sheet = from_rows(tables[name], replace(options, header_row=1, keep_all_rows=True))
    sheet.name, sheet.sheet_names, sheet.decimal = name, list(tables), "."
    sheet.notes.append(Note(f"Read the {name} of a Presentation log. Its times are in tenths of a ms.", "sheet"))
    return sheet


def _tables(rows: list[list[str]]) -> dict[str, list[list[str]]]:
    """Each has its column names, and below them the rows with a time. Other summaries may follow."""
    tables: dict[str, list[list[str]]] = {}
    table: list[list[str]] | None = None
    unbroken = True
    for row in rows:
        if not any(cell.strip() for cell in row):
            unbroken = bool(table and len(table) == 1)
        elif len(row) > 1 and row[0] in TABLES and "Code" in row:
            table, unbroken = tables.setdefault(TABLES[row[0]], [row]), True
        elif table and (unbroken or dict(zip(table[0], row, strict=False)).get("Time", "").isdigit()):
            table.append(row)
        else:
            table = None
    return tables
