"""MATLAB's .mat files: structs of vectors, arrays of structs, matrices and cell arrays."""

import re
import struct
import tempfile
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.tables.reading.frames import apart, as_elements, one_of
from psycore.tables.reading.sheet import Note, ReadOptions, Sheet, check_bytes
from psycore.tables.reading.vocabulary import MEASURE, PERSON, SESSION

Tables = Iterator[tuple[str, pd.DataFrame]]
HEADER = 128  # bytes
COMPRESSED = 15  # the type of an element of a file before version 7.3
OBJECT_MARK = 0xDD000000  # begins the numbers that stand in for an object, such as a table or a string
DEEPEST = 5  # structs within structs
WIDEST_FIELD = 10  # a field with more values for each trial is a recording, and not columns
HEADINGS = re.compile(r"(?i)head|label|name|col|var|field")
OBJECTS = (
    "It holds MATLAB objects, such as a table or strings, which only MATLAB opens. "
    "Save a table with writetable(T, 'trials.csv'), and strings with cellstr."
)


def read(content: bytes, options: ReadOptions) -> Sheet:
    return apart(_read, content, options)


def _read(content: bytes, options: ReadOptions) -> Sheet:
    from pymatreader import read_mat

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(record=True, action="always") as caught:
        (path := Path(folder, "file.mat")).write_bytes(content)
        hdf5 = content.startswith(b"MATLAB 7.3")
        shapes = _checked_hdf5(path) if hdf5 else _checked_classic(content)
        variables = _tidied(read_mat(path, ignore_fields=["#subsystem#"]), "", shapes, hdf5)
    objects = any(re.search("Complex objects|string variables", str(warning.message)) for warning in caught)
    tables = dict(_tables(variables, "", {}, DEEPEST))
    if objects and not tables:
        raise InputError(OBJECTS)
    sheet = one_of(tables, options)
    sheet.notes += [Note(OBJECTS)] * objects
    return sheet


def _checked_classic(content: bytes) -> dict[str, tuple[int, ...]]:
    """Each compressed variable begins by stating its size."""
    tag, place, size = struct.Struct("<II" if content[126:HEADER] == b"IM" else ">II"), HEADER, 0
    while place + tag.size <= len(content):
        kind, length = tag.unpack_from(content, place)
        place += tag.size
        if kind == COMPRESSED:
            size += tag.unpack(zlib.decompressobj().decompress(content[place : place + 1024], tag.size))[1]
        place += length
    check_bytes(size)
    return {}


def _checked_hdf5(path: Path) -> dict[str, tuple[int, ...]]:
    """The shapes of the cell arrays, which pymatreader flattens in this version."""
    import h5py

    with h5py.File(path) as file:
        links: dict[str, Any] = {}
        file.visititems_links(links.__setitem__)
        if not all(isinstance(link, h5py.HardLink) for link in links.values()):
            raise ValueError("it refers to other files")
        arrays = {name: item for name in links if isinstance(item := file[name], h5py.Dataset)}
        if any(array.external or array.is_virtual for array in arrays.values()):
            raise ValueError("it refers to other files")
        check_bytes(sum(array.nbytes for array in arrays.values()))
        return {f"/{name}": array.shape for name, array in arrays.items() if array.attrs.get("MATLAB_class") == b"cell"}


def _tidied(value: Any, path: str, shapes: dict[str, tuple[int, ...]], unordered: bool) -> Any:
    """As dicts, lists, arrays of numbers and single values, with None for what is empty or cannot be read."""
    if isinstance(value, dict):
        if {"s0", "arr"} <= set(value) or "_TypeSystem" in value:
            return None
        names = [name for name in (sorted(value) if unordered else value) if not name.startswith("__")]
        return {name: _tidied(value[name], f"{path}/{name}", shapes, unordered) for name in names}
    if isinstance(value, np.ndarray) and value.dtype.kind in "OU" and value.size:
        value = value.tolist()
    if isinstance(value, list):
        items = [_tidied(item, "", shapes, unordered) for item in value]
        shape = shapes.get(path, ())
        return [items[row :: shape[1]] for row in range(shape[1])] if len(shape) == 2 and min(shape) > 1 else items
    if isinstance(value, np.ndarray | np.generic):
        if not value.size or value.dtype.kind not in "biufU" or value.flat[0] == OBJECT_MARK:
            return None
        return value.item() if value.size == 1 else value
    return value if isinstance(value, str | int | float) else None


def _tables(value: Any, name: str, about: dict[str, Any], depth: int) -> Tables:
    """`about` is what the structs around `value` say of the participant and the session."""
    if isinstance(value, list) and value and all(isinstance(item, dict | None) for item in value) and any(value):
        records = [item for item in value if item]  # a cell array of structs is like an array of them
        value = {key: [record.get(key) for record in records] for record in records for key in record}
    if not isinstance(value, dict) or not depth:
        return
    about = about | dict(_details(value))
    fields = dict(_fields(value))
    lengths = dict.fromkeys(len(column) for column in fields.values())
    sets = [{key: column for key, column in fields.items() if len(column) == length} for length in lengths]
    sets = sorted((columns for columns in sets if len(columns) > 1), key=len, reverse=True)
    label = name or "variables"
    if (long := _lengthened(value)) is not None:
        yield label, _with(long, about)
        label += ", a row for each element"
    singles = {key: item for key, item in value.items() if name and _single(item) and item is not None}
    for place, columns in enumerate(sets):
        frame = pd.DataFrame(columns)
        yield f"{label} ({len(frame):,} rows)" if place else label, _with(frame, about | singles)
    for key, item in value.items():
        inner = f"{name}.{key}" if name else key
        if (matrix := _matrix(item, value)) is not None:
            yield inner, _with(matrix, about)
        yield from _tables(item, inner, about, depth - 1)


def _single(value: Any) -> bool:
    return not isinstance(value, dict | list | np.ndarray)


def _vector(value: Any) -> bool:
    if isinstance(value, list):
        return len(value) > 1 and all(map(_single, value))
    return isinstance(value, np.ndarray) and value.ndim == 1


def _details(fields: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Also from a struct of settings beside the trials."""
    for group in (fields, *(item for item in fields.values() if isinstance(item, dict))):
        for key, item in group.items():
            if _single(item) and item is not None and (PERSON.search(key) or SESSION.search(key)):
                yield key, item


def _fields(fields: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Whatever could be a column, with a value for each trial."""
    lengths = {len(item) for item in fields.values() if _vector(item)}
    for key, item in fields.items():
        if _vector(item):
            yield key, item
        elif isinstance(item, list) and len(item) in lengths:  # a field of an array of structs
            if all(isinstance(each, dict | None) for each in item):
                keys = dict.fromkeys(inner for each in item for inner in each or ())
                inside = {f"{key}.{inner}": [(each or {}).get(inner) for each in item] for inner in keys}
                yield from _fields(inside)
            elif all(_single(each) or (_vector(each) and len(each) <= WIDEST_FIELD) for each in item):
                yield key, [each if _single(each) else list(np.asarray(each).tolist()) for each in item]
        elif isinstance(item, np.ndarray) and item.ndim == 2 and len(item) in lengths and item.shape[1] <= WIDEST_FIELD:
            yield from ((f"{key}.{place}", column) for place, column in enumerate(item.T, 1))


def _lengthened(fields: dict[str, Any]) -> pd.DataFrame | None:
    """An array of structs with an element for each block or participant, which holds vectors of trials."""
    nested = {key: item for key, item in fields.items() if isinstance(item, list) and item and all(map(_vector, item))}
    if not nested:
        return None
    first = next((key for key in nested if MEASURE.search(key)), next(iter(nested)))
    sizes = list(map(len, nested[first]))
    inner = {key: item for key, item in nested.items() if list(map(len, item)) == sizes}
    outer = {key: item for key, item in fields.items() if _vector(item) and len(item) == len(sizes)}
    # Where each element has its own response time, it is a trial, and its vectors are a trajectory or the like.
    if len(inner) < 2 or (any(map(MEASURE.search, outer)) and not MEASURE.search(first)):
        return None
    columns = {"element": np.arange(1, len(sizes) + 1), **outer}
    return pd.DataFrame(
        {key: pd.Series(item).repeat(sizes).array for key, item in columns.items()}
        | {key: [cell for each in item for cell in each] for key, item in inner.items()}
    )


def _matrix(value: Any, beside: dict[str, Any]) -> pd.DataFrame | None:
    """Its columns are named by its own first row, or by a list of names beside it."""
    if isinstance(value, list) and (blocks := _blocks(value)):
        frames = [_named_columns(pd.DataFrame(block), beside) for block in blocks]
        return as_elements(dict(enumerate(frames, 1)))
    if isinstance(value, list) and len(value) > 1 and all(isinstance(row, list) and _vector(row) for row in value):
        if len({len(row) for row in value}) > 1:
            return None
        if _names(value[0]) and not all(isinstance(cell, str) for cell in value[1]):
            return pd.DataFrame(value[1:], columns=value[0])
    elif not isinstance(value, np.ndarray) or value.ndim != 2:
        return None
    return _named_columns(pd.DataFrame(value), beside)


def _blocks(cells: list[Any]) -> list[np.ndarray]:
    """Of a cell array with a matrix for each block or participant."""
    filled = [item for item in cells if item is not None]
    matrices = all(isinstance(item, np.ndarray) and item.ndim == 2 for item in filled)
    return filled if matrices and len({item.shape[1] for item in filled}) == 1 else []


def _named_columns(frame: pd.DataFrame, beside: dict[str, Any]) -> pd.DataFrame:
    for names in (item for key, item in beside.items() if HEADINGS.search(key) and _names(item)):
        if len(names) in frame.shape:
            return (frame if len(names) == frame.shape[1] else frame.T).set_axis(names, axis=1)
    return frame.rename(columns=lambda place: f"column {place + 1}")


def _names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value) and len(set(value)) == len(value)


def _with(frame: pd.DataFrame, details: dict[str, Any]) -> pd.DataFrame:
    constants = {key: item for key, item in details.items() if key not in frame.columns}
    return pd.concat([frame, pd.DataFrame(constants, index=frame.index)], axis=1)
