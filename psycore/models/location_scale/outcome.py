"""Whether an outcome has a spread of its own. That of answers, ratings and counts follows from their mean."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.core.results import Caution
from psycore.models.common.outcomes import (
    MOST_POINTS,
    NO_OUTCOME,
    guess_failures,
    guess_kind,
    guess_outcome,
    guess_trials,
    is_whole,
)
from psycore.models.common.people import People
from psycore.numerics.arrays import Array, Index
from psycore.tables import columns
from psycore.tables.hints import hinted
from psycore.tables.roles import FEW, Roles

NEEDS = "This model needs a measurement from each trial, such as a reaction time or a reproduced duration"
ELSEWHERE = "The Regression page takes answers, ratings and counts."
FEWEST_TIES = 4  # fewer trials than this may agree by chance


def guess_measurement(table: Roles, people: People, taken: list[str]) -> str:
    found = {name for name in table.numbers("outcome", taken) if _may_be_measured(table, people, name)}
    if not found:
        raise InputError(f"{NEEDS}, but no column seems to hold one. Pick the outcome if there is one. {ELSEWHERE}")
    return guess_outcome(table, [name for name in table.columns if name not in found])


def _may_be_measured(table: Roles, people: People, name: str) -> bool:
    data, values = table.data, people.table[name]
    counted = guess_kind(data[name]) == "count" or guess_trials(data, name) or guess_failures(data, name)
    of_the_person = people.repeated and people.table.crossing(people.columns).determines(values)
    if counted or of_the_person or table.columns[name].distinct <= FEW:
        return False
    if hinted(name, "outcome"):
        return True
    balanced = values.even and len(values.codes) >= FEWEST_TIES * values.count
    answered = hinted(name, "stimulus") and table.guess("response", table.varying([name]))
    numbered = is_whole(data[name]) and table.guess("outcome", table.varying([name]))  # beside the real outcome
    return not (balanced or answered or numbered or any(hinted(name, role) for role in NO_OUTCOME))


def check_graded(column: pd.Series) -> None:
    if guess_kind(column) == "two_answers" and columns.is_number(column):
        raise InputError(f"{NEEDS}, but {column.name!r} has two values, so its mean settles its spread. {ELSEWHERE}")


def heaped(outcome: Array, people: Index) -> bool:
    """Whether there are few values, or someone gave one value on most trials. Student's t then shrinks onto it."""
    values, distinct = pd.factorize(outcome)
    cells, counts = np.unique(people * len(distinct) + values, return_counts=True)
    most = (counts >= FEWEST_TIES) & (2 * counts > np.bincount(people)[cells // len(distinct)])
    return len(distinct) <= MOST_POINTS or bool(most.any())


def doubts(column: pd.Series, is_heaped: bool) -> Iterator[Caution]:
    name = repr(column.name)
    if guess_kind(column) == "count":
        cause = f"{name} looks like a count, whose spread grows with its mean."
    elif is_heaped:
        cause = f"Many trials have the very same {name}, as on a rating scale, whose ends leave little room to vary."
    else:
        return
    yield Caution("no_measurement", f"{cause} A difference in spread may then be only one in the mean. {ELSEWHERE}")
