"""The rows in standard units, collapsed and packed by group."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.models.location_scale.exact.likelihood import Pack
from psycore.models.location_scale.exact.parameters import Packing
from psycore.models.location_scale.layout import SpreadLayout
from psycore.numerics.arrays import Array, Index

PACK_CELLS = 30_000  # enough to hide the cost of a NumPy call, and few enough to bound memory
USUAL_SCALE_SDS = (0.15, 0.25)  # of v₁ and v₀, to start from
LEAST_START_VARIANCE = 0.02  # a variance of zero is a saddle, which a search is slow to leave


class ExactProblem(NamedTuple):
    """The outcome is (y − least-squares fit) / residual SD, and the designs are whitened."""

    packs: list[Pack]
    packing: Packing
    start: Array


def build_problem(layout: SpreadLayout) -> ExactProblem:
    people, lines = layout.people, layout.lines
    x, z = layout.equations["mean"].white, layout.equations["scale"].white
    y = (layout.outcome - x @ lines.fixed) / lines.sd
    packing = Packing(x.shape[1], z.shape[1], len(people.columns["mean"]), len(people.columns["scale"]))

    log_size = np.log(np.abs(lines.residuals / lines.sd) + 0.1) + 0.35  # E log(|Z| + 0.1) ≈ −0.35
    gamma = np.linalg.lstsq(z, log_size)[0]
    variances = lines.own.var(axis=0) / lines.sd**2 - np.median(lines.noise, axis=0)
    root = np.diag([*USUAL_SCALE_SDS, *np.sqrt(np.maximum(variances, LEAST_START_VARIANCE))])
    start = np.concatenate([np.zeros(packing.p), gamma, root[packing.free]])

    cells = people.codes
    for values in layout.equations["mean"].design.source.fitted.values():  # those of both equations
        settings = pd.factorize(values.ravel())[0]
        cells = pd.factorize(cells * (settings.max() + 1) + settings, sort=True)[0]
    return ExactProblem(_packs(cells, people.codes, x, z, y), packing, start)


def _packs(cells: Index, codes: Index, x: Array, z: Array, y: Array) -> list[Pack]:
    """Rows with equal predictors become one cell. Groups of similar size are padded into one array."""
    count = np.bincount(cells).astype(float)
    average = np.bincount(cells, y) / count
    squares = np.bincount(cells, (y - average[cells]) ** 2)
    row = np.empty(len(count), np.intp)
    row[cells] = np.arange(len(cells))
    sizes = np.bincount(codes[row])  # cells are sorted by group
    first = np.cumsum(sizes) - sizes
    order = np.argsort(-sizes, kind="stable")
    packs = []
    while len(order):
        longest = sizes[order[0]]
        alike = np.count_nonzero(sizes[order] + 20 >= 0.6 * longest)  # padding that costs less than another pack
        members, order = np.split(order, [min(alike, max(1, PACK_CELLS // longest))])
        real = np.arange(longest) < sizes[members, None]
        cell = first[members, None] + np.arange(longest) * real
        packs.append(Pack(members, x[row[cell]], z[row[cell]], average[cell], count[cell] * real, squares[cell] * real))
    return packs
