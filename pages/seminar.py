"""Six lessons. Every setting is in the address, so a link shows the same picture."""

from pathlib import Path

import streamlit as st

from pages.session.cache import session
from pages.widgets import display
from psycore import seminar
from psycore.seminar.animation import animate

PRESENTING = """<style>
[data-testid="stHeader"] { display: none; }
[data-testid="stMainBlockContainer"] { padding: 0.3rem 1.5rem 0 !important; max-width: none !important; }
[data-testid="stMain"] h1 { font-size: 2.2rem; }
</style>"""


def new_sample() -> None:
    st.query_params["sample"] = str(sample + 1)


def rewind() -> None:
    st.query_params.pop("at", None)


def reset() -> None:
    st.session_state["resets"] = st.session_state.get("resets", 0) + 1  # a new chart, even if only its slider moved
    rewind()
    st.query_params.pop("sample", None)
    for control in lesson.controls:
        st.session_state[control.name] = control.options[0]


heading = st.container(horizontal=True, vertical_alignment="center")
title = heading.empty()
with heading:
    titles = [f"{number}. {name}" for number, name in enumerate(seminar.NAMES.values(), 1)]
    chosen = st.selectbox(
        "Lesson", titles, key="lesson", bind="query-params", label_visibility="collapsed", width=270, on_change=rewind
    )
    presenting = st.toggle(
        "Present", key="present", bind="query-params", help="Larger type and lines, and nothing else on the screen."
    )
name = list(seminar.NAMES)[titles.index(chosen)]
lesson, given = seminar.lesson(name), st.query_params.get("sample", "")
sample = int(given) if given.isdecimal() and len(given) < 10 else 0
title.title(lesson.question, anchor=False)
if presenting:
    st.html(PRESENTING)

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
        )
    st.space("stretch")
    st.button("New sample", on_click=new_sample, icon=":material/casino:")
    st.button("Reset", on_click=reset, icon=":material/restart_alt:")

with place, display.explained():
    scene = session("lessons", 24).get((name, sample, settings), lambda: lesson.scene(sample, **settings))
    labels = [position.label for position in scene.positions]
    start = labels.index(at) if (at := st.query_params.get("at")) in labels else scene.start
    key = f"lesson.{st.session_state.get('resets')}"
    display.chart(lesson.question, animate(scene, start, presenting), key=key, config={"displayModeBar": False})
    st.html(
        f"<span class='unseen'></span><script>{(Path(display.__file__).with_name('seminar.js')).read_text()}</script>",
        unsafe_allow_javascript=True,
    )
if not presenting and (mathematics := st.expander("The mathematics", key="mathematics", on_change="rerun")).open:
    with mathematics:
        st.markdown(lesson.mathematics)
        for caption, table in scene.workings().items():
            display.table(caption, table)
