"""Which column is the outcome, and what kind of thing it is, where the user has not said."""

from typing import Literal

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.tables import columns
from psycore.tables.hints import hinted
from psycore.tables.roles import Roles

OutcomeKind = Literal["measurement", "reaction_time", "two_answers", "rating", "count"]

LEAST_COUNT_SKEW = 0.6  # as a share of the negative binomial's
MOST_EXTRA_ZEROS = 0.08  # as a share of the rows
MOST_POINTS = 11  # of a rating scale, as in 0 to 10
NO_OUTCOME = ("bookkeeping", "occasion", "trait", "cohort", "condition", "item", "participant", "trials", "standard")


def guess_outcome(roles: Roles, but: list[str]) -> str:
    """By name, and else the column with the most values, since measurements vary more than conditions do."""

    def likeness(name: str) -> tuple[int, ...]:
        column = roles.columns[name]
        planned = any(hinted(name, role) for role in NO_OUTCOME)
        measured = column.numeric and hinted(name, "outcome") and not planned
        answered = any(hinted(name, role) for role in ("outcome", "response", "rating", "count"))
        return (
            column.gaps <= len(roles.data) * 0.6,
            measured,
            answered and not planned and not in_words(name),
            not planned,
            not in_words(name),
            not hinted(name, "stimulus"),
            not hinted(name, "failures") or not guess_failures(roles.data, name),
            not name.lower().startswith(("log", "std", "z_")),
            column.distinct,
        )

    def in_words(name: str) -> bool:
        """Such a rating is the last resort: valence or arousal in words is likelier to be a condition."""
        return not roles.columns[name].numeric and roles.columns[name].distinct > 2

    usable = [
        name
        for name in roles.varying(but)
        if not in_words(name) or (hinted(name, "rating") and roles.columns[name].distinct <= MOST_POINTS)
    ]
    if not usable:
        raise InputError("No column can be an outcome: it must hold numbers that vary, or two kinds of answer.")
    return max(reversed(usable), key=likeness)  # outcomes are written after the conditions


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
        return "count" if _shaped_like_counts(values) else "measurement"
    # A scale ends at a point that people use. Counts thin out instead.
    thins_out = values.skew() > 0 and (values == highest).mean() < 0.02 and not hinted(name, "rating")
    if highest - lowest < MOST_POINTS and highest < MOST_POINTS and not (lowest == 0 and thins_out):
        return "rating"
    counted = 0 <= lowest <= 1 and thins_out and values.skew() > 0.5
    return "count" if counted and _shaped_like_counts(values) else "measurement"


def _shaped_like_counts(values: pd.Series) -> bool:
    """Set against the negative binomial of their mean and variance, with two standard errors to spare.

    A score out of 20 is too little skewed, and a heap of zeros is too high. That distribution would miss real effects.
    """
    n, mean, dispersion = len(values), values.mean(), values.var() / values.mean()
    skew = (2 * dispersion - 1) / values.std()
    zeros = dispersion ** (-mean / (dispersion - 1)) if dispersion > 1 else np.exp(-mean)
    heaped = (values == 0).mean() > zeros + max(2 * np.sqrt(zeros * (1 - zeros) / n), MOST_EXTRA_ZEROS)
    return not heaped and values.skew() + 2 * np.sqrt(6 / n) >= LEAST_COUNT_SKEW * skew


def guess_trials(data: pd.DataFrame, outcome: str) -> str | None:
    """The column that says out of how many trials the outcome was counted."""
    if any(hinted(outcome, role) for role in ("latency", "rating")):
        return None
    for name in data.columns:
        if any(hinted(name, role) for role in ("outcome", "stimulus", "occasion")):  # total_score, total_time
            continue
        if name != outcome and hinted(name, "trials") and is_whole(data[name]) and is_whole(data[outcome]):
            hits, trials = data[outcome], data[name]
            if hits.min() >= 0 and hits.max() > 1 and not (hits > trials).any():
                return str(name)
    return None


def guess_failures(data: pd.DataFrame, outcome: str) -> str | None:
    """The column that counts the trials with the other answer: misses beside hits, or the reverse."""
    for own, other in (("successes", "failures"), ("failures", "successes")):
        for name in (name for name in data.columns if hinted(outcome, own) and hinted(name, other)):
            pair = data[outcome], data[name]
            if all(is_whole(each) and each.min() >= 0 for each in pair) and pair[0].max() > 1:
                return str(name)
    return None


def is_whole(column: pd.Series) -> bool:
    return columns.is_number(column) and bool((column.dropna() % 1 == 0).all())
