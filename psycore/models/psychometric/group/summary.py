"""A group's result for one estimate, whichever method gave it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.core.results import Caution
from psycore.core.values import own_copy
from psycore.models.psychometric.naming import CurveNames, Key, level_kind, spelled
from psycore.models.psychometric.quantities import in_ratios
from psycore.models.psychometric.sigmoids import LARGEST_EXPONENT
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array, Mask
from psycore.numerics.t_tests import holm
from psycore.numerics.wald import wald_table
from psycore.present import kinds, printed

ENDS = ["estimate", "lower", "upper"]
NO_RATE = 1e-8  # a search leaves a rate of zero somewhere below this
CHANGEABLE = ("means", "contrasts", "shrunk", "used")


class Estimated(NamedTuple):
    """A mean or a difference, of logarithms if the estimate is averaged so."""

    estimate: float
    se: float
    df: float
    n: int  # observers


class CurveEffect(NamedTuple):
    """The test of a main effect or an interaction. One on a single df may have an estimate: b − a, or b / a."""

    columns: tuple[str, ...]
    F: float = np.nan
    df1: float = np.nan
    df2: float = np.nan
    p: float = np.nan
    estimate: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    obstacle: str = ""


@dataclass(frozen=True)
class GroupResult:
    parameter: str
    ratios: bool  # averaged as logarithms: means are geometric, contrasts are b / a, and se is of the logarithm
    by: tuple[str, ...]
    keys: list[Key]  # the levels of `by` in each row of `means`
    means: pd.DataFrame  # a row a condition: estimate, se, df, lower, upper, n
    contrasts: pd.DataFrame  # index (a, b): b − a with t, Holm's p, and whether it is within or between observers
    effects: tuple[CurveEffect, ...]  # of the conditions; the two-stage method has none
    shrunk: Array  # each curve's estimate, drawn towards the group's
    used: Mask  # each curve
    cautions: tuple[Caution, ...] = ()

    @property
    def tests(self) -> pd.DataFrame:
        """A row for each main effect and interaction."""
        return effects_table(self.effects)

    def copy(self) -> "GroupResult":
        return replace(self, keys=list(self.keys), **{name: own_copy(getattr(self, name)) for name in CHANGEABLE})

    def __repr__(self) -> str:
        tables = [printed.as_text(table) for table in (self.means, self.tests, self.contrasts) if len(table)]
        return "\n\n".join([*tables, *map(str, self.cautions)])


def means_table(parameter: str, spec: CurveSpec, by: Sequence[str], means: dict[Key, Estimated]) -> pd.DataFrame:
    table = _wald(list(means.values()), pd.Index(list(map(spelled, means)), name="condition"), parameter, spec)
    if parameter in ("guess", "lapse"):
        table[ENDS] = table[ENDS].mask(table[ENDS] < NO_RATE, 0)
    if parameter != "shift":  # zero means nothing for the others
        table = table.drop(columns=["statistic", "p"])
    return kinds.typed(table, index=level_kind(by), estimate=CurveNames(spec).kind(parameter))


def contrasts_table(
    parameter: str, spec: CurveSpec, keys: Sequence[Key], found: Sequence[tuple[Estimated, bool]]
) -> pd.DataFrame:
    """`found` has b − a for each pair of keys, and whether it lies within observers."""
    index = pd.MultiIndex.from_tuples(list(itertools.combinations(map(spelled, keys), 2)), names=["a", "b"])
    table = _wald([change for change, _ in found], index, parameter, spec)
    table["p"] = holm(table["p"])
    table.insert(len(table.columns) - 1, "design", ["within" if within else "between" for _, within in found])
    estimate = kinds.NUMBER.headed("Ratio") if in_ratios(parameter, spec) else CurveNames(spec).kind(parameter)
    return kinds.typed(table, index=kinds.LABEL, estimate=estimate)


def effects_table(effects: Sequence[CurveEffect]) -> pd.DataFrame:
    index = pd.Index([":".join(effect.columns) for effect in effects], name="term")
    table = pd.DataFrame(list(effects), index, list(CurveEffect._fields))
    return kinds.typed(table[["F", "df1", "df2", "p"]].astype(float))


def _wald(found: Sequence[Estimated], index: pd.Index, parameter: str, spec: CurveSpec) -> pd.DataFrame:
    estimate, se, df, n = np.array(found, float).reshape(-1, 4).T
    table = wald_table(estimate, se, df, index).assign(n=n.astype(int))
    if in_ratios(parameter, spec):
        table[ENDS] = np.exp(table[ENDS].clip(upper=LARGEST_EXPONENT))
    return table
