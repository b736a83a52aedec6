"""What each predictor does to the mean or the spread, as contrasts that no coding or order changes."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from psycore.core.results import Test
from psycore.models.location_scale.estimates import Estimates
from psycore.models.location_scale.layout import Part, SpreadLayout
from psycore.numerics.arrays import Array
from psycore.tables import columns

BULK = (0.05, 0.95)  # the quantiles between which a number is described: a stray value must not set the step
FEW_VALUES = 12


class Effect(NamedTuple):
    """All that one predictor, or one interaction, does in one equation. Other predictors are averaged over."""

    part: Part
    names: tuple[str, ...]  # sorted
    test: Test
    p: float

    @property
    def about(self) -> str:
        return f"{'spread' if self.part == 'scale' else 'mean'}: {':'.join(self.names)}"


class RoundStep(NamedTuple):
    """From one value of a predictor to another."""

    name: str
    start: Any
    end: Any


def effects(fit: Estimates, part: Part) -> list[Effect]:
    """Type III tests: main effects first, those that participants have their own of before the others."""
    layout = fit.layout
    sloped = {_names(product) for product in layout.people.slopes[part]}
    tested = {_names(product) for product in layout.equations[part].products}
    found = []
    for names in sorted(tested, key=lambda names: (len(names), names not in sloped, names)):
        settings = {name: _spanning(layout, part, name, names) for name in names}
        rows = design_rows(layout, part, settings).reshape(*map(len, settings.values()), -1)
        for axis, name in enumerate(names):  # all levels alike, so that not even the df depend on their order
            rows = rows - rows.mean(axis, keepdims=True) if layout.levels(name) else np.diff(rows, axis=axis)
        f, count, df, p = fit.solution.inference[part].test(rows.reshape(-1, rows.shape[-1]))
        if names in sloped and not layout.spec.items and count > 1:
            # The participants' own effects give the errors, so Wald's statistic is Hotelling's T².
            left = max(df - count + 1, 1)
            f, df = f * left / df, left
            p = float(fdtrc(count, df, f))
        found.append(Effect(part, names, Test("F", (count, df), f), p))
    return found


def design_rows(layout: SpreadLayout, part: Part, settings: Mapping[str, Sequence[Any]]) -> Array:
    """A row for each combination of the settings, averaged over all other predictors."""
    cells = pd.DataFrame(list(itertools.product(*settings.values())), columns=list(settings))
    return layout.equations[part].grid.rows(cells)


def fitted_values(fit: Estimates, part: Part, settings: Mapping[str, Sequence[Any]]) -> pd.DataFrame:
    """A typical participant's mean or σ at each combination of the settings, with its interval."""
    rows = design_rows(fit.layout, part, settings)
    table = fit.contrasts(part, rows)[["estimate", "lower", "upper"]]
    with np.errstate(over="ignore"):
        return np.exp(table) if part == "scale" else table


def one_step(fit: Estimates, part: Part, name: str) -> RoundStep | None:
    """The step that tells a predictor's whole effect, if one does. Between two levels it leads to the higher one."""
    layout = fit.layout
    if len(_spanning(layout, part, name, (name,))) > 2:
        return None
    if levels := layout.levels(name):
        step = RoundStep(name, *levels)
        rises = step_rows(layout, part, step)[0] @ fit.solution.coefficients[part] >= 0
        return step if rises else RoundStep(name, step.end, step.start)
    low, _, high = landmarks(layout, name)
    size = 10.0 ** math.floor(math.log10((high - low) * (1 + 1e-9)))  # 0.3 − 0.2 falls just short of 0.1
    return RoundStep(name, low, low + size)


def step_rows(
    layout: SpreadLayout, part: Part, step: RoundStep, at: Mapping[str, Sequence[Any]] | None = None
) -> Array:
    """The contrast of a step, for each combination of `at`."""
    start, end = np.split(design_rows(layout, part, {step.name: [step.start, step.end], **(at or {})}), 2)
    return end - start


def landmarks(layout: SpreadLayout, name: str) -> list[Any]:
    """The levels of a factor; a low, a middle and a high value of a number."""
    if levels := layout.levels(name):
        return list(levels)
    values = columns.numbers(layout.frame[name])
    distinct = np.unique(values)
    low, high = np.quantile(values, BULK)
    if len(distinct) <= FEW_VALUES or low == high:
        return distinct[[0, len(distinct) // 2, -1]].tolist()
    digits = 1 - math.floor(math.log10(high - low))
    return [round(float(value), digits) + 0.0 for value in (low, (low + high) / 2, high)]


def _spanning(layout: SpreadLayout, part: Part, name: str, effect: tuple[str, ...]) -> list[Any]:
    """Just enough values to show all that the equation lets a predictor do in an effect."""
    if levels := layout.levels(name):
        return list(levels)
    degree = max(product.count(name) for product in layout.equations[part].products if set(product) >= set(effect))
    values = columns.numbers(layout.frame[name])
    return np.linspace(values.min(), values.max(), degree + 1).tolist()


def _names(product: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(set(product)))
