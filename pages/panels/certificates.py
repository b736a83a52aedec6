"""The Certificates page: its files, checking them, and opening them."""

from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

import streamlit as st

from pages.panels import verdict
from pages.session import place
from pages.session.cache import session
from pages.session.workspace import Workspace
from pages.widgets import display, loading, reading
from psycore.present import words
from psycore.project.archive import Archive, is_archive, read_archive
from psycore.project.document import Dossier, read_dossier
from psycore.project.reopen import as_project
from psycore.project.value import digest_of
from psycore.project.verify import compare
from psycore.tables.reading.files import NamedFiles

MOST_LISTED = 6
OPENING = "As a new project, with these data, the steps and every choice. Your other projects stay as they are."


class Held(NamedTuple):
    name: str
    content: bytes
    digest: str


def uploads() -> tuple[list[Held], list[Held]]:
    """The document and the data files. Each is listed until it is removed, and the verdict goes with it."""
    left, right = st.columns(2)
    with left:
        document = _holder(
            "Certificate or saved analysis", "A .json file from an Export tab, or a .psycore file.", False
        )
    with right:
        files = _holder("The data files", f"{reading.KINDS} Add any joined table.", True)
    return document, files


def _holder(label: str, help: str, many: bool) -> list[Held]:
    held: list[Held] = st.session_state.setdefault(f"held.{label}", [])

    def arrive(files: NamedFiles) -> None:
        kept = [each for each in held if many and each.name not in dict(files)]
        held[:] = [*kept, *(Held(name, content, digest_of(content)) for name, content in files)]

    def remove(gone: list[Held]) -> None:
        held[:] = [each for each in held if each not in gone]

    loading.take_files(label, help, arrive, many)
    for group in [[each] for each in held] if len(held) <= MOST_LISTED else [list(held)]:
        row = f"{label}.{group[0].name}.{group[0].digest[:8]}"
        with st.container(key=f"row.{row}", horizontal=True, vertical_alignment="center", border=True, wrap=False):
            display.sentence(words.listing((each.name for each in group), 3))
            display.icon_button("Remove", "close", row, partial(remove, group))
    return held


def check(document: Held, held: list[Held]) -> None:
    dossier, archive = session("documents", 2).get(document.digest, lambda: _read(document.content))
    packed = archive.files() if archive else []
    if held:
        files, source = [(each.name, each.content) for each in held], words.listing(each.name for each in held)
    else:
        files, source = (packed, "the data in it") if packed else _open_data()
    if not files:
        st.info("Now add the data files.", icon=":material/upload_file:")
        return

    @place.telling()
    def start() -> None:
        if archive:
            loading.open_archive(archive.on(files))
        else:
            loading.open_copy(as_project(dossier, files, PurePosixPath(files[0][0]).stem))

    open_button = partial(st.button, key="once.open", help=OPENING, on_click=start, type="primary")
    digests = [each.digest for each in held] or [digest_of(content) for _, content in files]
    key = document.digest, digests, [name for name, _ in files]
    found = session("checked", 4).get(key, lambda: compare(dossier, files))
    if not held and not packed and not any(check.passed for check in found.checks if check.name.endswith("Data")):
        # The open files were only a guess, so they earn no verdict.
        st.info(display.literal(f"Now add the data files. They are not {source}."), icon=":material/upload_file:")
        open_button("Open it on those files anyway")
        return
    display.note(f"{document.name}, against {source}.")
    verdict.show(dossier, found)
    contents = "these analyses" if dossier.project else "this analysis"
    open_button("Open this project" if archive else f"Open {contents}")
    parts = zip(dossier.analyses, found.parts or [found], strict=True)
    for opened, part in sorted(parts, key=lambda pair: pair[1].valid):
        with st.container(border=True):
            verdict.account(opened, part)


def _read(content: bytes) -> tuple[Dossier, Archive | None]:
    if not is_archive(content):
        return read_dossier(content), None
    archive = read_archive(content)
    return read_dossier(archive.certified()), archive


def _open_data() -> tuple[NamedFiles, str]:
    """Those of the project or example that is open."""
    if not (journal := place.journal()) or (space := Workspace(journal)).obstacle():
        return [], ""
    project = space.project
    files = space.files(project.inputs())
    return files, f"the files of the open {'example' if project.example else 'project'}, “{project.name}”"
