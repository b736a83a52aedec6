"""A Word file with pictures. The browser draws them and hands them back, and is then given the file to save."""

import base64
import uuid
from collections.abc import Callable

import plotly.graph_objects as go
import streamlit as st

from pages.widgets import display, sheets
from psycore.export import word
from psycore.export.paper import Manuscript
from psycore.present import press

WIDTH = word.WIDTH * press.PX_PER_POINT / press.PX_PER_MM
TALLEST = 190  # mm, which leaves the page room for a caption and a note
STYLE = press.Style(points=9)
WAITING = "word.waiting"  # the manuscript whose figures are being drawn


@st.fragment
def word_button(title: str, name: str, help: str, make: Callable[[], Manuscript]) -> None:
    pressed = st.button(title, help=help, icon=":material/download:")
    pictures = st.session_state.get("word", {}).get("pictures")
    task: dict[str, object]
    with display.explained():
        if pressed:
            manuscript = st.session_state[WAITING] = make()
            st.toast("Drawing the figures for Word. Stay on this page.")
            task = {"sheets": [_sheet(figure) for figure in manuscript.figures]}
        elif pictures is not None and WAITING in st.session_state:
            file = word.word_document(st.session_state.pop(WAITING), list(map(base64.b64decode, pictures)))
            task = {"file": base64.b64encode(file).decode(), "name": name}
        else:
            return
        with st.container(key="unseen-word"):
            component = st.components.v2.component("word_with_pictures", js=sheets.script("word.js"))
            component(data=task | {"turn": uuid.uuid4().hex}, key="word", on_pictures_change=lambda: None)


def _sheet(figure: go.Figure) -> dict[str, object]:
    return sheets.sheet([(figure, press.NO_EDITS)], WIDTH, min(press.usual_height(figure, STYLE), TALLEST), STYLE)
