"""Telling a user's change from a browser's lag.

With every click, a browser reports all that its widgets hold, and Streamlit calls that a change wherever it expected
something else: of a widget that has yet to hear of its new value, or that it has already taken off the page. So we
note what each widget holds, and never give one a new value. It is replaced by another, with a key of its own.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import streamlit as st

Titles = Mapping[object, str]


@dataclass
class Held:
    """What the widget of one field holds in the browser."""

    value: object
    titles: Titles  # a browser names an option by its title
    keep: Callable[[object], object]
    edition: int = 0

    def shows(self, value: object, titles: Titles) -> bool:
        retitled = any(self.titles.get(option, title) != title for option, title in titles.items())
        return self.value == value and not retitled


def holding(field: str, value: object, titles: Titles, keep: Callable[[object], object]) -> dict[str, object]:
    """The keywords of a widget that shows `value`, and tells `keep` of the user's changes alone."""
    fields: dict[str, Held] = st.session_state.setdefault("held", {})
    before = fields.get(field)
    edition = before.edition + (not before.shows(value, titles)) if before else 0
    fields[field] = Held(value, titles, keep, edition)
    key = f"{field}.{edition}"

    def report() -> None:
        held, new = fields[field], st.session_state[key]
        if held.edition == edition and new != held.value:
            held.value = new
            held.keep(new)

    return showing(key, value) | {"on_change": report}


def showing(key: str, value: object) -> dict[str, object]:
    """The keywords of a widget that shows `value`, and whose own state is all the record there is."""
    # Only where it differs, since writing it would wipe out what the user is typing.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    # Streamlit sends a persistent value again until the browser reports it. A widget that is drawn late, on a slow
    # computer, would otherwise start at its own default, and report that.
    return {"key": key, "persist_state": "session"}
