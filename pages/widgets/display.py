"""Showing things. Every word of a user's passes through here, so that it stays text."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st

from psycore.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

MOST_ROWS = 1000


def literal(text: object) -> str:
    """For wherever Streamlit reads Markdown. The invisible joiner also defeats links, emoji codes and arrows."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(str(text).split()))
    # Not within numbers, which people copy.
    return re.sub(r"[:@<>](?=\S)|(?<!\d\\)\.(?=\S)|[-.](?=[^\d\s])", "\\g<0>\u2060", escaped)


def prepare_browser() -> None:
    """The styles; and once, an unseen chart, so that the browser loads Plotly while Python loads its libraries."""
    st.html(Path(__file__).with_name("style.css"))
    with st.container(key="unseen"):
        if not st.session_state.get("browser prepared"):
            st.session_state["browser prepared"] = True
            st.plotly_chart({"data": [{"type": "scatter"}], "layout": {"template": {}}})


@contextmanager
def explained() -> Iterator[None]:
    """Bad input ends the block with its message; the rest of the page goes on."""
    try:
        yield
    except InputError as error:
        st.error(literal(error), icon=":material/error:")


def answer(text: str) -> None:
    st.html(f'<p class="answer">{html.escape(text)}</p>')


def sentence(text: object) -> None:
    st.html(f"<p style='margin:0'>{html.escape(str(text))}</p>")


def note(text: object) -> None:
    st.caption(literal(text))


def cautions(found: Iterable[object]) -> None:
    for caution in found:
        st.warning(literal(caution), icon=":material/warning:")


def subtitle(text: str) -> None:
    st.html(f'<p class="table-title">{html.escape(text)}</p>')


def table(title: str, content: "pd.DataFrame") -> None:
    from psycore.present import words

    if len(content) > MOST_ROWS:
        title += f" (first {MOST_ROWS:,} of {len(content):,} rows; the exports have all)"
    elif len(content) > 18:  # the rest is scrolled to
        title += f" ({len(content):,} rows)"
    caption = f'<p class="table-title">{html.escape(title)}</p>'
    st.html(f'{caption}<div class="table">{words.html_table(content.head(MOST_ROWS))}</div>')


def chart(title: str, figure: "go.Figure", **options: Any) -> None:
    from psycore.present import theme

    config = theme.toolbar("chart") | options.pop("config", {})
    options.setdefault("key", f"chart.{title}")
    st.plotly_chart(figure, alt=title, config=config, height=figure.layout.height, **options)


def tabs(page: str, contents: Mapping[str, Callable[[], None]]) -> None:
    """Only the open tab's work is done, and it is still open after a visit to another page."""
    if f"{page}.tab" not in st.session_state and (last := st.session_state.get(f"{page}.tab.kept")):
        st.session_state[f"{page}.tab"] = last
    shown = st.tabs(list(contents), key=f"{page}.tab", on_change="rerun")
    for (name, fill), tab in zip(contents.items(), shown, strict=True):
        if tab.open:
            st.session_state[f"{page}.tab.kept"] = name
            with tab, explained():
                fill()
