"""Remembering work within one browser session, and showing its progress.

Streamlit's own cache samples large tables and ignores level order, so it can return a stale result. Keys here
are exact: a token that is new for each reading of files, and the steps and choices as JSON.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec
import streamlit as st
from cachetools import LRUCache

from psycore.core import progress

T = TypeVar("T")
PATIENCE = 0.7  # seconds before progress is shown


class Memo:
    """A bounded store. An item of `weight` counts as that many, up to half of the store."""

    def __init__(self, size: int) -> None:
        self._items: LRUCache[bytes, tuple[Any, float]] = LRUCache(size, getsizeof=lambda item: item[1])

    def get(self, key: object, work: Callable[[], T], weight: float = 1) -> T:
        exact = msgspec.json.encode(key)
        if (item := self._items.get(exact)) is None:
            with stoppable(exact):
                item = self._items[exact] = work(), min(max(weight, 1), self._items.maxsize / 2)
        return item[0]


def session(name: str, size: int) -> Memo:
    return st.session_state.setdefault(f"memo.{name}", Memo(size))


@contextmanager
def stoppable(key: bytes) -> Iterator[None]:
    """Pressing Stop reruns the page, which interrupts the work at its next report; that work then waits for Resume."""
    if st.session_state.get("stopped") == key:
        st.info("Stopped. Change a choice, or resume.")
        st.button("Resume", on_click=st.session_state.pop, args=("stopped",))
        st.stop()
    due, state = time.monotonic() + PATIENCE, (0.0, "Working")
    shown: list[Any] = []  # the whole row, and the bar in it

    def listen(fraction: float | None, doing: str) -> None:
        nonlocal due, state
        state = state if fraction is None else (fraction, doing)
        if time.monotonic() < due:
            return
        due = time.monotonic() + 0.2
        if not shown:
            shown.append(st.empty())
            row = shown[0].container(horizontal=True, vertical_alignment="bottom")
            shown.append(row.empty())
            row.button("Stop", key=f"stop.{hash(key)}", on_click=st.session_state.__setitem__, args=("stopped", key))
        shown[1].progress(*state)

    try:
        with progress.watched(listen):
            yield
    finally:
        if shown:
            shown[0].empty()
