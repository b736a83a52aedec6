"""The columns that name who answered and what was shown, judged by the table's structure and by the outcome.

No one sign is enough. Names are often unfamiliar; rows may have been sorted; and a stimulus level or a response
clusters the outcome as strongly as a participant does.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from psycore.numerics.arrays import Array
from psycore.tables import columns
from psycore.tables.hints import hinted
from psycore.tables.partition import CLEAR, Partition

LIKELY = 0.05  # a p value for what the design already suggests
FEWEST_PEOPLE = 5  # fewer labels are likelier to be conditions, unless they look like participants' codes
FEWEST_ITEMS = 6
FEWEST_NUMBERED_ITEMS = 8  # whole numbers up to 7 are mostly levels or ratings
MANY_WORDS = 10
MOST_CONDITIONS = 4  # levels of a usual factor
BINS = 10  # of a numeric predictor, when its effect is taken out of the outcome
GLANCE = 2000  # rows that are enough to tell a measurement from labels
NOT_PEOPLE = ("item", "condition", "stimulus", "occasion", "trait", "outcome", "rating")
SELDOM_PEOPLE = ("bookkeeping", "cohort", "response")  # but there are study_id, patient and ResponseId
NOT_ITEMS = ("condition", "bookkeeping", "occasion", "cohort", "trait", "outcome", "rating", "response", "participant")


class Groupings:
    """A table's columns of labels, and the outcome less what the design accounts for."""

    def __init__(self, data: pd.DataFrame, outcome: pd.Series | None = None, design: Iterable[str] = ()) -> None:
        self.design = list(design)
        self.outcome_name = None if outcome is None else outcome.name
        self.data = data.loc[:, ~data.columns.duplicated()]
        values = np.zeros(len(data)) if outcome is None else _scores(outcome)
        used = np.isfinite(values) & self.data[self.design].notna().all(axis=1).to_numpy()
        if used.any() and not used.all():  # instructions and pauses are no trials
            self.data, values = self.data[used], values[used]
        self._partitions: dict[str | tuple[str, ...], Partition] = {}
        self.scores = self.residuals = np.nan_to_num(values)
        for name in self.design:
            levels = self._binned(name)
            self.residuals = self.residuals - levels.means(self.residuals)[levels.codes]

    def __getitem__(self, name: str) -> Partition:
        if name not in self._partitions:
            self._partitions[name] = Partition.of(self.data[name])
        return self._partitions[name]

    def crossing(self, names: Sequence[str]) -> Partition:
        if len(names) < 2:
            return self[names[0]] if names else Partition("", np.zeros(len(self.data), np.intp))
        if (key := tuple(names)) not in self._partitions:
            self._partitions[key] = self.crossing(names[:-1]) * self[names[-1]]
        return self._partitions[key]

    @cached_property
    def labelled(self) -> list[Partition]:
        """The columns that vary and could hold labels: text, or whole numbers."""
        names = [name for name, column in self.data.items() if name != self.outcome_name and _may_be_labels(column)]
        return [self[name] for name in names if self[name].count > 1]

    def participant(self, but: Sequence[str] = ()) -> str | None:
        free = [column for column in self.labelled if column.name not in (*self.design, *but)]
        likely = [column for column in free if self._may_be_people(column)]
        return max(likely, key=self._likeness_to_people).name if likely else None

    def items(self, people: Partition | None) -> list[str]:
        """What else was sampled: words or pictures, or the classes that the participants came in."""
        free = [column for column in self.labelled if column.name not in self.design and column.repeats]
        rest = self.residuals - people.means(self.residuals)[people.codes] if people and people.repeats else None
        found: list[Partition] = []
        for column in sorted(free, key=lambda column: (not column.named("item"), -column.count)):
            # A property of the items, such as their length, adds nothing to them. Nor does a second name for them.
            if any(other.determines(column) or column.determines(other) for other in found):
                continue
            if self._may_be_items(column, people, self.residuals if rest is None else rest):
                found.append(column)
        return [column.name for column in found[:2]]

    def _may_be_people(self, column: Partition) -> bool:
        named = column.named("participant")
        if named and not column.named(*NOT_PEOPLE, *SELDOM_PEOPLE):
            return True
        coded = self._numbered(column) or column.stem != "?" or self._initials(column)
        if column.count < (3 if coded else FEWEST_PEOPLE) or not column.repeats:
            return False
        together = column.together or self._together_in_cohorts(column)
        enough = column.count >= FEWEST_PEOPLE
        if hinted(column.name, "source") or (together and hinted(column.name, "sitting")):
            return enough
        if column.named(*NOT_PEOPLE) or self._is_smooth(column, self.residuals) or self._names_cells(column, []):
            return False
        if column.named(*SELDOM_PEOPLE):
            return enough and (together or named)
        plausible = enough and (column.even or not self._is_number(column))
        if self._in_steps(column):  # 100, 200, 300 are mostly a stimulus
            together, plausible = False, plausible and column.in_stretches
        return together or (plausible and (column.clusters(self.residuals) or self._holds_a_predictor(column)))

    def _together_in_cohorts(self, column: Partition) -> bool:
        """As with participants 1 to 4 of one experiment, and then 1 to 4 of the next."""
        cohorts = (other for other in self.labelled if other.named("cohort") and other.together)
        return column.in_stretches and any((column * other).together for other in cohorts)

    def _likeness_to_people(self, column: Partition) -> tuple[int, int]:
        """A name counts for most, then rows that lie together. Of equals, the one with more labels."""
        signs = [
            (5, column.named("participant") or column.stem.lower() in ("s", "p")),
            (-3, column.named(*NOT_PEOPLE, *SELDOM_PEOPLE)),
            (-10, not column.repeats),
            (3, column.in_stretches),
            (1, column.together),
            (1, column.clusters(self.residuals)),
            (1, column.even),
            (1, column.count >= FEWEST_PEOPLE),
        ]
        return sum(weight for weight, present in signs if present), column.count

    def _may_be_items(self, column: Partition, people: Partition | None, rest: Array) -> bool:
        named, number = hinted(column.name, "item"), self._is_number(column)
        if column.count < (FEWEST_NUMBERED_ITEMS if number and not named else FEWEST_ITEMS):
            return False
        # Nobody has a dozen conditions called cat, dog, …, whatever the column is called.
        word_list = not number and column.count >= MANY_WORDS and column.even and not column.named("occasion")
        word_list &= column.stem == "?" or not column.named("bookkeeping")
        if column.named(*NOT_ITEMS) and not (named or word_list):
            return False
        if self._names_cells(column, [] if named else self.labelled):
            return False
        if people and people.determines(column):
            return self._holds_people(column, people)
        if people and people.repeats and column.determines(people):
            return self._holds_a_predictor(column) and named  # else a file or a session of one participant
        if word_list or (named and not (number and column.named(*NOT_ITEMS))):
            return True
        if number and (column.named("stimulus") or not self._numbered(column) or self._is_smooth(column, rest)):
            return False
        nested = self._holds_a_predictor(column)
        if people and self._counts_trials(column, people):  # or items in a fixed order, if they differ one by one
            return column.clusters(_rough(column, rest), LIKELY if nested else CLEAR)
        # Where a predictor is a property of the items, a pretest of their variance would cost false positives.
        assigned = column.even or column.count > 10 * FEWEST_ITEMS
        return nested or (assigned and (column.clusters(rest) or self._changes_an_effect(column, rest)))

    def _holds_people(self, column: Partition, people: Partition) -> bool:
        """Classes, labs or pairs: they were assigned to conditions whole, or their members resemble each other."""
        members = Partition(column.name, column.codes[people.first_rows])
        if members.count > people.count / 2 or not members.even or self._is_smooth(column, self.residuals):
            return False
        return self._holds_a_predictor(column) or members.clusters(people.means(self.residuals))

    def _holds_a_predictor(self, column: Partition) -> bool:
        """Whether several of its labels lie within each level of a predictor."""
        return any(1 < self[name].count <= column.count / 2 and column.determines(self[name]) for name in self.design)

    def _names_cells(self, column: Partition, others: list[Partition]) -> bool:
        """Whether it only spells out the cells of the design's factors and of `others`, as a trigger code does."""
        factors = [name for name in self.design if not self._is_number(self[name]) or self[name].count <= MANY_WORDS]
        factors += [other.name for other in others if other.count <= MOST_CONDITIONS]
        parts = [name for name in dict.fromkeys(factors) if column.determines(self[name])]
        return self.crossing(parts).count == column.count

    def _changes_an_effect(self, column: Partition, rest: Array) -> bool:
        cells = (column * self._binned(name) for name in self.design)
        return any(each.repeats and each.clusters(rest) for each in cells)

    def _counts_trials(self, column: Partition, people: Partition) -> bool:
        """Trial and block numbers come in the same order for everybody."""
        order = np.argsort(people.codes, kind="stable")
        steps = np.diff(column.codes[order])[np.diff(people.codes[order]) == 0]
        return self._is_number(column) and len(steps) > 0 and np.mean(steps < 0) < 0.1

    def _in_steps(self, column: Partition) -> bool:
        steps = np.diff(np.nan_to_num(np.asarray(column.labels, float))) if self._is_number(column) else np.ones(1)
        return bool(np.gcd.reduce(np.fmod(steps, 2.0**53).astype(np.int64)) > 1)

    def _is_smooth(self, column: Partition, values: Array) -> bool:
        """Numbers along which the outcome changes smoothly measure something."""
        if not self._is_number(column):
            return False
        labels = np.nan_to_num(np.asarray(column.labels, float))
        means = column.means(values)[np.argsort(labels)]
        # For labels in no order the squared steps average twice the variance. Likely participants ask for more proof.
        numbered_in_order = column.together and self._numbered(column)
        smooth = np.mean(np.diff(means) ** 2) < (0.2 if numbered_in_order else 0.5) * means.var()
        return smooth and column.clusters(values)

    def _is_number(self, column: Partition) -> bool:
        return columns.is_number(self.data[column.name])

    def _numbered(self, column: Partition) -> bool:
        """Mostly consecutive, as 1, 2, 4, 5 or 101, 102, 201, 202 are."""
        return self._is_number(column) and np.mean(np.diff(np.sort(np.asarray(column.labels, float))) == 1) >= 0.5

    def _initials(self, column: Partition) -> bool:
        return all(re.fullmatch(r"[A-Z]{2,3}", str(label)) for label in column.labels[:FEWEST_PEOPLE])

    def _binned(self, name: str) -> Partition:
        column = self.data[name]
        if not columns.is_number(column) or column.head(GLANCE).nunique() <= 2 * BINS:
            return self[name]
        return Partition.of(pd.qcut(column, BINS, labels=False, duplicates="drop"))


def _may_be_labels(column: pd.Series) -> bool:
    glance = column.iloc[:: max(len(column) // GLANCE, 1)]
    if glance.isna().mean() > 0.5:
        return False
    if columns.is_number(column):
        return bool((glance.dropna() % 1 == 0).all()) or hinted(str(column.name), "participant")
    return column.dtype != object or all(np.isscalar(cell) for cell in glance.dropna())


def _scores(outcome: pd.Series) -> Array:
    """The outcome as numbers, without the extremes that would drown the differences between groups."""
    if not columns.is_number(outcome):
        codes = columns.factor(outcome).codes
        return np.where(codes < 0, np.nan, codes)
    values = outcome.to_numpy(float, na_value=np.nan)
    finite = values[np.isfinite(values)]
    lowest, highest = np.quantile(finite, [0.01, 0.99]) if len(finite) else (0, 0)
    return np.clip(values, lowest, highest) if lowest < highest else values


def _rough(column: Partition, values: Array) -> Array:
    """Less what practice and fatigue could explain: a smooth course over a counter."""
    place = np.log1p(np.arange(column.count))
    course = np.polynomial.Polynomial.fit(place, column.means(values), 3, w=np.sqrt(column.sizes))
    return values - course(place)[column.codes]
