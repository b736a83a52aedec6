"""The scores of the participants who have every cell, arranged by the design."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.models.scores import naming
from psycore.models.scores.cells import Cells
from psycore.numerics import t_tests
from psycore.numerics.anova import Anova, FTest, crossed
from psycore.numerics.arrays import Array, Index, Mask
from psycore.numerics.bayes_anova import log_bayes_factors
from psycore.present import words

Weights = Mapping[str, Array]  # for the levels of some factors. The others are averaged over
UNLIKE_ERRORS = 2  # the ratio of a term's own error variance to the pooled one, past which the latter will not do
SURE_DF = 10  # an error on more df is well enough known, however many the pooled one has


@dataclass(frozen=True, kw_only=True, eq=False)
class ScoreLayout:
    people: Index  # their places among all participants
    values: Array  # (people, levels of each within factor)
    levels: dict[str, list[Label]]  # of every factor, in the order in which they were given
    between: dict[str, Index]  # each person's level
    covariate: tuple[str, Array] | None
    welch: bool
    centre: float | None = None  # of the covariate: everybody's mean, where these people are only one group

    @property
    def within(self) -> list[str]:
        return [name for name in self.levels if name not in self.between]

    @property
    def is_t_test(self) -> bool:
        return not self.covariate and math.prod(map(len, self.levels.values())) <= 2

    @property
    def is_brown_forsythe(self) -> bool:
        """Whether the terms have F tests that allow for unequal variances."""
        return self.anova.welch and not self.is_t_test

    @property
    def group_of(self) -> Index:
        """Each person's combination of all the between factors."""
        return self.groups(list(self.between))

    @property
    def sizes(self) -> Index:
        """Of the groups."""
        count = math.prod(len(self.levels[name]) for name in self.between)
        return np.bincount(self.group_of, minlength=count)

    @property
    def pooling_misleads(self) -> bool:
        return self.welch and t_tests.uneven(self.sizes)

    @cached_property
    def anova(self) -> Anova:
        covariate = self.covariate[1] if self.covariate else None
        return Anova(self.values, list(self.between.values()), covariate, self.welch, self.centre)

    def at(self, name: str, place: int) -> "ScoreLayout":
        """The design at one level of a factor. It may be too small to be `checked`."""
        levels = {other: found for other, found in self.levels.items() if other != name}
        if name not in self.between:
            return replace(self, levels=levels, values=self.values.take(place, 1 + self.within.index(name)))
        rows = self.between[name] == place
        return replace(
            self,
            levels=levels,
            people=self.people[rows],
            values=self.values[rows],
            between={other: codes[rows] for other, codes in self.between.items() if other != name},
            covariate=self.covariate and (self.covariate[0], self.covariate[1][rows]),
            centre=float(self.covariate[1].mean()) if self.covariate and self.centre is None else self.centre,
        )

    def groups(self, names: Sequence[str]) -> Index:
        """Each person's combination of these between factors, the last of which varies fastest."""
        codes = np.zeros(len(self.values), np.intp)
        for name in names:
            codes = codes * len(self.levels[name]) + self.between[name]
        return codes

    def person_scores(self, weights: Weights) -> Array:
        return self.values.reshape(len(self.values), -1) @ self._crossed(self.within, weights)

    def plain_contrast(self, weights: Weights, null: float = 0) -> t_tests.TTest:
        """The paired or Welch's t test of each person's weighted score.

        A covariate calls for the model's test. So do uneven groups, which would mix another factor's effect into it.
        """
        if self.covariate or self.pooling_misleads:
            return self.model_contrast(weights, null)
        names = [name for name in self.between if name in weights]
        scores, groups, of_groups = self.person_scores(weights), self.groups(names), self._crossed(names, weights)
        return t_tests.of_groups([scores[groups == group] for group in range(len(of_groups))], of_groups, null)

    def model_contrast(self, weights: Weights, null: float = 0) -> t_tests.TTest:
        """As the ANOVA sees it: groups count equally whatever their size, and so t² is the F of a term on one df."""
        groups, cells = (self._crossed(list(names), weights) for names in (self.between, self.within))
        test = self.anova.contrast(groups, cells, null)
        return test.unpooled() if self.pooling_misleads else test

    def term_contrast(self, weights: Weights, null: float = 0) -> t_tests.TTest:
        """By the test that speaks for a term: the t test, if the design is one, and else the ANOVA's."""
        return self.plain_contrast(weights, null) if self.is_t_test and weights else self.model_contrast(weights, null)

    def checked(self) -> "ScoreLayout":
        """Refuses a design whose terms cannot be told apart."""
        names, sizes = list(self.between), self.sizes
        combinations = list(itertools.product(*(self.levels[name] for name in names)))
        fewest = 2 if self.welch else 1
        if names and sizes.min() < fewest:
            where = words.listing(
                f"{name} = {words.label(level)}"
                for name, level in zip(names, combinations[sizes.argmin()], strict=True)
            )
            raise InputError(
                f"There {'is only one' if sizes.min() else 'is no'} participant with {where} and all scores, so the "
                "groups cannot be compared. Drop that level, combine the factors into one column, or fit a mixed model."
            )
        if len(self.values) <= len(sizes) + bool(self.covariate):
            raise InputError(
                f"With {words.count(len(self.values), 'participant')} nothing is left to estimate the error from. "
                "Check the participant column. The trials of one person can be analysed by regression."
            )
        if self.covariate and len(set(zip(self.group_of, self.covariate[1], strict=True))) == len(sizes):
            raise InputError(f"The covariate {self.covariate[0]!r} does not vary within the groups. Leave it out.")
        return self

    def pooling_is_off(self, test: FTest) -> bool:
        """Whether a pooled error would be far from the test's own, or far surer than it."""
        pooled_df = test.size / len(self.people) * self.anova.df
        unlike = abs(math.log(test.inflation)) > math.log(UNLIKE_ERRORS)
        return unlike or test.df2 < min(pooled_df / UNLIKE_ERRORS, SURE_DF)

    def log_bayes_factors(self, width: float) -> Array:
        """Of the ANOVA's tests. They pool the groups' variances, so a term for which that will not do has none."""
        doubtful = [self.pooling_is_off(test) for test in self.anova.tests]
        return np.where(doubtful, np.nan, log_bayes_factors(self.anova, width))

    def _crossed(self, names: Sequence[str], weights: Weights) -> Array:
        sizes = {name: len(self.levels[name]) for name in names}
        return crossed([weights.get(name, np.full(size, 1 / size))[:, None] for name, size in sizes.items()])[:, 0]


def arrange(cells: Cells, covariate: tuple[str, Array] | None, welch: bool) -> tuple[ScoreLayout, Mask]:
    """The layout, and who is left out of it for an empty cell. `covariate` has a value, or NaN, for everybody."""
    person, count = cells.people.codes, len(cells.people.levels)
    first = cells.first_of_each
    changing = {name: np.unique(person[f.codes != f.codes[first][person]]) for name, f in cells.factors.items()}
    within = {name: factor for name, factor in cells.factors.items() if len(changing[name])}
    values = np.full([count, *(len(factor.levels) for factor in within.values())], np.nan)
    values[person, *(factor.codes for factor in within.values())] = cells.values
    empty = np.isnan(values).reshape(count, -1).any(axis=1)
    if count - empty.sum() < min(2, count):
        raise InputError(_why_so_few(cells, {name: changing[name] for name in within}, count - int(empty.sum())))
    used = ~empty & ~np.isnan(covariate[1] if covariate else 0)
    layout = ScoreLayout(
        people=np.flatnonzero(used),
        values=values[used],
        levels={name: factor.levels for name, factor in cells.factors.items()},
        between={name: factor.codes[first][used] for name, factor in cells.factors.items() if name not in within},
        covariate=covariate and (covariate[0], covariate[1][used]),
        welch=welch,
    )
    return layout.checked(), empty


def _why_so_few(cells: Cells, changing: dict[str, Index], complete: int) -> str:
    count, score = len(cells.people.levels), cells.score
    start = f"{'Only one' if complete else 'None'} of {words.count(count, 'participant')} has a score in every cell."
    for name, people in changing.items():
        if len(people) < count / 2:
            who = words.listing(cells.people.levels[person] for person in people)
            return f"{start} {name!r} is constant for most, but changes within {who}. Correct that, or exclude them."
    if np.isnan(cells.values).any():
        remedy = (
            "If it tells groups of people apart, make it a condition." if score.difference else "Choose another score."
        )
        return f"{start} This score needs {naming.needs(score)} for each participant and condition. {remedy}"
    return (
        f"{start} Participants did not all have every combination of {words.listing(map(repr, changing))}. "
        "Leave out a factor, combine them into one column, or fit a mixed model, which needs no complete cells."
    )
