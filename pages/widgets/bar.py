"""The top of every page that shows data: its title, whose data these are, Undo and Redo."""

import streamlit as st

from pages.session import place, visitors, workspace
from pages.session.workspace import Workspace
from pages.widgets import display, loading, present, shelf
from psycore.core.errors import InputError
from psycore.present import words
from psycore.project.examples import EXAMPLES
from psycore.project.store import GUEST_HOURS
from psycore.project.value import NamedAnalysis


def show(title: str, example: str, model: str | None = None, needs_data: bool = True) -> Workspace:
    """The page stops here if it needs data and the project has none that can be read."""
    page = model or title.lower()
    uses_data = page != "plan"
    place.arrive(page)
    heading = st.container(horizontal=True, vertical_alignment="center")
    heading.title(title, anchor=False, width="stretch")
    with st.sidebar:
        loading.uploader("Upload trial data")
        loading.examples()
    if not uses_data and not place.own_project():
        place.enter(None)  # or a plan would be gone whenever another page had opened another example
    try:
        space = workspace.opened(example, model)
    except InputError as error:
        display.messages()
        st.error(display.literal(error), icon=":material/error:")
        loading.receive(None)
        st.stop()
    space.drawn.uses_data = uses_data
    with heading:
        _undo_and_redo(space)
        menu = st.popover("Save as", icon=":material/save:", key="save as", on_change="rerun")
        if model or page == "explore":
            present.controls()
    if menu.open:
        with menu:
            display.note("Every change is already saved. This makes one file to send or to keep.")
            if not space.project.example:
                shelf.rename_field(space)
            shelf.save_as(space)
    place.keep("page", page)
    line = st.container(horizontal=True, vertical_alignment="center", gap="small")
    display.messages()
    with st.container():
        loading.receive(space)
        hindrance = space.obstacle()
        if hindrance and uses_data:
            st.warning(display.literal(hindrance), icon=":material/upload_file:")
    with line:
        _whose(space, None if hindrance else _size(space, space.current(model) if model else None))
    if hindrance and needs_data:
        st.stop()
    return space


def _undo_and_redo(space: Workspace) -> None:
    done, undone = space.head.done[1:], space.head.undone
    for label, action, states in (("Undo", space.undo, done), ("Redo", space.redo, undone)):
        help = display.literal(f"{label}: {states[-1].change}") if states else None
        st.button(label, label, help, action, disabled=not states, icon=f":material/{label.lower()}:")


def _size(space: Workspace, analysis: NamedAnalysis | None) -> str:
    prepared = space.prepared(analysis)
    removed = sum(entry.rows_removed for entry in prepared.entries)
    return words.count(len(prepared.data), "row") + (f", after steps that removed {removed:,}" if removed else "")


def _whose(space: Workspace, size: str | None) -> None:
    project = space.project
    if example := EXAMPLES.get(project.example or ""):
        about = " ".join(filter(None, [f"{example.title}.", size and f"{size}.", example.folder and example.credit]))
        st.markdown(f":orange-badge[Example:] :small[{display.literal(about)}]", width="content")
        if last := next((each for each in visitors.store().listing() if each.project), None):
            label = display.literal(last.name)
            st.button(
                "Back to your project",
                "exhibit.back",
                label,
                icon=":material/arrow_back:",
                on_click=place.enter,
                args=(last.id,),
                type="tertiary",
            )
        return
    if visitors.store().guest:
        st.badge("Guest", help=f"Kept for {GUEST_HOURS} hours after you last used it. Save as makes a file to keep.")
    files = words.count(len(space.table.files if size else project.files), "file")  # a ZIP counts as what it holds
    st.caption(display.literal(f"{project.name}: {files}, {size}." if size else project.name), width="content")
    if size and st.session_state["page"] != "data":
        notes = [note for note in space.table.notes if note.option != "separator"]
        label = f"See the {words.count(len(notes), 'note')} on reading" if notes else "Inspect and clean"
        st.page_link("pages/data.py", label=label)
