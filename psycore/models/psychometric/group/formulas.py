"""The formulas of a group curve: the user's, or else ones in which observers differ in every effect that they can.

The place of a curve is measured well, so its effects get a whole covariance, and may vary more in one condition than
in another. Its size is measured badly, and a whole covariance would then be too large on average. Its effects are
uncorrelated, along orthonormal contrasts, so that no level is singled out: the contrasts of cond are cond.1, cond.2, …
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.formula.parser import quoted
from psycore.mixed.problem import MOST_SLOPES
from psycore.models.common.variances import need_own_variances
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.experiment import Experiment
from psycore.models.psychometric.spec import CurveSpec, columns_of
from psycore.numerics.arrays import Array, Index, Mask
from psycore.present import words
from psycore.tables import columns

PEOPLE_A_CELL = 2  # that a whole covariance needs
MOST_CORRELATED = 8  # cells: it has the square of their number in parameters
LEAST_FOR_A_SIZE = 30  # trials a curve: with fewer, its error in size drowns how an effect on it differs by person
SIDES = ("sigma_left", "sigma_right")


class Formulas(NamedTuple):
    of: dict[str, str]  # each parameter
    whole: bool  # whether the place has the usual whole covariance
    by_group: bool  # whether each group of observers has variances of its own


def contrast_columns(frame: pd.DataFrame, factor: str) -> dict[str, Array]:
    """Orthonormal polynomials over the levels in their usual order, which no choice of a reference changes."""
    codes, levels = columns.factor(columns.undeclared(frame[factor]))
    count = len(levels)
    basis = np.linalg.qr(np.polynomial.chebyshev.chebvander(np.linspace(-1, 1, count), count - 1))[0]
    return {unused(f"{factor}.{degree}", list(frame)): basis[codes, degree] for degree in range(1, count)}


def unused(name: str, taken: Sequence[str]) -> str:
    return unused(f"{name}_", taken) if name in taken else name


@dataclass(frozen=True)
class Usual:
    """Writes the formulas of one experiment. `factors` vary, and those that do so within observers have `contrasts`."""

    experiment: Experiment
    used: Mask  # each curve
    factors: Sequence[str]
    contrasts: dict[str, list[str]]

    def candidates(self) -> list[Formulas]:
        """In the order in which to try them: each is simpler than the one before."""
        _check(self.experiment.spec, self._form.predicted)
        found = []
        if self._long_enough and self._groups_may_differ and len(self._members) * self._cells <= MOST_CORRELATED:
            found.append(self._formulas(by_group=True))
        if self._cells * 2 * self._form.edges <= MOST_SLOPES:
            found.append(self._formulas())
        found.append(self._formulas(simple=True))
        return [each for place, each in enumerate(found) if all(each.of != earlier.of for earlier in found[:place])]

    def _formulas(self, by_group: bool = False, simple: bool = False) -> Formulas:
        spec = self.experiment.spec
        of_trials = [quoted(name) for name in spec.predictors if self.experiment.varies_within(name)]
        of_people = [name for name in map(quoted, spec.predictors) if name not in of_trials]
        sums = [" + ".join(map(quoted, each)) for each in self.contrasts.values()]
        apart = " * ".join(f"({each})" if " + " in each and len(sums) > 1 else each for each in sums)

        people = self._members.min() if by_group else self._members.sum()
        enough = self._cells <= 2 or (self._cells <= MOST_CORRELATED and people >= PEOPLE_A_CELL * self._cells)
        whole = enough and not simple
        of_place = [" * ".join(map(quoted, self.contrasts)) if whole else apart, *of_trials]
        of_size = [apart] if self._long_enough else []

        place, size, *others = self._form.predicted
        found = {
            place: self._formula([*of_people, *of_trials], of_place, whole, by_group),
            size: self._formula(of_people, of_size, False, by_group),
        }
        for name in others:
            found[name] = self._formula(of_people, of_size, False, False) if name in SIDES and not simple else "1"
        return Formulas(found | spec.parameters, whole and place not in spec.parameters, by_group)

    def _formula(self, predictors: Sequence[str], slopes: Sequence[str], correlated: bool, by_group: bool) -> str:
        participant, terms = self.experiment.spec.participant, " + ".join(filter(None, slopes))
        if by_group:
            groups = ":".join(map(quoted, self._between))
            terms = f"0 + {groups} + {groups}:({terms})" if terms else f"0 + {groups}"
        bar = "|" if correlated or not (self.contrasts or by_group) else "||"
        random = f"({terms or 1} {bar} {quoted(participant)})" if participant and self._members.sum() > 1 else ""
        return " + ".join(filter(None, [" * ".join(map(quoted, self.factors)), *predictors, random])) or "1"

    @property
    def _form(self) -> CurveForm:
        return CurveForm.of(self.experiment.spec)

    @property
    def _between(self) -> list[str]:
        return [name for name in self.factors if name not in self.contrasts]

    @property
    def _cells(self) -> int:
        """That one observer has."""
        return math.prod(len(each) + 1 for each in self.contrasts.values())

    @cached_property
    def _members(self) -> Index:
        """How many observers each group has."""
        experiment = self.experiment
        places = [experiment.spec.conditions.index(name) for name in self._between]
        condition = dict(zip(experiment.person[self.used], experiment.condition[self.used], strict=True))
        groups = Counter(tuple(experiment.conditions[each][place] for place in places) for each in condition.values())
        return np.array(list(groups.values()))

    @property
    def _groups_may_differ(self) -> bool:
        return need_own_variances(self._members, [len(self._members)])

    @cached_property
    def _long_enough(self) -> bool:
        return bool(np.median([counts.n.sum() for counts in self.experiment.tallies]) >= LEAST_FOR_A_SIZE)


def _check(spec: CurveSpec, names: Sequence[str]) -> None:
    if unknown := [name for name in spec.parameters if name not in names]:
        raise InputError(f"This curve has no parameter {unknown[0]!r}. It has {words.listing(names)}.")
    formulas = [*(columns_of(*each) for each in spec.parameters.items()), spec.predictors]
    if read := {spec.stimulus, spec.response} & {name for columns in formulas for name in columns}:
        raise InputError(
            f"{min(read)!r} is the stimulus or the response, which the curve itself relates. It cannot be a predictor."
        )
