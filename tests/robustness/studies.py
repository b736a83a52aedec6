"""A small experiment with an outcome of every kind."""

import numpy as np
import pandas as pd

import psycore
from psycore.core.choices import validated
from psycore.models.registry import MODELS

PEOPLE = {"participant": "subject", "items": []}


def experiment(seed=1, people=12, trials=48, effect=0.5):
    rng, n = np.random.default_rng(seed), people * trials
    who, trial = np.repeat(np.arange(people), trials), np.tile(np.arange(trials), people)
    hard, load, young, x = trial % 2, trial // 2 % 3, (who < 5) * 1, rng.uniform(100, 900, n)
    z = rng.normal(0, 0.5, people)[who] + hard * rng.normal(effect, 0.2, people)[who] + 0.2 * load + 0.001 * x
    level, signal = trial // 6 % 8 - 3.5, trial // 6 % 2
    return pd.DataFrame(
        {
            "subject": who + 1,
            "cond": np.array(["easy", "hard"])[hard],
            "load": np.array(["low", "mid", "top"])[load],
            "group": np.array(["old", "young"])[young],
            "x": x,
            "rt": 400 + 60 * z + rng.normal(0, 30, n) * (1 + hard) + rng.exponential(60, n),
            "correct": (z + rng.logistic(size=n) > 0.8) * 1,
            "rating": np.clip(np.round(2 + z + rng.normal(size=n)), 1, 5),
            "signal": signal,
            "said": (signal * (1 + hard) + rng.normal(size=n) > 0.6) * 1,
            "level": level,
            "yes": (level - hard + rng.normal(0, 0.4, people)[who] + rng.normal(0, 1.5, n) > 0) * 1,
        }
    )


def fitted(data, model, **given):
    """As its page would."""
    return MODELS[model].fit(data, validated(psycore.suggest(data, model, **given).choices, MODELS[model].spec, ""))
