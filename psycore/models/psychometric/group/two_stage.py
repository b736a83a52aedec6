"""Pooling in two stages: a random-effects model on the observers' own estimates and their uncertainties."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.core.results import Caution
from psycore.models.psychometric.experiment import Experiment
from psycore.models.psychometric.group.summary import Estimated, GroupResult, contrasts_table, means_table
from psycore.models.psychometric.naming import CurveNames
from psycore.models.psychometric.observer import Curve
from psycore.models.psychometric.quantities import in_ratios
from psycore.numerics.arrays import Z_95, Array, Mask
from psycore.present import kinds, words

HALVINGS = 60  # of the range of τ², which leaves less than its rounding error
# Steps and weak trends stay in, with the weight that their intervals earn: to drop them would select on the slope.
STAY_IN = ("", "step", "steep side", "no trend")


class Pooled(NamedTuple):
    mean: float
    variance: float
    tau2: float
    n: int

    @property
    def estimated(self) -> Estimated:
        return Estimated(self.mean, np.sqrt(self.variance), max(self.n - 1, 1), self.n)


def pool(values: Array, variances: Array) -> Pooled:
    """Paule and Mandel's τ², at which the weighted squares equal their df, so Hartung and Knapp's t needs no factor."""
    if len(values) < 2:
        return Pooled(np.nan, np.nan, np.nan, len(values))
    low, high = 0.0, values.var(ddof=1)
    for _ in range(HALVINGS):
        weights = 1 / (variances + (tau2 := (low + high) / 2))
        mean = weights @ values / weights.sum()
        low, high = (tau2, high) if weights @ (values - mean) ** 2 > len(values) - 1 else (low, tau2)
    return Pooled(mean, 1 / weights.sum(), low, len(values))


def analyse(
    experiment: Experiment, members: Sequence[Curve], parameter: str, include_marked: bool, names: CurveNames
) -> GroupResult:
    spec, keys = experiment.spec, experiment.conditions
    ratios = in_ratios(parameter, spec)
    with np.errstate(all="ignore"):
        value, lower, upper = (np.log if ratios else np.positive)([curve.interval(parameter) for curve in members]).T
        variance = ((upper - lower) / (2 * Z_95)) ** 2
    trusted = np.array([include_marked or curve.doubt in STAY_IN for curve in members])
    used = np.isfinite(value + variance) & (variance > 0) & trusted
    scores = pd.DataFrame({"value": value, "variance": variance}, index=experiment.person)
    parts = [scores[used & (experiment.condition == place)] for place in range(len(keys))]
    pooled = [pool(*part.to_numpy().T) for part in parts]

    centre, _, tau2, _ = np.array(pooled)[experiment.condition].T
    shrunk = np.where(used, centre + tau2 / (tau2 + np.where(used, variance, 1)) * (value - centre), np.nan)
    means = means_table(parameter, spec, spec.conditions, dict(zip(keys, (p.estimated for p in pooled), strict=True)))
    changes = [_contrast(a, b) for a, b in itertools.combinations(parts, 2)]
    return GroupResult(
        parameter,
        ratios,
        spec.conditions,
        keys,
        kinds.typed(means.assign(tau=np.sqrt([each.tau2 for each in pooled]))),
        contrasts_table(parameter, spec, keys, changes),
        (),
        np.exp(shrunk) if ratios else shrunk,
        used,
        tuple(_cautions(members, used, names)),
    )


def _contrast(a: pd.DataFrame, b: pd.DataFrame) -> tuple[Estimated, bool]:
    """From each observer's own difference if most took part in both conditions; otherwise as Welch's test does."""
    both = a.index.intersection(b.index)
    if len(both) >= max(2, min(len(a), len(b)) / 2):
        first, first_variance = a.loc[both].to_numpy().T
        second, second_variance = b.loc[both].to_numpy().T
        return pool(second - first, first_variance + second_variance).estimated, True
    one, other = (pool(*part.drop(both).to_numpy().T) for part in (a, b))
    variance = one.variance + other.variance
    df = variance**2 / sum(part.variance**2 / max(part.n - 1, 1) for part in (one, other))
    return Estimated(other.mean - one.mean, np.sqrt(variance), df, one.n + other.n), False


def _cautions(members: Sequence[Curve], used: Mask, names: CurveNames) -> Iterator[Caution]:
    marked = np.array([bool(curve.flag) for curve in members])
    fates = {"left out of the group result": ~used, "included in the group result although marked": used & marked}
    for what, which in fates.items():
        if who := [names.curve(curve.counts) for curve in itertools.compress(members, which)]:
            yield Caution("group_members", f"{words.count(len(who), 'curve')} {what}: {names.listing(who)}.")
