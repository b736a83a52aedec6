"""The global optimum of the binomial likelihood or the squared error, for many curves or resamples at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from psycore.core import progress
from psycore.models.psychometric.counts import BLANK, Counts
from psycore.models.psychometric.curve import Form
from psycore.numerics.arrays import Array, Index, Mask, batches
from psycore.numerics.newton import Optimum, minimise

TINY = 1e-300
RATE_UNIT = 0.1  # a step of 1 in the optimiser moves a guess or lapse rate this far
ERROR_WEIGHT = 100  # brings squared errors of proportions to about the size of a log-likelihood


class Fitted(NamedTuple):
    parameters: Array  # (4, count)
    loss: Array
    converged: Mask


@dataclass(frozen=True)
class Criterion:
    """What is minimised: −Σ k log ψ + (n − k) log(1 − ψ), or Σ (k/n − ψ)². Arrays are (levels, count)."""

    form: Form
    squares: bool = False

    def losses(self, hit: Array, miss: Array, k: Array, n: Array) -> Array:
        if self.squares:
            return ERROR_WEIGHT * (n > 0) * (k / np.maximum(n, 1) - hit) ** 2
        return -(k * np.log(np.maximum(hit, TINY)) + (n - k) * np.log(np.maximum(miss, TINY)))

    def ranking(self, candidates: Array, t: Array, k: Array, n: Array) -> Array:
        """The loss, less a constant, of each data set k (levels, sets) at each candidate: one matrix product."""
        hit, miss = self.form.chances(candidates, t[:, None])
        if self.squares:
            return (k.T / n) @ (-2 * hit) + (hit**2).sum(axis=0)
        return np.vstack([k, n[:, None] - k]).T @ -np.log(np.maximum(np.vstack([hit, miss]), TINY))

    def derivatives(self, x: Array, t: Array, k: Array, n: Array) -> tuple[Array, Array, Array]:
        """In x = (a, b, rates / RATE_UNIT). The Hessian is exact: the expected one explodes at a lapse rate of 0."""
        form, (a, b, guess, lapse) = self.form, self.unpacked(x)
        z, span = a + b * t, 1 - guess - lapse
        lower, upper = form.sigmoid.tails(z)
        density, bend = form.sigmoid.density(z)
        hit, miss = guess + span * lower, lapse + span * upper
        value = self.losses(hit, miss, k, n).sum(axis=0)
        if self.squares:
            first = 2 * ERROR_WEIGHT * (n > 0) * (hit - k / np.maximum(n, 1))
            root_second = np.sqrt(2.0 * ERROR_WEIGHT * (n > 0))
        else:
            # A probability that underflows would make a miss cheaper than it is, so such a point is rejected.
            value[(((hit <= TINY) & (k > 0)) | ((miss <= TINY) & (k < n))).any(axis=0)] = np.inf
            yes, no = 1 / np.maximum(hit, TINY), 1 / np.maximum(miss, TINY)
            first = (n - k) * no - k * yes
            root_second = np.hypot(np.sqrt(k) * yes, np.sqrt(n - k) * no)
        rates = RATE_UNIT * form.free
        slopes = np.array([span * density, span * density * t, *(g * upper - m * lower for g, m in rates)])
        scaled = slopes * root_second
        hessian = np.einsum("ilb,jlb->ijb", scaled, scaled)
        powers = np.array([np.ones_like(t), t, t * t])
        hessian[:2, :2] += (span * (powers * (first * bend)).sum(axis=1))[[[0, 1], [1, 2]]]
        mixed = -rates.sum(axis=1)[:, None, None] * (powers[:2] * (first * density)).sum(axis=1)
        hessian[2:, :2] += mixed
        hessian[:2, 2:] += mixed.transpose(1, 0, 2)
        return value, np.einsum("ilb,lb->bi", slopes, first), hessian.transpose(2, 0, 1)

    def unpacked(self, x: Array) -> Array:
        return np.vstack([x.T[:2], self.form.asymptotes(RATE_UNIT * x.T[2:])])

    def packed(self, parameters: Array) -> Array:
        rates = self.form.free @ parameters[2:4] / self.form.free.sum(axis=1)[:, None]
        return np.vstack([parameters[:2], rates / RATE_UNIT]).T

    @property
    def bounds(self) -> tuple[Array, Array]:
        lower, upper = np.vstack([[[-np.inf, np.inf]] * 2, self.form.ranges / RATE_UNIT]).T
        return lower, upper

    def polish(self, start: Array, data: Sequence[Array], tolerance: float, steps: int) -> Optimum:
        """`data` is t, k and n, each with a column for every start, or one for all."""

        def objective(x: Array, live: Index) -> tuple[Array, Array, Array]:
            with np.errstate(over="ignore", invalid="ignore"):
                return self.derivatives(x, *(part if part.shape[1] == 1 else part.take(live, 1) for part in data))

        reach = 1 + np.hypot(*start[:2]) / 2
        return minimise(
            objective, self.packed(start), self.bounds, reach=reach, tolerance=tolerance, max_iterations=steps
        )


def grid(form: Form, t: Array, places: int, widths: int) -> Array:
    """Candidates (4, families, members). A family has one direction, width and pair of asymptotes."""
    t = t[t > BLANK]
    inside = np.interp(np.linspace(0, len(t) - 1, min(4 * len(t) - 3, places)), np.arange(len(t)), t)
    midpoints = np.concatenate([inside, np.linspace(-1.6, 1.6, 9)])
    narrowest = np.clip(np.median(np.diff(t)) / 2, 0.005, 0.15) if len(t) > 1 else 0.15
    slopes = form.sigmoid.reach(0.1, 0.9) / np.geomspace(narrowest, 6, widths)
    low, high = np.clip(form.ranges, 0, 0.5).T
    rates = low[:, None] + (high - low)[:, None] * (np.array([[0.05, 0.6]]) if len(low) else 0)
    asymptotes = form.asymptotes(np.array(np.meshgrid(*rates)).reshape(len(low), -1) if len(low) else np.zeros((0, 1)))
    b, pair, midpoint = np.meshgrid(
        np.append(slopes, -slopes), np.arange(asymptotes.shape[1]), midpoints, indexing="ij"
    )
    return np.array([form.sigmoid.quantile(0.5) - b * midpoint, b, *asymptotes[:, pair]]).reshape(4, -1, len(midpoints))


def fit_curves(criterion: Criterion, curves: Sequence[Counts]) -> Fitted:
    """Polish the best grid point of many families, since the likelihood has local maxima. Curves need two levels."""
    parameters = np.empty((4, len(curves)))
    loss = np.empty(len(curves))
    converged = np.empty(len(curves), bool)
    order = np.argsort([-len(counts.x) for counts in curves], kind="stable")
    while len(order):
        progress.report(1 - len(order) / len(curves), "Fitting curves")
        longest = len(curves[order[0]].x)
        chosen, order = np.split(order, [max(1, 3000 // longest)])
        starts = np.array([_starts(criterion, curves[index]) for index in chosen])
        data = np.zeros((3, longest, len(chosen)))
        for column, counts in enumerate(curves[index] for index in chosen):
            data[:, : len(counts.x), column] = counts.t, counts.k, counts.n
        each = starts.shape[2]
        found = criterion.polish(np.hstack(list(starts)), list(data.repeat(each, axis=2)), 1e-11, 150)
        best = (np.nan_to_num(found.value, nan=np.inf) - 1e-7 * found.converged).reshape(-1, each).argmin(axis=1)
        found = found.take(best + each * np.arange(len(chosen)))
        parameters[:, chosen] = criterion.unpacked(found.x)
        loss[chosen] = found.value
        converged[chosen] = found.converged
    return Fitted(parameters, loss, converged)


def _starts(criterion: Criterion, counts: Counts, keep: int = 20) -> Array:
    t, k, n = counts.t, counts.k, counts.n
    if len(t) > 500:  # the grid only has to find the basin, so neighbouring levels can be pooled for it
        bins = np.arange(len(t)) * 499 // len(t) + (t > BLANK)
        size = np.bincount(bins)
        t, k, n = (np.bincount(bins, part)[size > 0] for part in (t / size[bins], k, n))
    candidates = grid(criterion.form, t, 120, 10)
    ranking = criterion.ranking(candidates.reshape(4, -1), t, k[:, None], n).reshape(candidates.shape[1:])
    families = np.argsort(ranking.min(axis=1), kind="stable")[:keep]
    return candidates[:, families, ranking.argmin(axis=1)[families]]


def refit(criterion: Criterion, counts: Counts, k: Array, near: Array) -> Fitted:
    """Fit resampled counts k (levels, resamples), each from the best of a coarse grid and of points about `near`."""
    t, n, parts = counts.t, counts.n, []
    a, b, guess, lapse = near
    steeper, moved = np.meshgrid(np.geomspace(0.5, 2, 9), np.linspace(-0.8, 0.8, 11))
    local = np.array(np.broadcast_arrays(a * steeper + moved, b * steeper, guess, lapse)).reshape(4, -1)
    candidates = np.hstack([local, grid(criterion.form, t, 13, 5).reshape(4, -1)])
    for part in batches(k.shape[1], 30 * len(t)):
        start = candidates[:, criterion.ranking(candidates, t, k[:, part], n).argmin(axis=1)]
        found = criterion.polish(start, [t[:, None], k[:, part], n[:, None]], 1e-4, 25)
        parts.append((criterion.unpacked(found.x), found.value, found.converged))
    return Fitted(*(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))


def simulated_counts(form: Form, counts: Counts, parameters: Array, resamples: int, seed: int) -> Array:
    """(levels, resamples). The stream depends on the curve's own counts, not on its place among other curves."""
    rng = np.random.default_rng([seed, *np.append(counts.k, counts.n).astype(int)[:200].tolist()])
    chance = np.clip(form.chances(parameters, counts.t)[0], 0, 1)
    return rng.binomial(counts.n.astype(int)[:, None], chance[:, None], (len(chance), resamples)).astype(float)


def limits(form: Form, counts: Counts) -> tuple[float, float]:
    """The best log-likelihoods of a constant and of a step, which curves approach but never reach."""
    criterion = Criterion(form)
    total = np.array([counts.k.sum(), counts.n.sum()])

    def score(chance: Array, k: Array, n: Array) -> Array:
        return -criterion.losses(chance, 1 - chance, k, n)

    def rate(k: Array, n: Array, bounds: tuple) -> Array:
        return np.clip(k / np.maximum(n, TINY), *bounds)

    steps = []
    for level in (np.array([counts.k, counts.n]), np.array([counts.k, counts.n])[:, ::-1]):
        # The step falls just before a level, or on it; a level on the step may take any value between the asymptotes.
        below = np.tile(np.cumsum(level, axis=1) - level, 2)
        on = np.hstack([0 * level, level])
        (k0, n0), (k1, n1) = below, total[:, None] - below - on
        lapse = rate(n1 - k1 + form.tied * k0, n1 + form.tied * n0, form.lapse)
        guess = lapse if form.tied else rate(k0, n0, form.guess)
        steps.append(
            score(guess, k0, n0) + score(lapse, n1 - k1, n1) + score(rate(on[0], on[1], (guess, 1 - lapse)), *on)
        )
    return float(score(rate(total[0], total[1], (form.guess[0], 1 - form.lapse[0])), *total)), float(np.max(steps))
