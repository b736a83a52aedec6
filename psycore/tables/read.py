"""Lab files, as they were saved, into one table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from psycore.core import progress
from psycore.core.choices import validated
from psycore.core.errors import InputError
from psycore.present import words
from psycore.present.labels import Labels
from psycore.tables.columns import extended
from psycore.tables.reading.belonging import files_left_out, named_alike, not_trials
from psycore.tables.reading.decimals import decimal_mark
from psycore.tables.reading.files import File, Source, collect, file_labels
from psycore.tables.reading.formats import read_sheet
from psycore.tables.reading.sheet import Note, ReadOptions, Sheet, free_name, stacked
from psycore.tables.reading.types import Typer

MOST_BESIDE = 20  # tables that are kept for joining; more are another task's trials
MOST_PEOPLE = 50_000  # rows of such a table


class LeftOut(NamedTuple):
    file: str
    reason: str


class Beside(NamedTuple):
    """Another table among the files, such as one of the participants' ages."""

    file: str
    sheet: str | None  # if the file has several
    data: pd.DataFrame


@dataclass(frozen=True)
class Table:
    data: pd.DataFrame
    notes: tuple[Note, ...]  # every assumption, each with the option that overrides it
    options: ReadOptions
    files: tuple[str, ...]  # those that were stacked
    sheets: tuple[str, ...] = ()  # the tables to pick from, in the files that hold several
    labels: Labels = field(default_factory=Labels)  # as the files declare them
    left_out: tuple[LeftOut, ...] = ()
    beside: tuple[Beside, ...] = ()

    def __repr__(self) -> str:
        return "\n".join([repr(self.data), *map(str, self.notes)])


def read_table(files: Source | Iterable[Source], **options: object) -> Table:
    """Read files, folders or ZIP archives, stacked by column name, with each file's name in the column `file`.

    A file is a path, or a pair of a name and bytes. The options are those of `ReadOptions`.
    """
    chosen = validated(options, ReadOptions, "these read options")
    found, notes = collect(files)
    every, failures = _read_all(found, chosen)
    notes += [Note(f"Skipped {name}: it is empty.") for name, sheet in every.items() if not len(sheet)]
    every = {name: sheet for name, sheet in every.items() if len(sheet)}
    if not every and not failures:
        raise InputError(
            f"{words.listing(file.name for file in found)}: empty, with no rows of data. Check the export."
        )
    reasons = files_left_out(every, _model(every, chosen)) if every and not chosen.keep_all_files else {}
    sheets = {name: sheet for name, sheet in every.items() if name not in reasons}
    notes += _grouped(reasons, "keep_all_files")
    notes += _same_content([file for file in found if file.name in sheets])
    _refuse_lost_trials(failures, sheets)
    notes += _grouped(unread := dict.fromkeys(failures, "not readable as a table"), "")
    data, typing_notes = _typed(sheets, chosen)
    notes += [*_merged_notes(sheets), *typing_notes]
    labels = {name: label for sheet in sheets.values() for name, label in sheet.labels.items()}
    return Table(
        data,
        tuple(notes),
        chosen,
        files=tuple(sheets),
        sheets=tuple(dict.fromkeys(name for sheet in sheets.values() for name in sheet.sheet_names)),
        labels=Labels(columns=labels),
        left_out=tuple(map(LeftOut._make, (reasons | unread).items())),
        beside=tuple(_beside(every, sheets)),
    )


def _read_all(files: list[File], options: ReadOptions) -> tuple[dict[str, Sheet], dict[str, InputError]]:
    sheets, failures = {}, {}
    for done, file in enumerate(files):
        progress.report(done / len(files), "Reading files")
        try:
            sheets[file.name] = _with_decimal(read_sheet(file, options), options)
        except InputError as error:
            failures[file.name] = InputError(f"Cannot read {file.name}. {error}")
    return sheets, failures


def _with_decimal(sheet: Sheet, options: ReadOptions) -> Sheet:
    sheet.decimal = sheet.decimal or options.decimal or (decimal_mark(sheet) if len(sheet) else ".")
    if sheet.decimal == ",":
        sheet.notes.append(Note("Numbers have a decimal comma.", "decimal"))
    return sheet


def _model(sheets: dict[str, Sheet], options: ReadOptions) -> str | None:
    """The file that the option `like` names. Other files than those that it was chosen among may be named alike."""
    if options.like is None or options.like in sheets:
        return options.like
    if not (alike := [name for name in sheets if named_alike(name, options.like)]):
        raise InputError(f"There is no file like {options.like!r}. The tables are {words.listing(sheets)}.")
    return alike[0]


def _same_content(files: list[File]) -> Iterator[Note]:
    first: dict[bytes, str] = {}
    for file in files if len(files) > 1 else ():
        if (same := first.setdefault(file.content, file.name)) != file.name:
            yield Note(f"{file.name} has exactly the same content as {same}. If it is a copy, remove it.")


def _refuse_lost_trials(failures: dict[str, InputError], sheets: dict[str, Sheet]) -> None:
    """A folder's README may fail to be a table. A file that may hold somebody's trials may not."""
    suffixes = {PurePosixPath(name).suffix.lower() for name in sheets}
    only_extras = all(map(not_trials, sheets))
    for name in sorted(failures, key=not_trials):
        like_trials = PurePosixPath(name).suffix.lower() in suffixes or only_extras
        if not sheets or (like_trials and not not_trials(name)) or any(named_alike(name, kept) for kept in sheets):
            raise failures[name]


def _typed(sheets: dict[str, Sheet], options: ReadOptions) -> tuple[pd.DataFrame, list[Note]]:
    sizes = [len(sheet) for sheet in sheets.values()]
    typer = Typer(np.repeat([sheet.decimal == "," for sheet in sheets.values()], sizes), options)
    data = typer.frame(stacked(sheets.values()))
    for name, order in {name: order for sheet in sheets.values() for name, order in sheet.orders.items()}.items():
        present = {words.label(value): value for value in data[name].dropna().unique()}
        data[name] = pd.Categorical(
            data[name], [present[label] for label in dict.fromkeys([*order, *present]) if label in present]
        )
    labels = pa.array(file_labels(list(sheets)), pa.large_string())
    origin = pa.concat_arrays([pa.repeat(label, size) for label, size in zip(labels, sizes, strict=True)])
    file = pd.Series(pd.array(origin, dtype="str", copy=False), name=free_name("file", data.columns), copy=False)
    return extended(data, file), typer.notes


def _beside(every: dict[str, Sheet], kept: dict[str, Sheet]) -> Iterator[Beside]:
    others = [(name, sheet, bool(sheet.others)) for name, sheet in every.items() if name not in kept]
    others += [(name, other, True) for name, sheet in every.items() for other in sheet.others]
    small = [(name, sheet, several) for name, sheet, several in others if len(sheet) <= MOST_PEOPLE]
    for name, sheet, several in sorted(small, key=lambda other: not not_trials(other[0]))[:MOST_BESIDE]:
        try:
            data, _ = _typed({name: _with_decimal(sheet, ReadOptions())}, ReadOptions())
        except InputError:
            continue  # it was not asked for, so its faults stop nothing
        yield Beside(name, sheet.name if several else None, data.iloc[:, :-1])


def _grouped(reasons: dict[str, str], option: str) -> Iterator[Note]:
    files: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        files.setdefault(reason, []).append(name)
    for reason, names in files.items():
        yield Note(f"Left out {words.listing(names)} ({reason}).", option, earlier=bool(option))


def _merged_notes(sheets: dict[str, Sheet]) -> list[Note]:
    """Each assumption once, with the files that it concerns unless it concerns all."""
    names = dict.fromkeys(name for sheet in sheets.values() for name in sheet.columns)
    where: dict[Note, dict[str, None]] = {}
    for file, sheet in sheets.items():
        notes = list(sheet.notes)
        if absent := [repr(name) for name in names if name not in sheet.columns]:
            notes.append(Note(f"There is no column {words.listing(absent)}, so those cells are gaps."))
        for note in notes:
            where.setdefault(note, {})[file] = None
    return [
        note if len(files) == len(sheets) else note._replace(text=f"{words.listing(files, 4)}: {note.text}")
        for note, files in where.items()
    ]
