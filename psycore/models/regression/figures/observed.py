"""The data as a chart sets them beside the model: averaged as the model averages, and in the outcome's own units."""

import numpy as np
import pandas as pd

from psycore.mixed.grouping import Grouping
from psycore.models.regression.effects import transformed
from psycore.models.regression.figures.layout import ChartLayout, places, settings
from psycore.models.regression.measures import in_own_units
from psycore.models.regression.result import RegressionFit
from psycore.numerics.arrays import Array


def rows(fit: RegressionFit, layout: ChartLayout, grouping: Grouping | None = None) -> pd.DataFrame:
    """Each fitted row's panel, line, group, place along the axis and x; its `total`, and what that is `out_of`."""
    y, trials, _ = fit.problem.observed
    total, offset = fit.family.scored(y), fit.problem.first.offset - fit.problem.first.offset.mean()
    if fit.family.link == "log" or fit.family.name == "lognormal":
        trials = trials * np.exp(offset)
    elif fit.family.link == "identity":
        total = total - offset
    middles, place = places(fit, layout.x)
    table = {
        "panel": settings(fit, layout.panel).codes,
        "line": settings(fit, layout.split).codes,
        "group": grouping.block.codes if grouping else 0,
        "place": place,
        "x": fit.effects.grid.numbers.get(layout.x, middles[place]),
        "total": total,
        "out_of": trials,
    }
    return pd.DataFrame(table)[trials > 0]


def means(table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """`x` and `y` in each combination of `by`. Each group counts alike, however many rows it has."""
    each = table.groupby(list(dict.fromkeys([*by, "group"])))[["x", "total", "out_of"]].mean()
    return each.assign(y=each["total"] / each["out_of"]).groupby(by)[["x", "y"]].mean()


def heights(fit: RegressionFit, values: pd.Series | pd.DataFrame) -> Array:
    return in_own_units(fit, values.to_numpy())


def notes(fit: RegressionFit) -> list[str]:
    found = []
    if transformed(fit):
        found.append(f"Means are of {fit.labels.term(fit.problem.outcome.name)}, turned back.")
    if fit.problem.first.offsets and fit.family.link in ("log", "identity"):
        found.append("Data are adjusted to the mean offset.")
    return found
