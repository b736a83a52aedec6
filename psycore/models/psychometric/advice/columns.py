"""Which columns hold the stimulus, the responses and the conditions. Names propose, and the data decide."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.core.advice import Given
from psycore.core.errors import InputError
from psycore.models.common.people import People
from psycore.numerics.arrays import Array
from psycore.tables import columns
from psycore.tables.roles import SAMPLE, Roles

YES = ("1", "true", "yes", "y", "correct", "hit", "seen", "present", "test", "long", "right", "same", "simultaneous")
MOST_TRIED = 12  # candidates for each role
BINS = 8  # of a stimulus, between which the responses are compared
RELATED = 5  # χ² per df, which chance passes once in 100,000 times
MOST_FACTORS = 3
MOST_CELLS = 12
LEAST_LEVELS = 3  # that a column must leave in a typical curve
LEAST_TRIALS = 40  # in a typical curve, for a column to split it although its name does not say "condition"


class Measured(NamedTuple):
    stimulus: str
    response: str
    trials: str | None


def measured(roles: Roles, given: Given, others: Sequence[str | None]) -> Measured:
    """The response and the stimulus that it follows most closely, of those whose names fit best."""
    if all(given.get(role) for role in Measured._fields[:2]) and "trials" in given:
        return Measured(*(given[role] for role in Measured._fields))  # type: ignore[arg-type]
    data = roles.data.iloc[:: max(len(roles.data) // SAMPLE, 1)]
    taken = [*others, *(str(given[role]) for role in Measured._fields if given.get(role))]
    stimuli = [str(given["stimulus"])] if given.get("stimulus") else _stimuli(roles, taken)
    ranked = {}
    for (response, trials), stimulus in itertools.product(_responses(roles, given, taken), stimuli):
        if stimulus not in (response, trials):
            strength = _strength(data, Measured(stimulus, response, trials))
            named = roles.hinted(stimulus, "stimulus") + roles.hinted(response, "response") + bool(trials)
            ranked[Measured(stimulus, response, trials)] = (strength > RELATED, named, round(strength, 6))
    if not ranked:
        raise InputError(
            "A psychometric curve needs a column of stimulus levels, and either one with two responses or two with "
            "counts: how often a response was given, and in how many trials. Pick them, or load another table."
        )
    return max(ranked, key=ranked.__getitem__)


def positive(data: pd.DataFrame, response: str) -> str | None:
    answers = columns.level_labels(data, response, ())
    return next((answer for answer in answers if answer.lower() in YES), answers[-1] if answers else None)


def conditions(roles: Roles, found: Measured, people: People) -> list[str]:
    """Those that are named so; and others that cross the participants and the stimulus as a design's factors do."""
    data, table = roles.data, people.table
    chosen: list[str] = []
    trials = columns.numbers(data[found.trials]).sum() if found.trials else len(data)
    files = ["file"] if people.participant else []
    for name in roles.conditions([*found, *people.columns, *people.items, *files]):
        cells = table.crossing([*chosen, name]).count
        if len(chosen) == MOST_FACTORS or (chosen and cells > MOST_CELLS):
            continue
        if chosen and cells != table.crossing(chosen).count * roles.columns[name].distinct:
            continue  # it repeats another, or is nested in it
        curves = table.crossing([*people.columns, *chosen, name]).count
        if table.crossing([*people.columns, *chosen, name, found.stimulus]).count < LEAST_LEVELS * curves:
            continue
        if roles.hinted(name, "condition") or (
            trials / curves >= LEAST_TRIALS and _is_factor(roles, name, people) and not _follows(roles, name, found)
        ):
            chosen.append(name)
    return chosen


def _stimuli(roles: Roles, taken: Sequence[str | None]) -> list[str]:
    names = roles.numbers("stimulus", taken)
    likely = [name for name in names if roles.columns[name].distinct > 2 and not roles.hinted(name, "latency")]
    return (likely or names)[:MOST_TRIED]


def _responses(roles: Roles, given: Given, taken: Sequence[str | None]) -> Iterator[tuple[str, str | None]]:
    """Each with its column of trials, if it holds counts."""
    response, trials = (str(given[role]) if given.get(role) else None for role in ("response", "trials"))
    if not trials:
        named = [name for name in roles.responses(taken) if roles.hinted(name, "response")]  # perhaps with timeouts
        yield from (
            (name, None) for name in ([response] if response else [*roles.two_valued(taken), *named][:MOST_TRIED])
        )
    if "trials" in given and not trials:
        return
    whole = {name: values for name in roles.numeric if (values := _whole(roles, name)) is not None}
    totals = [trials] if trials else [name for name in whole if name not in taken and _may_be_total(roles, name)]
    counts = [response] if response else [name for name in roles.varying(taken) if not roles.hinted(name, "stimulus")]
    for name, total in itertools.product(counts, totals[:MOST_TRIED]):
        possible = name != total and name in whole and total in whole and not (whole[name] > whole[total]).any()
        if possible and (trials or np.nanmax(whole[name]) > 1):
            yield name, total


def _whole(roles: Roles, name: str) -> Array | None:
    values = roles.data[name].head(SAMPLE).to_numpy(float, na_value=np.nan)
    known = values[~np.isnan(values)]
    return values if len(known) and (known >= 0).all() and (known == np.round(known)).all() else None


def _may_be_total(roles: Roles, name: str) -> bool:
    return roles.hinted(name, "trials") or bool(re.search(r"(?i)^(num\w*[ _.]?)?trials$|^reps$|^out[ _.]?of$", name))


def _strength(data: pd.DataFrame, found: Measured) -> float:
    """χ² per df of the responses between bins of the stimulus: it finds a bell as well as a sigmoid."""
    frame = data[list(filter(None, found))].dropna()
    if len(frame) < 2 or not columns.is_number(frame[found.stimulus]):
        return 0
    if found.trials:
        k, n = (frame[name].to_numpy(float) for name in (found.response, found.trials))
    else:
        k, n = (columns.factor(frame[found.response]).codes == 0).astype(float), np.ones(len(frame))
    level = columns.factor(frame[found.stimulus]).codes
    if not found.trials and 0 < k.sum() < len(k) and _splits(level, k):
        return 0  # the right answer, not the observer's
    bins = level * BINS // (level.max() + 1)
    yes, total = np.bincount(bins, k), np.bincount(bins, n)
    rate, filled = k.sum() / max(n.sum(), 1), total > 0
    if not 0 < rate < 1 or filled.sum() < 2:
        return 0
    chi2 = np.sum((yes - rate * total)[filled] ** 2 / total[filled]) / (rate * (1 - rate))
    rises = bool(found.trials) and np.arange(len(yes)) @ (yes - rate * total) > 0  # of hits and misses, the hits
    return float(chi2 / (filled.sum() - 1) * (1.001 if rises else 1))


def _splits(level: Array, k: Array) -> bool:
    first, second = level[k == 0], level[k == 1]
    return bool(first.max() < second.min() or second.max() < first.min())


def _follows(roles: Roles, name: str, found: Measured) -> bool:
    """Whether the stimulus and the response settle a column, as they do the side of the stimulus or its accuracy."""
    known = [found.stimulus] if found.trials else [found.stimulus, found.response]
    frame = roles.data[[*known, name]].head(SAMPLE).dropna()
    cells = len(frame.drop_duplicates(known))
    return cells <= len(frame) / 2 and len(frame.drop_duplicates()) == cells


def _is_factor(roles: Roles, name: str, people: People) -> bool:
    other = ("bookkeeping", "response", "occasion", "rating", "latency", "count", "trait", "trials", "standard")
    sizes = roles.data[name].value_counts()
    balanced = roles.columns[name].gaps == 0 and sizes[sizes > 0].min() >= sizes.max() / 2
    return balanced and not people.between(name) and not any(roles.hinted(name, role) for role in other)
