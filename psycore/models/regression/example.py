"""The experiment that the regression page opens with."""

import numpy as np
import pandas as pd

from psycore.models.regression.simulate import DURATIONS, LOADS, simulate_durations


def simulate_reproduction(participants: int = 30, trials: int = 150, seed: int = 0) -> pd.DataFrame:
    """Duration reproduction in which people also differ in what each load does to their bias and to their slope."""
    data = simulate_durations(participants, trials, seed, noise=0.15, load_effect=-0.04)
    bias, slope = np.random.default_rng([seed, 1]).normal(0, [[[0.04]], [[0.08]]], (2, participants, len(LOADS)))
    cell = np.repeat(np.arange(participants), trials), np.searchsorted(LOADS, data["load"])
    data["reproduced"] += bias[cell] + slope[cell] * (data["duration"] - DURATIONS.mean())
    data.attrs.clear()
    return data
