"""Most columns hold nothing but plain numbers and gaps, and need no look at their distinct cells."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psycore.numerics.arrays import Array
from psycore.tables.reading.cells import GAPS, matches, may_hold
from psycore.tables.reading.codes import ITEM, Distinct
from psycore.tables.reading.sheet import Cells, chunks
from psycore.tables.reading.vocabulary import no_value

SAMPLE = 200  # cells that are tried first, because a cast that fails is slow
LONGEST_WHOLE = 15  # digits that a float keeps


class Numbers(NamedTuple):
    values: Array
    gaps: Distinct  # the words that stood for them


def plain_numbers(cells: Cells, mark: str) -> Numbers | None:
    """None wherever there could be a doubt: the distinct cells then decide."""
    first = cells[:SAMPLE]
    if not all(map(_gap, first.filter(~matches(first, r"|.*\d")).to_pylist())) or (
        mark == "," and may_hold(cells, ".")
    ):
        return None
    values, words, done = np.empty(len(cells)), [], 0
    for chunk in (chunk for chunk in chunks(cells) if len(chunk)):
        if (found := _chunk(chunk, mark)) is None:
            return None
        values[done : done + len(chunk)] = found[0]
        words.append(found[1])
        done += len(chunk)
    gaps = Distinct.of(pa.chunked_array(words, pa.string()))
    return Numbers(values, gaps) if _surely_gaps(gaps, values) else None


def _chunk(cells: pa.Array, mark: str) -> tuple[Array, pa.Array] | None:
    """The numbers, with NaN for each cell that does not end in a digit; and the words among those."""
    _, offsets, data = cells.buffers()
    bounds = np.frombuffer(offsets, np.int32)[cells.offset : cells.offset + len(cells) + 1]
    text, lengths = np.frombuffer(data or b"0", np.uint8), np.diff(bounds)
    last = text.take(bounds[1:] - 1)
    known = (last >= ord("0")) & (last <= ord("9")) & (lengths > 0)
    words = cells.take(np.flatnonzero(~known & (lengths > 0)))
    if mark == ",":
        pointed = text + (text == ord(",")) * np.uint8(ord(".") - ord(","))
        cells = pa.Array.from_buffers(pa.string(), len(cells), [None, offsets, pa.py_buffer(pointed)], 0, cells.offset)
    numbers = cells if known.all() else cells.filter(known)
    try:
        numbers[:SAMPLE].cast(pa.float64())
        parsed = numbers.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    if not np.isfinite(parsed).all() or (len(numbers) and matches(numbers[:SAMPLE], ITEM).all()):
        return None
    padded = (text.take(bounds[:-1], mode="clip") == ord("0")) & (lengths > 1)
    if ((padded | (lengths > LONGEST_WHOLE)) & pc.ascii_is_decimal(cells).to_numpy(False)).any():  # an IDENTIFIER
        return None
    if len(parsed) == len(cells):
        return parsed, words
    values = np.full(len(cells), np.nan)
    values[known] = parsed
    return values, words


def _gap(word: str) -> bool:
    return word in GAPS or no_value(word)


def _surely_gaps(words: Distinct, values: Array) -> bool:
    """NA always is. A timeout is, as one of a few cells among fractions."""
    if not len(words.codes):
        return True
    others = ~words.among(list(GAPS))
    known = values[~np.isnan(values)]
    if not others.any():
        return len(known) > 0
    few = words.counts[others].sum() <= 0.1 * len(known)
    return bool(few and (known != np.floor(known)).any() and all(map(_gap, words.values.to_pylist())))
