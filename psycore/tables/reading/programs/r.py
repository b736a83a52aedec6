"""R's .rds and .RData files. They are parsed, and nothing in them is run."""

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.tables.reading.frames import as_elements, one_of
from psycore.tables.reading.sheet import ReadOptions, Sheet, free_name

if TYPE_CHECKING:
    from rdata.parser import RObject

Attributes = dict[str, "RObject"]
VECTORS = ("REAL", "INT", "LGL", "STR")
DEEPEST = 3  # lists within lists
UNREADABLE = (
    "It is damaged, or holds something that only R opens, such as a fitted mixed model. "
    "In R, save the table alone with saveRDS(trials, 'trials.rds')."
)


def read(content: bytes, options: ReadOptions) -> Sheet:
    import rdata

    with warnings.catch_warnings(action="ignore"):  # about each class that is read as its plain values
        try:
            saved = rdata.parser.parse_data(content, extension=".rda" if content.startswith(b"RD") else ".rds").object
        except (ValueError, NotImplementedError, RecursionError):
            raise InputError(UNREADABLE) from None
        return one_of(dict(_tables(saved, "", DEEPEST)), options)


def _tables(node: "RObject", name: str, depth: int) -> Iterator[tuple[str, pd.DataFrame]]:
    """Only tables are converted: a workspace also holds functions and fitted models, which no reader knows all of."""
    attributes = dict(_pairs(node.attributes))
    classes = _converted(attributes["class"]).tolist() if "class" in attributes else []
    kind = node.info.type.name
    if "data.frame" in classes:
        yield name or "data", _frame(node, attributes)
    elif kind in VECTORS and "dim" in attributes and len(attributes["dim"].value) == 2:
        frame = _matrix(node, attributes)
        if "dimnames" in attributes and (rows := _converted(attributes["dimnames"].value[0])) is not None:
            frame.insert(0, free_name("row", frame.columns), rows)
        yield name or "data", frame
    elif depth and not classes and kind in ("LIST", "VEC"):
        items = dict(_pairs(node) if kind == "LIST" else _named(node.value, attributes))
        titles = {key: f"{name}${key}" if name else key for key in items}
        found = dict(table for key, item in items.items() for table in _tables(item, titles[key], depth - 1))
        same = list(found) == list(titles.values()) and len({tuple(part.columns) for part in found.values()}) == 1
        vectors = all(item.info.type.name in VECTORS for item in items.values())
        if kind == "VEC" and vectors and len(items) > 1 and len({len(item.value) for item in items.values()}) == 1:
            yield name or "data", _frame(node, attributes)
        if kind == "VEC" and same and len(found) > 2:  # as split() or lapply() leaves them
            yield name or "data", as_elements(dict(zip(items, found.values(), strict=True)))
        yield from found.items()


def _pairs(node: "RObject | None") -> Iterator[tuple[str, "RObject"]]:
    """Of a pairlist, which holds a workspace's variables or an object's attributes."""
    while node is not None and node.info.type.name == "LIST":
        assert node.tag, "a pairlist has no names"
        yield str(_converted(node.tag.referenced_object or node.tag)), node.value[0]
        node = node.value[1]


def _named(items: list["RObject"], attributes: Attributes) -> Iterator[tuple[str, "RObject"]]:
    names = _converted(attributes["names"]) if "names" in attributes else [""] * len(items)
    return ((str(name or place), item) for place, (name, item) in enumerate(zip(names, items, strict=True), 1))


def _frame(node: "RObject", attributes: Attributes) -> pd.DataFrame:
    columns = {}
    if (rows := attributes.get("row.names")) and rows.info.type.name == "STR":
        columns["row"] = pd.Series(_converted(rows))
    for name, item in _named(node.value, attributes):
        if item.info.type.name != "VEC":  # a column of lists has no cells
            parts = dict(_pairs(item.attributes))
            inner = _matrix(item, parts) if "dim" in parts else _column(item, parts).to_frame()
            for place, (_, column) in enumerate(inner.items(), 1):  # scale() leaves a matrix of one column
                title = name if inner.shape[1] == 1 else f"{name}.{place}"
                columns[f"{title} ({len(columns) + 1})" if title in columns else title] = column
    return pd.DataFrame(columns)


def _matrix(node: "RObject", attributes: Attributes) -> pd.DataFrame:
    rows, width = attributes["dim"].value[:2]
    values = _values(node)
    names = _converted(attributes["dimnames"].value[1]) if "dimnames" in attributes else None
    if names is None or len(set(names)) < width:
        names = [f"column {place + 1}" for place in range(width)]
    return pd.DataFrame({name: values.array[place * rows : (place + 1) * rows] for place, name in enumerate(names)})


def _column(node: "RObject", attributes: Attributes) -> pd.Series:
    values = _values(node)
    classes = _converted(attributes["class"]).tolist() if "class" in attributes else []
    if "factor" in classes:
        levels = pd.Series(_converted(attributes["levels"]), dtype=object).fillna("NA")
        return pd.Series(pd.Categorical.from_codes(values.fillna(0).astype(int) - 1, levels))
    if "Date" in classes:
        return pd.to_datetime(values.astype(float), unit="D", errors="coerce").dt.date
    if "POSIXct" in classes:
        return pd.to_datetime(values.astype(float), unit="s", errors="coerce")
    if "integer64" in classes:  # kept in the bits of a float, with the lowest for NA
        whole = values.to_numpy().view(np.int64)
        return pd.Series(pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min))
    return values


def _values(node: "RObject") -> pd.Series:
    """A vector without its attributes."""
    if node.info.type.name == "STR":
        return pd.Series([_converted(item) for item in node.value], dtype=object)
    values = np.ma.asarray(node.value)
    kind = {"INT": "Int64", "LGL": "boolean"}.get(node.info.type.name, "float64")
    return pd.Series(values.data).astype(kind).mask(np.ma.getmaskarray(values))


def _converted(node: "RObject") -> Any:
    import rdata

    return rdata.conversion.convert(node, default_encoding="utf-8")
