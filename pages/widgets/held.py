"""Telling a user's change from a browser's lag.

With every click, a browser reports all that its widgets hold, and Streamlit calls that a change wherever it expected
something else: of a widget that has yet to hear of its new value, or that it has already taken off the page. So we
note what each widget holds, and never give one a new value. It is replaced by another, with a key of its own.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import streamlit as st

Titles = Mapping[object, str]


@dataclass
class Held:
    """One widget, as the browser has it."""

    edition: int
    value: object
    stands_for: object = None  # the field's value when the widget was last drawn
    titles: Titles = field(default_factory=dict)  # a browser names an option by its title
    touched: bool = False  # by the user, since then

    def shows(self, value: object, titles: Titles) -> bool:
        """What the user has just entered may come back tidied. To replace it then would close a list in mid-use."""
        retitled = any(self.titles.get(option, title) != title for option, title in titles.items())
        same = _tidied(self.value) == _tidied(value) if self.touched else self.stands_for == value
        return same and not retitled


def holding(name: str, value: object, titles: Titles, keep: Callable[[object], object]) -> dict[str, object]:
    """The keywords of a widget that shows the field's `value`, and tells `keep` of the user's changes alone."""
    widgets: dict[str, Held] = st.session_state.setdefault("held", {})
    held = widgets.setdefault(name, Held(0, value, value))
    if not held.shows(value, titles):
        held = widgets[name] = Held(held.edition + 1, value)
    held.stands_for, held.titles, held.touched = value, titles, False
    key = f"{name}.{held.edition}"
    # Streamlit keeps the callbacks of replaced widgets for ever, so these must not hold on to their page.
    keepers = st.session_state.setdefault("keepers", {})
    keepers[name] = keep

    def report() -> None:
        if (new := st.session_state.get(key, held.value)) != held.value:
            held.value, held.touched = new, True
            keepers[name](new)

    return showing(key, held.value) | {"on_change": report}


def showing(key: str, value: object) -> dict[str, object]:
    """The keywords of a widget that shows `value`, and whose own state is all the record there is."""
    # Only where it differs, since writing it would wipe out what the user is typing.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    # Streamlit sends a persistent value again until the browser reports it. A widget that is drawn late, on a slow
    # computer, would otherwise start at its own default, and report that.
    return {"key": key, "persist_state": "session"}


def _tidied(value: object) -> object:
    if isinstance(value, list):
        return set(value)
    return value.strip() if isinstance(value, str) else value
