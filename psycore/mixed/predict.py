"""The linear predictors of new rows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.formula.parser import columns_in
from psycore.mixed.grouping import group_labels
from psycore.mixed.inference.effects import FixedEffects
from psycore.numerics.arrays import Array, Mask
from psycore.tables import columns


class Predicted(NamedTuple):
    whole: Mask  # of the rows: those with no gap in a predictor. The rest is for them alone
    eta: list[Array]  # as the family takes them; NaN in a cell that the data did not determine
    given: tuple[Array, ...]
    known: Mask  # whether all of a row's groups were fitted


def predicted(fixed: FixedEffects, data: pd.DataFrame, effects: Mapping[str, pd.DataFrame]) -> Predicted:
    """With the `effects` of those grouping factors that it holds."""
    problem = fixed.problem
    groupings = [grouping for grouping in problem.groupings if grouping.name in effects]
    designs = [*(each.design for each in problem.predictors), *(d for g in groupings for d in g.designs)]
    nodes = [variable.node for design in designs for variable in design.variables]
    nodes += [node for each in problem.predictors for node in each.offsets]
    read = [*(name for node in nodes for name in columns_in(node)), *problem.family.columns]
    whole = columns.select(data, read).notna().all(axis=1).to_numpy()
    frame = data[whole]
    rows = [each.design.matrix(frame) for each in problem.predictors]
    eta = fixed.predictors(rows, [each.offset_of(frame) for each in problem.predictors])
    known = np.full(len(frame), bool(groupings))
    for grouping in groupings:
        labelled = columns.select(frame, grouping.columns).astype(object).fillna("")
        codes, labels = group_labels(labelled, grouping.columns)
        place = columns.positions(pd.Series(labels, dtype=object), grouping.levels)[codes]
        parts = grouping.z(frame) * effects[grouping.name].to_numpy()[place] * (place >= 0)[:, None]
        for owner, part in zip(grouping.block.owners, parts.T, strict=True):
            eta[owner] = eta[owner] + part
        known &= place >= 0
    return Predicted(whole, eta, tuple(columns.numbers(frame[name]) for name in problem.family.columns), known)
