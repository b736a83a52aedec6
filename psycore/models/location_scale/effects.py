"""What each predictor does to the mean or the spread, as contrasts that no coding or order changes."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from psycore.core.choices import Label
from psycore.core.results import Test
from psycore.mixed.inference.linear import Inference
from psycore.models.common.round_step import FEW_VALUES, bulk, round_step
from psycore.models.location_scale.clustered import Clustered
from psycore.models.location_scale.estimates import Estimates
from psycore.models.location_scale.layout import Part, SpreadLayout
from psycore.numerics.arrays import Array
from psycore.tables import columns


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
    start: Label
    end: Label

    @property
    def size(self) -> float:
        """Of a number."""
        return float(self.end) - float(self.start)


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
        own = names in sloped and not layout.spec.items
        f, df1, df2, p = _test(fit.solution.inference[part], rows.reshape(-1, rows.shape[-1]), own)
        found.append(Effect(part, names, Test("F", (df1, df2), f), p))
    return found


def _test(inference: Inference, rows: Array, own: bool) -> tuple[float, float, float, float]:
    """F, its two df and p. `own`: the model takes the errors from the participants' own effects."""
    if isinstance(inference, Clustered):
        return inference.pooled_test(rows)
    f, count, df, p = inference.test(rows)
    if own and count > 1:  # Wald's statistic is then Hotelling's T²
        left = max(df - count + 1, 1)
        f, df = f * left / df, left
        p = float(fdtrc(count, df, f))
    return f, count, df, p


def design_rows(layout: SpreadLayout, part: Part, settings: Mapping[str, Sequence[Label]]) -> Array:
    """A row for each combination of the settings, averaged over all other predictors."""
    cells = pd.DataFrame(list(itertools.product(*settings.values())), columns=list(settings))
    return layout.equations[part].grid.rows(cells)


def fitted_values(fit: Estimates, part: Part, settings: Mapping[str, Sequence[Label]]) -> pd.DataFrame:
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
    low = float(landmarks(layout, name)[0])
    return RoundStep(name, low, low + round_step(columns.numbers(layout.frame[name])))


def step_rows(
    layout: SpreadLayout, part: Part, step: RoundStep, at: Mapping[str, Sequence[Label]] | None = None
) -> Array:
    """The contrast of a step, for each combination of `at`."""
    start, end = np.split(design_rows(layout, part, {step.name: [step.start, step.end], **(at or {})}), 2)
    return end - start


def landmarks(layout: SpreadLayout, name: str) -> list[Label]:
    """The levels of a factor; a low, a middle and a high value of a number."""
    if levels := layout.levels(name):
        return list(levels)
    values = columns.numbers(layout.frame[name])
    distinct = np.unique(values)
    if len(distinct) <= FEW_VALUES:
        return distinct[[0, len(distinct) // 2, -1]].tolist()
    low, high = bulk(values)
    digits = 1 - math.floor(math.log10(high - low))
    return [round(float(value), digits) + 0.0 for value in (low, (low + high) / 2, high)]


def _spanning(layout: SpreadLayout, part: Part, name: str, effect: tuple[str, ...]) -> list[Label]:
    """Just enough values to show all that the equation lets a predictor do in an effect."""
    if levels := layout.levels(name):
        return list(levels)
    degree = max(product.count(name) for product in layout.equations[part].products if set(product) >= set(effect))
    values = columns.numbers(layout.frame[name])
    return np.linspace(values.min(), values.max(), degree + 1).tolist()


def _names(product: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(set(product)))
