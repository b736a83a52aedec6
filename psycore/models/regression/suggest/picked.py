"""A regression from picked columns, or from none."""

import contextlib
from collections.abc import Sequence

import pandas as pd
from msgspec import UNSET

from psycore.core.advice import Given
from psycore.core.errors import InputError
from psycore.core.results import Caution
from psycore.formula.parser import quoted
from psycore.models.common.outcomes import guess_outcome, guess_trials
from psycore.models.common.people import find_people
from psycore.models.common.predictors import Names, guess_predictors, is_factor, usual_interactions
from psycore.models.regression.suggest.outcome import KINDS, guess_kind
from psycore.models.regression.suggest.plan import SpecBuilder
from psycore.models.regression.suggest.slopes import (
    affordable,
    bar,
    can_afford_variances,
    possible_slopes,
    random_terms,
    row_effect,
    unequal_groups,
    written_sum,
)
from psycore.present import words
from psycore.tables import columns
from psycore.tables.roles import Roles


class PickedPlan(SpecBuilder):
    def __init__(self, data: pd.DataFrame, given: Given) -> None:
        super().__init__(data, given)
        outcome, trials, predictors = self._columns()
        values = data[outcome] if trials is None else self._share(outcome, trials)
        self.people = find_people(data, values, predictors, given)
        self.choose_factors(predictors, [name for name in predictors if is_factor(self.people, name)])

        rows = self.people.table.data
        counts = (rows[outcome], rows[trials] if trials else None) if columns.is_number(rows[outcome]) else None
        self.choose_family(outcome, "two_answers" if trials else guess_kind(rows[outcome]), counts)

        terms = [*((name,) for name in predictors), *self._interactions(predictors)]
        fixed = written_sum(terms)
        by_people, others = self._random_terms(terms)
        left = f"cbind({quoted(outcome)}, {quoted(trials)} - {quoted(outcome)})" if trials else quoted(outcome)
        self.default(formula=f"{left} ~ {' + '.join(dict.fromkeys([fixed, *by_people, *others]))}")
        intercepts = [bar([], self.people.columns)] if by_people else []
        self.choose_shape(" + ".join([fixed, *by_people]), " + ".join(["1", *intercepts]))
        self.roles |= {"trials": trials, "items": self.people.items}

    def _columns(self) -> tuple[str, str | None, list[str]]:
        """The outcome, its number of trials, and the predictors."""
        data, picks = self.data, self.picks
        predictors = list(dict.fromkeys(picks.predictors or ()))
        columns.select(data, [name for name in (picks.outcome, picks.trials, *predictors) if isinstance(name, str)])
        if picks.outcome is UNSET or picks.predictors is UNSET:
            roles, people = Roles(data), find_people(data, picks.outcome or None, predictors, self.given)
        outcome = picks.outcome or guess_outcome(roles, [*predictors, *people.describing, *people.items])
        if outcome in predictors:
            raise InputError(f"The outcome {outcome!r} is also a predictor. Take it out of the predictors.")
        may_count = picks.kind in (UNSET, "two_answers") and (
            "family" not in self.given or self.spec.family in KINDS["two_answers"]
        )
        guessed = guess_trials(data.drop(columns=predictors), outcome) if may_count else None
        trials = guessed if picks.trials is UNSET else picks.trials
        if picks.predictors is UNSET:
            people = people if picks.outcome else find_people(data, outcome, [], self.given)
            predictors = guess_predictors(roles, people, [outcome, trials or ""])
        return outcome, trials, predictors

    def _share(self, outcome: str, trials: str) -> pd.Series:
        total = pd.Series(columns.numbers(self.data[trials]), self.data.index)
        return (columns.numbers(self.data[outcome]) / total.where(total > 0)).rename(outcome)

    def _interactions(self, predictors: list[str]) -> list[Names]:
        chosen = self.picks.interactions
        if chosen is UNSET:
            chosen = tuple(usual_interactions(self.people.table, predictors, self.factors))
        if strangers := [name for term in chosen for name in term if name not in predictors]:
            raise InputError(f"{strangers[0]!r} is in an interaction, but is no predictor. Add it to the predictors.")
        self.roles["interactions"] = sorted((term for term in chosen if len(term) > 1), key=len)
        return self.roles["interactions"]

    def _random_terms(self, terms: list[Names]) -> tuple[list[str], list[str]]:
        """Those of the participants, and the others."""
        people, table = self.people, self.people.table
        # With one row a person, the variance between people is the residual's.
        by_sigma = not people.groups and self.spec.family in ("gaussian", "lognormal")
        between = [name for name in self.factors if by_sigma or (people.repeated and people.between(name))]
        self.roles |= {"slopes": {}, "variances": [], "between": between}
        if self.spec.errors != "model" or self.spec.cluster:  # these stand in for random terms
            return [], []
        by_people, others = [], []
        slopes = self._slopes(terms, people.groups)
        by = self._variances(slopes.get(people.columns, []))
        if people.repeated:
            by_people = random_terms(table, people.columns, slopes[people.columns], self.factors, by)
        elif by:
            self.default(parameters={"sigma": written_sum([tuple(by)])})
        for item in people.items:
            others += random_terms(table, (item,), slopes[(item,)], self.factors)
        if self.overdispersed and self.spec.family in ("poisson", "binomial"):
            within = [name for name in self.factors if not people.between(name)]
            effects = (row_effect(table, known) for known in (people.columns, (*people.columns, *within)))
            if effect := next(filter(None, effects), None):
                others.append(effect)
                self.reasons.append(f"{effect} gives each row an effect, since counts may vary by more than chance.")
        return by_people, others

    def _slopes(self, terms: list[Names], groups: Sequence[Names]) -> dict[Names, list[Names]]:
        table, read = self.people.table, [*(name for group in groups for name in group), *self.roles["predictors"]]
        possible: dict[Names, list[Names]] = {group: [] for group in groups}
        with contextlib.suppress(InputError):  # the fit says what is wrong with a column, and the pickers stay filled
            frame = columns.complete_rows(columns.select(table.data, read))[0]
            possible = {group: possible_slopes(frame, terms, group, self.spec.levels) for group in groups}
        slopes = affordable(table, possible, self.factors)
        for group in groups:
            name = group[-1]
            wanted = [set(term) for term in self.picks.slopes.get(name, slopes[group])]
            if any(term not in map(set, terms) for term in wanted):
                raise InputError(f"A random slope by {name!r} is of a term that the model lacks. Add that term first.")
            self.roles["slopes"][name] = slopes[group] = [term for term in terms if set(term) in wanted]
            self.warn_of_slopes([" × ".join(term) for term in possible[group] if term not in slopes[group]], name)
        return slopes

    def _usual_variances(self, slopes: list[Names]) -> Names:
        people, chosen = self.people, tuple(unequal_groups(self.people, self.roles["between"]))
        if not chosen:
            return ()
        each = f"level of {chosen[0]}" if len(chosen) == 1 else f"combination of {words.listing(chosen)}"
        if not people.repeated or can_afford_variances(people.table, people.columns, slopes, self.factors, chosen):
            self.reasons.append(f"Each {each} has a variance of its own, as in Welch's test.")
            return chosen
        text = (
            f"With so many random slopes, the model has no room for variances of each {each}, so the groups share "
            "theirs. If people differ much more in one group, above all in a small one, the p values are too small. "
            "The Scores page can allow for that."
        )
        self.cautions.append(Caution("shared_variances", text))
        return ()

    def _variances(self, slopes: list[Names]) -> Sequence[str]:
        chosen = self._usual_variances(slopes) if self.picks.variances is UNSET else self.picks.variances
        for name in chosen:
            if name not in self.roles["between"]:
                raise InputError(
                    f"{name!r} cannot have a variance for each group: it is no factor between participants."
                )
        self.roles["variances"] = chosen
        return chosen
