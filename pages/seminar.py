"""The lessons. Every setting is in the address, so a link shows the same picture."""

from pathlib import Path

import streamlit as st

from pages.session.cache import session
from pages.widgets import display, present
from psycore import seminar
from psycore.seminar.animation import animate

LAST_SAMPLE = 10**9
# Plotly cannot know whether the page is light or dark.
STYLE = "<style>.slider-container text { fill: currentColor !important; fill-opacity: 1 !important; }</style>"


def new_sample() -> None:
    st.session_state["sample"] = st.session_state["sample"] % LAST_SAMPLE + 1


def rewind() -> None:
    st.session_state["at"] = ""
    st.session_state["rewinds"] = st.session_state.get("rewinds", 0) + 1  # a new chart, even if only its slider moved


def reset() -> None:
    rewind()
    st.session_state["sample"] = 0
    for control in lesson.controls:
        st.session_state[control.name] = control.options[0]


@st.fragment
def slider_position() -> None:
    """The script copies each move of Plotly's slider into this field. As a fragment, it leaves the chart alone."""
    st.text_input("Position", key="at", bind="query-params", live="0ms")


heading = st.container(horizontal=True, vertical_alignment="center")
title = heading.container(width="stretch")
with heading:
    titles = [f"{number}. {name}" for number, name in enumerate(seminar.NAMES.values(), 1)]
    chosen = st.selectbox(
        "Lesson", titles, key="lesson", bind="query-params", label_visibility="collapsed", width=270, on_change=rewind
    )
    present.controls(sidebar=False)
name = list(seminar.NAMES)[titles.index(chosen)]
lesson = seminar.lesson(name)
title.title(lesson.question, anchor=False)
with st.container(key="unseen-lesson"):
    sample = st.number_input("Sample", 0, LAST_SAMPLE, key="sample", bind="query-params")
    slider_position()
    script = Path(display.__file__).with_name("seminar.js").read_text(encoding="utf-8")
    st.html(f"{STYLE}<script>{script}</script>", unsafe_allow_javascript=True)

place = st.container(key="lesson-chart")
with st.container(horizontal=True, vertical_alignment="center"):
    settings = {}
    for control in lesson.controls:
        st.markdown(control.label, width="content")
        settings[control.name] = st.segmented_control(
            control.label,
            control.options,
            default=control.options[0],
            required=True,
            key=control.name,
            bind="query-params",
            label_visibility="collapsed",
            on_change=rewind if control.rewinds else None,
        )
    st.space("stretch")
    st.button("New sample", on_click=new_sample, icon=":material/casino:")
    st.button("Reset", on_click=reset, icon=":material/restart_alt:")

with place:
    scene = session("lessons", 24).get((name, sample, settings), lambda: lesson.scene(sample, **settings))
    figure = animate(scene, scene.nearest(st.session_state["at"]), present.presenting())
    key = f"lesson.{st.session_state.get('rewinds')}"
    display.chart(lesson.question, figure, key=key, config={"displayModeBar": False})
if (
    not present.presenting()
    and (mathematics := st.expander("The mathematics", key="mathematics", on_change="rerun")).open
):
    with mathematics:
        st.markdown(lesson.mathematics)
        for caption, table in scene.workings().items():
            display.table(caption, table)
