"""A regression from picked columns, or from none."""

import contextlib
import math
from itertools import permutations

import pandas as pd
from msgspec import UNSET

from psycore.core.advice import Answer, Given, Question
from psycore.core.choices import plain
from psycore.core.errors import InputError
from psycore.core.results import Caution
from psycore.models.common.outcomes import OutcomeKind, guess_failures, guess_kind, guess_outcome, guess_trials
from psycore.models.common.people import find_people
from psycore.models.common.predictors import Names, guess_predictors, is_factor, usual_interactions
from psycore.models.common.variances import FEWEST_FOR_A_VARIANCE
from psycore.models.regression.suggest.outcome import (
    KINDS,
    OVERDISPERSED,
    cell_at_limit,
    underdispersed,
)
from psycore.models.regression.suggest.plan import SpecBuilder
from psycore.models.regression.suggest.response import Response
from psycore.models.regression.suggest.slopes import (
    RandomTerms,
    Slopes,
    bar,
    possible_slopes,
    row_effect,
    trend,
    written_sum,
)
from psycore.models.regression.suggest.variances import (
    FEWEST_FOR_RATINGS,
    all_vary,
    is_spherical,
    pooling_misleads,
    scatter_changes,
    trends_differ,
    unequal_groups,
)
from psycore.numerics.arrays import Array
from psycore.present import words
from psycore.tables import columns
from psycore.tables.roles import Roles
from psycore.tables.steps import Recode

NORMAL = ("gaussian", "lognormal")


class PickedPlan(SpecBuilder):
    def __init__(self, data: pd.DataFrame, given: Given) -> None:
        super().__init__(data, given)
        response, predictors = self._columns()
        self.people = find_people(data, response.values(data), predictors, given)
        self.choose_factors(predictors, [name for name in predictors if is_factor(self.people, name)])
        terms = [*((name,) for name in predictors), *self._interactions(predictors)]

        self.response, self.at_limit = response, False
        self.choose_family(response.outcome, self._kind(terms), response.counts(self.people.table.data))

        fixed, (by_people, others) = written_sum(terms), self._random_terms(terms)
        right = " + ".join(dict.fromkeys([fixed, *by_people, *others]))
        self.default(formula=f"{response.written(self.at_limit)} ~ {right}")
        intercepts = [bar([], self.people.columns)] if by_people else []
        self.choose_shape(" + ".join([fixed, *by_people]), " + ".join(["1", *intercepts]))
        self.allow_for_extra_variation()
        self.roles |= {"trials": response.trials, "failures": response.failures, "items": self.people.items}

    def _columns(self) -> tuple[Response, list[str]]:
        data, picks = self.data, self.picks
        predictors = list(dict.fromkeys(picks.predictors or ()))
        named = (picks.outcome, picks.trials, picks.failures, *predictors)
        columns.select(data, [name for name in named if isinstance(name, str)])
        if picks.outcome is UNSET or picks.predictors is UNSET:
            roles, people = Roles(data), find_people(data, picks.outcome or None, predictors, self.given)
        outcome = picks.outcome or guess_outcome(roles, [*predictors, *people.describing, *people.items])
        if outcome in predictors:
            raise InputError(f"The outcome {outcome!r} is also a predictor. Take it out of the predictors.")
        response = self._response(outcome, data.drop(columns=predictors))
        if picks.predictors is UNSET:
            people = people if picks.outcome else find_people(data, outcome, [], self.given)
            predictors = guess_predictors(roles, people, [name for name in response if name])
        return response, predictors

    def _response(self, outcome: str, free: pd.DataFrame) -> Response:
        picks = self.picks
        if picks.trials and picks.failures:
            raise InputError("Give either the column of trials or that of failures, not both.")
        other_family = "family" in self.given and self.spec.family not in KINDS["two_answers"]
        if {"trials", "failures"} & self.given.keys() or picks.kind not in (UNSET, "two_answers") or other_family:
            return Response(outcome, picks.trials or None, picks.failures or None)
        trials = guess_trials(free, outcome)
        return Response(outcome, trials, None if trials else guess_failures(free, outcome))

    def _kind(self, terms: list[Names]) -> OutcomeKind:
        """What the values look like; but a measurement where that kind's distributions cannot describe them."""
        response, people, table = self.response, self.people, self.people.table
        column = response.values(table.data)
        kind = "two_answers" if response.counted else guess_kind(column)
        if kind in ("measurement", "reaction_time") or {"kind", "family", "link", "positive"} & self.given.keys():
            return kind
        if kind == "two_answers":  # declared as a factor, 0 and 1 still have a mean
            column = columns.numbers_if_all_are(columns.undeclared(column))
        if not (columns.is_number(column) or column.dtype in (bool, "boolean")):
            self._ask_what_to_count(column, terms)
            return kind
        values = column.to_numpy(float, na_value=float("nan"))
        limits: tuple[float, ...] = (0, 1)
        if not response.counted:
            limits = (0,) if kind == "count" else (values.min(), values.max())
        if found := self._limit_reached(values, limits, terms):
            limit, where = found
            self.reasons.append(
                f"{response.outcome!r} is always at its {'floor' if limit == limits[0] else 'ceiling'} where "
                f"{where}. Odds and ratios have no finite value there, so the means are compared as they are."
            )
            self.at_limit = True
            return "measurement"
        persons = table.crossing(people.columns if people.repeated else ())
        if kind == "count" and underdispersed(values, persons, table.crossing(self.factors)):
            self.reasons.append(f"{response.outcome!r} varies less than counts of chance events do: it is a score.")
            return "measurement"
        return kind

    def _limit_reached(self, values: Array, limits: tuple[float, ...], terms: list[Names]) -> tuple[float, str] | None:
        """A limit at which all of one cell lies, and that cell in words."""
        table = self.people.table
        for term in (term for term in terms if set(term) <= set(self.factors)):
            if (row := cell_at_limit(values, table.crossing(term), limits)) is not None:
                where = (f"{name!r} is {words.label(table.data[name].iloc[row])}" for name in term)
                return values[row], words.listing(where)
        return None

    def _ask_what_to_count(self, column: pd.Series, terms: list[Names]) -> None:
        """Two answers in words have no means to compare at a limit, until they are recoded."""
        codes, levels = columns.factor(column)
        if len(levels) != 2 or not (found := self._limit_reached(codes, (0, 1), terms)):
            return
        name, labels = self.response.outcome, [words.label(level) for level in levels]
        always = labels.pop(int(found[0]))
        answers = []
        for counted, other in permutations([always, *labels]):
            recode = plain(Recode(column=name, labels={counted: 1, other: 0}, as_spelled=True))
            answers.append(Answer(f"That of {counted}: count it as 1, and {other} as 0", steps=(recode,)))
        text = f"{name!r} is always {always} where {found[1]}, so odds have no finite value. Compare which proportion?"
        self.questions.append(Question("at_limit", text, tuple(answers)))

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
        by_rows = not people.groups and self.spec.family in (*NORMAL, "ordinal")
        between = [name for name in self.factors if by_rows or (people.repeated and people.between(name))]
        self.roles |= {"slopes": {}, "variances": [], "between": between}
        if by_rows and self.spec.exact:
            self._allow_for_widening()
        if self.sandwiched:
            return [], []
        random = RandomTerms(table, self.factors, self._events())
        slopes = self._slopes(random, terms)
        by = self._variances(random, slopes)
        by_people = []
        if people.repeated:
            by_people = random.written(people.columns, slopes[people.columns], by)
            by_people += self._instead_of_slopes(terms, slopes[people.columns], by)
        elif by:
            self._spread_by([by])
        others = [term for item in people.items for term in random.written((item,), slopes[(item,)])]
        return by_people, [*others, *self._row_effect()]

    def _allow_for_widening(self) -> None:
        numbers = [name for name in self.roles["predictors"] if name not in self.factors]
        free = not self.at_limit and "variances" not in self.given
        if free and numbers and scatter_changes(self.people.table, numbers, self.factors):
            self.choose_robust_errors(f"The scatter changes with {words.listing(map(repr, numbers), last='or')}")

    def _row_effect(self) -> list[str]:
        """Where the user insists on Poisson or binomial, and columns tell the rows apart."""
        people = self.people
        if not (self.overdispersed and self.spec.family in OVERDISPERSED and "family" in self.given):
            return []
        within = [name for name in self.factors if not people.between(name)]
        for known in (people.columns, (*people.columns, *within)):
            if effect := row_effect(people.table, known):
                self.reasons.append(f"{effect} gives each row an effect, since counts may vary by more than chance.")
                return [effect]
        return []

    def _events(self) -> float:
        """How often the rarer answer was given, or how many events were counted. Other outcomes have no such limit."""
        rows, kind = self.people.table.data, self.roles["kind"]
        if kind == "two_answers":
            return self.response.rarer(rows)
        counts = self.response.counts(rows)
        return float(counts[0].sum()) if counts and kind == "count" else math.inf

    def _slopes(self, random: RandomTerms, terms: list[Names]) -> Slopes:
        table, groups = self.people.table, self.people.groups
        read = [*(name for group in groups for name in group), *self.roles["predictors"]]
        possible: Slopes = {group: [] for group in groups}
        with contextlib.suppress(InputError):  # the fit says what is wrong with a column, and the pickers stay filled
            frame = columns.complete_rows(columns.select(table.data, read))[0]
            possible = {group: possible_slopes(frame, terms, group, self.spec.levels) for group in groups}
        slopes = random.affordable(possible)
        for group in groups:
            name = group[-1]
            wanted = [set(term) for term in self.picks.slopes.get(name, slopes[group])]
            if any(term not in map(set, terms) for term in wanted):
                raise InputError(f"A random slope by {name!r} is of a term that the model lacks. Add that term first.")
            self.roles["slopes"][name] = slopes[group] = [term for term in terms if set(term) in wanted]
            self.warn_of_slopes([term for term in possible[group] if term not in slopes[group]], name)
        return slopes

    def _variances(self, random: RandomTerms, slopes: Slopes) -> Names:
        chosen = self._usual_variances(random, slopes) if self.picks.variances is UNSET else self.picks.variances
        for name in chosen:
            if name not in self.roles["between"]:
                raise InputError(
                    f"{name!r} cannot have a variance for each group: it is no factor between participants."
                )
        self.roles["variances"] = chosen
        return chosen

    def _usual_variances(self, random: RandomTerms, slopes: Slopes) -> Names:
        people = self.people
        ratings = not people.repeated and self.spec.family == "ordinal"
        chosen = unequal_groups(people, self.roles["between"], FEWEST_FOR_RATINGS if ratings else FEWEST_FOR_A_VARIANCE)
        # Near a limit the variance follows from the mean, so it is the same wherever the means are.
        if self.at_limit or not chosen or (ratings and not pooling_misleads(people.table, chosen, counts=False)):
            return ()
        each = f"{'level' if len(chosen) == 1 else 'combination'} of {words.listing(map(repr, chosen))}"
        if not people.repeated or random.have_room(slopes, chosen):
            self.reasons.append(f"Each {each} has a variance of its own, as in Welch's test.")
            return chosen
        text = (
            f"With so many random slopes, the model has no room for variances of each {each}, so the groups share "
            "theirs. If people differ much more in one group, above all in a small one, the p values are too small. "
            "The Scores page can allow for that."
        )
        self.cautions.append(Caution("shared_variances", text))
        return ()

    def _instead_of_slopes(self, terms: list[Names], slopes: list[Names], by: Names) -> list[str]:
        """With one row a person and cell, tests rest on the residual, which may differ by group or by level."""
        people, table = self.people, self.people.table
        bare = [term for term in terms if term not in slopes and not any(map(people.between, term))]
        single = not table.crossing([*people.columns, *self.roles["predictors"]]).repeats
        if not bare or not single or self.at_limit:
            return []
        spread = [by] if by else []
        trends = []
        for name in (name for name in self.factors if (name,) in bare):
            if is_spherical(table, people.columns, (name,), self.factors):
                continue
            if table[name].numeric and trends_differ(table, people.columns, name, self.factors):
                trends.append(trend(name, people.columns))
                self.reasons.append(f"Each participant has a trend over {name!r} of their own.")
            elif self.spec.family in NORMAL and all_vary(table, [name]):
                spread.append((name,))
                self.reasons.append(f"Each level of {name!r} has a spread of its own, since they differ.")
        self._spread_by(spread if self.spec.family in NORMAL else [])
        return trends

    def _spread_by(self, terms: list[Names]) -> None:
        if terms:
            self.default(parameters={"sigma": written_sum(terms)})
