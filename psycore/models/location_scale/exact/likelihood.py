"""The likelihood of y ~ Normal(Xβ + Wu, σ), log σ = Zγ + v₀ + v₁r, for a pack of groups.

The effects are (v₁, v₀, u) = Lζ, with L triangular and ζ standard normal. Given ζ₀ and ζ₁ the rest is Gaussian
and is integrated exactly; those two take adaptive Gauss–Hermite quadrature. As v₁ depends on ζ₀ alone, the rows
are summed once for each node of ζ₀, not once for each node of the grid.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from psycore.models.location_scale.exact.parameters import SCALE_PLACES, Packing
from psycore.numerics.arrays import Array, Index
from psycore.numerics.newton import minimise
from psycore.numerics.quadrature import normal_rule

LARGEST_EXPONENT = 200  # products of two such exponentials still fit a float
STENCIL_STEP = 1e-3  # in SDs of ζ: differences keep about six digits of the curvature
LEAST_CURVATURE = 0.25  # a flat mode must not scatter the nodes past twice the prior's width


class Pack(NamedTuple):
    """Groups by cells, where a cell is rows with equal predictors. Padding has a count of zero."""

    members: Index
    x: Array  # (groups, cells, p)
    z: Array
    y: Array  # the cell's mean
    rows: Array
    squares: Array  # about that mean


class Centres(NamedTuple):
    """Where each group's nodes lie: (ζ₀, ζ₁) = mode + [[a, 0], [b, c]] · node."""

    mode: Array  # (groups, 2)
    a: Array
    b: Array
    c: Array

    def take(self, which: slice) -> "Centres":
        return Centres._make(part[which] for part in self)


class Conditional(NamedTuple):
    """At nodes (groups, nodes of ζ₀, nodes of ζ₁)."""

    log_density: Array  # of the group's data and (ζ₀, ζ₁), less log 2π
    weights: Array  # (groups, nodes of ζ₀, cells): 1/σ² without v₀
    factor: Array  # exp(−2v₀)
    root: list[list[Array]]  # Cholesky factor R of the precision of the remaining ζ
    solved: list[Array]  # Rᵀ times their mean


class Integral(NamedTuple):
    log_likelihood: Array  # of each group
    mass: Array  # the posterior weight of each node
    given: Conditional
    z0: Array  # (groups, Q)
    z1: Array  # (groups, Q, Q)


@dataclass(frozen=True)
class Groups:
    """One pack at given parameters."""

    packing: Packing
    root: Array  # L
    basis: Array  # (−u, 1) = basis · (ζ, 1)
    pack: Pack
    residual: Array  # (groups, cells, k + 1): a cell's residual is this times (−u, 1)
    forms: Array  # (groups, cells, k + 1, k + 1): its sum of squares, as a quadratic form in (−u, 1)
    log_sd: Array  # (groups, cells): Zγ
    totals: Array  # (groups, 3): of 1, Zγ and r over the rows

    @classmethod
    def at(cls, pack: Pack, packing: Packing, beta: Array, gamma: Array, root: Array) -> "Groups":
        k = packing.location_effects
        basis = np.zeros((k + 1, SCALE_PLACES + k + 1))
        basis[:-1, :-1] = -root[SCALE_PLACES:]
        basis[-1, -1] = 1
        residual = np.concatenate([pack.x[:, :, :k], (pack.y - pack.x @ beta)[:, :, None]], axis=2)
        forms = (pack.rows[:, :, None] * residual)[:, :, :, None] * residual[:, :, None]
        forms[:, :, -1, -1] += pack.squares
        log_sd = pack.z @ gamma
        totals = np.vecmat(pack.rows, np.stack([np.ones_like(log_sd), log_sd, _slope_column(pack)], axis=2))
        return cls(packing, root, basis, pack, residual, forms, log_sd, totals)

    def __len__(self) -> int:
        return len(self.totals)

    def take(self, which: Index | slice) -> "Groups":
        pack = Pack._make(part[which] for part in self.pack)
        arrays = (part[which] for part in (self.residual, self.forms, self.log_sd, self.totals))
        return Groups(self.packing, self.root, self.basis, pack, *arrays)

    def conditional(self, z0: Array, z1: Array) -> Conditional:
        """z0: (groups, Q); z1: (groups, Q, Q). The location effects are integrated out here."""
        z0 = z0[:, :, None]
        v1 = self.root[0, 0] * z0
        v0 = self.root[1, 0] * z0 + self.root[1, 1] * z1
        weights = _precision(self.log_sd[:, None] + v1 * _slope_column(self.pack)[:, None])
        factor = _precision(v0)

        # s[i, j] is the weighted sum of squares, as a quadratic form in (ζ₀, ζ₁, remaining ζ, 1).
        size = self.basis.shape[1]
        sums = weights @ self.forms.reshape(*self.forms.shape[:2], -1)
        change = (self.basis[:, None, :, None] * self.basis[:, None]).reshape(-1, size**2)
        s = (change.T @ sums.reshape(-1, len(change)).T).reshape(size, size, *z0.shape)
        without_z1 = s[-1, -1] + z0 * (2 * s[0, -1] + z0 * s[0, 0])
        squares = without_z1 + z1 * (2 * (s[1, -1] + z0 * s[0, 1]) + z1 * s[1, 1])
        n, log_sd, r = self.totals.T[:, :, None, None]
        deviance = factor * squares + z1**2 + 2 * n * v0 + (z0**2 + n * np.log(2 * np.pi) + 2 * (log_sd + r * v1))

        # Cholesky's method on the precision I + factor · s of the remaining ζ, for all nodes at once.
        lower: list[list[Array]] = []
        solved: list[Array] = []
        for i in range(SCALE_PLACES, size - 1):
            row: list[Array] = []
            for j, earlier in enumerate(lower):
                row.append(_less_products(factor * s[i, SCALE_PLACES + j], row, earlier) / earlier[-1])
            pivot = np.sqrt(np.maximum(_less_products(1 + factor * s[i, i], row, row), 1))
            pull = factor * (-s[i, -1] - z0 * s[i, 0] - z1 * s[i, 1])
            solved.append(_less_products(pull, row, solved) / pivot)
            lower.append([*row, pivot])
            deviance += 2 * np.log(pivot) - solved[-1] ** 2
        return Conditional(-deviance / 2, weights, factor, lower, solved)

    def centres(self, start: Array, tolerance: float) -> Centres:
        """Each group's mode and curvature in (ζ₀, ζ₁), by differences on a 3 × 3 stencil."""
        stencil = STENCIL_STEP * np.array([-1.0, 0, 1])

        def objective(z: Array, live: Index) -> tuple[Array, Array, Array]:
            groups = self if len(live) == len(self) else self.take(live)
            around = groups.conditional(z[:, :1] + stencil, z[:, 1:, None] + stencil).log_density
            parts = -around.reshape(-1, 9) @ _DIFFERENCES
            return parts[:, 0], parts[:, 1:3], parts[:, 3:].reshape(-1, 2, 2)

        found = minimise(objective, start, reach=2, tolerance=tolerance, max_iterations=40)
        h00, h01 = found.hessian[:, 0].T
        h11 = np.fmax(found.hessian[:, 1, 1], LEAST_CURVATURE)
        a = 1 / np.sqrt(np.fmax(h00 - h01**2 / h11, LEAST_CURVATURE))
        return Centres(found.x, a, -h01 / h11 * a, 1 / np.sqrt(h11))

    def integrate(self, centres: Centres, points: int) -> Integral:
        varies = self.packing.used[:SCALE_PLACES]
        (t0, w0), (t1, w1) = (normal_rule(points if each else 1) for each in varies)
        mode, a, b, c = centres
        z0 = mode[:, :1] + a[:, None] * t0
        z1 = (mode[:, 1:] + b[:, None] * t0)[:, :, None] + (c[:, None] * t1)[:, None]
        given = self.conditional(z0, z1)
        log_mass = given.log_density + ((np.log(w0) + t0**2 / 2)[:, None] + np.log(w1) + t1**2 / 2)
        top = log_mass.max(axis=(1, 2), keepdims=True)
        mass = np.exp(log_mass - top)
        total = mass.sum(axis=(1, 2), keepdims=True)
        widths = np.log([a, c])[varies].sum(axis=0)
        return Integral((top + np.log(total)).ravel() + widths, mass / total, given, z0, z1)


def _slope_column(pack: Pack) -> Array:
    """r. A model whose log SD has only an intercept has no v₁, and any column will do."""
    return pack.z[:, :, min(1, pack.z.shape[2] - 1)]


def _precision(log_sd: Array) -> Array:
    return np.exp(np.minimum(-2 * log_sd, LARGEST_EXPONENT))


def _less_products(value: Array, first: list[Array], second: list[Array]) -> Array:
    for a, b in zip(first, second, strict=False):
        value = value - a * b
    return value


# The value, two first and four second differences of a 3 × 3 stencil.
_PICK = np.array([0, 1, 0])
_FIRST = np.array([-0.5, 0, 0.5]) / STENCIL_STEP
_SECOND = np.array([1, -2, 1]) / STENCIL_STEP**2
_DIFFERENCES = np.column_stack(
    [
        np.kron(*pair)
        for pair in [
            (_PICK, _PICK),
            (_FIRST, _PICK),
            (_PICK, _FIRST),
            (_SECOND, _PICK),
            (_FIRST, _FIRST),
            (_FIRST, _FIRST),
            (_PICK, _SECOND),
        ]
    ]
)
