"""Tables, charts and findings, each with its button "Add to report"."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Literal, NamedTuple

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.session import place
from pages.session.cache import Memo
from pages.session.workspace import Workspace
from pages.widgets import display, present
from psycore.core.choices import plain
from psycore.models.common.fit import Fit
from psycore.present.labels import NO_LABELS, Labels
from psycore.project import edits, snapshots
from psycore.project.items import Exhibit, unlabelled, usual
from psycore.project.value import Item, NamedAnalysis, Project, Snapshot, digest_of, key_of

ADD, ADDED, UPDATE = "Add to report", "In the report", "Update in the report"
ICONS = {ADD: ":material/playlist_add:", ADDED: ":material/check:", UPDATE: ":material/refresh:"}
Taken = tuple[Item, dict[str, bytes]]  # with the content that is kept apart


class Shown(NamedTuple):
    title: str
    content: Exhibit
    remark: str = ""  # follows the title in the report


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
            self.offer(f"table.{title}", Shown(title, content))
        display.table_body(content, self.space.labels)

    def chart(self, title: str, figure: go.Figure, main: bool = False, **options: object) -> None:
        """The main chart needs no title, and has its button below it."""
        self.charts[title] = figure
        if main:
            present.chart(title, figure, **options)
            with st.container(key=f"corner.{title}", horizontal=True, horizontal_alignment="right"):
                self.offer(f"figure.{title}", Shown(title, figure))
        else:
            with _heading():
                display.subtitle(title)
                self.offer(f"figure.{title}", Shown(title, figure))
            display.chart(title, figure, **options)

    def text_button(self, kind: Literal["finding", "paragraph"], source: str, key: str = "") -> None:
        item = Item(kind=kind, analysis=self._owner, source=source)
        label = ADDED if item.subject in (each.subject for each in self.space.project.items) else ADD
        _button(f"{kind}.{source}.{key}", label, lambda: self._put(label, [(item, {})]))

    def offer(self, key: str, *shown: Shown, help: str | None = None) -> None:
        """One button for all that is `shown`."""
        if self.source and not self.source.converged:
            return
        exhibits = [(self._item(each), each.content) for each in shown]
        self.space.drawn.exhibits += exhibits
        labels = {self._label(*each) for each in exhibits}
        label = labels.pop() if len(labels) == 1 else UPDATE
        _button(key, label, lambda: self._put(label, [self._taken(*each) for each in exhibits]), help)

    def _item(self, shown: Shown) -> Item:
        """Its snapshot is yet to be taken."""
        space, page = self.space, place.recall("page")
        snapshot = Snapshot(
            sha256="",
            basis=self._basis,
            wording=key_of(space.project.labels),
            page=page,
            view=plain(space.drawn.choices),
        )
        return Item(
            kind="table" if isinstance(shown.content, pd.DataFrame) else "figure",
            analysis=self._owner,
            source=unlabelled(shown.title, self._labels),
            title=f"{shown.title}. {shown.remark.strip()}" if shown.remark else shown.title,
            snapshot=snapshot,
        )

    @property
    def _owner(self) -> str | None:
        return self.analysis.id if self.analysis else None

    @cached_property
    def _basis(self) -> str:
        return self.space.basis(self.analysis) if self.space.drawn.uses_data else ""

    @property
    def _labels(self) -> Labels:
        return self.space.labels if self.space.drawn.uses_data else NO_LABELS

    def _label(self, item: Item, content: Exhibit) -> str:
        if not any((each.kind, each.analysis) == (item.kind, item.analysis) for each in self.space.project.items):
            return ADD  # without the cost of a snapshot
        new, _ = self._taken(item, content)
        old = next((each for each in self.space.project.items if each.id == new.id), None)
        if not old:
            return ADD
        return ADDED if _state(old) == _state(new) else UPDATE

    def _taken(self, item: Item, content: Exhibit) -> Taken:
        """Under the id of the item that it would replace: one of its subject, or one like it that no longer holds."""
        new, contents = taken(item, content, tab=place.recall(f"{place.recall('page')}.tab"))
        if name := self._usual_names(item.kind).get(next(iter(contents))):
            new, contents = Item(kind=item.kind, analysis=item.analysis, source=name), {}
        held = self.space.project.items
        same = [each for each in held if each.subject in (new.subject, item.subject) or _is_copy(each, new)]
        stale = [each for each in held if each.snapshot and each.snapshot.basis != self._basis and alike(each, item)]
        return new.but(id=[*same, *stale, new][0].id), contents

    def _usual_names(self, kind: str) -> dict[str, str]:
        """Of the tables or figures of the fit's own report, by their digests."""
        if not (fit := self.source):
            return {}
        return self.memo.get(
            ("usual", kind),
            lambda: {digest_of(snapshots.frozen(each)): name for name, (_, each) in usual(fit, kind).items()},
        )

    def _put(self, label: str, entries: list[Taken]) -> None:
        """What is reported must stay about the same columns, so those that were only guessed become choices."""
        roles = self.space.guessed_columns(self.analysis) if self.analysis else {}
        items = [item for item, _ in entries]

        def edit(now: Project) -> Project:
            if self.analysis:
                now = edits.in_analysis(now, self.analysis, lambda own: edits.choose(own, {**roles, **own.given}))
            return reduce(edits.put_item, items, now)

        contents = {digest: content for _, each in entries for digest, content in each.items()}
        self.space.change(f"{label}: {items[0].name}", edit, contents)


def taken(item: Item, content: Exhibit, **where: str) -> Taken:
    """With a snapshot of `content`."""
    assert item.snapshot
    frozen = snapshots.frozen(content)
    digest = digest_of(frozen)
    return item.but(snapshot=item.snapshot.but(sha256=digest, **where)), {digest: frozen}


def alike(one: Item, other: Item) -> bool:
    """Whether two snapshots have the same title, but for labels."""
    named = one.title == other.title or one.source.casefold() == other.source.casefold()
    return named and (one.kind, one.analysis) == (other.kind, other.analysis)


def _is_copy(one: Item, other: Item) -> bool:
    return bool(one.snapshot) and _state(one) == _state(other) and alike(one, other)


def _state(item: Item) -> object:
    return item.snapshot and (item.snapshot.sha256, item.snapshot.basis)


def _heading() -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom")


def _button(key: str, label: str, action: Callable[[], None], help: str | None = None) -> None:
    st.button(label, f"exhibit.{key}", help, action, disabled=label == ADDED, icon=ICONS[label], type="tertiary")
