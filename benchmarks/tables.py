"""One simulated experiment that suits all three models, in many sizes and shapes."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

SHAPES = {
    "Lab: 24 × 200": {"participants": 24, "trials": 200},
    "10x: 120 × 400": {"participants": 120, "trials": 400},
    "100x: 600 × 800": {"participants": 600, "trials": 800},
    "20,000 × 6": {"participants": 20_000, "trials": 6},
    "6 × 170,000": {"participants": 6, "trials": 170_000},
    "50 levels": {"participants": 12, "trials": 2000, "conditions": 50},
    "300 columns": {"participants": 24, "trials": 200, "spare": 300},
    "500 curves": {"participants": 250, "trials": 200},
}


def experiment(participants: int, trials: int, conditions: int = 2, spare: int = 0) -> pd.DataFrame:
    rng, rows = np.random.default_rng(7), participants * trials
    who, condition = np.repeat(np.arange(participants), trials), np.arange(rows) % conditions
    level = np.linspace(-1, 1, 7)[np.arange(rows) % 7].round(3)
    own = rng.normal(size=(5, participants))[:, who]
    mean = 0.6 + 0.08 * own[0] + (0.1 + 0.03 * own[1]) * level + (0.03 + 0.02 * own[2]) * (condition % 2)
    sd = 0.1 * np.exp(0.2 * own[3] + (0.2 + 0.1 * own[4]) * level)
    chance = 0.02 + 0.96 * ndtr((level - 0.1 * own[0] - 0.15 * (condition % 2)) / 0.4)
    table = {
        "participant": np.char.add("P", who.astype(str)),
        "condition": np.char.add("c", condition.astype(str)),
        "level": level,
        "rt": rng.normal(mean, sd).round(5),
        "answer": (rng.random(rows) < chance) * 1,
    }
    return pd.DataFrame(table | {f"extra {index}": rng.normal(size=rows).round(3) for index in range(spare)})
