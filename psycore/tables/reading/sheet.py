"""What the readers share: the options, a file's cells, the notes about assumptions, and the limits."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

import pyarrow as pa
from msgspec import Meta

from psycore.core.choices import Choices
from psycore.core.errors import InputError
from psycore.present.labels import ColumnLabel

MOST_BYTES = 1_000_000_000  # of all files together, unpacked
MOST_FILES = 10_000
MOST_CELLS = 300_000_000
MOST_COLUMNS = 20_000
REMEDY = "Export the trials as CSV or Excel."


class ReadOptions(Choices, frozen=True, kw_only=True):
    """Overrides of what the reader would assume. None leaves the decision to it."""

    separator: Literal[",", ";", "\t", "|", "spaces"] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None  # any that Python knows
    header_row: Annotated[int, Meta(ge=0, le=100)] | None = None  # counted from 1; 0 for no column names
    keep_all_rows: bool = False  # below the header: units, repeated headers, footers
    sheet: str | None = None  # of a file with several tables: a workbook's sheet, or a variable of R or MATLAB
    like: str | None = None  # of files with different columns, one that holds trials
    keep_all_files: bool = False  # also those with other columns, and runs that were restarted
    as_text: tuple[str, ...] = ()  # columns kept as they are written, NA and None included
    as_number: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()  # cells that are gaps in any column

    def __post_init__(self) -> None:
        try:
            "".encode("utf-8" if self.encoding is None else self.encoding)
        except (LookupError, ValueError):
            raise InputError(f"There is no text encoding {self.encoding!r}; try one such as cp1250") from None


class Note(NamedTuple):
    """An assumption, and the read option that overrides it."""

    text: str
    option: str = ""
    earlier: str | bool = False  # if documents of format 1 were read otherwise: the option's value for that, or True

    def __str__(self) -> str:
        return self.text


@dataclass
class Sheet:
    """One table of a file, with every cell as text."""

    columns: dict[str, pa.Array]
    notes: list[Note] = field(default_factory=list)
    separator: str = ""
    decimal: str = ""  # known for a format that stores numbers as numbers
    orders: dict[str, list[str]] = field(default_factory=dict)  # level orders that the file declares
    labels: dict[str, ColumnLabel] = field(default_factory=dict)
    name: str = ""  # within a file that may hold several tables
    sheet_names: list[str] = field(default_factory=list)  # of all the file's tables
    others: list["Sheet"] = field(default_factory=list)  # those that were passed over

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))


def from_records(records: Sequence[Mapping[str, str]], notes: Sequence[Note] = ()) -> Sheet:
    """Rows that each name their own cells, as a program wrote them."""
    names = dict.fromkeys(name for record in records for name in record if name)
    check_size(len(records), len(names))
    columns = {name: pa.array([record.get(name, "") for record in records], pa.string()) for name in names}
    return Sheet(columns, list(notes), decimal=".")


def stacked(sheets: Collection[Sheet]) -> dict[str, pa.Array]:
    """Matched by column name, with blanks where a sheet lacks one."""
    names = dict.fromkeys(name for sheet in sheets for name in sheet.columns)
    check_size(sum(map(len, sheets)), len(names))

    def column(name: str) -> pa.Array:
        parts = [sheet.columns[name] if name in sheet.columns else pa.repeat("", len(sheet)) for sheet in sheets]
        return parts[0] if len(parts) == 1 else pa.concat_arrays(parts)

    return {name: column(name) for name in names}


def free_name(name: str, taken: Collection[str]) -> str:
    """For a column that the reader adds."""
    while name in taken:
        name = f"source_{name}"
    return name


def check_bytes(unpacked: int) -> None:
    if unpacked > MOST_BYTES:
        raise InputError(f"It unpacks to more than the limit of {MOST_BYTES // 10**6:,} MB. {REMEDY}")


def check_size(rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise InputError(
            f"The table would have {rows:,} rows and {columns:,} columns; the limits are {MOST_COLUMNS:,} columns "
            f"and {MOST_CELLS:,} cells. Load fewer files or columns at a time."
        )
