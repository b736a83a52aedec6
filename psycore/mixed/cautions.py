"""What a reader of a mixed model must be told."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from psycore.core.results import Caution
from psycore.mixed.engine.derivatives import Derivatives
from psycore.mixed.engine.solution import SMALL_SD, Solution
from psycore.mixed.engine.system import System, roots_at
from psycore.mixed.estimate import fitted_predictors
from psycore.mixed.families import FAMILIES
from psycore.mixed.problem import Problem
from psycore.mixed.residuals import pearson_residuals
from psycore.mixed.separation import separated_terms
from psycore.mixed.singular import singular_caution
from psycore.numerics.arrays import NO_CURVATURE
from psycore.numerics.newton import Stop
from psycore.present import words

FEW_GROUPS = 5
INVOLVED = 0.01  # a parameter with this share in a flat direction is part of it
NEXT_TO_NONE = 1e-5  # unequal weights give a flat direction of an approximate likelihood this much curvature
OVERDISPERSED = 1.1  # less than this changes a standard error by under 5%
CLEARLY = 0.01  # p, so that few sound fits are doubted


def find_cautions(problem: Problem, solution: Solution) -> Iterator[Caution]:
    separated = separated_terms(problem, solution)
    if separated:
        yield Caution(
            "separation",
            f"Separation: {words.listing(map(repr, separated))} predicts some outcomes perfectly, so the best "
            "estimate is infinite and the estimates and tests shown are not valid. Merge or drop the levels concerned, "
            "or remove the term. A comparison with the model that lacks it still gives a valid test.",
        )
    elif not solution.converged[0]:
        yield Caution(
            "not_converged",
            f"The fit did not converge: {Stop(solution.stop[0])!s}. None of its numbers can be trusted. "
            "Try a simpler model.",
        )
    yield from _aliased(problem)
    for grouping, root, gone in zip(problem.groupings, solution.roots, solution.vanished, strict=False):
        if gone.any():
            yield singular_caution(grouping.name, grouping.to_user @ root[0], grouping.terms)
        if len(grouping.levels) < FEW_GROUPS:
            yield Caution(
                "few_groups",
                f"{grouping.name!r} has only {len(grouping.levels)} groups, too few to estimate a variance well. "
                "Consider it as a fixed factor.",
            )
    if solution.converged[0] and not separated:
        yield from _unidentified(problem, solution)
        yield from _overdispersion(problem, solution)


def _aliased(problem: Problem) -> Iterator[Caution]:
    aliased = [
        f"{name!r} of {each.parameter.name}" if place else repr(name)
        for place, each in enumerate(problem.predictors)
        for name, kept in zip(each.design.names, each.whitening.kept, strict=True)
        if not kept
    ]
    aliased += [f"{term!r} by {grouping.name!r}" for grouping in problem.groupings for term in grouping.aliased]
    if aliased:
        yield Caution(
            "aliased",
            f"Dropped {words.listing(aliased)}: the earlier terms already determine it (a copied column, or a "
            "combination of levels with no data). The remaining coefficients absorb its effect.",
        )


def _unidentified(problem: Problem, solution: Solution) -> Iterator[Caution]:
    if not problem.groupings:
        return
    spec, system = problem.spec, solution.derivatives.system
    restricted = spec.method == "reml" if spec.exact else spec.df != "asymptotic"
    owners = _undetermined(problem, solution.restricted if restricted else solution.derivatives)
    # Near a variance of zero, rounding can pass for information.
    if any((root.sd < SMALL_SD).any() for root in system.roots):
        ordinary = System(system.layout, system.products, roots_at(system.layout, system.layout.identity[None]))
        owners |= _undetermined(problem, solution.restricted_at(ordinary) if restricted else Derivatives(ordinary))
    if owners:
        names = words.listing(repr(problem.groupings[owner].name) for owner in sorted(owners))
        yield Caution(
            "unidentified",
            f"The design cannot tell the random effects of {names} apart from each other or from the rest of the "
            "model, so their SDs and correlations, and any test that rests on them, are arbitrary. "
            "A slope needs a predictor that varies within groups, and repeated trials. Remove a random term.",
        )


def _undetermined(problem: Problem, derivatives: Derivatives) -> set[int]:
    """The factors along some direction of whose covariances the data hold no information at all."""
    spec, (n, p) = problem.spec, problem.first.x.shape
    restricted = derivatives.fixed_covariance is not None
    directions, (information,) = derivatives.linear_information(n - p * restricted)
    owners = np.repeat(np.arange(len(directions)), [part.shape[1] for part in directions])
    information = information if problem.family.dispersed and not problem.family.discrete else information[:-1, :-1]
    if not np.isfinite(information).all():
        return set()
    size = np.abs(information.diagonal()).copy()
    # Enough fixed effects can take all that is known of a factor. What is left is measured against what there was.
    if restricted and min(block.levels for block in problem.layout.blocks) <= p:
        size[: len(owners)] = np.abs(Derivatives(derivatives.system).information(directions)[0].diagonal())
    size = np.sqrt(np.maximum(size, np.finfo(float).tiny))
    values, axes = np.linalg.eigh(information / size / size[:, None])
    flat = np.abs(values) < (NO_CURVATURE if spec.exact else NEXT_TO_NONE)
    return set(owners[(np.abs(axes[: len(owners), flat]) > INVOLVED).any(axis=1)].tolist())


def _overdispersion(problem: Problem, solution: Solution) -> Iterator[Caution]:
    family = problem.family
    wider = next((each for each in FAMILIES.values() if each.extends == family.name), None)
    if problem.spec.errors != "model":  # they allow for it
        return
    if family.dispersed or wider is None or max(problem.outcome.values.max(), problem.outcome.trials.max()) <= 1:
        return
    df = np.count_nonzero(problem.outcome.trials) - solution.effective_parameters[0]
    chi2 = np.sum(pearson_residuals(problem, fitted_predictors(problem, solution)) ** 2)
    if df > 1 and chi2 > OVERDISPERSED * df and chdtrc(df, chi2) < CLEARLY:
        verb = "may be" if problem.groupings else "are"  # random slopes take up the extra variation
        yield Caution(
            "overdispersion",
            f"Overdispersion: the counts vary {chi2 / df:.1f} times as much as a {family.title} outcome should, "
            f"so the standard errors {verb} too small. Choose the {wider.title} distribution.",
        )
