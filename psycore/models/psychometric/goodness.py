"""Whether a curve fits: deviance, residuals, and the choice of sigmoid."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from psycore.models.psychometric.counts import Counts, Trials
from psycore.models.psychometric.curve import Form
from psycore.models.psychometric.observer import Curve, saturated
from psycore.models.psychometric.optimum import Criterion, fit_curves, refit, simulated_counts
from psycore.models.psychometric.sigmoids import SIGMOIDS
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array

SIMULATIONS = 999
FOLDS = (slice(0, None, 2), slice(1, None, 2))  # alternate levels


def deviance_residuals(k: Array, n: Array, expected: Array) -> Array:
    expected = np.clip(expected, 1e-300, 1 - 1e-16)
    deviance = 2 * (saturated(k, n) - k * np.log(expected) - (n - k) * np.log1p(-expected))
    return np.sign(k - n * expected) * np.sqrt(np.maximum(deviance, 0))


def level_residuals(curve: Curve) -> list[dict[str, float]]:
    _, x, k, n, *_ = curve.counts
    fitted = curve.proportion(x)
    values = zip(x, k, n, fitted, deviance_residuals(k, n, fitted), strict=True)
    return [dict(zip(("level", "k", "n", "fitted", "residual"), row, strict=True)) for row in values]


def deviance_test(curve: Curve) -> dict[str, float]:
    """How often an observer who follows the maximum-likelihood curve, refitted, deviates as much as this one."""
    counts, (chi2, df) = curve.counts, curve.dispersion
    deviance = max(2 * (saturated(counts.k, counts.n).sum() - curve.peak), 0)
    p = np.nan
    if np.isfinite(curve.peak):
        k = simulated_counts(curve.form, counts, curve.best, SIMULATIONS, curve.spec.seed)
        simulated = 2 * (
            saturated(k, counts.n[:, None]).sum(axis=0) + refit(Criterion(curve.form), counts, k, curve.best).loss
        )
        p = (1 + np.count_nonzero(simulated >= deviance - 1e-3)) / (1 + SIMULATIONS)
    return {"deviance": deviance, "p": p, "dispersion": chi2 / df}


def in_order(members: Sequence[Curve], trials: Trials) -> list[tuple[Array, Array, Array]]:
    """Each curve's k, n and fitted proportion, in the order of the rows."""
    rows = np.split(np.argsort(trials.curve, kind="stable"), np.cumsum(np.bincount(trials.curve))[:-1])
    return [
        (trials.k[own], trials.n[own], curve.proportion(trials.x[own]))
        for curve, own in zip(members, rows, strict=True)
    ]


def drift(members: Sequence[Curve], trials: Trials) -> list[dict[str, float]]:
    """A score test for a trend in the residuals over the rows' order, as learning or fatigue would leave."""
    found = []
    for k, n, fitted in in_order(members, trials):
        variance, order = n * fitted * (1 - fitted), np.arange(len(k), dtype=float)
        with np.errstate(all="ignore"):
            order -= variance @ order / variance.sum()
            z = order @ (k - n * fitted) / np.sqrt(variance @ order**2)
        found.append({"drift z": z, "drift p": 2 * ndtr(-abs(z))})
    return found


def held_out(criterion: Criterion, curves: Sequence[Counts]) -> Array:
    """Each curve's loss on alternate levels when it is fitted to the others; NaN where a fold has too few."""
    loss = np.full(len(curves), np.nan)
    enough = [index for index, counts in enumerate(curves) if len(counts.x) // 2 >= 2 + len(criterion.form.free)]
    loss[enough] = 0
    for train, test in (FOLDS, FOLDS[::-1]):
        fitted = fit_curves(criterion, [curves[index].only(train) for index in enough])
        for index, parameters in zip(enough, fitted.parameters.T, strict=True):
            rest = curves[index].only(test)
            loss[index] += criterion.losses(*criterion.form.chances(parameters, rest.t), rest.k, rest.n).sum()
    return loss


def compare_sigmoids(curves: Sequence[Counts], spec: CurveSpec) -> pd.DataFrame:
    rows = {}
    perfect = np.array([saturated(counts.k, counts.n).sum() for counts in curves])
    for name, sigmoid in SIGMOIDS.items():
        log = spec.axis == "log" or name == "weibull"
        if (name == "gumbel" and log) or (log and any(c.x[0] < 0 or np.count_nonzero(c.x) < 2 for c in curves)):
            continue
        criterion = Criterion(replace(Form.of(spec), sigmoid=sigmoid))
        moved = [counts.on_axis(log) for counts in curves]
        value = -fit_curves(criterion, moved).loss.sum()
        deviances = pd.Series(2 * (held_out(criterion, moved) + perfect))
        rows[name] = value, 2 * (len(curves) * (2 + len(criterion.form.free)) - value), deviances.sum(min_count=1)
    table = pd.DataFrame.from_dict(rows, "index", columns=["log_likelihood", "AIC", "cv_deviance"]).rename_axis(
        "sigmoid"
    )
    return table.assign(delta_AIC=table["AIC"] - table["AIC"].min()).sort_values("AIC")
