"""The maximum of the likelihood, with as many quadrature points as accuracy needs."""

from typing import NamedTuple

import numpy as np

from psycore.core import progress
from psycore.models.location_scale.likelihood import Centres, Groups, Pack, Shape, Summary
from psycore.numerics.arrays import Array, Index
from psycore.numerics.newton import Optimum, minimise

RULES = (5, 7, 9, 13, 19, 27, 41, 61, 81)
ACCURACY = 5e-4  # of the log-likelihood


class Estimate(NamedTuple):
    x: Array
    summary: Summary
    converged: bool
    decrement: float
    iterations: int
    points: int
    error: float  # how far the log-likelihood is from a finer rule's


class Likelihood:
    """All packs together. It keeps each group's nodes, and moves them with the parameters while `adapting`."""

    def __init__(self, packs: list[Pack], shape: Shape, points: int) -> None:
        self.packs = packs
        self.shape = shape
        self.points = points
        self.adapting = True
        self.order = np.argsort(np.concatenate([pack.members for pack in packs]))
        ones = [np.ones(len(pack.members)) for pack in packs]
        self.centres = [Centres(np.zeros((len(one), 2)), one, 0 * one, one) for one in ones]
        self._last: tuple[tuple[bytes, int], Summary] | None = None

    def groups(self, x: Array, adapt: bool) -> list[Groups]:
        found = [Groups(pack, self.shape, x) for pack in self.packs]
        if adapt:
            self._last = None
            self.centres = [
                each.centres(np.clip(old.mode, -6, 6)) for each, old in zip(found, self.centres, strict=True)
            ]
        return found

    def summary(self, x: Array) -> Summary:
        key = x.tobytes(), self.points
        if self._last is None or self._last[0] != key:
            groups = self.groups(x, self.adapting)
            parts = [each.summary(at, self.points) for each, at in zip(groups, self.centres, strict=True)]
            values, gradients, hessians, means, covariances = zip(*parts, strict=True)
            value, mean, covariance = (np.concatenate(part)[self.order] for part in (values, means, covariances))
            self._last = key, Summary(value, np.sum(gradients, axis=0), np.sum(hessians, axis=0), mean, covariance)
        return self._last[1]

    @np.errstate(all="ignore")  # a wild trial step overflows, and is rejected
    def deviance(self, x: Array, _: Index) -> tuple[Array, Array, Array]:
        parts = [(found.log_likelihood.sum(), found.gradient, found.hessian) for found in map(self.summary, x)]
        value, gradient, hessian = (-2 * np.array(part) for part in zip(*parts, strict=True))
        return value, gradient, hessian

    def choose_points(self, x: Array, fixed: bool) -> float:
        """Centre the nodes at `x`, take finer rules until the next changes too little, and return that change."""
        groups = self.groups(x, adapt=True)

        def values(points: int) -> Array:
            parts = zip(groups, self.centres, strict=True)
            return np.concatenate([each.integrate(at, points)[0] for each, at in parts])

        least = 2 * self.points - 1 if fixed else self.points + 1
        known = values(self.points)
        for finer in [rule for rule in RULES if rule >= least] or [RULES[-1]]:
            better = values(finer)
            change = better - known
            error = float(max(abs(change.sum()), np.linalg.norm(change)))  # the groups' errors may cancel by luck
            if fixed or not error > ACCURACY or finer == RULES[-1]:
                break
            self.points, known = finer, better
        return error


@np.errstate(all="ignore")  # far from the optimum the rules may overflow, and then count as inaccurate
def maximise(packs: list[Pack], shape: Shape, start: Array, points: int | None) -> Estimate:
    """Approach the optimum with nodes that follow each step, then polish with them held, until they stay put.

    The gradient is that of a rule whose nodes are fixed, so only the polish can converge to many digits.
    """
    likelihood = Likelihood(packs, shape, points or RULES[0])
    x = start
    iterations = 0

    def search(adapting: bool, tolerance: float, steps: int) -> Optimum:
        likelihood.adapting = adapting
        reach = 0.3 + np.linalg.norm(x[shape.p + shape.r :]) / 4
        return minimise(likelihood.deviance, x[None], reach=reach, tolerance=tolerance, max_iterations=steps)

    far, converged = True, False
    for round_ in range(12):
        progress.report(1 - 0.6**round_, "Fitting the model")
        if far:
            found = search(True, 0.02, 30)
            x, iterations = found.x[0], iterations + found.iterations
        error = likelihood.choose_points(x, fixed=points is not None)
        found = search(False, 1e-9, 0)
        far = found.decrement[0] > 0.5
        if far:
            continue
        gain = found.value[0] - (found := search(False, 1e-9, 25)).value[0]
        x, iterations = found.x[0], iterations + found.iterations
        if converged := bool(found.converged[0] and gain < 1e-3):
            break
    accurate = points is not None or error < 20 * ACCURACY
    return Estimate(
        x,
        likelihood.summary(x),
        converged and accurate,
        float(found.decrement[0]) / 2,
        iterations,
        likelihood.points,
        error,
    )
