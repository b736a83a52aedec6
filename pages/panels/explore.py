"""The Explore page: a question, its chart, what can be done about it, and the numbers behind it."""

from functools import partial

import streamlit as st

from pages.panels.explore_actions import Actions
from pages.panels.explore_pickers import Pickers
from pages.session.cache import session
from pages.session.workspace import Workspace
from pages.widgets import display
from pages.widgets.exhibits import Exhibits
from pages.widgets.labels import edit_labels
from pages.widgets.pickers import Form
from pages.widgets.printing import for_print
from psycore.core.errors import InputError
from psycore.explore import Explorer, Picture, actions
from psycore.present import words

MOST_TRIALS = 5000  # of one participant, in the table


def show(space: Workspace) -> None:
    form = space.view("explore")
    explorer, key = _explorer(space, form)
    pickers = Pickers(explorer, form, space.labels)
    given = pickers.show()
    with st.container():
        try:
            picture = session("pictures", 6).get(
                (key, given, space.labels), lambda: _drawn(explorer.show(labels=space.labels, **given))
            )
        except InputError as error:
            st.info(display.literal(error))
            return
        acting = Actions(space, form, explorer, picture)
        with pickers.row:
            acting.offer(pickers.answered)
        acting.show()
    with st.container():
        Exhibits(space).chart(picture.title, picture.figure, main=True, **acting.listening())
        display.note(picture.caption)
    tabs = {"Numbers": partial(_numbers, space, picture)}
    if picture.view.follow:
        tabs["Their trials"] = partial(_trials, explorer, picture)
    tabs["Labels"] = partial(edit_labels, space, picture.view.outcome)
    tabs["For print"] = partial(_print, space, form, picture)
    display.tabs(form.scope, tabs)


def _explorer(space: Workspace, form: Form) -> tuple[Explorer, object]:
    prepared, steps = space.prepared(), space.steps()
    all_rows = actions.without_exclusions(steps)
    with st.sidebar:
        grey = all_rows != steps and form.switch("Show excluded data in grey", False, "They are in no mean.")
    whole = space.prepared(steps=all_rows) if grey else None
    if whole and whole.failure:
        st.info(display.literal(f"The excluded rows cannot be shown. With them: {whole.failure}"))
        whole = None

    def work() -> Explorer:
        return Explorer(
            prepared.data, actions.excluded_rows(whole.data, prepared.data) if whole else None, prepared.roles
        )

    key = prepared.key, bool(whole)
    return session("explorers", 2).get(key, work), key


def _drawn(picture: Picture) -> Picture:
    _ = picture.figure
    return picture


def _numbers(space: Workspace, picture: Picture) -> None:
    from psycore.export.tables import csv_bytes, slug, spreadsheet

    tables = picture.tables
    title = next(iter(tables))
    if len(tables) > 1:
        title = Form("explore").given(list(tables)).one("Table", list(tables), title, "", label_visibility="collapsed")
    Exhibits(space).table(title, tables[title])
    save = partial(csv_bytes, spreadsheet(tables[title]))
    st.download_button("These numbers", save, f"{slug(title)}.csv", on_click="ignore", icon=":material/download:")


def _trials(explorer: Explorer, picture: Picture) -> None:
    trials = explorer.trials_of(picture.view, str(picture.view.follow))
    first = f"; the first {MOST_TRIALS:,} are shown" if len(trials) > MOST_TRIALS else ""
    display.subtitle(f"{picture.view.follow} has {words.count(len(trials), 'row')}{first}")
    st.dataframe(trials.head(MOST_TRIALS), hide_index=True, height=350)


def _print(space: Workspace, form: Form, picture: Picture) -> None:
    for_print(form, {picture.title: picture.figure})
    display.note("For a figure with lettered panels, add each chart to the report, and go to the Report page.")
