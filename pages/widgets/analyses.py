"""Choosing among a model's analyses, and making, naming and deleting them."""

from functools import partial

import streamlit as st

from pages.session.workspace import Workspace
from pages.widgets import display
from pages.widgets.pickers import Field
from psycore.present import words
from psycore.project import edits
from psycore.project.value import NamedAnalysis, Project


def pick_analysis(space: Workspace, analysis: NamedAnalysis) -> None:
    siblings = {each.id: each for each in space.project.analyses if each.model == analysis.model}
    siblings.setdefault(analysis.id, analysis)
    key = f"{space.journal.id}.{analysis.model}.analysis"
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
        field = Field(key, analysis.id, lambda id: space.show(siblings[id]))
        names = {id: each.name for id, each in siblings.items()}
        field.one("Analysis", names, "A project holds any number, each with its own choices and steps.")
        with st.popover("Edit", key=f"{key}.{analysis.id}.menu"):
            _menu(space, analysis, f"{key}.{analysis.id}")
    if items := sum(item.analysis == analysis.id for item in space.project.items):
        display.note(f"The report has {words.count(items, 'item')} of it. To try something else, make a copy.")


def _menu(space: Workspace, analysis: NamedAnalysis, key: str) -> None:
    def rename(name: str) -> None:
        if name.strip():
            space.change(f"Rename “{analysis.name}”", lambda now: edits.rename_analysis(now, analysis, name.strip()))

    def start(new: NamedAnalysis) -> None:
        def edit(now: Project) -> Project:
            return edits.add_analysis(edits.in_analysis(now, analysis, lambda same: same), new)

        if space.change(f"New analysis “{new.name}”", edit):
            space.show(new)

    def remove() -> None:
        space.change(f"Delete “{analysis.name}”", partial(edits.remove_analysis, id=analysis.id))

    Field(f"{key}.name", analysis.name, rename).text("Name", "Such as “Experiment 2 only”.")
    for label, icon, action in (
        ("Copy this analysis", "content_copy", partial(start, edits.copy_of(analysis))),
        ("New analysis", "add", lambda: start(space.blank(analysis.model))),
        ("Delete this analysis", "delete", remove),
    ):
        st.button(label, f"once.{key}.{label}", on_click=action, icon=f":material/{icon}:", type="tertiary")
