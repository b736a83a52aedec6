"""Refitting many times: to simulated data for the bootstrap, and without each group for its influence."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from psycore.core import progress
from psycore.core.errors import InputError
from psycore.mixed.engine.solution import Solution
from psycore.mixed.estimate import fixed_effects, refit
from psycore.mixed.families.links import LINKS
from psycore.mixed.parameters import estimates, names
from psycore.mixed.problem import Problem
from psycore.numerics.arrays import Array, batches
from psycore.present import words

MOST_RESAMPLES = 100_000
MOST_REFITTED_ROWS = 300_000_000


@dataclass(frozen=True)
class Bootstrap:
    intervals: pd.DataFrame  # a row a parameter: estimate, se, lower, upper (percentiles)
    draws: pd.DataFrame  # a row for each refit that converged
    n_failed: int

    def __repr__(self) -> str:
        table = words.written(self.intervals).to_string(index=False)
        return f"{table}\n{len(self.draws):,} refits; {self.n_failed:,} more did not converge"


def simulate(
    problem: Problem, roots: list[Array], beta: Array, sigma: Array, count: int, rng: np.random.Generator
) -> Array:
    """New outcomes (rows, count) with new group effects, from parameters as a `Solution` holds them."""
    layout = problem.layout
    spherical = layout.split(rng.standard_normal((count, layout.effects)))
    effects = [(root @ u).reshape(count, -1) for root, u in zip(roots, spherical, strict=True)]
    eta = layout.to_rows(np.concatenate(effects, axis=1)) + problem.x @ beta.T
    if problem.gaussian:
        return eta + sigma * rng.standard_normal(eta.shape)
    mean = LINKS[str(problem.spec.link)].mean(eta + problem.offset[:, None])
    if problem.spec.family == "poisson":
        return rng.poisson(np.minimum(mean, 1e12)).astype(float)
    return rng.binomial(problem.outcome.trials.astype(int)[:, None], mean).astype(float)


def bootstrap(problem: Problem, solution: Solution, count: int, seed: int) -> Bootstrap:
    if not 2 <= count <= MOST_RESAMPLES:
        raise InputError(f"The bootstrap takes from 2 to {MOST_RESAMPLES:,} resamples, not {count:,}.")
    rng, parts = np.random.default_rng(seed), []
    for part in batches(count, _cost(problem)):
        progress.report(part.start / count, "Refitting simulated data")
        y = simulate(problem, solution.roots, solution.beta, solution.sigma, part.stop - part.start, rng)
        found = refit(problem, solution, y)
        parts.append(estimates(problem, found)[found.converged])
    draws = pd.DataFrame(np.concatenate(parts), columns=names(problem))
    ends = draws.quantile([0.025, 0.975]).to_numpy()
    table = {
        "estimate": estimates(problem, solution)[0],
        "se": draws.std().to_numpy(),
        "lower": ends[0],
        "upper": ends[1],
    }
    return Bootstrap(pd.DataFrame(table, index=draws.columns), draws, count - len(draws))


def without_each(problem: Problem, solution: Solution, codes: np.ndarray, groups: int) -> Array:
    """The design's coefficients (groups, columns) with each group left out in turn; NaN where that fit fails."""
    if groups * (len(codes) + problem.layout.cost(problem.x.shape[1])) > MOST_REFITTED_ROWS:
        raise InputError(f"Leaving out each of {groups:,} groups takes too long for a model of this size.")
    parts = []
    for part in batches(groups, _cost(problem) + problem.x.size):
        progress.report(part.start / groups, "Leaving out each group")
        used = (codes[:, None] != np.arange(groups)[part]).astype(float)
        spanned = np.linalg.eigvalsh((problem.x.T * used.T[:, None]) @ problem.x)[:, 0] > 1e-9 * len(codes)
        found = refit(problem, solution, used=np.where(spanned, used, 1))
        parts.append(np.where((found.converged & spanned)[:, None], fixed_effects(problem, found.beta), np.nan))
    return np.concatenate(parts)


def _cost(problem: Problem) -> int:
    return problem.layout.cost(problem.x.shape[1] + 1) + (0 if problem.gaussian else problem.x.size)
