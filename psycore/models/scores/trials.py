"""Reading a score's columns as arrays, and settling the choices that were left open."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from msgspec.structs import replace

from psycore.core.choices import Levels
from psycore.core.errors import InputError
from psycore.core.results import Caution
from psycore.models.scores.measures import MEASURES
from psycore.models.scores.spec import Difference, Score
from psycore.numerics.arrays import Array, Index, Mask
from psycore.present import words
from psycore.tables import columns

S = TypeVar("S", bound=Score)
AFFIRMATIVE = re.compile(r"1|true|yes|y|correct|right|hit|richtig|ja", re.IGNORECASE)
AGAINST = {"number": "the predictor or stimulus", "correct": "the accuracy", "signal": "the stimulus"}


class ScoredTrials(NamedTuple):
    y: Array
    x: Array  # zeros, if the score has no `against`
    side: Index  # of a difference: 0 for a, and 1 for b. Zeros without one
    repeats: Array | None  # the trials that each row stands for, where rows are counts


def usable_rows(
    source: pd.DataFrame, score: S, keys: Sequence[str], levels: Levels
) -> tuple[pd.DataFrame, S, tuple[Caution, ...]]:
    """The rows that the score is made from, the score with its open choices settled, and the count of the others."""
    measure = MEASURES[score.score]
    if measure.x and not score.against:
        raise InputError(f"The score {score.score!r} needs `against`: the column with {AGAINST[measure.x]}.")
    score = replace(  # what does not apply is dropped, so that its gaps cost no trials
        score,
        against=score.against if measure.x else None,
        confidence=score.confidence if measure.y == "rating" else None,
        trials=score.trials if score.score in ("proportion", "curve") else None,
    )
    roles = [score.column, score.against, score.difference_column, *keys]
    if twice := [name for name in roles if name is not None and roles.count(name) > 1]:
        raise InputError(f"Column {twice[0]!r} has two roles. Give it only one.")
    frame = columns.select(source, [*keys, *score.scored_columns])
    if measure.x == "correct":  # a missed response has no time, yet it lowers the accuracy
        accuracy = frame[score.against]
        score = replace(score, positive=_level(accuracy, score.positive, levels, "positive", "correct"))
        times = np.where(_is(accuracy, score.positive), columns.numbers(frame[score.column]), 0)
        frame = frame.assign(**{score.column: times})
    frame, dropped = columns.complete_rows(frame)
    if score.difference:
        difference = _settled_difference(frame[score.difference.column], score.difference, levels)
        frame = frame[columns.positions(frame[difference.column], [difference.a, difference.b]) >= 0]
        score = replace(score, difference=difference)
    if (measure.y == "yes" and not score.trials) or score.confidence:
        default = "affirmative" if score.score == "proportion" else "last"
        score = replace(score, positive=_level(frame[score.column], score.positive, levels, "positive", default))
    if measure.x == "signal":
        score = replace(score, signal=_level(frame[score.against], score.signal, levels, "signal", "last"))
    return frame, score, dropped


def read_trials(frame: pd.DataFrame, score: Score, levels: Levels) -> ScoredTrials:
    """Of the rows and the settled score that `usable_rows` gave."""
    measure, column, repeats = MEASURES[score.score], frame[score.column], None
    if score.trials:
        y, repeats = columns.counts(column), columns.counts(frame[score.trials])
        if (y > repeats).any():
            raise InputError(f"Column {score.column!r} has counts above the number of trials in {score.trials!r}.")
    elif score.confidence:
        sureness = 1 + _order(frame[score.confidence], levels)
        y = np.where(_is(column, score.positive), sureness, -sureness)
    elif measure.y == "number":
        y = columns.numbers(column)
        if score.score == "cv" and (y < 0).any():
            raise InputError(f"A CV needs values from 0 up, but {score.column!r} has negative ones. Score the SD.")
    else:
        y = _order(column, levels) if measure.y == "rating" else _is(column, score.positive).astype(float)

    x = np.zeros(len(frame))
    if measure.x == "number":
        x = columns.numbers(frame[score.against])
    elif measure.x:
        x = _is(frame[score.against], score.signal if measure.x == "signal" else score.positive).astype(float)
    side = np.zeros(len(frame), np.intp)
    if score.difference:
        side = _is(frame[score.difference.column], score.difference.b).astype(np.intp)
    return ScoredTrials(y, x, side, repeats)


def _is(column: pd.Series, level: object) -> Mask:
    return columns.positions(column, [level]) == 0


def _order(column: pd.Series, levels: Levels) -> Array:
    """Each rating's place on its scale. Words have no order but the one that they are given."""
    order = levels.get(str(column.name))
    if order is None and not columns.is_number(column):
        raise InputError(f"The ratings in {column.name!r} are text. Mark the column as a factor, with its order.")
    return columns.factor(column, order or ()).codes.astype(float)


def _level(column: pd.Series, given: object, levels: Levels, choice: str, default: str) -> str:
    """The level that was `given`; else the last of two, or one that reads as yes if `default` asks for that."""
    found = [words.label(level) for level in columns.factor(column, levels.get(str(column.name), ())).levels]
    if given is not None:
        wanted = {words.label(given)}
        if isinstance(given, int | float) and given in (0, 1):  # 1 and True are one answer
            wanted = {str(int(given)), str(bool(given))}
        if match := [level for level in found if level in wanted]:
            return match[0]
        raise InputError(f"Column {column.name!r} has no value {given!r}. Its values are {words.listing(found)}.")
    affirmative = [level for level in found if AFFIRMATIVE.fullmatch(level)] if default != "last" else []
    if len(found) > 2 or (default == "correct" and not affirmative):
        raise InputError(
            f"Column {column.name!r} has the values {words.listing(found)}. "
            f"Say which one counts (`{choice}`), or drop the trials with a third value."
        )
    return (affirmative or found)[-1]


def _settled_difference(column: pd.Series, difference: Difference, levels: Levels) -> Difference:
    found = columns.factor(column, levels.get(difference.column, ())).levels
    if len(found) < 2 or (len(found) > 2 and None in (difference.a, difference.b)):
        raise InputError(
            f"A difference needs two levels of {difference.column!r}, which has {words.listing(found)}. "
            "Name them as `a` and `b`."
        )
    named = [None if end is None else _level(column, end, levels, "", "last") for end in (difference.a, difference.b)]
    free = (level for level in map(words.label, found) if level not in named)
    a, b = (next(free) if end is None else end for end in named)
    if a == b:
        raise InputError(f"A difference needs two levels of {difference.column!r}, but both are {a!r}.")
    return replace(difference, a=a, b=b)
