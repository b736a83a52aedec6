"""From trials to one score for each participant and combination of conditions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from psycore.core.choices import Levels
from psycore.core.errors import InputError
from psycore.models.common.people import person_labels
from psycore.models.scores.measures import MEASURES, Bins
from psycore.models.scores.peers import Peers
from psycore.models.scores.spec import Score, ScoresSpec
from psycore.models.scores.trials import ScoredTrials, read_trials
from psycore.numerics.arrays import Array, Index
from psycore.present import words
from psycore.tables import columns
from psycore.tables.columns import Factor

MOST_LEVELS = 50
MOST_FACTORS = 6
MOST_COMBINATIONS = 600
SAME = 1e-9  # a mean of equal values differs from them by a smaller share


@dataclass(frozen=True, kw_only=True, eq=False)
class Cells:
    """The cells that have trials, sorted by person and then by the factors. A Factor here has a code for each cell."""

    score: Score
    peers: Peers
    trials: ScoredTrials
    of_trial: Index
    people: Factor
    factors: dict[str, Factor]

    @classmethod
    def of(cls, frame: pd.DataFrame, score: Score, by: Sequence[str], spec: ScoresSpec, peers: Peers) -> "Cells":
        parts = [columns.factor(people_in(frame, spec)), *_factors(frame, by, spec.levels)]
        shape = [len(part.levels) for part in parts]
        of_trial, keys = pd.factorize(np.ravel_multi_index([part.codes for part in parts], shape), sort=True)
        people, *factors = map(Factor, np.unravel_index(keys, shape), (part.levels for part in parts))
        return cls(
            score=score,
            peers=peers,
            trials=read_trials(frame, score, spec.levels),
            of_trial=of_trial,
            people=people,
            factors=dict(zip(by, factors, strict=True)),
        )

    @property
    def count(self) -> int:
        return len(self.people.codes)

    @property
    def first_of_each(self) -> Index:
        """Each person's first cell."""
        return np.searchsorted(self.people.codes, np.arange(len(self.people.levels)))

    @cached_property
    def n(self) -> Index:
        """Trials in each cell."""
        return np.bincount(self.of_trial, self.trials.repeats).astype(np.intp)

    @cached_property
    def _whole(self) -> tuple[Array, list[str]]:
        return self.scores(self.of_trial, self.count)

    @property
    def values(self) -> Array:
        return self._whole[0]

    @property
    def marks(self) -> list[str]:
        """One for each doubtful curve behind the values."""
        return self._whole[1]

    @cached_property
    def is_trait(self) -> bool:
        """Whether the score only repeats a value that the rows already hold, such as a questionnaire's total."""
        plain = self.score.score == "mean" and not self.score.difference
        return plain and np.allclose(self.trials.y, self.values[self.of_trial], rtol=SAME, atol=0)

    def scores(self, codes: Index, count: int) -> tuple[Array, list[str]]:
        """Of any `count` sets of trials, such as halves of the cells, with NaN for none; and any curves' marks."""
        score, trials, marks = self.score, self.trials, list[str]()
        sides = 2 if score.difference else 1
        codes = codes * sides + trials.side
        if formula := MEASURES[score.score].formula:
            with np.errstate(invalid="ignore", divide="ignore"):
                found = formula(Bins(codes, count * sides, trials.repeats), trials.y, trials.x, score)
        else:
            found, marks = self.peers.curve_estimates(codes, count * sides, trials, score)
        found = np.where(np.isfinite(found), found, np.nan)
        if score.difference:
            found = found[1::2] - found[::2]
        if score.difference and score.score == "circular-mean":  # the short way round
            found = (found + score.period / 2) % score.period - score.period / 2
        return found, marks

    def person_means(self, values: Array) -> Array:
        """Over each person's cells; NaN if one of them has no score."""
        return Bins(self.people.codes, len(self.people.levels)).mean(values)


def people_in(frame: pd.DataFrame, spec: ScoresSpec) -> pd.Series:
    """Each row's person. Without a participant column the index, which numbers the rows of the source, stands in."""
    return person_labels(frame, spec.participant, spec.numbered_within) if spec.participant else frame.index.to_series()


def _factors(frame: pd.DataFrame, by: Sequence[str], levels: Levels) -> list[Factor]:
    if len(by) > MOST_FACTORS:
        raise InputError(f"An ANOVA takes at most {MOST_FACTORS} factors, not {len(by)}. Leave some out.")
    factors = [columns.factor(frame[name], levels.get(name, ())) for name in by]
    for name, factor in zip(by, factors, strict=True):
        if len(factor.levels) == 1:
            raise InputError(
                f"Column {name!r} has the one value {words.label(factor.levels[0])!r} in these trials, "
                "so there is nothing to compare. Leave it out."
            )
        if len(factor.levels) > MOST_LEVELS:
            raise InputError(
                f"Column {name!r} has {len(factor.levels):,} values, and a factor may have {MOST_LEVELS}. "
                "Put it in bins, score the slope on it, or use it as the covariate."
            )
    if (combinations := math.prod(len(factor.levels) for factor in factors)) > MOST_COMBINATIONS:
        raise InputError(
            f"The factors make {combinations:,} combinations, and the limit is {MOST_COMBINATIONS}. Leave one out."
        )
    return factors
