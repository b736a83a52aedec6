"""Fitting every observer's own curve, and the doubts about them."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import chdtrc, chdtri

from psycore.core import progress
from psycore.core.results import Caution
from psycore.models.psychometric.counts import BLANK, Tally
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.naming import CurveNames
from psycore.models.psychometric.observer import DOUBTS, OVERDISPERSED, Curve
from psycore.models.psychometric.optimum import Criterion, fit_curves, limits
from psycore.models.psychometric.priors import PRIORS
from psycore.models.psychometric.screening import Screening
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array

MARGIN = 0.01  # of log-likelihood, by which a curve must beat a step and a constant to be identified
ON_A_SIDE = 0.002  # a level at which an edge is closer than this to 0 or 1 says next to nothing about its slope
MOST_KEPT = 100  # with more curves, their draws (a quarter of a megabyte each) are made again when they are needed


def fit_observers(tallies: Sequence[Tally], spec: CurveSpec, screening: Screening) -> tuple[Curve, ...]:
    """Maximum likelihood comes first under every method: it judges whether a curve is identified."""
    directions = screening.directions
    upside_down = (directions < 0) & (spec.form != "sigmoid")
    curves: dict[int, Curve] = {}
    for way in np.unique(upside_down).tolist():
        places = np.flatnonzero(upside_down == way).tolist()
        curves |= zip(places, _optima([tallies[place] for place in places], CurveForm.of(spec, way), spec), strict=True)
    for place, reason in enumerate(screening.reasons):
        progress.report(place / len(tallies), "Fitting each observer")
        curves[place].reversed = reason == "reversed"
        curves[place].direction = directions[place]
        curves[place].keeps_draws = len(tallies) <= MOST_KEPT
        curves[place].judged()
    return tuple(curves[place] for place in range(len(tallies)))


def _optima(tallies: list[Tally], form: CurveForm, spec: CurveSpec) -> Iterator[Curve]:
    usable = [np.count_nonzero(counts.t > BLANK) > 1 for counts in tallies]
    chosen = [counts for counts, use in zip(tallies, usable, strict=True) if use]
    best = fit_curves(Criterion(form), chosen)
    point = fit_curves(Criterion(form, squares=True), chosen) if spec.method == "least-squares" else best
    no_trend = 3.0 if form.edges == 1 else chdtri(4, 0.05) / 2  # half the 95% point of χ², with 2 df for each edge
    for counts, use, index in zip(tallies, usable, np.cumsum(usable) - 1, strict=True):
        if not use:
            nothing = np.full(form.size, np.nan)
            yield Curve(counts, spec, form, nothing, nothing, np.nan, "few levels")
            continue
        constant, step = limits(form, counts)
        if form.kind != "sigmoid":
            step = -np.inf
        peak = -best.loss[index]
        doubts = {
            "flat": peak - constant <= MARGIN,
            "step": peak - step <= MARGIN,
            "few levels": len(counts.x) < form.estimated and spec.method != "bayes",
            "steep side": form.kind != "sigmoid" and _has_steep_side(form, best.parameters[:, index], counts),
            "not converged": not point.converged[index] and spec.method != "bayes",
            "no trend": peak - constant < no_trend,
        }
        doubt = next((name for name, found in doubts.items() if found), "")
        fitted = best.parameters[:, index], point.parameters[:, index]
        yield Curve(counts, spec, form, *fitted, max(peak, constant, step), doubt)


def _has_steep_side(form: CurveForm, parameters: Array, counts: Tally) -> bool:
    nearest = [np.minimum(*form.sigmoid.tails(z)) for z in form.z(parameters, counts.t)]
    return any(np.count_nonzero(edge > ON_A_SIDE) < 2 for edge in nearest)


def doubts_about(members: Sequence[Curve], spec: CurveSpec, names: CurveNames) -> Iterator[Caution]:
    for doubt, meaning in DOUBTS.items():
        if marked := [names.curve(curve.counts) for curve in members if curve.doubt == doubt]:
            who = "The curve is marked" if len(members) == 1 else f"Marked ({names.listing(marked)})"
            yield Caution(doubt.replace(" ", "_"), f"{who}: {meaning}")
    if spec.method != "bayes" and (noisy := [names.curve(curve.counts) for curve in members if curve.overdispersed]):
        yield Caution(
            "overdispersion",
            f"Responses scatter more than binomial ones would ({names.listing(noisy)}), so bootstrap intervals are "
            "too narrow. The Bayesian method allows for that.",
        )
    if spec.method == "bayes" and spec.overdispersion == "mild" and _exceed(members, PRIORS[spec.prior].usual_eta):
        yield Caution(
            "overdispersion",
            "Responses scatter far more than binomial ones would. The intervals allow for some of that, but their "
            "prior expects less, so they are a little too narrow. Set the expected overdispersion to strong.",
        )


def _exceed(members: Sequence[Curve], eta: float) -> bool:
    """Whether all curves together reject this η, at which Pearson's χ² is 1 + (n − 1) η² times its df."""
    tested = [curve for curve in members if np.isfinite(curve.dispersion[0])]
    chi2 = sum(curve.dispersion[0] / (1 + (curve.counts.n.mean() - 1) * eta**2) for curve in tested)
    return bool(tested) and bool(chdtrc(sum(curve.dispersion[1] for curve in tested), chi2) < OVERDISPERSED)
