"""The rows of a text table, cut into columns of cells."""

import io
import itertools
import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from psycore.core.errors import InputError
from psycore.tables.reading.raw import is_ascii, lengths, may_hold, occurrences

BLOCK = 1 << 22  # bytes that are parsed at a time
SPARE = 20  # columns, for stray separators at the ends of rows


def split_cells(text: bytes, offset: int, separator: str, width: int) -> list[pa.Array]:
    """Of UTF-8 text from `offset` on. Arrow is several times faster, but takes only rectangles with plain quoting."""
    return _rectangle(text, offset, separator, width) or _ragged(text, offset, separator, width)


def _rectangle(text: bytes, offset: int, separator: str, width: int) -> list[pa.Array] | None:
    body, spaces = memoryview(text)[offset:], separator == "spaces"
    quotes = occurrences(body, '"') if b'"' in text else 0
    if quotes % 2 or (spaces and b"\t" in text):
        return None
    names = [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(body),
            pyarrow.csv.ReadOptions(column_names=names, block_size=BLOCK, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=" " if spaces else separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        columns = [column.combine_chunks() for column in table.columns]
        for column in itertools.filterfalse(is_ascii, columns):  # the parser would check all the others too
            column.validate(full=True)
    except pa.ArrowInvalid:
        return None
    if spaces:  # several in a row are one separator
        return columns if all(lengths(column).all() for column in columns) else None
    return None if quotes and any(map(_quoted_after_a_space, columns)) else columns


def _quoted_after_a_space(cells: pa.Array) -> bool:
    return may_hold(cells, '"') and pc.any(pc.starts_with(cells, ' "')).as_py()


def _ragged(text: bytes, offset: int, separator: str, width: int) -> list[pa.Array]:
    spaces = separator == "spaces"
    widest = (" " if spaces else separator).join("x" * (width + SPARE))  # the first row sets the number of columns
    body = text[offset:].replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        frame = pd.read_csv(
            io.BytesIO(f"{widest}\n".encode() + body),
            sep=r"\s+" if spaces else separator,
            header=None,
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        found = re.search(r"(?:line|row) (\d+)", str(error))
        line = len(text[:offset].splitlines()) + (int(found[1]) if found else 0)
        cause = (
            "a quotation mark is never closed" if "EOF" in str(error) else "a row has far more cells than the header"
        )
        raise InputError(f"Near line {line}, {cause}. Correct it, or export the file again.") from None
    table = pa.Table.from_pandas(frame[1:], preserve_index=False)
    columns = [column.combine_chunks() for column in table.columns]
    while len(columns) > width and not pc.max(pc.binary_length(columns[-1])).as_py():
        columns.pop()
    return [column.cast(pa.string()).fill_null("") for column in columns]
