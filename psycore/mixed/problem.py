"""From a table and formulas to the checked, whitened arrays that the engine fits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.formula.design import Design
from psycore.formula.variables import Variables
from psycore.mixed.engine.layout import Layout
from psycore.mixed.families.base import Family, Observed, Start
from psycore.mixed.families.outcomes import Outcome, Written
from psycore.mixed.grouping import Grouping, build_groupings
from psycore.mixed.predictor import Predictor, build_exact, build_predictor
from psycore.mixed.spec import MixedSpec
from psycore.numerics.arrays import Array, decides, spans_of
from psycore.present import words
from psycore.tables import columns

MOST_SLOPES = 32  # random effects of one grouping factor
MOST_DENSE = 6000  # fixed effects, and the random effects outside the largest grouping factor
MOST_NUMBERS = 150_000_000  # in the arrays of one evaluation


@dataclass(frozen=True)
class Problem:
    """The coefficients β are those of each predictor in turn, and then the family's constants."""

    spec: MixedSpec
    family: Family
    outcome: Outcome
    observed: Observed
    predictors: list[Predictor]  # the exact Gaussian model has none for its SD
    starts: list[Start]
    constants: Array  # where the family's constants start
    y: Array  # as the engine takes it: for the exact Gaussian model (outcome − offset − x · shift) / unit
    groupings: list[Grouping]  # in the order of the layout's blocks
    layout: Layout

    @property
    def first(self) -> Predictor:
        return self.predictors[0]

    @property
    def design(self) -> Design:
        return self.first.design

    @property
    def frame(self) -> pd.DataFrame:
        return self.design.source.frame

    @cached_property
    def spans(self) -> list[slice]:
        return spans_of([*(predictor.x.shape[1] for predictor in self.predictors), len(self.constants)])

    def unscaled(self, beta: Array) -> Array:
        """From the engine's β (…, coefficients) to the links' units, still on whitened columns."""
        return np.concatenate([*(each.shift for each in self.predictors), self.constants]) + self.units * beta

    @cached_property
    def units(self) -> Array:
        sizes = [span.stop - span.start for span in self.spans]
        return np.repeat([*(predictor.unit for predictor in self.predictors), 1.0], sizes)

    @property
    def refit_cost(self) -> int:
        """About how many numbers one outcome of a batch holds while it is fitted."""
        p = len(self.units)
        return self.layout.cost(p + 1) + (0 if self.spec.exact else self.layout.rows * p)


def build_problem(frame: pd.DataFrame, spec: MixedSpec, family: Family) -> Problem:
    """`frame` holds complete rows."""
    variables = Variables(frame, spec.levels)
    outcome = family.read(Written(spec.parsed.outcome, variables, spec.levels))
    family = family.for_outcome(outcome)
    observed = Observed(outcome.values, outcome.trials, tuple(columns.numbers(frame[name]) for name in family.columns))
    if spec.exact:
        predictor, y = build_exact(family.parameters[0], spec.parsed, variables, spec.contrasts, outcome)
        formulas, predictors, starts = [spec.parsed], [predictor], []
    else:
        formulas = [spec.parsed, *(spec.formula_of(parameter.name) for parameter in family.parameters[1:])]
        y, starts = outcome.values, list(family.starts(observed))
        predictors = [
            build_predictor(parameter, formula, variables, spec.contrasts, start, not outcome.categories)
            for parameter, formula, start in zip(family.parameters, formulas, starts, strict=True)
        ]
    groupings = build_groupings(formulas, predictors, spec.contrasts)
    layout = Layout([grouping.block for grouping in groupings], len(frame))
    constants = family.constant_start(observed)
    problem = Problem(spec, family, outcome, observed, predictors, starts, constants, y, groupings, layout)
    _check_size(problem)
    for grouping in groupings:
        _check_variation(problem, grouping)
    return problem


def _check_size(problem: Problem) -> None:
    layout, p = problem.layout, len(problem.units)
    for name, *_, block in problem.groupings:
        if block.k > MOST_SLOPES:
            raise InputError(f"{name!r} has {block.k} random effects; the limit is {MOST_SLOPES}. Use fewer slopes.")
    if p > layout.rows and not problem.family.discrete:
        raise InputError(f"{words.count(layout.rows, 'row')} cannot fit {words.count(p, 'coefficient')}.")
    if layout.dense_effects + p > MOST_DENSE or layout.cost(p + 1) > MOST_NUMBERS:
        sizes = words.listing(f"{g.block.k * g.block.levels:,} for {g.name!r}" for g in problem.groupings)
        raise InputError(
            f"The model is too large: it has {p:,} fixed effects, and as random effects {sizes}. Apart from the "
            f"largest grouping factor there may be {MOST_DENSE:,} effects, and the working arrays may hold "
            f"{MOST_NUMBERS:,} numbers. Use fewer random slopes or grouping factors."
        )


def _check_variation(problem: Problem, grouping: Grouping) -> None:
    """If nothing varies within groups, the likelihood grows for ever with their variance."""
    (name, values, trials, *_), (codes, levels, *_) = problem.outcome, grouping.block
    if levels == len(values) and not problem.family.discrete:
        raise InputError(
            f"Every row has its own {grouping.name!r}, so its variance is the residual's. Remove that random term."
        )
    if 2 * len(values) < 3 * levels:  # so few repeats may agree by chance
        return
    if decides(codes, values) and trials.max() <= 1:
        raise InputError(
            f"The outcome {name!r} never varies within a {grouping.name!r}, so these rows hold one observation for "
            f"each. Summarise the table to one row for each {grouping.name!r}, and remove that random term."
        )
