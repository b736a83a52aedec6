"""Text that a strict reader would misread, rewritten to say what it means."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def with_literal_quotes(text: str, separator: str) -> str:
    """A quotation mark that is left open on a whole row belongs to its cell, as in a sentence read word by word."""
    if '"' not in text:
        return text
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").values
    open_ended = np.flatnonzero(pc.count_substring(lines, '"').to_numpy() % 2)
    if not len(open_ended):
        return text
    separators = pc.count_substring(lines, separator).to_numpy()
    closed = np.delete(separators, open_ended)
    usual = np.bincount(closed)[1:].argmax() + 1 if closed.any() else -1
    if (separators[open_ended] != usual).any():  # a quoted cell that truly has several lines
        return text
    mended = lines.to_pylist()
    for row in open_ended:
        mended[row] = separator.join(_quoted(cell) for cell in mended[row].rstrip("\r").split(separator))
    return "\n".join(mended)


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if cell.count('"') % 2 else cell


def with_empty_cells(text: str, head: list[str]) -> str:
    """Where single spaces part the cells of every row, two in a row enclose an empty one."""
    rows = [line.rstrip("\r\n") for line in head if line.strip()]
    single = len({row.count(" ") for row in rows}) == 1 and not all("  " in row or row[0] == " " for row in rows[1:])
    return (
        re.sub(r"(?m)(?<= )(?= )|^(?= )", '""', text) if single and "  " not in rows[0] and rows[0][0] != " " else text
    )
