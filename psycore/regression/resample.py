"""Intervals for every parameter, by profiling or by parametric bootstrap, and the influence of each group."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from msgspec import structs

from psycore import progress, words
from psycore.errors import InputError
from psycore.numerics.arrays import Array, batches
from psycore.numerics.covariance import pairs, parameter_names, sds_and_correlations
from psycore.numerics.profile import Profile, variance_intervals
from psycore.regression.engine.families import LINKS
from psycore.regression.engine.solution import Solution
from psycore.regression.engine.system import triangles
from psycore.regression.estimate import fixed_effects, likelihood, refit
from psycore.regression.problem import Problem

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


def names(problem: Problem) -> pd.Index:
    random = [name for g in problem.groupings for name in parameter_names(g.terms, g.block.free, g.name)]
    fixed = np.array(problem.design.names)[problem.whitening.kept].tolist()
    return pd.Index([*random, *["sigma"] * problem.gaussian, *fixed], name="parameter")


def parameters(problem: Problem, roots: list[Array], beta: Array, sigma: Array) -> Array:
    """What `names` names, in the user's units, from the engine's σΛ, β and σ with any leading axes."""
    found = zip(problem.groupings, roots, strict=False)
    random = [sds_and_correlations(problem.unit * g.to_raw @ root, g.block.free) for g, root in found]
    residual = [problem.unit * sigma[..., None]] * problem.gaussian
    return np.concatenate([*random, *residual, fixed_effects(problem, beta)[..., problem.whitening.kept]], axis=-1)


def estimates(problem: Problem, solution: Solution) -> Array:
    return parameters(problem, solution.roots, solution.beta, solution.sigma)


def profile_intervals(problem: Problem, solution: Solution) -> pd.DataFrame:
    """From the ML deviance, also after a REML fit, which cannot profile a fixed effect."""
    by_ml = replace(problem, spec=structs.replace(problem.spec, method="ml"))
    model = likelihood(by_ml)
    best = solution if by_ml.spec == problem.spec else model.fit()
    count, p = best.theta.shape[1], best.beta.shape[1]

    def quantities(x: Array) -> Array:
        sigma = np.exp(x[..., -1]) if problem.gaussian else np.ones(x.shape[:-1])
        roots = [triangle * sigma[..., None, None] for triangle in triangles(problem.layout, x[..., :count])]
        return parameters(problem, roots, x[..., count : count + p], sigma)

    optimum = np.concatenate([best.theta[0], best.beta[0], np.log(best.sigma)[: int(problem.gaussian)]])
    profile = Profile(model.joint, optimum, quantities, 10 * problem.layout.cost(p + 1))
    ends = variance_intervals(profile, [(g.block.k, pairs(g.block.free)) for g in problem.groupings])
    table = {"estimate": estimates(problem, best)[0], "lower": ends[:, 0], "upper": ends[:, 1]}
    return pd.DataFrame(table, index=names(problem))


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
