"""A line, a Gaussian, a Weibull and a polynomial, fitted by least squares to the same proportions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.polynomial import Chebyshev

from psycore.core.choices import validated
from psycore.core.errors import InputError
from psycore.models.psychometric.counts import Counts, keyed, read_trials, settled
from psycore.models.psychometric.curve import Form
from psycore.models.psychometric.goodness import FOLDS, held_out
from psycore.models.psychometric.optimum import ERROR_WEIGHT, Criterion, fit_curves
from psycore.models.psychometric.sigmoids import SIGMOIDS
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array
from psycore.present import words
from psycore.tables import columns

HIGHEST_DEGREE = 15


class Shape(NamedTuple):
    proportion: Callable[[Array], Array]
    pse: float
    cv_sse: float


NO_SHAPE = Shape(lambda x: np.full_like(x, np.nan), np.nan, np.nan)


@dataclass(frozen=True)
class Shapes:
    curves: Sequence[Counts]
    fitted: dict[str, list[Shape]]  # for each name, one for each curve

    def table(self, by: Sequence[str]) -> pd.DataFrame:
        keys, rows = [], []
        for index, counts in enumerate(self.curves):
            for name, shape in ((name, shapes[index]) for name, shapes in self.fitted.items()):
                drawn = (
                    shape.proportion(np.linspace(counts.x.min(initial=np.inf), counts.x.max(), 400))
                    if len(counts.x)
                    else np.zeros(1)
                )
                sse = np.sum((counts.k / counts.n - shape.proportion(counts.x)) ** 2)
                keys.append(counts.key)
                rows.append([name, shape.pse, sse, shape.cv_sse, bool(drawn.min() < -1e-9 or drawn.max() > 1 + 1e-9)])
        return keyed(keys, by, pd.DataFrame(rows, columns=["shape", "pse", "sse", "cv_sse", "leaves_range"]))


def compare_shapes(
    data: pd.DataFrame, stimulus: str, response: str, *, degree: int = 7, bounded: bool = True, **choices: Any
) -> pd.DataFrame:
    """A row a curve and shape: its PSE, squared error, cross-validated error, and whether it leaves [0, 1].

    The folds are alternate levels. The Weibull's guess and lapse are free, within max_guess and max_lapse if
    `bounded`; the Gaussian has neither. positive, trials and by are as for `fit_psychometric`.
    """
    spec = validated({"stimulus": stimulus, "response": response, **choices}, CurveSpec, "these choices")
    frame, _ = columns.complete_rows(columns.select(data, spec.columns))
    spec = settled(spec, frame)
    return fit_shapes(read_trials(frame, spec)[1], spec, degree, bounded).table(spec.by)


def fit_shapes(curves: Sequence[Counts], spec: CurveSpec, degree: int, bounded: bool) -> Shapes:
    if degree not in range(1, HIGHEST_DEGREE + 1):
        raise InputError(f"The polynomial's degree must be a whole number from 1 to {HIGHEST_DEGREE}, not {degree!r}.")
    guess, lapse = ((0, spec.max_guess), (0, spec.max_lapse)) if bounded else ((-np.inf, np.inf),) * 2
    fitted = {
        "linear": [polynomial(counts, 1) for counts in curves],
        "gauss": _sigmoids(Form(SIGMOIDS["gauss"], (0, 0), (0, 0)), [counts.on_axis(False) for counts in curves]),
        "weibull": _sigmoids(Form(SIGMOIDS["weibull"], guess, lapse), [counts.on_axis(True) for counts in curves]),
        "polynomial": [polynomial(counts, degree) for counts in curves],
    }
    return Shapes(curves, fitted)


def polynomial(counts: Counts, degree: int) -> Shape:
    """A polynomial has a PSE if it crosses ½ once within the levels; a line has one wherever it crosses."""
    x, y = counts.x, counts.k / counts.n
    if len(x) <= degree:
        return NO_SHAPE

    def through(levels: slice) -> Chebyshev:
        return Chebyshev.fit(x[levels], y[levels], degree, full=True)[0]

    whole = through(slice(None))
    roots = (whole - 0.5).trim(1e-12).roots()
    roots = roots.real[(roots.imag == 0) & ((degree == 1) | ((roots.real >= x[0]) & (roots.real <= x[-1])))]
    folds = (FOLDS, FOLDS[::-1]) if len(x) // 2 > degree else ()
    errors = [np.sum((through(train)(x[test]) - y[test]) ** 2) for train, test in folds]
    return Shape(whole, roots[0] if len(roots) == 1 else np.nan, sum(errors) if errors else np.nan)


def _sigmoids(form: Form, curves: Sequence[Counts]) -> list[Shape]:
    def proportion(counts: Counts, parameters: Array, x: Array) -> Array:
        return form.chances(parameters, counts.axis.t(x))[0]

    criterion, shapes = Criterion(form, squares=True), [NO_SHAPE] * len(curves)
    usable = [
        i for i, counts in enumerate(curves) if len(counts.x) >= 2 + len(form.free) and np.isfinite(counts.t).all()
    ]
    chosen = [curves[index] for index in usable]
    fits = zip(usable, chosen, fit_curves(criterion, chosen).parameters.T, held_out(criterion, chosen), strict=True)
    for index, counts, parameters, loss in fits:
        level = form.level(parameters, 0.5)
        pse = float(counts.axis.x(level)) if np.isfinite(level) else np.nan
        shapes[index] = Shape(partial(proportion, counts, parameters), pse, loss / ERROR_WEIGHT)
    return shapes


def verdict(table: pd.DataFrame, spec: CurveSpec, bounded: bool) -> str:
    """Which bounds are in force, which shape predicts best, and which leave [0, 1]."""
    bounds = f"bounded (guess up to {spec.max_guess:g}, lapse up to {spec.max_lapse:g})" if bounded else "unbounded"
    errors = table.groupby("shape", sort=False)["cv_sse"].sum(skipna=False).dropna().sort_values()
    ranked = words.listing(f"{name.capitalize()} {words.number(error)}" for name, error in errors.items())
    leaving = words.listing(table["shape"][table["leaves_range"]].unique())
    return (
        f"The Weibull's guess and lapse are {bounds}. "
        + (f"Held-out error, best first: {ranked}." if ranked else "There are too few levels to cross-validate.")
        + (f" Leaving [0, 1], which no proportion can: {leaving}." if leaving else "")
    )
