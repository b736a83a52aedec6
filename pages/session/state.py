"""What the user has loaded and done to it. One workspace serves all pages."""

import uuid
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import pandas as pd
import streamlit as st

from pages.session.cache import session
from psycore.core.choices import plain
from psycore.core.errors import InputError
from psycore.project.analysis import Analysis, Inputs
from psycore.project.examples import EXAMPLES
from psycore.tables.prepare import Entry, replay
from psycore.tables.read import read_table
from psycore.tables.reading.sheet import ReadOptions
from psycore.tables.roles import Roles
from psycore.tables.steps import AnyStep

Files = list[tuple[str, bytes]]
UNDOS = 30


def _token() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True)
class Workspace:
    files: Files
    inputs: Inputs
    steps: tuple[AnyStep, ...] = ()
    example: str | None = None
    opened: Analysis | None = None  # whose choices its page starts from
    token: str = field(default_factory=_token)  # new whenever the inputs are
    epoch: str = field(default_factory=_token)  # new whenever the pickers should start afresh


@dataclass(frozen=True)
class Prepared:
    """The table after as many steps as could be applied."""

    data: pd.DataFrame
    entries: list[Entry]
    failure: InputError | None

    @cached_property
    def roles(self) -> Roles:
        return Roles(self.data)


def loaded() -> Workspace | None:
    return st.session_state.get("workspace")


def current(example: str) -> Workspace:
    return loaded() or simulated(example)


def change(workspace: Workspace) -> None:
    """Earlier workspaces can be undone to, as long as they hold no more than one other set of files."""
    history = [*st.session_state.get("history", []), loaded()][-UNDOS:]
    recent = list(dict.fromkeys(id(each.inputs.table) for each in reversed([*history, workspace]) if each))[:2]
    st.session_state["history"] = [each for each in history if each is None or id(each.inputs.table) in recent]
    st.session_state["workspace"] = workspace


def can_undo() -> bool:
    return bool(st.session_state.get("history"))


def undo() -> None:
    st.session_state["workspace"] = st.session_state["history"].pop()


def load(files: Files, options: ReadOptions | None = None) -> None:
    """Steps and choices carry over to files with much the same columns, such as a late participant's."""
    old = loaded()
    table = read_table(files, **plain(options or ReadOptions()))
    before = set(old.inputs.table.data.columns) - {"file"} if old and (not old.example or files is old.files) else set()
    if old and 2 * len(before & set(table.data.columns)) > len(before):
        change(replace(old, files=files, inputs=Inputs(table, old.inputs.tables), token=_token()))
    else:
        change(Workspace(files, Inputs(table)))


def join_table(workspace: Workspace, name: str, table: pd.DataFrame) -> Workspace:
    return replace(
        workspace, inputs=Inputs(workspace.inputs.table, {**workspace.inputs.tables, name: table}), token=_token()
    )


def example_workspace(name: str) -> Workspace:
    example = EXAMPLES[name]
    files = example.load()
    return Workspace(files, Inputs(read_table(files)), example.analysis.steps, name, example.analysis)


simulated = cache(example_workspace)  # never changed, so all sessions can share them


def prepared(workspace: Workspace) -> Prepared:
    source = workspace.inputs.table.data

    def work() -> Prepared:
        data, entries = source, []
        participant = prepared(replace(workspace, steps=())).roles.participant if workspace.steps else None
        try:
            for data, entry in replay(source, workspace.steps, workspace.inputs.tables, participant):  # noqa: B007
                entries.append(entry)
        except InputError as error:
            return Prepared(data, entries, error)
        return Prepared(data, entries, None)

    return session("prepared", 8).get((workspace.token, workspace.steps), work, source.size / 2e6)
