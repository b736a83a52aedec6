"""The one optimiser: Newton's method in a trust region, with bounds, on a batch of independent problems."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from psycore.core import progress
from psycore.core.threads import one_thread
from psycore.numerics.arrays import TINY, Array, Index, Mask, invert

# Given points (live, k) and which problems they belong to (live,): values (live,), gradients (live, k) and
# Hessians (live, k, k), exact or approximate. A value that is not finite rejects its point.
Objective = Callable[[Array, Index], tuple[Array, Array, Array]]

DECREMENT = 1e-9  # with less left to gain in a deviance, each parameter is within 0.0001 SE of its optimum
STALLED_DECREMENT = 1e-5  # where rounding hides all further gain, this much may be left of a converged fit
SMALLEST_RADIUS = 1e-9  # parameters are of order 1, so no shorter step changes a reported digit
GOOD_STEP = 0.75  # a step that gains this share of its promise lets the region grow
POOR_STEP = 0.1  # and one that gains less than this shrinks it
FLAT = 1e-13  # a curvature below this share of the largest is rounding
LEAST_CURVATURE = 1e-30  # so that a Hessian of zeros still gives a step
ALIGNED = 1e-4  # the squared cosine of a step and the curvature that it missed, below which an update explodes
NEAR = 4.0  # a step that changes a deviance by less stays within about a standard error, where curvature is steady


class Stop(IntEnum):
    """Why a search ended."""

    CONVERGED = 0
    BAD_START = 1
    STALLED = 2
    TOO_MANY_STEPS = 3

    def __str__(self) -> str:
        return (
            "it converged",
            "the likelihood could not be computed at its start",
            "no step improved the likelihood, although that was not at its peak",
            "the estimates were still moving when it ran out of steps",
        )[self]


class Optimum(NamedTuple):
    x: Array
    value: Array
    gradient: Array
    hessian: Array
    decrement: Array  # how much lower one more step is predicted to get
    stop: Index  # a `Stop` for each problem
    iterations: int

    @property
    def converged(self) -> Mask:
        return self.stop == Stop.CONVERGED

    def take(self, which: Index) -> "Optimum":
        return Optimum._make([*(part[which] for part in self[:-1]), self.iterations])

    def replace(self, which: Index, other: "Optimum") -> None:
        for kept, new in zip(self[:-1], other[:-1], strict=True):
            kept[which] = new


@one_thread
def minimise(
    objective: Objective,
    start: Array,
    bounds: tuple[ArrayLike, ArrayLike] = (-np.inf, np.inf),
    *,
    reach: Array | float = 1.0,
    tolerance: float = DECREMENT,
    max_iterations: int = 200,
) -> Optimum:
    """Minimise from each row of `start`. A step of length `reach` should be large but not absurd.

    A problem has converged when the Newton decrement gᵀH⁻¹g / 2 is below `tolerance` and no direction of
    negative curvature promises more than that. Equal bounds hold a parameter fixed.
    """
    lower, upper = (np.broadcast_to(np.asarray(bound, float), start.shape) for bound in bounds)
    x = np.clip(start, lower, upper)
    value, gradient, hessian = (np.array(part) for part in objective(x, np.arange(len(x))))
    radius, decrement = np.ones(len(x)) * reach, np.full(len(x), np.inf)
    stop = np.full(len(x), Stop.BAD_START, np.intp)
    live = np.flatnonzero(_usable(value, gradient, hessian))
    iteration = 0
    while len(live):
        at, g, h = x[live], gradient[live], hessian[live]
        step, decrement[live] = _bounded_step(g, h, radius[live], (lower[live] - at, upper[live] - at))
        promised = -np.einsum("bi,bi->b", step, g + 0.5 * np.einsum("bij,bj->bi", h, step))
        stalled = radius[live] < SMALLEST_RADIUS
        converged = np.maximum(decrement[live], promised) < np.where(stalled, STALLED_DECREMENT, tolerance)
        stop[live] = np.where(converged, Stop.CONVERGED, np.where(stalled, Stop.STALLED, Stop.TOO_MANY_STEPS))
        going = ~(converged | stalled)
        if iteration == max_iterations or not going.any():
            break
        iteration += 1
        progress.tick()
        live, step, promised = live[going], step[going], promised[going]
        trial = np.clip(at[going] + step, lower[live], upper[live])
        new = objective(trial, live)
        gained = np.where(_usable(*new) & (promised > 0), value[live] - new[0], -np.inf)
        length = np.sqrt(np.einsum("bi,bi->b", step, step))
        grown = np.where(gained > GOOD_STEP * promised, np.maximum(radius[live], 2.5 * length), radius[live])
        shrunk = np.clip(length / 4, radius[live] / 1000, radius[live] / 2)
        radius[live] = np.where(gained > POOR_STEP * promised, grown, shrunk)
        better = gained > 0
        for kept, found in zip((x, value, gradient, hessian), (trial, *new), strict=True):
            kept[live[better]] = found[better]
    return Optimum(x, value, gradient, hessian, decrement, stop, iteration)


def _usable(value: Array, gradient: Array, hessian: Array) -> Mask:
    return np.isfinite(value + np.einsum("bi->b", gradient) + np.einsum("bij->b", hessian))


def _bounded_step(g: Array, h: Array, radius: Array, room: tuple[Array, Array]) -> tuple[Array, Array]:
    """Hold what presses against a bound; if the step then crosses one, stop there and solve again for the rest."""
    down, up = room
    held = ((down >= 0) & (g >= 0)) | ((up <= 0) & (g <= 0))
    step, decrement = _step(*_without(held, g, h), radius)
    step[held] = 0
    inside = np.clip(step, down, up)
    again = np.flatnonzero((inside != step).any(axis=1))
    if len(again):
        pinned = held[again] | (inside[again] != step[again])
        moved = np.where(pinned, inside[again], 0)
        pulled = g[again] + np.einsum("bij,bj->bi", h[again], moved)
        rest, _ = _step(*_without(pinned, pulled, h[again]), radius[again])
        inside[again] = np.clip(np.where(pinned, moved, rest), down[again], up[again])
    return inside, decrement


def _without(held: Mask, g: Array, h: Array) -> tuple[Array, Array]:
    if not held.any():
        return g, h
    return np.where(held, 0, g), np.where(held[:, :, None] | held[:, None, :], np.eye(g.shape[1]), h)


def _step(g: Array, h: Array, radius: Array) -> tuple[Array, Array]:
    """The Newton step −H⁻¹g and its decrement; where that fails or leaves the region, the best step on its edge."""
    with np.errstate(all="ignore"):
        step = -np.einsum("bij,bj->bi", invert(h)[0], g)
        decrement = -0.5 * np.einsum("bi,bi->b", g, step)
        hard = np.flatnonzero(~(np.einsum("bi,bi->b", step, step) <= radius**2) | (decrement < 0))
    if len(hard):
        step[hard], decrement[hard] = _edge_step(g[hard], h[hard], radius[hard])
    return step, decrement


def _edge_step(g: Array, h: Array, radius: Array) -> tuple[Array, Array]:
    """Solve (H + μI)s = −g for |s| = radius in H's eigenvectors (Moré and Sorensen's problem)."""
    curvature, axes = np.linalg.eigh(h)
    slope = np.einsum("bij,bi->bj", axes, g)
    floor = FLAT * np.abs(curvature).max(axis=1, keepdims=True) + LEAST_CURVATURE
    # A flat direction counts for what a unit step along it would gain.
    decrement = 0.5 * (slope**2 / np.maximum(np.abs(curvature), np.maximum(np.abs(slope), floor))).sum(axis=1)
    shifted = curvature - np.minimum(curvature[:, :1], 0) + floor
    shifted += np.maximum((np.abs(slope) / radius[:, None] - shifted).max(axis=1, keepdims=True), 0)
    for _ in range(3):  # Newton's method on 1/|s|, which is nearly linear in μ
        squares = (slope / shifted) ** 2
        length = np.sqrt(squares.sum(axis=1))
        excess = np.maximum(length / radius - 1, 0)
        shifted += (excess * length**2 / ((squares / shifted).sum(axis=1) + TINY))[:, None]
    step = -slope / shifted
    # At a saddle, such as a variance of zero, the gradient does not show the way down: the curvature does.
    spare = np.sqrt(np.maximum(radius**2 - (step[:, 1:] ** 2).sum(axis=1), 0))
    step[:, 0] = np.where(curvature[:, 0] < -floor[:, 0], np.copysign(spare, step[:, 0]), step[:, 0])
    return np.einsum("bij,bj->bi", axes, step), decrement


def secant_corrected(objective: Objective, start: Array) -> Objective:
    """For one search from `start`: an approximate Hessian, plus what the gradients show it to lack.

    The correction takes a symmetric rank-one update after each short step, so convergence is faster than linear.
    """
    last_x, last_gradient = start.copy(), np.full(start.shape, np.nan)
    last_hessian, correction = np.zeros((2, *start.shape, start.shape[1]))

    @np.errstate(all="ignore")  # an absurd trial point teaches nothing: its step is not short
    def corrected(x: Array, live: Index) -> tuple[Array, Array, Array]:
        value, gradient, hessian = objective(x, live)
        step, change = x - last_x[live], gradient - last_gradient[live]
        missing = change - np.matvec((hessian + last_hessian[live]) / 2 + correction[live], step)
        along = np.vecdot(missing, step)
        aligned = along**2 > ALIGNED * np.vecdot(missing, missing) * np.vecdot(step, step)
        learn = aligned & (np.abs(np.vecdot(change, step)) < NEAR)
        correction[live[learn]] += missing[learn, :, None] * missing[learn, None] / along[learn, None, None]
        last_x[live], last_gradient[live], last_hessian[live] = x, gradient, hessian
        return value, gradient, hessian + correction[live]

    return corrected


def join(parts: list[Optimum]) -> Optimum:
    """The results of several batches as those of one."""
    if len(parts) == 1:
        return parts[0]
    *arrays, iterations = zip(*parts, strict=True)
    return Optimum._make([*map(np.concatenate, arrays), max(iterations)])
