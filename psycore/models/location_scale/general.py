"""Any location–scale model, by the engine of all mixed models: heavy tails, items and many random slopes."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from psycore.formula.parser import quoted
from psycore.mixed.fit import fit_mixed
from psycore.mixed.result import MixedFit
from psycore.mixed.spec import MixedSpec
from psycore.models.common.people import person_labels
from psycore.models.location_scale.layout import Part, SpreadGrouping, SpreadLayout, right_side
from psycore.models.location_scale.solution import Effects, SpreadSolution, participants_df
from psycore.numerics.arrays import Array

PARAMETERS: dict[Part, str | None] = {"mean": None, "scale": "sigma"}  # the engine's names
OWN_CAUTIONS = ("singular", "not_converged")  # which this model words itself


class GeneralSolution(SpreadSolution):
    quadrature_error = math.nan

    def __init__(self, layout: SpreadLayout) -> None:
        self.layout = layout
        self.mixed = mixed = _fit(layout, layout.frame, right_side(layout, "scale"), layout.spec.quadrature_points)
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

        self.inference = {part: mixed.effects.part(name).inference for part, name in PARAMETERS.items()}
        if len(layout.groupings) == 1:  # items need Satterthwaite's df; without them, both methods count alike
            self.inference = {
                part: replace(each, df=participants_df(layout, part)) for part, each in self.inference.items()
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


def with_slopes_apart(layout: SpreadLayout, points: int | None) -> MixedFit:
    """The same model, but the participants' scale slopes are uncorrelated with their other effects."""
    people = layout.people
    slopes = layout.equations["scale"].white[:, 1 : len(people.columns["scale"])]  # centred, so no coding matters
    unused = "slope".ljust(max(map(len, layout.frame.columns)) + 1, "_")
    own = {f"{unused}{place}": column for place, column in enumerate(slopes.T)}
    bare = people._replace(slopes=people.slopes | {"scale": []})
    rest = right_side(replace(layout, groupings=[bare, *layout.groupings[1:]]), "scale")
    return _fit(layout, layout.frame.assign(**own), f"{rest} + (0 + {' + '.join(own)} | {quoted(people.name)})", points)


def _fit(layout: SpreadLayout, frame: pd.DataFrame, scale: str, points: int | None) -> MixedFit:
    spec = layout.spec
    mixed = MixedSpec(
        formula=f"{quoted(spec.outcome)} ~ {right_side(layout, 'mean')}",
        family=spec.family,
        parameters={"sigma": scale},
        quadrature_points=points,
        levels=spec.levels,
    )
    return fit_mixed(frame.assign(**{spec.group: person_labels(frame, spec.group, spec.numbered_within)}), mixed)
