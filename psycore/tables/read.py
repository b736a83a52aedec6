"""Lab files, as they were saved, into one table."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from psycore.core import progress
from psycore.core.choices import validated
from psycore.core.errors import InputError
from psycore.present import words
from psycore.tables.reading.cells import decimal_mark
from psycore.tables.reading.files import File, Source, collect
from psycore.tables.reading.formats import read_sheet
from psycore.tables.reading.sheet import Note, ReadOptions, Sheet, check_size
from psycore.tables.reading.types import Typer


@dataclass(frozen=True)
class Table:
    data: pd.DataFrame
    notes: tuple[Note, ...]  # every assumption, each with the option that overrides it
    options: ReadOptions
    files: tuple[str, ...]
    sheets: tuple[str, ...] = ()  # of the workbooks among the files

    def __repr__(self) -> str:
        return "\n".join([repr(self.data), *map(str, self.notes)])


def read_table(files: Source | Iterable[Source], **options: Any) -> Table:
    """Read files, folders or ZIP archives, stacked by column name, with each file's name in the column `file`.

    A file is a path, or a pair of a name and bytes. The options are those of `ReadOptions`.
    """
    chosen = validated(options, ReadOptions, "these read options")
    found, notes = collect(files)
    sheets: dict[File, Sheet] = {}
    for done, file in enumerate(found):
        progress.report(done / len(found), "Reading files")
        if len(sheet := _read(file, chosen)):
            sheets[file._replace(content=b"")] = sheet
        else:
            notes.append(Note(f"Skipped {file.name}: it is empty."))
    if not sheets:
        raise InputError(
            f"{words.listing(file.name for file in found)}: empty, with no rows of data. Check the export."
        )
    names = dict.fromkeys(name for sheet in sheets.values() for name in sheet.columns)
    sizes = [len(sheet) for sheet in sheets.values()]
    check_size(sum(sizes), len(names))
    stacked = {
        name: pa.concat_arrays(
            [sheet.columns[name] if name in sheet.columns else pa.repeat("", len(sheet)) for sheet in sheets.values()]
        )
        for name in names
    }
    typer = Typer(np.repeat([sheet.decimal == "," for sheet in sheets.values()], sizes), chosen)
    data = typer.frame(stacked)
    for name, order in {name: order for sheet in sheets.values() for name, order in sheet.orders.items()}.items():
        present = {words.label(value): value for value in data[name].dropna().unique()}
        data[name] = pd.Categorical(
            data[name], [present[label] for label in dict.fromkeys([*order, *present]) if label in present]
        )
    column = next(name for count in range(len(names) + 1) if (name := "source_" * count + "file") not in names)
    labels = pa.array([file.label for file in sheets]).take(np.repeat(np.arange(len(sheets)), sizes))
    data[column] = pd.array(labels, dtype="str")
    notes += [*_merged_notes(sheets, names), *typer.notes]
    workbooks = dict.fromkeys(name for sheet in sheets.values() for name in sheet.sheet_names)
    return Table(data, tuple(notes), chosen, tuple(file.name for file in sheets), tuple(workbooks))


def _read(file: File, options: ReadOptions) -> Sheet:
    try:
        sheet = read_sheet(file.content, options)
        sheet.decimal = sheet.decimal or options.decimal or (decimal_mark(sheet) if len(sheet) else ".")
    except InputError as error:
        raise InputError(f"Cannot read {file.name}. {error}") from None
    if sheet.decimal == ",":
        sheet.notes.append(Note("Numbers have a decimal comma.", "decimal"))
    return sheet


def _merged_notes(sheets: dict[File, Sheet], names: Iterable[str]) -> list[Note]:
    """Each assumption once, with the files that it concerns unless it concerns all."""
    where: dict[Note, dict[str, None]] = {}
    for file, sheet in sheets.items():
        absent = [repr(name) for name in names if name not in sheet.columns]
        for note in [
            *sheet.notes,
            *([Note(f"There is no column {words.listing(absent)}, so those cells are gaps.")] if absent else []),
        ]:
            where.setdefault(note, {})[file.name] = None
    return [
        note if len(files) == len(sheets) else note._replace(text=f"{words.listing(files, 4)}: {note.text}")
        for note, files in where.items()
    ]
