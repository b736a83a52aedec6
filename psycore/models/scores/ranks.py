"""Tests of one factor that use only the order of the scores, which are averaged over the other factors."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from psycore.core.results import Test
from psycore.models.scores.effects import B_LESS_A
from psycore.models.scores.layout import ScoreLayout, Weights
from psycore.numerics.arrays import Array

LARGE_SAMPLE = 50  # from which R no longer computes exact p values
DIGITS = 11  # of the largest source, that sums and differences leave unharmed


class RankTest(NamedTuple):
    name: str
    test: Test
    p: float  # NaN if all scores are tied
    effect: str  # the name of `estimate`
    estimate: float
    lower: float = math.nan
    upper: float = math.nan


def of_factor(layout: ScoreLayout, factor: str) -> RankTest:
    from scipy import stats

    count = len(layout.levels[factor])
    if count == 2:
        return of_pair(layout, {factor: B_LESS_A})
    people = len(layout.values)
    with np.errstate(invalid="ignore", divide="ignore"):
        if factor in layout.between:
            scores = rounded(layout.person_scores({}), layout.values)
            h, p = stats.kruskal(*(scores[layout.between[factor] == place] for place in range(count)))
            return RankTest("the Kruskal–Wallis test", Test("H", (count - 1,), h), p, "ε²", h / (people - 1))
        chi2, p = stats.friedmanchisquare(
            *(rounded(layout.person_scores({factor: w}), layout.values) for w in np.eye(count))
        )
    return RankTest("Friedman's test", Test("χ²", (count - 1,), chi2), p, "Kendall's W", chi2 / (people * (count - 1)))


def of_pair(layout: ScoreLayout, weights: Weights, null: float = 0) -> RankTest:
    """`weights` are −1 and 1 for two levels of one factor; without any, the scores are compared with `null`."""
    from scipy import stats

    scores = rounded(layout.person_scores(weights) - null, layout.values)
    for factor in weights.keys() & layout.between.keys():
        a, b = (scores[weights[factor][layout.between[factor]] == sign] for sign in (-1, 1))
        u, p = stats.mannwhitneyu(b, a, method=_method(np.append(a, b), max(len(a), len(b))))
        pairs = len(a) * len(b)
        return _biserial(
            "the Mann–Whitney test", Test("U", (), u), p, pairs, math.sqrt((len(a) + len(b) + 1) / (3 * pairs))
        )
    method = _method(np.append(0, np.abs(scores)), len(scores))
    name, scores = "Wilcoxon's signed-rank test", scores[scores != 0]
    if not (n := len(scores)):
        return RankTest(name, Test("V", (), math.nan), math.nan, "rank-biserial r", math.nan)
    v, total = stats.rankdata(np.abs(scores))[scores > 0].sum(), n * (n + 1) / 2
    p = stats.wilcoxon(scores, correction=True, method=method).pvalue
    return _biserial(name, Test("V", (), v), p, total, math.sqrt((2 * n + 1) / (3 * total)))


def _method(ranked: Array, size: int) -> str:
    """As in R: exact for a small sample without ties, and else normal with a continuity correction."""
    return "exact" if size < LARGE_SAMPLE and len(np.unique(ranked)) == len(ranked) else "asymptotic"


def _biserial(name: str, test: Test, p: float, most: float, se: float) -> RankTest:
    """r is the statistic's place between 0 and `most`, on a scale of −1 to 1. Its interval is by Fisher's z."""
    r = 2 * test.statistic / most - 1
    ends = np.tanh(math.atanh(r) + se * ndtri([0.025, 0.975])) if abs(r) < 1 else (math.nan, math.nan)
    return RankTest(name, test, float(p), "rank-biserial r", r, *ends)


def rounded(scores: Array, sources: Array) -> Array:
    """So that 0.3 − 0.2 ties with 0.2 − 0.1."""
    return np.round(scores, DIGITS - math.ceil(math.log10(np.abs(sources).max(initial=0) or 1)))
