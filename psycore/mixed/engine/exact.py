"""The linear mixed model by REML or ML. After the cross-products, no step touches a row."""

from typing import NamedTuple

import numpy as np

from psycore.mixed.engine.derivatives import Derivatives
from psycore.mixed.engine.layout import Columns, Layout
from psycore.mixed.engine.solution import Solution, best_of, doubtful, other_starts
from psycore.mixed.engine.system import System, roots_at, triangles
from psycore.numerics.arrays import Array, Index, batches, invert, pseudo_inverse
from psycore.numerics.newton import Optimum, Stop, join, minimise

SETTLED = 1e-8  # with this little deviance left to gain, every estimate is within 0.0001 standard errors
LEAST_LEARNED = 0.02  # a start teaches each level at least this much, since zero is a saddle of the likelihood
LARGEST_START = 1e6  # variance, in the residual's; one scoring step can overshoot without end
LEAST_RESIDUAL = 1e-3  # the share of the residual variance that the same step must leave
MOST_ROUNDING = 2e-3  # of the residual sum, in its standard errors


class ExactPoint(NamedTuple):
    """The best β and σ at given variance parameters."""

    derivatives: Derivatives
    deviance: Array
    beta: Array
    sigma: Array
    phi: Array  # (XᵀV⁻¹X)⁻¹
    modes: Array


class Exact:
    """x: (rows, p); y: (rows, batch). `used` (rows, batch) leaves rows out where it is zero."""

    def __init__(self, layout: Layout, x: Array, y: Array, reml: bool, used: Array | None = None) -> None:
        self.layout, self.reml, self.p = layout, reml, x.shape[1]
        columns = Columns(x, np.zeros(self.p, np.intp))
        self.products = layout.products(columns, None if used is None else used[None, None], y)
        rows = np.full(len(self.products.rest), layout.observations) if used is None else layout.sizes @ used
        self.df = rows - reml * self.p
        self._last: tuple[bytes, ExactPoint] | None = None

    def fit(self) -> Solution:
        everyone = np.arange(len(self.df))
        found = self._search(self._start(everyone), everyone)
        point = self.point(found.x, everyone)
        retry = np.flatnonzero(doubtful(point.derivatives) | ~found.converged)
        if len(retry) and found.x.size:
            found = best_of(found, retry, other_starts(self.layout, found.x[retry], self.layout.identity), self._search)
            point = self.point(found.x, everyone)
        # The residual sum is a difference of sums θ² times as large. Its rounding must stay far below its error.
        precise = np.finfo(float).eps * (found.x**2).sum(axis=1) * np.sqrt(self.df) < MOST_ROUNDING
        return Solution(
            theta=found.x,
            beta=point.beta,
            sigma=point.sigma,
            deviance=point.deviance,
            stop=np.where(precise, found.stop, Stop.STALLED),
            covariance=point.phi * point.sigma[:, None, None] ** 2,
            theta_covariance=2 * pseudo_inverse(found.hessian),
            modes=point.modes,
            derivatives=point.derivatives,
        )

    def point(self, theta: Array, live: Index) -> ExactPoint:
        """Deviance = log|V| + ν (1 + log 2πσ²) with σ² = r²/ν; REML adds log|XᵀV⁻¹X| and has ν = n − p."""
        key = theta.tobytes() + live.tobytes()
        if self._last is None or self._last[0] != key:  # the optimum is usually the last point tried
            system = System(self.layout, self.products.take(live), roots_at(self.layout, theta))
            df = self.df[live]
            phi, log_determinant = invert(system.gram[:, :-1, :-1])
            beta = np.matvec(phi, system.gram[:, :-1, -1])
            squares = system.gram[:, -1, -1] - np.vecdot(beta, system.gram[:, :-1, -1])
            variance = np.where(squares > 0, squares, np.nan) / df
            deviance = system.log_determinant + df * (1 + np.log(2 * np.pi * variance)) + self.reml * log_determinant
            modes = system.modes[:, -1] - np.vecmat(beta, system.modes[:, :-1])
            derivatives = Derivatives(system, phi if self.reml else None)
            self._last = key, ExactPoint(derivatives, deviance, beta, np.sqrt(variance), phi, modes)
        return self._last[1]

    def profiled(self, theta: Array, live: Index) -> tuple[Array, Array, Array]:
        """The deviance in θ alone. As θ moves, β and σ follow, which takes their share off the Hessian."""
        point = self.point(theta, live)
        u = point.modes / point.sigma[:, None]
        gradient, hessian, moved, _ = point.derivatives.at(u)
        with_beta = moved @ point.derivatives.system.modes[:, :-1].mT
        with_sigma = moved @ u[:, :, None]
        hessian -= 2 * with_beta @ point.phi @ with_beta.mT + with_sigma @ with_sigma.mT / self.df[live, None, None]
        return point.deviance, gradient, hessian

    def joint(self, x: Array, live: Index) -> tuple[Array, Array, Array]:
        """The ML deviance log|V| + n log 2πσ² + r²(β)/σ² in (θ, β, log σ)."""
        theta, beta, log_sigma = np.split(x, [-1 - self.p, -1], axis=1)
        system = System(self.layout, self.products.take(live), roots_at(self.layout, theta))
        n = self.df[live, None]
        sigma = np.exp(log_sigma)
        weights = np.concatenate([-beta, np.ones_like(sigma)], axis=1) / sigma  # of [X y], for standardised residuals
        u, sums = np.vecmat(weights, system.modes), np.matvec(system.gram, weights)
        squares = np.vecdot(weights, sums)[:, None]
        score = (sums[:, :-1] / sigma)[:, None]
        gradient, hessian, moved, _ = Derivatives(system).at(u)
        with_beta = 2 * moved @ system.modes[:, :-1].mT / sigma[:, None]
        with_sigma = 2 * moved @ u[:, :, None]
        rows = [
            [hessian, with_beta, with_sigma],
            [with_beta.mT, 2 * system.gram[:, :-1, :-1] / sigma[:, None] ** 2, 4 * score.mT],
            [with_sigma.mT, 4 * score, 4 * squares[:, None]],
        ]
        value = system.log_determinant + (n * np.log(2 * np.pi * sigma**2) + squares)[:, 0]
        return value, np.concatenate([gradient, -2 * score[:, 0], 2 * (n - squares)], axis=1), np.block(rows)

    def _search(self, start: Array, members: Index) -> Optimum:
        def run(part: slice) -> Optimum:
            def objective(theta: Array, live: Index) -> tuple[Array, Array, Array]:
                return self.profiled(theta, members[part][live])

            reach = 0.2 + np.linalg.norm(start[part], axis=1) / 2
            return minimise(objective, start[part], reach=reach, tolerance=SETTLED)

        cost = self.layout.cost(self.p + 1) - 2 * self.layout.rows
        return join([run(part) for part in batches(len(start), cost)])

    def _start(self, live: Index) -> Array:
        """One Fisher-scoring step in the covariances from rough ones (MINQUE). Balanced data need no other."""
        layout, rough = self.layout, self._rough_variances()
        sds = np.repeat(np.sqrt(rough), [block.free.sum() for block in layout.blocks], axis=1)
        point = self.point(sds * layout.identity, live)
        derivatives, u = point.derivatives, point.modes / point.sigma[:, None]
        directions, information = derivatives.linear_information(self.df)
        score = np.matvec(derivatives.along(directions, u[:, None])[:, :, 0], u) - information[:, -1, :-1]
        step = np.nan_to_num(np.matvec(pseudo_inverse(information)[:, :, :-1], score))
        changes = triangles(layout, step[:, :-1] / np.maximum(1 + step[:, -1:], LEAST_RESIDUAL))
        start = []
        for block, variance, change in zip(layout.blocks, rough.T, changes, strict=True):
            values, axes = np.linalg.eigh(variance[:, None, None] * np.eye(block.k) + change + change.mT)
            values = np.clip(values, LEAST_LEARNED * block.levels / layout.observations, LARGEST_START)
            start.append(np.linalg.cholesky(axes * values[:, None] @ axes.mT)[:, block.free])
        return np.concatenate(start, axis=1)

    def _rough_variances(self) -> Array:
        """(batch, factors), from E|Zᵀy|² ≈ τ² k n² / levels for white Z, which counts some noise as variance."""
        layout, (_, coupling, rest) = self.layout, self.products
        sums = layout.split(np.concatenate([coupling.flat[:, -1], rest[:, -1, : layout.dense_effects]], axis=1))
        shares = [
            (part**2).sum(axis=(1, 2)) * block.levels / (max(block.k, 1) * layout.observations * rest[:, -1, -1])
            for part, block in zip(sums, layout.blocks, strict=True)
        ]
        share = np.clip(np.transpose(shares), [block.levels / layout.observations / 2 for block in layout.blocks], 0.5)
        return share / (1 - share)
