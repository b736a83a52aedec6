"""Planning a study that has no pilot."""

from collections.abc import Callable

import streamlit as st

from pages.panels.plan import stated_design
from pages.panels.power import T, plan_study
from pages.session.cache import session
from pages.widgets import bar, display
from pages.widgets.exhibits import Exhibits

space = bar.show("Plan", example="reproduction", needs_data=False)
display.note("This page uses no data. With a pilot, fit it on its model's page, and open the Power tab there.")
with display.explained():
    with st.container(border=True):
        design = stated_design(space.view("plan"))

    def get(work: Callable[..., T], **options: object) -> T:
        return session("plans", 40).get((work.__name__, design, options), lambda: work(design, **options))

    plan_study(space.view("plan"), get, Exhibits(space))
