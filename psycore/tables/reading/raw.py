"""Cells as the bytes that Arrow keeps. A look at those costs a tenth of a pattern's pass, and often rules it out."""

import numpy as np
import pyarrow as pa

BLOCK = 1 << 20  # bytes compared at a time, so that the answers stay in the processor's cache


def raw(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """All the cells' bytes, and perhaps more; and where each cell starts, followed by the end of the last."""
    _, offsets, data = cells.buffers()
    bounds = np.frombuffer(offsets, np.int32)[cells.offset : cells.offset + len(cells) + 1]
    return np.frombuffer(data or b"\0", np.uint8), bounds


def lengths(cells: pa.Array) -> np.ndarray:
    bounds = raw(cells)[1]
    return bounds[1:] - bounds[:-1]


def first_bytes(cells: pa.Array) -> np.ndarray:
    """That of an empty cell is a neighbour's."""
    text, bounds = raw(cells)
    return text.take(bounds[:-1], mode="clip")


def last_bytes(cells: pa.Array) -> np.ndarray:
    text, bounds = raw(cells)
    return text.take(bounds[1:] - 1, mode="clip")


def occurrences(text: bytes | memoryview, character: str) -> int:
    """As `bytes.count`, and several times faster."""
    codes, code = np.frombuffer(text, np.uint8), ord(character)
    return sum(int(np.count_nonzero(codes[start : start + BLOCK] == code)) for start in range(0, len(codes), BLOCK))


def may_hold(cells: pa.Array, characters: str) -> bool:
    text = cells.buffers()[2] or b""
    return any(occurrences(text, character) for character in characters)


def is_ascii(cells: pa.Array) -> bool:
    return bool(raw(cells)[0].max() < 0x80)


def with_bytes(cells: pa.Array, text: np.ndarray) -> pa.Array:
    """The same cells, cut from other bytes."""
    validity, offsets, _ = cells.buffers()
    return pa.Array.from_buffers(pa.string(), len(cells), [validity, offsets, pa.py_buffer(text)], offset=cells.offset)
