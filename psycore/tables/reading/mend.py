"""Text that a strict reader would misread, rewritten to say what it means."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

OTHER_BYTES = bytes(byte for byte in range(256) if byte not in b'"\n')


def with_literal_quotes(text: bytes, separator: str) -> bytes:
    """A quotation mark that is left open on a whole row belongs to its cell, as in a sentence read word by word."""
    if b'"' not in text or b'"' not in text.translate(None, OTHER_BYTES).replace(b'""', b""):
        return text
    lines = pc.split_pattern(pa.array([text.decode()], pa.large_string()), "\n").values
    open_ended = np.flatnonzero(pc.count_substring(lines, '"').to_numpy() % 2)
    separators = pc.count_substring(lines, separator).to_numpy()
    closed = np.delete(separators, open_ended)
    usual = np.bincount(closed)[1:].argmax() + 1 if closed.any() else -1
    if (separators[open_ended] != usual).any():  # a quoted cell that truly has several lines
        return text
    mended = lines.to_pylist()
    for row in open_ended:
        mended[row] = separator.join(_quoted(cell) for cell in mended[row].rstrip("\r").split(separator))
    return "\n".join(mended).encode()


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if cell.count('"') % 2 else cell


def with_empty_cells(text: bytes, head: list[str]) -> bytes:
    """Where single spaces part the cells of every row, two in a row enclose an empty one."""
    rows = [line.rstrip("\r\n") for line in head if line.strip()]
    single = len({row.count(" ") for row in rows}) == 1 and not all("  " in row or row[0] == " " for row in rows[1:])
    if single and "  " not in rows[0] and rows[0][0] != " " and _has_spare_space(text):
        return re.sub(rb"(?m)(?<= )(?= )|^(?= )", b'""', text)
    return text


def _has_spare_space(text: bytes) -> bool:
    codes = np.frombuffer(text, np.uint8)
    return bool(((codes[1:] == ord(" ")) & (codes[:-1] <= ord(" "))).any())
