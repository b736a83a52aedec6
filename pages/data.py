"""Load, inspect and clean the table that all analyses share."""

import streamlit as st

from pages.panels import data
from pages.widgets import bar, display, loading
from pages.widgets.file_list import file_list
from pages.widgets.step_list import show_failure

space = bar.show("Data", example="reproduction", needs_data=False)
with st.sidebar:
    loading.uploader("Or a whole folder", folder=True)
if space.obstacle():
    file_list(space)
    data.other_reading(space)
    data.outline(space)
    st.stop()
with st.container(), display.explained():
    if not show_failure(space):
        data.problems(space)
display.tabs(space.view("data").scope, data.tabs(space))
