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
from psycore.models.psychometric.counts import successes
from psycore.numerics.arrays import Array
from psycore.tables import columns
from psycore.tables.hints import hinted
from psycore.tables.roles import FEW, SAMPLE, Roles

YES = ("true", "yes", "y", "correct", "hit", "seen", "present", "test", "long", "right", "same", "simultaneous")
MISTAKE = r"(?i)^(is[ _.]?)?(err(or)?|incorrect|wrong|miss(ed)?|fehler)$"
TOTAL = r"(?i)^(n(um\w*)?[ _.]?)?(trials|reps)$|^out[ _.]?of"
NEARLY_ALL = 0.9  # of a column that is not named as a total, which the counts must reach somewhere
MOST_TRIED = 12  # candidates for each role
BINS = 8  # of a stimulus, between which the responses are compared
RELATED = 5  # χ² per df, which chance passes once in 100,000 times
TIE = 1e-3  # the share of a χ² that decides between columns that say the same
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
        if stimulus in (response, trials):
            continue
        found = Measured(stimulus, response, trials)
        strength, total = _strength(data, found), bool(trials and _named_as_total(trials))
        if _is_plausible(roles, found, given, related=strength > RELATED):
            named = hinted(stimulus, "stimulus") + hinted(response, "response") + total
            ranked[found] = (strength > RELATED, named, total or not trials, round(strength, 6))
    if not ranked:
        raise InputError(
            "A psychometric curve needs a column of stimulus levels, and either one with two responses, or two that "
            "say how often a response was given (a count or a proportion) and in how many trials. Pick them. If each "
            "response has its own count, first add the two up in a step."
        )
    return max(ranked, key=ranked.__getitem__)


def positive(data: pd.DataFrame, found: Measured) -> str | None:
    """The answer that means yes, or that is no mistake; or else the one that the higher levels get."""
    answers = columns.level_labels(data, found.response, ())
    meanings = [answer.lower() for answer in answers]
    yes = [answer for answer, meaning in zip(answers, meanings, strict=True) if meaning in YES]
    if not yes and "1" in answers and "2" not in answers:
        yes = ["1"]
    if yes:
        others = [answer for answer in answers if answer not in yes]
        return others[0] if others and re.search(MISTAKE, found.response) else yes[0]
    frame = data[[found.stimulus, found.response]].dropna()
    if len(answers) != 2 or not columns.is_number(frame[found.stimulus]):
        return answers[-1] if answers else None
    first = columns.positions(frame[found.response], answers[:1]) == 0
    level = frame[found.stimulus].rank()
    return answers[0] if level[first].mean() > level[~first].mean() else answers[1]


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
        named = hinted(name, "condition") or (hinted(name, "standard") and name in roles.numeric)
        if named or (
            trials / curves >= LEAST_TRIALS and _is_factor(roles, name, people) and not _follows(roles, name, found)
        ):
            chosen.append(name)
    return chosen


def _stimuli(roles: Roles, taken: Sequence[str | None]) -> list[str]:
    """Response times are none: they follow a condition as closely as a response follows its stimulus."""
    numbers = roles.numbers("stimulus", taken)
    names = [name for name in numbers if hinted(name, "stimulus") or not hinted(name, "latency")]
    likely = [name for name in names if roles.columns[name].distinct > 2 and not hinted(name, "latency")]
    return (likely or names)[:MOST_TRIED]


def _responses(roles: Roles, given: Given, taken: Sequence[str | None]) -> Iterator[tuple[str, str | None]]:
    """Each with its column of trials, if it holds counts."""
    response, trials = (str(given[role]) if given.get(role) else None for role in ("response", "trials"))
    if not trials:
        named = [name for name in roles.responses(taken) if hinted(name, "response")]  # perhaps with timeouts
        yield from (
            (name, None) for name in ([response] if response else [*roles.two_valued(taken), *named][:MOST_TRIED])
        )
    if "trials" in given and not trials:
        return
    head = roles.data.head(SAMPLE)
    totals = [trials] if trials else [name for name in roles.numeric if name not in taken]
    totals = [name for name in totals if trials or _named_as_total(name) or roles.columns[name].distinct <= FEW]
    totals.sort(key=lambda name: not _named_as_total(name))
    counts = [response] if response else [name for name in roles.varying(taken) if not hinted(name, "stimulus")]
    for total in totals[:MOST_TRIED]:
        possible = (name for name in counts if name != total and name in roles.numeric)
        for name in possible:
            k, n = _counted(head, name, total)
            if len(k) and (trials or (k.max() > 1 and (_named_as_total(total) or any(k > NEARLY_ALL * n)))):
                yield name, total


def _is_plausible(roles: Roles, found: Measured, given: Given, related: bool) -> bool:
    """On a table that holds no curve, the best guess would give a PSE of age, or of the trial's number."""
    stimulus, response, trials = found
    counter = not given.get("stimulus") and hinted(stimulus, "bookkeeping") and not hinted(stimulus, "stimulus")
    if given.get("response") or hinted(response, "response"):
        return related or not counter
    if hinted(response, "condition"):
        return False
    if not related:
        return bool(trials) and not counter
    person = roles.participant
    return not person or person == response or roles.data.groupby(person, observed=True)[response].nunique().max() > 1


def _counted(data: pd.DataFrame, response: str, trials: str) -> tuple[Array, Array]:
    """k and n of the complete rows; none if the columns cannot be that."""
    frame = data[[response, trials]].dropna()
    try:
        return successes(frame[response], frame[trials])
    except InputError:
        return np.zeros(0), np.zeros(0)


def _named_as_total(name: str) -> bool:
    return hinted(name, "trials") or bool(re.search(TOTAL, name))


def _strength(data: pd.DataFrame, found: Measured) -> float:
    """χ² per df of the responses between bins of the stimulus: it finds a bell as well as a sigmoid."""
    frame = data[list(filter(None, found))].dropna()
    if len(frame) < 2 or not columns.is_number(frame[found.stimulus]):
        return 0
    if found.trials:
        k, n = _counted(frame, found.response, found.trials)
    else:
        k, n = (columns.factor(frame[found.response]).codes == 0).astype(float), np.ones(len(frame))
    level = columns.factor(frame[found.stimulus]).codes
    if not len(k) or (not found.trials and 0 < k.sum() < len(k) and _splits(level, k)):
        return 0  # no counts after all; or the right answer, not the observer's
    bins = level * BINS // (level.max() + 1)
    yes, total = np.bincount(bins, k), np.bincount(bins, n)
    rate, filled = k.sum() / max(n.sum(), 1), total > 0
    if not 0 < rate < 1 or filled.sum() < 2:
        return 0
    chi2 = np.sum((yes - rate * total)[filled] ** 2 / total[filled]) / (rate * (1 - rate))
    # Of hits, misses and the share of hits, which all say the same, the hits.
    rises = bool(found.trials) and np.arange(len(yes)) @ (yes - rate * total) > 0
    is_count = bool(found.trials) and np.array_equal(k, frame[found.response])
    preference = 2 * rises + is_count
    return float(chi2 / (filled.sum() - 1) * (1 + TIE * preference))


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
    """A name such as wave, order or position speaks against it only if its values count something."""
    sizes = roles.data[name].value_counts()
    sizes = sizes[sizes > 0]
    other = ["response", "rating"]
    if all(re.search(r"\d", str(value)) for value in sizes.index):
        other += ["bookkeeping", "occasion", "latency", "count", "trials"]
    balanced = roles.columns[name].gaps == 0 and sizes.min() >= sizes.max() / 2
    return balanced and not people.between(name) and not any(hinted(name, role) for role in other)
