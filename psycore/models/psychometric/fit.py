"""Fitting psychometric curves."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from psycore.core import progress
from psycore.core.choices import validated
from psycore.core.errors import InputError
from psycore.core.results import Caution
from psycore.models.psychometric.counts import BLANK, Counts, read_trials, settled
from psycore.models.psychometric.curve import Form
from psycore.models.psychometric.observer import FLAGS, Curve
from psycore.models.psychometric.optimum import Criterion, fit_curves, limits
from psycore.models.psychometric.result import PsychometricFit
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array
from psycore.present import words
from psycore.tables import columns

MARGIN = 0.01  # of log-likelihood, by which a curve must beat a step and a constant to be identified
NO_TREND = 3.0  # half the 95% point of χ² with 2 df


def fit_psychometric(data: pd.DataFrame, stimulus: str, response: str, **choices: Any) -> PsychometricFit:
    """Fit a curve to each combination of the columns `by`.

    positive: the response that counts; or trials: the column with the number of trials, if `response` holds counts.
    participant: the column of observers, for group results.
    standard: a number or a column, for shifts and Weber fractions.
    sigmoid: "gauss", "logistic", "weibull", "gumbel", "reverse-gumbel" or "cauchy". axis: "linear" or "log".
    guess, lapse: a number or "free"; guess="lapse" ties them.
    method: "bayes", "ml" or "least-squares". max_guess, max_lapse: bounds for the last two.
    overdispersion: "mild" or "strong", the Bayesian prior for an unsteady observer.
    proportion: where the threshold is read. resamples, seed: of the intervals.
    """
    return fit(data, validated({"stimulus": stimulus, "response": response, **choices}, CurveSpec, "these choices"))


def fit(data: pd.DataFrame, spec: CurveSpec) -> PsychometricFit:
    source = columns.select(data, spec.columns)
    frame, dropped = columns.complete_rows(source)
    spec = settled(spec, frame)
    form = Form.of(spec)
    if spec.proportion is not None and not form.guess[0] < spec.proportion < 1 - form.lapse[0]:
        raise InputError(
            f"The curve lies between {form.guess[0]:g} and {1 - form.lapse[0]:g}, "
            f"so it never reaches {spec.proportion:g}."
        )
    trials, all_counts = read_trials(frame, spec)
    members = list(_fit_each(all_counts, form, spec))
    bare = PsychometricFit(
        spec=spec,
        source=source,
        n_obs=len(frame),
        converged=not any(curve.flag == "not converged" for curve in members),
        cautions=(),
        trials=trials,
        members=tuple(members),
    )
    return replace(bare, cautions=(*_cautions(bare), *dropped))


def _fit_each(all_counts: list[Counts], form: Form, spec: CurveSpec) -> Iterator[Curve]:
    """Maximum likelihood comes first under every method: it gives the direction, and judges identification."""
    usable = [np.count_nonzero(counts.t > BLANK) > 1 for counts in all_counts]
    chosen = [counts for counts, use in zip(all_counts, usable, strict=True) if use]
    best = fit_curves(Criterion(form), chosen)
    point = fit_curves(Criterion(form, squares=True), chosen) if spec.method == "least-squares" else best
    for done, (counts, use, index) in enumerate(zip(all_counts, usable, np.cumsum(usable) - 1, strict=True)):
        progress.report(done / len(all_counts), "Fitting curves")
        nothing: Array = np.full(4, np.nan)
        if not use:
            yield Curve(counts, spec, nothing, nothing, np.nan, "few levels")
            continue
        (constant, step), peak = limits(form, counts), -best.loss[index]
        doubts = {
            "flat": peak - constant <= MARGIN,
            "step": peak - step <= MARGIN,
            "few levels": len(counts.x) < 2 + len(form.free) and spec.method != "bayes",
            "not converged": not point.converged[index] and spec.method != "bayes",
            "no trend": peak - constant < NO_TREND,
        }
        flag = next((name for name, found in doubts.items() if found), "")
        yield Curve(
            counts, spec, best.parameters[:, index], point.parameters[:, index], max(peak, constant, step), flag
        ).judged()


def _cautions(fit: PsychometricFit) -> Iterator[Caution]:
    for flag, meaning in FLAGS.items():
        if names := [curve.name for curve in fit.members if curve.flag == flag]:
            who = "The curve is marked" if len(fit.members) == 1 else f"Marked ({words.listing(names)})"
            yield Caution(flag.replace(" ", "_"), f"{who}: {meaning}")
    if fit.spec.method != "bayes" and (noisy := [curve.name for curve in fit.members if curve.overdispersed]):
        yield Caution(
            "overdispersion",
            f"Responses scatter more than binomial ones would ({words.listing(noisy)}), so bootstrap intervals are "
            "too narrow. The Bayesian method allows for that.",
        )
    if fit.spec.method == "bayes" and fit.spec.overdispersion == "mild" and _strongly_overdispersed(fit.members):
        yield Caution(
            "overdispersion",
            "Responses scatter far more than binomial ones would. The intervals allow for some of that, but their "
            "prior expects little, so they are a little too narrow. Set the expected overdispersion to strong.",
        )


def _strongly_overdispersed(members: Iterable[Curve]) -> bool:
    """Whether all curves together reject η = 0.1, at which Pearson's χ² is 1 + (n − 1) η² times its df."""
    tested = [curve for curve in members if np.isfinite(curve.dispersion[0])]
    chi2 = sum(curve.dispersion[0] / (1 + (curve.counts.n.mean() - 1) * 0.1**2) for curve in tested)
    return bool(tested) and bool(chdtrc(sum(curve.dispersion[1] for curve in tested), chi2) < 0.01)
