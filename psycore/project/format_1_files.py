"""The files of a document of format 1, read as psycore 0.1 read them."""

from collections.abc import Iterable, Iterator
from functools import partial

import pandas as pd
from msgspec.structs import replace

from psycore.core.choices import plain
from psycore.present import words
from psycore.project.analysis import Analysis, Inputs, Sources, sort_files
from psycore.project.changes import Data
from psycore.tables.fingerprint import Fingerprint
from psycore.tables.read import Table, read_table
from psycore.tables.reading.files import Source
from psycore.tables.reading.format_1 import Reading, as_read_then, unread_then
from psycore.tables.reading.sheet import ReadOptions
from psycore.tables.steps import Join
from psycore.tables.steps.base import Tables

SKIPPED = "Skipped {}, since psycore 0.1 did not read such files."
REPEATED = "It rests on the way that psycore 0.1 read {}, which is repeated here. Today: "
MISREAD = "If the data are the original ones, psycore 0.1 may have misread {}. Today: "


def reunite(analysis: Analysis, stated: Data, data: Sources, tables: Tables) -> tuple[Analysis, Inputs, str]:
    """The analysis with the options that repeat that reading, its inputs, and what a reader must know of them."""
    if isinstance(data, pd.DataFrame | Table):
        inputs = Inputs.of(data, analysis, tables)
        # Without the files, nothing can be read again.
        reading = as_read_then(inputs.table, lambda _: inputs.table, stated)
        return analysis, inputs, _remark(reading, "these files")
    data = list(data) if isinstance(data, Iterator) else data
    by_name = sort_files(data, analysis.beside).by_name
    skipped = unread_then([name for name in by_name if name not in analysis.beside])
    beside = (*analysis.beside, *skipped)
    reading = _reading(sort_files(data, beside).trials if beside else data, analysis.read, stated)
    joined = {
        name: _reading([(name, by_name[name])], ReadOptions(), stated.tables.get(name))
        for name in analysis.joined
        if name in by_name and name not in tables
    }
    steps = tuple(
        replace(step, read=joined[step.table].table.options)
        if isinstance(step, Join) and step.table in joined
        else step
        for step in analysis.steps
    )
    remarks = [
        SKIPPED.format(words.listing(skipped)) if skipped else "",
        _remark(reading, "these files"),
        *(_remark(each, name) for name, each in joined.items()),
    ]
    return (
        analysis._replace(read=reading.table.options, steps=steps, beside=beside),
        Inputs(reading.table, {name: each.table.data for name, each in joined.items()} | dict(tables)),
        " ".join(filter(None, remarks)),
    )


def _reading(files: Source | Iterable[Source], options: ReadOptions, stated: Fingerprint | None) -> Reading:
    """A table that does not bear on the fit has no fingerprint."""
    read = partial(_read, files)
    return Reading(read(options)) if stated is None else as_read_then(read(options), read, stated)


def _read(files: Source | Iterable[Source], options: ReadOptions) -> Table:
    return read_table(files, **plain(options))


def _remark(reading: Reading, what: str) -> str:
    if not reading.differences:
        return ""
    return (REPEATED if reading.repeated else MISREAD).format(what) + " ".join(map(str, reading.differences))
