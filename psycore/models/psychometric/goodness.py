"""Whether a curve fits: deviance, residuals, and the choice of sigmoid."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from msgspec.structs import replace
from scipy.special import ndtr

from psycore.models.psychometric.counts import CurveTrials, Tally
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.observer import Curve, saturated
from psycore.models.psychometric.optimum import Criterion, binomial_loss, fit_curves, refit, simulated_counts
from psycore.models.psychometric.sigmoids import SIGMOIDS
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array
from psycore.present import kinds

SIMULATIONS = 999
SAME_DEVIANCE = 1e-3  # refits are rough, and a tie counts as a deviance as large


def deviance_residuals(k: Array, n: Array, expected: Array) -> Array:
    deviance = 2 * (saturated(k, n) + binomial_loss(expected, np.maximum(1 - expected, np.spacing(0.5)), k, n))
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
        p = (1 + np.count_nonzero(simulated >= deviance - SAME_DEVIANCE)) / (1 + SIMULATIONS)
    return {"deviance": deviance, "p": p, "dispersion": chi2 / df}


def in_order(members: Sequence[Curve], trials: CurveTrials) -> list[tuple[Array, Array, Array]]:
    """Each curve's k, n and fitted proportion, in the order of the rows."""
    rows = np.split(np.argsort(trials.curve, kind="stable"), np.cumsum(np.bincount(trials.curve))[:-1])
    return [
        (trials.k[own], trials.n[own], curve.proportion(trials.x[own]))
        for curve, own in zip(members, rows, strict=True)
    ]


def drift(members: Sequence[Curve], trials: CurveTrials) -> list[dict[str, float]]:
    """A score test for a trend in the residuals over the rows' order, as learning or fatigue would leave."""
    found = []
    for k, n, fitted in in_order(members, trials):
        variance, order = n * fitted * (1 - fitted), np.arange(len(k), dtype=float)
        with np.errstate(all="ignore"):
            order -= variance @ order / variance.sum()
            z = order @ (k - n * fitted) / np.sqrt(variance @ order**2)
        found.append({"drift z": z, "drift p": 2 * ndtr(-abs(z))})
    return found


def compare_sigmoids(members: Sequence[Curve], spec: CurveSpec) -> pd.DataFrame:
    """For a bell or a window: the bell, and a window with each sigmoid as its sides."""
    members = [curve for curve in members if np.isfinite(curve.peak)]
    can_be_logged = all(c.counts.x[0] >= 0 and np.count_nonzero(c.counts.x) > 1 for c in members)
    kind = "sigmoid" if spec.form == "sigmoid" else "window"
    rivals = {name: replace(spec, form=kind, sigmoid=name) for name in SIGMOIDS}
    if kind == "window":
        rivals = {f"window, {name}": rival for name, rival in rivals.items()} | {"bell": replace(spec, form="bell")}
    rows = {}
    for name, rival in rivals.items():
        log = spec.axis == "log" or rival.sigmoid == "weibull"
        if (rival.sigmoid == "gumbel" and log) or (log and not can_be_logged):  # the first would be the Weibull again
            continue
        value = deviance = 0.0
        for way in {curve.form.upside_down for curve in members}:
            criterion = Criterion(CurveForm.of(rival, way))
            moved = [curve.counts.on_axis(log) for curve in members if curve.form.upside_down == way]
            value -= fit_curves(criterion, moved).loss.sum()
            deviance += _held_out_deviance(criterion, moved, spec.seed)
        rows[name] = value, 2 * (len(members) * CurveForm.of(rival).estimated - value), deviance
    table = pd.DataFrame.from_dict(rows, "index", columns=["log_likelihood", "AIC", "cv_deviance"])
    table = table.rename_axis("sigmoid").assign(delta_AIC=table["AIC"] - table["AIC"].min()).sort_values("AIC")
    return kinds.typed(table, index=kinds.LABEL.headed("Shape"))


def _held_out_deviance(criterion: Criterion, curves: Sequence[Tally], seed: int) -> float:
    """Of each half of the trials, under the curve of the other half. Every shape gets the same halves.

    Half the trials often fit a steep curve without lapses, under which one later slip has a probability such as
    1e-300. That says nothing about the shape, so no response counts as rarer than half a trial among those fitted.
    """
    halves = [pair for counts in curves if (pair := _halves(counts, seed))]
    fitted, scored = ([pair[side] for pair in halves] + [pair[1 - side] for pair in halves] for side in (0, 1))
    total = 0.0 if halves else np.nan
    for parameters, seen, rest in zip(fit_curves(criterion, fitted).parameters.T, fitted, scored, strict=True):
        rarest = 0.5 / seen.n.sum()
        hit = np.clip(criterion.form.chances(parameters, rest.t)[0], rarest, 1 - rarest)
        total += 2 * np.sum(saturated(rest.k, rest.n) + binomial_loss(hit, 1 - hit, rest.k, rest.n))
    return total


def _halves(counts: Tally, seed: int) -> tuple[Tally, Tally] | None:
    """Each level's trials dealt at random into two, with the odd ones going to each in turn."""
    k, n = counts.k.astype(int), counts.n.astype(int)
    size = np.diff(np.cumsum(n) // 2, prepend=0)
    yes = np.random.default_rng([seed, k.sum(), n.sum()]).hypergeometric(k, n - k, size)
    first, second = (
        counts._replace(k=part.astype(float), n=total.astype(float)).only(total > 0)
        for part, total in ((yes, size), (k - yes, n - size))
    )
    return (first, second) if min(np.count_nonzero(half.x) for half in (first, second)) > 1 else None
