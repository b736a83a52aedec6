"""Whether a file writes 0.5 or 0,5."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psycore.core.errors import InputError
from psycore.tables.reading.cells import CHOICES, leading_minus, looks_numeric, matches, tidy, without_percent
from psycore.tables.reading.codes import Distinct
from psycore.tables.reading.raw import may_hold, raw, with_bytes
from psycore.tables.reading.sheet import Sheet

SAMPLE = 3000  # cells of each column
MOSTLY = 0.8  # of a column's cells with digits are numbers, if it is to vote
NINES = bytes.maketrans(b"012345678", b"099999999")  # only a zero matters, as in 0,125


def decimal_mark(sheet: Sheet) -> str:
    """By a vote of the cells that can be read only one way, in the columns that hold numbers."""
    semicolons = sheet.separator == ";"
    if not semicolons and not any(may_hold(cells, ",") for cells in sheet.columns.values()):
        return "."
    rows = pa.array(np.linspace(0, len(sheet) - 1, min(len(sheet), SAMPLE)).astype(int))
    samples = {name: _sample(cells.take(rows)) for name, cells in sheet.columns.items() if may_hold(cells, ".,")}
    if not samples:
        return "."
    cells = pa.concat_arrays(list(samples.values()))
    column = np.repeat(np.arange(len(samples)), list(map(len, samples.values())))
    shapes = Distinct.of(with_bytes(cells, np.frombuffer(raw(cells)[0].tobytes().translate(NINES), np.uint8)))
    point, comma = (looks_numeric(shapes.values, mark) for mark in ".,")

    def count(which: np.ndarray) -> np.ndarray:
        """For each column, its cells of these shapes."""
        return np.bincount(column[which.take(shapes.codes)], minlength=len(samples))

    voting = count(point | comma) >= MOSTLY * count(~matches(shapes.values, r"\D*"))
    voting &= count(matches(shapes.values, CHOICES) & ~point) == 0
    votes = {".": count(point & ~comma)[voting].sum(), ",": count(comma & ~point)[voting].sum()}
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    # Only cells such as 1,234 are left. Semicolons speak for a decimal comma; a 987 in the column speaks for thousands.
    unclear = (point & comma & matches(shapes.values, r".*[.,].*")).take(shapes.codes) & voting[column]
    hundreds, mark = count(matches(shapes.values, r"-?\d{3}")) > 0, "."
    for place in np.unique(column[unclear]):
        cell = cells[int((unclear & (column == place)).argmax())].as_py()
        both_speak = hundreds[place] and semicolons
        neither_speaks = not (hundreds[place] or semicolons)
        if both_speak or (neither_speaks and "," in cell):
            raise InputError(
                f"Column {list(samples)[place]!r} holds {cell!r}, which could have decimals or thousands. "
                "Say whether the decimal mark is a point or a comma (the read option `decimal`)."
            )
        if "," in cell and semicolons:
            mark = ","
    return mark


def _sample(cells: pa.Array) -> pa.Array:
    return without_percent(leading_minus(tidy(pc.unique(cells))))
