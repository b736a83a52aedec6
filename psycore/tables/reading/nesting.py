"""Where the trials are within a JSON value."""

from typing import TypeGuard

from psycore.core.choices import Json
from psycore.core.errors import InputError
from psycore.tables.reading.sheet import REMEDY, free_name
from psycore.tables.reading.vocabulary import MEASURE


def are_records(value: object) -> TypeGuard[list[Json]]:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def parts_of(value: object) -> list[list[Json]]:
    """The lists of trials in one value: a list, an object around one, or a list for each session."""
    if isinstance(value, dict):
        return held(value) or [[value]]
    if are_records(value):
        inner = [held(record) for record in value] if not _measured(value) else []
        nested = inner and all(inner) and _measured(inner[0][0])  # a record for each participant or block
        return [part for parts in inner for part in parts] if nested else [value]
    if isinstance(value, list) and all(map(are_records, value)):
        return value
    raise InputError(f"It is JSON, but not a list of trials, so it is not a table. {REMEDY}")


def held(node: Json) -> list[list[Json]]:
    """The longest list of trials in an object and those like it, each row with what the object says."""
    lists = {key: parts_of(item) for key, item in node.items() if item and are_records(item)}
    if not lists and not _measured([node]):
        lists = {key: parts for key, item in node.items() if isinstance(item, dict) and (parts := held(item))}
    if not lists:
        return _turned(node)
    names = {key: {name for part in parts for row in part for name in row} for key, parts in lists.items()}
    longest = names[max(lists, key=lambda key: sum(map(len, lists[key])))]
    alike = [key for key in lists if 2 * len(names[key] & longest) > len(names[key] | longest) or names[key] is longest]
    shared = {key: item for key, item in node.items() if not isinstance(item, list) and key not in lists}
    element = free_name("element", {*shared, *longest})
    return [
        [shared | ({element: key} if len(alike) > 1 else {}) | row for row in part]
        for key in alike
        for part in lists[key]
    ]


def _turned(node: Json) -> list[list[Json]]:
    """Trials that are kept as a list for each column, or as a record under each of many keys."""
    columns = {key: item for key, item in node.items() if isinstance(item, list)}
    shared = {key: item for key, item in node.items() if key not in columns}
    if len(columns) > 1 and len(set(map(len, columns.values()))) == 1 and _measured([columns]):
        rows = [shared | dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return [rows] if rows and not _measured([shared]) else []
    records = list(node.values())
    if len(records) > 2 and are_records(records) and all(_measured([record]) for record in records):
        return [[{free_name("element", record): key} | record for key, record in node.items()]]
    return []


def _measured(records: list[Json]) -> bool:
    return any(map(MEASURE.search, {name for record in records for name in record}))
