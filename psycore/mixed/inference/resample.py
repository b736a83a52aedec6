"""Refitting many times: to simulated data for the bootstrap, and without each group for its influence."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from psycore.core import progress
from psycore.core.errors import InputError
from psycore.core.threads import one_thread
from psycore.mixed.collapse import condensed
from psycore.mixed.engine.solution import Solution
from psycore.mixed.estimate import linear_predictors, refit
from psycore.mixed.families.base import Observed
from psycore.mixed.grouping import Grouping
from psycore.mixed.parameters import Parameters
from psycore.mixed.problem import Problem
from psycore.numerics.arrays import Array, batches
from psycore.present import kinds, printed

MOST_RESAMPLES = 100_000
MOST_REFITTED_ROWS = 300_000_000
SPANNED = 1e-9  # a whitened design with less than this share of its rows along some axis has lost a coefficient


@dataclass(frozen=True)
class Bootstrap:
    intervals: pd.DataFrame  # a row a parameter: estimate, se, lower, upper (percentiles)
    draws: pd.DataFrame  # a row for each refit that converged
    n_failed: int

    def __repr__(self) -> str:
        return f"{printed.as_text(self.intervals)}\n{len(self.draws):,} refits; {self.n_failed:,} more did not converge"


def simulate(
    problem: Problem, roots: list[Array], beta: Array, sigma: Array, count: int, rng: np.random.Generator
) -> Array:
    """New outcomes (rows, count) on the scale of `problem.y`, with new group effects.

    The parameters are as a `Solution` holds them.
    """
    layout = problem.layout
    effects = layout.times(roots, rng.standard_normal((count, layout.effects)))
    if problem.spec.exact:
        mean = layout.to_rows(effects).sum(axis=0) + problem.first.x @ beta.T
        noise = rng.standard_normal(mean.shape)
        if spare := layout.observations - layout.rows:  # the last condensed row holds what no column could reach
            noise[-1] = np.sqrt(rng.chisquare(spare + 1, count))
        return mean + sigma * noise
    first, *others = linear_predictors(problem, beta, sigma, effects)
    y, trials, given = problem.observed
    observed = Observed(y[:, None], trials[:, None], tuple(each[:, None] for each in given))
    return problem.family.sample([np.broadcast_to(first, (len(y), count)), *others], observed, rng)


@one_thread
def bootstrap(problem: Problem, solution: Solution, count: int, seed: int) -> Bootstrap:
    if not 2 <= count <= MOST_RESAMPLES:
        raise InputError(f"The bootstrap takes from 2 to {MOST_RESAMPLES:,} resamples, not {count:,}.")
    problem = condensed(problem)
    rng, parameters, parts = np.random.default_rng(seed), Parameters(problem), []
    for part in batches(count, problem.refit_cost):
        progress.report(part.start / count, "Refitting simulated data")
        y = simulate(problem, solution.roots, solution.beta, solution.sigma, part.stop - part.start, rng)
        found = refit(problem, solution, y)
        parts.append(parameters.of(found)[found.converged])
    draws = pd.DataFrame(np.concatenate(parts), columns=parameters.names)
    lower, upper = draws.quantile([0.025, 0.975]).to_numpy()
    table = {"estimate": parameters.of(solution)[0], "se": draws.std().to_numpy(), "lower": lower, "upper": upper}
    return Bootstrap(kinds.typed(pd.DataFrame(table, index=draws.columns)), draws, count - len(draws))


@one_thread
def without_each(problem: Problem, solution: Solution, grouping: Grouping) -> Array:
    """The first parameter's coefficients (groups, columns) with each group left out; NaN where that fit fails."""
    place = [each.name for each in problem.groupings].index(grouping.name)
    problem = condensed(problem)
    codes, groups, *_ = problem.layout.blocks[place]
    x, back = problem.first.x, problem.first.whitening.back
    if groups * (len(codes) + problem.layout.cost(x.shape[1])) > MOST_REFITTED_ROWS:
        raise InputError(f"Leaving out each of {groups:,} groups takes too long for a model of this size.")
    parts = []
    for part in batches(groups, problem.refit_cost + x.size):
        progress.report(part.start / groups, "Leaving out each group")
        used = (codes[:, None] != np.arange(groups)[part]).astype(float)
        spanned = np.linalg.eigvalsh((x.T * used.T[:, None]) @ x)[:, 0] > SPANNED * problem.layout.observations
        found = refit(problem, solution, used=np.where(spanned, used, 1))
        coefficients = problem.unscaled(found.beta)[:, problem.spans[0]] @ back.T
        parts.append(np.where((found.converged & spanned)[:, None], coefficients, np.nan))
    return np.concatenate(parts)
