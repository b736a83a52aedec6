"""Which column is the outcome, where the user has not said."""

import pandas as pd

from psycore.core.errors import InputError
from psycore.tables import columns
from psycore.tables.hints import hinted
from psycore.tables.roles import Roles

MOST_POINTS = 11  # of a rating scale, as in 0 to 10
NO_OUTCOME = ("bookkeeping", "occasion", "trait", "cohort", "condition", "item", "participant", "trials", "standard")


def guess_outcome(roles: Roles, but: list[str]) -> str:
    """By name, and else the column with the most values, since measurements vary more than conditions do."""

    def likeness(name: str) -> tuple[int, ...]:
        column = roles.columns[name]
        planned = any(hinted(name, role) for role in NO_OUTCOME)
        measured = column.numeric and hinted(name, "outcome") and not planned
        answered = any(hinted(name, role) for role in ("outcome", "response", "rating", "count"))
        return (
            column.gaps <= len(roles.data) * 0.6,
            measured,
            answered and not planned and not in_words(name),
            not planned,
            not in_words(name),
            not hinted(name, "stimulus"),
            not name.lower().startswith(("log", "std", "z_")),
            column.distinct,
        )

    def in_words(name: str) -> bool:
        """Such a rating is the last resort: valence or arousal in words is likelier to be a condition."""
        return not roles.columns[name].numeric and roles.columns[name].distinct > 2

    usable = [
        name
        for name in roles.varying(but)
        if not in_words(name) or (hinted(name, "rating") and roles.columns[name].distinct <= MOST_POINTS)
    ]
    if not usable:
        raise InputError("No column can be an outcome: it must hold numbers that vary, or two kinds of answer.")
    return max(reversed(usable), key=likeness)  # outcomes are written after the conditions


def guess_trials(data: pd.DataFrame, outcome: str) -> str | None:
    """The column that says out of how many trials the outcome was counted."""
    if any(hinted(outcome, role) for role in ("latency", "rating")):
        return None
    for name in data.columns:
        if any(hinted(name, role) for role in ("outcome", "stimulus", "occasion")):  # total_score, total_time
            continue
        if name != outcome and hinted(name, "trials") and is_whole(data[name]) and is_whole(data[outcome]):
            hits, trials = data[outcome], data[name]
            if hits.min() >= 0 and hits.max() > 1 and not (hits > trials).any():
                return str(name)
    return None


def is_whole(column: pd.Series) -> bool:
    return columns.is_number(column) and bool((column.dropna() % 1 == 0).all())
