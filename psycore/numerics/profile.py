"""Profile-likelihood intervals for any smooth function of a model's parameters."""

from collections.abc import Callable

import numpy as np

from psycore.core import progress
from psycore.numerics.arrays import Z_95, Array, Index, batches, pseudo_inverse
from psycore.numerics.newton import Objective, minimise

STIFFNESS = 20.0  # in deviance per squared standard error: it holds a quantity within 5% of its target
STRAIGHT = 1e-9  # a quantity that bends by less of its standard error than this is linear but for rounding
MOST_PULLS = 40  # regula falsi needs under ten; the rest is for widening towards a far end
NOISE = 1e-7  # in a deviance that is computed exactly
LEAST_SQUARE = 1e-12  # rounding can take a variance, or a rise in deviance, below zero
NO_RISE = 1e-9  # stands in for a root deviance of zero, from which the search widens as far as it may
STEP = 1e-5  # of central differences in parameters of order 1


class Profile:
    """95% intervals where the deviance, minimised over everything else, has risen by χ²₁.

    A quantity g is not held fixed but pulled by a spring: whatever minimises deviance + K (g − target)² is
    exactly a point of g's profile. So the parameters can stay as they are, and only the target is searched.
    `quantities` maps parameters (..., k) to (..., q). `cost` is the memory of one evaluation, in numbers,
    and `noise` is how precisely the deviance can be minimised.
    """

    def __init__(
        self,
        deviance: Objective,
        optimum: Array,
        quantities: Callable[[Array], Array],
        cost: float,
        noise: float = NOISE,
    ) -> None:
        self.noise = noise
        self.deviance = deviance
        self.optimum = optimum
        self.quantities = quantities
        self.cost = cost
        (self.least,), _, (hessian,) = deviance(optimum[None], np.zeros(1, np.intp))
        values, axes = np.linalg.eigh(2 * pseudo_inverse(hessian))
        jitter = np.random.default_rng(0).normal(size=(400, len(optimum)))
        self.draws = optimum + jitter * np.sqrt(np.clip(values, LEAST_SQUARE, 1 + optimum @ optimum)) @ axes.T
        self.estimate = quantities(optimum)
        self.scale = np.nanstd(quantities(self.draws), axis=0)
        mirrored = (quantities(self.draws[0]) + quantities(2 * optimum - self.draws[0])) / 2
        self.linear = np.abs(mirrored - self.estimate) < STRAIGHT * self.scale  # such as the fixed effects

    def intervals(self, which: Index, lower: Array, upper: Array) -> Array:
        """(len(which), 2) for quantities with the given natural bounds. NaN where an end was not found."""
        which, sign, bound = (
            np.repeat(which, 2),
            np.tile([-1.0, 1.0], len(which)),
            np.column_stack([lower, upper]).ravel(),
        )
        ends = np.empty(len(which))
        for part in batches(len(which), self.cost):
            progress.report(part.start / len(which), "Profiling the likelihood")
            ends[part] = self._ends(which[part], sign[part], bound[part])
        return ends.reshape(-1, 2)

    def _ends(self, which: Index, sign: Array, bound: Array) -> Array:
        """Regula falsi on the distance of the target, in standard errors, after widening until it is bracketed."""
        ends, live = np.full(len(which), np.nan), np.arange(len(which))
        x = np.tile(0.9 * self.optimum + 0.1 * self.draws[0], (len(which), 1))  # off any kink, such as an SD of zero
        distance = np.full(len(which), Z_95)
        inner, outer = np.zeros((2, len(which))), np.full((2, len(which)), np.nan)  # distance, and root deviance there
        scale, precision = self.scale[which], np.sqrt(self.noise)
        for _ in range(MOST_PULLS):
            target = self.estimate[which] + sign * distance * scale
            # An SD has a kink at zero, so its target stops there and the spring stiffens instead.
            short = np.where(bound == 0, np.maximum(-target, 0), 0)
            target = target + short
            stiffness = STIFFNESS * ((1 + 10 * short / scale) / scale) ** 2
            pulled = self._pulled(which[live], target[live], stiffness[live])
            found = minimise(pulled, x[live], tolerance=self.noise, max_iterations=50)
            x[live] = found.x
            value = self.quantities(found.x)[np.arange(len(live)), which[live]]
            rise = np.sqrt(
                np.maximum(found.value - stiffness[live] * (value - target[live]) ** 2 - self.least, LEAST_SQUARE)
            )
            at_bound = (np.abs(value - bound[live]) < 3 * precision * scale[live]) & (rise < Z_95)
            arrived = np.abs(rise - Z_95) < precision
            ends[live[arrived]] = value[arrived]
            ends[live[at_bound]] = bound[live[at_bound]]
            for side, chosen in ((inner, rise < Z_95), (outer, rise >= Z_95)):
                side[:, live[chosen]] = distance[live[chosen]], rise[chosen]
            live = live[~(arrived | at_bound) & np.isfinite(rise)]
            if not len(live):
                break
            widened = inner[0] * np.minimum(1.02 * Z_95 / np.maximum(inner[1], NO_RISE), 3)
            share = np.clip((Z_95 - inner[1]) / (outer[1] - inner[1]), 0.002, 0.998)
            distance = np.where(np.isnan(share), widened, inner[0] + share * (outer[0] - inner[0]))
        return ends

    def _pulled(self, which: Index, target: Array, springs: Array) -> Objective:
        def objective(x: Array, live: Index) -> tuple[Array, Array, Array]:
            value, gradient, hessian = self.deviance(x, np.zeros(len(x), np.intp))
            g, slope, bend = self._derivatives(x, which[live])
            stiffness, stretch = springs[live], g - target[live]
            curvature = slope[:, :, None] * slope[:, None] + stretch[:, None, None] * bend
            return (
                value + stiffness * stretch**2,
                gradient + 2 * (stiffness * stretch)[:, None] * slope,
                hessian + 2 * stiffness[:, None, None] * curvature,
            )

        return objective

    def _derivatives(self, x: Array, which: Index, step: float = STEP) -> tuple[Array, Array, Array]:
        """Value, gradient and Hessian of one quantity for each point, by central differences."""
        axes = step * np.eye(x.shape[1])
        parts = []
        for point, index in zip(x, which, strict=True):
            g, up, down = (self.quantities(point + move)[..., index] for move in (0, axes, -axes))
            bend, used = np.zeros_like(axes), np.flatnonzero(((up != g) | (down != g)) & ~self.linear[index])
            sums = axes[used, None] + axes[used]
            differences = axes[used, None] - axes[used]
            corners = self.quantities(point + np.array([sums, -sums, differences, -differences]))[..., index]
            bend[np.ix_(used, used)] = (corners[0] + corners[1] - corners[2] - corners[3]) / (4 * step**2)
            parts.append((g, (up - down) / (2 * step), bend))
        g, slope, bend = map(np.array, zip(*parts, strict=True))
        return g, slope, bend


def variance_intervals(profile: Profile, blocks: list[tuple[int, list[tuple[int, int]]]]) -> Array:
    """Intervals of all quantities, which begin with each block's k SDs and its correlation pairs.

    Where an SD may be zero, its correlations may be anything, and are not searched.
    """
    count = len(profile.estimate)
    lower, upper = np.full(count, -np.inf), np.full(count, np.inf)
    parents, start = {}, 0
    for k, pairs in blocks:
        lower[start : start + k] = 0
        for index, (a, b) in enumerate(pairs, start + k):
            lower[index], upper[index], parents[index] = -1, 1, [start + a, start + b]
        start += k + len(pairs)
    ends = np.column_stack([lower, upper])
    first = np.array([index for index in range(count) if index not in parents], np.intp)
    ends[first] = profile.intervals(first, lower[first], upper[first])
    then = np.array([index for index, sds in parents.items() if (ends[sds, 0] != 0).all()], np.intp)
    ends[then] = profile.intervals(then, lower[then], upper[then])
    return ends
