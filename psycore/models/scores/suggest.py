"""The score and the design that a page starts from."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from msgspec.structs import replace

from psycore.core.advice import Advice, Answer, Given, Question
from psycore.core.choices import Choices, Json, fields_for, plain, validated
from psycore.core.errors import InputError
from psycore.core.results import Caution
from psycore.models.common.people import People, find_people
from psycore.models.common.predictors import guess_predictors
from psycore.models.scores.fit import fit
from psycore.models.scores.guess import answer_behind, complete_score, guess_columns
from psycore.models.scores.measures import MEASURES
from psycore.models.scores.peers import Peers
from psycore.models.scores.spec import Score, ScoresSpec
from psycore.numerics.t_tests import uneven
from psycore.tables import columns
from psycore.tables.hints import hinted
from psycore.tables.roles import FEW, Roles

SMALL_GROUP = 5  # up to this size, unequal variances spoil the usual F test even if the groups are equally large
FEWEST_IN_GROUP = 3  # on average. Numbers shared by fewer people, such as ages, measure something
MOSTLY = 0.8  # of the participants must have every cell, for a factor to be guessed


class Aliases(Choices, frozen=True, kw_only=True):
    """The names that the other models use. `column` and `by` go before them."""

    outcome: str | None = None
    predictors: tuple[str, ...] | None = None
    accepted: tuple[str, ...] = ()


def suggest(peers: Peers, data: pd.DataFrame, /, **given: object) -> Advice:
    aliases = validated(fields_for(Aliases, given), Aliases, "these roles")
    picks: Json = {key: value for key, value in given.items() if key not in Aliases.__struct_fields__}
    picks = {"column": aliases.outcome} | picks if aliases.outcome else picks
    stated = validated({"column": ""} | picks, ScoresSpec, "these choices")
    predictors = [] if "by" in picks else list(aliases.predictors or ())
    columns.select(data, filter(None, [*stated.columns, *predictors]))
    # A second score may read the same columns as the first, so it takes none away from the guesses.
    first = replace(stated, correlate=None) if isinstance(stated.correlate, Score) else stated
    named = [name for name in (*first.columns, *predictors) if name]
    picks = plain(picks)

    roles = Roles(data)
    if "column" not in picks:
        picks = guess_columns(peers, roles, picks, [*named, *_likely_participant(roles, given)])
    column = picks["column"]
    design = [*stated.by, *predictors, picks.get("against"), stated.difference_column]
    people = find_people(data, column, [name for name in design if name], given)
    picks, reasons = _placed(roles, people, predictors, picks)
    taken = [*named, *people.columns, *people.items]
    picks, questions = complete_score(peers, roles, picks, taken, people)
    if "by" not in picks:
        picks["by"] = _factors(roles, people, picks, taken)
        people = find_people(data, column, [*picks["by"], *filter(None, design)], given)
    if isinstance(picks.get("correlate"), dict):
        picks["correlate"], more = complete_score(peers, roles, picks["correlate"], people.columns, people)
        questions += [_about_the_other(question, plain(given["correlate"])) for question in more]

    found = {"participant": people.participant, "numbered_within": people.numbered_within, "items": people.items}
    spec = validated({"bayes": True} | picks | found, ScoresSpec, "these choices")
    choices = plain(spec)
    if "variances" not in picks and _between(people, spec.by):
        choices["variances"], more_reasons = _variances(data, spec, peers)
        reasons += more_reasons
    return people.advice(
        data,
        [*spec.scored_columns, *spec.by, *filter(None, [spec.covariate])],
        choices=choices,
        roles={"outcome": column, "predictors": list(aliases.predictors or spec.by)},
        questions=questions,
        reasons=reasons,
        cautions=list(_cautions(roles, people, spec)),
    )


def _likely_participant(roles: Roles, given: Given) -> list[str]:
    return [roles.participant] if "participant" not in given and roles.participant else []


def _placed(roles: Roles, people: People, predictors: list[str], picks: Json) -> tuple[Json, list[str]]:
    """Each predictor becomes a factor, unless it is a measurement: of the person, or of the trial."""
    if not predictors:
        return picks, []
    placed: Json = {"by": []}
    reasons = []
    for name in predictors:
        _, numeric, distinct, _ = roles.columns[name]
        personal = name in _between(people, predictors)
        crowd = people.count or len(roles.data)
        if name in (picks.get("against"), picks.get("covariate")):
            continue
        if not numeric or distinct <= (min(FEW, max(crowd / FEWEST_IN_GROUP, 2)) if personal else FEW):
            placed["by"].append(name)
        elif personal and "covariate" not in picks | placed:
            placed["covariate"] = name
            reasons.append(f"{name!r} is a number with one value for each participant, so it is the covariate.")
        elif not personal and "against" not in picks | placed and picks.get("score", "slope") == "slope":
            placed |= {"score": "slope", "against": name}
            reasons.append(f"{name!r} takes many values within a participant, so the score is the slope on it.")
        else:
            raise InputError(f"{name!r} has too many values for a factor. Put it in bins, or fit a mixed model.")
    return placed | picks, reasons


def _about_the_other(question: Question, given: Json) -> Question:
    answers = (Answer(answer.text, {"correlate": given | dict(answer.given)}) for answer in question.answers)
    return Question(f"correlate: {question.code}", question.text, tuple(answers))


def _factors(roles: Roles, people: People, picks: Json, taken: Sequence[str | None]) -> list[str]:
    """Of what the experimenter varied, the columns with few levels that leave the cells filled. Within ones first."""
    stimulus = picks.get("against") if MEASURES[picks["score"]].x == "signal" else None
    inside = [name for name in (stimulus, (picks.get("difference") or {}).get("column")) if name]
    found: list[str] = []
    free = roles.conditions([*taken, *(picks.get(key) for key in ("column", "against", "confidence", "trials"))])
    for name in guess_predictors(roles, people, [name for name in roles.columns if name not in free]):
        if _fills(people, [*inside, *found, name]):
            found.append(name)
    return sorted(found, key=people.between)


def _fills(people: People, factors: list[str]) -> bool:
    table = people.table
    between = _between(people, factors)
    within = [name for name in factors if name not in between]
    groups = math.prod(table[name].count for name in between)
    if between and not groups == table.crossing(between).count <= (people.count or len(table.data)) / 2:
        return False
    if not within:
        return True
    cells = np.bincount(table.crossing(people.columns).codes[table.crossing([*people.columns, *within]).first_rows])
    return bool(np.mean(cells == math.prod(table[name].count for name in within)) >= MOSTLY)


def _between(people: People, names: Sequence[str]) -> list[str]:
    return [name for name in names if people.between(name) or not people.participant]


def _variances(data: pd.DataFrame, spec: ScoresSpec, peers: Peers) -> tuple[str, list[str]]:
    """The sizes of the groups that are tested decide, since a pretest of the variances costs errors."""
    quick = replace(spec, correlate=None, score="proportion" if spec.score == "curve" else spec.score)
    try:
        layout = fit(data, quick, peers).layout
    except InputError:  # the fit will say why
        return "equal", []
    fewest, most = layout.sizes.min(), layout.sizes.max()
    if fewest == 1 or not layout.between:
        return "equal", []
    if uneven(layout.sizes) or fewest <= SMALL_GROUP:
        span = f"only {most}" if fewest == most else f"from {fewest:,} to {most:,}"
        return "unequal", [f"The groups have {span} participants, so the tests allow for unequal variances."]
    if any(len(layout.levels[name]) > 2 for name in layout.between):  # then equal sizes protect the usual F less
        return "unequal", ["Three or more groups are compared, so the tests allow for unequal variances."]
    return "unequal" if layout.is_t_test else "equal", []


def _cautions(roles: Roles, people: People, spec: ScoresSpec) -> Iterator[Caution]:
    if not people.participant:
        yield Caution(
            "no_participant",
            "No column names the participants, so each row counts as another person. If the rows are trials, pick "
            "the participant column.",
        )
    if spec.score in ("d-prime", "criterion") and hinted(spec.column, "accuracy"):
        yield Caution(
            "accuracy_as_response",
            f"This score needs the answer that was given (yes or no), but {spec.column!r} sounds like its accuracy. "
            "Check the column.",
        )
    if spec.score == "auc" and not spec.confidence and (answer := answer_behind(roles, spec.column)):
        yield Caution(
            "unsigned_rating",
            f"An ROC needs ratings from “sure no” to “sure yes”, but each {spec.column!r} goes with both values of "
            f"{answer!r}. If it only says how sure the answer was, score {answer!r}, with {spec.column!r} as its "
            "confidence.",
        )
