"""The formulas of a group curve: the user's, or else ones in which observers differ in every effect that they can.

The place of a curve is measured well, so its effects get a whole covariance, and may vary more in one condition than
in another. Its size is measured badly, and a whole covariance would then be too large on average. Its effects are
uncorrelated, along orthonormal contrasts, so that no level is singled out: the contrasts of cond are cond.1, cond.2, …
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.formula.parser import quoted
from psycore.mixed.problem import MOST_SLOPES
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.experiment import Experiment
from psycore.models.psychometric.spec import CurveSpec, columns_of
from psycore.numerics.arrays import Array
from psycore.present import words
from psycore.tables import columns

PEOPLE_A_CELL = 2  # that a whole covariance needs
MOST_CORRELATED = 8  # cells: it has the square of their number in parameters
LEAST_FOR_A_SIZE = 30  # trials a curve: with fewer, its error in size drowns how an effect on it differs by person
SIDES = ("sigma_left", "sigma_right")


class Formulas(NamedTuple):
    of: dict[str, str]  # each parameter
    whole: bool  # whether the place has the usual whole covariance


def contrast_columns(frame: pd.DataFrame, factor: str) -> dict[str, Array]:
    """Orthonormal polynomials over the levels in their usual order, which no choice of a reference changes."""
    codes, levels = columns.factor(columns.undeclared(frame[factor]))
    count = len(levels)
    basis = np.linalg.qr(np.polynomial.chebyshev.chebvander(np.linspace(-1, 1, count), count - 1))[0]
    return {unused(f"{factor}.{degree}", list(frame)): basis[codes, degree] for degree in range(1, count)}


def unused(name: str, taken: Sequence[str]) -> str:
    return unused(f"{name}_", taken) if name in taken else name


def candidates(
    experiment: Experiment, factors: Sequence[str], contrasts: dict[str, list[str]], people: int
) -> Iterator[Formulas]:
    """The usual ones, then simpler ones. `factors` vary, and those that do so within observers have `contrasts`."""
    spec = experiment.spec
    names = CurveForm.of(spec).predicted
    _check(spec, names)
    of_trials = [quoted(name) for name in spec.predictors if experiment.varies_within(name)]
    of_people = [name for name in map(quoted, spec.predictors) if name not in of_trials]
    sums = [" + ".join(map(quoted, each)) for each in contrasts.values()]
    apart = " * ".join(f"({each})" if " + " in each and len(sums) > 1 else each for each in sums)
    cells = math.prod(len(each) + 1 for each in contrasts.values())

    def formula(predictors: Sequence[str], slopes: Sequence[str], correlated: bool) -> str:
        terms = " + ".join(filter(None, slopes))
        bar = "|" if correlated or not contrasts else "||"
        random = f"({terms or 1} {bar} {quoted(spec.participant)})" if spec.participant and people > 1 else ""
        return " + ".join(filter(None, [" * ".join(map(quoted, factors)), *predictors, random])) or "1"

    place, *sizes = (name for name in names if name not in ("guess", "lapse"))
    enough = cells <= 2 or (cells <= MOST_CORRELATED and people >= PEOPLE_A_CELL * cells)
    long_enough = bool(np.median([counts.n.sum() for counts in experiment.tallies]) >= LEAST_FOR_A_SIZE)
    tried = []
    for usual in (True, False)[cells * (1 + len(sizes)) > MOST_SLOPES :]:
        whole = usual and enough
        slopes = " * ".join(map(quoted, contrasts)) if whole else apart
        found = dict.fromkeys(names, "1") | dict.fromkeys(sizes, formula(of_people, [apart * long_enough], False))
        found[place] = formula([*of_people, *of_trials], [slopes, *of_trials], whole)
        if not usual:
            found |= {name: "1" for name in SIDES if name in found}
        if (found := found | spec.parameters) not in tried:
            tried.append(found)
            yield Formulas(found, whole and place not in spec.parameters)


def _check(spec: CurveSpec, names: Sequence[str]) -> None:
    if unknown := [name for name in spec.parameters if name not in names]:
        raise InputError(f"This curve has no parameter {unknown[0]!r}. It has {words.listing(names)}.")
    formulas = [*(columns_of(*each) for each in spec.parameters.items()), spec.predictors]
    if read := {spec.stimulus, spec.response} & {name for columns in formulas for name in columns}:
        raise InputError(
            f"{min(read)!r} is the stimulus or the response, which the curve itself relates. It cannot be a predictor."
        )
