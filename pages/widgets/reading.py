"""How the files were read: the table itself, what the reader assumed, its options, and the obvious cleaning."""

import streamlit as st

from pages.session.cache import session
from pages.session.workspace import Workspace
from pages.widgets import display
from pages.widgets.pickers import Form
from psycore.core.choices import Json, validated
from psycore.present import words
from psycore.tables.offers import Offer
from psycore.tables.overview import overview
from psycore.tables.read import Table
from psycore.tables.reading.delimited import NAMES
from psycore.tables.reading.files import base_name, collect
from psycore.tables.reading.sheet import ReadOptions
from psycore.tables.steps import Join

KINDS = (
    "CSV and other text, Excel, SPSS, Stata, SAS, R, MATLAB, JSON, Parquet, the logs of E-Prime, Presentation and "
    "PCIbex, or a ZIP of these. Files with the same columns are stacked."
)
AUTOMATIC = "Decide for each file"
PREVIEW_CELLS = 20_000
MOST_NOTES = 100
MOST_NAMED = 3  # files left out, in a sentence; more get a table


def preview(space: Workspace) -> None:
    prepared = space.prepared()
    data = prepared.data
    rows = max(PREVIEW_CELLS // data.shape[1], 10)
    st.dataframe(data.head(rows), hide_index=True, height=300, placeholder="")
    first = f"The first {rows:,} of {len(data):,} rows are shown. " if len(data) > rows else ""
    display.note(f"{first}An empty cell is a gap.")
    display.subtitle("Columns")
    listed = session("overview", 4).get((prepared.key, repr(space.labels)), lambda: overview(data, space.labels))
    st.dataframe(listed, hide_index=True, height="content" if len(listed) <= 30 else 600)


def notes(space: Workspace) -> None:
    """Every assumption, and the form that overrides them."""
    table = space.table
    for note in table.notes[:MOST_NOTES]:
        display.sentence(f"• {note}")
    if len(table.notes) > MOST_NOTES:
        display.note(f"There are {len(table.notes) - MOST_NOTES:,} more notes.")
    if len(table.left_out) > MOST_NAMED:
        display.subtitle("Files left out")
        files, reasons = zip(*table.left_out, strict=True)
        st.dataframe({"File": files, "Why": reasons}, hide_index=True)
    display.subtitle("Override any of this")
    form = Form("read").given(table.files, table.options)
    if options := options_form(form, table.options, table):
        space.set_read(options)
        st.rerun()


def offers(space: Workspace) -> None:
    """The files that were left out, and a button for each obvious step."""
    table = space.table
    if table.left_out:
        names = words.listing((f"{file} ({reason})" for file, reason in table.left_out), MOST_NAMED)
        st.info(display.literal(f"Left out {names}. To change that, see “How it was read”."), icon=":material/info:")
    for offer in space.offers():
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.markdown(display.literal(offer.text), width="stretch")
            st.button(offer.action, f"once.offer.{offer.step!r}", on_click=_accept, args=(space, offer))


def _accept(space: Workspace, offer: Offer) -> None:
    files = {}
    if isinstance(offer.step, Join):
        loaded = {base_name(file.name): file.content for file in collect(space.files())[0]}
        files = {offer.step.file_name: loaded[offer.step.file_name]}
    space.add_steps(offer.step, files=files)


def options_form(form: Form, now: ReadOptions, table: Table | None) -> ReadOptions | None:
    """The options, once they are submitted. There is no `table` if the files were refused."""
    columns = [] if table is None else list(table.data.columns)
    with st.form(form.key("form"), border=False):
        with st.container(horizontal=True):
            chosen = _text_options(form, now)
        with st.container(horizontal=True):
            chosen |= _which_table(form, now, table)
        with st.container(horizontal=True):
            chosen["as_text"] = form.several(
                "Keep as text", columns, now.as_text, "Exactly as written, NA and None included."
            )
            chosen["as_number"] = form.several(
                "Read as numbers", columns, now.as_number, "Any other cell becomes a gap."
            )
            chosen["missing"] = form.several(
                "Cells that are gaps", now.missing, now.missing, "Type a value such as -99.", accept_new_options=True
            )
        chosen["keep_all_rows"] = form.switch(
            "Keep every row below the column names", now.keep_all_rows, "Units, repeated headers and footers too."
        )
        if now.keep_all_files or (table and table.left_out):
            chosen["keep_all_files"] = form.switch(
                "Stack every file", now.keep_all_files, "Those with other columns, and broken-off runs, too."
            )
        if st.form_submit_button("Read again"):
            with display.explained():
                return validated(chosen, ReadOptions, "these read options")
    return None


def _text_options(form: Form, now: ReadOptions) -> Json:
    marks = {".": "Point: 0.5", ",": "Comma: 0,5"}
    encodings = "Change it if accents look wrong: utf-8, cp1252, cp1250, mac-roman, shift-jis, gb18030 or any other."
    return {
        "separator": form.one("Separator", NAMES, now.separator, "What stands between the cells.", none=AUTOMATIC),
        "decimal": form.one("Decimal mark", marks, now.decimal, "The other mark may group thousands.", none=AUTOMATIC),
        "encoding": form.text("Text encoding", now.encoding or "", encodings, placeholder=AUTOMATIC).strip() or None,
        "header_row": form.number(
            "Row with the column names",
            now.header_row,
            "Counted from 1; 0 if there is none.",
            min_value=0,
            max_value=100,
        ),
    }


def _which_table(form: Form, now: ReadOptions, table: Table | None) -> Json:
    chosen = {}
    if table and len(table.sheets) > 1:
        chosen["sheet"] = form.one("Sheet or table", table.sheets, now.sheet, "Of each file.", none=AUTOMATIC)
    if table and table.left_out:
        files = sorted([*table.files, *(file for file, _ in table.left_out)])
        chosen["like"] = form.one(
            "The trials are in files like",
            files,
            now.like,
            "Files with its columns are stacked.",
            none="The most usual",
        )
    return chosen
