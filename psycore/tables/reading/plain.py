"""Most columns hold nothing but plain numbers and gaps, and need no look at their distinct cells."""

import itertools
import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psycore.numerics.arrays import Array, Mask
from psycore.tables.reading.cells import GAPS
from psycore.tables.reading.codes import ITEM, LONGEST_WHOLE, NONE, Distinct
from psycore.tables.reading.raw import first_bytes, last_bytes, lengths, may_hold, raw, with_bytes
from psycore.tables.reading.vocabulary import CODE_NAME, no_value

PLAIN = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")
FEW_WORDS = 0.05  # for each number; more could be one of a dozen levels
SAMPLE = 20  # cells that are tried first, because a cast is slow for each cell that fails


class Numbers(NamedTuple):
    values: Array
    gaps: Distinct | None  # the words that stood for them


def plain_numbers(name: str, cells: pa.Array, mark: str) -> Numbers | None:
    """None wherever there could be a doubt: the distinct cells then decide."""
    sample = cells[:SAMPLE].to_pylist()
    if not all(map(_gap, itertools.filterfalse(PLAIN.fullmatch, sample))) or (mark == "," and may_hold(cells, ".")):
        return None
    sizes = lengths(cells)
    filled = sizes > 0
    whole = "".join(sample).isdigit() and _only_digits(cells)
    known = filled if whole else filled & (last_bytes(cells) - np.uint8(ord("0")) < 10)  # a number ends in a digit
    values = _parsed(cells if whole or mark == "." else _with_points(cells), known, whole)
    if values is None or _may_be_codes(cells, sizes, known, values):
        return None
    if CODE_NAME.search(name) and may_hold(cells, ".") and known.any():
        return None
    if not len(worded := np.flatnonzero(filled & ~known)):
        return Numbers(values, None)
    gaps = Distinct.of(cells.take(worded))
    return Numbers(values, gaps) if _surely_gaps(gaps, values[known]) else None


def _gap(word: str) -> bool:
    return word in GAPS or no_value(word)


def _only_digits(cells: pa.Array) -> bool:
    text = raw(cells)[0]
    return bool(ord("0") <= text.min() and text.max() <= ord("9"))


def _with_points(cells: pa.Array) -> pa.Array:
    text = raw(cells)[0]
    return with_bytes(cells, text + (text == ord(",")) * np.uint8(ord(".") - ord(",")))


def _parsed(cells: pa.Array, known: Mask, whole: bool) -> np.ndarray | None:
    """Floats with NaN for the cells that are not `known`; integers if all are known and `whole`."""
    if not known.all():
        validity = np.packbits(np.append(np.zeros(cells.offset, bool), known), bitorder="little")
        buffers = [pa.py_buffer(validity), *cells.buffers()[1:]]
        cells = pa.Array.from_buffers(pa.string(), len(cells), buffers, offset=cells.offset)
    try:
        values = cells.cast(pa.int64() if whole else pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    except pa.ArrowInvalid:
        return None
    return values if whole or not np.isinf(values).any() else None


def _may_be_codes(cells: pa.Array, sizes: np.ndarray, known: Mask, values: Array) -> bool:
    """Items such as 1.10, or whole numbers that are padded or too long for a float."""
    first = cells.slice(known.argmax(), SAMPLE).to_pylist()
    if known.any() and all(re.fullmatch(ITEM, cell) for cell in first if cell[-1:].isdigit()):
        return True
    odd = ((first_bytes(cells) == ord("0")) & (sizes > 1)) | (sizes > LONGEST_WHOLE)
    if not odd.any() or not len(whole := np.flatnonzero(odd & (values == np.floor(values)))):
        return False
    return pc.any(pc.ascii_is_decimal(cells.take(whole))).as_py()


def _surely_gaps(words: Distinct, numbers: Array) -> bool:
    """NA always is. A timeout is, as one of a few cells among fractions."""
    others = ~words.among(GAPS - {NONE})
    if not others.any():
        return len(numbers) > 0
    few = words.counts[others].sum() < FEW_WORDS * len(numbers)
    return bool(few and (numbers != np.floor(numbers)).any() and all(map(_gap, words.values.to_pylist())))
