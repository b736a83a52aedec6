"""Psychometric curves in a browser."""

import numpy as np
import pandas as pd

from psycore.models.psychometric.simulate import Observer


def test_swapped_keys_are_named_above_the_answer_and_flipped_with_one_click(visit, tmp_path):
    rng, observer = np.random.default_rng(0), Observer(500, 50, 0.02, 0.02)
    data = pd.concat(
        observer.counts(np.linspace(300, 700, 7), 30, rng).assign(participant=f"P{who}") for who in range(6)
    )
    data.assign(k=data["k"].where(data["participant"] != "P4", 30 - data["k"])).to_csv(tmp_path / "a.csv", index=False)
    visitor = visit("psychometric").upload(tmp_path / "a.csv")
    visitor.sees("Not in the group result: participant P4", "Across 5 observers (without participant P4)")
    visitor.click("Flip the responses").sees("Flipped: participant P4", "Across 6 observers, the mean PSE is")
    visitor.choose("Shape", "A bell").choose("Shape", "Rises or falls").sees("Across 6 observers, the mean PSE is")
