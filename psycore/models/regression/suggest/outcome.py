"""What kind of thing the outcome is, and the distribution that suits it."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from psycore.models.common.outcomes import MOST_POINTS, is_whole
from psycore.numerics.arrays import Array
from psycore.tables import columns
from psycore.tables.hints import hinted
from psycore.tables.partition import Partition

OutcomeKind = Literal["measurement", "reaction_time", "two_answers", "rating", "count"]
KINDS: dict[OutcomeKind, tuple[str, ...]] = {  # the usual one first
    "measurement": ("gaussian", "student", "lognormal", "gamma"),
    "reaction_time": ("gaussian", "lognormal", "ex-gaussian", "inverse-gaussian", "gamma", "student"),
    "two_answers": ("binomial", "beta-binomial"),
    "rating": ("ordinal", "gaussian"),
    "count": ("poisson", "negative-binomial"),
}
OVERDISPERSED = {"binomial": "beta-binomial", "poisson": "negative-binomial"}
LEAST_SKEW = 0.3  # of an ex-Gaussian whose τ is about 0.6 σ
SUSPECT = 0.1  # a lenient p value: overdispersion that is missed costs more than one needless parameter


def guess_kind(column: pd.Series) -> OutcomeKind:
    name, values = str(column.name), column.dropna()
    distinct = values.head(2000).nunique()
    distinct = values.nunique() if distinct <= MOST_POINTS else distinct
    if distinct == 2:
        return "two_answers"
    if not columns.is_number(column):
        if isinstance(column.dtype, pd.CategoricalDtype) or distinct > 4 or hinted(name, "rating"):
            return "rating" if distinct <= MOST_POINTS else "measurement"
        return "two_answers"  # with a stray answer, such as a timeout, about which the fit says what to do
    if hinted(name, "latency") and distinct > MOST_POINTS and values.median() > 0 and "log" not in name.lower():
        return "reaction_time"
    if distinct < 2 or not is_whole(values):
        return "measurement"
    lowest, highest = values.min(), values.max()
    if lowest >= 0 and hinted(name, "count") and not hinted(name, "rating"):
        return "count"
    # A scale ends at a point that people use. Counts thin out instead.
    thins_out = values.skew() > 0 and (values == highest).mean() < 0.02 and not hinted(name, "rating")
    if highest - lowest < MOST_POINTS and highest < MOST_POINTS and not (lowest == 0 and thins_out):
        return "rating"
    return "count" if 0 <= lowest <= 1 and thins_out and values.skew() > 0.5 else "measurement"


def kind_of(family: str, guessed: OutcomeKind) -> OutcomeKind:
    """The kind of outcome that a chosen family implies."""
    return next((kind for kind in (guessed, *KINDS) if family in KINDS[kind]), guessed)


def has_tail(times: Array, groups: list[Partition]) -> bool:
    """Whether the times are skewed within the groups. Without that, τ goes to zero and no model of it converges."""
    for group in groups:
        times = times - group.means(times)[group.codes]
    return bool(pd.Series(times).skew() > max(LEAST_SKEW, 3 * np.sqrt(6 / len(times))))  # three standard errors


def overdispersed(counts: Array, trials: Array | None, cells: Partition) -> bool:
    """Whether the rows of a cell may differ by more than chance. Without repeats, that cannot be ruled out."""
    exposure = np.ones_like(counts) if trials is None else trials
    rate = (cells.means(counts) / np.maximum(cells.means(exposure), 1e-300))[cells.codes]
    variance = exposure * rate * (1 if trials is None else 1 - rate)
    varies = variance > 0
    df = varies.sum() - len(np.unique(cells.codes[varies]))
    if df < len(counts) / 4:
        return True
    return bool(chdtrc(df, np.sum((counts - exposure * rate)[varies] ** 2 / variance[varies])) < SUSPECT)
