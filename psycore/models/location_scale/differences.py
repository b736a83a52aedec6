"""Do participants differ? The model against the same one without their own scale slopes, or their own spread."""

import math
from typing import NamedTuple

from msgspec.structs import replace

from psycore.core.results import Test
from psycore.models.location_scale.general import GeneralSolution
from psycore.models.location_scale.layout import SpreadLayout, lay_out
from psycore.models.location_scale.solution import SpreadSolution
from psycore.models.location_scale.solve import solve
from psycore.numerics.criteria import Likelihood, model_table


class Differences(NamedTuple):
    in_slopes: bool  # or else in their spread as a whole
    test: Test | None  # None if one of the two fits did not converge
    p: float


def participants_differ(solution: SpreadSolution) -> Differences | None:
    """None if there is no simpler model that lacks just those differences."""
    layout = solution.layout
    in_slopes = bool(layout.people.slopes["scale"])
    if not layout.spec.scale_intercept or (layout.spec.items and not in_slopes):
        return None
    if not solution.converged:
        return Differences(in_slopes, None, math.nan)
    without = changed(solution, scale_slope=None, scale_intercept=in_slopes)
    simpler = refit(solution, without)
    richer = slopes_apart(solution) or solution
    if not (simpler.converged and richer.converged):
        return Differences(in_slopes, None, math.nan)
    row = model_table(["without", "with"], [simpler, richer], [None, 0], [0, new_bounds(without, layout)]).iloc[1]
    return Differences(in_slopes, Test("χ²", (float(row["df"]),), float(row["chi2"])), float(row["p"]))


def slopes_apart(solution: SpreadSolution) -> Likelihood | None:
    """With heavy tails, the scale slopes are tested without their correlations.

    Such residuals are often skewed, and then a few slow trials raise a person's mean and spread together. Their
    two slopes look correlated although nobody differs, which misleads a joint test in a quarter of experiments.
    """
    layout = solution.layout
    if isinstance(solution, GeneralSolution) and layout.spec.family == "student" and layout.people.slopes["scale"]:
        return solution.with_slopes_apart()
    return None


def changed(solution: SpreadSolution, **changes: object) -> SpreadLayout:
    """Another model of the same rows, whose likelihood can be compared with this one's."""
    layout = solution.layout
    return lay_out(layout.frame, replace(layout.spec, quadrature_points=solution.comparable_points, **changes))


def refit(solution: SpreadSolution, simpler: SpreadLayout) -> Likelihood:
    same_but_for_slopes = replace(solution.layout.spec, scale_slope=None, quadrature_points=solution.comparable_points)
    if isinstance(solution, GeneralSolution) and simpler.spec == same_but_for_slopes:
        return solution.without_scale_slopes()
    return solve(simpler)


def new_bounds(simpler: SpreadLayout, richer: SpreadLayout) -> int:
    """How many of the richer model's parameters the simpler one holds at a bound: variances at 0, and ν at ∞."""

    def bounded(layout: SpreadLayout) -> int:
        return sum(len(grouping.effects) for grouping in layout.groupings) + (layout.spec.family == "student")

    return bounded(richer) - bounded(simpler)
