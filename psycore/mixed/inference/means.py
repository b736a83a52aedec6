"""Marginal means and simple slopes, with their pairwise contrasts."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from psycore.core.errors import InputError
from psycore.formula.parser import columns_in
from psycore.formula.variables import Variable
from psycore.mixed.families.links import LINKS
from psycore.mixed.inference.linear import Inference
from psycore.mixed.problem import Problem
from psycore.numerics.arrays import Array
from psycore.numerics.tukey import tukey_critical, tukey_p
from psycore.numerics.wald import wald_table
from psycore.present import words
from psycore.tables import columns

MOST_CONTRASTS = 20_000
ADJUSTMENTS = ("tukey", "holm", "bonferroni", "none")


@dataclass(frozen=True)
class Comparison:
    means: pd.DataFrame  # a row a cell: estimate, se, df, statistic, p, lower, upper
    contrasts: pd.DataFrame  # a row a pair: the `by` columns, a, b, and the same for a − b

    def __repr__(self) -> str:
        return "\n\n".join(words.written(table).to_string(index=False) for table in (self.means, self.contrasts))


class Grid:
    """Predictions with some columns set. Other factors are averaged evenly; other numbers are at their means."""

    def __init__(self, problem: Problem, inference: Inference) -> None:
        self.problem = problem
        self.inference = inference
        self.design = problem.design
        self.factors = {variable.name: variable for variable in self.design.variables if variable.levels}
        nodes = [variable.node for variable in self.design.variables if not variable.levels]
        self.numbers = {name: columns.numbers(problem.frame[name]) for node in nodes for name in columns_in(node)}

    def settings(self, name: str) -> list[Any]:
        """A factor's levels; a number's values if it has few, else its mean and one SD to each side."""
        if name in self.factors:
            return list(self.factors[name].levels or ())
        if name not in self.numbers:
            known = words.listing([*self.factors, *self.numbers], 12) or "none"
            raise InputError(f"{name!r} is not a fixed predictor of this model. Its predictors: {known}.")
        values = self.numbers[name]
        distinct = pd.unique(values)
        return (
            np.sort(distinct) if len(distinct) <= 3 else values.mean() + values.std(ddof=1) * np.r_[-1, 0, 1]
        ).tolist()

    def cells(self, names: Sequence[str], at: Mapping[str, Sequence[Any]]) -> pd.DataFrame:
        settings = {name: self.settings(name) for name in [*names, *at]} | {k: list(np.ravel(v)) for k, v in at.items()}
        if np.prod([float(len(values)) for values in settings.values()]) > MOST_CONTRASTS:
            raise InputError(f"{words.listing(settings)} make more than {MOST_CONTRASTS:,} cells. Choose fewer.")
        return pd.DataFrame(itertools.product(*settings.values()), columns=list(settings))

    def rows(self, cells: pd.DataFrame) -> Array:
        means = {name: values.mean() for name, values in self.numbers.items() if name not in cells}
        filled = cells.assign(**means)
        values: dict[Variable, Any] = {}
        for variable in self.design.variables:
            if variable.levels and variable.name not in cells:
                values[variable] = np.full((len(cells), len(variable.levels)), 1 / len(variable.levels))
            else:
                values[variable] = self.design.source.values(variable, filled)
        return self.design.rows(values, len(cells))

    def slope_rows(self, cells: pd.DataFrame, name: str) -> Array:
        """By a central difference, which also serves log(x) and I(x^2)."""
        if name not in self.numbers:
            raise InputError(f"A slope needs a numeric predictor of this model, and {name!r} is not one.")
        values = self.numbers[name]
        here = cells.get(name, values.mean())
        step = max(1e-3 * values.std(), 1e-12 * abs(values[0])) or 1
        up, down = (cells.assign(**{name: here + side * step}) for side in (1, -1))
        return (self.rows(up) - self.rows(down)) / (up[name] - down[name]).to_numpy()[:, None]

    def table(self, rows: Array, index: pd.Index, response: bool) -> tuple[pd.DataFrame, Array]:
        """Predictions, and rows that are linear in β around them. Tests stay on the link scale."""
        table = self.inference.table(rows, index)
        table[["estimate", "lower", "upper"]] += self.problem.offset.mean()
        if self.problem.offset.any():
            table[["statistic", "p"]] = np.nan
        if not response or self.problem.gaussian:
            return table, rows
        link = LINKS[str(self.problem.spec.link)]
        slope = link.mean_slope(table["estimate"].to_numpy())
        table[["estimate", "lower", "upper"]] = link.mean(table[["estimate", "lower", "upper"]].to_numpy())
        return table.assign(se=table["se"] * slope), rows * np.nan_to_num(slope, nan=1)[:, None]


def cell_index(cells: pd.DataFrame) -> pd.Index:
    if cells.shape[1] == 0:
        return pd.Index(["overall"], name="cell")
    return pd.MultiIndex.from_frame(cells) if cells.shape[1] > 1 else pd.Index(cells.iloc[:, 0])


def compare(
    grid: Grid, table: tuple[pd.DataFrame, Array], cells: pd.DataFrame, by: Sequence[str], adjust: str
) -> Comparison:
    """All pairs of cells within each combination of `by`; each such family is adjusted by itself."""
    if adjust not in ADJUSTMENTS:
        raise InputError(f"adjust must be {words.listing(ADJUSTMENTS, last='or')}, not {adjust!r}.")
    means, rows = table
    compared = cells.drop(columns=list(by))
    labels = (
        compared.iloc[:, 0].tolist()
        if compared.shape[1] == 1
        else [", ".join(map(words.label, cell)) for cell in compared.to_numpy(object)]
    )
    known = np.flatnonzero(means["estimate"].notna())
    family = columns.combinations(cells[list(by)]).codes[known]
    if np.sum(np.bincount(family).astype(float) ** 2) / 2 > MOST_CONTRASTS:
        raise InputError(f"That makes more than {MOST_CONTRASTS:,} contrasts. Compare within levels of another factor.")
    parts, estimate = [], means["estimate"].to_numpy()
    for members in [known[family == code] for code in pd.unique(family)] or [known]:
        a, b = (members[side] for side in np.triu_indices(len(members), 1))
        linear = grid.inference.table(rows[a] - rows[b], pd.RangeIndex(len(a)))
        pairs = _adjusted(
            wald_table(estimate[a] - estimate[b], linear["se"], linear["df"], linear.index), len(members), adjust
        )
        names = pd.DataFrame({"a": [labels[i] for i in a], "b": [labels[i] for i in b]})
        parts.append(pd.concat([cells[list(by)].iloc[a].reset_index(drop=True), names, pairs], axis=1))
    return Comparison(means, pd.concat(parts, ignore_index=True))


def _adjusted(pairs: pd.DataFrame, means: int, adjust: str) -> pd.DataFrame:
    """Holm's method has no intervals of its own, so it takes Bonferroni's."""
    if adjust == "none" or len(pairs) < 2:
        return pairs
    df = pairs["df"].to_numpy()
    if adjust == "tukey":
        p = tukey_p(pairs["statistic"].to_numpy(), means, df)
        critical = tukey_critical(means, df)
    else:
        from statsmodels.stats.multitest import multipletests

        p = multipletests(pairs["p"], method=adjust)[1]
        critical = stdtrit(df, 1 - 0.025 / len(pairs))
    return pairs.assign(
        p=p, lower=pairs["estimate"] - critical * pairs["se"], upper=pairs["estimate"] + critical * pairs["se"]
    )
