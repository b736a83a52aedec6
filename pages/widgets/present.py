"""For a lecturer: Present, which leaves the answer and its chart on the screen, and the link for the class."""

import html
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from pages.session import visitors
from pages.widgets import display
from psycore import sharing

if TYPE_CHECKING:
    import plotly.graph_objects as go

LEAST_HEIGHT = 0.7  # of a chart's own. Rather than squeeze many panels further, the page scrolls


def controls(sidebar: bool = True) -> None:
    """Beside a page's title."""
    if presenting():
        with st.container(key="unseen-present"):
            st.html(Path(__file__).with_name("present.css"))
    if presenting() and sidebar:
        st.toggle("Choices", key="present-choices", help="Show the sidebar and the pickers.")
    st.toggle("Present", key="present", bind="query-params", help="Larger type and lines, and little else.")
    if sharing.class_links() and not visitors.store().guest:
        st.button("Class link", "present-link", on_click=_class_link, icon=":material/qr_code_2:")


def presenting() -> bool:
    # On a link's first run the toggle has not yet read the address.
    return st.session_state.get("present", st.query_params.get("present") == "true")


def chart(title: str, figure: "go.Figure", **options: object) -> None:
    """A page's main chart. When presented, it takes the room that the words leave."""
    if not presenting():
        display.chart(title, figure, **options)
        return
    from psycore.present.projector import enlarged

    large, least = enlarged(figure), round(LEAST_HEIGHT * figure.layout.height)
    large.layout.height = None
    st.html(f"<style>.st-key-presented {{ min-height: {least}px !important; }}</style>")
    with st.container(key="presented", height="stretch"):
        display.chart(title, large, height="stretch", **options)


@st.dialog("Open psycore on your own device", width="medium")
def _class_link() -> None:
    import segno

    links = sharing.class_links()
    link = st.selectbox("This computer has several addresses", links) if len(links) > 1 else links[0]
    with st.container(horizontal_alignment="center"):
        st.image(segno.make_qr(link).svg_data_uri(light="white", omitsize=True), width=320, alt=link)
        st.html(f'<p class="answer" style="font-size: 2rem; text-align: center">{html.escape(link)}</p>')
    display.cautions([sharing.WARNING])
