"""Fewer rows with the same likelihood. The trials of a factorial design shrink a hundredfold."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from psycore.mixed.engine.layout import Layout
from psycore.mixed.problem import Problem
from psycore.numerics.arrays import Array, GroupSums, Index, spans_of

WORTHWHILE = 0.75  # collapse if at most this share of the rows is left
LARGEST_KEY = 2**62


def collapsed(problem: Problem, y: Array, used: Array | None) -> tuple[Index | slice, Array, Array]:
    """Discrete outcomes that are alike in every way count as one row, with a weight.

    Returns which rows stand for the others, their outcomes, and their weights in each member of the batch.
    """
    whole = slice(None), y, np.ones((1, 1)) if used is None else used
    if not problem.family.discrete:
        return whole
    # A rating's cutpoints are part of its row's design, so a batch of ratings must be written as counts.
    needed = bool(problem.outcome.categories) and y.shape[1] > 1
    cells = _cells(_coded(problem), len(y))
    codes, values = pd.factorize(y.ravel())
    pairs, distinct = pd.factorize((cells[:, None] * len(values) + codes.reshape(y.shape)).ravel())
    if len(distinct) > WORTHWHILE * len(y) and not needed:
        return whole
    pairs, weights = np.broadcast_arrays(pairs.reshape(y.shape), whole[2])
    batch = pairs.shape[1]
    count = np.bincount((pairs * batch + np.arange(batch)).ravel(), weights.ravel(), len(distinct) * batch)
    cell, value = np.divmod(distinct, len(values))
    return _examples(cells)[cell], values[value, None], count.reshape(-1, batch)


def condensed(problem: Problem) -> Problem:
    """For refitting a Gaussian model many times: in each cell of groups, a few rows with the same cross-products.

    A last row of zeros follows. Only the arrays that the engine reads are condensed.
    """
    layout, first = problem.layout, problem.first
    parts = [*(block.z for block in layout.blocks), first.x, problem.y[:, None]]
    cells = _cells((block.codes for block in layout.blocks), layout.rows)
    count, width = int(cells.max()) + 1, sum(part.shape[1] for part in parts)
    if not problem.spec.exact or count * width >= WORTHWHILE * layout.rows / 2:  # condensing costs a pass of its own
        return problem
    columns = np.hstack(parts)
    products = GroupSums(cells, count, columns)(columns).reshape(width, count, width).transpose(1, 0, 2)
    values, axes = np.linalg.eigh(products)
    rows = np.vstack([(axes.mT * np.sqrt(np.maximum(values, 0))[:, :, None]).reshape(-1, width), np.zeros(width)])
    *zs, x, y = (rows[:, span] for span in spans_of(part.shape[1] for part in parts))
    examples = np.append(np.repeat(_examples(cells), width), 0)
    blocks = [block._replace(codes=block.codes[examples], z=z) for block, z in zip(layout.blocks, zs, strict=True)]
    sizes = np.append(np.repeat(np.bincount(cells) / width, width), 0)
    return replace(problem, predictors=[replace(first, x=x)], y=y[:, 0], layout=Layout(blocks, len(rows), sizes))


def _examples(cells: Index) -> Index:
    """One row of each cell."""
    found = np.empty(cells.max() + 1, np.intp)
    found[cells] = np.arange(len(cells))
    return found


def _cells(factors: Iterable[Index], rows: int) -> Index:
    """A number for each row, shared by those that agree in all the factors."""
    key, size = np.zeros(rows, np.int64), 1
    for codes in factors:
        count = int(codes.max()) + 1
        if size * count > LARGEST_KEY:
            key, size = pd.factorize(key)[0], len(key)
        key, size = key * count + codes, size * count
    return pd.factorize(key)[0]


def _coded(problem: Problem) -> Iterator[Index]:
    """The predictors, groups and trials, each as a factor."""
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
