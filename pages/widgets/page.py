"""What a model's panel is made of, and what the frame hands to it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

import pandas as pd

from pages.session.cache import Memo, session
from pages.session.workspace import Workspace
from pages.widgets.exhibits import Exhibits
from pages.widgets.pickers import Field, Form, Picked, Saved
from psycore.core.advice import Advice
from psycore.core.choices import Json, Spec
from psycore.core.results import Report
from psycore.models.common.fit import Fit
from psycore.present import words
from psycore.present.labels import Labels
from psycore.project import edits
from psycore.project.analysis import Study
from psycore.project.bench import ROWS_A_UNIT
from psycore.project.value import NamedAnalysis
from psycore.tables.roles import Roles

F = TypeVar("F", bound=Fit)
T = TypeVar("T")


class Result(Exhibits, Generic[F]):
    """A fit, and what has been made from it."""

    def __init__(self, space: Workspace, analysis: NamedAnalysis, study: Study, memo: Memo) -> None:
        super().__init__(space, analysis, study.fit, memo)
        self.study = study
        self.fit: F = study.fit  # type: ignore[assignment]

    @property
    def report(self) -> Report:
        return self.memo.get("report", self.fit.report)

    def get(self, work: Callable[..., T], *arguments: object, **options: object) -> T:
        """`work(fit, ...)`, done once."""
        key = work.__module__, work.__qualname__, repr(arguments), repr(options)
        return self.memo.get(key, lambda: work(self.fit, *arguments, **options))

    def show_tables(self) -> None:
        for title, content in self.report.tables.items():
            self.table(title, content)


@dataclass(frozen=True)
class Page:
    """One analysis of the open project. A panel reads it here, and changes it here."""

    space: Workspace
    analysis: NamedAnalysis
    advice: Advice  # where a choice cannot apply, the advice without that choice

    @property
    def given(self) -> Json:
        return self.analysis.given

    @property
    def data(self) -> pd.DataFrame:
        return self.roles.data

    @property
    def roles(self) -> Roles:
        return self.space.prepared(self.analysis).roles

    @property
    def labels(self) -> Labels:
        return self.space.labels

    @property
    def view(self) -> Form:
        def keep(key: str, label: str, value: object) -> None:
            self.change(label, lambda now: now.but(view=edits.noted(now.view, key, value)))

        return Form(self.analysis.model, Saved(self.key("view"), self.analysis.view, keep, self.space.drawn.choices))

    def key(self, name: str) -> str:
        """For a widget of this analysis."""
        return f"{self.space.journal.id}.{self.analysis.id}.{name}"

    def value(self, key: str) -> Picked:
        """As the user chose it, or else as `suggest` did."""
        return next((each[key] for each in (self.given, self.advice.roles, self.advice.choices) if key in each), None)

    def choice(self, key: str, entry: str | None = None, resets: Iterable[str] = ()) -> Field:
        """A keyword of `suggest`, or one `entry` of it. A change forgets the choices in `resets`."""
        whole, forget = self.value(key), list(resets)

        def keep(new: object) -> None:
            self.choose(forget, **{key: new})

        if entry is None:
            return Field(self.key(key), whole, keep, clear=lambda: self.choose([*forget, key]))

        def keep_entry(new: object) -> None:
            def edit(now: NamedAnalysis) -> NamedAnalysis:  # which may have another entry that the page has yet to show
                others = {name: each for name, each in (now.given.get(key, whole) or {}).items() if name != entry}
                return edits.choose(now, {key: others if new in (None, "") else others | {entry: new}}, forget)

            self.change(_description([key]), edit)

        return Field(self.key(f"{key}.{entry}"), (whole or {}).get(entry), keep_entry)

    def choose(self, forget: Iterable[str] = (), **choices: object) -> None:
        names = list(forget)
        self.change(_description(choices or names), lambda now: edits.choose(now, choices, names))

    def change(self, description: str, edit: Callable[[NamedAnalysis], NamedAnalysis]) -> None:
        self.space.change(description, lambda now: edits.in_analysis(now, self.analysis, edit))

    def once(self, work: Callable[..., T], *arguments: object) -> T:
        """`work(data, ...)`, done once for these data."""
        key = self.space.prepared(self.analysis).key, work.__module__, work.__qualname__, repr(arguments)
        return session("choices", 50).get(key, lambda: work(self.data, *arguments))

    def fit(self, spec: Spec) -> Result[Any]:
        study = self.space.study(self.analysis, spec)
        key = self.space.basis(self.analysis, spec), self.labels
        memo = session("results", 24).get(key, lambda: Memo(60), len(self.data) / ROWS_A_UNIT)
        return Result(self.space, self.analysis, study, memo)


Tab: TypeAlias = Callable[[Page, Result[F]], None]  # draws a tab, or another part of the page


@dataclass(frozen=True, kw_only=True)
class Panel(Generic[F]):
    """All that differs from one model's page to the next."""

    model: str
    example: str  # is shown until the user has data
    pickers: Callable[[Page], None]
    chart: Tab[F]
    tabs: Callable[[F], Mapping[str, Tab[F]]]
    summary: Callable[[Any], str] | None = None  # of the spec: a line of code above the answer
    above: Tab[F] | None = None  # what must be read before the answer
    below: Tab[F] | None = None  # slow work under the chart, which the tabs do not wait for
    shown_above: tuple[str, ...] = ()  # the codes of the cautions that `above` shows itself


def _description(keys: Iterable[str]) -> str:
    return f"Choice of {words.listing(keys)}".replace("_", " ")
