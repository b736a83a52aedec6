"""Which encoding a text has. That is chardet's to say."""

from collections.abc import Sequence

import chardet

from psycore.tables.reading.sheet import MOST_BYTES

USUAL = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def detected(content: bytes, encodings: Sequence[str] = USUAL) -> str:
    """All is examined, since the only accent of a file may be in its last row."""
    found = chardet.detect(
        content, max_bytes=MOST_BYTES, compat_names=False, include_encodings=encodings, no_match_encoding="utf-8"
    )
    return found["encoding"] or "utf-8"  # chardet names none for a short file that is padded with zeros
