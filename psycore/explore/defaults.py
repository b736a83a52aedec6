"""The choices that the user has not made, so that every view opens on something worth seeing."""

from collections.abc import Callable

from psycore.core.choices import Json
from psycore.explore.numbers.quantiles import MOST_RATINGS
from psycore.explore.rows import impossible_counts
from psycore.explore.survey import Survey, can_average
from psycore.tables.hints import hinted
from psycore.tables.roles import FEW

COLUMNS = ("condition", "along", "across", "previous", "against", "colour", "panels")  # no column serves twice
BEAR_MANY_COLOURS = ("density", "cumulative", "quantiles", "ratings", "counts")
ONE_DOT_EACH = ("odd", "measures", "pairs")
MOST_USUAL_PANELS = 8


def first_kind(survey: Survey) -> str:
    """The view that shows the largest effect of the design."""
    column = survey.roles.columns[survey.outcome]
    if not can_average(survey.roles, survey.outcome):
        return "ratings"
    if survey.predictors and survey.is_graded(survey.predictors[0]):
        return "trend"
    if hinted(survey.outcome, "rating") and 2 < column.distinct <= MOST_RATINGS:
        return "ratings"
    return "rainclouds" if survey.factors(most=FEW) else "histogram"


def guess(field: str, survey: Survey, chosen: Json) -> object:
    """`chosen` holds the kind, what the user gave, and the guesses before this one."""
    return GUESSES[field](survey, chosen)


def _taken(chosen: Json) -> list[str | None]:
    return [chosen.get(field) for field in (*COLUMNS, "out_of")]


def _condition(survey: Survey, chosen: Json) -> str | None:
    names = survey.factors(_taken(chosen), FEW)
    if chosen["kind"] in ("delta", "pairs", "counts"):
        names = [name for name in names if not survey.people.between(name)]
    return min(names, key=lambda name: (survey.people.between(name), survey.is_graded(name)), default=None)


def _along(survey: Survey, chosen: Json) -> str | None:
    numbers = survey.roles.numbers("stimulus", but=[survey.outcome, *survey.people.columns])
    return next(iter([*filter(survey.is_graded, survey.predictors), *numbers]), None)


def _across(survey: Survey, chosen: Json) -> str | None:
    return next(filter(survey.is_graded, survey.predictors[:1]), None)


def _colour(survey: Survey, chosen: Json) -> str | None:
    names = survey.factors(_taken(chosen))
    if chosen["kind"] in ONE_DOT_EACH:
        names = [name for name in names if survey.people.between(name)]
    elif chosen["kind"] in ("each", "counts"):
        names = [name for name in names if not survey.people.between(name)]
    few = [name for name in names if not survey.is_graded(name)]  # a colour for each of five durations is a thicket
    return next(iter(few or (names if chosen["kind"] in BEAR_MANY_COLOURS else [])), None)


def _panels(survey: Survey, chosen: Json) -> str | None:
    """Separate experiments are not averaged."""
    apart = [name for name in survey.people.numbered_within if name not in _taken(chosen)]
    few = [name for name in apart if survey.roles.columns[name].distinct <= MOST_USUAL_PANELS]
    return next(iter(few), None) if chosen["kind"] != "counts" else None


def _previous(survey: Survey, chosen: Json) -> str | None:
    varying = [name for name in survey.predictors if not survey.people.between(name)]
    return next(iter(varying), survey.outcome)


def _accuracy(survey: Survey, chosen: Json) -> str | None:
    return survey.roles.guess("accuracy", survey.roles.two_valued([survey.outcome]))


def _out_of(survey: Survey, chosen: Json) -> str | None:
    """Only where the names and the numbers both speak of counts: a column n may be the load of an n-back task."""
    outcome, found = survey.outcome, survey.roles.columns
    if found[outcome].distinct <= 2 or not (hinted(outcome, "response") or hinted(outcome, "count")):
        return None
    for name in survey.roles.numeric:
        if hinted(name, "trials") and name not in (outcome, *_taken(chosen)) and found[outcome].numeric:
            k, n = (survey.sample.measure(each).values for each in (outcome, name))
            if not (impossible_counts(k, n) | (k % 1 > 0)).any():
                return name
    return None


def _identity(survey: Survey, chosen: Json) -> bool:
    return chosen["kind"] == "pairs" or bool(chosen.get("along") and survey.reproduces(chosen["along"]))


GUESSES: dict[str, Callable[[Survey, Json], object]] = {
    "condition": _condition,
    "along": _along,
    "across": _across,
    "colour": _colour,
    "panels": _panels,
    "trial": lambda survey, _: survey.trial_counter,
    "previous": _previous,
    "accuracy": _accuracy,
    "against": lambda survey, _: survey.second_measure,
    "out_of": _out_of,
    "identity": _identity,
}
