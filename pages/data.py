"""Load, inspect and clean the table that all pages share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from pages.session import state
from pages.session.cache import session
from pages.widgets import display, loading
from pages.widgets.pickers import Form
from pages.widgets.step_forms import step_form
from psycore.present import words
from psycore.tables import figures
from psycore.tables.health import find_problems
from psycore.tables.prepare import sentence
from psycore.tables.steps import AnyStep
from psycore.tables.steps.join import read_joined

PREVIEW_CELLS = 20_000

st.title("Data", anchor=False)
with st.sidebar:
    add = st.toggle(
        "Add to the loaded files", help="For a late participant. Otherwise new files replace the loaded ones."
    )
    loading.uploader("Upload trial data", "data.upload", add=add)
    loading.uploader("Or a whole folder", "data.folder", folder=True, add=add)
    loading.examples()
loading.refusal()
workspace = state.current("duration")
prepared = state.prepared(workspace)
table = workspace.inputs.table
form = Form(f"data.{workspace.epoch}")
roles = prepared.roles


def once(name: object, work: Callable[[], Any]) -> Any:
    return session("data", 20).get((workspace.token, workspace.steps, name), work)


def append(step: AnyStep, base: state.Workspace = workspace) -> None:
    longer = replace(base, steps=(*base.steps, step))
    if failure := state.prepared(longer).failure:
        raise failure
    state.change(longer)
    st.rerun()


def steps_tab() -> None:
    for index, step in enumerate(workspace.steps):
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            entry = prepared.entries[index] if index < len(prepared.entries) else None
            gone = f" ({words.listing(entry.participants_removed)})" if entry and entry.participants_removed else ""
            loss = f" Removed {entry.loss}{gone}." if entry and step.changes_rows else "" if entry else " Not applied."
            st.markdown(
                display.literal(f"{index + 1}. {step.title}.") + (f" **{display.literal(loss)}**" if loss else ""),
                width="stretch",
            )
            without = replace(workspace, steps=(*workspace.steps[:index], *workspace.steps[index + 1 :]))
            st.button(
                "Remove",
                key=f"remove.{index}",
                on_click=state.change,
                args=(without,),
                type="tertiary",
                icon=":material/close:",
            )
    with st.container(border=True):
        draft = step_form(form.given(len(workspace.steps)), roles)
        if st.button("Add step", type="primary", disabled=draft is None) and draft:
            base = workspace
            for name, table in read_joined([draft.step], draft.files).items():
                base = state.join_table(base, name, table)
            append(draft.step, base)
    if any(entry.rows_removed for entry in prepared.entries):
        st.markdown("**For the methods section**")
        st.code(sentence(prepared.entries), language=None, wrap_lines=True)


def preview_tab() -> None:
    rows = max(PREVIEW_CELLS // prepared.data.shape[1], 10)
    st.dataframe(prepared.data.head(rows), hide_index=True, height=300)
    display.note(f"The first {rows:,} rows are shown." if len(prepared.data) > rows else "")
    display.table("Columns", once("summary", roles.summary))


def reading_tab() -> None:
    for note in table.notes[:100]:
        display.sentence(f"• {note}")
    st.markdown("**Override any of this**")
    loading.options_form(workspace.files, table.options, list(table.data.columns), table.sheets, workspace.token)


def explore_tab() -> None:
    names = roles.numbers("outcome") + list(roles.columns)
    with st.container(horizontal=True):
        y = form.one("Show", names, None, "Alone, its distribution is drawn.")
        x = form.one("Against", roles.columns.keys(), None, "Another column, for the horizontal axis.", none="Nothing")
        split = form.one("Split by", roles.conditions(), None, "A colour for each level.", none="Nothing")
    display.chart(
        "The data",
        once(
            (x, y, split),
            lambda: (
                figures.relation(prepared.data, x, y, split) if x else figures.distribution(prepared.data, y, split)
            ),
        ),
    )
    if participant := form.one(
        "Participant", roles.groups("participant"), roles.participant, "To count each one's trials.", none="None"
    ):
        condition = split if split != participant else None
        display.table(
            f"Rows for each {participant}" + (f" and {split}" if condition else ""),
            once((participant, split), lambda: figures.trial_counts(prepared.data, participant, condition)),
        )


with st.container(horizontal=True, vertical_alignment="center"):
    st.markdown(f"**{display.literal(loading.describe(workspace, prepared))}**", width="stretch")
    st.button("Undo", on_click=state.undo, disabled=not state.can_undo(), icon=":material/undo:")
if prepared.failure:
    st.error(display.literal(prepared.failure), icon=":material/error:")
with display.explained():
    for index, finding in enumerate(once("problems", lambda: list(find_problems(roles)))[:6]):
        with st.container(horizontal=True, vertical_alignment="center"):
            display.cautions([finding.text])
            if st.button(finding.remedy, key=f"mend.{index}"):
                append(finding.step)
display.tabs("data", {"Table": preview_tab, "Clean": steps_tab, "Explore": explore_tab, "How it was read": reading_tab})
