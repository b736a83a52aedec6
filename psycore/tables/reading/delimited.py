"""Text tables: which separator a file uses, and its cells."""

import csv
import io
import itertools
import re
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from psycore.core.errors import InputError
from psycore.tables.reading.body import finish
from psycore.tables.reading.layout import COMMENT, HEAD, NUMBER, Header, find_start
from psycore.tables.reading.mend import with_empty_cells, with_literal_quotes
from psycore.tables.reading.raw import occurrences
from psycore.tables.reading.sheet import MOST_CELLS, MOST_COLUMNS, Note, ReadOptions, Sheet, check_size
from psycore.tables.reading.split import split_cells

NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", "spaces": "spaces"}  # in order of preference


def read_delimited(text: bytes, options: ReadOptions) -> Sheet:
    """`text` is UTF-8."""
    original, lines = text, _head(text)
    separator = options.separator or _separator(lines)
    text = with_empty_cells(text, lines) if separator == "spaces" else with_literal_quotes(text, separator)
    lines = lines if text is original else _head(text)
    rows, ends = _split(lines, separator)
    start = find_start(rows, options)
    offset = len("".join(lines[: ends[start.first - 1]]).encode()) if start.first else 0
    sample = [row for row in rows[start.first :] if any(map(str.strip, row))]
    if not sample and not text[offset:].strip():
        return Sheet({})
    width = Counter(map(len, sample)).most_common(1)[0][0] if sample else len(start.names)
    if separator == "spaces" and len(start.names) == width + 1 and COMMENT.fullmatch(start.names[0] + " "):
        start = start._replace(names=start.names[1:])
    # R writes row names without a heading, so its header is one cell short. So is one over unquoted decimal commas.
    as_r_writes = separator != "," or b'"' in text[:offset]
    if start.names and width == len(start.names) + 1 and as_r_writes and _has_row_names(sample):
        start = start._replace(
            names=["row", *start.names],
            notes=[*start.notes, Note("The first column has no heading, and is called 'row'.")],
        )
    width = max(width, len(start.names), 1)
    if len(text) * width > MOST_CELLS or width > MOST_COLUMNS:  # only then are the lines worth counting
        check_size(occurrences(text, "\n") or occurrences(text, "\r"), width)
    columns = split_cells(text, offset, separator, width)
    _check_extra_cells(columns, start)
    sheet = finish(columns, start, options)
    sheet.separator = separator
    if separator == "spaces" and not options.separator:
        _check_short_rows(sheet)
    if separator != "spaces" and text is not original:
        sheet.notes.append(Note("A quotation mark that is left open on its row is read as part of its cell."))
    if len(sheet.columns) > 1:
        sheet.notes.insert(0, Note(f"Columns are separated by {NAMES[separator]}.", "separator"))
    return sheet


def _head(text: bytes) -> list[str]:
    return list(itertools.islice(io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=""), 3 * HEAD))


def _has_row_names(sample: list[list[str]]) -> bool:
    return len({row[0] for row in sample}) == len(sample) and all(row[-1] for row in sample)


def _split(lines: list[str], separator: str, strict: bool = False) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends. The standard library takes rows of unequal length."""
    spaces = separator == "spaces"
    source = (line.replace("\t", " ").strip() + "\n" for line in lines) if spaces else lines
    reader = csv.reader(source, delimiter=" " if spaces else separator, skipinitialspace=True, strict=strict)
    rows, ends = [], []
    try:
        for row in itertools.islice(reader, HEAD):
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        pass  # the sample may end inside a quoted cell, and a wrong separator breaks the quoting
    return rows, ends


def _separator(lines: list[str]) -> str:
    """The one that gives the longest run of rows with equally many cells, more than one."""
    if lines and (declared := re.fullmatch(r'"?sep=([\t;,|])"?\s*', lines[0])):
        return declared[1]
    cells = [line.strip() for line in lines if line.strip()]
    if (
        len(cells) > 1
        and not re.search(r"[\t;,|]", cells[0])
        and all(re.fullmatch(r"-?\d+(,\d+)?", cell) for cell in cells[1:])
    ):
        return ";"  # one column, perhaps with decimal commas
    scores = {}
    for separator in (name for name in NAMES if name == "spaces" or any(name in line for line in cells)):
        rows = [row for row in _split(lines, separator, strict=True)[0] if any(row)]
        runs = [len(list(run)) for width, run in itertools.groupby(map(len, rows)) if width > 1]
        scores[separator] = max(runs, default=0) if 2 * sum(runs) >= len(rows) else 0
        if separator == "spaces" and max(scores.values()) and rows:  # words in cells also leave regular spaces
            rivals = [name for name, score in scores.items() if score and name != "spaces"]
            worded = [cell for cell in rows[len(rows) // 2] if cell.endswith(",") or not NUMBER.fullmatch(cell)]
            if "\t" in rivals or any(name in cell for cell in worded for name in rivals):
                scores[separator] = 0
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else ","


def _check_extra_cells(columns: list[pa.Array], start: Header) -> None:
    """A cell beyond the last heading means that the cells before it may have slipped."""
    for column in columns[len(start.names) :] if start.names else []:
        row = pc.index(pc.not_equal(pc.utf8_trim_whitespace(column), ""), True).as_py()
        if row >= 0:
            raise InputError(
                f"Data row {row + 1} has more cells than there are column names (one is {column[row].as_py()[:40]!r}). "
                "A cell may hold the separator, such as a decimal comma, without quotes. Export the file again "
                "with another separator."
            )


def _check_short_rows(sheet: Sheet) -> None:
    """Spaces leave no trace of a missing cell, so the values after it would slip. The last row may be cut off."""
    for last in list(sheet.columns.values())[-1:]:
        if 0 <= (row := pc.index(last, "").as_py()) < len(last) - 1:
            raise InputError(
                f"Data row {row + 1} has fewer values than there are columns, and spaces do not show which is missing. "
                "Write NA for gaps; or, if only last values are missing, choose spaces as the separator."
            )
