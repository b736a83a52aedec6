"""An analysis, which is everything between the files and the fit, and running one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from psycore.core.choices import Spec, plain, validated
from psycore.models.common.fit import Fit
from psycore.models.registry import MODELS
from psycore.project.document import Data, Document, read_document
from psycore.tables import columns, prose
from psycore.tables.fingerprint import fingerprint
from psycore.tables.prepare import prepare, replay, trace
from psycore.tables.read import Table, read_table
from psycore.tables.reading.files import Source, collect
from psycore.tables.reading.sheet import ReadOptions
from psycore.tables.roles import Roles
from psycore.tables.steps import AnyStep, Join
from psycore.tables.steps.base import Tables

Given: TypeAlias = pd.DataFrame | Table | Source | Iterable[Source]


class Analysis(NamedTuple):
    model: str
    spec: Spec
    steps: tuple[AnyStep, ...] = ()
    read: ReadOptions = ReadOptions()

    @classmethod
    def of(cls, document: Document) -> "Analysis":
        return cls(
            document.model,
            validated(document.spec, MODELS[document.model].spec, "the saved choices"),
            document.steps,
            document.read,
        )

    @property
    def joined(self) -> list[str]:
        return [step.table for step in self.steps if isinstance(step, Join)]


@dataclass(frozen=True)
class Inputs:
    """The source table before any step, and the tables that steps join to it."""

    table: Table
    tables: Tables = field(default_factory=dict)

    @classmethod
    def of(cls, given: Given, analysis: Analysis, tables: Tables | None = None) -> "Inputs":
        """Files are read with the analysis's options. One that has a joined table's name is that table."""
        if isinstance(given, pd.DataFrame):
            given = Table(given, (), analysis.read, ())
        if isinstance(given, Table):
            return cls(given, tables or {})
        files = [(PurePosixPath(file.name).name, (file.name, file.content)) for file in collect(given)[0]]
        joined = {name: read_table(file).data for name, file in files if name in analysis.joined}
        return cls(
            read_table([file for name, file in files if name not in joined], **plain(analysis.read)),
            joined | dict(tables or {}),
        )

    def fingerprint(self, analysis: Analysis) -> Data:
        steps, names = trace(analysis.steps, analysis.spec.columns)
        own = fingerprint(columns.select(self.table.data, names))
        tables = {step.table: fingerprint(step.joined(self.tables)) for step in steps if isinstance(step, Join)}
        return Data(rows=own.rows, columns=own.columns, sha256=own.sha256, tables=tables)

    def prepared(self, analysis: Analysis) -> pd.DataFrame:
        """Only the steps and columns that bear on the fit. Factors are the analysis's to declare, not the table's."""
        steps, names = trace(analysis.steps, analysis.spec.columns)
        data = pd.DataFrame(
            {name: columns.undeclared(column) for name, column in columns.select(self.table.data, names).items()}
        )
        return prepare(data, steps, self.tables)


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
    def paragraph(self) -> str:
        """APA style: the preparation and exclusions, the model, its estimates, and the cautions."""
        analysis, inputs = self.analysis, self.inputs
        steps, _ = trace(analysis.steps, analysis.spec.columns)
        participant = Roles(inputs.table.data).participant if steps else None
        entries = [entry for _, entry in replay(inputs.table.data, steps, inputs.tables, participant)]
        parts = [prose.paragraph(entries, self.fit.labels), self.fit.report().paragraph, *map(str, self.fit.cautions)]
        return " ".join(filter(None, parts))


def fit_model(model: str, data: pd.DataFrame, spec: Spec) -> Fit:
    return MODELS[model].fit(data, spec)


def run(analysis: Analysis, inputs: Inputs) -> Study:
    fit = fit_model(analysis.model, inputs.prepared(analysis), analysis.spec)
    return Study(analysis._replace(spec=fit.spec), inputs, fit)


def run_analysis(saved: dict[str, Any] | str | bytes, data: Given, tables: Tables | None = None) -> Fit:
    """Rerun a saved analysis or a certificate on files, or on a source table, which may hold new data."""
    analysis = Analysis.of(read_document(saved)[0])
    return run(analysis, Inputs.of(data, analysis, tables)).fit
