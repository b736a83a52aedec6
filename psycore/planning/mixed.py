"""Planning from a mixed model of any family: the pilot's estimates are the truth, but for the one effect."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space

from psycore.core import progress
from psycore.core.errors import InputError
from psycore.mixed.engine.solution import SMALL_SD, Solution
from psycore.mixed.engine.system import Root, System
from psycore.mixed.estimate import likelihood
from psycore.mixed.inference.resample import simulate
from psycore.mixed.problem import Problem
from psycore.mixed.result import MixedFit
from psycore.numerics.arrays import Array, batches
from psycore.planning import replicas
from psycore.planning.scenario import DRAWS, Dimensions, Scenario, Size, doubted
from psycore.planning.schedule import Schedule
from psycore.present import words
from psycore.present.labels import Labels

MOST_STEPS = 20  # of Newton's method, to an effect of a given strength. A linear one needs one
DOUBLINGS = 24  # of a standard error, in the search for an effect of a given size
NEGLIGIBLE = 1e-7  # as a share of a standard error, or of the largest singular value
LAYOUTS = 8  # drawn anew for one size, so that no answer hangs on one draw of covariates or lists
FEWER_SIMULATIONS = 400  # where the likelihood is approximated, and a fit takes ten times as long
FEW_VARIANCES = 3  # an intercept and a slope. With more, many fits are singular and need several starts
MOST_NAMED = 8  # SDs in a paragraph


class Hypothesis(NamedTuple):
    """Its functions take a fit whose coefficients may have been moved."""

    contrasts: Callable[[MixedFit], tuple[Array, Array]]  # what is 0 for no effect; its gradient in the joint columns
    amount: Callable[[MixedFit], float]  # the effect as the user states it
    moves: Array  # (whitened coefficients, ways): how the coefficients may change to give the effect its size
    corrected: Callable[[Array], Array] | None = None  # for a model that amends the engine's (p, df1, df2)


class TrueVariances(NamedTuple):
    """The variances, as the engine holds them."""

    roots: dict[str, Array]  # of each grouping factor's covariance
    sigma: float


@dataclass(frozen=True, kw_only=True, eq=False)
class MixedScenario(Scenario):
    fit: MixedFit
    labels: Labels
    hypothesis: Hypothesis
    model: str  # in words
    participant: str | None = None
    variances: TrueVariances | None = None  # in place of the pilot's

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(self.fit, self.participant)

    @property
    def dimensions(self) -> Dimensions:
        return self.schedule.dimensions

    @property
    def groups(self) -> list[tuple[str, ...]]:
        return self.schedule.groups

    @property
    def quick(self) -> bool:
        few = self.fit.solution.theta.size <= FEW_VARIANCES
        return self.fit.spec.exact and few and not self.dimensions.usual.items

    @property
    def simulations(self) -> int:
        return super().simulations if self.fit.spec.exact else FEWER_SIMULATIONS

    @property
    def analysis(self) -> str:
        return self.model

    @property
    def assumptions(self) -> str:
        table, schedule = self.fit.variance_components["estimate"], self.schedule
        named = [f"{self.labels.term(name)} = {words.number(value)}" for name, value in table.items()]
        spread = f" ({words.listing(named, MOST_NAMED)})" if named else ""
        new = f"{self.dimensions.noun}s{' and items' if schedule.item_column else ''}"
        return (
            f"Variances{spread} and all other effects were those of the pilot. "
            f"Each experiment had new {new}, the pilot's conditions in their proportions, and no lost data."
        )

    @cached_property
    def rough_error(self) -> float:
        _, rows = self._contrasts(self.fit)
        if self.variances and (
            variance := self._planned_variance(self.dimensions.usual, self.fit, np.random.default_rng(0))
        ):
            return math.sqrt(variance({}) / len(rows))
        return float(np.sqrt(np.mean(self.fit.effects.joint.errors(rows) ** 2)))

    def effect(self, strength: float) -> float:
        return self.hypothesis.amount(self._truth(strength))

    def strength(self, effect: float) -> float:
        from scipy.optimize import brentq

        null, error = self.aim.null, self.rough_error
        if effect == null:
            return 0.0
        if len(self._pattern) > 1 and effect < null:
            raise InputError(f"This effect has no direction. Give its size as a number above {words.label(null)}.")
        side = math.copysign(1, (effect - null) * (self.effect(error) - null))
        low = 0.0
        for high in side * error * 2.0 ** np.arange(DOUBLINGS):
            if (self.effect(high) - effect) * (effect - null) >= 0:
                return float(brentq(lambda each: self.effect(each) - effect, low, high, xtol=NEGLIGIBLE * error))
            low = high
        raise InputError(
            f"An effect of {effect:g} cannot occur in this model. It is given as {self.aim.measure}, "
            f"which in the pilot was {words.number(self.aim.observed)}."
        )

    def tests(self, size: Size, strength: float, count: int, rng: np.random.Generator) -> Array:
        truth = self._truth(strength)
        values, rows = self._contrasts(truth)
        joint = truth.effects.joint
        white = rows @ joint.whitening.back
        offset = np.linalg.pinv(white) @ (values - white @ joint.beta)  # zero, if the contrasts are linear
        found = np.full((count, 3), np.nan)
        for share in batches(count, 1, math.ceil(count / (LAYOUTS if self._varies else 1))):
            if not (problem := self._problem(size, rng)):
                continue
            for part in batches(share.stop - share.start, problem.refit_cost):
                progress.report((share.start + part.start) / count, "Simulating experiments")
                y = self._outcomes(truth, problem, part.stop - part.start, rng)
                found[share][part] = replicas.refitted_tests(problem, y, rows, offset)
        return self.hypothesis.corrected(found) if self.hypothesis.corrected else found

    def inflations(self, size: Size, strength: float, rng: np.random.Generator) -> Array:
        """The pilot measures S = Ψ + noise for each grouping factor, on about one df a group, even if it finds Ψ = 0.

        The planned variance V is nearly linear in each Ψ, so it is worked out only at Ψ, at Ψ + S and at 0.
        """
        if not (variance := self._planned_variance(size, self._truth(strength), rng)):
            return np.ones(1)
        pilot, usual = self.fit.solution, self._covariances
        total, gained = variance({}), np.zeros(DRAWS)
        for name, (spread, df) in zip(usual, _spreads(pilot), strict=False):
            more, least = (variance({name: each}) - total for each in (usual[name] + spread, 0 * spread))
            gained += np.maximum((doubted(df, rng) - 1) * more, least)
        if self.fit.family.dispersed:
            df_left = self.fit.n_obs - float(pilot.effective_parameters[0])
            gained += (doubted(df_left, rng) - 1) * variance({name: 0 * each for name, each in usual.items()})
        return np.maximum(1 + gained / total, NEGLIGIBLE)

    def _planned_variance(
        self, size: Size, truth: MixedFit, rng: np.random.Generator
    ) -> Callable[[dict[str, Array]], float] | None:
        """Of the contrasts, summed, as a function of any covariances that are changed. One experiment gives weights."""
        if not (problem := self._problem(size, rng)):
            return None
        planned = likelihood(problem, self._outcomes(truth, problem, 1, rng), points=1).fit()
        white = self._contrasts(truth)[1] @ truth.effects.joint.whitening.back * problem.units * self._variances.sigma

        def variance(changed: dict[str, Array]) -> float:
            covariances = [(self._covariances | changed)[each.name] for each in problem.groupings]
            fixed = planned.restricted_at(_system_at(planned, covariances)).fixed_covariance
            assert fixed is not None
            return float(np.trace(white @ fixed[0] @ white.T))

        return variance if variance({}) > 0 else None

    @property
    def _covariances(self) -> dict[str, Array]:
        """In units of the residual variance."""
        roots, sigma = self._variances
        return {name: root @ root.T / sigma**2 for name, root in roots.items()}

    @cached_property
    def _varies(self) -> bool:
        """Whether two layouts of one size can differ in more than the order of their rows."""
        schedule = self.schedule
        return any(name not in schedule.factors for name in (*schedule.of_people, *schedule.of_items))

    def _problem(self, size: Size, rng: np.random.Generator) -> Problem | None:
        problem = replicas.on_rows(self.fit.problem, self.schedule.planned(size, self.allotted(size.participants), rng))
        if problem and not replicas.fits_in_memory(problem):
            raise InputError("A study of that size has too many random effects to be fitted. Try fewer items.")
        return problem

    def _outcomes(self, truth: MixedFit, problem: Problem, count: int, rng: np.random.Generator) -> Array:
        roots, sigma = self._variances
        beta = (truth.effects.joint.beta - problem.unscaled(np.zeros(len(problem.units)))) / problem.units
        ordered = [roots[each.name][None] for each in problem.groupings] or self.fit.solution.roots
        return simulate(problem, ordered, beta[None], np.array([sigma]), count, rng)

    @cached_property
    def _variances(self) -> TrueVariances:
        pairs = zip(self.fit.problem.groupings, self.fit.solution.roots, strict=False)
        return self.variances or TrueVariances(
            {each.name: root[0] for each, root in pairs}, float(self.fit.solution.sigma[0])
        )

    def _contrasts(self, fit: MixedFit) -> tuple[Array, Array]:
        values, rows = self.hypothesis.contrasts(fit)
        return self._testable @ np.nan_to_num(values), self._testable @ rows

    @cached_property
    def _testable(self) -> Array:
        """The combinations of the contrasts that the design determines, which with empty cells are not all."""
        joint, (_, rows) = self.fit.effects.joint, self.hypothesis.contrasts(self.fit)
        if joint.estimable(rows).all():
            return np.eye(len(rows))
        kept, root, back = joint.whitening
        return null_space((rows[:, ~kept] - rows @ back @ root[:, ~kept]).T, NEGLIGIBLE).T

    @cached_property
    def _pattern(self) -> Array:
        """An effect of several df keeps the shape that it has in the pilot."""
        values, _ = self._contrasts(self.fit)
        if len(values) == 1:
            return np.ones(1)
        if np.linalg.norm(values) < NEGLIGIBLE * self.rough_error:
            raise InputError(f"The means show nothing of {self.aim.title}, so its pattern is unknown. Change them.")
        return values / np.sqrt(np.mean(values**2))

    def _truth(self, strength: float) -> MixedFit:
        """The pilot, with its coefficients moved as little as gives the effect this strength."""
        truth, back = self.fit, self.fit.effects.joint.whitening.back
        for _ in range(MOST_STEPS):
            values, rows = self._contrasts(truth)
            gap = strength * self._pattern - values
            if not np.abs(gap).max() > NEGLIGIBLE * self.rough_error:
                break
            moves = self.hypothesis.moves
            if _rank(rows @ back @ moves) < _rank(rows @ back):
                moves = np.diag(self.fit.problem.units)
            step = moves @ np.linalg.pinv(rows @ back @ moves, NEGLIGIBLE) @ gap
            truth = with_coefficients(self.fit, truth.effects.joint.beta + step)
        return truth


def with_coefficients(fit: MixedFit, beta: Array) -> MixedFit:
    """Good only for what `effects` predicts. `beta` is on the whitened columns, in the links' units."""
    other = copy.copy(fit)
    vars(other)["effects"] = replace(fit.effects, joint=replace(fit.effects.joint, beta=beta))
    return other


def _rank(matrix: Array) -> int:
    return int(np.linalg.matrix_rank(matrix, rtol=NEGLIGIBLE))


def _system_at(solution: Solution, covariances: list[Array]) -> System:
    """The equations of a fit's rows, with these covariances of the random effects, in units of the residual's."""
    system = solution.derivatives.system
    roots = []
    for root, covariance in zip(system.roots, covariances, strict=False):
        variances, axes = np.linalg.eigh(covariance[None])
        roots.append(root._replace(axes=axes, sd=np.sqrt(np.maximum(variances, 0))))
    return System(system.layout, system.products, roots or system.roots)


def _spreads(pilot: Solution) -> list[tuple[Array, int]]:
    """For each factor, the covariance S of its groups' separate estimates, and its df."""
    system = pilot.derivatives.system
    # A variance of zero says nothing about the noise beside it; one just above zero does.
    roots: list[Root] = [root._replace(sd=np.maximum(root.sd, SMALL_SD)) for root in system.roots]
    learned = pilot.restricted_at(System(system.layout, system.products, roots)).learned
    found = []
    for root, each, block in zip(roots, learned, system.layout.blocks, strict=True):
        df = max(block.levels - 1, 1)
        reliability = each[0].diagonal() / df
        variances = np.divide(root.sd[0] ** 2, reliability, out=np.zeros(block.k), where=reliability > NEGLIGIBLE)
        found.append((root.axes[0] * variances @ root.axes[0].T, df))
    return found
