"""The global optimum of the binomial likelihood or the squared error, for many curves or resamples at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from psycore.core import progress
from psycore.models.psychometric import starts
from psycore.models.psychometric.counts import Tally
from psycore.models.psychometric.curve import CurveForm
from psycore.numerics.arrays import TINY, Array, Index, Mask, batches
from psycore.numerics.newton import Optimum, minimise

EXACT = 1e-11  # the loss that may be left in an estimate: so little that a step is followed to its limit
ROUGH = 1e-4  # and in a resample, where it moves a parameter by a seventieth of its standard error
TIE = 1e-7  # of two losses this close, the one that converged is kept
POLISHED = 20  # families whose best member is polished
MOST_RANKED_LEVELS = 500
RATE_UNIT = 0.1  # a step of 1 in the optimiser moves a guess or lapse rate this far
ERROR_WEIGHT = 100  # brings squared errors of proportions to about the size of a log-likelihood


class BestCurves(NamedTuple):
    parameters: Array  # (size, count)
    loss: Array
    converged: Mask


def binomial_loss(hit: Array, miss: Array, k: Array, n: Array) -> Array:
    """−k log ψ − (n − k) log(1 − ψ)."""
    return -(k * np.log(np.maximum(hit, TINY)) + (n - k) * np.log(np.maximum(miss, TINY)))


def binomial_slopes(hit: Array, miss: Array, k: Array, n: Array) -> tuple[Array, Array]:
    """That loss's derivative in ψ, and the root of its second, which itself could overflow."""
    yes, no = 1 / np.maximum(hit, TINY), 1 / np.maximum(miss, TINY)
    return (n - k) * no - k * yes, np.hypot(np.sqrt(k) * yes, np.sqrt(n - k) * no)


def underflows(hit: Array, miss: Array, k: Array, n: Array) -> Mask:
    """Where a response is so unlikely that its loss comes out lower than it is."""
    return ((hit <= TINY) & (k > 0)) | ((miss <= TINY) & (k < n))


@dataclass(frozen=True)
class Criterion:
    """What is minimised: −Σ k log ψ + (n − k) log(1 − ψ), or Σ (k/n − ψ)². Arrays are (levels, count)."""

    form: CurveForm
    squares: bool = False

    def losses(self, hit: Array, miss: Array, k: Array, n: Array) -> Array:
        if self.squares:
            return ERROR_WEIGHT * (n > 0) * (k / np.maximum(n, 1) - hit) ** 2
        return binomial_loss(hit, miss, k, n)

    def ranking(self, candidates: Array, t: Array, k: Array, n: Array) -> Array:
        """The loss, less a constant, of each data set k (levels, sets) at each candidate: one matrix product."""
        hit, miss = self.form.chances(candidates, t[:, None])
        if self.squares:
            return (k.T / n) @ (-2 * hit) + (hit**2).sum(axis=0)
        return np.vstack([k, n[:, None] - k]).T @ -np.log(np.maximum(np.vstack([hit, miss]), TINY))

    def derivatives(self, x: Array, t: Array, k: Array, n: Array) -> tuple[Array, Array, Array]:
        """In x = (a, b, …, rates / RATE_UNIT). The Hessian is exact: the expected one explodes at a lapse rate of 0."""
        form, parameters = self.form, self.unpacked(x)
        _, _, guess, lapse = form.split(parameters)
        rise, span = form.rise(form.z(parameters, t)), 1 - guess - lapse
        hit, miss = guess + span * rise.lower, lapse + span * rise.upper
        value = self.losses(hit, miss, k, n).sum(axis=0)
        if self.squares:
            first = 2 * ERROR_WEIGHT * (n > 0) * (hit - k / np.maximum(n, 1))
            root_second = np.sqrt(2.0 * ERROR_WEIGHT * (n > 0))
        else:
            value[underflows(hit, miss, k, n).any(axis=0)] = np.inf
            first, root_second = binomial_slopes(hit, miss, k, n)

        rates, end = RATE_UNIT * form.free, 2 * form.edges
        of_rise = np.array([part for slope in rise.first for part in (slope, slope * t)])  # ∂F/∂a and ∂F/∂b
        slopes = np.array([*(span * of_rise), *(g * rise.upper - m * rise.lower for g, m in rates)])  # of ψ
        scaled = slopes * root_second
        hessian = np.einsum("ilb,jlb->ijb", scaled, scaled)
        bend = first * rise.second
        moments = span * np.array([part.sum(axis=2) for part in (bend, bend * t, bend * (t * t))])
        edge, power = np.divmod(np.arange(end), 2)
        hessian[:end, :end] += moments[power[:, None] + power, edge[:, None], edge]
        mixed = -rates.sum(axis=1)[:, None, None] * np.einsum("ilb,lb->ib", of_rise, first)
        hessian[end:, :end] += mixed
        hessian[:end, end:] += mixed.transpose(1, 0, 2)
        return value, np.einsum("ilb,lb->bi", slopes, first), hessian.transpose(2, 0, 1)

    def unpacked(self, x: Array) -> Array:
        edges, rates = np.split(x.T, [2 * self.form.edges])
        return np.vstack([edges, self.form.asymptotes(RATE_UNIT * rates)])

    def packed(self, parameters: Array) -> Array:
        rates = self.form.free @ parameters[-2:] / self.form.free.sum(axis=1)[:, None]
        return np.vstack([parameters[:-2], rates / RATE_UNIT]).T

    @property
    def bounds(self) -> tuple[Array, Array]:
        anything = (-np.inf, np.inf)
        edges = [anything] * 2 if self.form.edges == 1 else [anything, (0, np.inf), anything, (-np.inf, 0)]
        lower, upper = np.vstack([edges, self.form.ranges / RATE_UNIT]).T
        return lower, upper

    def polish(self, start: Array, data: Sequence[Array], tolerance: float, steps: int) -> Optimum:
        """`data` is t, k and n, each with a column for every start, or one for all."""

        def objective(x: Array, live: Index) -> tuple[Array, Array, Array]:
            with np.errstate(over="ignore", invalid="ignore"):
                return self.derivatives(x, *(part if part.shape[1] == 1 else part.take(live, 1) for part in data))

        reach = 1 + np.linalg.norm(start[:-2], axis=0) / 2
        return minimise(
            objective, self.packed(start), self.bounds, reach=reach, tolerance=tolerance, max_iterations=steps
        )


def fit_curves(criterion: Criterion, curves: Sequence[Tally]) -> BestCurves:
    """Polish the best grid point of many families, since the likelihood has local maxima. Curves need two levels."""
    parameters = np.empty((criterion.form.size, len(curves)))
    loss = np.empty(len(curves))
    converged = np.empty(len(curves), bool)
    order = np.argsort([-len(counts.x) for counts in curves], kind="stable")
    while len(order):
        progress.report(1 - len(order) / len(curves), "Fitting curves")
        longest = len(curves[order[0]].x)
        grids: dict[bytes, Array] = {}  # by the levels, which most curves share
        chosen, order = np.split(order, [max(1, 3000 // longest)])
        first = np.array([_best_starts(criterion, curves[index], grids) for index in chosen])
        data = np.zeros((3, longest, len(chosen)))
        for column, counts in enumerate(curves[index] for index in chosen):
            data[:, : len(counts.x), column] = counts.t, counts.k, counts.n
        each = first.shape[2]
        found = criterion.polish(np.hstack(list(first)), list(data.repeat(each, axis=2)), EXACT, 150)
        best = (np.nan_to_num(found.value, nan=np.inf) - TIE * found.converged).reshape(-1, each).argmin(axis=1)
        found = found.take(best + each * np.arange(len(chosen)))
        parameters[:, chosen] = criterion.unpacked(found.x)
        loss[chosen] = found.value
        converged[chosen] = found.converged
    return BestCurves(parameters, loss, converged)


def _best_starts(criterion: Criterion, counts: Tally, grids: dict[bytes, Array]) -> Array:
    # The grid only has to find the basin, so neighbouring levels can be pooled for it.
    t, k, n = counts.binned(MOST_RANKED_LEVELS)
    if t.tobytes() not in grids:
        grids[t.tobytes()] = starts.grid(criterion.form, t, 120, 10)
    candidates = grids[t.tobytes()]
    ranking = criterion.ranking(candidates.reshape(len(candidates), -1), t, k[:, None], n).reshape(candidates.shape[1:])
    families = np.argsort(ranking.min(axis=1), kind="stable")[:POLISHED]
    return candidates[:, families, ranking.argmin(axis=1)[families]]


def refit(criterion: Criterion, counts: Tally, k: Array, near: Array) -> BestCurves:
    """Fit resampled counts k (levels, resamples), each from the best of a coarse grid and of points about `near`."""
    t, n, form, parts = counts.t, counts.n, criterion.form, []
    candidates = np.hstack([starts.about(form, near), starts.grid(form, t, 13, 5).reshape(form.size, -1)])
    for part in batches(k.shape[1], 30 * len(t)):
        start = candidates[:, criterion.ranking(candidates, t, k[:, part], n).argmin(axis=1)]
        found = criterion.polish(start, [t[:, None], k[:, part], n[:, None]], ROUGH, 25)
        parts.append((criterion.unpacked(found.x), found.value, found.converged))
    return BestCurves(*(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))


def simulated_counts(form: CurveForm, counts: Tally, parameters: Array, resamples: int, seed: int) -> Array:
    """(levels, resamples). The stream depends on the curve's own counts, not on its place among other curves."""
    rng = np.random.default_rng([seed, *np.append(counts.k, counts.n).astype(int)[:200].tolist()])
    chance = np.clip(form.chances(parameters, counts.t)[0], 0, 1)
    return rng.binomial(counts.n.astype(int)[:, None], chance[:, None], (len(chance), resamples)).astype(float)


def limits(form: CurveForm, counts: Tally) -> tuple[float, float]:
    """The best log-likelihoods of a constant and of a step, which sigmoids approach but never reach."""
    total = np.array([counts.k.sum(), counts.n.sum()])

    def score(chance: Array, k: Array, n: Array) -> Array:
        return -binomial_loss(chance, 1 - chance, k, n)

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
