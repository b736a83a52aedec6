"""The other choices of a regression whose formula was typed."""

import contextlib
import dataclasses

import pandas as pd
from msgspec.structs import replace

from psycore.core.advice import Given
from psycore.core.errors import InputError
from psycore.core.results import Caution
from psycore.formula.parser import Name, columns_in, spelled
from psycore.formula.terms import Formula, RandomTerm, Term, spelled_formula
from psycore.formula.variables import Variables
from psycore.models.common.outcomes import OutcomeKind, guess_kind
from psycore.models.common.people import find_people
from psycore.models.common.predictors import looks_coded
from psycore.models.regression.suggest.plan import SpecBuilder
from psycore.models.regression.suggest.slopes import bar, identifiable_slopes
from psycore.tables import columns


class TypedPlan(SpecBuilder):
    def __init__(self, data: pd.DataFrame, given: Given) -> None:
        super().__init__(data, given)
        formula = self.spec.parsed
        columns.select(data, self.spec.columns)
        if not (read := [name for node in formula.outcome for name in columns_in(node)]):
            raise InputError("The left of the formula names no column. Write the outcome there.")
        outcome, predictors = read[0], list(formula.predictors)
        self.people = find_people(data, outcome, predictors, given)
        formula = self._tell_people_apart(formula)

        # Where a column is also squared, logged or given an uncorrelated slope, it is meant as a number.
        computed = [node for node in formula.variables if not isinstance(node, Name)] + list(formula.offsets)
        computed += [node for part in formula.random if not part.correlated for term in part.terms for node in term]
        numbers = {name for node in computed for name in columns_in(node)}
        codes = [name for name in predictors if name not in numbers and looks_coded(self.people, name)]
        self.choose_factors(predictors, codes)
        self.choose_family(outcome, *self._outcome(formula))

        own = tuple(part for part in formula.random if self.people.participant in part.group)
        intercepts = tuple(RandomTerm(((),), part.group, True) for part in own[:1])
        self.choose_shape(_right_side(formula.fixed, own), _right_side(((),), intercepts))
        self.roles["items"] = self.people.items
        if not self.sandwiched:
            with contextlib.suppress(InputError):  # the fit says what is wrong with a column
                self._review(formula)
        if not self.people.groups:  # else the rows go together, which robust errors do not mend
            self.allow_for_extra_variation()

    def _tell_people_apart(self, formula: Formula) -> Formula:
        """Asks only if the formula takes one label for one person, and rewrites it only on the answer."""
        people, within = self.people, self.people.numbered_within
        own = [part for part in formula.random if people.participant in part.group]
        spoken_of = {name for part in own for name in _columns_of(part)}
        if "numbered_within" not in self.given:
            if not own or spoken_of >= set(within) or self.is_saved:
                nested = tuple(name for name in within if all(name in part.group for part in own))
                self.people = dataclasses.replace(people, numbered_within=nested, questions=())
            return formula
        parts = [
            part._replace(group=(*(name for name in within if name not in part.group), *part.group))
            if part in own
            else part
            for part in formula.random
        ]
        if tuple(parts) != formula.random:
            formula = dataclasses.replace(formula, random=tuple(dict.fromkeys(parts)))
            self.spec = replace(self.spec, formula=spelled_formula(formula))
        return formula

    def _outcome(self, formula: Formula) -> tuple[OutcomeKind, tuple[pd.Series, pd.Series | None] | None]:
        rows, first = self.people.table.data, formula.outcome[0]
        if len(formula.outcome) == 2:
            complete = rows[list(formula.columns)].dropna()
            variables = Variables(complete, {})
            yes, no = (pd.Series(variables.numbers(node, complete)[:, 0]) for node in formula.outcome)
            return "two_answers", (yes, yes + no) if len(complete) == len(rows) else None
        if not isinstance(first, Name):
            return "measurement", None
        column = rows[first.column]
        return guess_kind(column), (column, None) if columns.is_number(column) else None

    def _review(self, formula: Formula) -> None:
        """Says which groupings and slopes the formula leaves out."""
        people, table = self.people, self.people.table
        frame = columns.complete_rows(columns.select(table.data, formula.columns))[0]
        terms = [term for term in formula.fixed if term]
        for group in people.groups:
            own = table.crossing(group)
            parts = [part for part in formula.random if table.crossing(part.group).determines(own)]
            if not parts and not any(group[-1] in part.group for part in formula.random):
                text = (
                    f"Rows of the same {group[-1]!r} go together, but the formula treats them as independent, "
                    f"which makes false positives likelier. Add {bar([], group)}."
                )
                self.cautions.append(Caution("missing_group", text))
            elif parts:
                covered = [_columns_of(part._replace(terms=(term,))) for part in parts for term in part.terms]
                coarsest = min((part.group for part in parts), key=len)
                possible = identifiable_slopes(frame, terms, coarsest, self.spec.levels)
                left_out = [
                    tuple(node.column if isinstance(node, Name) else spelled(node) for node in term)
                    for term in possible
                    if not any({name for node in term for name in columns_in(node)} <= names for names in covered)
                ]
                self.warn_of_slopes(left_out, group[-1])


def _columns_of(part: RandomTerm) -> set[str]:
    return {*part.group, *(name for term in part.terms for node in term for name in columns_in(node))}


def _right_side(fixed: tuple[Term, ...], parts: tuple[RandomTerm, ...]) -> str:
    whole = spelled_formula(Formula((Name("y"),), fixed, parts, ()))
    return whole.removeprefix("y ~ ")
