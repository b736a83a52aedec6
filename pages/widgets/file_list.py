"""The project's files as one list."""

from functools import partial

import streamlit as st

from pages.session.workspace import Workspace
from pages.widgets import display
from pages.widgets.pickers import Form
from psycore.present import words
from psycore.project import edits

MOST_LISTED = 40  # more are searched


def file_list(space: Workspace) -> None:
    files = sorted(space.project.files, key=lambda file: file.name.casefold())
    if len(files) > MOST_LISTED:
        part = Form("files").text("Find a file", "", "Any part of its name.").casefold()
        files = [file for file in files if part in file.name.casefold()]
        display.note(f"The first {MOST_LISTED} of {len(files):,} are listed." if len(files) > MOST_LISTED else "")
    states = {} if space.obstacle() else {each.file: f"Left out: {each.reason}" for each in space.table.left_out}
    states |= {file.name: "Not here" for file in space.absent}
    for file in files[:MOST_LISTED]:
        key = f"{file.sha256[:12]}.{file.name}"
        with st.container(key=f"row.{key}", horizontal=True, vertical_alignment="center", border=True):
            display.sentence(file.name)
            st.caption(display.literal(states.get(file.name) or _size(file.size)), width="content")
            remove = partial(space.change, f"Remove {file.name}", partial(edits.without_file, file=file))
            display.icon_button("Remove", "close", key, remove)
    if joined := space.project.joined_names():
        display.note(f"Joined by steps: {words.listing(joined)}. Upload a file of the same name to replace one.")


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:,.1f} kB"
