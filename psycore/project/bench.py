"""A project with its data: the table, the steps replayed, the advice and the fits."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeVar

import pandas as pd

from psycore.core.advice import Advice, Given
from psycore.core.choices import Spec, plain, validated
from psycore.core.errors import InputError
from psycore.models.registry import MODELS, suggest
from psycore.present.labels import Labels
from psycore.project.analysis import Analysis, Inputs, Study, not_stacked
from psycore.project.value import NamedAnalysis, Project, Slot, StoredFile, key_of
from psycore.tables.prepare import Entry, replay
from psycore.tables.read import Table, read_table
from psycore.tables.reading.files import NamedFiles
from psycore.tables.roles import Roles
from psycore.tables.steps import AnyStep, Join
from psycore.tables.steps.base import Tables
from psycore.tables.steps.join import read_joined

T = TypeVar("T")
# What counts as one small item in a cache of bounded size.
BYTES_A_UNIT = 1e7  # of files
CELLS_A_UNIT = 2e6  # of a table
ROWS_A_UNIT = 25_000  # of a fit


class Remember(Protocol):
    def __call__(self, kind: str, key: str, work: Callable[[], T], weight: float = 1) -> T:
        """`work()`, or what it gave before for this `key`."""


@dataclass(frozen=True)
class Prepared:
    """The table after as many steps as could be applied."""

    key: str  # the same for the same files, read options and steps
    data: pd.DataFrame
    entries: list[Entry]
    failure: InputError | None  # of the step after the last entry

    @cached_property
    def roles(self) -> Roles:
        return Roles(self.data)

    def complete(self) -> "Prepared":
        if self.failure:
            raise InputError(str(self.failure))
        return self


def usual_name(model: str) -> str:
    """Of a new analysis: short enough for a picker, such as Regression."""
    return MODELS[model].title.split()[0]


def remember_all() -> Remember:
    kept: dict[tuple[str, str], Any] = {}

    def remember(kind: str, key: str, work: Callable[[], T], weight: float = 1) -> T:
        if (kind, key) not in kept:
            kept[kind, key] = work()
        return kept[kind, key]

    return remember


class Bench:
    """Everything here follows from the project alone, and is cached by what it depends on."""

    def __init__(self, project: Project, content: Callable[[str], bytes], remember: Remember | None = None) -> None:
        self.project, self.content, self._remember = project, content, remember or remember_all()
        self._source_key = key_of("/".join(sorted(file.sha256 + file.name for file in project.files)), project.read)

    def files(self, stored: Iterable[StoredFile] | None = None) -> NamedFiles:
        """By default, the data files."""
        return [(file.name, self.content(file.sha256)) for file in (self.project.files if stored is None else stored)]

    @property
    def table(self) -> Table:
        size = sum(file.size for file in self.project.files)
        return self._remember("tables", self._source_key, self._read, size / BYTES_A_UNIT)

    @property
    def labels(self) -> Labels:
        """The user's own, and for other columns those that the files declare."""
        return Labels(columns=self.table.labels.columns | self.project.labels.columns)

    def steps(self, analysis: NamedAnalysis | None = None) -> tuple[AnyStep, ...]:
        return tuple(slot.step for slot in self.project.slots(analysis))

    def prepared(self, analysis: NamedAnalysis | None = None, *, steps: tuple[AnyStep, ...] | None = None) -> Prepared:
        """After the shared steps and those of `analysis`, or else after `steps`."""
        applied = self.steps(analysis) if steps is None else steps
        key, source = key_of(self._source_key, applied, self._joined(applied)), self.table.data

        def work() -> Prepared:
            data, entries = source, []
            participant = self.prepared(steps=()).roles.participant if applied else None
            try:
                for data, entry in replay(source, applied, self.tables(applied), participant):  # noqa: B007
                    entries.append(entry)
            except InputError as error:
                return Prepared(key, data, entries, error)
            return Prepared(key, data, entries, None)

        return self._remember("prepared", key, work, source.size / CELLS_A_UNIT)

    def failed_step(self, analysis: NamedAnalysis | None = None) -> Slot | None:
        prepared = self.prepared(analysis)
        return self.project.slots(analysis)[len(prepared.entries)] if prepared.failure else None

    def tables(self, steps: tuple[AnyStep, ...]) -> Tables:
        """Those that `steps` can join."""
        joins, stored = [step for step in steps if isinstance(step, Join)], self._joined(steps)
        return self._remember("joined", key_of(joins, stored), lambda: read_joined(joins, dict(self.files(stored))))

    def advice(self, analysis: NamedAnalysis, given: Given | None = None) -> Advice:
        prepared, chosen = self.prepared(analysis).complete(), analysis.given if given is None else given
        if reserved := chosen.keys() & {"data", "model"}:
            raise InputError(f"There is no choice {min(reserved)!r}. Let psycore choose afresh.")
        key = key_of(prepared.key, analysis.model, chosen)
        return self._remember("advice", key, lambda: suggest(prepared.data, analysis.model, **chosen))

    def spec(self, analysis: NamedAnalysis) -> Spec:
        advice = self.advice(analysis)
        if advice.questions:
            raise InputError(f"A question is still open, and its page asks it: {advice.questions[0].text}")
        return validated(advice.choices, MODELS[analysis.model].spec, "these choices")

    def guessed_columns(self, analysis: NamedAnalysis) -> Given:
        """The roles that `suggest` filled with columns. As choices, they keep a new column from taking one over."""
        advice, names = self.advice(analysis), set(self.prepared(analysis).data.columns)

        def of_columns(value: object) -> bool:
            listed = value if isinstance(value, list | tuple) else [value]
            return bool(listed) and all(isinstance(each, str) and each in names for each in listed)

        roles = {key: value for key, value in advice.roles.items() if key not in analysis.given and of_columns(value)}
        with suppress(InputError):
            if self.advice(analysis, {**analysis.given, **roles}).choices == advice.choices:
                return roles
        return {}

    def basis(self, analysis: NamedAnalysis | None, spec: Spec | None = None) -> str:
        """Stays the same for as long as the numbers do."""
        data = self.prepared(analysis).complete().key
        return key_of(data, analysis.model, spec or self.spec(analysis)) if analysis else data

    def study(self, analysis: NamedAnalysis, spec: Spec | None = None) -> Study:
        """The fit of the analysis's own choices, or of `spec` on its data."""
        chosen, steps = spec or self.spec(analysis), self.steps(analysis)
        data = self.prepared(analysis).complete().data
        fit = self._remember(
            "fits",
            self.basis(analysis, chosen),
            lambda: MODELS[analysis.model].fit(data, chosen),
            len(data) / ROWS_A_UNIT,
        )
        beside = not_stacked(self.project.joined_names(), self.table)
        exact = Analysis(analysis.model, fit.spec, steps, self.project.read, beside)
        return Study(exact, Inputs(self.table, self.tables(steps)), fit.labelled(self.labels))

    def cautions(self, analysis: NamedAnalysis) -> list[str]:
        """Of the fit, the steps and the columns that it reads."""
        of_columns = (self.labels.quoted(str(caution)) for caution in self.advice(analysis).cautions)
        return list(dict.fromkeys([*self.study(analysis).cautions, *of_columns]))

    def studies(self) -> dict[str, Study | InputError]:
        """Of every analysis, by its name; or why it has none."""
        found: dict[str, Study | InputError] = {}
        for analysis in self.project.analyses:
            try:
                found[analysis.name] = self.study(analysis)
            except InputError as error:
                found[analysis.name] = error
        return found

    def _read(self) -> Table:
        return read_table(self.files(), **plain(self.project.read))

    def _joined(self, steps: tuple[AnyStep, ...]) -> list[StoredFile]:
        names = {step.file_name for step in steps if isinstance(step, Join)}
        return [file for file in self.project.joined if file.name in names]
