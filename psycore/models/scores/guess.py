"""What a score needs and was not told: its columns, which level means what, and the form of a curve."""

import math
from collections.abc import Sequence
from contextlib import suppress

import pandas as pd

from psycore.core.advice import Answer, Question
from psycore.core.choices import Json, fields_for, plain, validated
from psycore.core.errors import InputError
from psycore.models.common.outcomes import guess_outcome, guess_trials
from psycore.models.common.people import People
from psycore.models.scores.measures import MEASURES
from psycore.models.scores.peers import CURVE_CHOICES, Peers
from psycore.models.scores.spec import Score
from psycore.models.scores.trials import read_trials, usable_rows
from psycore.present import words
from psycore.tables import columns
from psycore.tables.hints import hinted
from psycore.tables.roles import SAMPLE, Roles

TURNS = {
    "Degrees, 360 to a turn": 360,
    "Orientations in degrees, 180 to a turn": 180,
    "Radians, 2π to a turn": 2 * math.pi,
    "Orientations in radians, π to a turn": math.pi,
}
MOSTLY_BOTH = 1.5  # answers that go with each rating, on average
ROUNDED = 1.01  # angles may overshoot a turn by this much


def guess_columns(peers: Peers, roles: Roles, picks: Json, taken: list[str]) -> Json:
    """With the column to score: the usual outcome, unless the score is made of answers or of ratings."""
    score = picks.get("score", "mean")
    if score == "curve":
        stimulus = {"stimulus": picks["against"]} if picks.get("against") else {}
        found = peers.curves.suggest(roles.data, **stimulus).roles
        return {"column": found["response"], "against": found["stimulus"]} | picks
    likely = []
    if MEASURES[score].y == "rating" and (rating := roles.guess("rating", roles.conditions(taken))):
        likely = [answer_behind(roles, rating) or rating]
    elif MEASURES[score].y == "yes":
        answers = [name for name in roles.two_valued(taken) if hinted(name, "response")] or roles.two_valued(taken)
        # A proportion is mostly of correct trials; the others need the answer itself.
        likely = sorted(answers, key=lambda name: hinted(name, "accuracy") != (score == "proportion"))
    return {"column": likely[0] if likely else guess_outcome(roles, taken)} | picks


def answer_behind(roles: Roles, rating: str) -> str | None:
    """The yes or no, if `rating` only says how sure it was. A scale from "sure no" to "sure yes" implies it."""
    answers = [name for name in roles.two_valued([rating]) if hinted(name, "response") and not hinted(name, "accuracy")]
    rows = roles.data.head(SAMPLE)
    return answers[0] if answers and rows[answers[0]].groupby(rows[rating]).nunique().mean() > MOSTLY_BOTH else None


def complete_score(
    peers: Peers, roles: Roles, picks: Json, taken: Sequence[str | None], people: People
) -> tuple[Json, list[Question]]:
    """`picks` name at least the column. Where the table cannot be read so, they stay open and the fit says why."""
    data, column = roles.data, picks["column"]
    questions: list[Question] = []
    if picks.get("score", "proportion") == "proportion" and "trials" not in picks:
        picks = picks | {"trials": guess_trials(data, column)}
    picks = {"score": "proportion" if picks.get("trials") or _is_answer(roles, column) else "mean"} | picks
    if (kind := MEASURES[picks["score"]].x) and "against" not in picks:
        picks["against"] = _second_column(roles, kind, column, [*taken, column])
    if picks["score"] == "auc" and "confidence" not in picks and roles.columns[column].distinct == 2:
        sureness = (name for name in roles.conditions([*taken, column]) if hinted(name, "rating"))
        picks["confidence"] = next((name for name in sureness if answer_behind(roles, name) == column), None)
    if difference := picks.get("difference"):
        picks["difference"] = _ends(data, difference, picks.get("levels", {}))
    with suppress(InputError):
        if picks["score"] == "curve" and picks["against"]:
            picks, questions = _curve(peers, data, picks, people)
        elif picks["score"].startswith("circular") and "period" not in picks:
            questions = _ask_period(data[column])
        elif kind or MEASURES[picks["score"]].y == "yes":
            picks = _with_levels(data, picks)
    return picks, questions


def _is_answer(roles: Roles, name: str) -> bool:
    column = roles.columns[name]
    return column.distinct == 2 and (not column.numeric or bool(roles.data[name].dropna().isin([0, 1]).all()))


def _second_column(roles: Roles, kind: str, column: str, taken: Sequence[str | None]) -> str | None:
    """A stimulus of two kinds is the one that the responses follow most closely."""
    if kind == "number":
        return next(iter(roles.numbers("stimulus", taken)), None)
    if kind == "correct":
        return roles.guess("accuracy", roles.two_valued(taken))
    rows = roles.data.head(SAMPLE)
    answers = pd.Series(columns.factor(rows[column]).codes, rows.index)
    gaps = pd.Series({name: answers.groupby(rows[name]).mean().std() for name in roles.two_valued(taken)}).dropna()
    if len(named := gaps[[hinted(name, "stimulus") for name in gaps.index]]):
        gaps = named
    return gaps.idxmax() if len(gaps) else None


def _ends(data: pd.DataFrame, difference: Json, levels: Json) -> Json:
    """From the first level to the last."""
    name = difference["column"]
    found = columns.level_labels(data, name, levels.get(name, ()))
    free = [level for level in found if level not in map(words.label, (difference.get("a"), difference.get("b")))]
    given = {key: value for key, value in difference.items() if value is not None}
    return {"a": free[0], "b": free[-1]} | given if free else difference


def _with_levels(data: pd.DataFrame, picks: Json) -> Json:
    """The signal is the stimulus that draws more yeses or higher ratings: the order of the alphabet says nothing."""
    score = validated(fields_for(Score, picks), Score, "this score")
    source = columns.select(data, score.scored_columns)
    levels = columns.declared_levels(source, source.columns, picks.get("levels", {}))
    frame, settled, _ = usable_rows(source, score, (), levels)
    signal = settled.signal
    if MEASURES[score.score].x == "signal" and score.signal is None:
        y = read_trials(frame, settled, levels).y
        signal = words.label(pd.Series(y, frame.index).groupby(frame[score.against]).mean().idxmax())
    return picks | {"positive": settled.positive, "signal": signal}


def _curve(peers: Peers, data: pd.DataFrame, picks: Json, people: People) -> tuple[Json, list[Question]]:
    """As the psychometric model would choose, and with its question about the task."""
    own = picks.get("curve", {})
    peers.curve_choices(own)  # refuses what a score cannot take
    roles = {"stimulus": picks["against"], "response": picks["column"], "conditions": picks.get("by", [])}
    roles |= {"participant": people.participant, "numbered_within": list(people.numbered_within)}
    roles |= {key: picks[key] for key in ("positive", "trials") if key in picks}
    advice = peers.curves.suggest(data, **roles, **own)
    chosen = plain(advice.choices)
    if isinstance(standard := chosen["standard"], str):
        chosen["standard"] = float(data[standard].iloc[0]) if data[standard].nunique() == 1 else None
    headline = validated(chosen, peers.curves.spec, "the curve's choices").headline
    found = {"positive": chosen["positive"], "trials": chosen["trials"], "estimate": headline}
    questions = [
        Question(
            asked.code,
            asked.text,
            tuple(Answer(each.text, {"curve": own | dict(each.given)}) for each in asked.answers),
        )
        for asked in advice.questions
        if all(each.given and set(each.given) <= set(CURVE_CHOICES) for each in asked.answers)
    ]
    return found | picks | {"curve": {name: chosen[name] for name in CURVE_CHOICES}}, questions


def _ask_period(column: pd.Series) -> list[Question]:
    """Angles that span more than 180 can only be degrees of a whole circle."""
    values = pd.Series(columns.numbers(column))
    span = values.max() - values.min()
    answers = tuple(Answer(text, {"period": turn}) for text, turn in TURNS.items() if not span > ROUNDED * turn)
    return [Question("period", f"In what unit are the angles in {column.name}?", answers)] if len(answers) > 1 else []
