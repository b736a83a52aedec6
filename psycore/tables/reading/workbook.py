"""Excel and ODS: the sheets that hold the trials, stacked."""

import io
import zipfile
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from psycore.core.errors import InputError
from psycore.present import words
from psycore.tables.reading import programs
from psycore.tables.reading.belonging import sheets_of_trials
from psycore.tables.reading.body import from_rows
from psycore.tables.reading.cells import as_cell
from psycore.tables.reading.frames import check_choice
from psycore.tables.reading.sheet import Note, ReadOptions, Sheet, check_bytes, check_size, free_name, stacked

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


def read(content: bytes, options: ReadOptions) -> Sheet:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if content.startswith(b"PK"):
        check_bytes(sum(info.file_size for info in zipfile.ZipFile(io.BytesIO(content)).infolist()))
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = book.sheet_names
    check_choice(names, options)
    pages = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    sizes = {name: page.height * page.width for name, page in pages.items()}
    hidden = [about.name for about in book.sheets_metadata if about.visible != SheetVisibleEnum.Visible]
    shown = [name for name in names if name not in hidden and sizes[name]] or names
    needed = options.sheet or max(shown, key=sizes.__getitem__)
    sheets = _parsed({name: pages[name] for name in names if name in shown or name == needed}, needed, options)
    chosen = [options.sheet] if options.sheet else sheets_of_trials(sheets)
    sheet = _together([sheets[name] for name in chosen])
    sheet.sheet_names = names
    sheet.others = [other for name, other in sheets.items() if name not in chosen and len(other)]
    if len(names) > len(chosen) or len(chosen) > 1:
        largest = max(names, key=sizes.__getitem__)
        others = words.listing(f"{name} (hidden)" if name in hidden else name for name in names if name not in chosen)
        text = (
            f"Read the sheet {chosen[0]!r}."
            if len(chosen) == 1
            else f"Stacked the sheets {words.listing(chosen)}. The column {[*sheet.columns][-1]!r} names each row's."
        )
        text += f" Not read: {others}." if len(names) > len(chosen) else ""
        as_earlier = options.sheet or chosen == [largest]  # format 1 read the largest sheet alone
        sheet.notes.insert(0, Note(text, "sheet", earlier=False if as_earlier else largest))
    return sheet


def _parsed(pages: dict[str, "CalamineSheet"], needed: str, options: ReadOptions) -> dict[str, Sheet]:
    """A sheet of notes or charts may fail to be a table; one that begins like the needed sheet may not."""
    sheets, cells = {}, 0
    for name, page in pages.items():
        try:
            check_size(page.total_height + 1, page.total_width + 1)
            check_size(cells := cells + page.height * page.width, 1)
            rows = [[as_cell(cell) for cell in row] for row in page.to_python(skip_empty_area=False)]
            known = programs.header_row("\n".join(map("\t".join, rows[:3]))) if options.header_row is None else None
            sheets[name] = from_rows(rows, replace(options, header_row=known) if known else options)
            sheets[name].name = name
        except InputError as error:
            if name == needed or page.to_python(nrows=1) == pages[needed].to_python(nrows=1):
                raise InputError(f"Sheet {name!r}: {error}") from None
    return sheets


def _together(sheets: list[Sheet]) -> Sheet:
    if len(sheets) == 1:
        return sheets[0]
    spelling = {name.casefold(): name for sheet in reversed(sheets) for name in sheet.columns}
    for sheet in sheets:  # headings are typed anew on each sheet
        respelled = {spelling[name.casefold()]: cells for name, cells in sheet.columns.items()}
        if len(respelled) == len(sheet.columns):
            sheet.columns = respelled
    columns = stacked(sheets)
    notes = [note for sheet in sheets for note in sheet.notes]
    for sheet in sheets:
        if absent := [repr(name) for name in columns if name not in sheet.columns]:
            notes.append(Note(f"Sheet {sheet.name!r} has no column {words.listing(absent)}, so those cells are gaps."))
    of_row = np.repeat(np.arange(len(sheets)), [len(sheet) for sheet in sheets])
    columns[free_name("sheet", columns)] = pa.array([sheet.name for sheet in sheets]).take(of_row)
    return Sheet(columns, list(dict.fromkeys(notes)))
