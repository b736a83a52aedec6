"""Simulated experiments with a known truth."""

import numpy as np
import pandas as pd

import psycore


def normal(rng, n):
    return rng.normal(size=n)


def skewed(rng, n):
    return (rng.normal(0, 1, n) + rng.exponential(2, n) - 2) / np.sqrt(5)


def outliers(rng, n):
    return rng.normal(size=n) * np.where(rng.random(n) < 0.02, 5, 1)


def experiment(seed, people=20, trials=60, mean=None, log_sd=None, noise=normal):
    """Columns id, x (five values), cond (two levels), load (three) and group (between people), and the outcome y.

    `mean` and `log_sd` are functions of the table and of `own(sd)`, which draws a new effect for each person.
    """
    rng = np.random.default_rng(seed)
    who, trial = np.divmod(np.arange(people * trials), trials)
    data = pd.DataFrame(
        {
            "id": [f"s{each:02}" for each in who],
            "x": trial % 5 - 2.0,
            "cond": np.array(["easy", "hard"])[trial % 2],
            "load": np.array(["high", "low", "mid"])[trial % 3],
            "group": np.array(["old", "young"])[who % 2],
        }
    )

    def own(sd):
        return rng.normal(0, sd, people)[who]

    centre = own(0.5) + (mean(data, own) if mean else 0)
    spread = np.exp(own(0.2) + (log_sd(data, own) if log_sd else 0))
    return data.assign(y=centre + spread * noise(rng, len(data)))


def choices(data, *predictors, **given):
    return psycore.suggest(data, "location_scale", outcome="y", predictors=list(predictors), **given).choices


def default_fit(data, *predictors, **given):
    return psycore.fit_location_scale(data, **choices(data, *predictors, **given))
