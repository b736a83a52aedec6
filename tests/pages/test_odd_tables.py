import os
import random

import pytest

from psycore.models.registry import MODELS
from tests.odd_tables import odd_table
from tests.pages.user import User


@pytest.mark.parametrize("seed", range(int(os.environ.get("STRESS_SEEDS", "40")) // 20))
@pytest.mark.parametrize("page", ["data", *MODELS])
def test_random_use_never_shows_a_traceback_or_runs_a_name_as_markdown(page, seed):
    rng = random.Random(seed)
    me = User(page).upload(("odd.csv", odd_table(seed)[0]))
    for _ in range(8):
        tabs = [tab.label for tab in me.app.tabs if tab.label != "Robustness"]
        tab = rng.choice(tabs) if tabs else None
        widget = rng.choice(
            [each for each in me.tab(tab).widgets() if each.type in ("selectbox", "multiselect", "toggle")] or [None]
        )
        if widget is not None and widget.type == "selectbox":
            widget.select_index(rng.randrange(len(widget.options)))
        elif widget is not None and widget.type == "toggle":
            widget.set_value(not widget.value)
        me.tab(tab)
        markdown = [
            element.value
            for kind in ("markdown", "caption", "warning", "error", "info")
            for element in me.app.get(kind)
        ]
        assert not any(
            sign in text
            for text in [*markdown, *(each.label for each in [*me.widgets(), *me.app.metric])]
            for sign in ("![](", "<b>", "a*b*c")
        )
