"""The likelihood of y ~ Normal(Xβ + Wu, σ), log σ = Zγ + v₀ + v₁r, for a pack of groups.

The effects are (v₁, v₀, u) = Lζ, with L triangular and ζ standard normal. Given ζ₀ and ζ₁ the rest is Gaussian
and is integrated exactly; those two take adaptive Gauss–Hermite quadrature. As v₁ depends on ζ₀ alone, the rows
are summed once for each node of ζ₀, not once for each node of the grid.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from psycore.numerics.arrays import Array, Index, Mask
from psycore.numerics.newton import minimise
from psycore.numerics.quadrature import normal_rule, product_rule


@dataclass(frozen=True)
class Shape:
    """How the parameter vector (β, γ, free entries of L) is laid out."""

    p: int
    r: int
    location_effects: int  # 1 or 2
    scale_effects: int  # 0, 1 or 2

    @cached_property
    def used(self) -> Mask:
        return np.array([self.scale_effects > 1, self.scale_effects > 0, *[True] * self.location_effects])

    @cached_property
    def free(self) -> Mask:
        return np.tril(self.used[:, None] & self.used)

    def split(self, x: Array) -> tuple[Array, Array, Array]:
        root = np.zeros((*x.shape[:-1], *self.free.shape))
        root[..., self.free] = x[..., self.p + self.r :]
        return x[..., : self.p], x[..., self.p : self.p + self.r], root

    @cached_property
    def roles(self) -> tuple[Index, Index]:
        """Each parameter multiplies one column of [X Z] and one entry of (1, ζ), in the mean or the log-SD."""
        row, column = np.nonzero(self.free)
        effect_columns = np.array([self.p + 1, self.p, 0, 1])
        fixed = np.arange(self.p + self.r)
        return np.append(fixed, effect_columns[row]), np.append(0 * fixed, column + 1)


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


class Conditional(NamedTuple):
    """At nodes (groups, nodes of ζ₀, nodes of ζ₁)."""

    log_density: Array  # of the group's data and (ζ₀, ζ₁), less log 2π
    weights: Array  # (groups, nodes of ζ₀, cells): 1/σ² without v₀
    factor: Array  # exp(−2v₀)
    root: list[list[Array]]  # Cholesky factor R of the precision of the remaining ζ
    solved: list[Array]  # Rᵀ times their mean


class Summary(NamedTuple):
    log_likelihood: Array  # of each group
    gradient: Array
    hessian: Array
    mean: Array  # of each group's ζ
    covariance: Array


class Groups:
    """One pack at given parameters."""

    def __init__(self, pack: Pack, shape: Shape, x: Array) -> None:
        self.pack, self.shape, self.k = pack, shape, shape.location_effects
        beta, gamma, self.root = shape.split(x)
        # A cell's residual is a · (−u, 1), so its sum of squares is a quadratic form in (−u, 1).
        self.a = np.concatenate([pack.x[:, :, : self.k], (pack.y - pack.x @ beta)[:, :, None]], axis=2)
        self.forms = pack.rows[:, :, None, None] * self.a[:, :, :, None] * self.a[:, :, None]
        self.forms[:, :, -1, -1] += pack.squares
        self.log_sd, self.r = pack.z @ gamma, pack.z[:, :, min(1, shape.r - 1)]
        self.totals = np.vecmat(pack.rows, np.stack([np.ones_like(self.r), self.log_sd, self.r], axis=2)).T

    def conditional(self, z0: Array, z1: Array, live: Index | slice = slice(None)) -> Conditional:
        """z0: (groups, Q); z1: (groups, Q, Q). The location effects are integrated out here."""
        k, root, forms = self.k, self.root, self.forms[live]
        z0, (n, log_sd, r) = z0[:, :, None], self.totals[:, live, None, None]
        v1, v0 = root[0, 0] * z0, root[1, 0] * z0 + root[1, 1] * z1
        weights = np.exp(np.minimum(-2 * (self.log_sd[live, None] + v1 * self.r[live, None]), 200))
        sums = (weights @ forms.reshape(*forms.shape[:2], -1)).reshape(*z0.shape, k + 1, k + 1)
        # In terms of ζ, (−u, 1) = basis · (ζ₀, ζ₁, remaining ζ, 1).
        s = np.moveaxis(self._basis.T @ sums @ self._basis, (3, 4), (0, 1))
        factor = np.exp(np.minimum(-2 * v0, 200))
        squares = s[-1, -1] + z0 * (2 * s[0, -1] + z0 * s[0, 0]) + z1 * (2 * (s[1, -1] + z0 * s[0, 1]) + z1 * s[1, 1])
        deviance = factor * squares + z0**2 + z1**2 + n * np.log(2 * np.pi) + 2 * (log_sd + n * v0 + r * v1)
        lower: list[list[Array]] = []
        solved: list[Array] = []
        for i in range(k):
            row: list[Array] = []
            for j in range(i):
                row.append(factor * s[2 + i, 2 + j] / lower[j][j])
            row.append(np.sqrt(np.maximum(1 + factor * s[2 + i, 2 + i] - sum(entry**2 for entry in row), 1)))
            pull = -factor * (s[2 + i, -1] + z0 * s[2 + i, 0] + z1 * s[2 + i, 1])
            solved.append((pull - sum(entry * known for entry, known in zip(row, solved, strict=False))) / row[i])
            lower.append(row)
            deviance += 2 * np.log(row[i]) - solved[i] ** 2
        return Conditional(-deviance / 2, weights, factor, lower, solved)

    def centres(self, start: Array) -> Centres:
        """Each group's mode and curvature in (ζ₀, ζ₁), by differences on a 3 × 3 stencil."""
        step = 1e-3
        stencil = step * np.array([-1.0, 0, 1])

        def objective(z: Array, live: Index) -> tuple[Array, Array, Array]:
            f = -self.conditional(z[:, :1] + stencil, z[:, 1:, None] + stencil, live).log_density
            parts = f.reshape(-1, 9) @ _STENCIL / [1, step, step, step**2, step**2, step**2, step**2]
            return parts[:, 0], parts[:, 1:3], parts[:, 3:].reshape(-1, 2, 2)

        found = minimise(objective, start, reach=2, tolerance=1e-5, max_iterations=40)
        (h00, h01), (_, h11) = np.moveaxis(found.hessian, 0, 2)
        h11 = np.fmax(h11, 0.25)  # a flat mode must not scatter the nodes far outside the prior
        a = 1 / np.sqrt(np.fmax(h00 - h01**2 / h11, 0.25))
        return Centres(found.x, a, -h01 / h11 * a, 1 / np.sqrt(h11))

    def integrate(self, centres: Centres, points: int) -> tuple[Array, Array, Conditional, tuple[Array, Array]]:
        """Each group's log-likelihood, the posterior weight of each node, and the nodes."""
        (t0, w0), (t1, w1) = (normal_rule(points if used else 1) for used in self.shape.used[:2])
        mode, a, b, c = centres
        z0 = mode[:, :1] + a[:, None] * t0
        z1 = (mode[:, 1:] + b[:, None] * t0)[:, :, None] + (c[:, None] * t1)[:, None]
        given = self.conditional(z0, z1)
        log_mass = given.log_density + (np.log(w0) + t0**2 / 2)[:, None] + np.log(w1) + t1**2 / 2
        top = log_mass.max(axis=(1, 2), keepdims=True)
        mass = np.exp(log_mass - top)
        total = mass.sum(axis=(1, 2), keepdims=True)
        widths = np.log([a, c])[self.shape.used[:2]].sum(axis=0)
        return (top + np.log(total)).ravel() + widths, mass / total, given, (z0, z1)

    def summary(self, centres: Centres, points: int) -> Summary:
        """With the nodes held fixed: the gradient is E(score), and the Hessian is E(its derivative) + Var(score).

        Given ζ the model is a regression that is linear in all parameters, in the mean and the log-SD alike.
        Scores are quadratic in the remaining ζ, so three points in each of those dimensions are exact.
        """
        log_likelihood, mass, given, (z0, z1) = self.integrate(centres, points)
        groups, q = z0.shape
        nodes, node_weights = product_rule(3, self.k)
        zeta: Array = np.empty((groups, q, 3 + self.k, len(node_weights), z1.shape[2]))  # (1, ζ)
        zeta[:, :, 0] = 1
        zeta[:, :, 1] = z0[:, :, None, None]
        zeta[:, :, 2] = z1[:, :, None]
        for i in reversed(range(self.k)):
            later = sum(given.root[j][i][:, :, None] * zeta[:, :, 3 + j] for j in range(i + 1, self.k))
            zeta[:, :, 3 + i] = (given.solved[i][:, :, None] + nodes[i, :, None] - later) / given.root[i][i][:, :, None]
        zeta = zeta.reshape(groups, q, 3 + self.k, -1)
        mass = (mass[:, :, None] * node_weights[:, None]).reshape(groups, q, 1, -1)
        c = np.roll(self._basis, 1, axis=1) @ zeta  # (−u, 1)
        scaled = c * np.tile(given.factor, len(node_weights))[:, :, None]
        squares = (c[:, :, :, None] * scaled[:, :, None]).reshape(groups, q, (self.k + 1) ** 2, -1)

        scores = self._scores(given.weights, scaled, squares, zeta)
        weighted = scores * mass
        gradients = weighted.sum(axis=(1, 3))
        moments = (zeta[:, :, :, None] * (zeta * mass)[:, :, None]).reshape(groups, q, zeta.shape[2] ** 2, -1)
        variance = (weighted @ scores.mT).sum(axis=(0, 1)) - gradients.T @ gradients
        hessian = variance - self._information(given.weights, moments @ squares.mT)
        second = moments.sum(axis=(1, 3)).reshape(groups, zeta.shape[2], -1)
        mean = second[:, 0, 1:]
        return Summary(
            log_likelihood, gradients.sum(axis=0), hessian, mean, second[:, 1:, 1:] - mean[:, :, None] * mean[:, None]
        )

    def _scores(self, weights: Array, scaled: Array, squares: Array, zeta: Array) -> Array:
        """Σ X e/σ² and Σ Z (e²/σ² − 1), times the parameter's entry of (1, ζ): (groups, Q, parameters, nodes)."""
        pack, (groups, q, cells) = self.pack, weights.shape

        def summed(columns: Array, values: Array) -> Array:
            products = (columns[:, :, :, None] * values.reshape(groups, cells, 1, -1)).reshape(groups, cells, -1)
            return (weights @ products).reshape(groups, q, columns.shape[2], -1)

        of_mean = summed(pack.x, self.a * pack.rows[:, :, None]) @ scaled
        of_scale = summed(pack.z, self.forms) @ squares - np.vecmat(pack.rows, pack.z)[:, None, :, None]
        column, entry = self.shape.roles
        return np.concatenate([of_mean, of_scale], axis=2)[:, :, column] * zeta[:, :, entry]

    def _information(self, weights: Array, moments: Array) -> Array:
        """E Σ of 1/σ² between two mean parameters, 2e/σ² between one of each kind, and 2e²/σ² between scale ones."""
        pack, (groups, q, cells), size = self.pack, weights.shape, self.k + 1
        forms = np.zeros((groups, cells, size, size, 3))
        forms[:, :, -1, -1, 0] = pack.rows
        forms[:, :, -1, :, 1] = 2 * pack.rows[:, :, None] * self.a
        forms[..., 2] = 2 * self.forms
        by_cell = (weights.mT @ moments.reshape(groups, q, -1)).reshape(groups * cells, -1, size**2)
        by_kind = (by_cell @ forms.reshape(-1, size**2, 3)).reshape(groups * cells, size + 2, size + 2, 3)
        column, entry = self.shape.roles
        kind = (column >= self.shape.p).astype(np.intp)
        design = np.concatenate([pack.x, pack.z], axis=2).reshape(groups * cells, -1)[:, column]
        information = np.empty((len(column), len(column)))
        for role in set(zip(entry.tolist(), kind.tolist(), strict=True)):
            alike = (entry == role[0]) & (kind == role[1])
            information[alike] = design[:, alike].T @ (design * by_kind[:, role[0], entry, role[1] + kind])
        return information

    @cached_property
    def _basis(self) -> Array:
        basis = np.zeros((self.k + 1, self.k + 3))
        basis[:-1, :-1], basis[-1, -1] = -self.root[2:], 1
        return basis


# The value, two first and four second differences of a 3 × 3 stencil.
_PICK, _FIRST, _SECOND = np.array([[0, 1, 0], [-0.5, 0, 0.5], [1, -2, 1]])
_STENCIL = np.column_stack(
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
