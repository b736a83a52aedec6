"""MATLAB's .mat files, of versions 5 to 7.3."""

import re
import struct
import tempfile
import warnings
import zlib
from pathlib import Path

import numpy as np

from psycore.core.errors import InputError
from psycore.tables.reading.frames import apart, one_of
from psycore.tables.reading.programs.matlab_tables import Saved, tables_in
from psycore.tables.reading.sheet import Note, ReadOptions, Sheet, check_bytes

HEADER = 128  # bytes
COMPRESSED = 15  # the type of an element of a file before version 7.3
OBJECT_MARK = 0xDD000000  # begins the numbers that stand in for an object, such as a table or a string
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
        if not hdf5:
            _check_classic_size(content)
        shapes = _checked_hdf5(path) if hdf5 else {}
        variables = _tidied(read_mat(path, ignore_fields=["#subsystem#"]), "", shapes, hdf5)
    objects = any(re.search("Complex objects|string variables", str(warning.message)) for warning in caught)
    tables = tables_in(variables)
    if objects and not tables:
        raise InputError(OBJECTS)
    sheet = one_of(tables, options)
    if objects:
        sheet.notes.append(Note(OBJECTS))
    return sheet


def _check_classic_size(content: bytes) -> None:
    """Each compressed variable begins by stating its size."""
    tag, place, size = struct.Struct("<II" if content[126:HEADER] == b"IM" else ">II"), HEADER, 0
    while place + tag.size <= len(content):
        kind, length = tag.unpack_from(content, place)
        place += tag.size
        if kind == COMPRESSED:
            size += tag.unpack(zlib.decompressobj().decompress(content[place : place + 1024], tag.size))[1]
        place += length
    check_bytes(size)


def _checked_hdf5(path: Path) -> dict[str, tuple[int, ...]]:
    """The shapes of the cell arrays, which pymatreader flattens in this version."""
    import h5py

    with h5py.File(path) as file:
        links: dict[str, object] = {}
        file.visititems_links(links.__setitem__)
        if not all(isinstance(link, h5py.HardLink) for link in links.values()):
            raise ValueError("it refers to other files")
        arrays = {name: item for name in links if isinstance(item := file[name], h5py.Dataset)}
        if any(array.external or array.is_virtual for array in arrays.values()):
            raise ValueError("it refers to other files")
        check_bytes(sum(array.nbytes for array in arrays.values()))
        return {f"/{name}": array.shape for name, array in arrays.items() if array.attrs.get("MATLAB_class") == b"cell"}


def _tidied(value: object, path: str, shapes: dict[str, tuple[int, ...]], unordered: bool) -> Saved:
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
