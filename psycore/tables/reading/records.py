"""JSON: a list of trials, an object that holds one, or several of these in a row."""

import json
import re
from collections.abc import Iterator
from typing import Any

from psycore.core.errors import InputError
from psycore.present import words
from psycore.tables.reading.cells import as_cell
from psycore.tables.reading.sheet import REMEDY, Note, Sheet, free_name, from_records
from psycore.tables.reading.vocabulary import PERSON

Record = dict[str, str]
MOST_BROKEN = 1000  # lines that fail to parse; each costs a pass over the text
LINE_END = re.compile(r"[ \t\r]*(\n|\Z)")
NOT_BLANK = re.compile(r"\S")


def read_json(text: str) -> Sheet:
    try:
        values, notes = _values(text)
        parts = [part for value in values for part in _parts(value)]
        sessions = [[_flat(record) for record in part] for part in parts if part]
        if len(sessions) > 1 and max(map(len, sessions)) > 1:
            notes += _tell_apart(sessions)
        return from_records([row for rows in sessions for row in rows], notes)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"It starts like JSON, but is damaged or cut short ({error}). Export it again.") from None


def _values(text: str) -> tuple[list[Any], list[Note]]:
    try:
        return list(_in_a_row(text)), []
    except json.JSONDecodeError:
        values, broken = _whole_sessions(text)
        if not values:
            raise
        lines = f"line{'s' * (len(broken) > 1)} {words.listing(broken)}"
        return values, [Note(f"Skipped {lines}: no whole session, as when a participant leaves early.")]


def _in_a_row(text: str) -> Iterator[Any]:
    decoder, place = json.JSONDecoder(), 0
    while more := NOT_BLANK.search(text, place):
        value, place = decoder.raw_decode(text, more.start())
        yield value


def _whole_sessions(text: str) -> tuple[list[Any], list[int]]:
    """Each begins a line and ends one. Also the numbers of the lines that belong to none."""
    decoder, values, broken = json.JSONDecoder(), [], list[int]()
    done, failures, within_broken = 0, 0, False
    for number, line in enumerate(re.finditer(r"(?m)^.*", text), 1):
        if line.start() < done or not (written := line[0].rstrip()):
            continue
        found, end = [], line.start()
        try:
            while text.startswith(("[", "{"), end):
                value, end = decoder.raw_decode(text, end)
                found.append(value)
        except json.JSONDecodeError:
            found, failures = [], failures + 1
        if found and LINE_END.match(text, end):
            values += found
            done, within_broken = end, False
            continue
        closed = written[0] in "[{" and sum(map(written.count, "[{")) <= sum(map(written.count, "]}"))
        if (closed and not within_broken) or failures > MOST_BROKEN:  # not cut short, so a session would be lost
            raise InputError(f"Line {number} is not valid JSON. Correct it, or export the file again.")
        broken.append(number)
        within_broken = within_broken or written[0] in "[{"
    return values, broken


def _parts(value: Any) -> list[list[dict[str, Any]]]:
    """The lists of records in one value: a list, an object around one, or a list for each session."""
    if isinstance(value, dict):
        lists = [item for item in value.values() if _are_records(item) and item]
        shared = {key: item for key, item in value.items() if not isinstance(item, list)}
        return [[shared | record for record in max(lists, key=len)] if lists else [value]]
    if _are_records(value):
        return [value]
    if isinstance(value, list) and all(map(_are_records, value)):
        return value
    raise InputError(f"It is JSON, but not a list of trials, so it is not a table. {REMEDY}")


def _are_records(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _flat(record: dict[str, Any], prefix: str = "") -> Record:
    row: Record = {}
    for key, value in record.items():
        row |= (
            _flat(value, f"{prefix}{key}.")
            if isinstance(value, dict)
            else {_spelled(prefix + key): _spelled(as_cell(value))}
        )
    return row


def _spelled(text: str) -> str:
    """JSON can hold half an emoji, as where an answer was cut to length."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _tell_apart(sessions: list[list[Record]]) -> list[Note]:
    """Numbers the sessions, and gives all records of one what was said just once about it."""
    rows_of: list[dict[str, list[int]]] = [{} for _ in sessions]
    for rows, places in zip(sessions, rows_of, strict=True):
        for place, row in enumerate(rows):
            for name in (name for name, cell in row.items() if cell):
                places.setdefault(name, []).append(place)
    names = dict.fromkeys(name for rows in sessions for row in rows for name in row)
    varying = {
        name
        for places in rows_of
        for name, found in places.items()
        if len(found) > 1 or (found != [0] and not PERSON.search(name))
    }
    column, spread = free_name("session", names), set()
    for number, (rows, places) in enumerate(zip(sessions, rows_of, strict=True), 1):
        once = {name: rows[found[0]][name] for name, found in places.items() if name not in varying and len(rows) > 1}
        spread |= set(once)
        for row in rows:
            row |= once | {column: str(number)}
    notes = [Note(f"The file holds {len(sessions):,} sessions, which are numbered in the column {column!r}.")]
    if spread:
        text = f"Given once in a session, and copied to all its rows: {words.listing(map(repr, sorted(spread)))}."
        notes.append(Note(text, earlier=True))
    return notes
