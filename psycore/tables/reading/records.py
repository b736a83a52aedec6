"""JSON: a list of trials, an object that holds one, or several of these in a row."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from psycore.core.choices import Json
from psycore.core.errors import InputError
from psycore.present import words
from psycore.tables.reading.cells import as_cell
from psycore.tables.reading.nesting import are_records, held, parts_of
from psycore.tables.reading.sheet import Note, ReadOptions, Sheet, free_name, from_records
from psycore.tables.reading.vocabulary import PERSON

Record = dict[str, str]  # a row
MOST_BROKEN = 1000  # lines that fail to parse; each costs a pass over the text
LINE_END = re.compile(r"[ \t\r]*(\n|\Z)")
NOT_BLANK = re.compile(r"\S")


def read_json(text: str, options: ReadOptions) -> Sheet:
    try:
        values, notes = _values(text)
        sizes = _list_sizes(values)
        if options.sheet in sizes:
            values = [_with_only(value, options.sheet) if isinstance(value, dict) else value for value in values]
        parts = _with_introductions([part for value in values for part in parts_of(value) if part])
        sessions = [[_flat(record) for record in part] for part in parts]
        if max(map(len, sessions), default=0) > 1:
            notes += _tell_apart(sessions)
        sheet = from_records([row for rows in sessions for row in rows], notes)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"It starts like JSON, but is damaged or cut short ({error}). Export it again.") from None
    if len(sizes) > 1:
        sheet.sheet_names, longest = list(sizes), max(sizes, key=sizes.__getitem__)
        which = repr(options.sheet) if options.sheet in sizes else f"{longest!r} and any with the same columns"
        text = f"Of the lists {words.listing(sizes)}, read {which}."
        sheet.notes.append(Note(text, "sheet", earlier=False if options.sheet else longest))
    return sheet


def _list_sizes(values: list[object]) -> Counter[str]:
    """The rows under each name, in the objects that hold lists of records."""
    sizes = Counter[str]()
    for value in (value for value in values if isinstance(value, dict)):
        sizes.update({key: len(item) for key, item in value.items() if item and are_records(item)})
    return sizes


def _with_only(node: Json, chosen: str | None) -> Json:
    return {key: item for key, item in node.items() if key == chosen or not are_records(item)}


def _values(text: str) -> tuple[list[object], list[Note]]:
    try:
        return list(_in_a_row(text)), []
    except json.JSONDecodeError:
        values, broken = _whole_sessions(text)
        if not values:
            raise
        lines = f"{'lines' if len(broken) > 1 else 'line'} {words.listing(broken)}"
        return values, [Note(f"Skipped {lines}: no whole session, as when a participant leaves early.")]


def _in_a_row(text: str) -> Iterator[object]:
    """Records that share a line were sent one by one, and are a list."""
    decoder, place, lines = json.JSONDecoder(), 0, list[list[object]]()
    while more := NOT_BLANK.search(text, place):
        if not lines or "\n" in text[place : more.start()]:
            lines.append([])
        value, place = decoder.raw_decode(text, more.start())
        lines[-1].append(value)
    for line in lines:
        if len(line) > 1 and are_records(line) and not any(map(held, line)):
            yield line
        else:
            yield from line


def _whole_sessions(text: str) -> tuple[list[object], list[int]]:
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


def _with_introductions(parts: list[list[Json]]) -> list[list[Json]]:
    """Where each list follows a single record, that record is the first of its session."""
    firsts, lists = parts[::2], parts[1::2]
    if len(firsts) == len(lists) and all(len(first) == 1 for first in firsts) and all(len(rest) > 1 for rest in lists):
        return [first + rest for first, rest in zip(firsts, lists, strict=True)]
    return parts


def _flat(record: Json, prefix: str = "") -> Record:
    row: Record = {}
    for key, value in record.items():
        if isinstance(value, dict):
            row |= _flat(value, f"{prefix}{key}.")
        else:
            row[_spelled(prefix + key)] = _spelled(as_cell(value))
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
    several = len(sessions) > 1
    varying = {
        name
        for places in rows_of
        for name, found in places.items()
        if len(found) > 1 or not (PERSON.search(name) or (several and found == [0]))
    }
    column, spread = free_name("session", names), set()
    for number, (rows, places) in enumerate(zip(sessions, rows_of, strict=True), 1):
        once = {name: rows[found[0]][name] for name, found in places.items() if name not in varying and len(rows) > 1}
        spread |= set(once)
        for row in rows:
            row |= once | ({column: str(number)} if several else {})
    notes = []
    if several:
        notes.append(Note(f"The file holds {len(sessions):,} lists of trials, numbered in the column {column!r}."))
    if spread:
        text = f"Given once in a session, and copied to all its rows: {words.listing(map(repr, sorted(spread)))}."
        notes.append(Note(text, earlier=True))
    return notes
