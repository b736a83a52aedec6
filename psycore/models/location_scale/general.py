"""Any location–scale model, by the engine of all mixed models: heavy tails, items and many random slopes."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.formula.parser import quoted
from psycore.mixed.estimate import log_likelihood, refit
from psycore.mixed.fit import fit_mixed
from psycore.mixed.problem import build_problem
from psycore.mixed.spec import MixedSpec
from psycore.models.common.people import person_labels
from psycore.models.location_scale.layout import Part, SpreadGrouping, SpreadLayout, right_side
from psycore.models.location_scale.solution import Effects, SpreadSolution, participants_df
from psycore.numerics.arrays import Array
from psycore.numerics.criteria import Likelihood

PARAMETERS: dict[Part, str | None] = {"mean": None, "scale": "sigma"}  # the engine's names
OWN_CAUTIONS = ("singular", "not_converged")  # which this model words itself


class Nested(NamedTuple):
    log_likelihood: float
    n_parameters: int
    n_obs: int
    converged: bool


class GeneralSolution(SpreadSolution):
    quadrature_error = math.nan

    def __init__(self, layout: SpreadLayout) -> None:
        self.layout = layout
        self.mixed = mixed = fit_mixed(_with_people(layout), _mixed_spec(layout, right_side(layout, "scale")))
        self.converged = mixed.converged
        self.log_likelihood = mixed.log_likelihood
        self.n_parameters = mixed.n_parameters
        self.quadrature_points = self.comparable_points = points = mixed.quadrature_points
        self.method = (
            f"adaptive Gauss–Hermite quadrature ({points} points)" if points > 1 else "Laplace's approximation"
        )
        self.diagnostics = {"Quadrature points": points}
        self.cautions = tuple(caution for caution in mixed.cautions if caution.code not in OWN_CAUTIONS)
        self.effects = [self._effects(grouping) for grouping in layout.groupings]

        self.modelled = {part: mixed.effects.part(name).inference for part, name in PARAMETERS.items()}
        if len(layout.groupings) == 1:  # items need Satterthwaite's df; without them, both methods count alike
            self.modelled = {
                part: replace(each, df=participants_df(layout, part)) for part, each in self.modelled.items()
            }
        self.tail_df = math.inf
        if layout.spec.family == "student":
            self.tail_df = float(np.exp(mixed.effects.part("nu").inference.values(np.ones((1, 1)))[0]))
            self.diagnostics["df of Student's t"] = self.tail_df

    def variance_intervals(self, profile: bool) -> Array:
        """The engine has profile intervals only."""
        table = self.mixed.profile_intervals() if profile else self.mixed.variance_components
        sizes = [len(grouping.terms) * (len(grouping.terms) + 1) // 2 for grouping, _ in self.mixed.roots]
        blocks = np.split(table.reindex(columns=["lower", "upper"]).to_numpy(), np.cumsum(sizes))
        return np.vstack([blocks[self._place(grouping)] for grouping in self.layout.groupings])

    def without_scale_slopes(self) -> Likelihood:
        return self._nested(_with_people(self.layout), self._scale_without_slopes())

    def with_slopes_apart(self) -> Likelihood:
        """The same model, but the participants' scale slopes are uncorrelated with their other effects."""
        layout, people = self.layout, self.layout.people
        slopes = layout.equations["scale"].white[:, 1 : len(people.columns["scale"])]  # centred, so no coding matters
        unused = "slope".ljust(max(map(len, layout.frame.columns)) + 1, "_")
        own = {f"{unused}{place}": column for place, column in enumerate(slopes.T)}
        scale = f"{self._scale_without_slopes()} + (0 + {' + '.join(own)} | {quoted(people.name)})"
        return self._nested(_with_people(layout).assign(**own), scale)

    def _scale_without_slopes(self) -> str:
        people, *items = self.layout.groupings
        bare = people._replace(slopes=people.slopes | {"scale": []})
        return right_side(replace(self.layout, groupings=[bare, *items]), "scale")

    def _nested(self, frame: pd.DataFrame, scale: str) -> Likelihood:
        """A model that lacks only some of the last variances and correlations, so that this fit is near its own."""
        family, found = self.mixed.problem.family, self.mixed.solution
        problem = build_problem(frame, _mixed_spec(self.layout, scale).settled(family, frame), family)
        pairs = zip(self.mixed.problem.groupings, found.derivatives.system.roots, strict=True)
        known = {grouping.name: root.triangle[0] for grouping, root in pairs}
        theta = [known[name][: block.k, : block.k][block.free] for name, *_, block in problem.groupings]
        nested = refit(problem, replace(found, theta=np.concatenate(theta)[None]))
        return Nested(
            log_likelihood(problem, nested), nested.theta.size + nested.beta.size, self.n_obs, bool(nested.converged[0])
        )

    def _effects(self, grouping: SpreadGrouping) -> Effects:
        mixed, place = self.mixed, self._place(grouping)
        theirs, root = mixed.roots[place]
        singular = bool(mixed.solution.vanished[place].any())
        return Effects(
            root, singular, mixed.group_effects[theirs.name].to_numpy(), mixed.group_covariances[theirs.name]
        )

    def _place(self, grouping: SpreadGrouping) -> int:
        """The engine orders the groupings by size."""
        return [each.columns for each in self.mixed.problem.groupings].index((grouping.name,))


def _mixed_spec(layout: SpreadLayout, scale: str) -> MixedSpec:
    spec = layout.spec
    return MixedSpec(
        formula=f"{quoted(spec.outcome)} ~ {right_side(layout, 'mean')}",
        family=spec.family,
        parameters={"sigma": scale},
        quadrature_points=spec.quadrature_points,
        levels=spec.levels,
    )


def _with_people(layout: SpreadLayout) -> pd.DataFrame:
    frame, spec = layout.frame, layout.spec
    return frame.assign(**{spec.group: person_labels(frame, spec.group, spec.numbered_within)})
