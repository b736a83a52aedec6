"""Tables, charts and findings, each with its button "Add to report"."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.session import place
from pages.session.cache import Memo
from pages.session.workspace import Workspace
from pages.widgets import display, present
from psycore.models.common.fit import Fit
from psycore.project import edits, snapshots
from psycore.project.items import Exhibit, usual
from psycore.project.value import Item, NamedAnalysis, Project, Snapshot, digest_of

Kind = Literal["table", "figure"]
ADD, ADDED, UPDATE = "Add to report", "In the report", "Update in the report"
ICONS = {ADD: ":material/playlist_add:", ADDED: ":material/check:", UPDATE: ":material/refresh:"}


@dataclass
class Exhibits:
    """Of an analysis and its fit, or else of the table after the shared steps."""

    space: Workspace
    analysis: NamedAnalysis | None = None
    source: Fit | None = None
    memo: Memo = field(default_factory=lambda: Memo(40))
    charts: dict[str, go.Figure] = field(default_factory=dict)  # those shown so far in this run

    def table(self, title: str, content: pd.DataFrame) -> None:
        with _heading():
            display.subtitle(display.table_title(title, content))
            self._button("table", title, content)
        display.table_body(content, self.space.labels)

    def chart(self, title: str, figure: go.Figure, main: bool = False, **options: Any) -> Any:
        """The main chart needs no title, and has its button below it."""
        self.charts[title] = figure
        if not main:
            with _heading():
                display.subtitle(title)
                self._button("figure", title, figure)
        event = (present.chart if main else display.chart)(title, figure, **options)
        if main:
            with st.container(key=f"corner.{title}", horizontal=True, horizontal_alignment="right"):
                self._button("figure", title, figure)
        return event

    def text_button(self, kind: Literal["finding", "paragraph"], source: str, title: str, key: str = "") -> None:
        assert self.analysis
        item = Item(kind=kind, analysis=self.analysis.id, title=title, source=source)
        held = next((each for each in self._items(kind) if each.source == source), None)
        _small_button(f"{kind}.{source}.{key}", ADDED if held else ADD, lambda: self._put(item, None, {}))

    def _button(self, kind: Kind, title: str, content: Exhibit) -> None:
        if self.source and not self.source.converged:
            return
        label, outdated = ADD, None
        for item in self._items(kind):
            if self._holds(item, title, content):
                label = ADDED
                break
            # Numbers of an earlier model, or the same view in earlier words.
            if item.snapshot and item.title == title and self._succeeds(item.snapshot):
                label, outdated = UPDATE, item
        _small_button(f"{kind}.{title}", label, lambda: self._add(kind, title, content, outdated))

    def _items(self, kind: str) -> list[Item]:
        owner = self.analysis.id if self.analysis else None
        return [item for item in self.space.project.items if (item.analysis, item.kind) == (owner, kind)]

    def _holds(self, item: Item, title: str, content: Exhibit) -> bool:
        if item.snapshot:
            current = item.title == title and item.snapshot.basis == self.space.basis(self.analysis)
            return current and item.snapshot.sha256 == digest_of(snapshots.frozen(content))
        return item.source == self._usual_name(item.kind, content)

    def _succeeds(self, snapshot: Snapshot) -> bool:
        return snapshot.basis != self.space.basis(self.analysis) or snapshot.view == self._view()

    def _usual_name(self, kind: str, content: Exhibit) -> str:
        """Its name in the fit's own report, if it is part of that."""
        if not (fit := self.source):
            return ""
        names = self.memo.get(
            ("usual", kind), lambda: {snapshots.frozen(each): name for name, (_, each) in usual(fit, kind).items()}
        )
        return names.get(snapshots.frozen(content), "")

    def _view(self) -> dict[str, Any]:
        return (self.analysis or self.space.project).view

    def _add(self, kind: Kind, title: str, content: Exhibit, outdated: Item | None) -> None:
        item = Item(kind=kind, analysis=self.analysis.id if self.analysis else None, title=title)
        if name := self._usual_name(kind, content):
            self._put(item.but(source=name), outdated, {})
            return
        frozen, page = snapshots.frozen(content), place.recall("page")
        snapshot = Snapshot(
            sha256=digest_of(frozen),
            basis=self.space.basis(self.analysis),
            page=page,
            tab=place.recall(f"{page}.tab"),
            view=self._view(),
        )
        self._put(item.but(snapshot=snapshot), outdated, {snapshot.sha256: frozen})

    def _put(self, item: Item, outdated: Item | None, contents: dict[str, bytes]) -> None:
        """What is reported must stay about the same columns, so those that were only guessed become choices."""
        roles = self.space.guessed_columns(self.analysis) if self.analysis else {}

        def edit(now: Project) -> Project:
            if self.analysis:
                now = edits.in_analysis(now, self.analysis, lambda own: edits.choose(own, {**roles, **own.given}))
            if outdated:
                return now.but(items=edits.updated(now.items, outdated.id, source=item.source, snapshot=item.snapshot))
            return now.but(items=(*now.items, item))

        self.space.change(f"{UPDATE if outdated else ADD}: {item.title}", edit, contents)


def _heading() -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom")


def _small_button(key: str, label: str, action: Callable[[], None]) -> None:
    st.button(label, key=f"exhibit.{key}", on_click=action, disabled=label == ADDED, icon=ICONS[label], type="tertiary")
