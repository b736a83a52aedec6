import pytest
from streamlit.testing.v1 import AppTest

from pages.widgets.step_forms import KINDS
from psycore.tables.prepare import read_steps
from psycore.tables.steps import Trim
from tests.tables.every_step import STEPS


def page():
    import streamlit as st

    from pages.widgets.pickers import Form
    from pages.widgets.step_forms import step_form
    from psycore.tables.roles import Roles
    from tests.tables.every_step import FILES, TRIALS

    st.session_state["draft"] = step_form(Form("test"), Roles(TRIALS), st.session_state["start"], FILES)


def opened(start=None):
    app = AppTest.from_function(page, default_timeout=60)
    app.session_state["start"] = start
    return app.run()


@pytest.mark.parametrize("step", read_steps(STEPS), ids=[step["op"] for step in STEPS])
def test_opening_a_step_to_edit_it_changes_nothing(step):
    app = opened(step)
    assert not app.exception
    assert app.session_state["draft"].step == step


def test_every_form_opens_empty():
    app = opened()
    for title in KINDS:
        assert not app.selectbox[0].select(title).run().exception, title


def test_a_mistake_is_marked_as_text_and_gives_no_step():
    app = opened()
    app.selectbox[0].select("Compute a column").run()
    app.text_input[1].set_value("cond == '<b>' & tr > 1").run()
    assert app.session_state["draft"] is None
    marked = next(html.proto.body for html in app.get("html") if "<mark" in html.proto.body)
    assert "&lt;b&gt;" in marked
    assert ">tr</mark>" in marked


def test_a_bound_can_be_taken_away():
    app = opened(Trim(column="rt", lower=0.5, upper=2))
    assert app.number_input[0].set_value(None).run().session_state["draft"].step == Trim(column="rt", upper=2)
