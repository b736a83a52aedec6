"""What the readers share: the options, a file's cells, the notes about assumptions, and the limits."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

import pyarrow as pa
from msgspec import Meta

from psycore.core.choices import Choices
from psycore.core.errors import InputError

MOST_BYTES = 1_000_000_000  # of all files together, unpacked
MOST_FILES = 10_000
MOST_CELLS = 300_000_000
MOST_COLUMNS = 20_000


class ReadOptions(Choices, frozen=True, kw_only=True):
    """Overrides of what the reader would assume. None leaves the decision to it."""

    separator: Literal[",", ";", "\t", "|", "spaces"] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: Literal["utf_8", "utf_16", "cp1252", "cp1250", "cp1251", "mac_roman", "shift_jis", "gb18030"] | None = (
        None
    )
    header_row: Annotated[int, Meta(ge=0, le=100)] | None = None  # counted from 1; 0 for no column names
    keep_all_rows: bool = False  # below the header: units, repeated headers, footers
    sheet: str | None = None
    as_text: tuple[str, ...] = ()  # columns kept as they are written, NA and None included
    as_number: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()  # cells that are gaps in any column


class Note(NamedTuple):
    """An assumption, and the read option that overrides it."""

    text: str
    option: str = ""

    def __str__(self) -> str:
        return self.text


@dataclass
class Sheet:
    """One file's table, with every cell as text."""

    columns: dict[str, pa.Array]
    notes: list[Note] = field(default_factory=list)
    separator: str = ""
    decimal: str = ""  # known for a format that stores numbers as numbers
    orders: dict[str, list[str]] = field(default_factory=dict)  # level orders that the file declares
    sheet_names: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))


def check_size(rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise InputError(
            f"The table would have {rows:,} rows and {columns:,} columns; the limits are {MOST_COLUMNS:,} columns "
            f"and {MOST_CELLS:,} cells. Load fewer files or columns at a time."
        )
