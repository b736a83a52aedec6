"""The group's answer: a random-effects model on the observers' estimates and their uncertainties."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from psycore.core.errors import InputError
from psycore.core.results import Caution
from psycore.models.psychometric.contrasts import MOST_CONDITIONS
from psycore.models.psychometric.observer import Curve
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array
from psycore.numerics.wald import wald_table
from psycore.present import words

SPREADS = ("jnd", "width", "sigma", "weber")
LOCATIONS = ("pse", "threshold", "midpoint", "mu", "alpha")


@dataclass(frozen=True)
class GroupResult:
    parameter: str
    ratios: bool  # pooled as logarithms: means are geometric, contrasts are b / a, and se and tau are of the logarithm
    means: pd.DataFrame  # a row a condition: estimate, se, df, lower, upper, tau (the SD between observers), n
    contrasts: pd.DataFrame  # index (a, b): b − a with t, Holm's p, and whether it is within or between observers
    observers: pd.DataFrame  # participant, condition, estimate, lower, upper, shrunk, flag, used
    cautions: tuple[Caution, ...]

    def __repr__(self) -> str:
        tables = [words.written(table).to_string(index=False) for table in (self.means, self.contrasts) if len(table)]
        return "\n\n".join([*tables, *map(str, self.cautions)])


class Pooled(NamedTuple):
    mean: float
    variance: float
    tau2: float
    n: int


def pool(values: Array, variances: Array) -> Pooled:
    """Paule and Mandel's τ², at which the weighted squares equal their df, so Hartung and Knapp's t needs no factor."""
    if len(values) < 2:
        return Pooled(np.nan, np.nan, np.nan, len(values))
    low, high = 0.0, values.var(ddof=1)
    for _ in range(60):
        weights = 1 / (variances + (tau2 := (low + high) / 2))
        mean = weights @ values / weights.sum()
        low, high = (tau2, high) if weights @ (values - mean) ** 2 > len(values) - 1 else (low, tau2)
    return Pooled(mean, 1 / weights.sum(), low, len(values))


def analyse(members: Sequence[Curve], spec: CurveSpec, parameter: str, include_marked: bool) -> GroupResult:
    if not spec.participant:
        raise InputError("Group results need the participant column. Name it as `participant`.")
    if parameter not in members[0].estimates:
        raise InputError(f"There is no parameter {parameter!r}. Choose from {words.listing(members[0].estimates, 20)}.")
    # A small spread has a small error, so weighting raw spreads would bias their mean; their logarithms are even.
    ratios = parameter in SPREADS or (parameter in LOCATIONS and spec.axis == "log")
    rows = [(c.participant, c.condition, c.estimates[parameter], *c.quantiles[parameter][1:], c.flag) for c in members]
    table = pd.DataFrame(rows, columns=["participant", "condition", "estimate", "lower", "upper", "flag"])
    with np.errstate(all="ignore"):
        value, lower, upper = (np.log if ratios else np.positive)(
            table[["estimate", "lower", "upper"]].to_numpy(float).T
        )
        variance = ((upper - lower) / (2 * ndtri(0.975))) ** 2
    # Steps and weak trends stay in, with the weight that their intervals earn: to drop them would select on the slope.
    used = (
        np.isfinite(value + variance)
        & (variance > 0)
        & (table["flag"].isin(["", "step", "no trend"]) | include_marked).to_numpy()
    )
    scores = pd.DataFrame({"value": value, "variance": variance}, index=table["participant"])
    order = list(dict.fromkeys(curve.condition for curve in sorted(members, key=lambda curve: curve.counts.condition)))
    if len(order) > MOST_CONDITIONS:
        raise InputError(f"Group results cover at most {MOST_CONDITIONS} conditions, but there are {len(order):,}.")
    parts = {name: scores[used & (table["condition"] == name).to_numpy()] for name in order}
    pooled = pd.DataFrame(
        [pool(*part.to_numpy().T) for part in parts.values()], index=pd.Index(order, name="condition")
    )
    means = wald_table(pooled["mean"], np.sqrt(pooled["variance"]), (pooled["n"] - 1).clip(lower=1), pooled.index)
    means = means.assign(tau=np.sqrt(pooled["tau2"]), n=pooled["n"])
    if parameter != "shift":  # zero means nothing for the others
        means = means.drop(columns=["statistic", "p"])
    centre, tau2 = pooled.loc[table["condition"], ["mean", "tau2"]].to_numpy().T
    shrunk = np.where(used, centre + tau2 / (tau2 + np.where(used, variance, 1)) * (value - centre), np.nan)
    contrasts = _contrasts(parts)
    for result in (means, contrasts) if ratios else ():
        result[["estimate", "lower", "upper"]] = np.exp(result[["estimate", "lower", "upper"]].clip(upper=700))
    table = table.assign(shrunk=np.exp(shrunk) if ratios else shrunk, used=used)
    marked = {
        "left out of the group result": ~used,
        "included in the group result although marked": used & (table["flag"] != ""),
    }
    cautions = [
        Caution(
            "group_members",
            f"{words.count(int(which.sum()), 'curve')} {what}: "
            f"{words.listing(c.name for c in itertools.compress(members, which))}.",
        )
        for what, which in marked.items()
        if which.any()
    ]
    return GroupResult(parameter, ratios, means, contrasts, table, tuple(cautions))


def _contrasts(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    pairs = list(itertools.combinations(parts, 2))
    found = pd.DataFrame(
        [_contrast(parts[a], parts[b]) for a, b in pairs], columns=["estimate", "variance", "df", "design", "n"]
    )
    index = pd.MultiIndex.from_tuples(pairs, names=["a", "b"])
    table = wald_table(found["estimate"], np.sqrt(found["variance"].astype(float)), found["df"], index)
    if (known := table["p"].notna()).sum() > 1:
        from statsmodels.stats.multitest import multipletests

        table.loc[known, "p"] = multipletests(table["p"][known], method="holm")[1]
    return table.assign(design=found["design"].to_numpy(), n=found["n"].to_numpy())


def _contrast(a: pd.DataFrame, b: pd.DataFrame) -> tuple[float, float, float, str, int]:
    """From each observer's own difference if most took part in both conditions; otherwise as Welch's test does."""
    both = a.index.intersection(b.index)
    if len(both) >= max(2, min(len(a), len(b)) / 2):
        first, first_variance = a.loc[both].to_numpy().T
        second, second_variance = b.loc[both].to_numpy().T
        change = pool(second - first, first_variance + second_variance)
        return change.mean, change.variance, change.n - 1, "within", change.n
    one, other = (pool(*part.drop(both).to_numpy().T) for part in (a, b))
    variance = one.variance + other.variance
    df = variance**2 / sum(part.variance**2 / max(part.n - 1, 1) for part in (one, other))
    return other.mean - one.mean, variance, df, "between", one.n + other.n
