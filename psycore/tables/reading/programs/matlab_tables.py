"""The tables in MATLAB's variables: structs of vectors, arrays of structs, matrices and cell arrays."""

import re
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from psycore.tables.reading.frames import as_elements
from psycore.tables.reading.vocabulary import MEASURE, PERSON, SESSION

Saved: TypeAlias = Any  # a struct, a list, an array of numbers or a single value: only looking at it tells which
Struct = dict[str, Saved]
FoundTables = Iterator[tuple[str, pd.DataFrame]]  # each under its name
DEEPEST = 5  # structs within structs
WIDEST_FIELD = 10  # a field with more values for each trial is a recording, and not columns
HEADINGS = re.compile(r"(?i)head|label|name|col|var|field")


def tables_in(variables: Struct) -> dict[str, pd.DataFrame]:
    return dict(_tables(variables, "", {}, DEEPEST))


def _tables(value: Saved, name: str, about: Struct, depth: int) -> FoundTables:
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
        label += " (a row for each element)"
    singles = {key: item for key, item in value.items() if name and _single(item) and item is not None}
    for place, columns in enumerate(sets):
        frame = pd.DataFrame(columns)
        yield f"{label} ({len(frame):,} rows)" if place else label, _with(frame, about | singles)
    if (joined := _side_by_side(value)) is not None:
        yield f"{name or 'variables'} (side by side)", _with(joined, about | singles)
    if (grid := _grid(value)) is not None:
        yield f"{name or 'variables'} (a row for each cell)", _with(grid, about | singles)
    for key, item in value.items():
        inner = f"{name}.{key}" if name else key
        if (matrix := _matrix(item, value)) is not None:
            if name and isinstance(item, list) and len(_blocks(item)) == len(item):
                matrix = _with(matrix, dict(_said_of_each_block(matrix, value)))
            if isinstance(item, np.ndarray) and _lies_on_its_side(matrix):
                yield f"{inner} (a row for each column)", _with(_named_columns(pd.DataFrame(item.T), {}), about)
            yield inner, _with(matrix, about)
        yield from _tables(item, inner, about, depth - 1)


def _single(value: object) -> bool:
    return not isinstance(value, dict | list | np.ndarray)


def _vector(value: object) -> bool:
    if isinstance(value, list):
        return len(value) > 1 and all(map(_single, value))
    return isinstance(value, np.ndarray) and value.ndim == 1


def _details(fields: Struct) -> Iterator[tuple[str, Saved]]:
    """Also from a struct of settings beside the trials."""
    for group in (fields, *(item for item in fields.values() if isinstance(item, dict))):
        for key, item in group.items():
            if _single(item) and item is not None and (PERSON.search(key) or SESSION.search(key)):
                yield key, item


def _fields(fields: Struct) -> Iterator[tuple[str, Saved]]:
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


def _lengthened(fields: Struct) -> pd.DataFrame | None:
    """An array of structs with an element for each block or participant, which holds vectors of trials."""
    nested = dict(_vectors_of_each(fields))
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


def _vectors_of_each(fields: Struct) -> Iterator[tuple[str, list[Saved]]]:
    """The fields in which every element has a vector, or a struct of vectors."""
    for key, item in fields.items():
        if not isinstance(item, list) or not item:
            continue
        if all(map(_vector, item)):
            yield key, item
        elif all(isinstance(each, dict) for each in item):
            yield from _vectors_of_each({f"{key}.{inner}": [each.get(inner) for each in item] for inner in item[0]})


def _side_by_side(fields: Struct) -> pd.DataFrame | None:
    """The design in one struct and the responses in another, with a value for each trial in both."""
    groups = {"": fields} | {key: item for key, item in fields.items() if isinstance(item, dict)}
    found = [(group, key, column) for group, inside in groups.items() for key, column in _fields(inside)]
    trials = max((len(column) for _, key, column in found if MEASURE.search(key)), default=0)
    found = [(group, key, column) for group, key, column in found if len(column) == trials]
    # Structs with the same fields, such as practice and main, hold different trials.
    if len({group for group, _, _ in found}) < 2 or len({key for _, key, _ in found}) < len(found):
        return None
    return pd.DataFrame({key: column for _, key, column in found})


def _grid(fields: Struct) -> pd.DataFrame | None:
    """An array for each variable, all of one shape, such as blocks × trials."""
    arrays = {key: item for key, item in fields.items() if isinstance(item, np.ndarray) and item.ndim > 1}
    shape = next((item.shape for key, item in arrays.items() if MEASURE.search(key)), None)
    same = {key: item.ravel() for key, item in arrays.items() if item.shape == shape}
    if shape is None or len(same) < 2:
        return None
    places = np.indices(shape).reshape(len(shape), -1)
    along = {  # such as each block's condition
        key: pd.Series(item).array[places[shape.index(len(item))]]
        for key, item in fields.items()
        if _vector(item) and shape.count(len(item)) == 1
    }
    return pd.DataFrame({f"index {axis}": place + 1 for axis, place in enumerate(places, 1)} | along | same)


def _said_of_each_block(blocks: pd.DataFrame, fields: Struct) -> Iterator[tuple[str, Saved]]:
    """Where an array of structs has a matrix in each element, its other fields."""
    elements = blocks["element"].to_numpy()
    for key, item in fields.items():
        if _vector(item) and len(item) == elements[-1] and list(item) != list(blocks.columns[1:]):
            yield key, pd.Series(item).array[elements - 1]


def _lies_on_its_side(matrix: pd.DataFrame) -> bool:
    """A few long rows without names: each column is a trial."""
    return matrix.columns[0] == "column 1" and len(matrix) <= WIDEST_FIELD and matrix.shape[1] >= 2 * WIDEST_FIELD


def _matrix(value: Saved, beside: Struct) -> pd.DataFrame | None:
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


def _blocks(cells: list[Saved]) -> list[np.ndarray]:
    """Of a cell array with a matrix for each block or participant."""
    filled = [item for item in cells if item is not None]
    matrices = all(isinstance(item, np.ndarray) and item.ndim == 2 for item in filled)
    return filled if matrices and len({item.shape[1] for item in filled}) == 1 else []


def _named_columns(frame: pd.DataFrame, beside: Struct) -> pd.DataFrame:
    for names in (item for key, item in beside.items() if HEADINGS.search(key) and _names(item)):
        if len(names) in frame.shape:
            return (frame if len(names) == frame.shape[1] else frame.T).set_axis(names, axis=1)
    return frame.rename(columns=lambda place: f"column {place + 1}")


def _names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value) and len(set(value)) == len(value)


def _with(frame: pd.DataFrame, details: Struct) -> pd.DataFrame:
    def per_trial(item: object) -> bool:
        """MATLAB keeps a key for each trial as one text: 'fjjf'."""
        return isinstance(item, str) and len(item) == len(frame) >= 3 * len(set(item))

    constants = {key: list(item) if per_trial(item) else item for key, item in details.items() if key not in frame}
    return pd.concat([frame, pd.DataFrame(constants, index=frame.index)], axis=1)
