"""Where one variance for all would give false positives."""

import math
from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import chdtrc

from psycore.models.common.people import People
from psycore.models.common.predictors import Names
from psycore.models.common.variances import FEWEST_FOR_A_VARIANCE, need_own_variances
from psycore.numerics.arrays import Array
from psycore.tables.grouping import Groupings

FEWEST_FOR_RATINGS = 8  # which tell less of their spread than measurements do
UNDERRATED = 1.15  # a variance that is this much too small turns 5% of false positives into 6.8%
MOST_VARIANCES = 6
UNLIKE = 0.01  # a strict p value: where chance alone breaks sphericity, free correlations often give a false positive
SUSPECT = 0.1  # a lenient p value: a variance that is missed costs more than one needless parameter


def unequal_groups(people: People, between: list[str], fewest: int = FEWEST_FOR_A_VARIANCE) -> Names:
    """Of the between-participants factors, those whose groups each need a variance of their own."""
    table = people.table
    rows = table.crossing(people.columns).first_rows if people.repeated else slice(None)
    for names in [between, *([name] for name in between)] if between else []:
        sizes = np.bincount(table.crossing(names).codes[rows])
        levels = [table[name].count for name in names]
        estimable = len(sizes) == math.prod(levels) and len(sizes) <= MOST_VARIANCES
        if estimable and need_own_variances(sizes, levels, fewest) and all_vary(table, names):
            return tuple(names)
    return ()


def pooling_misleads(table: Groupings, names: Sequence[str], counts: bool) -> bool:
    """Whether the small groups vary more, so that a pooled variance would underrate the error of their differences.

    The variance of counts is taken for each unit of their mean, since their distributions allow for that much.
    """
    cells = table.crossing(names)
    variances = cells.means(cells.without(table.scores) ** 2) * cells.sizes / np.maximum(cells.sizes - 1, 1)
    if counts:
        variances /= np.maximum(cells.means(table.scores), np.finfo(float).tiny)
    own, pooled = (np.average(variances, weights=weights) for weights in (1 / cells.sizes, cells.sizes))
    return bool(own > UNDERRATED * pooled)


def all_vary(table: Groupings, names: Sequence[str]) -> bool:
    """Whether the outcome varies in every cell. A variance of zero cannot be fitted."""
    cells = table.crossing(names)
    return bool(cells.means(table.scores != table.scores[cells.first_rows][cells.codes]).all())


def is_spherical(table: Groupings, group: Names, term: Names, factors: Collection[str]) -> bool:
    """Whether the groups may vary alike in all q contrasts of a term, as a repeated-measures ANOVA assumes.

    By John's (1971) test, which needs fewer groups than Mauchly's: ν q (q tr S² / (tr S)² − 1) / 2 is χ².
    """
    deviations = _deviations(table, group, term, factors)
    products, q = deviations.T @ deviations, math.prod(table[name].count - 1 for name in term)
    if q < 2 or not products.any():
        return True
    excess = q * np.sum(products**2) / np.trace(products) ** 2 - 1
    return bool(chdtrc(q * (q + 1) / 2 - 1, (len(deviations) - 1) * q * max(excess, 0) / 2) > UNLIKE)


def trends_differ(table: Groupings, group: Names, name: str, factors: Collection[str]) -> bool:
    """Whether the groups differ along a line over the numeric levels more than at any one level."""
    deviations = _deviations(table, group, (name,), factors)
    line = table[name].numbers - table[name].numbers.mean()
    at_one = np.sum(deviations**2, axis=0) / (1 - 1 / len(line))
    return bool(np.sum((deviations @ line) ** 2) / (line @ line) > at_one.max())


def _deviations(table: Groupings, group: Names, term: Names, factors: Collection[str]) -> Array:
    """(groups, cells): how each group's effect of the term departs from the common one. An empty cell does not."""
    groups, cells = table.crossing(group), table.crossing([*group, *term])
    means = np.zeros((groups.count, *(table[name].count for name in term)))
    place = tuple(each.codes[cells.first_rows] for each in [groups, *(table[name] for name in term)])
    means[place] = cells.means(groups.without(table.crossing(list(factors)).without(table.scores)))
    for axis in range(1, means.ndim):
        means -= means.mean(axis=axis, keepdims=True)
    return means.reshape(groups.count, -1)


def scatter_changes(table: Groupings, numbers: Sequence[str], factors: Sequence[str]) -> bool:
    """Whether the residuals' squares depend on where a row lies along the numbers (White's test, in short)."""
    cells = table.crossing(factors)
    along = np.column_stack([cells.without(table.data[name].to_numpy(float)) for name in numbers])
    if not np.isfinite(along).all() or len(along) <= cells.count + 2 * len(numbers) + 1:
        return False
    along /= np.maximum(np.abs(along).max(axis=0), np.finfo(float).tiny)
    values = cells.without(table.scores)
    squares = (values - along @ np.linalg.lstsq(along, values)[0]) ** 2
    squares -= squares.mean()
    course = np.hstack([along, along**2 - np.mean(along**2, axis=0)])
    explained = np.sum((course @ np.linalg.lstsq(course, squares)[0]) ** 2)
    return bool(squares.any() and chdtrc(course.shape[1], explained / np.mean(squares**2)) < SUSPECT)
