"""Data from the location–scale model, with the truth attached."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from psycore.core.errors import InputError
from psycore.models.location_scale.spec import LocationScaleSpec

MOST_ROWS = 5_000_000
INTERVALS = np.array([400, 600, 800, 1000, 1200])  # ms
ROUNDING = 1e-10  # of an eigenvalue, which is zero where a correlation is perfect


def simulate_location_scale(
    n_groups: int = 24,
    observations_per_group: int = 10,
    seed: int = 42,
    *,
    mean: Sequence[float] = (0.0, 0.6),
    scale: Sequence[float] = (-0.2, 0.3),
    sds: Sequence[float] = (0.5, 0.25, 0.2),
    correlations: ArrayLike = 0.2,
) -> pd.DataFrame:
    """Columns participant, x (standard normal) and outcome; the truth is in attrs["known_truth"].

    mean, scale: the intercept and the slope on x of the mean and of the log-SD.
    sds: of the location intercept, (location slope,) log-scale intercept and log-scale slope.
    correlations: their matrix, or one number for every pair.
    """
    if n_groups < 1 or observations_per_group < 1 or n_groups * observations_per_group > MOST_ROWS:
        raise InputError(f"A simulation needs at least one group and one row, and at most {MOST_ROWS:,} rows in all.")
    sd, k = np.asarray(sds, float), len(sds)
    if (
        k not in (3, 4)
        or (sd < 0).any()
        or len(mean) != 2
        or len(scale) != 2
        or np.shape(correlations) not in ((), (k, k))
    ):
        raise InputError(
            "Give two numbers each for mean and scale, three or four SDs of at least 0, and their correlations."
        )
    correlation = np.where(np.eye(k, dtype=bool), 1.0, correlations)
    values, axes = np.linalg.eigh(correlation)
    if values[0] < -ROUNDING or not np.allclose(correlation, correlation.T):
        raise InputError("These correlations cannot all hold at once. Move them towards zero.")
    rng = np.random.default_rng(seed)
    effects = rng.standard_normal((n_groups, k)) @ (axes * np.sqrt(values.clip(0)) @ axes.T) * sd
    x, noise = rng.standard_normal((2, n_groups, observations_per_group))
    centre = mean[0] + effects[:, :1] + (mean[1] + (k == 4) * effects[:, 1:2]) * x
    log_sd = scale[0] + effects[:, -2:-1] + (scale[1] + effects[:, -1:]) * x
    labels = [f"P{index + 1:0{max(3, len(str(n_groups)))}}" for index in range(n_groups)]
    data = pd.DataFrame(
        {
            "participant": np.repeat(labels, observations_per_group),
            "x": x.ravel(),
            "outcome": (centre + np.exp(log_sd) * noise).ravel(),
        }
    )
    slope = ["location slope"] if k == 4 else []
    data.attrs["known_truth"] = {
        "mean": {"Intercept": mean[0], "x": mean[1]},
        "scale": {"Intercept": scale[0], "x": scale[1]},
        "effects": ["location intercept", *slope, "log-scale intercept", "log-scale slope"],
        "sds": sd.tolist(),
        "correlations": correlation.tolist(),
        "covariance": (correlation * np.outer(sd, sd)).tolist(),
        "seed": seed,
    }
    return data


def simulate_timing(participants: int = 28, repeats: int = 24, seed: int = 0) -> pd.DataFrame:
    """Columns participant, trial, interval and produced, in ms. Longer intervals are produced less precisely."""
    rng = np.random.default_rng(seed)
    interval = rng.permuted(np.tile(INTERVALS, (participants, repeats)), axis=1)
    offset = interval - INTERVALS.mean()
    means, sds = np.array([[800, 0.8, np.log(80), 0.0011], [60, 0.12, 0.22, 0.0005]])[:, :, None, None]
    middle, slope, log_sd, scale_slope = rng.normal(means, sds, (4, participants, 1))
    produced = rng.normal(middle + slope * offset, np.exp(log_sd + scale_slope * offset))
    return pd.DataFrame(
        {
            "participant": np.repeat([f"P{index + 1:02}" for index in range(participants)], interval.shape[1]),
            "trial": np.tile(np.arange(interval.shape[1]) + 1, participants),
            "interval": interval.ravel(),
            "produced": produced.ravel().round().astype(int),
        }
    )


def true_model(location_slope: bool = False) -> LocationScaleSpec:
    """The model that `simulate_location_scale` draws from."""
    slope = "x" if location_slope else None
    return LocationScaleSpec(
        outcome="outcome", group="participant", mean=("x",), scale=("x",), scale_slope="x", location_slope=slope
    )
