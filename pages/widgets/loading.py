"""Getting data in: uploads, the question "add or replace?", and examples."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

import streamlit as st

from pages.session import place, visitors
from pages.session.workspace import Workspace, remember
from pages.widgets import display, reading
from pages.widgets.pickers import Form
from psycore.core.errors import InputError
from psycore.present import words
from psycore.project import edits
from psycore.project.archive import SUFFIX, Archive, read_archive
from psycore.project.bench import Bench
from psycore.project.examples import EXAMPLES, example_seed
from psycore.project.journal import Seed
from psycore.project.store import EXAMPLE
from psycore.project.value import Project, StoredFile, stored, unused
from psycore.tables.reading.files import NamedFiles, base_name, collect, stem
from psycore.tables.reading.sheet import ReadOptions

Way = Literal["add", "replace", "new"]
NOT_THE_SAME = (
    "These are not the very files that the project was saved with, so its results may differ from the sender's. "
    "To see whether they do, give the .psycore file to the Certificates page."
)


class Arrival(NamedTuple):
    """Files that are not part of a project yet."""

    files: NamedFiles
    way: Way | None = None  # None until the user has said
    options: ReadOptions | None = None  # in place of the project's
    refusal: str = ""


def uploader(label: str, folder: bool = False, way: Way | None = None) -> None:
    def arrive(files: NamedFiles) -> None:
        st.session_state["arrival"] = Arrival(files, way)

    take_files(label, reading.KINDS, arrive, "directory" if folder else True)


def take_files(label: str, help: str, take: Callable[[NamedFiles], None], many: bool | Literal["directory"]) -> None:
    """An uploader that hands its files on and is empty again, so it never holds files that nothing else has."""
    emptied = st.session_state.setdefault("uploads", Counter())  # for each alone, since another may be in mid-upload
    edition = emptied[label]
    key = f"upload.{label}.{edition}"

    def arrive() -> None:
        # A browser that lags also reports uploaders that were emptied, and those of a page that was left.
        if edition == emptied[label] and (uploads := st.session_state.get(key)):
            take([(upload.name, upload.getvalue()) for upload in (uploads if many else [uploads])])
            emptied[label] += 1

    st.file_uploader(label, accept_multiple_files=many, key=key, help=help, on_change=arrive)


def receive(space: Workspace | None) -> None:
    """Take in what was uploaded. Whatever is refused or not yet settled leaves the project as it is."""
    if not (arrival := st.session_state.get("arrival")):
        return
    if any(name.lower().endswith(SUFFIX) for name, _ in arrival.files):
        _open_archives(arrival.files)
        st.rerun()
    own = space if space and not space.project.example else None
    way = _way(arrival, own) if own else "new"
    if arrival.refusal:
        _refusal(arrival, own is not None)
    elif way:
        try:
            if own and way != "new":
                _change_files(arrival, own, add=way == "add")
            else:
                _start_project(arrival)
            _dismiss()
        except InputError as error:
            st.session_state["arrival"] = arrival._replace(way=way, refusal=str(error))
        st.rerun()
    elif own:
        _ask(arrival, own.project)


def _way(arrival: Arrival, space: Workspace) -> Way | None:
    """There is nothing to ask where the project has no data to lose, or is waiting for these very files."""
    names, absent = {name for name, _ in arrival.files}, {file.name for file in space.absent}
    if names <= absent:
        return "add"
    if arrival.way and not set(map(base_name, names)) <= set(map(base_name, absent)):
        return arrival.way
    return "replace" if all(file.name in absent for file in space.project.files) else arrival.way


def _open_archives(files: NamedFiles) -> None:
    """Each becomes a new project. Other files that came along stay to be taken in, as they may be its data."""
    others = [file for file in files if not file[0].lower().endswith(SUFFIX)]
    st.session_state["arrival"] = Arrival(others) if others else None
    for name, content in files:
        try:
            if name.lower().endswith(SUFFIX):
                open_archive(read_archive(content))
        except InputError as error:
            place.tell(f"{name} cannot be opened. {error}")


def open_archive(archive: Archive) -> None:
    open_copy(archive.seed)
    for remark in archive.remarks():
        place.tell(remark, "info")


def open_copy(seed: Seed) -> None:
    """As a new project, on the page that shows most of it."""
    place.enter(visitors.store().create(seed).id)
    place.go("report" if seed.project.items else next((each.model for each in seed.project.analyses), "data"))


def _start_project(arrival: Arrival) -> None:
    files, contents = stored(arrival.files)
    project = Project(name=_project_name(files), files=files, read=arrival.options or ReadOptions())
    _ = Bench(project, contents.__getitem__, remember).table
    place.enter(visitors.store().create(Seed(project, contents)).id)


def _change_files(arrival: Arrival, space: Workspace, add: bool) -> None:
    files, contents = stored(arrival.files)
    wanted = space.project.joined_names()  # their newer versions may be in a ZIP
    unpacked = collect(arrival.files)[0] if wanted else []
    joined, more = stored((file.name, file.content) for file in unpacked if base_name(file.name) in wanted)

    def edit(now: Project) -> Project:
        now = edits.with_joined(edits.with_files(now, files, keep_others=add), joined)
        return now.but(read=arrival.options or now.read)

    changed, at_hand = edit(space.project), space.held | contents.keys()
    if all(file.sha256 in at_hand for file in changed.files):  # if not, the rest is still awaited
        _ = space.trial(changed, contents).table
    names = words.listing((file.name for file in files), 3)
    if not space.change(f"Add {names}" if add else f"Replace the files with {names}", edit, contents | more):
        raise InputError("The files were read, but could not be saved.")
    if space.absent and not {file.sha256 for file in space.project.inputs()}.issuperset(contents):
        place.tell(NOT_THE_SAME, "warning")


def _ask(arrival: Arrival, project: Project) -> None:
    names = [name for name, _ in arrival.files]
    again = [file.name for file in project.files if file.name in names]
    ways: dict[Way, tuple[str, str]] = {
        "add": ("Add to them", "For a late participant. Files with the same columns are stacked."),
        "replace": ("Replace them", "For a newer version. Steps, analyses and the report stay."),
        "new": ("Start a new project", "For another study. This project is kept, and is listed on Home."),
    }
    with st.container(border=True):
        display.answer(f"Add {words.listing(names, 3)}, or replace?")
        display.sentence(
            f"“{project.name}” has {words.count(len(project.files), 'file')}."
            + (f" The new {words.listing(again, 3)} takes the place of the old, unless you keep both." if again else "")
        )
        with st.container(horizontal=True):
            for way, (label, help) in ways.items():
                chosen = arrival._replace(way=way)
                st.button(label, help=help, on_click=st.session_state.__setitem__, args=("arrival", chosen))
            if again:
                both = Arrival([(_other_name(name, project), content) for name, content in arrival.files], "add")
                st.button("Keep both", on_click=st.session_state.__setitem__, args=("arrival", both))
            st.button("Cancel", on_click=_dismiss, type="tertiary")


def _other_name(name: str, project: Project) -> str:
    start = stem(name)
    ending = name.removeprefix(start)
    return unused(start, (stem(file.name) for file in project.files if file.name.endswith(ending))) + ending


def _refusal(arrival: Arrival, has_data: bool) -> None:
    """Why the files were not read, with the options that may get them read."""
    unchanged = " What was loaded before is unchanged." if has_data else ""
    st.error(display.literal(arrival.refusal + unchanged), icon=":material/error:")
    with st.container(horizontal=True):
        with st.popover("Read it another way"):
            form = Form("refused").given(st.session_state.get("uploads"))
            if options := reading.options_form(form, arrival.options or ReadOptions(), None):
                st.session_state["arrival"] = arrival._replace(options=options, refusal="")
                st.rerun()
        st.button("Dismiss", on_click=_dismiss)


def _dismiss() -> None:
    st.session_state.pop("arrival", None)


def _project_name(files: tuple[StoredFile, ...]) -> str:
    """The folder, or else the words that all the files' names have, such as stroop of 01_stroop_2026.csv."""
    first = PurePosixPath(min(file.name for file in files))
    if len(first.parts) > 1 or len(files) == 1:
        return first.parts[0] if len(first.parts) > 1 else stem(first.name)
    common = [word for word in re.findall(r"[^\W\d_]{3,}", first.stem) if all(word in file.name for file in files)]
    return " ".join(common) or f"{first.stem} and {len(files) - 1:,} more"


def examples() -> None:
    with st.popover("Examples", icon=":material/dataset:", width="stretch", key=f"examples.{place.recall('page')}"):
        for name, example in EXAMPLES.items():
            icon = ":material/download:" if example.folder else None
            title, credit = display.literal(example.title), display.literal(example.credit)
            st.button(title, icon=icon, help=credit, type="tertiary", on_click=open_example, args=(name,))


@place.telling()
def open_example(name: str) -> None:
    """As it was shipped. It is a project of its own, so the user's stays as it is."""
    seed = example_seed(name)
    visitors.store().journal(EXAMPLE + name).change("Start the example again", lambda _: seed.project, seed.contents)
    _dismiss()
    st.session_state.get("revisions", {}).pop(EXAMPLE + name, None)
    place.enter(EXAMPLE + name)
    place.go(EXAMPLES[name].model)
