"""How well one half of each participant's trials predicts the other."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.core import progress
from psycore.models.scores.cells import Cells
from psycore.numerics.arrays import Index
from psycore.numerics.t_tests import correlation

FEWEST_SPLITS, MOST_SPLITS = 6, 200
TRIALS_IN_ALL = 3e6  # over the splits. Many trials make the halves alike, so that few splits are enough
FEW_STIMULI = 20


class Reliability(NamedTuple):
    estimate: float  # NaN if the trials cannot be halved
    lower: float
    upper: float
    splits: int


UNKNOWN = Reliability(math.nan, math.nan, math.nan, 0)


def split_half(cells: Cells, people: Index, groups: Index) -> Reliability:
    """The mean correlation of random halves among `people`, within their `groups`, stepped up by Spearman–Brown.

    Each condition, side of a difference and stimulus is halved apart. The interval is that of a correlation
    among this many people.
    """
    trials, rng, found = cells.trials, np.random.default_rng(0), []
    if trials.repeats is not None:  # rows of counts have no trials to deal out
        return UNKNOWN
    stimulus, stimuli = pd.factorize(trials.x, sort=True)
    by_stimulus = len(stimuli) <= FEW_STIMULI and cells.score.score != "inverse-efficiency"
    strata = (cells.of_trial * 2 + trials.side) * FEW_STIMULI + stimulus * by_stimulus
    rows = np.lexsort((trials.y, trials.x, strata))  # so that the order of the table's rows does not matter
    strata = pd.factorize(strata[rows])[0]
    splits = int(np.clip(TRIALS_IN_ALL / len(rows), FEWEST_SPLITS, MOST_SPLITS))
    if cells.score.score == "curve":
        splits = FEWEST_SPLITS
    for done in range(splits):
        progress.report(done / splits, "Splitting the trials")
        half = np.empty(len(rows), np.intp)
        half[rows[np.argsort(strata + rng.random(len(rows)))]] = (np.arange(len(rows)) + done) % 2
        halves = cells.scores(cells.of_trial * 2 + half, cells.count * 2)[0].reshape(-1, 2).T
        first, second = (cells.person_means(values)[people] for values in halves)
        if (known := ~np.isnan(first + second)).mean() > 0.5:
            found.append(correlation(first[known], second[known], groups[known]))
    if not (found := [each for each in found if not math.isnan(each.r)]):
        return UNKNOWN
    typical = found[0]._replace(r=float(np.mean([each.r for each in found])))
    estimate, lower, upper = (2 * r / (1 + abs(r)) for r in (typical.r, *typical.interval()))
    return Reliability(estimate, lower, upper, len(found))
