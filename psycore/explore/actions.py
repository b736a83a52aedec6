"""What a chart leads to: steps, and models."""

from collections.abc import Sequence

import pandas as pd

from psycore.core.choices import plain
from psycore.core.errors import InputError
from psycore.explore.explorer import Explorer
from psycore.explore.view import View
from psycore.tables.expressions.parser import literal, named
from psycore.tables.roles import Roles
from psycore.tables.steps import AnyStep, Exclude, Filter
from psycore.tables.steps.rows import RowStep

SCORE_VIEWS = ("odd", "measures", "pairs", "bars")


def exclusion(view: View, person: tuple[object, ...], reason: str) -> AnyStep:
    """`person` holds a value for each of the columns that name a participant."""
    values = plain(person)
    if not view.numbered_within:
        return Exclude(participant=str(view.participant), values=tuple(values), reason=reason)
    tests = (f"{named(column)} == {literal(value)}" for column, value in zip(view.naming, values, strict=True))
    return Filter(expression=" & ".join(tests), keep=False, reason=reason)


def without_exclusions(steps: Sequence[AnyStep]) -> tuple[AnyStep, ...]:
    """The steps that give the same table with its excluded rows. Those excluded before a reshaping cannot return."""
    reshapes = [place for place, step in enumerate(steps) if step.changes_rows and not isinstance(step, RowStep)]
    fixed = max(reshapes, default=-1) + 1
    return (*steps[:fixed], *(step for step in steps[fixed:] if not isinstance(step, RowStep)))


def excluded_rows(whole: pd.DataFrame, kept: pd.DataFrame) -> pd.DataFrame:
    """Steps that do not reshape a table keep its index."""
    return whole[~whole.index.isin(kept.index)]


def model_for(view: View, explorer: Explorer, answered: bool) -> tuple[str, dict[str, object]]:
    """The model that tests what a view shows, and the arguments of its `suggest`.

    `answered`: whether the user has said if one label is one person. If not, the model's page asks.
    """
    if view.kind == "previous":
        raise InputError("A model needs the trial before as a column. Add that step on the Data page.")
    if view.kind == "running" and not view.trial:
        raise InputError("A model needs a column that numbers the trials. Choose one, or add it on the Data page.")
    survey = explorer.survey(outcome=view.outcome, participant=view.participant, numbered_within=view.numbered_within)
    roles = explorer.roles
    people: dict[str, object] = {"participant": view.participant}
    people |= {"numbered_within": list(view.numbered_within)} if answered else {}
    factors = list(dict.fromkeys(filter(None, (view.condition, view.colour, view.panels))))
    number = view.along or view.across or view.trial
    if view.out_of:
        people["trials"] = view.out_of
    if view.along and explorer.is_proportion(view) and not survey.people.between(view.along):
        return "psychometric", people | {"stimulus": view.along, "response": view.outcome, "conditions": factors}
    of_scores = view.kind in SCORE_VIEWS or (view.statistic == "median" and not number)
    if of_scores and view.participant and not view.out_of:
        second = {"correlate": _score(view, roles, view.against)} if view.against else {}
        return "scores", people | _score(view, roles, view.outcome) | {"by": factors} | second
    if view.kind == "accuracy":
        return "regression", people | {"outcome": view.accuracy, "predictors": [view.outcome, *factors]}
    predictors = list(dict.fromkeys(filter(None, [number, *factors])))
    return "regression", people | {"outcome": view.outcome} | ({"predictors": predictors} if predictors else {})


def _score(view: View, roles: Roles, column: str) -> dict[str, object]:
    return {"column": column, "score": "proportion" if roles.columns[column].distinct == 2 else view.statistic}
