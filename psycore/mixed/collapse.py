"""Rows that are alike in every way count as one, with a weight. Trials of a factorial design shrink a hundredfold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from psycore.mixed.problem import Problem
from psycore.numerics.arrays import Array, Index

WORTHWHILE = 0.75  # collapse if at most this share of the rows is left
LARGEST_KEY = 2**62


def collapsed(problem: Problem, y: Array, used: Array | None) -> tuple[Index | slice, Array, Array]:
    """Which rows stand for the others, their outcomes, and how many each stands for in each member of the batch."""
    whole = slice(None), y, np.ones((1, 1)) if used is None else used
    if not problem.family.discrete:
        return whole
    # A rating's cutpoints are part of its row's design, so a batch of ratings must be written as counts.
    needed = bool(problem.outcome.categories) and y.shape[1] > 1
    cells = _cells(problem)
    codes, values = pd.factorize(y.ravel())
    pairs, distinct = pd.factorize((cells[:, None] * len(values) + codes.reshape(y.shape)).ravel())
    if len(distinct) > WORTHWHILE * len(y) and not needed:
        return whole
    pairs, weights = np.broadcast_arrays(pairs.reshape(y.shape), whole[2])
    batch = pairs.shape[1]
    count = np.bincount((pairs * batch + np.arange(batch)).ravel(), weights.ravel(), len(distinct) * batch)
    example = np.empty(cells.max() + 1, np.intp)
    example[cells] = np.arange(len(cells))
    cell, value = np.divmod(distinct, len(values))
    return example[cell], values[value, None], count.reshape(-1, batch)


def _cells(problem: Problem) -> Index:
    """A number for each row, shared by those with the same predictors, groups and trials."""
    key, size = np.zeros(problem.layout.rows, np.int64), 1
    for codes in _coded(problem):
        count = int(codes.max()) + 1
        if size * count > LARGEST_KEY:
            key, size = pd.factorize(key)[0], len(key)
        key, size = key * count + codes, size * count
    return pd.factorize(key)[0]


def _coded(problem: Problem) -> Iterator[Index]:
    designs = [*(each.design for each in problem.predictors), *(d for g in problem.groupings for d in g.designs)]
    numbers = [*(each.offset for each in problem.predictors), *problem.observed.given]
    if problem.observed.trials.min() != problem.observed.trials.max():
        numbers.append(problem.observed.trials)
    for variable in {variable for design in designs for variable in design.variables}:
        values = problem.design.source.fitted[variable]
        if variable.levels:
            yield values
        else:
            numbers += list(values.T)
    yield from (pd.factorize(values)[0] for values in numbers if len(values) > 1)
    yield from (grouping.block.codes for grouping in problem.groupings)
