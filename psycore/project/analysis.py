"""An analysis, which is everything between the files and the fit, and running one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

import pandas as pd

from psycore.core.choices import Spec, plain, validated
from psycore.core.errors import InputError
from psycore.models.common.fit import Fit
from psycore.models.registry import MODELS
from psycore.present import words
from psycore.project.changes import Data
from psycore.project.document import Document
from psycore.project.value import unused
from psycore.tables import columns, prose
from psycore.tables.fingerprint import Fingerprint, fingerprint
from psycore.tables.prepare import Entry, prepare, replay, trace
from psycore.tables.read import Table, read_table
from psycore.tables.reading.files import NamedFiles, Source, base_name, collect
from psycore.tables.reading.sheet import ReadOptions
from psycore.tables.roles import Roles
from psycore.tables.steps import AnyStep, Join
from psycore.tables.steps.base import Tables
from psycore.tables.steps.join import read_joined

Sources: TypeAlias = pd.DataFrame | Table | Source | Iterable[Source]


class Analysis(NamedTuple):
    model: str
    spec: Spec
    steps: tuple[AnyStep, ...] = ()
    read: ReadOptions = ReadOptions()
    beside: tuple[str, ...] = ()  # files that hold joined tables, and are not stacked with the trials

    @classmethod
    def of(cls, document: Document) -> "Analysis":
        spec = validated(document.spec, MODELS[document.model].spec, "the saved choices")
        return cls(document.model, spec, document.steps, document.read, document.beside)

    @property
    def joined(self) -> list[str]:
        return list(dict.fromkeys(step.file_name for step in self.steps if isinstance(step, Join)))

    @property
    def traced(self) -> tuple[list[AnyStep], list[str]]:
        """The steps that bear on the fit, and the source columns behind them."""
        return trace(self.steps, self.spec.columns)


def not_stacked(names: Iterable[str], table: Table) -> tuple[str, ...]:
    """One workbook can hold both the trials and a joined table."""
    stacked = set(map(base_name, table.files))
    return tuple(name for name in names if name not in stacked)


class Sorted(NamedTuple):
    trials: NamedFiles
    by_name: dict[str, bytes]  # every file, for the joins


def sort_files(sources: Source | Iterable[Source], beside: Iterable[str]) -> Sorted:
    files, apart = collect(sources)[0], set(beside)
    trials = [(file.name, file.content) for file in files if base_name(file.name) not in apart]
    if not trials:
        raise InputError(f"{words.listing(sorted(apart))} is a table that a step joins. Give the files of trials too.")
    return Sorted(trials, {base_name(file.name): file.content for file in files})


@dataclass(frozen=True)
class Inputs:
    """The source table before any step, and the tables that steps join to it."""

    table: Table
    tables: Tables = field(default_factory=dict)

    @classmethod
    def of(cls, given: Sources, analysis: Analysis, tables: Tables | None = None) -> "Inputs":
        """Files are read with the analysis's options. One that has a joined table's name is that table."""
        if isinstance(given, pd.DataFrame):
            given = Table(given, (), analysis.read, ())
        if isinstance(given, Table):
            return cls(given, tables or {})
        if not analysis.joined and not analysis.beside:
            return cls(read_table(given, **plain(analysis.read)), tables or {})
        files = sort_files(given, analysis.beside)
        joined = read_joined(analysis.steps, files.by_name)
        return cls(read_table(files.trials, **plain(analysis.read)), joined | dict(tables or {}))

    def source(self, analysis: Analysis) -> pd.DataFrame:
        """The columns that the fit rests on. Factors are the analysis's to declare, not the table's."""
        used = columns.select(self.table.data, analysis.traced[1])
        return pd.DataFrame({name: columns.undeclared(column) for name, column in used.items()})

    def fingerprint(self, analysis: Analysis) -> Data:
        own, tables = fingerprint(self.source(analysis)), dict[str, Fingerprint]()
        for step in reversed(analysis.traced[0]):  # the last join of a table has its plain name, as in format 1
            if isinstance(step, Join):
                tables[unused(step.table, tables)] = fingerprint(step.joined(self.tables))
        return Data(rows=own.rows, columns=own.columns, sha256=own.sha256, tables=tables)

    def prepared(self, analysis: Analysis) -> pd.DataFrame:
        """After only the steps that bear on the fit."""
        return prepare(self.source(analysis), analysis.traced[0], self.tables)


@dataclass(frozen=True)
class Study:
    """An analysis with its data and its result: all that a report or a certificate is made from."""

    analysis: Analysis
    inputs: Inputs
    fit: Fit

    @cached_property
    def data(self) -> Data:
        return self.inputs.fingerprint(self.analysis)

    @cached_property
    def entries(self) -> list[Entry]:
        """What each step that bears on the fit did."""
        steps, source = self.analysis.traced[0], self.inputs.table.data
        participant = Roles(source).participant if steps else None
        return [entry for _, entry in replay(source, steps, self.inputs.tables, participant)]

    @property
    def paragraph(self) -> str:
        """APA style: the preparation and exclusions, then the model and its findings."""
        preparation = prose.paragraph(self.entries, self.fit.labels)
        return f"{preparation} {self.fit.report().paragraph}".strip()

    @property
    def cautions(self) -> list[str]:
        """Of the steps and of the fit."""
        notices = (notice.text for entry in self.entries for notice in entry.notices)
        return list(dict.fromkeys(map(self.fit.labels.quoted, [*map(str, self.fit.cautions), *notices])))


def run(analysis: Analysis, inputs: Inputs) -> Study:
    fit = MODELS[analysis.model].fit(inputs.prepared(analysis), analysis.spec)
    return Study(analysis._replace(spec=fit.spec), inputs, fit)
