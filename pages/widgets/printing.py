"""A figure for a journal, of one chart or of several as lettered panels."""

from collections.abc import Mapping

import plotly.graph_objects as go
import streamlit as st

from pages.widgets import display, sheets
from pages.widgets.pickers import Form
from psycore.present import press

MOST_CHARTS = 9
HTML = """<p><button>Save as SVG</button> <button>Save as PNG (600 dpi)</button></p><img alt="Figure for print">"""
CSS = """
p { margin: 0 0 0.6rem; }
img { max-width: 100%; outline: 1px solid #8886; }
button { font: inherit; color: inherit; background: none; padding: 0.4rem 0.8rem; cursor: pointer;
         border: 1px solid #8886; border-radius: 0.5rem; }
button:disabled { opacity: 0.4; }
"""


def for_print(form: Form, charts: Mapping[str, go.Figure]) -> None:
    """The first of `charts` is shown until others are chosen."""
    from psycore.export.tables import slug

    first = list(charts)[:1]
    chosen = first
    if len(charts) > 1:
        help = "Several become panels A, B, C, in the order chosen."
        picked = form.given(first).several("Charts for print", list(charts), first, help, max_selections=MOST_CHARTS)
        chosen = [name for name in picked if name in charts]
    if not chosen:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        widths = {width: f"{name} ({width} mm)" for width, name in press.WIDTHS.items()}
        wide = len(chosen) > 1 or "xaxis2" in charts[chosen[0]].layout.to_plotly_json()
        usual = form.given(wide).one("Journal width", widths, max(widths) if wide else min(widths), "Usual widths.")
        width = form.given(usual).number("Width (mm)", usual, "Of the whole figure.", min_value=40, max_value=300)
        points = form.number("Type (pt)", 8, "Most journals ask for 7 to 10.", min_value=5, max_value=14)
        across = 1
        if len(chosen) > 1:
            across = form.number("Side by side", 2, "How many panels stand in a row.", min_value=1, max_value=3)
        inks: dict[press.Ink, str] = {"colour": "Colour", "grey": "Greys"}
        style = press.Style(points, form.segments("Ink", inks, "colour", "In both, levels differ by marker too."))
        tallest = max(press.usual_height(charts[name], style) for name in chosen)
        height = form.given(tallest).number("Height (mm)", tallest, "Of each chart.", min_value=20, max_value=400)

    letters = sheets.letters(len(chosen))
    edited = [
        (charts[name], _edits(form.given(name), charts[name], letter))
        for name, letter in zip(chosen, letters, strict=True)
    ]
    sheet = sheets.sheet(edited, width, height, style, across) | {"name": slug(chosen[0]) or "figure"}
    component = st.components.v2.component("figure_for_print", html=HTML, css=CSS, js=sheets.script("printing.js"))
    component(data=sheet, key=form.key("sheet"))
    for name in chosen:
        if note := press.caption(charts[name]):
            display.note(f"For the caption of “{name}”: {note}")


def _edits(form: Form, chart: go.Figure, letter: str) -> press.Edits:
    now = press.texts(chart)
    form = form.given(now.x, now.y)
    with st.expander(f"Titles and limits{f' of {letter}' if letter else ''}"):
        title = form.text("Title", "", "Above the chart.")
        with st.container(horizontal=True):
            x = form.text("Horizontal axis", now.x or "", "Its title.")
            x_limits = _limit(form, "Left end"), _limit(form, "Right end")
        with st.container(horizontal=True):
            y = form.text("Vertical axis", now.y or "", "Its title.")
            y_limits = _limit(form, "Lower end"), _limit(form, "Upper end")
    return press.Edits(title, x, y, x_limits, y_limits)


def _limit(form: Form, label: str) -> float | None:
    return form.number(label, None, "Empty: as on screen. Levels of a factor stand at 0, 1, 2, …")
