"""Showing things. Every word of a user's passes through here, so that it stays text."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import streamlit as st

from pages.session import place
from pages.widgets import copying
from psycore.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

    from psycore.present.labels import Labels

MOST_ROWS = 1000
ROWS_IN_SIGHT = 18  # the rest of a table is scrolled to
# What no line break may part: p = .03, F(2, 14) = 5.20, [1.2, 3.4], and a number with a short unit.
UNBROKEN = re.compile(
    r"95% CI|\w+(\([\d., ]+\))? (=|&lt;|&gt;) −?[\d.]*\d|\[[−\d.,]+ [−\d.,]+\]|\d[\d.,]* [^\W\d]{1,3}\b"
)


def literal(text: object) -> str:
    """For wherever Streamlit reads Markdown. The invisible joiner also defeats links, emoji codes and arrows."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(str(text).split()))
    # Not within numbers, which people copy.
    return re.sub(r"[:@<>](?=\S)|(?<!\d\\)\.(?=\S)|[-.](?=[^\d\s])", "\\g<0>\u2060", escaped)


@contextmanager
def explained() -> Iterator[None]:
    """Bad input ends the block with its message; the rest of the page goes on."""
    try:
        yield
    except InputError as error:
        st.error(literal(error), icon=":material/error:")


def answer(text: str) -> None:
    written = UNBROKEN.sub(r"<data>\g<0></data>", html.escape(text))
    st.html(f'<p class="answer">{written}</p>')


def sentence(text: object) -> None:
    st.html(f"<p style='margin:0'>{html.escape(str(text))}</p>")


def note(text: object) -> None:
    st.caption(literal(text))


def cautions(found: Iterable[object]) -> None:
    for caution in found:
        st.warning(literal(caution), icon=":material/warning:")


def choices(chosen: Mapping[str, object]) -> str:
    """Such as: outcome: rt; predictors: cond and load. Those that are empty are left out."""
    from psycore.present import words

    def spelled(value: object) -> str:
        if isinstance(value, Mapping):
            return words.listing(f"{key} ({spelled(each)})" if each else key for key, each in value.items())
        return words.listing(map(spelled, value)) if isinstance(value, list | tuple) else words.label(value)

    named = {key.replace("_", " "): spelled(value) for key, value in chosen.items() if value is not None}
    return "; ".join(f"{key}: {value}" for key, value in named.items() if value)


def subtitle(text: str) -> None:
    st.html(f'<p class="table-title">{html.escape(text)}</p>')


def table(title: str, content: "pd.DataFrame", labels: "Labels | None" = None) -> None:
    subtitle(table_title(title, content))
    table_body(content, labels)


def table_title(title: str, content: "pd.DataFrame") -> str:
    if len(content) > MOST_ROWS:
        return f"{title} (first {MOST_ROWS:,} of {len(content):,} rows; the exports have all)"
    return f"{title} ({len(content):,} rows)" if len(content) > ROWS_IN_SIGHT else title


def table_body(content: "pd.DataFrame", labels: "Labels | None" = None) -> None:
    from psycore.present import printed

    written = printed.html_table(content.head(MOST_ROWS), labels or printed.NO_LABELS)
    copying.copyable(f'<div class="table">{written}</div>', "table")


def chart(title: str, figure: "go.Figure", **options: Any) -> None:
    from psycore.present import theme

    config = theme.toolbar("chart") | options.pop("config", {})
    options.setdefault("height", figure.layout.height)
    options.setdefault("key", f"chart.{title}")
    st.plotly_chart(figure, alt=title, config=config, **options)


def icon_button(label: str, icon: str, key: str, action: Callable[[], Any], disabled: bool = False) -> None:
    """A button in a row of a list. Its label is for screen readers, and a double click counts once."""
    st.button(
        label, f"once.icon.{key}.{label}", label, action, icon=f":material/{icon}:", type="tertiary", disabled=disabled
    )


def messages() -> None:
    """What changes and callbacks had to say."""
    shown = {"error": st.error, "warning": st.warning, "info": st.info}
    with st.container(key="messages"):  # always there, so that a message does not redraw what follows it
        for text, kind in place.messages().items():
            if kind == "toast":
                st.toast(literal(text))
                continue
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                shown[kind](literal(text))
                icon_button("Hide this message", "close", text, place.dismiss_messages)


def tabs(scope: str, contents: Mapping[str, Callable[[], None]]) -> None:
    """Only the open tab's work is done, and it is still open after a reload or a visit to another page."""
    key = f"{scope}.tab"
    if st.session_state.get(key) not in contents:
        st.session_state[key] = place.recall(key) if place.recall(key) in contents else next(iter(contents))
    shown = st.tabs(list(contents), key=key, on_change="rerun")
    for (name, fill), tab in zip(contents.items(), shown, strict=True):
        if tab.open:
            place.keep(key, name)
            with tab, explained():
                fill()
