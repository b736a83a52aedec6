"""Getting data in: uploads, examples, and the options that override what the reader assumed."""

from typing import Any, get_args, get_type_hints

import streamlit as st

from pages.session import state
from pages.session.cache import stoppable
from pages.widgets import display
from pages.widgets.pickers import Form
from psycore.core.errors import InputError
from psycore.present import words
from psycore.project.examples import EXAMPLES
from psycore.tables.reading.delimited import NAMES
from psycore.tables.reading.sheet import ReadOptions

KINDS = "CSV, TSV, text, Excel, ODS, SPSS, jsPsych JSON, Parquet, or a ZIP of these. Several files are stacked."


def uploader(label: str, key: str, folder: bool = False, add: bool = False) -> None:
    """Reads what is dropped here. If it is refused, what was loaded stays."""
    uploads = st.file_uploader(label, accept_multiple_files="directory" if folder else True, key=key, help=KINDS)
    identities = [upload.file_id for upload in uploads]
    if identities != st.session_state.get(f"{key}.seen", []):
        st.session_state[f"{key}.seen"] = identities
        old = state.loaded()
        files = [(upload.name, upload.getvalue()) for upload in uploads]
        if files and add and old and not old.example:
            read([*(dict(old.files) | dict(files)).items()], old.inputs.table.options)
        elif files:
            read(files, None)
        else:
            st.session_state.pop("refused", None)


def read(files: state.Files, options: ReadOptions | None) -> None:
    st.session_state["refused"] = files, "Reading was interrupted. Try again."
    try:
        with stoppable(str([name for name, _ in files]).encode()):
            state.load(files, options)
        del st.session_state["refused"]
    except InputError as error:
        st.session_state["refused"] = files, str(error)


def refusal() -> None:
    """Why the last files were not read, with the options that may get them read."""
    if refused := st.session_state.get("refused"):
        files, message = refused
        st.error(
            display.literal(message) + (" What was loaded before is unchanged." if state.loaded() else ""),
            icon=":material/error:",
        )
        with st.container(horizontal=True):
            with st.popover("Read it another way"):
                options_form(files, ReadOptions(), [], (), "refused")
            st.button("Dismiss", on_click=st.session_state.pop, args=("refused",))


def options_form(files: state.Files, now: ReadOptions, columns: list[str], sheets: tuple[str, ...], key: str) -> None:
    form, automatic = Form(f"read.{key}"), "Decide for each file"
    encodings = get_args(get_args(get_type_hints(ReadOptions)["encoding"])[0])
    with st.form(form.key("form"), border=False):
        with st.container(horizontal=True):
            chosen: dict[str, Any] = {
                "separator": form.one(
                    "Separator", NAMES, now.separator, "What stands between the cells.", none=automatic
                ),
                "decimal": form.one(
                    "Decimal mark",
                    {".": "Point: 0.5", ",": "Comma: 0,5"},
                    now.decimal,
                    "The other mark may group thousands.",
                    none=automatic,
                ),
                "encoding": form.one(
                    "Text encoding", encodings, now.encoding, "Change it if accents look wrong.", none=automatic
                ),
                "header_row": form.number(
                    "Row with the column names",
                    now.header_row,
                    "Counted from 1; 0 if there is none.",
                    min_value=0,
                    max_value=100,
                ),
                "sheet": form.one("Sheet", sheets, now.sheet, "Of each workbook.", none="The largest")
                if len(sheets) > 1
                else None,
            }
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
        if st.form_submit_button("Read again"):
            read(files, ReadOptions(**chosen))
            st.rerun()


def examples() -> None:
    with st.popover("Examples", icon=":material/dataset:", width="stretch"):
        for name, example in EXAMPLES.items():
            icon = ":material/download:" if example.folder else None
            if st.button(
                display.literal(example.title), icon=icon, help=display.literal(example.credit), type="tertiary"
            ):
                with display.explained(), st.spinner("Loading"):
                    state.change(state.example_workspace(name))
                    st.session_state.pop("refused", None)
                    st.switch_page(f"pages/{example.analysis.model}.py")


def describe(workspace: state.Workspace, prepared: state.Prepared) -> str:
    table = workspace.inputs.table
    removed = sum(entry.rows_removed for entry in prepared.entries)
    size = words.count(len(prepared.data), "row") + (f", after steps that removed {removed:,}" if removed else "")
    if workspace.example:
        example = EXAMPLES[workspace.example]
        return (
            f"Example: {example.title}. {size}. "
            f"{example.credit if example.folder else 'Upload a file to use your own data.'}"
        )
    return f"{words.listing(table.files, 3)}: {size}."
