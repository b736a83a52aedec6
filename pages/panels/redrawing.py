"""Keeping the report's snapshots up to date. The page that drew one draws it again, unseen, with the same choices."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import streamlit as st

from pages.panels import explore, location_scale, psychometric, regression_page, scores
from pages.session import place
from pages.session.workspace import Workspace
from pages.widgets import display, frame
from pages.widgets.exhibits import Entry, alike, taken
from pages.widgets.page import Page
from psycore.core.errors import InputError
from psycore.project import edits
from psycore.project.value import Item, Snapshot, key_of

PANELS = {each.PANEL.model: each.PANEL for each in (regression_page, scores, psychometric, location_scale)}


def waiting(space: Workspace) -> dict[str, tuple[Item, Snapshot]]:
    """The items that are behind the data, the model or the labels, but for those that have been tried in vain."""
    found, wording = {}, key_of(space.project.labels)
    for item in space.project.items:
        with suppress(InputError):  # its analysis has no result now
            if item.snapshot and item.snapshot.basis:
                now = space.basis(space.project.analysis(item.analysis)), wording
                if now != (item.snapshot.basis, item.snapshot.wording) or item.snapshot.sha256 not in space.held:
                    found[key_of(space.journal.id, item, now)] = item, item.snapshot
    return {key: each for key, each in found.items() if key not in st.session_state.get("not redrawn", ())}


def redraw_next(space: Workspace) -> None:
    """One in each run, since two would draw the same widgets."""
    for key, (item, snapshot) in waiting(space).items():
        with st.spinner(display.literal(f"Updating “{item.name}”"), show_time=True), st.container(key="unseen-redrawn"):
            entry = _redrawn(Workspace(space.journal), item, snapshot)
        if not (entry and space.amend(partial(edits.renew_item, id=item.id, new=entry[0]), entry[1])):
            st.session_state.setdefault("not redrawn", set()).add(key)
        st.rerun()


def _redrawn(space: Workspace, item: Item, snapshot: Snapshot) -> Entry | None:
    """None unless the page shows the same thing, with every choice that the user had made for it."""
    with suppress(InputError):
        for draw in _parts(space, item, snapshot):
            with suppress(InputError):
                draw()
            for shown, content in space.drawn.exhibits:
                if alike(shown, item) and shown.snapshot and shown.snapshot.view == snapshot.view:
                    return taken(shown, content, page=snapshot.page, tab=snapshot.tab)
    return None


def _parts(space: Workspace, item: Item, snapshot: Snapshot) -> Iterator[frame.Draw]:
    if analysis := space.project.analysis(item.analysis):
        page = Page(space, analysis.but(view=snapshot.view), space.advice(analysis))
        chart, tabs = frame.parts(PANELS[analysis.model], page, page.fit(space.spec(analysis)))
        yield chart
        if snapshot.tab in tabs:
            yield tabs[snapshot.tab]
    else:
        space.project = space.project.but(view=snapshot.view)
        if item.kind == "table":
            place.open_tab(snapshot.page, snapshot.tab)
        yield partial(explore.show, space)
