"""The choices that are made alike for a picked model and for a typed formula."""

from collections.abc import Sequence

import pandas as pd
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from psycore.core.advice import Given, Question
from psycore.core.choices import Choices, Json, Label, Levels, fields_for, validated
from psycore.core.errors import InputError
from psycore.core.results import Caution
from psycore.mixed.families import FAMILIES
from psycore.models.common.outcomes import OutcomeKind
from psycore.models.common.people import People
from psycore.models.common.predictors import Names
from psycore.models.regression.spec import RegressionSpec
from psycore.models.regression.suggest.outcome import (
    KINDS,
    OVERDISPERSED,
    has_tail,
    kind_of,
    overdispersed,
)
from psycore.models.regression.suggest.variances import FEWEST_FOR_RATINGS, pooling_misleads, unequal_groups
from psycore.present import words
from psycore.tables import columns


class Picks(Choices, frozen=True, kw_only=True):
    """A regression as a page's pickers state it. What is left out is guessed."""

    outcome: str | UnsetType = UNSET
    trials: str | UnsetType | None = UNSET  # the outcome counts successes out of this column
    failures: str | UnsetType | None = UNSET  # or this column counts the other trials
    predictors: Names | UnsetType = UNSET
    factors: Names | UnsetType = UNSET  # the numeric predictors that get a mean for each value
    interactions: tuple[Names, ...] | UnsetType = UNSET
    slopes: dict[str, tuple[Names, ...]] = {}  # noqa: RUF012 (by participant or item column; msgspec copies it)
    variances: Names | UnsetType = UNSET  # between-participants factors with a variance for each group
    kind: OutcomeKind | UnsetType = UNSET
    tail: bool | UnsetType = UNSET  # whether the predictors may also change the tail of reaction times, τ
    reference: dict[str, Label] = {}  # noqa: RUF012 (a factor's first level)
    positive: Label | UnsetType = UNSET  # which of two answers is modelled


PICK_KEYS = Picks.__struct_fields__
SPEC_KEYS = RegressionSpec.__struct_fields__


class SpecBuilder:
    """Fills in `spec` choice by choice, and never changes one that was given."""

    people: People
    factors: list[str]  # of the predictors: text, and the numbers that get a mean for each value
    overdispersed: bool

    def __init__(self, data: pd.DataFrame, given: Given) -> None:
        self.data, self.given = data, given
        self.picks = validated(fields_for(Picks, given), Picks, "these roles")
        chosen = fields_for(RegressionSpec, given)
        self.spec = validated({"formula": "", **chosen}, RegressionSpec, "these choices")
        self.roles: Json = {}
        self.questions: list[Question] = []
        self.reasons: list[str] = []
        self.cautions: list[Caution] = []

    @property
    def is_saved(self) -> bool:
        """Whether every choice was given, as by a saved analysis."""
        return self.given.keys() >= set(SPEC_KEYS)

    @property
    def sandwiched(self) -> bool:
        """Whether the errors are robust or clustered ones, which stand in for random terms."""
        return self.spec.errors != "model" or bool(self.spec.cluster)

    def default(self, **choices: object) -> None:
        self.spec = replace(self.spec, **{key: value for key, value in choices.items() if key not in self.given})

    def choose_factors(self, predictors: Sequence[str], guessed: Sequence[str]) -> None:
        numbers = [name for name in predictors if columns.is_number(self.data[name])]
        if self.picks.factors is not UNSET:
            columns.select(self.data, self.picks.factors)
            marked = list(self.picks.factors)
        elif self.is_saved:
            marked = []
        else:
            marked = [name for name in guessed if name not in self.spec.levels]
            if several := [repr(name) for name in marked if self.people.table[name].count > 2]:
                self.reasons.append(f"Each value of {words.listing(several)} has its own mean, in place of one slope.")
        levels: Levels = {name: () for name in marked if name in numbers} | self.spec.levels
        if self.picks.factors is not UNSET:
            levels = {name: order for name, order in levels.items() if name in marked or name not in numbers}
        for name, first in self.picks.reference.items():
            if name in predictors:
                levels[name] = (words.label(first), *self._others(name, first))
        self.spec = replace(self.spec, levels=levels)
        self.roles |= {"predictors": predictors, "factors": [name for name in numbers if name in levels]}
        self.factors = [name for name in predictors if name in levels or name not in numbers]

    def choose_family(
        self, outcome: str, guessed: OutcomeKind, counts: tuple[pd.Series, pd.Series | None] | None
    ) -> None:
        """`counts`: of events, or of successes and trials, in the rows of `people.table`, if they may be such."""
        kind = self.picks.kind or ("reaction_time" if self.picks.tail else guessed)
        if "family" in self.given and self.spec.family not in KINDS[kind]:
            kind = kind_of(self.spec.family, guessed)
        usual = KINDS[kind][0]
        self.default(family="ex-gaussian" if self.picks.tail else usual)
        counted = counts is not None and usual == ("poisson" if counts[1] is None else "binomial")
        self.overdispersed = counts is not None and counted and self._overdispersed(*counts)
        if "family" not in self.given and self.overdispersed and not (self.sandwiched or self._unequally_dispersed()):
            self.default(family=OVERDISPERSED[usual])
            self.reasons.append(
                f"Counts of {outcome!r} may vary more than chance alone would make them, "
                f"so the distribution is the {FAMILIES[self.spec.family].title}."
            )
        if self.spec.family == "ordinal":
            self._drop_unfinished_order(outcome)
            if not {"family", "kind"} & self.given.keys():
                self.reasons.append(f"{outcome!r} is taken as a rating: its steps are in order, but may be unequal.")
        if self.picks.positive is not UNSET and kind == "two_answers" and not counted:
            order = (*self._others(outcome, self.picks.positive), words.label(self.picks.positive))
            self.spec = replace(self.spec, levels=self.spec.levels | {outcome: order})
        self.roles |= {"outcome": outcome, "kind": kind}

    def choose_shape(self, full: str, intercepts: str) -> None:
        """τ always differs between people. σ does not: for some it would go to zero, where no fit converges."""
        self.roles["tail"] = tail = self.spec.family == "ex-gaussian" and self.picks.tail is not False
        if self.spec.family != "ex-gaussian" or "parameters" in self.given:
            return
        table, outcome = self.people.table, self.roles["outcome"]
        groups = [table.crossing(names) for names in [*self.people.groups, self.factors]]
        if has_tail(columns.numbers(table.data[outcome]), groups):
            self.default(parameters={"tau": full if tail else intercepts})
        else:
            text = (
                f"{outcome!r} is hardly skewed, so there is no slow tail in which an effect could lie, and τ is one "
                "constant. The normal distribution will do, unless slow responses were trimmed: then put them back."
            )
            self.cautions.append(Caution("no_tail", text))

    def choose_robust_errors(self, why: str) -> None:
        """For a model without random terms. They need a second row in every cell."""
        free = "errors" not in self.given and not self.spec.cluster and not self.spec.parameters
        if free and self.people.table.crossing(self.factors).sizes.min() > 1:
            self.default(errors="robust")
            self.reasons.append(f"{why}, so the standard errors are robust ones (HC3).")

    def allow_for_extra_variation(self) -> None:
        """Where the family is Poisson or binomial, and no random term can take up what varies beyond chance."""
        if self.overdispersed and self.spec.family in OVERDISPERSED and not self.spec.parsed.random:
            self.choose_robust_errors("The counts may vary by more than chance")

    def warn_of_slopes(self, left_out: Sequence[Names], group: str) -> None:
        if left_out:
            terms = words.listing(" × ".join(map(repr, term)) for term in left_out)
            text = f"{terms} could have a random slope by {group!r} too. Without one, false positives are likelier."
            self.cautions.append(Caution("missing_slopes", text))

    def _overdispersed(self, counts: pd.Series, trials: pd.Series | None) -> bool:
        cells = self.people.table.crossing([*self.people.columns, *self.roles["predictors"]])
        exposure = None if trials is None else trials.fillna(0).to_numpy(float)
        return overdispersed(counts.fillna(0).to_numpy(float), exposure, cells)

    def _unequally_dispersed(self) -> bool:
        """Then one dispersion will not do, and one for each group seldom converges. Robust errors are left."""
        people = self.people
        if people.groups or {"formula", "errors", "parameters"} & self.given.keys():
            return False
        groups = unequal_groups(people, self.factors, FEWEST_FOR_RATINGS)
        complete = people.table.crossing(self.factors).sizes.min() > 1
        return bool(groups) and complete and pooling_misleads(people.table, groups, counts=True)

    def _others(self, name: str, level: Label) -> list[str]:
        order = columns.level_labels(self.data, name, self.spec.levels.get(name, ()))
        if words.label(level) not in order:
            raise InputError(f"Column {name!r} has no level {level!r}. Its levels are {words.listing(order)}.")
        return [other for other in order if other != words.label(level)]

    def _drop_unfinished_order(self, outcome: str) -> None:
        """Words that it lacks would follow by the alphabet. Without it, the fit asks for the order."""
        column, levels = self.data[outcome], self.spec.levels
        ordered = columns.is_number(column) or isinstance(column.dtype, pd.CategoricalDtype)
        if ordered or outcome not in levels or self.is_saved:
            return
        if not set(map(words.label, levels[outcome])).issuperset(columns.level_labels(self.data, outcome, ())):
            self.spec = replace(self.spec, levels={name: order for name, order in levels.items() if name != outcome})
