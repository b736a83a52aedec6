"""The project's report: what the user added, in their order, with one set of exports."""

import streamlit as st

from pages.panels import redrawing, report
from pages.widgets import bar, display

space = bar.show("Report", example="reproduction")
with st.sidebar:
    report.analyses(space)
with display.explained():
    report.exports(space)
updating = st.container()
display.tabs(space.view("report").scope, report.tabs(space))
with updating:  # last, so that the page can be used meanwhile
    redrawing.redraw_next(space)
