"""A regression's findings as contrasts that any family or transformation can answer, in the outcome's own units."""

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.mixed.inference import means
from psycore.mixed.inference.effects import Predictions
from psycore.models.common.forks import (
    LINKED,
    Answered,
    Pair,
    Target,
    contrast_name,
    effect_title,
    pair_name,
    widest,
)
from psycore.models.common.round_step import middle_half
from psycore.models.regression.effects import RegressionEffect, effects
from psycore.models.regression.findings import Wording
from psycore.models.regression.result import RegressionFit
from psycore.present import words


def targets(fit: RegressionFit) -> list[Target]:
    wording, found = Wording(fit, fit.labels), effects(fit)
    each = [_target(wording, effect, wording.finding(effect, found).about) for effect in found]
    if any(effect.parameter in (None, fit.problem.first.parameter.name) for effect in found):
        return each
    overall, subject = wording.overall(), wording.subject(None)
    cells = fit.cell_means(pd.DataFrame(index=[0]), "response")
    even = 0 if cells.bend is None else 0.5
    null = None if overall.test is None else even
    return [Target(about=overall.about, title=subject, axis=subject, unit=wording.unit(None), null=null), *each]


def answer(fit: RegressionFit, target: Target) -> Answered:
    linked = target.quantity == LINKED
    parameter = None if linked else target.quantity or None
    cells = fit.effects.grid.cells([], target.settings) if target.columns else pd.DataFrame(index=[0])
    found = fit.cell_means(cells, "link" if linked else "response", parameter)
    if not target.columns:
        overall = Answered.of(means.means_table(found, cells).iloc[0])
        # Zero on a bent scale is not zero in the outcome's units, so there the interval must speak.
        return overall._replace(p=np.nan) if found.bend and target.null == 0 else overall
    if len(target.columns) == 1:
        given = Answered.of(means.differences(found, np.array([1]), np.array([0])).iloc[0], target.per)
    else:
        given = Answered.of(means.weighted(found, target.weights(cells)[None]).iloc[0], target.per * _slope(found))
    return given._replace(p=_joint_p(fit, target, parameter)) if target.joint else given


def _slope(cells: Predictions) -> float:
    """An interaction is tested on the model's scale. The cells' mean slope takes it to the outcome's, test and all."""
    if not cells.bend:
        return 1
    step, every = means.SLOPE_STEP * np.nanmax(cells.inference.errors(cells.rows)), np.arange(len(cells.centre))
    return float(np.mean(cells.bend(cells.centre + step, every) - cells.bend(cells.centre - step, every)) / (2 * step))


def _joint_p(fit: RegressionFit, target: Target, parameter: str | None) -> float:
    for effect in effects(fit):
        if (set(effect.columns), effect.parameter) == (set(target.columns), parameter):
            return effect.test.p
    raise InputError("This model has no single test of that effect.")


def _target(wording: Wording, effect: RegressionEffect, about: str) -> Target:
    fit, labels, grid = wording.fit, wording.labels, wording.fit.effects.grid
    settings = [
        grid.settings(name) if name in grid.factors else list(middle_half(grid.numbers[name]))
        for name in effect.columns
    ]
    cells = grid.cells([], dict(zip(effect.columns, settings, strict=True)))
    pairs = widest(settings, fit.cell_means(cells, "response", effect.parameter).centre)
    sizes = [step.size for step in effect.steps] or [None] * len(pairs)

    def named(column: str, pair: Pair, size: float | None) -> str:
        if column in grid.factors:
            return pair_name(column, pair, labels)
        if size:
            return wording.for_each(column, size)
        low, high = (words.number(float(value)) for value in pair)
        return f"from {labels.column(column)} = {low} to {labels.amount(column, high)}"

    subject = wording.subject(effect.parameter)
    contrast = contrast_name([named(*each) for each in zip(effect.columns, pairs, sizes, strict=True)])
    per = [size / (float(high) - float(low)) for (low, high), size in zip(pairs, sizes, strict=True) if size]
    return Target(
        about=about,
        title=effect_title(effect.columns, subject, labels),
        axis=f"{subject.removeprefix('the ')}: {contrast}",
        unit=wording.unit(effect.parameter),
        quantity=effect.parameter or "",
        columns=effect.columns,
        pairs=pairs,
        per=float(np.prod(per)),
        joint=effect.shown is None,
    )
