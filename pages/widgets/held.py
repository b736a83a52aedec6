"""Telling a user's change from a browser's lag.

With every click, a browser reports all that its widgets hold, and Streamlit calls that a change wherever it expected
something else. But a browser that lags has yet to hear of a widget's new value, or forgets the value of one that has
left the page and come back. So we note what each widget holds, and never give one a new value or bring one back. It
is replaced by another, with a key of its own.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import streamlit as st

EDITIONS = 16  # of a field's key, used in turn: Streamlit keeps each for ever, and no browser lags by so many
Titles = Mapping[object, str]


@dataclass
class Held:
    """One widget, as the browser has it."""

    edition: int
    value: object
    stands_for: object = None  # the field's value when the widget was last drawn
    titles: Titles = field(default_factory=dict)  # a browser names an option by its title
    touched: bool = False  # by the user, since then
    gone: bool = False

    def shows(self, value: object, titles: Titles) -> bool:
        """What the user has just entered may come back tidied. To replace it then would close a list in mid-use."""
        retitled = any(self.titles.get(option, title) != title for option, title in titles.items())
        same = _tidied(self.value) == _tidied(value) if self.touched else self.stands_for == value
        return same and not (retitled or self.gone)


@dataclass
class Screen:
    """The widgets of one tab, by the names of their fields."""

    widgets: dict[str, Held] = field(default_factory=dict)
    drawn: set[str] = field(default_factory=set)  # by the latest run


@contextmanager
def watched() -> Iterator[None]:
    """A run of a page. The widgets that it does not draw are gone."""
    screen = _screen()
    screen.drawn = drawn = set[str]()
    try:
        yield
    finally:
        if screen.drawn is drawn:  # the browser never hears the end of a run that another has overtaken
            for name in set(screen.widgets) - drawn:
                screen.widgets[name].gone = True


def holding(name: str, value: object, titles: Titles, keep: Callable[[object], object]) -> dict[str, object]:
    """The keywords of a widget that shows the field's `value`, and tells `keep` of the user's changes alone."""
    screen = _screen()
    held = screen.widgets.setdefault(name, Held(0, value, value))
    if not held.shows(value, titles):
        held = screen.widgets[name] = Held((held.edition + 1) % EDITIONS, value)
    held.stands_for, held.titles, held.touched = value, titles, False
    screen.drawn.add(name)
    key = f"{name}.{held.edition}"

    def report() -> None:
        if (new := st.session_state.get(key, held.value)) != held.value:
            held.value, held.touched = new, True
            keep(new)

    return showing(key, held.value) | {"on_change": report}


def showing(key: str, value: object) -> dict[str, object]:
    """The keywords of a widget that shows `value`, and whose own state is all the record there is."""
    # Only where it differs, since writing it would wipe out what the user is typing.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    # Streamlit sends a persistent value again until the browser reports it. A widget that is drawn late, on a slow
    # computer, would otherwise start at its own default, and report that.
    return {"key": key, "persist_state": "session"}


def _screen() -> Screen:
    return st.session_state.setdefault("screen", Screen())


def _tidied(value: object) -> object:
    if isinstance(value, list):
        return set(value)
    return value.strip() if isinstance(value, str) else value
