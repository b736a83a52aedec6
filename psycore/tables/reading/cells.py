"""What a cell's text says: a number under one decimal mark, a gap, or a label."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psycore.numerics.arrays import Array, Mask
from psycore.present import words
from psycore.tables.reading.raw import first_bytes, is_ascii, last_bytes, may_hold, raw

LABEL_OR_GAP = ("NA", "None", "none", "null", ".")  # these also name conditions or keys
ONLY_GAP = ("N/A", "n/a", "na", "NaN", "nan", "NAN", "NULL", "undefined", "<NA>", "#N/A", "#NULL!", "[]")
GAPS = frozenset([*LABEL_OR_GAP, *ONLY_GAP])
PERCENT = r"[ \x{a0}\x{202f}]?%"
CHOICES = r"\d+(,\d+){2,}"  # several ticked answers, among which 1,2 is no number either


def as_cell(value: object) -> str:
    """A value of a format that has types, as text."""
    if value is None:
        return ""
    return json.dumps(value) if isinstance(value, list) else words.label(value).strip()


def tidy(cells: pa.Array) -> pa.Array:
    """One spelling of accents and minus signs; and Python's one-item lists and NumPy scalars as their value."""
    if not is_ascii(cells):
        cells = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFC"), r"^[−–]([.,]?\d)", r"-\1")
    cells = _rewritten(cells, "(", r"^(\[?)np\.(?:float|int)\d+\(([^()]*)\)(\]?)$", r"\1\2\3")
    return _rewritten(cells, "[", r"""^\[\s*['"]?([^\[\]'",]+?)['"]?\s*\]$""", r"\1")


def _rewritten(cells: pa.Array, needed: str, pattern: str, replacement: str) -> pa.Array:
    """Every match of the pattern holds the character `needed`."""
    return pc.replace_substring_regex(cells, pattern, replacement) if may_hold(cells, needed) else cells


def leading_minus(cells: pa.Array) -> pa.Array:
    """(0.5) and 0.5- as -0.5, the way spreadsheets mean them; but not among usual negatives, nor labels such as (1)."""
    last = last_bytes(cells)
    if not ((last == ord(")")) | (last == ord("-"))).any():
        return cells
    signed = pc.replace_substring_regex(cells, r"^(?:\(([.,]?\d[\d.,]*)\)|([.,]?\d[\d.,]*)-)$", r"-\1\2")
    if signed.equals(cells) or matches(cells, r"-[\d.,]+").any() or not matches(cells, r"\d+|.*\d[.,]\d.*").any():
        return cells
    return signed


def trimmed(cells: pa.Array) -> pa.Array:
    def blank(text: np.ndarray) -> bool:
        return text.view(np.int8).min(initial=127) <= ord(" ")  # bytes beyond ASCII are negative

    padded = blank(raw(cells)[0]) and (blank(first_bytes(cells)) or blank(last_bytes(cells)))
    return pc.utf8_trim(cells, " \t\r\n\xa0\0") if padded else cells


def matches(cells: pa.Array, pattern: str) -> Mask:
    return pc.match_substring_regex(cells, f"^({pattern})$").to_numpy(False)


def _plain(mark: str) -> str:
    return rf"[-+]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][-+]?\d+)?"


def _grouped(mark: str) -> str:
    return rf"[-+]?[1-9]\d{{0,2}}([{',' if mark == '.' else '.'}'\x{{a0}}\x{{202f}}]\d{{3}})+([{mark}]\d*)?"


def without_percent(cells: pa.Array) -> pa.Array:
    """85% as 85e-2, which gives the very float that 0.85 does."""
    return _rewritten(cells, "%", rf"^([-+]?[\d.,]*\d){PERCENT}$", r"\1e-2")


def to_numbers(cells: pa.Array, mark: str, insist: bool) -> Array:
    """NaN for what is no number. 1,234 is 1234 only if the column shows that it groups digits, or on `insist`."""
    if not is_ascii(cells):  # full-width digits; a no-break space still groups digits
        cells = pc.utf8_normalize(pc.replace_substring_regex(cells, r"[\x{a0}\x{202f}]", "'"), "NFKC")
    valid = matches(cells, _plain(mark))
    if not valid.all() and (grouped := matches(cells, _grouped(mark))).any():
        proof = matches(cells, r"-?\d{3}([.,]\d{1,2})?") | (grouped & ~matches(cells, r"[-+]?\d+[.,]\d{3}"))
        valid |= grouped & (insist or proof.any())
    if mark != "." or not matches(cells.filter(valid), r"[-\d.eE]+").all():
        cells = pc.replace_substring_regex(cells, rf"[^-\deE{mark}]", "")
        cells = pc.replace_substring(cells, mark, ".")
    return pc.if_else(valid, cells, None).cast(pa.float64()).to_numpy(False)


def may_be_numbers(cells: pa.Array) -> Mask:
    """In any spelling. One pass rules out words, dates and times."""
    digit = r"\d" if is_ascii(cells) else r"\pN"  # the second is slow to compile
    return matches(cells, rf"[^\w:/]*{digit}[^a-zA-Z:/-]*([eE][-+]?\d+)?\W*")


def looks_numeric(cells: pa.Array, marks: str = ".,") -> Mask:
    """Under any of the decimal marks."""
    return matches(cells, "|".join(pattern(mark) for pattern in (_plain, _grouped) for mark in marks))
