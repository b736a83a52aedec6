"""t tests and correlations on one value a person, with their effect sizes and default Bayes factors."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from psycore.numerics import bayes_factors
from psycore.numerics.arrays import TINY, Z_95, Array
from psycore.numerics.noncentral import t_noncentrality

ROUNDING = 1e-11  # a spread below this share of the values' size is rounding error, so nothing can be tested
FEW_DF = 4  # a variance on fewer df is too often far below the truth for Welch's df to keep their level
UNEVEN = 1.2  # the ratio of group sizes past which a pooled variance misleads, if the groups' variances differ
NEARLY_ONE = 1 - 1e-15  # keeps Fisher's z of a perfect correlation finite


class TTest(NamedTuple):
    """All but `estimate` is NaN where the values do not vary, or are too few."""

    estimate: float
    se: float
    df: float
    sd: float  # of one sample, or pooled over several
    size: float  # the effective number of people, with which d √size is Student's t
    pooled_df: float
    null: float = 0.0

    @property
    def d(self) -> float:
        return (self.estimate - self.null) / self.sd

    @property
    def statistic(self) -> float:
        return (self.estimate - self.null) / self.se

    @property
    def p(self) -> float:
        return float(2 * stdtr(self.df, -abs(self.statistic)))

    @property
    def lower(self) -> float:
        return self.interval()[0]

    @property
    def upper(self) -> float:
        return self.interval()[1]

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        margin = float(stdtrit(self.df, (1 + level) / 2)) * self.se
        return self.estimate - margin, self.estimate + margin

    def d_interval(self) -> tuple[float, float]:
        root = math.sqrt(self.size)
        lower, upper = t_noncentrality(self.d * root, self.pooled_df) / root
        return float(lower), float(upper)

    def log_bf10(self, width: float = 1) -> float:
        """Against d = 0. `width` multiplies the scale of the prior."""
        return bayes_factors.of_t(self.d * math.sqrt(self.size), self.size, self.pooled_df, width)

    def equivalence(self, bound: float) -> tuple[float, float]:
        """Two one-sided tests that the truth is within `bound` of the null: t from the nearer bound, and its p."""
        t = (bound - abs(self.estimate - self.null)) / self.se
        return t, float(stdtr(self.df, -t))

    def unpooled(self) -> "TTest":
        """With the interval of d and the Bayes factor from this t and its df, and not from Student's."""
        return self._replace(size=(self.sd / self.se) ** 2, pooled_df=self.df)


def one_sample(values: Array, null: float = 0) -> TTest:
    """Given each person's difference, this is the paired test."""
    return of_groups([values], [1], null)


def of_groups(groups: Sequence[Array], weights: ArrayLike, null: float = 0) -> TTest:
    """Σ wⱼ meanⱼ over independent groups, each with its own variance, on Welch's df."""
    used = np.flatnonzero(weights).tolist()
    groups, w = [groups[index] for index in used], np.asarray(weights, float)[used]
    n = np.array([len(group) for group in groups])
    estimate = float(w @ [group.mean() for group in groups]) if n.all() else math.nan
    if n.min() < 2:
        return untestable(estimate, null)
    variances = np.array([group.var(ddof=1) for group in groups])
    pooled_df = int((n - 1).sum())
    sd = math.sqrt((n - 1) @ variances / pooled_df)
    if not sd > ROUNDING * max(np.abs(group).max() for group in groups):
        return untestable(estimate, null)
    parts = w**2 * variances / n
    se, size = math.sqrt(parts.sum()), float(1 / (w**2 / n).sum())
    return TTest(estimate, se, welch_df(parts, n - 1), sd, size, pooled_df, null)


def welch_df(parts: Array, df: Array) -> float:
    """Of a sum of variances, each on its own `df`: (Σ parts)² / Σ (parts² / df), after Welch and Satterthwaite.

    A tiny group whose variance is low by chance would gain a small error and many df at once, and up to 13% false
    positives. So a part on ν < 4 df is also tried at (4 / ν)² times its size, and the lower df count.
    """
    doubted = parts * np.maximum(FEW_DF / df, 1) ** 2
    return float(min(1 / ((each / each.sum()) ** 2 / df).sum() for each in (parts, doubted)))


def uneven(sizes: ArrayLike) -> bool:
    return bool(np.max(sizes) > UNEVEN * np.min(sizes))


def untestable(estimate: float, null: float = 0) -> TTest:
    return TTest(estimate, math.nan, math.nan, math.nan, math.nan, math.nan, null)


def holm(p: ArrayLike) -> Array:
    """Holm's adjustment. NaN stays, and does not count as a test."""
    p = np.asarray(p, float)
    order = np.argsort(p)
    remaining = np.count_nonzero(~np.isnan(p)) - np.arange(len(p))
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum(np.maximum.accumulate(remaining * p[order]), 1)
    return adjusted


class Correlation(NamedTuple):
    r: float
    df: float  # people, less two and less whatever was partialled out

    @property
    def p(self) -> float:
        t = self.r * math.sqrt(self.df / max(1 - self.r**2, TINY))
        return float(2 * stdtr(self.df, -abs(t)))

    def interval(self, inflation: float = 1) -> tuple[float, float]:
        """By Fisher's z, whose variance is multiplied by `inflation`."""
        z = np.arctanh(np.clip(self.r, -NEARLY_ONE, NEARLY_ONE))
        margin = Z_95 * math.sqrt(inflation / (self.df - 1))
        return float(np.tanh(z - margin)), float(np.tanh(z + margin))

    def log_bf10(self, width: float = 1) -> float:
        return bayes_factors.of_correlation(self.r, self.df + 2, width)


def correlation(x: Array, y: Array, groups: ArrayLike = 0) -> Correlation:
    """Pearson's, within the `groups` (codes 0, 1, …) if there are any. NaN if one side does not vary."""
    codes = np.broadcast_to(groups, len(x))
    members = np.bincount(codes)
    df = len(x) - np.count_nonzero(members) - 1
    a, b = (values - np.bincount(codes, values)[codes] / members[codes] for values in (x, y))
    if df < 2 or any(not own.std() > ROUNDING * np.abs(values).max() for own, values in ((a, x), (b, y))):
        return Correlation(math.nan, math.nan)
    return Correlation(float(np.clip(a @ b / np.linalg.norm(a) / np.linalg.norm(b), -1, 1)), float(df))
