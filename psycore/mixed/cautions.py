"""What a reader of a regression must be told."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from psycore.core.results import NOT_CONVERGED, Caution
from psycore.mixed.engine.derivatives import Derivatives
from psycore.mixed.engine.gaussian import Gaussian
from psycore.mixed.engine.solution import Solution
from psycore.mixed.estimate import linear_predictor, pearson_residuals
from psycore.mixed.families.links import LINKS
from psycore.mixed.problem import Problem
from psycore.mixed.singular import singularity
from psycore.present import words

FEW_GROUPS = 5


def find_cautions(problem: Problem, solution: Solution) -> Iterator[Caution]:
    separated = [] if problem.gaussian else _separated_terms(problem, solution)
    if separated:
        yield Caution(
            "separation",
            f"Separation: {words.listing(separated)} predicts some outcomes perfectly, "
            "so the best estimate is infinite "
            "and the estimates and tests shown are not valid. Merge or drop the levels concerned, or remove the term.",
        )
    elif not solution.converged[0]:
        yield NOT_CONVERGED
    aliased = [name for name, kept in zip(problem.design.names, problem.whitening.kept, strict=True) if not kept]
    aliased += [f"{term} by {grouping.name}" for grouping in problem.groupings for term in grouping.aliased]
    if aliased:
        yield Caution(
            "aliased",
            f"Dropped {words.listing(aliased)}: the earlier terms already determine it (a copied column, or a "
            "combination of levels with no data). The remaining coefficients absorb its effect.",
        )
    for grouping, root, gone in zip(problem.groupings, solution.roots, solution.vanished, strict=False):
        if gone.any():
            yield Caution(
                "singular",
                f"Singular fit: for {grouping.name!r}, {singularity(grouping.to_raw @ root[0], grouping.terms)}. "
                "This is the best fit, not a failure: the data show less variation between groups than the model "
                "allows. The fixed effects stand, and a simpler model will fit about as well.",
            )
        if len(grouping.levels) < FEW_GROUPS:
            yield Caution(
                "few_groups",
                f"{grouping.name!r} has only {len(grouping.levels)} groups, too few to estimate a variance well. "
                "Consider it as a fixed factor.",
            )
    if problem.groupings and solution.converged[0] and not separated:
        yield from _unidentified(problem, solution)
    if not problem.gaussian and not separated:
        yield from _overdispersion(problem, solution)


def _unidentified(problem: Problem, solution: Solution) -> Iterator[Caution]:
    owners = _undetermined(problem, solution.derivatives)
    # Near a variance of zero, rounding can pass for information.
    if any((root.sd < 0.01).any() for root in solution.derivatives.system.roots):
        model = Gaussian(problem.layout, problem.x, problem.y[:, None], problem.spec.method == "reml")
        owners |= _undetermined(problem, model.point(problem.layout.identity[None], np.arange(1)).derivatives)
    if owners:
        names = words.listing(repr(problem.groupings[owner].name) for owner in sorted(owners))
        yield Caution(
            "unidentified",
            f"The design cannot tell the random effects of {names} apart from each other or from the rest of the "
            "model, so their SDs and correlations, and any test that rests on them, are arbitrary. "
            "A slope needs a predictor that varies within "
            "groups, and repeated trials. Remove a random term.",
        )


def _undetermined(problem: Problem, derivatives: Derivatives) -> set[int]:
    """The factors along some direction of whose covariances the data hold no information at all."""
    n, p = problem.x.shape
    directions, (information,) = derivatives.linear_information(n - p * (problem.spec.method == "reml"))
    owners = np.repeat(np.arange(len(directions)), [part.shape[1] for part in directions])
    information = information if problem.gaussian else information[:-1, :-1]
    size = np.sqrt(np.maximum(information.diagonal(), 1e-300))
    values, axes = np.linalg.eigh(information / size / size[:, None])
    flat = (np.abs(axes[: len(owners), values < 1e-9]) > 0.01).any(axis=1) | (size[: len(owners)] < 1e-10)
    return set(owners[flat].tolist())


def _overdispersion(problem: Problem, solution: Solution) -> Iterator[Caution]:
    if problem.spec.family == "binomial" and problem.outcome.trials.max() <= 1:
        return
    used = solution.effective_parameters[0]
    df = np.count_nonzero(problem.outcome.trials) - used
    chi2 = np.sum(pearson_residuals(problem, solution) ** 2)
    if df > 1 and chi2 > 1.1 * df and chdtrc(df, chi2) < 0.01:
        yield Caution(
            "overdispersion",
            f"Overdispersion: the counts vary {chi2 / df:.1f} times as much as a {problem.spec.family} outcome should, "
            "so the standard errors are too small. Add a random intercept for a column that numbers the rows.",
        )


def _separated_terms(problem: Problem, solution: Solution) -> list[str]:
    """The coefficients along which the likelihood rises for ever, by linear programming (Konis, 2007)."""
    x, (_, y, trials, _) = problem.x, problem.outcome
    mean = LINKS[str(problem.spec.link)].mean(linear_predictor(problem, solution))
    binomial = problem.spec.family == "binomial"
    if solution.converged[0] and mean.min() > 1e-5 and (not binomial or mean.max() < 1 - 1e-5):
        return []
    from scipy.optimize import linprog

    # A direction d separates if it raises η only where all trials succeeded, and lowers it only where none did.
    sides = np.unique(np.vstack([x[y > 0], -x[y < trials] if binomial else -x]).round(10), axis=0)
    found = linprog(-sides.sum(axis=0), A_ub=-sides, b_ub=np.zeros(len(sides)), bounds=(-1, 1))
    if not found.success or (sides @ found.x).max() < 1e-4:
        return []
    _, root, back = problem.whitening
    share = np.abs(back @ found.x) * np.linalg.norm(root, axis=0)
    names = [name for name, size in zip(problem.design.names, share, strict=True) if size > 1e-4 * share.max()]
    return [name for name in names if name != "Intercept"] or names
