"""Tables for spreadsheets. In each, a user's text stays text."""

import io
import re
import zipfile
from collections.abc import Mapping

import pandas as pd

from psycore.export.paper import Manuscript
from psycore.present import kinds, printed


def workbook(manuscript: Manuscript) -> bytes:
    """A sheet for each table, at full precision."""
    literal = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="xlsxwriter", engine_kwargs=literal) as writer:
        for (name, table), (caption, _) in zip(_named(manuscript).items(), manuscript.tables, strict=True):
            sheet = writer.book.add_worksheet(name[:31])
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))  # {=…} would be a formula too
            sheet.write_string(0, 0, caption)
            table.to_excel(writer, sheet_name=name[:31], index=False, startrow=2)
            sheet.set_column(0, table.shape[1], 16)
    return buffer.getvalue()


def csv_files(manuscript: Manuscript) -> dict[str, bytes]:
    return {f"{name}.csv": csv_bytes(table) for name, table in _named(manuscript).items()}


def spreadsheet(table: pd.DataFrame) -> pd.DataFrame:
    """Its columns keep their names, but for a chart's x and y, which would say nothing."""
    axes = {name: kind.heading for name, kind in kinds.kinds_of(table).items() if name in ("x", "y") and kind.heading}
    return printed.flat(table).rename(columns=axes)


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A spreadsheet runs a cell that starts with =, +, - or @, so such text gets a leading apostrophe."""

    def inert(value: object) -> object:
        risky = (
            isinstance(value, str)
            and re.match(r"\s*[=+\-@]|[\t\r]", value)
            and not re.fullmatch(r"[-+]\d+\.?\d*", value)
        )
        return f"'{value}" if risky else value

    safe = table.copy()
    for place, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biuf":
            safe.isetitem(place, table.iloc[:, place].astype(object).map(inert))
    return safe.rename(columns=inert).to_csv(index=False).encode("utf-8-sig")


def zipped(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[:50]


def _named(manuscript: Manuscript) -> dict[str, pd.DataFrame]:
    return {
        f"{number:02}-{slug(caption)}": spreadsheet(table)
        for number, (caption, table) in enumerate(manuscript.tables, 1)
    }


def printable(text: str) -> str:
    return re.sub(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "", text)
