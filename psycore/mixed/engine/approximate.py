"""Maximising a likelihood whose random effects are integrated approximately: by Laplace's method or by quadrature."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from psycore.core.errors import InputError
from psycore.mixed.engine import quadrature
from psycore.mixed.engine.laplace import Anchor, Laplace, Point
from psycore.mixed.engine.layout import Layout
from psycore.mixed.engine.rows import RowLikelihood
from psycore.mixed.engine.solution import Solution, best_of, doubtful, other_starts
from psycore.mixed.engine.system import triangles
from psycore.numerics.arrays import Array, Index, batches, pseudo_inverse
from psycore.numerics.newton import Objective, Optimum, Stop, join, minimise
from psycore.numerics.pivoting import pivoted, triangle_in, unpivoted

SETTLED = 1e-7  # with this little deviance left to gain, every estimate is within 0.0003 standard errors
CONFIRMED = 1e-6  # the same by the true Hessian, which costs an evaluation for every parameter
QUICK_STEPS = 40  # with the working Hessian; a search that needs more has too few rows a group for it
EXACT_STEPS = 20  # with the true one, which from nearby needs a handful
PLAIN_STEPS = 100  # without random effects, where a step costs little
MANY_LEVELS = 100  # with more, the likelihood is too nearly quadratic in their covariance to have a second optimum
MOST_ADAPTATIONS = 40
NODES_SETTLED = 1e-5  # the gain of a whole search between two adaptations of the nodes
NODES_REACH = 4  # steps between them, as nodes that were placed for other parameters soon mislead


class Search(NamedTuple):
    """Where x = (θ, β) starts, and its bounds."""

    start: Array
    lower: Array
    upper: Array


class Approximate:
    """`points` for each effect: 1 is Laplace's method, and None as many as accuracy needs."""

    def __init__(self, rows: RowLikelihood, search: Search, points: int | None) -> None:
        self.rows = rows
        self.laplace = Laplace(rows)
        self.start = search.start
        self.bounds = search.lower, search.upper
        self.points = points if rows.layout.effects else 1
        if self.points and self.points > 1 and not quadrature.affordable(rows.layout, self.points):
            raise InputError(
                f"{self.points} quadrature points for each of {rows.layout.blocks[0].k} random effects would take "
                "too long with this many rows. Use fewer, or leave the number to be chosen."
            )

    def fit(self, start: Array | None = None, errors: bool = True) -> Solution:
        """Without `errors`, only the estimates are to be trusted. Points are chosen by the first member."""
        everyone = np.arange(self.rows.members)
        found, near = self._quick(np.tile(self.start if start is None else start, (len(everyone), 1)), everyone)
        if self.laplace.n_theta and (crawled := found.stop == Stop.TOO_MANY_STEPS).any():
            for member in np.flatnonzero(crawled)[:, None]:
                found.replace(member, self._pivoted(found.x[member[0]], member))
            near = self.laplace.unmoved(found.x)
        point = self.laplace.point(found.x, everyone, near)
        if errors and self.laplace.n_theta:
            found, point = self._best(found, point)
        points = self.points or (None if quadrature.needed(self.rows, point) else 1)
        if points != 1:
            found, points = self._by_quadrature(found, points)
            point = self.laplace.point(found.x, everyone, self.laplace.unmoved(found.x))
        elif self.laplace.n_theta:
            again = everyone if errors else np.flatnonzero(~found.converged)
            if len(again):
                found.replace(again, self._confirmed(point, again))
                if (found.x != point.anchor.x).any():
                    point = self.laplace.point(found.x, everyone, point.anchor)
        return self._solution(found, point, points)

    def around(self, solution: Solution) -> Objective:
        """The first member's deviance at any number of points near its optimum."""
        optimum = np.hstack([solution.theta, solution.beta])
        near = self.laplace.point(optimum, np.zeros(1, np.intp), self.laplace.unmoved(optimum)).anchor

        def objective(x: Array, live: Index) -> tuple[Array, Array, Array]:
            first = np.zeros(len(x), np.intp)
            point = self.laplace.point(x, first, near.take(first))
            if solution.points == 1:
                return point[:3]
            found = [self._nodes(point, place, 0, solution.points)(x[[place]], first) for place in range(len(x))]
            value, gradient, hessian = map(np.concatenate, zip(*found, strict=True))
            return value, gradient, hessian

        return objective

    def _quick(self, start: Array, members: Index) -> tuple[Optimum, Anchor]:
        near, parts = self.laplace.unmoved(start), []
        for part in batches(len(start), self.rows.cost):
            objective = self.laplace.following(Anchor._make(each[part] for each in near), members[part])
            steps = QUICK_STEPS if self.laplace.n_theta else PLAIN_STEPS
            parts.append(minimise(objective, start[part], self.bounds, tolerance=SETTLED, max_iterations=steps))
        return join(parts), near

    def _pivoted(self, x: Array, member: Index) -> Optimum:
        """Go on with the effects of most variance first, where a search has crawled."""
        layout, count = self.rows.layout, self.laplace.n_theta
        blocks, theta = [], []
        for block, triangle in zip(layout.blocks, triangles(layout, x[:count]), strict=True):
            order, root = pivoted(triangle)
            blocks.append(block._replace(free=triangle_in(order) & (block.free | block.free.T)))
            theta.append(root[blocks[-1].free])
        turned = Layout(blocks, layout.rows)
        start = np.concatenate([*theta, x[count:]])
        other = Approximate(replace(self.rows, layout=turned), Search(start, *self.bounds), 1)
        found = other._quick(start[None], member)[0]
        roots = zip(layout.blocks, triangles(turned, found.x[0, :count]), strict=True)
        found.x[0, :count] = np.concatenate([unpivoted(root)[block.free] for block, root in roots])
        return found  # its derivatives are in the turned parameters; `_confirmed` makes them anew

    def _best(self, found: Optimum, point: Point) -> tuple[Optimum, Point]:
        """Where a variance is weakly determined, the likelihood may have another optimum."""
        retry = np.flatnonzero(doubtful(point.derivatives, MANY_LEVELS) | ~found.converged)
        if not len(retry):
            return found, point
        count = self.laplace.n_theta
        thetas = other_starts(self.rows.layout, found.x[retry, :count], self.start[:count])
        betas = np.broadcast_to(found.x[retry, count:], (*thetas.shape[:2], len(self.start) - count))
        before = found.x.copy()
        found = best_of(found, retry, np.concatenate([thetas, betas], axis=2), lambda *both: self._quick(*both)[0])
        if (found.x != before).any():
            point = self.laplace.point(found.x, np.arange(len(before)), self.laplace.unmoved(found.x))
        return found, point

    def _confirmed(self, known: Point, members: Index) -> Optimum:
        """Go on from where some members of `known` are, with the true Hessian."""
        near = known.anchor.take(members)

        def objective(x: Array, live: Index) -> tuple[Array, Array, Array]:
            same = np.array_equal(x, known.anchor.x)
            point = known if same else self.laplace.point(x, members[live], near.take(live))
            return self.laplace.exact(point, members[live])[:3]

        return minimise(objective, near.x, self.bounds, tolerance=CONFIRMED, max_iterations=EXACT_STEPS)

    def _by_quadrature(self, found: Optimum, points: int | None) -> tuple[Optimum, int]:
        parts = []
        for member, x in enumerate(found.x):
            optimum, points = self._adapting(x, member, points)
            parts.append(optimum)
        return join(parts), points or 1

    def _adapting(self, x: Array, member: int, points: int | None) -> tuple[Optimum, int]:
        """Search with the nodes held, then place them anew, until that changes nothing."""
        members = np.array([member])

        def point_at(x: Array) -> Point:
            return self.laplace.point(x[None], members, self.laplace.unmoved(x[None]))

        # Laplace's optimum can lie so far out that the first start is the better one.
        used = points or quadrature.LADDER[0]
        tried = [point_at(each) for each in (x, self.start)]
        point = min(tried, key=lambda each: quadrature.deviance_at(self.rows, each, member, used))
        for _ in range(MOST_ADAPTATIONS):
            objective, x = self._nodes(point, 0, member, used), point.anchor.x
            found = minimise(objective, x, self.bounds, tolerance=SETTLED, max_iterations=NODES_REACH)
            step = (found.x - x)[0]
            point = point_at(found.x[0])
            stuck = not (found.converged[0] or step.any())  # the next round would only repeat this one
            if stuck or not np.isfinite(point.deviance[0]):
                return found._replace(stop=np.array([Stop.STALLED])), used
            settled = found.converged[0] and step @ found.hessian[0] @ step < 2 * NODES_SETTLED
            needed = points or quadrature.enough_points(self.rows, point)
            if settled and needed <= used:
                return found, used
            used = max(used, needed)
        return found._replace(stop=np.array([Stop.TOO_MANY_STEPS])), used

    def _nodes(self, point: Point, place: int, member: int, points: int) -> Objective:
        if not np.isfinite(point.deviance[place]):  # there is no mode to put nodes around
            return lambda x, live: (point.deviance[[place]], point.gradient[[place]], point.hessian[[place]])
        return quadrature.nodes_for(self.rows, point, place, member, points).objective

    def _solution(self, found: Optimum, point: Point, points: int) -> Solution:
        count = self.laplace.n_theta
        held = (found.x <= self.bounds[0]) | (found.x >= self.bounds[1])
        aside = np.zeros(self.rows.coefficients, bool)
        for owner, predictor in enumerate(self.rows.predictors[1:], 1):
            aside[predictor.span] = owner not in self.rows.layout.random
        hessian = found.hessian if count else self._expected_hessian(found)
        covariance = 2 * pseudo_inverse(np.where(held[:, None] | held[:, :, None], 0, hessian))
        return Solution(
            theta=found.x[:, :count],
            beta=found.x[:, count:],
            sigma=np.ones(len(found.x)),
            deviance=found.value,
            stop=found.stop,
            covariance=covariance[:, count:, count:],
            theta_covariance=covariance[:, :count, :count],
            modes=point.u,
            derivatives=point.derivatives,
            held=held[:, count:],
            aside=aside,
            points=points,
        )

    @np.errstate(all="ignore")
    def _expected_hessian(self, found: Optimum) -> Array:
        rows = self.rows
        eta = rows.fixed(found.x)
        expected = rows.family.expected(rows.on_link_scales(eta), rows.observed)
        return 2 * rows.layout.products(rows.columns, rows.terms(eta, np.arange(len(found.x)), expected).weight).rest
