"""The parts of the Data page."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from pages.session.workspace import Workspace
from pages.widgets import copying, display, reading
from pages.widgets.export import downloads
from pages.widgets.file_list import file_list
from pages.widgets.labels import edit_labels
from pages.widgets.pickers import Form
from pages.widgets.step_list import StepList
from psycore.tables import prose

MOST_PROBLEMS = 6


def tabs(space: Workspace) -> dict[str, Callable[[], None]]:
    contents = {
        "Table": table_tab,
        "Clean": steps_tab,
        "Labels": edit_labels,
        "Files": file_list,
        "How it was read": reading.notes,
    }
    return {name: partial(fill, space) for name, fill in contents.items()}


def problems(space: Workspace) -> None:
    """What is obvious to clean, and what would spoil an analysis, each with the step that mends it."""
    reading.offers(space)
    for problem in space.flaws()[:MOST_PROBLEMS]:
        with st.container(horizontal=True, vertical_alignment="center"):
            display.cautions([problem.text])
            mend: Callable[[], Any] = partial(space.add_steps, problem.step)
            st.button(display.literal(problem.remedy), f"once.mend.{problem.code}", on_click=mend)


def table_tab(space: Workspace) -> None:
    reading.preview(space)
    if not space.prepared().failure:
        from psycore.export.bundle import cleaned_table

        downloads({"cleaned-table.csv": cleaned_table(space)})


def steps_tab(space: Workspace) -> None:
    StepList(space).show()
    prepared = space.prepared()
    if not prepared.failure and any(entry.rows_removed for entry in prepared.entries):
        display.subtitle("For the methods section")
        copying.prose(prose.sentence(prepared.entries, space.labels), list(prepared.data.columns))


def outline(space: Workspace) -> None:
    """What a project holds, for while it has no data to show it on."""
    for analysis in (None, *space.project.analyses):
        steps = [slot.step.title for slot in (analysis or space.project).steps if slot.on]
        if steps or analysis:
            display.subtitle(analysis.name if analysis else "Shared steps")
        for number, title in enumerate(steps, 1):
            display.sentence(f"{number}. {title}.")
        if analysis:
            display.note(display.choices(analysis.given))


def other_reading(space: Workspace) -> None:
    """For files that cannot be read with the project's options."""
    if not space.project.files or space.absent:
        return
    if options := reading.options_form(Form("unread").given(space.project.read), space.project.read, None):
        space.set_read(options)
        st.rerun()
