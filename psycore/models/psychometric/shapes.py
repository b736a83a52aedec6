"""A line, a Gaussian, a Weibull and a polynomial, fitted by least squares to the same proportions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.polynomial import Chebyshev

from psycore.core.choices import validated
from psycore.core.errors import InputError
from psycore.models.psychometric.counts import Tally, keyed
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.experiment import read_experiment
from psycore.models.psychometric.optimum import ERROR_WEIGHT, Criterion, fit_curves
from psycore.models.psychometric.sigmoids import SIGMOIDS
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array
from psycore.present import kinds, words

HIGHEST_DEGREE = 15
USUAL_DEGREE = 7
TITLES = {"linear": "line", "gauss": "Gaussian", "weibull": "Weibull", "polynomial": "polynomial"}
FOLDS = (slice(0, None, 2), slice(1, None, 2))  # alternate levels
ROUNDING = 1e-9  # a proportion may pass 0 or 1 by this much
NO_TERM = 1e-12  # a polynomial's highest coefficient that is only rounding would give it a spurious root


class Candidate(NamedTuple):
    proportion: Callable[[Array], Array]
    pse: float
    cv_sse: float


NOT_FITTED = Candidate(lambda x: np.full_like(x, np.nan), np.nan, np.nan)


@dataclass(frozen=True)
class Candidates:
    curves: Sequence[Tally]
    fitted: dict[str, list[Candidate]]  # for each name, one for each curve

    def table(self, by: Sequence[str]) -> pd.DataFrame:
        keys, rows = [], []
        for index, counts in enumerate(self.curves):
            x = np.linspace(counts.x[0], counts.x[-1], 400) if len(counts.x) else np.full(1, np.nan)
            for name, shapes in self.fitted.items():
                shape = shapes[index]
                sse = np.sum((counts.k / counts.n - shape.proportion(counts.x)) ** 2)
                leaves = np.abs(shape.proportion(x) - 0.5).max() > 0.5 + ROUNDING
                keys.append(counts.key)
                rows.append([name, shape.pse, sse, shape.cv_sse, bool(leaves)])
        table = pd.DataFrame(rows, columns=["shape", "pse", "sse", "cv_sse", "leaves_range"])
        return keyed(keys, by, table, shape=kinds.LABEL.headed("Shape"))


def compare_shapes(
    data: pd.DataFrame,
    stimulus: str,
    response: str,
    *,
    degree: int = USUAL_DEGREE,
    bounded: bool = True,
    **choices: object,
) -> pd.DataFrame:
    """A row a curve and shape: its PSE, squared error, cross-validated error, and whether it leaves [0, 1].

    The folds are alternate levels. The Weibull's guess and lapse are free, within max_guess and max_lapse if
    `bounded`; the Gaussian has neither. positive, trials and by are as for `fit_psychometric`.
    """
    spec = validated({"stimulus": stimulus, "response": response, **choices}, CurveSpec, "these choices")
    experiment = read_experiment(data, spec)
    return fit_shapes(experiment.tallies, experiment.spec, degree, bounded).table(experiment.spec.by)


def fit_shapes(curves: Sequence[Tally], spec: CurveSpec, degree: int, bounded: bool) -> Candidates:
    if degree not in range(1, HIGHEST_DEGREE + 1):
        raise InputError(f"The polynomial's degree must be a whole number from 1 to {HIGHEST_DEGREE}, not {degree!r}.")
    guess, lapse = ((0, spec.max_guess), (0, spec.max_lapse)) if bounded else ((-np.inf, np.inf),) * 2
    fitted = {
        "linear": [polynomial(counts, 1) for counts in curves],
        "gauss": _sigmoids(CurveForm(SIGMOIDS["gauss"], (0, 0), (0, 0)), [counts.on_axis(False) for counts in curves]),
        "weibull": _sigmoids(CurveForm(SIGMOIDS["weibull"], guess, lapse), [counts.on_axis(True) for counts in curves]),
        "polynomial": [polynomial(counts, degree) for counts in curves],
    }
    return Candidates(curves, fitted)


def testable_degree(counts: Tally) -> int:
    """The highest, up to the usual one, that alternate levels can fit; but more than a line."""
    return int(np.clip(len(counts.x) // 2 - 1, 2, USUAL_DEGREE))


def polynomial(counts: Tally, degree: int) -> Candidate:
    """A polynomial has a PSE if it crosses ½ once within the levels; a line has one wherever it crosses."""
    x, y = counts.x, counts.k / counts.n
    if len(x) <= degree:
        return NOT_FITTED

    def through(levels: slice) -> Chebyshev:
        return Chebyshev.fit(x[levels], y[levels], degree, full=True)[0]

    whole = through(slice(None))
    roots = (whole - 0.5).trim(NO_TERM).roots()
    roots = roots.real[(roots.imag == 0) & ((degree == 1) | ((roots.real >= x[0]) & (roots.real <= x[-1])))]
    folds = (FOLDS, FOLDS[::-1]) if len(x) // 2 > degree else ()
    errors = [np.sum((through(train)(x[test]) - y[test]) ** 2) for train, test in folds]
    return Candidate(whole, roots[0] if len(roots) == 1 else np.nan, sum(errors) if errors else np.nan)


def _sigmoids(form: CurveForm, curves: Sequence[Tally]) -> list[Candidate]:
    def proportion(counts: Tally, parameters: Array, x: Array) -> Array:
        return form.chances(parameters, counts.axis.t(x))[0]

    criterion, shapes = Criterion(form, squares=True), [NOT_FITTED] * len(curves)
    usable = [i for i, counts in enumerate(curves) if len(counts.x) >= form.estimated and np.isfinite(counts.t).all()]
    chosen = [curves[index] for index in usable]
    fits = zip(usable, chosen, fit_curves(criterion, chosen).parameters.T, _held_out(criterion, chosen), strict=True)
    for index, counts, parameters, loss in fits:
        level = form.level(parameters, 0.5)
        pse = float(counts.axis.x(level)) if np.isfinite(level) else np.nan
        shapes[index] = Candidate(partial(proportion, counts, parameters), pse, loss / ERROR_WEIGHT)
    return shapes


def _held_out(criterion: Criterion, curves: Sequence[Tally]) -> Array:
    """Each curve's loss on alternate levels when it is fitted to the others; NaN where a fold has too few."""
    loss = np.full(len(curves), np.nan)
    enough = [index for index, counts in enumerate(curves) if len(counts.x) // 2 >= criterion.form.estimated]
    loss[enough] = 0
    for train, test in (FOLDS, FOLDS[::-1]):
        fitted = fit_curves(criterion, [curves[index].only(train) for index in enough])
        for index, parameters in zip(enough, fitted.parameters.T, strict=True):
            rest = curves[index].only(test)
            loss[index] += criterion.losses(*criterion.form.chances(parameters, rest.t), rest.k, rest.n).sum()
    return loss


def verdict(counts: Tally, table: pd.DataFrame, degree: int) -> str:
    """Of one curve's `table`: which shape predicts best, which cannot be ranked and why, and which leave [0, 1]."""
    table = table.set_index("shape").rename(index=TITLES)
    errors = table["cv_sse"].dropna().sort_values()
    sentences = []
    if len(errors):
        ranked = words.listing(f"{name} {words.number(error)}" for name, error in errors.items())
        sentences.append(f"the held-out error is, best first, {ranked}.")
    else:
        sentences.append("no shape can be cross-validated.")
    needed = dict(zip(TITLES.values(), (4, 4, 8, 2 * degree + 2), strict=True))  # twice the parameters
    for name in table.index[table["cv_sse"].isna()]:
        if len(counts.x) < needed[name]:
            why = f"alternate levels fit it only if there are {needed[name]}, and this curve has {len(counts.x)}"
        else:
            why = "it needs a log axis, which cannot hold levels below zero"
        sentences.append(f"The {name} is not ranked: {why}.")
    if leaving := words.listing(table.index[table["leaves_range"]]):
        sentences.append(f"Leaving [0, 1], which no proportion can: {leaving}.")
    return " ".join(sentences)
