"""The frame of a model page, so that all three look and behave alike."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from pages.session import state
from pages.session.cache import Memo, session
from pages.widgets import display, loading
from pages.widgets.pickers import Form
from psycore.core.choices import Spec
from psycore.core.errors import InputError
from psycore.models.common.fit import Fit
from psycore.present import words
from psycore.project.analysis import Analysis, Study, fit_model
from psycore.tables.roles import Roles

F = TypeVar("F", bound=Fit)
T = TypeVar("T")


@dataclass
class Result(Generic[F]):
    """A fit, and what has been made from it. Whatever is shown through here also goes into the exports."""

    fit: F
    study: Study
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    charts: dict[str, go.Figure] = field(default_factory=dict)
    memo: Memo = field(default_factory=lambda: Memo(40))

    def get(self, work: Callable[..., T], *arguments: Any, **options: Any) -> T:
        """`work(fit, ...)`, done once."""
        key = work.__module__, work.__qualname__, repr(arguments), repr(options)
        return self.memo.get(key, lambda: work(self.fit, *arguments, **options))

    def table(self, title: str, content: pd.DataFrame) -> None:
        self.tables[title] = content
        display.table(title, content)

    def chart(self, title: str, figure: go.Figure, main: bool = False) -> None:
        self.charts[title] = figure
        if not main:
            display.subtitle(title)
        display.chart(title, figure)

    def show_answer(self) -> None:
        report = self.get(type(self.fit).report)
        display.answer(report.answer)
        shown = report.headlines if self.fit.converged else ()
        for column, (name, value, lower, upper, help) in zip(st.columns(max(len(shown), 3)), shown, strict=False):
            interval = f"95% CI {words.interval(lower, upper)}" if pd.notna(lower) else None
            number = words.number(value, (upper - lower) / 4)
            column.metric(
                display.literal(name),
                number,
                help=display.literal(f"{name}. {help}"),
                delta_description=interval and display.literal(interval),
                border=True,
                height="stretch",
            )
        display.cautions(self.fit.cautions)

    def show_tables(self) -> None:
        for title, content in self.get(type(self.fit).report).tables.items():
            display.table(title, content)


class Page:
    """Draws the title and the data's sidebar, and knows where the page's choices start from."""

    def __init__(self, model: str, title: str, example: str) -> None:
        st.title(title, anchor=False)
        with st.sidebar:
            loading.uploader("Upload trial data", f"{model}.upload")
            loading.examples()
        loading.refusal()
        self.model, self.workspace = model, state.current(example)
        self.prepared = state.prepared(self.workspace)
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            st.caption(display.literal(loading.describe(self.workspace, self.prepared)), width="content")
            notes = [note for note in self.workspace.inputs.table.notes if note.option != "separator"]
            if not self.workspace.example:
                st.page_link(
                    "pages/data.py",
                    label=f"See the {words.count(len(notes), 'note')} on reading" if notes else "Inspect and clean",
                )
        opened = self.workspace.opened
        self._start_key = f"{model}.{self.workspace.epoch}"
        restarts, self.start = st.session_state.get(
            self._start_key, (0, opened.spec if opened and opened.model == model else None)
        )
        self.showing_example = bool(self.workspace.example) and not restarts
        self.form = Form(f"{self._start_key}.{restarts}")

    @property
    def roles(self) -> Roles:
        if self.prepared.failure:
            raise InputError(f"{self.prepared.failure} Remove that step on the Data page.")
        return self.prepared.roles

    def restart(self, spec: Spec) -> None:
        """Set every picker to `spec`."""
        st.session_state[self._start_key] = st.session_state.get(self._start_key, (0,))[0] + 1, spec

    def once(self, work: Callable[..., T], *arguments: Any) -> T:
        """`work(data, ...)`, done once for these data."""
        key = self.workspace.token, self.workspace.steps, work.__qualname__, repr(arguments)
        return session("choices", 50).get(key, lambda: work(self.roles.data, *arguments))

    def fit(self, spec: Spec) -> Result[Any]:
        workspace, data = self.workspace, self.roles.data

        def work() -> Result[Any]:
            fit = fit_model(self.model, data, spec)
            analysis = Analysis(self.model, fit.spec, workspace.steps, workspace.inputs.table.options)
            return Result(fit, Study(analysis, workspace.inputs, fit))

        weight = len(data) / 50_000 * (20 if self.model == "psychometric" else 1)  # each curve keeps its draws
        return session("fits", 16).get((workspace.token, workspace.steps, self.model, spec), work, weight)


def offered(names: Iterable[str], *chosen: str | None) -> list[str]:
    """`names`, and any reopened choice that is not among them, so that reopening never changes a choice in silence."""
    return list(dict.fromkeys([*names, *(name for name in chosen if name is not None)]))
