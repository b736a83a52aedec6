"""From a table and a few choices to a picture."""

import html
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from msgspec.structs import replace

from psycore.core.choices import Json, plain, validated
from psycore.core.errors import InputError
from psycore.explore import defaults
from psycore.explore.numbers.distribution import Distribution
from psycore.explore.numbers.people import Gallery, TrialCounts
from psycore.explore.numbers.profile import ConditionMeans
from psycore.explore.numbers.scatter import Scatter
from psycore.explore.recipes import RECIPES
from psycore.explore.rows import ViewRows
from psycore.explore.source import CodedTable, person_name
from psycore.explore.survey import Survey, outcomes
from psycore.explore.view import View
from psycore.models.common.people import find_people
from psycore.numerics.arrays import Mask
from psycore.present import theme, words
from psycore.present.labels import NO_LABELS, Labels
from psycore.tables import columns
from psycore.tables.health import Flaw, find_problems
from psycore.tables.roles import Roles

WANTED = {
    "participant": "a column that names the participants",
    "along": "a number for its horizontal axis",
    "condition": "a factor that varies within participants",
    "accuracy": "a column that says whether each response was correct",
    "previous": "a column to look at on the trial before",
    "against": "a second measure",
}
ALWAYS = ("kind", "outcome", "participant", "numbered_within", "page", "follow")


@dataclass(frozen=True)
class Picture:
    view: View
    numbers: ConditionMeans | Distribution | Scatter | Gallery | TrialCounts

    @cached_property
    def figure(self) -> go.Figure:
        return theme.with_note(RECIPES[self.view.kind].draw(self.numbers), self.caption)

    @property
    def table(self) -> pd.DataFrame:
        """The numbers that are drawn."""
        return self.numbers.table()

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """`table` and what lies behind it, by caption."""
        found = {self.title: self.table}
        if (
            isinstance(self.numbers, ConditionMeans)
            and self.numbers.rows.several_people
            and self.view.kind != "running"
        ):
            found[f"{self.title}, for each participant"] = self.numbers.by_participant()
        if isinstance(self.numbers, Scatter) and self.numbers.odd is None and len(self.numbers.correlations):
            found = {f"{self.title}: correlations": self.numbers.correlations} | found
        return found

    @property
    def title(self) -> str:
        view, name = self.view, self.numbers.rows.labels.column
        measures = filter(None, [view.outcome, view.accuracy, view.against])
        shown = [getattr(view, field) for field in defaults.COLUMNS if field != "against"]
        by = f" by {words.listing(dict.fromkeys(map(name, filter(None, shown))))}" if any(shown) else ""
        return f"{RECIPES[view.kind].title}: {words.listing(map(name, measures))}{by}"

    @cached_property
    def caption(self) -> str:
        """What is drawn, from how many rows, and how many are left out."""
        rows = self.numbers.rows
        return f"{self.numbers.caption} {rows.used} {rows.account}".strip()

    @property
    def marks_people(self) -> bool:
        """Whether there is a participant to click."""
        return any("customdata" in trace.to_plotly_json() for trace in self.figure.data)

    @property
    def people(self) -> list[str]:
        """The participants' names. A mark's `customdata` is a place in this list."""
        return self.numbers.rows.names

    def _repr_html_(self) -> str:
        return f"{self.figure.to_html(full_html=False, validate=False)}<p>{html.escape(self.caption)}</p>"


class Explorer:
    """Views of one table. `excluded` holds rows that steps have removed: they are drawn in grey, and are in no mean."""

    def __init__(self, data: pd.DataFrame, excluded: pd.DataFrame | None = None, roles: Roles | None = None) -> None:
        columns.select(data, getattr(data, "columns", ()))
        self.source, self.roles = CodedTable(data, excluded), roles or Roles(data)
        self._surveys: dict[str, Survey] = {}
        self._problems: dict[tuple[str, ...], list[Flaw]] = {}

    def show(self, kind: str | None = None, labels: Labels = NO_LABELS, **given: object) -> Picture:
        """With no arguments, the most telling view. `given` are fields of `View`; the others are guessed."""
        view = self.suggest(**given, **({"kind": kind} if kind else {}))
        recipe = RECIPES[view.kind]
        if lacking := self._lacking(view):
            raise InputError(f"“{recipe.title}” needs {lacking}. Choose one, or another view.")
        return Picture(view, recipe.compute(self._rows(view, labels)))

    def suggest(self, **given: Any) -> View:
        """What was given is kept, unless this kind of view does not read it."""
        survey = self.survey(**given)
        chosen = {"outcome": survey.outcome, "kind": defaults.first_kind(survey)} | given
        chosen |= {"participant": survey.people.participant, "numbered_within": survey.people.numbered_within}
        if validated(chosen, View, "this view").kind not in RECIPES:
            raise InputError(f"There is no view {chosen['kind']!r}. Choose {words.listing(RECIPES, 20, 'or')}.")
        choices = RECIPES[chosen["kind"]].choices
        chosen = {field: value for field, value in chosen.items() if field in (*ALWAYS, *choices)}
        columns.select(
            self.roles.data, filter(None, map(chosen.get, (*defaults.COLUMNS, "accuracy", "trial", "out_of")))
        )
        for field in choices:
            if field not in chosen and field in defaults.GUESSES:
                chosen[field] = defaults.guess(field, survey, chosen)
        view = validated(chosen, View, "this view")
        return replace(view, statistic="mean") if self.is_proportion(view) else view

    def is_proportion(self, view: View) -> bool:
        """Of such an outcome the median would be 0 or 1."""
        return bool(view.out_of) or self.roles.columns[view.outcome].distinct == 2

    def first_answer(self, question: str, **given: object) -> str:
        """The first kind of view for a question that this table has the columns for."""
        kinds = [kind for kind, recipe in RECIPES.items() if recipe.question == question]
        views = (self.suggest(**given | {"kind": kind}) for kind in kinds)
        return next((view.kind for view in views if not self._lacking(view)), kinds[0])

    @cached_property
    def outcomes(self) -> list[str]:
        return outcomes(self.roles)

    def survey(self, **given: Any) -> Survey:
        """Of the outcome and participants in `given`, or else of the likeliest."""
        if "outcome" not in given and not self.outcomes:
            raise InputError("No column holds numbers, or just two values, so there is nothing to draw.")
        outcome = given["outcome"] if "outcome" in given else self.outcomes[0]
        who: Json = {field: given[field] for field in ("participant", "numbered_within") if field in given}
        if (key := repr(plain([outcome, who]))) not in self._surveys:
            people = find_people(self.roles.data, outcome, [], who)
            survey = self._surveys[key] = Survey(self.roles, outcome, people)
            # A page gives back what was guessed, which should not make us look again.
            guessed = {"participant": people.participant}
            if "numbered_within" not in who:
                self._surveys[repr(plain([outcome, guessed]))] = survey
            self._surveys[repr(plain([outcome, guessed | {"numbered_within": people.numbered_within}]))] = survey
        return self._surveys[key]

    def problems(self, view: View) -> list[Flaw]:
        """What would make a view's means wrong, such as 999 for a missed response, or a file that is there twice."""
        if (key := (view.outcome, *view.naming)) not in self._problems:
            found = find_problems(Roles(self.roles.data, key), view.participant)
            self._problems[key] = [problem for problem in found if problem.question]
        return self._problems[key]

    def participants(self, view: View) -> dict[str, tuple[object, ...]]:
        """Each participant's name, with their values in the columns that make it."""
        people = self.source.people(view.naming).levels if view.participant else []
        return {person_name(person): person for person in people}

    def trials_of(self, view: View, name: str) -> pd.DataFrame:
        own = self._rows_of(view, name)
        return self.source.data[own if self.is_excluded(view, name) else own & self.source.kept]

    def is_excluded(self, view: View, name: str) -> bool:
        return not (self._rows_of(view, name) & self.source.kept).any()

    def levels(self, column: str, labels: Labels = NO_LABELS) -> list[object]:
        codes, levels = self.source.factor(column)
        occurring = np.flatnonzero(np.bincount(codes[self.source.kept] + 1)[1:])
        return labels.ordered(column, (levels[code] for code in occurring))

    def outside(self, column: str, lower: float | None, upper: float | None) -> tuple[int, int]:
        """How many rows a trim would remove, and of how many."""
        values = self.source.measure(column).values[self.source.kept]
        beyond = (values < (-np.inf if lower is None else lower)) | (values > (np.inf if upper is None else upper))
        return int(beyond.sum()), len(values)

    def _lacking(self, view: View) -> str:
        recipe = RECIPES[view.kind]
        if recipe.needs_grades and self.roles.columns[view.outcome].distinct == 2:
            return "an outcome with more than two values"
        return next((WANTED[field] for field in recipe.needs if getattr(view, field) is None), "")

    def _rows_of(self, view: View, name: str) -> Mask:
        return self.source.people(view.naming).codes == list(self.participants(view)).index(name)

    def _rows(self, view: View, labels: Labels) -> ViewRows:
        recipe = RECIPES[view.kind]
        factors = [view.condition, view.outcome if view.kind == "ratings" else None]
        numbers = [view.outcome, view.along, view.accuracy, view.trial, view.out_of] if recipe.complete else []
        if view.across:
            (numbers if self.roles.columns[view.across].numeric else factors).append(view.across)
        positive = (view.along or view.outcome) if view.log else None
        return ViewRows(
            self.source,
            view,
            labels,
            factors=factors,
            numbers=numbers,
            positive=positive,
            excluded_trials=recipe.shows_trials,
        )
