"""Keeping the report's snapshots up to date. The page that drew one draws it again, unseen, with the same choices."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import streamlit as st

from pages.panels import explore, location_scale, psychometric, regression_page, scores
from pages.session import cache, place
from pages.session.workspace import Workspace
from pages.widgets import display, frame
from pages.widgets.exhibits import Taken, alike, taken
from pages.widgets.page import Page
from psycore.core.errors import InputError
from psycore.project import edits
from psycore.project.items import Made, make
from psycore.project.value import Item, Snapshot, key_of

PANELS = {each.PANEL.model: each.PANEL for each in (regression_page, scores, psychometric, location_scale)}


def made(space: Workspace, item: Item) -> Made:
    analysis = space.project.analysis(item.analysis)
    given = analysis and (analysis.name, analysis.model, analysis.given)
    here = item.snapshot and item.snapshot.sha256 in space.held
    key = space.prepared(analysis).key, given, space.labels, item, here
    return cache.session("report", 100).get(key, partial(make, space, item))


def is_due(space: Workspace, item: Item) -> bool:
    """Whether it is a snapshot that does not hold or has earlier labels, and can be drawn again as far as is known."""
    if not (item.snapshot and item.snapshot.basis):
        return False
    if not made(space, item).problem and item.snapshot.wording == key_of(space.project.labels):
        return False
    with suppress(InputError):  # its analysis has no result now
        return _attempt(space, item) not in st.session_state.get("redrawn", ())
    return False


def redraw_next(space: Workspace) -> None:
    """One in each run, since two would draw the same widgets."""
    for item in space.project.items:
        if item.snapshot and is_due(space, item):
            cache.resume()  # its button would be out of sight
            with st.spinner(display.literal(f"Updating “{item.name}”")), st.container(key="unseen-redrawn"):
                entry = _redrawn(Workspace(space.journal), item, item.snapshot)
            if entry and space.amend(partial(edits.renew_item, id=item.id, new=entry[0]), entry[1]):
                item = item.but(snapshot=entry[0].snapshot)
            st.session_state.setdefault("redrawn", set()).add(_attempt(space, item))
            st.rerun()


def _attempt(space: Workspace, item: Item) -> str:
    basis = space.basis(space.project.analysis(item.analysis))
    return key_of(space.journal.id, item.id, item.snapshot, basis, space.project.labels)


def _redrawn(space: Workspace, item: Item, snapshot: Snapshot) -> Taken | None:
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
