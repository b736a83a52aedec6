"""The distribution that suits an outcome."""

import numpy as np
import pandas as pd
from scipy.special import chdtr, chdtrc

from psycore.models.common.outcomes import OutcomeKind
from psycore.models.regression.suggest.variances import SUSPECT
from psycore.numerics.arrays import TINY, Array
from psycore.tables.partition import CLEAR, Partition

KINDS: dict[OutcomeKind, tuple[str, ...]] = {  # the usual one first
    "measurement": ("gaussian", "student", "lognormal", "gamma"),
    "reaction_time": ("gaussian", "lognormal", "ex-gaussian", "inverse-gaussian", "gamma", "student"),
    "two_answers": ("binomial", "beta-binomial"),
    "rating": ("ordinal", "gaussian"),
    "count": ("poisson", "negative-binomial"),
}
OVERDISPERSED = {"binomial": "beta-binomial", "poisson": "negative-binomial"}
LEAST_SKEW = 0.3  # of an ex-Gaussian whose τ is about 0.6 σ
STEADY = 0.8  # counts with less than this share of Poisson's variance are underdispersed


def kind_of(family: str, guessed: OutcomeKind) -> OutcomeKind:
    """The kind of outcome that a chosen family implies."""
    return next((kind for kind in (guessed, *KINDS) if family in KINDS[kind]), guessed)


def has_tail(times: Array, groups: list[Partition]) -> bool:
    """Whether the times are skewed within the groups. Without that, τ goes to zero and no model of it converges."""
    for group in groups:
        times = group.without(times)
    return bool(pd.Series(times).skew() > max(LEAST_SKEW, 3 * np.sqrt(6 / len(times))))  # three standard errors


def overdispersed(counts: Array, trials: Array | None, cells: Partition) -> bool:
    """Whether the rows of a cell may differ by more than chance. Without repeats, that cannot be ruled out."""
    exposure = np.ones_like(counts) if trials is None else trials
    rate = (cells.means(counts) / np.maximum(cells.means(exposure), TINY))[cells.codes]
    variance = exposure * rate * (1 if trials is None else 1 - rate)
    varies = variance > 0
    df = varies.sum() - len(np.unique(cells.codes[varies]))
    if df < len(counts) / 4:
        return True
    return bool(chdtrc(df, np.sum((counts - exposure * rate)[varies] ** 2 / variance[varies])) < SUSPECT)


def underdispersed(counts: Array, people: Partition, cells: Partition) -> bool:
    """Whether counts are clearly steadier than Poisson's, given each person's rate and each cell's."""
    cell_rate = cells.means(counts)[cells.codes]
    person_rate = people.means(counts) / np.maximum(people.means(cell_rate), np.finfo(float).tiny)
    expected = cell_rate * person_rate[people.codes]
    used = expected > 0
    df = used.sum() - people.count - cells.count + 1
    chi2 = np.sum((counts - expected)[used] ** 2 / expected[used])
    return bool(df > 0 and chi2 < STEADY * df and chdtr(df, chi2) < CLEAR)


def cell_at_limit(values: Array, cells: Partition, limits: tuple[float, ...]) -> int | None:
    """The first row of a cell that lies wholly at one of the limits. On a link scale it would be infinitely far off."""
    rows = [row for limit in limits for row in cells.first_rows[cells.means(values == limit) == 1]]
    return min(rows, default=None)
