"""What a cell's text says: a number under one decimal mark, a gap, or a label."""

import json
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psycore.core.errors import InputError
from psycore.numerics.arrays import Array, Mask
from psycore.present import words
from psycore.tables.reading.sheet import Cells, Sheet, chunks

LABEL_OR_GAP = ("NA", "None", "none", "null", ".")  # these also name conditions or keys
ONLY_GAP = ("N/A", "n/a", "na", "NaN", "nan", "NAN", "NULL", "undefined", "<NA>", "#N/A", "#NULL!", "[]")
GAPS = frozenset([*LABEL_OR_GAP, *ONLY_GAP])
PERCENT = r"[ \x{a0}\x{202f}]?%"
CHOICES = r"\d+(,\d+){2,}"  # several ticked answers, among which 1,2 is no number either
SAMPLE = 3000


def as_cell(value: object) -> str:
    """A value of a format that has types, as text."""
    return "" if value is None else json.dumps(value) if isinstance(value, list) else words.label(value).strip()


def tidy(cells: pa.Array) -> pa.Array:
    """One spelling of accents and minus signs; and Python's one-item lists and NumPy scalars as their value."""
    cells = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFC"), r"^[−–]([.,]?\d)", r"-\1")
    cells = pc.replace_substring_regex(cells, r"^(\[?)np\.(?:float|int)\d+\(([^()]*)\)(\]?)$", r"\1\2\3")
    return pc.replace_substring_regex(cells, r"""^\[\s*['"]?([^\[\]'",]+?)['"]?\s*\]$""", r"\1")


def leading_minus(cells: pa.Array) -> pa.Array:
    """(0.5) and 0.5- as -0.5, the way spreadsheets mean them; but not among usual negatives, nor labels such as (1)."""
    signed = pc.replace_substring_regex(cells, r"^(?:\(([.,]?\d[\d.,]*)\)|([.,]?\d[\d.,]*)-)$", r"-\1\2")
    if signed.equals(cells) or matches(cells, r"-[\d.,]+").any() or not matches(cells, r"\d+|.*\d[.,]\d.*").any():
        return cells
    return signed


def raw_bytes(cells: Cells) -> Iterator[np.ndarray]:
    """All the cells' bytes, and perhaps more: a quick way to rule out a character."""
    return (np.frombuffer(chunk.buffers()[2] or b"", np.uint8) for chunk in chunks(cells))


def may_hold(cells: Cells, character: str) -> bool:
    return any((part == ord(character)).any() for part in raw_bytes(cells))


def trimmed(cells: Cells) -> Cells:
    lowest = min((part.view(np.int8).min(initial=127) for part in raw_bytes(cells)), default=127)
    return pc.utf8_trim(cells, " \t\r\n\xa0\0") if lowest <= ord(" ") else cells  # bytes beyond ASCII are negative


def matches(cells: pa.Array, pattern: str) -> Mask:
    return pc.match_substring_regex(cells, f"^({pattern})$").to_numpy(False)


def _plain(mark: str) -> str:
    return rf"[-+]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][-+]?\d+)?"


def _grouped(mark: str) -> str:
    return rf"[-+]?[1-9]\d{{0,2}}([{',' if mark == '.' else '.'}'\x{{a0}}\x{{202f}}]\d{{3}})+([{mark}]\d*)?"


def without_percent(cells: pa.Array) -> pa.Array:
    """85% as 85e-2, which gives the very float that 0.85 does."""
    return pc.replace_substring_regex(cells, rf"^([-+]?[\d.,]*\d){PERCENT}$", r"\1e-2")


def to_numbers(cells: pa.Array, mark: str, insist: bool) -> Array:
    """NaN for what is no number. 1,234 is 1234 only if the column shows that it groups digits, or on `insist`."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():  # full-width digits; a no-break space still groups digits
        cells = pc.utf8_normalize(pc.replace_substring_regex(cells, r"[\x{a0}\x{202f}]", "'"), "NFKC")
    valid = matches(cells, _plain(mark))
    if not valid.all() and (grouped := matches(cells, _grouped(mark))).any():
        proof = matches(cells, r"-?\d{3}([.,]\d{1,2})?") | (grouped & ~matches(cells, r"[-+]?\d+[.,]\d{3}"))
        valid |= grouped & (insist or proof.any())
    if mark != "." or not matches(cells.filter(valid), r"[-\d.eE]+").all():
        cells = pc.replace_substring_regex(cells, rf"[^-\deE{mark}]", "")
        cells = pc.replace_substring(cells, mark, ".")
    return pc.if_else(valid, cells, None).cast(pa.float64()).to_numpy(False)


def looks_numeric(cells: pa.Array) -> Mask:
    """Under either decimal mark."""
    return matches(cells, "|".join(pattern(mark) for pattern in (_plain, _grouped) for mark in ".,"))


def decimal_mark(sheet: Sheet) -> str:
    """By a vote of the cells that can be read only one way, in the columns that hold numbers."""
    if sheet.separator != ";" and not any(may_hold(cells, ",") for cells in sheet.columns.values()):
        return "."
    votes, doubts = {".": 0, ",": 0}, []
    for name, column in sheet.columns.items():
        cells = pc.unique(column.take(np.linspace(0, len(column) - 1, min(len(column), SAMPLE)).astype(int)))
        cells = without_percent(leading_minus(tidy(cells.filter(~matches(cells, "|\\D*")))))
        point, comma = (matches(cells, f"{_plain(mark)}|{_grouped(mark)}") for mark in ".,")
        if not len(cells) or (point | comma).mean() < 0.8 or (matches(cells, CHOICES) & ~point).any():
            continue
        votes["."] += int((point & ~comma).sum())
        votes[","] += int((comma & ~point).sum())
        if unclear := cells.filter(point & comma & matches(cells, r".*[.,].*")).to_pylist():
            doubts.append((name, unclear[0], bool(matches(cells, r"-?\d{3}").any())))
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    # Only cells such as 1,234 are left. Semicolons speak for a decimal comma; a 987 in the column speaks for thousands.
    semicolons, mark = sheet.separator == ";", "."
    for name, cell, hundreds in doubts:
        if (hundreds == semicolons) if "," in cell else (hundreds and semicolons):
            raise InputError(
                f"Column {name!r} holds {cell!r}, which could have decimals or thousands. "
                "Say whether the decimal mark is a point or a comma (the read option `decimal`)."
            )
        mark = "," if "," in cell and semicolons else mark
    return mark
