"""The numbers of a scores fit. Findings and tables read these, and the result extends them."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.core.choices import Label
from psycore.models.common.fit import Fit
from psycore.models.scores.cells import Cells
from psycore.models.scores.effects import ScoreEffect, find_effects, own_weights
from psycore.models.scores.layout import ScoreLayout
from psycore.models.scores.measures import MEASURES
from psycore.models.scores.naming import score_name
from psycore.models.scores.ranks import rounded
from psycore.models.scores.reliability import Reliability, split_half
from psycore.models.scores.spec import ScoresSpec
from psycore.numerics.arrays import Array, Index, Mask
from psycore.numerics.t_tests import Correlation, TTest, correlation


class Paired(NamedTuple):
    """The participants who have both scores that are correlated."""

    own: Array  # averaged over the cells
    other: Array
    groups: Index
    rows: Index  # in the layout
    other_places: Index  # among the people of the other score

    def correlation(self, ranks: bool = False) -> Correlation:
        own, other = (
            pd.Series(rounded(each, each)).rank().to_numpy() if ranks else each for each in (self.own, self.other)
        )
        return correlation(own, other, self.groups)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TestedScores(Fit):
    spec: ScoresSpec
    scored: Cells
    other: Cells | None  # of the score to correlate with, over all of a person's trials
    layout: ScoreLayout
    incomplete: Mask  # the participants who are left out for an empty cell
    absent: list[Label]  # and those who are in the table, but have no trial that could be scored
    _log_bayes: dict[float, Array] = field(default_factory=dict)  # by the prior's width

    @cached_property
    def effects(self) -> list[ScoreEffect]:
        return find_effects(self.layout)

    @property
    def null(self) -> float | None:
        """What the overall mean is compared with, if that is a question at all."""
        spec = self.spec
        if spec.difference:
            return spec.null or 0.0
        alone = not (spec.by or spec.covariate or spec.correlate)
        null = MEASURES[spec.score].null if spec.null is None and alone else spec.null
        if null is None or spec.score != "circular-mean":
            return null
        return null + spec.period * round((self.layout.values.mean() - null) / spec.period)  # the nearest turn

    @cached_property
    def overall(self) -> TTest:
        """The mean over all cells, against `null`."""
        return self.layout.model_contrast({}, self.null or 0)

    @cached_property
    def own_contrasts(self) -> dict[str, TTest]:
        layout = self.layout
        return {each.name: layout.plain_contrast(own_weights(layout, each)) for each in self.spec.contrasts}

    @cached_property
    def paired(self) -> Paired | None:
        if not self.other:
            return None
        layout = self.layout
        places = pd.Index(self.other.people.levels).get_indexer(pd.Index(self.scored.people.levels)[layout.people])
        other = np.append(self.other.values, np.nan)[places]
        rows = np.flatnonzero(~np.isnan(other))
        groups = layout.group_of
        return Paired(layout.person_scores({})[rows], other[rows], groups[rows], rows, places[rows])

    @cached_property
    def reliabilities(self) -> list[Reliability]:
        """Of the score and, if there is one, of the other score; among the people who are correlated."""
        layout = self.layout
        if not (self.paired and self.other):
            return [split_half(self.scored, layout.people, layout.group_of)]
        own = split_half(self.scored, layout.people[self.paired.rows], self.paired.groups)
        if self.other.is_trait:
            return [own]
        return [own, split_half(self.other, self.paired.other_places, self.paired.groups)]

    @property
    def other_name(self) -> str:
        assert self.other, "only a correlation has another score"
        score = self.other.score
        return self.labels.column(score.column) if self.other.is_trait else f"the {score_name(score, self.labels)}"

    def log_bf10(self, effect: ScoreEffect, width: float | None = None) -> float:
        """Of a term, with the prior as chosen or `width` times the default."""
        width = width or self.spec.prior_width
        if math.isnan(effect.p):
            return math.nan
        if effect.by_t and effect.difference:
            return effect.difference.log_bf10(width)
        if width not in self._log_bayes:
            self._log_bayes[width] = self.layout.log_bayes_factors(width)
        return float(self._log_bayes[width][effect.place])


def unlogged(log_bf: float) -> float:
    """Past the largest float it is infinite."""
    with np.errstate(over="ignore"):
        return float(np.exp(log_bf))
