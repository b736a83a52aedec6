"""The parts of the Report page."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from pages.panels import redrawing
from pages.session import place
from pages.session.cache import session
from pages.session.workspace import Workspace
from pages.widgets import copying, display
from pages.widgets.export import downloads
from pages.widgets.pickers import Field
from pages.widgets.printing import for_print
from psycore.core.errors import InputError
from psycore.models.registry import MODELS
from psycore.present import italics, theme
from psycore.project import edits
from psycore.project.items import OUT_OF_DATE, Made
from psycore.project.value import Item, Project

EMPTY = (
    "The report is empty. Press “Add to report” beside any answer, table or chart on the other pages. "
    "Until you do, the exports hold each analysis's results paragraph."
)
LONGEST_IN_FIELD = 80  # letters of a caption. A longer one is written out below its field
NOT_REDRAWN = (
    "The data or the model have changed, and it cannot be drawn again as it was, or takes long to simulate. "
    "Update it on its page, or remove it."
)


def tabs(space: Workspace) -> dict[str, Callable[[], None]]:
    return {"Contents": partial(contents_tab, space), "Figures for print": partial(print_tab, space)}


def analyses(space: Workspace) -> None:
    st.subheader("Analyses", anchor=False)
    for analysis, study in zip(space.project.analyses, space.studies().values(), strict=True):
        st.button(display.literal(analysis.name), f"open.{analysis.id}", on_click=space.show, args=(analysis,))
        if isinstance(study, InputError):
            display.note(f"No result, so not certified. {study}")
        else:
            display.note(
                MODELS[analysis.model].title + ("" if study.fit.certifiable else ". Not certified: see its cautions.")
            )
    display.note("" if space.project.analyses else "None yet. One starts with your first choice on a model's page.")


def exports(space: Workspace) -> None:
    from psycore.export.bundle import project_exports

    if space.project.items or space.project.analyses:
        downloads(project_exports(space.detached()))


def contents_tab(space: Workspace) -> None:
    if not space.project.items:
        st.info(EMPTY, icon=":material/playlist_add:")
    numbers, cautioned = Counter[str](), set[str | None]([None])
    for item in space.project.items:
        made = redrawing.made(space, item)
        numbered = item.kind in ("table", "figure") and not made.problem
        numbers[item.kind] += numbered
        with st.container(border=True):
            _controls(space, made, f"{item.kind.capitalize()} {numbers[item.kind] if numbered else ''}".strip())
            if len(made.caption) > LONGEST_IN_FIELD:
                display.note(made.caption)
            if made.problem and redrawing.is_due(space, item):
                display.note("It is being updated. Until then, the exports leave it out.")
            else:
                _content(space, made)
            if not made.problem and item.analysis not in cautioned and (own := space.project.analysis(item.analysis)):
                cautioned.add(item.analysis)
                key = space.basis(own), own.given, space.labels
                display.cautions(session("report", 100).get(key, partial(space.cautions, own)))


def print_tab(space: Workspace) -> None:
    made = [redrawing.made(space, item) for item in space.project.items if item.kind == "figure"]
    figures = [each for each in made if not each.problem]
    charts = {f"Figure {number}. {each.caption}": each.content for number, each in enumerate(figures, 1)}
    if not charts:
        display.note("Add charts to the report, from any page, and combine them into lettered panels here.")
    for_print(space.view("report").given("print"), charts)


def _controls(space: Workspace, made: Made, name: str) -> None:
    item, items = made.item, space.project.items

    def change(verb: str, edit: Callable[[tuple[Item, ...]], tuple[Item, ...]]) -> None:
        space.change(f"{verb} “{item.name}”", lambda now: now.but(items=edit(now.items)))

    def caption(text: str) -> None:
        change("Caption", partial(edits.updated, id=item.id, caption=text.strip()))

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{name}**", width=90)
        usual = made.caption if item.kind in ("table", "figure") else "A heading, if you want one"
        field = Field(f"caption.{item.id}", item.caption, caption)
        field.text(f"Caption of {name}", "", placeholder=usual, label_visibility="collapsed")
        if analysis := space.project.analysis(item.analysis):
            st.caption(display.literal(analysis.name), width="content")
        for label, icon, by, end in (
            ("Move up", "arrow_upward", -1, items[0]),
            ("Move down", "arrow_downward", 1, items[-1]),
        ):
            move = partial(change, "Move", partial(edits.moved, id=item.id, by=by))
            display.icon_button(label, icon, item.id, move, disabled=item == end)
        display.icon_button("Remove", "close", item.id, partial(change, "Remove", partial(edits.without, id=item.id)))


def _content(space: Workspace, made: Made) -> None:
    if made.problem:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            display.cautions(
                [f"The exports leave this out. {NOT_REDRAWN if made.problem == OUT_OF_DATE else made.problem}"]
            )
            st.button("Show it on its page", f"again.{made.item.id}", on_click=_show_again, args=(space, made.item))
    elif isinstance(made.content, str):
        analysis = space.project.analysis(made.item.analysis)
        fit = space.study(analysis).fit if analysis else None
        copying.prose(made.content, italics.own_names(fit.source, fit.labels) if fit else ())
    elif isinstance(made.content, pd.DataFrame):
        display.table_body(made.content, space.labels)
    else:
        display.chart(made.caption, made.content, key=f"figure.{made.item.id}")
        display.note(theme.note_of(made.content))


def _show_again(space: Workspace, item: Item) -> None:
    """With the tab and the view choices that it was added under. The user's other view choices stay."""
    analysis = space.project.analysis(item.analysis)
    if analysis:
        space.show(analysis)
    if not (snapshot := item.snapshot):
        return

    def edit(now: Project) -> Project:
        if analysis:
            return edits.in_analysis(now, analysis, lambda own: own.but(view=own.view | snapshot.view))
        return now.but(view=now.view | snapshot.view)

    space.change(f"Show “{item.name}”", edit)
    place.open_tab(snapshot.page, snapshot.tab)
    place.go(snapshot.page)
