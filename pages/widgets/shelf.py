"""The visitor's projects: to open, rename, copy, save as a file, or delete."""

import time
from contextlib import suppress
from functools import partial

import streamlit as st

from pages.session import place, visitors
from pages.session.cache import forget_everything
from pages.session.workspace import Workspace
from pages.widgets import display
from pages.widgets.pickers import Field
from psycore.core.errors import InputError
from psycore.present import words
from psycore.project.store import GUEST_HOURS, Listing
from psycore.project.value import unused

ROWS_IN_SIGHT, HEIGHT = 3, 150  # more projects are scrolled to


def show() -> None:
    store = visitors.store()
    listed = store.listing()
    display.subtitle("Your projects")
    with st.container(height=HEIGHT if len(listed) > ROWS_IN_SIGHT else "content", border=False, gap="xxsmall"):
        for each in listed:
            _row(each)
    if not listed:
        display.sentence("Your first upload starts one. Every change is saved at once. A .psycore file opens here too.")
    if store.guest:
        display.note(
            f"You are a guest here. Only this browser can open your projects, and they are deleted {GUEST_HOURS} hours "
            "after you last used one: save a file to keep one. If you started this app yourself, run “psycore link” "
            "where you did, and open the link that it prints."
        )
    else:
        display.note(f"They are kept in {store.folder}, for your account alone.")


def open_project() -> Workspace | None:
    """The user's own, unless it cannot be read."""
    with suppress(InputError):
        if place.own_project() and (journal := place.journal()):
            return Workspace(journal)
    return None


def show_state(space: Workspace) -> None:
    """A line that leads to its cleaning."""
    with st.container(key="row.open", horizontal=True, vertical_alignment="center", border=True):
        display.sentence(_state(space))
        st.page_link("pages/data.py", label="**Look at the data first**", icon=":material/arrow_forward:")


def _state(space: Workspace) -> str:
    if obstacle := space.obstacle():
        return obstacle
    prepared = space.prepared()
    if prepared.failure:
        return str(prepared.failure)
    found = len(space.offers()) + len(space.flaws())
    size = f"“{space.project.name}” has {words.count(len(prepared.data), 'row')}."
    return f"{size} psycore found {words.count(found, 'thing')} that you may want to clean." if found else size


def save_as(space: Workspace) -> None:
    from psycore.project.archive import SUFFIX, write_archive

    name = "".join(each if each.isalnum() else "-" for each in space.project.name).strip("-")[:80] or "project"
    kinds = {
        "Save with the data": (True, "One file with everything, for a colleague or as a backup."),
        "Save without the data": (False, "The steps, analyses, labels and captions, and the certificate."),
    }
    for label, (with_data, help) in kinds.items():
        make, key = partial(write_archive, space.detached(), with_data), f"{label}.{space.journal.id}"
        st.download_button(
            label, make, name + SUFFIX, key=key, help=help, on_click="ignore", icon=":material/download:"
        )


def rename_field(space: Workspace) -> None:
    def rename(name: str) -> None:
        if name.strip():
            others = [each.name for each in visitors.store().listing() if each.id != space.journal.id]
            space.change("Rename the project", lambda now: now.but(name=unused(name.strip(), others)))

    Field(f"{space.journal.id}.name", space.project.name, rename).text("Project name", "")


def _row(listing: Listing) -> None:
    id, project = listing.id, listing.project
    with st.container(key=f"row.{id}", horizontal=True, vertical_alignment="center", border=True, wrap=False):
        name, is_open = display.literal(listing.name), id == place.own_project()
        label = f"**{name}**" if is_open else name
        st.button(label, f"once.open.{id}", on_click=_resume, args=(id,), type="tertiary", disabled=not project)
        st.caption(_summary(listing), width="stretch", text_alignment="right")
        menu = st.popover("More", type="tertiary", key=f"more.{id}", on_change="rerun")
    if menu.open:
        with menu, display.explained():
            _menu(listing)


def _summary(listing: Listing) -> str:
    if not (project := listing.project):
        return "Cannot be opened"
    analyses = f"{len(project.analyses):,} {'analysis' if len(project.analyses) == 1 else 'analyses'}"
    return f"{words.count(len(project.files), 'file')}, {analyses}, {_ago(listing.used)}"


def _menu(listing: Listing) -> None:
    store, id = visitors.store(), listing.id
    if listing.project:
        space = Workspace(store.journal(id))
        rename_field(space)
        save_as(space)
        st.button("Make a copy", f"once.copy.{id}", on_click=_copy, args=(id,), icon=":material/content_copy:")
    else:
        display.note(listing.problem)
    sure = st.checkbox("Delete it, with its data. This cannot be undone.", key=f"sure.{id}")
    st.button("Delete", f"once.delete.{id}", on_click=_delete, args=(id,), disabled=not sure, icon=":material/delete:")


def _resume(id: str) -> None:
    place.enter(id)
    place.go(place.recall("page") or "data")


@place.telling()
def _copy(id: str) -> None:
    visitors.store().copy(id)


@place.telling()
def _delete(id: str) -> None:
    visitors.store().delete(id)
    forget_everything()
    if id == place.own_project():
        place.enter(None)


def _ago(then: float) -> str:
    minutes = int(time.time() - then) // 60
    for unit, size in (("day", 24 * 60), ("hour", 60), ("minute", 1)):
        if minutes >= size:
            return f"{words.count(minutes // size, unit)} ago"
    return "just now"
