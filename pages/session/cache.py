"""Remembering a visitor's work, and showing its progress.

Streamlit's own cache samples large tables and ignores level order, so it can return a stale result. Keys here
are exact: digests of the files, and the steps and choices as JSON.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import streamlit as st
from cachetools import LRUCache, TTLCache
from streamlit.delta_generator import DeltaGenerator

from pages.session import visitors
from psycore.core import progress

T = TypeVar("T")
PATIENCE = 0.7  # seconds before progress is shown
_lock = threading.Lock()  # each tab runs in a thread of its own


class Memo:
    """A bounded store. An item of `weight` counts as that many, up to half of the store."""

    def __init__(self, size: int) -> None:
        self._items: LRUCache[bytes, tuple[Any, float]] = LRUCache(size, getsizeof=lambda item: item[1])

    def get(self, key: object, work: Callable[[], T], weight: float = 1, unseen: bool = False) -> T:
        """Work that is `unseen` belongs to no run of a page, so shows no progress."""
        exact = msgspec.json.encode(key)
        with _lock:
            item = self._items.get(exact)
        if item is None:
            with nullcontext() if unseen else stoppable(exact):
                item = work(), max(min(weight, self._items.maxsize / 2), 1)
            with _lock:
                self._items[exact] = item
        return item[0]


# By the visitor's folder, so that a reload finds its fits again and nobody finds another's. Idle ones go in an hour.
_memos: TTLCache[Path, dict[str, Memo]] = TTLCache(maxsize=200, ttl=3600)


def session(name: str, size: int) -> Memo:
    folder = visitors.store().folder
    with _lock:
        memos = _memos[folder] = _memos.get(folder, {})
        return memos.setdefault(name, Memo(size))


def forget_everything() -> None:
    with _lock:
        _memos.pop(visitors.store().folder, None)


def resume() -> None:
    st.session_state.pop("stopped", None)


@contextmanager
def stoppable(key: bytes) -> Iterator[None]:
    """Pressing Stop reruns the page, which interrupts the work at its next report; that work then waits for Resume."""
    if st.session_state.get("stopped") == key:
        st.info("Stopped. Change a choice, or resume.")
        st.button("Resume", on_click=resume)
        st.stop()
    due, state = time.monotonic() + PATIENCE, (0.0, "Working")
    shown: list[DeltaGenerator] = []  # the whole row, and the bar in it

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
