"""The rows that are analysed, as curves, participants and conditions."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from msgspec import structs

from psycore.core.errors import InputError
from psycore.core.results import Caution
from psycore.models.common.people import person_labels
from psycore.models.psychometric.counts import CurveTrials, Tally, read_trials, rows_of, settled
from psycore.models.psychometric.naming import Key, condition_of, participant_of
from psycore.models.psychometric.quantities import require_reachable
from psycore.models.psychometric.screening import Screening, screen
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Index, Mask
from psycore.present import words
from psycore.tables import columns

MOST_CONDITIONS = 30


@dataclass(frozen=True, eq=False)
class Experiment:
    """Arrays have an entry for each curve."""

    spec: CurveSpec  # settled
    source: pd.DataFrame
    frame: pd.DataFrame  # its complete rows, without those left out, and with one label for each person
    trials: CurveTrials
    tallies: list[Tally]
    cautions: tuple[Caution, ...]  # about the rows that are not here

    @cached_property
    def screening(self) -> Screening:
        return screen(self.tallies, self.spec)

    @cached_property
    def condition(self) -> Index:
        return np.array([counts.condition for counts in self.tallies])

    @cached_property
    def conditions(self) -> list[Key]:
        """Those that occur, in the order of their levels."""
        first = np.unique(self.condition, return_index=True)[1]
        return [condition_of(self.tallies[place], self.spec) for place in first]

    @cached_property
    def participants(self) -> list[object]:
        return [participant_of(counts, self.spec) for counts in self.tallies]

    @cached_property
    def person(self) -> Index:
        return pd.factorize(pd.Series(self.participants, dtype=object), use_na_sentinel=False)[0]

    @property
    def has_group(self) -> bool:
        """Whether there are several observers, in few enough conditions to compare."""
        return self.person.max() > 0 and len(self.conditions) <= MOST_CONDITIONS

    def choosing(self, **choices: object) -> "Experiment":
        """The same curves under other choices, of those that do not change how the rows are read."""
        spec = structs.replace(self.spec, **choices)
        log = spec.axis == "log" or spec.sigmoid == "weibull"
        tallies = self.tallies if log == self.tallies[0].axis.log else [each.on_axis(log) for each in self.tallies]
        return replace(self, spec=spec, tallies=tallies)

    def doing_the_task(self, include_marked: bool = False) -> Mask:
        unmarked = np.array([include_marked or not reason for reason in self.screening.reasons])
        return unmarked & np.array([len(counts.x) > 0 for counts in self.tallies])

    def varies_within(self, column: str) -> bool:
        """Whether any participant has several values of it."""
        person, values = self.person[self.trials.curve], pd.factorize(self.frame[column])[0]
        one = np.empty(person.max() + 1, values.dtype)
        one[person] = values
        return bool((one[person] != values).any())


def read_experiment(data: pd.DataFrame, spec: CurveSpec) -> Experiment:
    source = columns.select(data, spec.columns)
    frame, cautions = columns.complete_rows(source)
    if spec.participant and spec.numbered_within:
        frame = frame.assign(**{spec.participant: person_labels(frame, spec.participant, spec.numbered_within)})
    if (out := rows_of(frame, spec.leave_out, spec)).all():
        raise InputError("Every participant is left out. Bring at least one back.")
    if out.any():
        cautions += (Caution("left_out", f"Left out by choice: {words.count(int(out.sum()), 'row')}."),)
        frame = frame[~out]
    spec = settled(spec, frame)
    if spec.proportion is not None:
        require_reachable(spec, spec.proportion)
    return Experiment(spec, source, frame, *read_trials(frame, spec), cautions)
