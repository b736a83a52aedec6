"""The page of psychometric curves."""

import numpy as np
import pandas as pd

from psycore.models.psychometric.simulate import Observer
from tests.pages.user import User


def table(observer, levels, people, odd=lambda who, k: k):
    rng = np.random.default_rng(0)
    parts = []
    for who in range(people):
        for place, cue in enumerate(["early", "late"]):
            counts = observer._replace(midpoint=rng.normal(0.4 * place, 0.1)).counts(levels, 30, rng)
            parts.append(counts.assign(participant=f"P{who}", cue=cue, k=odd(who, counts["k"])))
    return pd.concat(parts)


def visit_every_tab(user):
    for name in ("Tables", "Group", "Observers", "Diagnostics", "Compare"):
        assert not user.tab(name).errors
    for kind in user["What to compare"].options[1:]:
        assert not user.set("What to compare", kind.replace("\\", "").replace("\u2060", "")).errors


def test_the_example_opens_with_its_answer_and_every_tab():
    user = User("psychometric")
    assert "Across 8 observers, the PSE is higher in surround parallel" in user.text
    assert "A plain test of the observers' own estimates of the PSE (n = 8)" in user.text
    visit_every_tab(user)


def test_a_window_is_recognised_and_has_every_tab():
    user = User("psychometric").upload(
        ("sj.csv", table(Observer(0, 0.25, 0.02, 0.02, window=2), np.linspace(-2, 2, 9), 3))
    )
    assert "Across 3 observers" in user.text and "the centre" in user.text
    visit_every_tab(user)


def test_reversed_keys_can_be_flipped_or_left_out():
    data = table(Observer(0, 0.5, 0.02, 0.02), np.linspace(-2, 2, 7), 5, lambda who, k: 30 - k if who == 2 else k)
    user = User("psychometric").upload(("keys.csv", data))
    assert user.text.index("participant P2, whose responses run the other way") < user.text.index("Across 4 observers")
    assert "Across 5 observers," in user.click("Flip the responses").text
    assert "run the other way" in user.click("Flip back").text
    assert "Left out: participant P2" in user.click("Leave out").text
    assert "run the other way" not in user.text
