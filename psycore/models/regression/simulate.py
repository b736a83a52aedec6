"""Simulated duration reproduction, in which responses are drawn towards the middle of the durations."""

import numpy as np
import pandas as pd

DURATIONS = np.array([0.5, 0.8, 1.1, 1.4, 1.7])  # seconds
LOADS = np.array([1, 3, 5])


def simulate_durations(
    participants: int = 16, trials: int = 120, seed: int = 0, *, noise: float = 0.2, load_effect: float = -0.02
) -> pd.DataFrame:
    """Columns participant, trial, load, duration and reproduced; attrs["known_truth"] has each participant's line.

    A line passes near (1.1, 1.05) with a slope near 0.65, which changes by `load_effect` for each item beyond three.
    Every five trials cover all durations, and every fifteen all loads too, so any first part is nearly balanced.
    """
    rng = np.random.default_rng(seed)
    middle, slope = rng.normal([[1.05], [0.65]], [[0.08], [0.15]], (2, participants))
    rounds = -(-trials // 15)
    duration = rng.permuted(np.tile(DURATIONS, (participants, 3 * rounds, 1)), axis=2)
    shift = rng.permuted(np.tile(np.arange(3), (participants, rounds, 1)), axis=2).reshape(participants, -1, 1)
    load = LOADS[(np.searchsorted(DURATIONS, duration) + shift) % 3].reshape(participants, -1)[:, :trials]
    duration = duration.reshape(participants, -1)[:, :trials]
    expected = middle[:, None] + (slope[:, None] + load_effect * (load - 3)) * (duration - DURATIONS.mean())
    labels = [f"P{index + 1:02}" for index in range(participants)]
    data = pd.DataFrame(
        {
            "participant": np.repeat(labels, trials),
            "trial": np.tile(np.arange(1, trials + 1), participants),
            "load": load.ravel(),
            "duration": duration.ravel(),
            "reproduced": (expected + noise * rng.standard_normal(expected.shape)).ravel(),
        }
    )
    data.attrs["known_truth"] = {
        "intercepts": (middle - slope * DURATIONS.mean()).tolist(),
        "slopes": slope.tolist(),
        "seed": seed,
    }
    return data
