"""Every default of psychometric curves."""

from typing import Any

import pandas as pd

from psycore.core.advice import Advice, Answer, Question
from psycore.core.choices import Json, plain, validated
from psycore.core.errors import InputError
from psycore.models.common.people import PEOPLE_KEYS, find_people
from psycore.models.psychometric.advice import columns as guessed
from psycore.models.psychometric.advice import recognise
from psycore.models.psychometric.experiment import read_experiment
from psycore.models.psychometric.spec import CurveSpec
from psycore.present import words
from psycore.tables import columns
from psycore.tables.hints import hinted
from psycore.tables.roles import Roles

FIELDS = CurveSpec.__struct_fields__
BELL_PEAK = 0.5  # a bell's peak is often far below 1, so its "lapse rate" may go this high
RECOGNISED = {"form": recognise.form, "axis": recognise.axis, "guess": recognise.guess}  # in this order


def suggest(data: pd.DataFrame, **given: Any) -> Advice:
    """`given`: any choice of `fit_psychometric`, and `conditions`, which are `by` without the participant."""
    if unknown := set(given) - {*FIELDS, *PEOPLE_KEYS, "conditions"}:
        raise InputError(f"Psychometric curves have no choice {words.listing(map(repr, sorted(unknown)))}.")
    listed = validated(given.get("conditions", given.get("by")), list[str] | None, "these conditions")  # type: ignore[arg-type]
    named = [validated(given.get(role), str | None, role) for role in guessed.Measured._fields]  # type: ignore[arg-type]
    columns.select(data, filter(None, [*named, *(listed or ())]))
    roles = Roles(data)
    participant = given.get("participant")
    if "participant" not in given and not all(named[:2]):
        participant = _not_measured(roles)
    found = guessed.measured(roles, given, [participant, *(listed or ())])

    design = [found.stimulus, *(given.get("conditions") or ()), *filter(None, [found.trials])]
    people = find_people(data, _proportions(data, found), [*design, found.response], given)
    conditions = guessed.conditions(roles, found, people) if listed is None else listed
    conditions = [name for name in conditions if name != people.participant]
    chosen: Json = found._asdict() | {
        "positive": None if found.trials else guessed.positive(data, found),
        "participant": people.participant,
        "numbered_within": people.numbered_within,
        "by": [*filter(None, [people.participant]), *conditions],
        "standard": _standard(roles, found, [*people.columns, *conditions]),
    }
    chosen |= {name: value for name, value in given.items() if name in FIELDS and name not in found._fields}
    columns.select(data, validated(chosen, CurveSpec, "these choices").columns)
    seen = _recognised(data, chosen)
    chosen |= {name: each.value for name, each in seen.items()}
    if chosen.get("form") == "bell":
        chosen.setdefault("max_lapse", BELL_PEAK)
    if chosen.get("form") == "sigmoid" and chosen.get("guess", "lapse") != "lapse":
        # Halfway up depends on the lapse rate, so a threshold that can be compared needs a proportion of its own.
        chosen.setdefault("proportion", 0.5 if chosen["guess"] == "free" else round((1 + chosen["guess"]) / 2, 3))
    if "standard" not in given and (chosen.get("guess", "lapse") != "lapse" or chosen.get("form") != "sigmoid"):
        chosen["standard"] = None
    spec = validated(chosen, CurveSpec, "these choices")
    return people.advice(
        data,
        [found.stimulus, found.response, *conditions, *spec.predictors],
        choices=plain(spec),
        roles=found._asdict() | {"conditions": conditions},
        questions=[_task_question(found.response)] if any(each.doubtful for each in seen.values()) else [],
        reasons=[each.reason for each in seen.values() if each.reason],
    )


def _recognised(data: pd.DataFrame, chosen: Json) -> dict[str, recognise.Recognised]:
    """Of what was not given. Where the table cannot be read as curves, the fit will say why."""
    seen: dict[str, recognise.Recognised] = {}
    try:
        experiment = read_experiment(data, validated(chosen, CurveSpec, "these choices"))
    except InputError:
        return seen
    needs_a_sigmoid = chosen.get("proportion") or chosen.get("prior") == "psignifit"
    for name, work in RECOGNISED.items():
        if name not in chosen and not (name == "form" and needs_a_sigmoid):
            seen[name] = work(experiment)
            experiment = experiment.choosing(**{name: seen[name].value})
    return seen


def _not_measured(roles: Roles) -> str | None:
    """The participant, unless its name says otherwise: in a small table, counts and levels repeat as people do."""
    name = roles.participant
    return None if not name or any(hinted(name, role) for role in guessed.Measured._fields) else name


def _proportions(data: pd.DataFrame, found: guessed.Measured) -> pd.Series:
    if found.trials:
        k, n = (pd.Series(columns.numbers(data[name]), data.index) for name in (found.response, found.trials))
        return k / n.where(n > 0)
    codes = pd.Series(columns.factor(data[found.response]).codes, data.index, float)
    return codes.where(codes >= 0)


def _standard(roles: Roles, found: guessed.Measured, by: list[str]) -> str | None:
    """It must be the same throughout each curve, and lie among the levels, which may be differences from it."""
    name = roles.standard_for(found.stimulus, [name for name in roles.numeric if name not in found])
    if name is None or roles.columns[name].gaps or found.stimulus not in roles.numeric:
        return None
    levels, standards = roles.data[found.stimulus], roles.data[name]
    is_a_flag = set(standards.unique()) == {0, 1}  # such as standard_first
    if is_a_flag or not standards.between(levels.min(), levels.max()).all():
        return None
    values = roles.data[list(dict.fromkeys([*by, name]))].drop_duplicates()
    return name if (not values.duplicated(by).any() if by else len(values) == 1) else None


def _task_question(response: str) -> Question:
    return Question(
        "task",
        f"Responses rise from about a half to nearly all. Is {response} whether the answer was correct?",
        (
            Answer("Yes, in a choice of two: give the threshold", {"guess": 0.5}),
            Answer("No, it is which of two answers was given: give the PSE", {"guess": "lapse"}),
        ),
    )
