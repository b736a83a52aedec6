"""The plain test that reviewers expect: a t test or ANOVA of the observers' own estimates, all counting alike."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from psycore.models.psychometric.experiment import Experiment
from psycore.models.psychometric.group.summary import ENDS, CurveEffect, effects_table
from psycore.models.psychometric.naming import CurveNames
from psycore.models.psychometric.quantities import in_ratios
from psycore.numerics import t_tests
from psycore.numerics.anova import Anova, FTest, crossed, subsets
from psycore.numerics.arrays import Array
from psycore.present import kinds
from psycore.tables import columns


@dataclass(frozen=True)
class PlainTest:
    parameter: str
    ratios: bool  # tested as logarithms
    n: int  # observers who have an estimate in each of their conditions
    effects: tuple[
        CurveEffect, ...
    ]  # their df have Greenhouse and Geisser's correction, or Welch's; the mean has no column
    kind: kinds.Kind

    @property
    def table(self) -> pd.DataFrame:
        table = effects_table(self.effects).rename(index={"": "mean"})
        ends = {name: [getattr(effect, name) for effect in self.effects] for name in ENDS}
        if not np.isnan(ends["estimate"]).any():  # t tests, as the sentence has them
            t = np.copysign(np.sqrt(table["F"]), np.subtract(ends["estimate"], self.ratios))
            table = table.assign(F=t).rename(columns={"F": "statistic", "df2": "df"}).drop(columns="df1")
        return kinds.typed(table.assign(**ends, n=self.n).dropna(axis=1, how="all"), estimate=self.kind)


def plain_test(experiment: Experiment, estimates: Array, parameter: str) -> PlainTest:
    """`estimates` has one for each curve, NaN where it is not to count."""
    spec = experiment.spec
    ratios = in_ratios(parameter, spec)
    keys = pd.DataFrame([experiment.conditions[place] for place in experiment.condition], columns=spec.conditions)
    factors = {name: columns.factor(keys[name], spec.levels.get(name, ())) for name in spec.conditions}
    factors = {name: factor for name, factor in factors.items() if len(factor.levels) > 1}
    within = [name for name in factors if experiment.varies_within(name)]
    between = [name for name in factors if name not in within]

    values = np.full((experiment.person.max() + 1, *(len(factors[name].levels) for name in within)), np.nan)
    with np.errstate(all="ignore"):
        values[(experiment.person, *(factors[name].codes for name in within))] = (
            np.log(estimates) if ratios else estimates
        )
    complete = np.isfinite(values).reshape(len(values), -1).all(axis=1)
    first_curve = np.unique(experiment.person, return_index=True)[1][complete]
    groups = [factors[name].codes[first_curve] for name in between]
    cells = math.prod(len(factors[name].levels) for name in between)
    sizes = np.unique(np.array([0 * first_curve, *groups]), axis=1, return_counts=True)[1]

    if len(sizes) < cells or sizes.min() < 2:
        obstacle = "too few observers have an estimate in every condition"
        effects = [
            CurveEffect(tuple(np.take(list(factors), term)), obstacle=obstacle) for term in subsets(len(factors))[1:]
        ]
        effects = effects or [CurveEffect((), obstacle=obstacle)]
    elif not factors:
        mean = t_tests.one_sample(values[complete])
        tested = (mean.statistic**2, 1, mean.df, mean.p) if parameter == "shift" else (np.nan,) * 4
        effects = [CurveEffect((), *tested, *_ends(mean, ratios))]
    else:
        anova = Anova(values[complete], groups, welch=True)
        effects = [_effect(anova, test, between, within, list(factors), ratios) for test in anova.tests]
        effects.sort(key=lambda effect: (len(effect.columns), [list(factors).index(name) for name in effect.columns]))
    kind = kinds.NUMBER.headed("Ratio") if ratios and factors else CurveNames(spec).kind(parameter)
    return PlainTest(parameter, ratios, int(complete.sum()), tuple(effects), kind)


def _effect(
    anova: Anova, test: FTest, between: list[str], within: list[str], order: list[str], ratios: bool
) -> CurveEffect:
    named = [*(between[place] for place in test.between), *(within[place] for place in test.within)]
    found = CurveEffect(
        tuple(sorted(named, key=order.index)), test.F, test.epsilon * test.df1, test.epsilon * test.df2, test.p
    )
    if np.isnan(test.F):
        return found._replace(obstacle="the estimates do not vary enough between observers")
    if len(named) > 1 or test.df1 > 1:
        return found
    groups, cells = (
        crossed([np.array([[-1, 1]]) if place in term else np.full((1, size), 1 / size) for place, size in sizes])[0]
        for term, sizes in ((test.between, enumerate(anova.group_shape)), (test.within, enumerate(anova.shape)))
    )
    return found._replace(**dict(zip(ENDS, _ends(anova.contrast(groups, cells), ratios), strict=True)))


def _ends(test: t_tests.TTest, ratios: bool) -> Array:
    ends = np.array([test.estimate, *test.interval()])
    return np.exp(ends) if ratios else ends
