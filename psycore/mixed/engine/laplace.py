"""Binomial and Poisson mixed models by Laplace's approximation: the Gaussian algebra, with weights."""

from typing import NamedTuple

import numpy as np

from psycore.mixed.engine.derivatives import Derivatives
from psycore.mixed.engine.products import Layout
from psycore.mixed.engine.solution import Solution, best_of, doubtful, other_starts
from psycore.mixed.engine.system import System
from psycore.mixed.families.links import Link, Terms
from psycore.numerics.arrays import Array, Index, batches, invert, pseudo_inverse
from psycore.numerics.newton import Objective, Optimum, difference_hessian, join, minimise


class Counts(NamedTuple):
    y: Array  # (rows, batch)
    trials: Array  # broadcasts against y; ones for a Poisson outcome, and zero leaves a row out
    offset: Array  # (rows, 1)


class Mode(NamedTuple):
    system: System
    u: Array
    terms: Terms
    deviance: Array


class Laplace:
    def __init__(self, layout: Layout, x: Array, counts: Counts, link: Link) -> None:
        self.layout = layout
        self.x = x
        self.link = link
        self.offset = counts.offset
        self.y, self.trials = np.broadcast_arrays(counts.y, counts.trials)
        # The last linear predictor of each member of the batch: the next search for its mode starts there.
        rate = (self.y + 0.5) / (self.trials + 1)
        self._eta = np.log(rate) if np.isnan(link.latent_variance) else 2 * rate - 1

    def fit(self, start: Array | None = None, errors: bool = True) -> Solution:
        """Newton steps with the working model's Hessian, finished with the true one if `errors` are wanted."""
        everyone, count = np.arange(self.y.shape[1]), len(self.layout.identity)
        found = self._search(self._start(everyone) if start is None else np.tile(start, (len(everyone), 1)), everyone)
        if errors and count:
            retry = np.flatnonzero(doubtful(Derivatives(self.mode(found.x, everyone).system)) | ~found.converged)
            if len(retry):
                thetas = other_starts(self.layout, found.x[retry, :count])
                betas = np.broadcast_to(found.x[retry, count:], (*thetas.shape[:2], self.x.shape[1]))
                found = best_of(found, retry, np.concatenate([thetas, betas], axis=2), self._search)
            found = minimise(difference_hessian(self.joint), found.x, tolerance=1e-6, max_iterations=30)
        mode = self.mode(found.x, everyone)
        covariance = 2 * pseudo_inverse(found.hessian)
        fixed = covariance[:, count:, count:] if count else self._expected_covariance(found.x, everyone)
        return Solution(
            theta=found.x[:, :count],
            beta=found.x[:, count:],
            sigma=np.ones(len(everyone)),
            deviance=found.value,
            converged=found.converged,
            covariance=fixed,
            theta_covariance=covariance[:, :count, :count],
            modes=mode.u,
            derivatives=Derivatives(mode.system),
        )

    def mode(self, x: Array, live: Index) -> Mode:
        """Penalised iteratively reweighted least squares. Deviance = −2ℓ(η̂) + |û|² + log|ΛᵀZᵀWZΛ + I|."""
        theta, beta = np.split(x, [len(self.layout.identity)], axis=1)
        y = self.y[:, live]
        trials = self.trials[:, live]
        fixed = self.x @ beta.T + self.offset
        u, random = np.zeros((len(x), self.layout.effects)), np.zeros_like(fixed)
        eta = self._eta[:, live] if u.size else fixed
        least = np.full(len(x), np.inf)
        terms = self.link.terms(eta, y, trials)
        for _ in range(60):
            weight = np.maximum(terms.weight, 1e-100)
            products = self.layout.products(self.x, eta - fixed + terms.score / weight, weight)
            system = System(self.layout, products, theta)
            step = system.modes[:, -1] - u
            change, length = self.layout.to_rows(system.scale(step)), np.ones(len(x))
            settled = np.abs(fixed + random + change - eta).max(axis=0) < 1e-8
            for _ in range(20):
                eta = fixed + random + length * change
                terms = self.link.terms(eta, y, trials)
                value = ((u + length[:, None] * step) ** 2).sum(axis=1) - 2 * terms.log_likelihood.sum(axis=0)
                if not (worse := value > least + 1e-9 * np.abs(least)).any():
                    break
                length[worse] /= 2
            u, random, least = u + length[:, None] * step, eta - fixed, value
            if (settled | np.isnan(value)).all():
                break
        self._eta[:, live[settled]] = eta[:, settled]
        return Mode(system, u, terms, np.where(settled, least + system.log_determinant, np.nan))

    def joint(self, x: Array, live: Index) -> tuple[Array, Array, Array]:
        """The deviance in (θ, β) with its exact gradient. The Hessian is that of the working linear model."""
        system, u, terms, deviance = self.mode(x, live)
        # The determinant also moves through the weights, by c = ∂log|V|/∂η, as the mode follows the parameters.
        c = system.row_variances() * terms.weight_slope
        pull = system.solve(system.scale(self.layout.to_effects(c), transposed=True)[:, None])[:, 0]
        direct = c - terms.weight * self.layout.to_rows(system.scale(pull)) - 2 * terms.score
        gradient, hessian, moved = Derivatives(system).at(u, pull)
        with_beta = 2 * moved @ system.modes[:, :-1].mT
        whole = np.block([[hessian, with_beta], [with_beta.mT, 2 * system.gram[:, :-1, :-1]]])
        return deviance, np.concatenate([gradient, direct.T @ self.x], axis=1), whole

    def _search(self, start: Array, members: Index) -> Optimum:
        def run(part: slice) -> Optimum:
            def objective(chosen: Index) -> Objective:
                return lambda x, live: self.joint(x, chosen[live])

            found = minimise(objective(members[part]), start[part], tolerance=1e-7, max_iterations=40)
            if len(slow := np.flatnonzero(~found.converged)):  # few rows a level: the working model is a poor guide
                exact = difference_hessian(objective(members[part][slow]))
                found.replace(slow, minimise(exact, found.x[slow], tolerance=1e-7, max_iterations=60))
            return found

        cost = self.layout.cost(self.x.shape[1] + 1) + self.x.size
        return join([run(part) for part in batches(len(start), cost)])

    def _start(self, live: Index) -> Array:
        """Moderate variances, and β from two weighted least-squares steps without the random effects."""
        eta = self._eta
        for _ in range(2):
            terms = self.link.terms(eta, self.y, self.trials)
            sums = (terms.weight * (eta - self.offset) + terms.score).T @ self.x
            beta = np.matvec(pseudo_inverse(self._gram(terms.weight)), sums)
            eta = self.x @ beta.T + self.offset
        return np.concatenate([np.tile(0.7 * self.layout.identity, (len(live), 1)), beta], axis=1)

    def _expected_covariance(self, beta: Array, live: Index) -> Array:
        """Without random effects, errors come from the expected information, as in R's glm. Only probit differs."""
        eta, trials = self.x @ beta.T + self.offset, self.trials[:, live]
        return invert(self._gram(self.link.terms(eta, trials * self.link.mean(eta), trials).weight))[0]

    def _gram(self, weight: Array) -> Array:
        return (self.x.T * weight.T[:, None]) @ self.x
