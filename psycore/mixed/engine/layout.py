"""The rows of a mixed model, read into the cross-products of [Z X y].

The grouping factor with the most effects, Z₁, keeps a small block for each level. All other columns,
W = [Z₂ … X y], form the dense part. Effect j of level g stands at j · levels + g within its factor.

A row may have several linear predictors. Each column then belongs to one of them, its owner, and the product of
two columns is weighted by that entry of the row's information matrix.
"""

import itertools
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from psycore.mixed.engine.coupling import Coupling, SparseCoupling
from psycore.numerics.arrays import Array, GroupSums, Index, Mask, spans_of

THIN = 0.05  # a coupling with fewer entries than this share, and with
WIDE = 200  # more dense effects than this, is faster as a sparse matrix


class Columns(NamedTuple):
    values: Array  # (rows, columns)
    owners: Index  # rising
    tie: Array | None = None  # (columns, coefficients), where one coefficient acts on several predictors


class Block(NamedTuple):
    """The random effects of one grouping factor."""

    codes: Index  # (rows,)
    levels: int
    z: Array  # (rows, k)
    free: Mask  # (k, k): the entries of the Cholesky factor that are parameters
    owners: Index  # (k,), rising

    @property
    def k(self) -> int:
        return self.z.shape[1]


class Strand(NamedTuple):
    """Those effects of one grouping factor that act on one predictor."""

    owner: int
    place: int  # of the owner, among the predictors that have random effects
    columns: slice  # of the block
    effects: slice  # among all effects
    z: Array  # (columns, rows)
    sums: GroupSums


class Products(NamedTuple):
    own: Array  # Z₁ᵀZ₁ as (batch, k, k, levels)
    coupling: Coupling
    rest: Array  # WᵀW as (batch, m, m)

    def take(self, live: Index) -> "Products":
        """The products of some of the batch. A batch of one serves any number of parameter values."""
        if len(self.rest) == 1:
            return self
        return Products(self.own[live], Coupling(self.coupling.values[live]), self.rest[live])


class Layout:
    """Where each effect stands, and the ways between rows and effects. `blocks` come largest first.

    Condensed rows have `sizes`: how many observations leave the model with each.
    """

    def __init__(self, blocks: Sequence[Block], rows: int, sizes: Array | None = None) -> None:
        # A model without random effects is the case of a first block with none.
        nothing = Block(np.zeros(rows, np.intp), 1, np.empty((rows, 0)), np.empty((0, 0), bool), np.empty(0, np.intp))
        self.blocks = list(blocks) or [nothing]
        self.rows = rows
        self.sizes = np.broadcast_to(1, rows) if sizes is None else sizes
        self.observations = rows if sizes is None else round(sizes.sum())
        self.spans = spans_of(block.k * block.levels for block in self.blocks)
        self.dense_spans = spans_of(block.k * block.levels for block in self.blocks[1:])
        self.effects = self.spans[-1].stop
        self.dense_effects = self.effects - self.spans[0].stop
        self.identity = np.concatenate([np.eye(block.k)[block.free] for block in self.blocks])  # θ at which Λ = I
        self.random = sorted({owner for block in self.blocks for owner in block.owners.tolist()})
        self.strands = [self._strands(block, span) for block, span in zip(self.blocks, self.spans, strict=True)]

    def take(self, rows: Index) -> "Layout":
        blocks = [block._replace(codes=block.codes[rows], z=block.z[rows]) for block in self.blocks]
        return Layout(blocks, len(rows))

    def cost(self, columns: int) -> int:
        """About how many numbers one member of a batch holds."""
        first, m = self.blocks[0], self.dense_effects + columns
        return self.rows * 2 + first.k * first.levels * (m + first.k) + (max(first.k, 1) * m) ** 2

    def products(self, x: Columns, weights: Array | None, y: Array | None = None) -> Products:
        """weights: (predictors, predictors, rows, batch); y: (rows, batch), for a model with one predictor."""
        batch = max(1 if y is None else y.shape[1], 1 if weights is None else weights.shape[3])
        r = self.dense_effects
        fixed = slice(r, r + (x.values if x.tie is None else x.tie).shape[1])
        m = fixed.stop + (y is not None)
        wx = {owner: _weighted(x, weights, owner) for owner in {*x.owners.tolist(), *self.random}}
        wz = [
            {owner: _weighted(Columns(block.z, block.owners), weights, owner) for owner in self.random}
            for block in self.blocks
        ]

        # Each factor's row of the whole matrix, as (batch, columns of W, k, levels).
        strips = [np.zeros((batch, m, block.k, block.levels)) for block in self.blocks]
        own = [np.zeros((batch, block.k, block.k, block.levels)) for block in self.blocks]
        rest = np.zeros((batch, m, m))
        if y is not None:
            wy = y if weights is None else y * weights[0, 0]
            rest[:, -1, fixed] = wy.T @ x.values
            rest[:, -1, -1] = np.einsum("nz,nz->z", wy, y) / 2  # halved, as the transpose is added below
        for f, (block, strands) in enumerate(zip(self.blocks, self.strands, strict=True)):
            for strand in strands:
                strips[f][:, fixed, strand.columns] = _by_level(_tied(strand.sums(wx[strand.owner]), x), block)
                own[f][:, :, strand.columns] = _by_level(strand.sums(wz[f][strand.owner]), block)
                if y is not None:
                    strips[f][:, -1:] = _by_level(strand.sums(wy[:, :, None]), block)
        for f, h, strand, sums in self._cells:
            a, b = self.blocks[f], self.blocks[h]
            cells = sums(wz[h][strand.owner]).reshape(len(strand.z), b.levels, a.levels, -1, b.k)
            cells = cells.transpose(3, 4, 1, 0, 2)
            strips[f][:, self.dense_spans[h - 1], strand.columns] = cells.reshape(len(cells), -1, *cells.shape[3:])

        for strip, span in zip(strips[1:], self.dense_spans, strict=True):
            rest[:, :, span] = strip.reshape(batch, m, -1)
        rest += rest.mT.copy()
        parts = [x.values[:, span].T @ wx[owner].transpose(1, 0, 2) for owner, span in _runs(x.owners)]
        rest[:, fixed, fixed] = _tied(_tied(np.concatenate(parts, axis=1), x).mT, x)
        for blocks, places in zip(own[1:], self.dense_places, strict=True):
            rest[:, places[:, None], places] = blocks
        thin = batch == 1 and r > WIDE and np.count_nonzero(strips[0]) < THIN * strips[0].size
        return Products(own[0], (SparseCoupling if thin else Coupling)(strips[0]), rest)

    def to_effects(self, values: Array) -> Array:
        """Zᵀv: from (random predictors, rows, batch) to (batch, effects)."""
        found = np.empty((values.shape[2], self.effects))
        for strand in itertools.chain(*self.strands):
            found[:, strand.effects] = strand.sums(values[strand.place]).T
        return found

    def to_rows(self, effects: Array) -> Array:
        """Zb: from (batch, effects) to (random predictors, rows, batch)."""
        found = np.zeros((len(self.random), self.rows, len(effects)))
        for strand in itertools.chain(*self.strands):
            found[strand.place] += strand.sums.spread(effects[:, strand.effects].T)
        return found

    def split(self, effects: Array) -> list[Array]:
        """From (..., effects) to (..., k, levels) for each factor."""
        pairs = zip(self.blocks, self.spans, strict=True)
        return [effects[..., span].reshape(*effects.shape[:-1], block.k, block.levels) for block, span in pairs]

    def times(self, matrices: Sequence[Array], effects: Array) -> Array:
        """Each factor's effects (batch, …, effects), multiplied by its matrix (batch, k, k)."""
        between = (1,) * (effects.ndim - 2)
        found = []
        for matrix, part in zip(matrices, self.split(effects), strict=True):
            product = matrix.reshape(len(matrix), *between, *matrix.shape[1:]) @ part
            found.append(product.reshape(*product.shape[:-2], part.shape[-2] * part.shape[-1]))
        return np.concatenate(found, axis=-1)

    @cached_property
    def dense_places(self) -> list[Index]:
        """(k, levels) positions in the dense part, for each factor but the first."""
        pairs = zip(self.blocks[1:], self.dense_spans, strict=True)
        return [np.arange(span.start, span.stop).reshape(block.k, block.levels) for block, span in pairs]

    @cached_property
    def _cells(self) -> list[tuple[int, int, Strand, GroupSums]]:
        """Sums over the rows that each level of one factor shares with each level of a later one."""
        return [
            (f, h, strand, GroupSums(b.codes * a.levels + a.codes, a.levels * b.levels, strand.z.T))
            for (f, a), (h, b) in itertools.combinations(enumerate(self.blocks), 2)
            for strand in self.strands[f]
        ]

    def _strands(self, block: Block, span: slice) -> list[Strand]:
        found = []
        for owner, columns in _runs(block.owners):
            z = block.z[:, columns]
            effects = slice(span.start + columns.start * block.levels, span.start + columns.stop * block.levels)
            sums = GroupSums(block.codes, block.levels, z)
            found.append(Strand(owner, self.random.index(owner), columns, effects, z.T, sums))
        return found


def _runs(owners: Index) -> list[tuple[int, slice]]:
    sizes = Counter(owners.tolist())
    return list(zip(sizes, spans_of(sizes.values()), strict=True))


def _weighted(columns: Columns, weights: Array | None, owner: int) -> Array:
    """(rows, batch, columns), ready to be multiplied by a column of `owner`."""
    values = columns.values
    if weights is None:
        return values[:, None]
    chosen = weights[owner] if len(weights) == 1 else weights[owner][columns.owners]
    found = np.empty((len(values), weights.shape[3], values.shape[1]))
    np.multiply(chosen, values.T[:, :, None], out=found.transpose(2, 0, 1))
    return found


def _tied(sums: Array, columns: Columns) -> Array:
    return sums if columns.tie is None else sums @ columns.tie


def _by_level(sums: Array, block: Block) -> Array:
    """From (k · levels, batch, columns) to (batch, columns, k, levels)."""
    return sums.reshape(-1, block.levels, *sums.shape[1:]).transpose(2, 3, 0, 1)
