"""Adaptive Gauss–Hermite quadrature, for one grouping factor whose groups have too few rows for Laplace's method.

With b = Lv and spherical v, a group's likelihood is Σ w · p(y | v) φ(v) / q(v) over nodes v of the normal
distribution q that Laplace's approximation gives. While the nodes stay put, every predictor is linear in L and β, so
the gradient is the posterior mean of the score, and the Hessian follows from Louis's identity.
"""

import numpy as np

from psycore.mixed.engine.laplace import Point
from psycore.mixed.engine.layout import Layout
from psycore.mixed.engine.rows import RowLikelihood
from psycore.mixed.engine.system import triangles
from psycore.mixed.families.base import Stacked
from psycore.numerics.arrays import Array, GroupSums, Index, batches
from psycore.numerics.quadrature import normal_rule, product_rule

LADDER = (5, 7, 9, 13, 19, 27, 41, 61, 101)
MOST_POINTS = LADDER[-1]
ACCURATE = 1e-3  # a log-likelihood that the next rule moves by less than this has enough points
USUAL_WORK = 4e5  # rows times nodes: up to here a finer rule costs a fraction of a second
UNASKED_WORK = 2e6  # up to here the coarsest rule is used where it is needed, and takes seconds
MOST_WORK = 2e7  # and beyond this a fit takes minutes
NEGLIGIBLE_BIAS = 0.05  # in standard errors
TOLERABLE_BIAS = 0.25  # which costs a 95% interval 0.7% of its coverage, and is not worth a wait of seconds


class Nodes:
    """One member's nodes, around the modes of `point`. The rule has nodes (k, count) for the standard normal."""

    def __init__(self, rows: RowLikelihood, point: Point, place: int, member: int, rule: tuple[Array, Array]) -> None:
        self.rows = rows
        self.member = np.array([member], np.intp)
        (self.block,) = rows.layout.blocks
        self.sums = GroupSums(self.block.codes, self.block.levels)
        system, (nodes, weights) = point.derivatives.system, rule
        back = system.roots[0].turn[place].T
        mode = back @ point.u[place].reshape(self.block.k, -1)
        # A triangular factor of L's own coordinates moves smoothly with θ, which the principal axes need not.
        spread = np.linalg.cholesky(back @ system.blocks[place].transpose(2, 0, 1) @ back.T)
        self.v = mode + (spread @ nodes).transpose(2, 1, 0)  # (nodes, k, levels)
        log_ratio = ((nodes**2).sum(axis=0)[:, None] - (self.v**2).sum(axis=1)) / 2
        self.log_weights = np.log(weights)[:, None] + log_ratio + np.log(spread.diagonal(0, 1, 2)).sum(axis=1)
        self.parts = batches(len(weights), rows.cost)

    @np.errstate(all="ignore")
    def joint(self, x: Array) -> Array:
        """Each node's share of each group's likelihood, as a logarithm: (nodes, levels)."""
        return self.log_weights + np.hstack([self.sums(self._terms(x, part).log_density) for part in self.parts]).T

    def deviance(self, x: Array) -> float:
        return -2 * float(np.logaddexp.reduce(self.joint(x), axis=0).sum())

    @np.errstate(all="ignore")
    def objective(self, x: Array, live: Index) -> tuple[Array, Array, Array]:
        """For a batch of one. Hessian = 2 (E information − Var score), summed over the groups."""
        (x,), joint = x, self.joint(x[0])
        total = np.logaddexp.reduce(joint, axis=0)
        posterior = np.exp(joint - total)
        mean = np.zeros((self.block.levels, len(x)))
        bend = np.zeros((len(x), len(x)))
        for part in self.parts:
            share = posterior[part].T[self.block.codes]  # (rows, nodes)
            terms = self._terms(x, part)
            score, weight = (np.where(share > 0, each, 0) for each in (terms.score, terms.weight))
            scores = self._scores(score, self.v[part])
            weighted = scores * posterior[part, :, None]
            mean += weighted.sum(axis=0)
            bend += self._information(weight * share, self.v[part])
            bend -= weighted.reshape(-1, len(x)).T @ scores.reshape(-1, len(x))
        return -2 * total.sum()[None], -2 * mean.sum(axis=0)[None], 2 * (bend + mean.T @ mean)[None]

    def _terms(self, x: Array, part: slice) -> Stacked:
        layout = self.rows.layout
        count = len(layout.identity)
        effects = triangles(layout, x[:count])[0] @ self.v[part]
        eta = self.rows.moved(self.rows.fixed(x[None, count:]), layout.to_rows(effects.reshape(len(effects), -1)))
        terms = self.rows.terms(eta, self.member)
        # A node at which a mean would be negative is merely impossible.
        return terms._replace(log_density=np.where(np.isnan(terms.log_density), -np.inf, terms.log_density))

    def _scores(self, score: Array, v: Array) -> Array:
        """Each group's score at each node: (nodes, levels, parameters)."""
        layout, (values, owners, tie) = self.rows.layout, self.rows.columns
        row, column = np.nonzero(self.block.free)
        in_effects = layout.to_effects(score[layout.random]).reshape(v.shape)
        in_beta = np.array(
            [self.sums(score[owner] * each[:, None]) for each, owner in zip(values.T, owners, strict=True)]
        ).T
        return np.concatenate([(in_effects[:, row] * v[:, column]).mT, in_beta if tie is None else in_beta @ tie], 2)

    def _information(self, weight: Array, v: Array) -> Array:
        own, coupling, rest = self.rows.layout.products(self.rows.columns, weight)
        row, column = np.nonzero(self.block.free)
        theta = np.einsum("qabg,qag,qbg->ab", own[:, row[:, None], row], v[:, column], v[:, column])
        mixed = np.einsum("qmag,qag->am", coupling.values[:, :, row], v[:, column])
        return np.block([[theta, mixed], [mixed.T, rest.sum(axis=0)]])


def nodes_for(rows: RowLikelihood, point: Point, place: int, member: int, points: int) -> Nodes:
    return Nodes(rows, point, place, member, product_rule(points, rows.layout.blocks[0].k))


def affordable(layout: Layout, points: int, work: float = MOST_WORK) -> bool:
    """Whether quadrature is possible with so many points, in no more evaluations of a row than `work`."""
    return len(layout.blocks) == 1 and layout.rows * float(points) ** layout.blocks[0].k <= work


def deviance_at(rows: RowLikelihood, point: Point, member: int, points: int) -> float:
    """Infinite where there is no mode to put nodes around."""
    if not np.isfinite(point.deviance[0]):
        return np.inf
    return nodes_for(rows, point, 0, member, points).deviance(point.anchor.x[0])


def needed(rows: RowLikelihood, point: Point) -> bool:
    if not (affordable(rows.layout, LADDER[0], UNASKED_WORK) and np.isfinite(point.deviance[0])):
        return False
    quick = affordable(rows.layout, LADDER[0], USUAL_WORK)
    return laplace_bias(rows, point) > (NEGLIGIBLE_BIAS if quick else TOLERABLE_BIAS)


def laplace_bias(rows: RowLikelihood, point: Point) -> float:
    """About how many standard errors Laplace's method is off, judged by a short rule along each effect's axis.

    Each group's error adds to the gradient, while a standard error shrinks only with the root of their number.
    """
    block, (nodes, weights) = rows.layout.blocks[0], normal_rule(LADDER[0])
    star = np.kron(np.eye(block.k), nodes), np.tile(weights, block.k)
    joint = Nodes(rows, point, 0, 0, star).joint(point.anchor.x[0]).reshape(block.k, len(nodes), -1)
    middle = len(nodes) // 2
    errors = np.logaddexp.reduce(joint, axis=1) - (joint[:, middle] - np.log(weights[middle]))
    return float(np.abs(errors.sum(axis=0)).sum() / np.sqrt(block.levels))


def enough_points(rows: RowLikelihood, point: Point) -> int:
    """The first rule that the next one confirms, or else the finest that is quick."""
    ladder = [points for points in LADDER if affordable(rows.layout, points, USUAL_WORK)]
    if len(ladder) < 2:
        return LADDER[0]
    deviances = (deviance_at(rows, point, 0, points) for points in ladder)
    last = next(deviances)
    for points, finer in zip(ladder, deviances, strict=False):
        if abs(finer - last) < 2 * ACCURATE:
            return points
        last = finer
    return ladder[-1]
