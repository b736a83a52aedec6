"""Participants who do not seem to do the task, with the choices that would leave them out or flip their responses."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from psycore.core.results import Caution
from psycore.models.psychometric.experiment import Experiment
from psycore.models.psychometric.naming import CurveNames
from psycore.models.psychometric.screening import REASONS
from psycore.models.psychometric.spec import Who
from psycore.present import words


class Mark(NamedTuple):
    who: Who  # as `leave_out` and `flip` take it
    reason: str  # a key of REASONS


def marks(experiment: Experiment) -> list[Mark]:
    """One for a participant whose curves are all marked alike; otherwise one for each marked curve."""
    reasons, person, found = np.array(experiment.screening.reasons), experiment.person, []
    for code in np.unique(person[reasons != ""]):
        own = np.flatnonzero(person == code)
        if len(set(reasons[own])) == 1:
            found.append(Mark(words.label(experiment.participants[own[0]]), str(reasons[own[0]])))
            continue
        for place in own[reasons[own] != ""]:
            key = map(words.label, experiment.tallies[place].key)
            found.append(Mark(dict(zip(experiment.spec.by, key, strict=True)), str(reasons[place])))
    return found


def cautions_about(found: list[Mark], names: CurveNames, left_out: bool) -> Iterator[Caution]:
    for reason, meaning in REASONS.items():
        if who := [names.who(mark.who) for mark in found if mark.reason == reason]:
            fate = "Not in the group result" if left_out else "Marked"
            remedy = "Flip the responses if they were, or else leave them out" if reason == "reversed" else ""
            remedy = remedy or ("Say so when you report it" if left_out else "Consider leaving them out")
            yield Caution("marked", f"{fate} ({names.listing(who)}): {meaning}. {remedy}.")
