"""Which predictor goes where in a chart, and which rows belong to each place."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.formula.parser import columns_in
from psycore.models.regression.result import RegressionFit
from psycore.numerics.arrays import Array, Index
from psycore.present import charts, theme, words
from psycore.tables import columns

MOST_LINES = 12  # in colours of their own
MOST_BY = 40  # levels within which another predictor's effect is listed
MOST_PANELS = 8
STRAIGHT = 1e-6  # slopes that differ by less are the same but for rounding
BINS = 10
DODGE = 0.5  # the room that the lines share at one level of a factor


class ChartLayout(NamedTuple):
    x: str
    split: str | None = None  # has a colour for each of its settings
    panel: str | None = None

    @property
    def conditions(self) -> list[str]:
        return [name for name in (self.panel, self.split) if name]


class ShownValues(NamedTuple):
    """A factor's levels, or a few values of a number, in the order in which they are shown."""

    name: str | None
    looks: list[theme.Look]
    codes: Index  # of the fitted rows. A number's rows go with the nearest value

    def cell(self, place: int) -> dict[str, object]:
        return {self.name: self.looks[place].value} if self.name else {}

    def dodge(self, place: int) -> float:
        return (place - (len(self.looks) - 1) / 2) * DODGE / len(self.looks)


def predictors(fit: RegressionFit, parameter: str | None = None) -> list[str]:
    return (fit.effects.part(parameter).grid if parameter else fit.effects.grid).names


def is_factor(fit: RegressionFit, name: str) -> bool:
    return name in fit.effects.grid.factors


def with_few_settings(fit: RegressionFit, most: int, *taken: str | None) -> list[str]:
    return [name for name in predictors(fit) if name not in taken and len(fit.effects.grid.settings(name)) <= most]


def usual_layout(fit: RegressionFit) -> ChartLayout | None:
    """Along the first predictor, or along a number whose slope that one changes."""
    if not (names := predictors(fit)):
        return None
    numbers = [name for name in names if not is_factor(fit, name) or _is_a_series(fit, name, names[0])]
    x = next((name for name in numbers if interact(fit, name, names[0])), names[0])
    return ChartLayout(x, usual_split(fit, x))


def _is_a_series(fit: RegressionFit, name: str, first: str) -> bool:
    """Numbered levels, such as six weeks, that would make more lines than the first predictor has points."""
    grid = fit.effects.grid
    more = is_factor(fit, first) and len(grid.settings(name)) > len(grid.settings(first))
    return more and columns.is_number(fit.problem.frame[name])


def usual_split(fit: RegressionFit, x: str) -> str | None:
    return next((name for name in with_few_settings(fit, len(theme.PALETTE), x) if is_factor(fit, name)), None)


def is_curved(fit: RegressionFit, name: str) -> bool:
    """Whether the model reads a number through a function other than a change of origin or unit."""
    values = fit.effects.grid.numbers[name]
    slopes = fit.effects.grid.slope_rows(pd.DataFrame({name: [values.mean(), values.max()]}), name)
    return not np.allclose(slopes[0], slopes[1], rtol=STRAIGHT, atol=STRAIGHT * np.abs(slopes).max())


def interact(fit: RegressionFit, *names: str, parameter: str | None = None) -> bool:
    """Whether some term holds all these columns."""
    grid = fit.effects.part(parameter).grid if parameter else fit.effects.grid
    terms = (term for design in grid.designs for term in design.terms)
    return any(set(names) <= {name for part in term for name in columns_in(part.variable.node)} for term in terms)


def settings(fit: RegressionFit, name: str | None) -> ShownValues:
    grid = fit.effects.grid
    if name is None:
        return ShownValues(None, [theme.UNGROUPED], np.zeros(fit.n_obs, np.intp))
    if factor := grid.factors.get(name):
        looks = theme.looks(fit.labels, name, factor.levels or ())
        places = {look.value: place for place, look in enumerate(looks)}
        return ShownValues(
            name, looks, np.array([places[level] for level in factor.levels or ()])[grid.source.fitted[factor]]
        )
    values = np.array(grid.settings(name), float)
    looks = [
        theme.Look(value, fit.labels.amount(name, words.as_typed(float(f"{value:.4g}"))), theme.colour(place))
        for place, value in enumerate(values)
    ]
    return ShownValues(name, looks, np.searchsorted((values[1:] + values[:-1]) / 2, grid.numbers[name]))


def places(fit: RegressionFit, x: str, most: int = charts.MOST_BINS, bins: int = BINS) -> tuple[Array, Index]:
    """Where along the axis the rows are summed up, and each row's place. Many values are put in bins of equal size."""
    if is_factor(fit, x):
        levels = settings(fit, x)
        return np.arange(len(levels.looks)), levels.codes
    values = fit.effects.grid.numbers[x]
    codes, distinct = pd.factorize(values, sort=True)
    if len(distinct) > most:
        counts = np.bincount(codes)
        middles = (np.cumsum(counts) - counts / 2) / len(values)
        codes = np.unique((middles * bins).astype(int), return_inverse=True)[1][codes]
    return np.bincount(codes, values) / np.bincount(codes), codes


def x_axis(fit: RegressionFit, x: str) -> theme.Settings:
    return theme.ticks(look.name for look in settings(fit, x).looks) if is_factor(fit, x) else {}


def legend_name(fit: RegressionFit, found: ShownValues, place: int) -> str:
    return f"{fit.labels.column(found.name)}: {found.looks[place].name}" if found.name else ""


def legend_entry(name: str, colour: str = theme.GREY, **style: object) -> theme.Trace:
    """Stands for marks that come in several colours."""
    return theme.points([np.nan], [np.nan], colour, name, **style)
