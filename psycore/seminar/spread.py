"""The same means with different scale slopes, and what a constant variance misses."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from psycore.core.results import ALPHA
from psycore.numerics.arrays import Array
from psycore.present import theme
from psycore.seminar import marks
from psycore.seminar.batch import fit_samples, t_test
from psycore.seminar.lesson import Control, Lesson, Plot, Position, Scene, span

SAMPLES = 100
PARTICIPANTS = 10
X = np.linspace(-2, 2, 40)  # each participant's trials
SLOPES = (0, 0.1, 0.2, 0.3, 0.4, 0.5)
DIFFER = {"A little": 0.05, "A lot": 0.2}  # the SD of participants' scale slopes
MEAN_SLOPE, LOG_SD = 0.6, -0.4
BAND = ndtri([[0.025], [0.975]])
MATHEMATICS = r"""
$y \sim N(\beta_0 + \beta_1 x,\ \sigma^2)$ with $\log \sigma = \gamma_0 + (\gamma_1 + v) x$. The mean is the same at
every position of the slider; only the scale slope $\gamma_1$ moves, and each unit of $x$ multiplies the typical
participant's SD by $e^{\gamma_1}$. A constant-variance model has no coefficient that could show it, and its 95% band is
too wide at one end and too narrow at the other. Here each participant is fitted alone, and their scale slopes go into a
$t$ test; the Location–scale page does both in one model.
"""


class Fits(NamedTuple):
    """Each participant's two models, as (trials, participants, samples)."""

    mean: Array
    sd: Array
    constant_mean: Array
    constant_sd: Array

    @property
    def scale_slopes(self) -> Array:
        return np.log(self.sd[-1] / self.sd[0]) / np.ptp(X)


def build(rng: np.random.Generator, differ: str) -> Scene:
    own_slope = rng.normal(0, DIFFER[differ], (PARTICIPANTS, SAMPLES))
    noise, x = rng.standard_normal((len(X), PARTICIPANTS, SAMPLES)), X[:, None, None]
    samples = [MEAN_SLOPE * x + np.exp(LOG_SD + (slope + own_slope) * x) * noise for slope in SLOPES]
    fits = [fit_each(y) for y in samples]
    slopes = np.array([fit.scale_slopes for fit in fits])  # (positions, participants, samples)
    mean, variance = slopes.mean(axis=1), slopes.var(axis=1, ddof=1)
    found = (t_test(mean, variance, PARTICIPANTS) < ALPHA).mean(axis=1)
    margin = stdtrit(PARTICIPANTS - 1, 1 - ALPHA / 2) * np.sqrt(variance[:, 0] / PARTICIPANTS)
    outside = np.array([outside_bands(y, fit) for y, fit in zip(samples, fits, strict=True)])
    positions = []
    for place, slope in enumerate(SLOPES):
        right = [
            marks.nominal(len(SLOPES), "5%"),
            *marks.course(outside[:, 0], place, theme.ORANGE),
            *marks.course(outside[:, 1], place, theme.BLUE),
        ]
        change, lower, upper = np.expm1(mean[place, 0] + margin[place] * np.array([0, -1, 1]))
        verdict = "find a change" if slope else "raise a false alarm"
        truth = f"grows by {np.expm1(slope):.0%} for each unit of x" if slope else "does not change with x"
        takeaway = (
            f"The typical true SD {truth}; this sample estimates {change:z.0%}, "
            f"95% CI [{lower:z.0%}, {upper:z.0%}]. Of {SAMPLES} samples, {found[place]:.0%} {verdict}. Above x = 1, "
            f"{outside[place, 0]:.0%} of their trials leave the band of one SD for all."
        ).replace("-", "−")
        facts = {"lower": lower, "upper": upper, "found": found[place], "constant": outside[place, 0]}
        left = _one_sample(slope, samples[place][..., 0], Fits._make(part[..., 0] for part in fits[place]))
        positions.append(Position(f"{slope:g}", [left, right], takeaway, facts | {"modelled": outside[place, 1]}))
    drawn = np.array(samples)[..., 0]
    outcomes = span(np.floor(drawn.min()), np.ceil(drawn.max()))
    shares = marks.share_axis(outside)
    panels = [
        Plot("One sample", "Predictor x", "Outcome, with 95% bands", span(-2.1, 2.1), outcomes),
        Plot(f"{SAMPLES} samples", "True scale slope", "Outside the band, x > 1", theme.ticks(SLOPES), shares),
    ]
    return Scene("True scale slope", panels, positions, 4)


def fit_each(y: Array) -> Fits:
    design, columns = pd.DataFrame({"x": X}), y.reshape(len(X), -1)
    modelled = fit_samples(design, "y ~ x", columns, parameters={"sigma": "x"}).predictors()
    constant = fit_samples(design, "y ~ x", columns).predictors()
    parts = modelled[0], np.exp(modelled[1]), constant[0], np.exp(constant[1])
    return Fits._make(np.broadcast_to(part, columns.shape).reshape(y.shape) for part in parts)


def outside_bands(y: Array, fits: Fits) -> list[float]:
    """The share of trials above x = 1 that leave the constant band, and the modelled one."""
    bands = (fits.constant_mean, fits.constant_sd), (fits.mean, fits.sd)
    return [np.mean((np.abs(y - mean) > BAND[1] * sd)[X > 1]) for mean, sd in bands]


def _one_sample(slope: float, y: Array, fits: Fits) -> list[theme.Trace]:
    def typical(mean: Array, sd: Array) -> Array:
        return mean.mean(axis=1) + BAND * np.exp(np.log(sd).mean(axis=1))

    return [
        theme.points(np.repeat(X, PARTICIPANTS), y.ravel(), theme.GREY, "Trials", size=4, opacity=0.7),
        theme.line(X, typical(fits.constant_mean, fits.constant_sd), theme.ORANGE, "One SD for all"),
        theme.line(X, typical(fits.mean, fits.sd), theme.BLUE, "SD modelled"),
        marks.truth(X, MEAN_SLOPE * X + BAND * np.exp(LOG_SD + slope * X)),
    ]


LESSON = Lesson(
    "What if the effect is in the spread?",
    (Control("differ", "Participants' scale slopes differ", tuple(DIFFER)),),
    MATHEMATICS,
    build,
)
