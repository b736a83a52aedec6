"""What a model predicts for single participants or items along one predictor, at their own values of the others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from psycore.mixed.grouping import Grouping
from psycore.mixed.predict import predicted
from psycore.models.regression.measures import in_own_units
from psycore.models.regression.result import RegressionFit
from psycore.numerics.arrays import Array, Index, decides
from psycore.tables import columns

POINTS = 15  # along a number
MOST_SETTINGS = 50  # of the other predictors, over which one group's line is averaged


@dataclass(frozen=True)
class GroupLines:
    """Copies of some groups' own rows, with the predictor set to each point of their lines."""

    grouping: Grouping
    places: Array  # (groups, points): a number's values, or a factor's codes
    frame: pd.DataFrame
    point: Index  # of each row, in the flattened `places`
    weights: Array

    def of(self, fit: RegressionFit, effects: pd.DataFrame | None = None) -> Array:
        """In the outcome's units, with the groups' fitted effects or with the given ones."""
        known = {each.name for each in fit.problem.groupings if set(each.columns) <= set(self.frame.columns)}
        used = {name: table for name, table in fit.group_effects.items() if name in known}
        used |= {} if effects is None else {self.grouping.name: effects}
        _, eta, given, _ = predicted(fit.effects, self.frame, used)
        first = fit.problem.first
        eta[0] = eta[0] - first.offset_of(self.frame) + first.offset.mean()
        with np.errstate(all="ignore"):  # a group that is fitted separately may have any numbers
            total = np.bincount(self.point, self.weights * fit.family.mean(eta, given))
        return in_own_units(fit, total / np.bincount(self.point, self.weights)).reshape(self.places.shape)


def group_lines(
    fit: RegressionFit, grouping: Grouping, x: str, shown: Index, among: Index | None = None, whole: bool = False
) -> GroupLines:
    """Over each group's own range of a number, or the `whole` range. `among` keeps only those rows.

    Classes around the groups keep their effects. Items that are crossed with them count as average.
    """
    frame, codes = fit.problem.frame, grouping.block.codes
    read = [name for formula in fit.spec.formulas for name in formula.predictors]
    read += [name for each in fit.problem.groupings for name in each.columns if is_between(fit, grouping, name)]
    others = [name for name in dict.fromkeys(read) if name != x]
    rows = np.arange(len(frame)) if among is None else among
    rows = rows[np.isin(codes[rows], shown)]
    line = pd.Index(shown).get_indexer(codes[rows])
    alike = columns.combinations(frame[others].iloc[rows], labelled=False).codes
    _, firsts, counts = np.unique(alike, return_index=True, return_counts=True)
    draw = pd.Series(np.random.default_rng(0).random(len(firsts))).groupby(line[firsts]).rank().to_numpy()
    firsts, counts = firsts[draw <= MOST_SETTINGS], counts[draw <= MOST_SETTINGS]

    if factor := fit.effects.grid.factors.get(x):
        levels = np.array(factor.levels, object)
        places = np.tile(np.arange(len(levels)), (len(shown), 1))
        values = levels[places]
    else:
        numbers = fit.effects.grid.numbers[x]
        own = pd.Series(numbers[rows]).groupby(line).agg(["min", "max"]).to_numpy()
        ends = np.broadcast_to([numbers.min(), numbers.max()], own.shape) if whole else own
        places = values = np.linspace(ends[:, 0], ends[:, 1], POINTS, axis=1)
    width = places.shape[1]
    point = (line[firsts, None] * width + np.arange(width)).ravel()
    copies = frame[others].iloc[rows[firsts].repeat(width)].assign(**{x: values.ravel()[point]})
    return GroupLines(grouping, places, copies, point, counts.repeat(width))


def is_between(fit: RegressionFit, grouping: Grouping, name: str) -> bool:
    """Whether each group has one value of the column."""
    return decides(grouping.block.codes, pd.factorize(fit.problem.frame[name])[0])


def group_names(fit: RegressionFit, grouping: Grouping) -> list[str]:
    return [fit.labels.level(grouping.name, level) for level in grouping.levels]
