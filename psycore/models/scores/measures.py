"""The scores: what each reads, what it is called, and its formula for all cells at once.

A formula takes the trials' cells, `y` from the column and `x` from `against`. A cell that has no score gets NaN.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.typing import SeriesGroupBy
from scipy.special import ndtri

from psycore.models.scores.spec import Score
from psycore.numerics.arrays import Array, Index

NO_DIRECTION = 1e-12  # a shorter resultant is the rounding of evenly spread angles, which have no mean
NO_SPREAD = 1e-24  # of Σ x²: smaller squares about x's mean are only its rounding


class Bins:
    """Which cell each trial is in."""

    def __init__(self, codes: Index, count: int, trials: Array | None = None) -> None:
        self.codes, self.count = codes, count
        self.n = np.bincount(codes, trials, count)

    def sum(self, values: Array) -> Array:
        return np.bincount(self.codes, values, self.count)

    def mean(self, values: Array) -> Array:
        return self.sum(values) / self.n

    def centred(self, values: Array) -> Array:
        return values - self.mean(values)[self.codes]

    def grouped(self, values: Array) -> SeriesGroupBy:
        return pd.Series(values).groupby(pd.Categorical.from_codes(self.codes, range(self.count)), observed=False)


Scoring = Callable[[Bins, Array, Array, Score], Array]


def _mean(bins: Bins, y: Array, x: Array, score: Score) -> Array:
    return bins.mean(y)


def _median(bins: Bins, y: Array, x: Array, score: Score) -> Array:
    return bins.grouped(y).median().to_numpy()


def _trimmed_mean(bins: Bins, y: Array, x: Array, score: Score) -> Array:
    """Without the ⌊n × trim⌋ lowest and highest values of each cell."""
    order = np.argsort(y)
    short = bins.codes[order].astype(np.min_scalar_type(bins.count))  # NumPy sorts short integers in linear time
    order = order[np.argsort(short, kind="stable")]
    codes, cut = bins.codes[order], np.floor(bins.n * score.trim)
    rank = np.arange(len(codes)) - (np.cumsum(bins.n) - bins.n)[codes]
    kept = (rank >= cut[codes]) & (rank < (bins.n - cut)[codes])
    return Bins(codes[kept], bins.count).mean(y[order[kept]])


def _sd(bins: Bins, y: Array, x: Array, score: Score) -> Array:
    return np.sqrt(bins.sum(bins.centred(y) ** 2) / np.maximum(bins.n - 1, 0))


def _cv(bins: Bins, y: Array, x: Array, score: Score) -> Array:
    return _sd(bins, y, x, score) / bins.mean(y)


def _inverse_efficiency(bins: Bins, y: Array, correct: Array, score: Score) -> Array:
    """The mean time of correct responses, over the proportion correct."""
    return bins.sum(y * correct) / bins.sum(correct) / bins.mean(correct)


def _slope(bins: Bins, y: Array, x: Array, score: Score) -> Array:
    dx = bins.centred(x)
    squares = bins.sum(dx**2)
    varies = squares > NO_SPREAD * bins.sum(x**2)
    return np.where(varies, bins.sum(dx * bins.centred(y)) / squares, np.nan)


def _intercept(bins: Bins, y: Array, x: Array, score: Score) -> Array:
    return bins.mean(y) - _slope(bins, y, x, score) * bins.mean(x)


def _z_rate(bins: Bins, yes: Array, shown: Array) -> Array:
    """z of (k + ½) / (n + 1), which stays finite when every answer is the same."""
    n = bins.sum(shown)
    return np.where(n > 0, ndtri((bins.sum(yes * shown) + 0.5) / (n + 1)), np.nan)


def _d_prime(bins: Bins, yes: Array, signal: Array, score: Score) -> Array:
    return _z_rate(bins, yes, signal) - _z_rate(bins, yes, 1 - signal)


def _criterion(bins: Bins, yes: Array, signal: Array, score: Score) -> Array:
    return -(_z_rate(bins, yes, signal) + _z_rate(bins, yes, 1 - signal)) / 2


def _auc(bins: Bins, rating: Array, signal: Array, score: Score) -> Array:
    """The chance that a signal is rated above a noise trial, with ties as ½: the trapezoids under the ROC."""
    ranks = bins.grouped(rating).rank().to_numpy()
    signals = bins.sum(signal)
    return (bins.sum(ranks * signal) - signals * (signals + 1) / 2) / (signals * (bins.n - signals))


def _resultant(bins: Bins, y: Array, period: float) -> Array:
    angle = 2 * np.pi * y / period
    return bins.mean(np.cos(angle)) + 1j * bins.mean(np.sin(angle))


def _circular_mean(bins: Bins, y: Array, x: Array, score: Score) -> Array:
    """Within half a turn of the cells' common direction, so that 359° and 1° are neighbours in the tests too."""
    resultant = _resultant(bins, y, score.period)
    resultant[np.abs(resultant) < NO_DIRECTION] = np.nan
    common = np.nansum(resultant / np.abs(resultant))
    centre = np.angle(common)
    if y.min() >= 0 and centre < -np.pi / 4:  # as the data are written, unless it is just short of a whole turn
        centre += 2 * np.pi
    return (centre + np.angle(resultant * np.conj(common))) * score.period / (2 * np.pi)


def _circular_sd(bins: Bins, y: Array, x: Array, score: Score) -> Array:
    """√(−2 log R), in the units of the data."""
    length = np.minimum(np.abs(_resultant(bins, y, score.period)), 1)
    return np.where(bins.n > 1, np.sqrt(-2 * np.log(length)), np.nan) * score.period / (2 * np.pi)


class ScoreKind(NamedTuple):
    title: str  # in a list of scores
    phrase: str  # in a sentence, after "the"
    formula: Scoring | None  # a curve's estimates come from the psychometric model
    y: Literal["number", "yes", "rating"] = "number"
    x: Literal["number", "correct", "signal"] | None = None
    null: float | None = 0  # what the overall mean is compared with; None if no value is special
    in_units: bool = True  # those of the column
    definition: str = ""  # for a methods section
    needs: str = "a trial"  # in each cell


BOTH_STIMULI = "trials with the signal and trials without it"
RATES = "Hit and false-alarm rates were (k + ½) / (n + 1), with {y} = {positive} as “yes” and {x} = {signal} as signal."
MEASURES = {
    "mean": ScoreKind("Mean", "mean {y}", _mean),
    "median": ScoreKind("Median", "median {y}", _median),
    "trimmed-mean": ScoreKind("Trimmed mean", "{trim} trimmed mean of {y}", _trimmed_mean),
    "sd": ScoreKind("SD", "SD of {y}", _sd, null=None, needs="two trials"),
    "cv": ScoreKind("Coefficient of variation", "CV of {y}", _cv, null=None, in_units=False, needs="two trials"),
    "proportion": ScoreKind("Proportion", "proportion of {event}", _mean, "yes", null=0.5, in_units=False),
    "inverse-efficiency": ScoreKind(
        "Inverse efficiency",
        "inverse efficiency",
        _inverse_efficiency,
        x="correct",
        null=None,
        definition="It is the mean {y} of correct trials ({x} = {positive}), divided by the proportion correct.",
        needs="a correct trial",
    ),
    "slope": ScoreKind("Slope", "slope of {y} on {x}", _slope, x="number", in_units=False, needs="two values of {x}"),
    "intercept": ScoreKind("Intercept", "intercept of {y} on {x}", _intercept, x="number", needs="two values of {x}"),
    "d-prime": ScoreKind("Sensitivity d′", "sensitivity d′", _d_prime, "yes", "signal", 0, False, RATES, BOTH_STIMULI),
    "criterion": ScoreKind("Criterion c", "criterion c", _criterion, "yes", "signal", 0, False, RATES, BOTH_STIMULI),
    "auc": ScoreKind(
        "Area under the rating ROC",
        "area under the ROC",
        _auc,
        "rating",
        "signal",
        null=0.5,
        in_units=False,
        definition="The ROC was drawn through the ratings in {rating}, with {x} = {signal} as signal.",
        needs=BOTH_STIMULI,
    ),
    "circular-mean": ScoreKind(
        "Circular mean", "circular mean of {y}", _circular_mean, definition="A whole turn was {period}."
    ),
    "circular-sd": ScoreKind(
        "Circular SD",
        "circular SD of {y}",
        _circular_sd,
        null=None,
        definition="It is √(−2 log R), and a whole turn was {period}.",
        needs="two trials",
    ),
    "curve": ScoreKind(
        "Estimate of a psychometric curve",
        "{estimate}",
        None,
        "yes",
        "number",
        null=None,
        in_units=False,
        definition="It came from a separate psychometric curve of {event} against {x}.",
        needs="responses that determine a curve",
    ),
}
