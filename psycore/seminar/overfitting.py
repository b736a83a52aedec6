"""Polynomials of rising degree against two sigmoids, on the fitted data and on held-out data."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.polynomial import polynomial

from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.optimum import Criterion
from psycore.models.psychometric.shapes import FOLDS
from psycore.models.psychometric.sigmoids import SIGMOIDS
from psycore.models.psychometric.simulate import Observer
from psycore.numerics.arrays import Array
from psycore.present import theme, words
from psycore.seminar import marks
from psycore.seminar.curves import fit_counts
from psycore.seminar.lesson import Control, Lesson, Plot, Position, Scene, span

SAMPLES = 200
TRIALS = 15
LEVELS = np.linspace(0.05, 0.8, 16)
X = np.linspace(0.05, 0.8, 120)
DEGREES = range(1, 8)
TRUTH = Observer(0.52, 0.11, 0.05, 0.02)
RATES = {"Bounded": (0, 0.1), "Unbounded": (-np.inf, np.inf)}
# Of levels and their counts (levels, samples), it makes the function that gives proportions (x, samples).
Fitter = Callable[[Array, Array], Callable[[Array], Array]]
MATHEMATICS = r"""
The fitted error is $\sum (p_i - f(x_i))^2$ over the levels that $f$ was fitted to, and it can only fall as the degree
rises. For the held-out error, $f$ is fitted to every other level and scored on the rest, both ways round, so each fit
also has to reach one level beyond its own. The Gaussian has two parameters. The Weibull has four, with its guess and
lapse rates: left unbounded, these can chase noise as a polynomial does. One sample is a poor judge between shapes as
alike as these two: see how often each wins.
"""


def build(rng: np.random.Generator, lapse: str) -> Scene:
    k = rng.binomial(TRIALS, TRUTH.proportion(LEVELS), (SAMPLES, len(LEVELS))).T.astype(float)
    gaussian = partial(sigmoid, CurveForm(SIGMOIDS["gauss"], (0, 0), (0, 0)), False)
    weibull = partial(sigmoid, CurveForm(SIGMOIDS["weibull"], RATES[lapse], RATES[lapse]), True)
    fitters: list[Fitter] = [*(partial(polynomial_of, degree) for degree in DEGREES), gaussian, weibull]
    curves = [fitter(LEVELS, k) for fitter in fitters]
    drawn = [curve(X)[:, 0] for curve in curves]
    seen = np.median([error(curve(LEVELS), k) for curve in curves], axis=1)
    held_out = np.array([held_out_error(fitter, k) for fitter in fitters])
    held, count = np.median(held_out, axis=1), len(DEGREES)
    positions = []
    for place, degree in enumerate(DEGREES):
        halves = [polynomial_of(degree, LEVELS[fold], k[fold, :1])(X)[:, 0] for fold in FOLDS]
        left = [
            theme.points(LEVELS, k[:, 0] / TRIALS, theme.GREY, size=10),
            theme.line(X, drawn[place], theme.ORANGE, "Polynomial"),
            theme.line(X, np.array(halves), theme.AMBER, "From every other level", width=1.5),
            # Wide under dotted, since the two sigmoids nearly coincide.
            theme.line(X, drawn[-2], theme.faded(theme.BLUE, 0.55), "Gaussian", width=7),
            theme.line(X, drawn[-1], theme.PINK, "Weibull", dash="dot"),
            marks.truth(X, TRUTH.proportion(X)),
        ]
        right = [
            *marks.course(seen[:count], place, theme.GREY, "Fitted error", dash="dot", width=2),
            *marks.course(held[:count], place, theme.ORANGE),
            theme.points([count], [held[-2]], theme.BLUE, size=15, symbol="diamond"),
            theme.points([count + 1], [held[-1]], theme.PINK, size=15, symbol="diamond"),
        ]
        wins = np.bincount(held_out[[place, -2, -1]].argmin(axis=0), minlength=3) / SAMPLES
        takeaway = (
            f"Degree {degree} typically misses its own data by {words.number(seen[place])} and held-out data by "
            f"{words.number(held[place])}. It predicts best in {wins[0]:.0%} of {SAMPLES} samples, the Gaussian in "
            f"{wins[1]:.0%} and the Weibull in {wins[2]:.0%}."
        )
        facts = {"fitted": seen[place], "held out": held[place], "Gaussian": wins[1], "Weibull": wins[2]}
        positions.append(Position(str(degree), [left, right], takeaway, facts))
    shapes = theme.ticks([*DEGREES, "G", "W"])
    reach = span(np.log10(seen.min()) - 0.2, np.log10(held.max()) + 0.2, type="log", dtick=1)
    panels = [
        Plot("One sample", "Contrast", "Proportion", span(0.02, 0.83), span(-0.15, 1.15)),
        Plot(f"{SAMPLES} samples", "Degree, Gaussian or Weibull", "Median held-out error", shapes, reach),
    ]
    return Scene("Degree of the polynomial", panels, positions, count - 1)


def polynomial_of(degree: int, levels: Array, k: Array) -> Callable[[Array], Array]:
    coefficients = polynomial.polyfit(levels, k / TRIALS, degree)
    return lambda x: polynomial.polyval(x, coefficients).T


def sigmoid(form: CurveForm, log: bool, levels: Array, k: Array) -> Callable[[Array], Array]:
    return fit_counts(Criterion(form, squares=True), levels, k, TRIALS, log).proportion


def held_out_error(fitter: Fitter, k: Array) -> Array:
    errors = [error(fitter(LEVELS[used], k[used])(LEVELS[rest]), k[rest]) for used, rest in (FOLDS, FOLDS[::-1])]
    return np.sum(errors, axis=0)


def error(proportion: Array, k: Array) -> Array:
    return ((proportion - k / TRIALS) ** 2).sum(axis=0)


LESSON = Lesson(
    "Is the closest fit the best model?",
    (Control("lapse", "Weibull's guess and lapse", tuple(RATES)),),
    MATHEMATICS,
    build,
)
