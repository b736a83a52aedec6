"""The columns that name who answered and what was shown, judged by the table's structure and by the outcome.

No one sign is enough. Names are often unfamiliar; rows may have been sorted; and a stimulus level or a response
clusters the outcome as strongly as a participant does.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from psycore.numerics.arrays import Array, Index
from psycore.present import words
from psycore.tables import columns
from psycore.tables.hints import hinted

CLEAR = 0.001  # a p value that chance seldom gives, though dozens of columns are tried
FEWEST_PEOPLE = 5  # fewer labels are likelier to be conditions, unless they look like participants' codes
FEWEST_ITEMS = 6
FEWEST_NUMBERED_ITEMS = 8  # whole numbers up to 7 are mostly levels or ratings
UNEVEN = 0.6  # of the labels' counts, SD / mean. What an experimenter assigns is more even than what people answer
BINS = 10  # of a numeric predictor, when its effect is taken out of the outcome
GLANCE = 2000  # rows that are enough to tell a measurement from labels
NOT_PEOPLE = ("item", "condition", "stimulus", "bookkeeping", "occasion", "cohort", "trait", "outcome", "rating")
NOT_ITEMS = ("condition", "bookkeeping", "occasion", "cohort", "trait", "outcome", "rating", "response", "participant")


class Partition:
    """The rows of a table, sorted into groups by one column or by several."""

    def __init__(self, name: str, codes: Index, labels: Sequence[object] = ()) -> None:
        self.name, self.codes, self.labels = name, codes, labels
        self.sizes = np.bincount(codes)
        self.count = len(self.sizes)

    @classmethod
    def of(cls, column: pd.Series) -> "Partition":
        """Groups are numbered as they first appear, and gaps make a group of their own."""
        codes, labels = pd.factorize(column, use_na_sentinel=False)
        return cls(str(column.name), codes, labels)

    def __mul__(self, other: "Partition") -> "Partition":
        return Partition(self.name, pd.factorize(self.codes * other.count + other.codes)[0])

    @cached_property
    def runs(self) -> int:
        """Stretches of adjacent rows with one label."""
        return 1 + int(np.count_nonzero(np.diff(self.codes)))

    @cached_property
    def first_rows(self) -> Index:
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.codes), prepend=-1))

    @property
    def repeats(self) -> bool:
        """Whether there are rows to tell the groups' variance from that of single rows."""
        return len(self.codes) >= 1.2 * self.count

    @property
    def even(self) -> bool:
        return bool(self.sizes.std() < UNEVEN * self.sizes.mean())

    def determines(self, other: "Partition") -> bool:
        """Whether `other` is constant within each of these groups."""
        return other.count <= self.count and bool((other.codes[self.first_rows][self.codes] == other.codes).all())

    def means(self, values: Array) -> Array:
        return np.bincount(self.codes, values) / self.sizes

    def f_ratio(self, values: Array) -> float:
        """Variance between the groups over variance within them."""
        means = self.means(values)
        between = self.sizes @ (means - values.mean()) ** 2 / max(self.count - 1, 1)
        within = np.sum((values - means[self.codes]) ** 2) / max(len(values) - self.count, 1)
        return float(between / within) if within > 0 else np.inf if between > 0 else 0.0

    def clusters(self, values: Array) -> bool:
        return bool(fdtrc(self.count - 1, len(values) - self.count, self.f_ratio(values)) < CLEAR)

    @cached_property
    def stem(self) -> str:
        """What labels such as S01 and S02 share; empty for bare numbers, and "?" for labels that are not numbered."""
        found = [re.fullmatch(r"(\D*?)[\W_]*\d{1,4}(\.\w+)?", words.label(label)) for label in self.labels[:50]]
        stems = {match[1] for match in found if match}
        numbered = sum(map(bool, found)) >= 0.9 * len(found)
        return "?" if not numbered or len(stems) > 3 else min(stems, key=len)

    def named(self, *roles: str) -> bool:
        return any(hinted(text, role) for text in (self.name, self.stem) for role in roles)


class Groupings:
    """A table's columns of labels, and the outcome less what the design accounts for."""

    def __init__(self, data: pd.DataFrame, outcome: pd.Series | None = None, design: Iterable[str] = ()) -> None:
        self.design = list(design)
        self.outcome_name = None if outcome is None else outcome.name
        self.data = data.loc[:, ~data.columns.duplicated()]
        values = np.zeros(len(data)) if outcome is None else _scores(outcome)
        if (used := np.isfinite(values)).any() and not used.all():  # instructions and pauses are no trials
            self.data, values = self.data[used], values[used]
        self._partitions: dict[str, Partition] = {}
        self.residuals = np.nan_to_num(values)
        for name in self.design:
            levels = self._binned(name)
            self.residuals = self.residuals - levels.means(self.residuals)[levels.codes]

    def __getitem__(self, name: str) -> Partition:
        if name not in self._partitions:
            self._partitions[name] = Partition.of(self.data[name])
        return self._partitions[name]

    def crossing(self, names: Sequence[str]) -> Partition:
        first, *rest = (self[name] for name in names)
        for other in rest:
            first = first * other
        return first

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
        if column.named("participant") and not column.named("trait", "rating"):
            return True
        coded = self._numbered(column) or column.stem != "?" or self._initials(column)
        if column.count < (3 if coded else FEWEST_PEOPLE) or not column.repeats:
            return False
        together = column.runs == column.count
        if hinted(column.name, "source") or (together and hinted(column.name, "sitting")):
            return column.count >= FEWEST_PEOPLE
        if column.named(*NOT_PEOPLE) or self._is_quantity(column, self.residuals):
            return False
        if together or column.named("response"):
            return together
        enough = column.count >= FEWEST_PEOPLE and (column.even or not self._is_number(column))
        return enough and (column.clusters(self.residuals) or self._holds_a_predictor(column))

    def _likeness_to_people(self, column: Partition) -> tuple[int, int]:
        """A name counts for most, then rows that lie together. Of equals, the one with more labels."""
        signs = [
            (5, column.named("participant") or column.stem.lower() in ("s", "p")),
            (-3, column.named(*NOT_PEOPLE)),
            (-10, not column.repeats),
            (3, column.runs <= len(column.codes) / 2 and column.runs <= 8 * column.count),
            (1, column.runs == column.count),
            (1, column.clusters(self.residuals)),
            (1, column.even),
            (1, column.count >= FEWEST_PEOPLE),
        ]
        return sum(weight for weight, present in signs if present), column.count

    def _may_be_items(self, column: Partition, people: Partition | None, rest: Array) -> bool:
        named = column.named("item")
        fewest = FEWEST_NUMBERED_ITEMS if self._is_number(column) and not named else FEWEST_ITEMS
        if column.count < fewest or (column.named(*NOT_ITEMS) and not named):
            return False
        if people and people.determines(column):
            return self._holds_people(column, people)
        if people and people.repeats and column.determines(people):
            return False  # a file or a session of one participant
        if hinted(column.name, "item") and not (column.named("stimulus", *NOT_ITEMS) and self._is_number(column)):
            return True
        if self._is_quantity(column, rest) or (self._is_number(column) and not self._numbered(column)):
            return False
        if people and self._counts_trials(column, people) and not column.clusters(_rough(column, rest)):
            return False
        # Where a predictor is a property of the items, a pretest of their variance would cost false positives.
        if self._holds_a_predictor(column):
            return True
        assigned = column.even or column.count > 10 * FEWEST_ITEMS
        return assigned and (column.clusters(rest) or self._changes_an_effect(column, rest))

    def _holds_people(self, column: Partition, people: Partition) -> bool:
        """Classes, labs or pairs: they were assigned to conditions whole, or their members resemble each other."""
        members = Partition(column.name, column.codes[people.first_rows])
        if members.count > people.count / 2 or not members.even or self._is_quantity(column, self.residuals):
            return False
        return self._holds_a_predictor(column) or members.clusters(people.means(self.residuals))

    def _holds_a_predictor(self, column: Partition) -> bool:
        """Whether several of its labels lie within each level of a predictor."""
        return any(1 < self[name].count <= column.count / 2 and column.determines(self[name]) for name in self.design)

    def _changes_an_effect(self, column: Partition, rest: Array) -> bool:
        cells = (column * self._binned(name) for name in self.design)
        return any(each.repeats and each.clusters(rest) for each in cells)

    def _counts_trials(self, column: Partition, people: Partition) -> bool:
        """Trial and block numbers come in the same order for everybody."""
        order = np.argsort(people.codes, kind="stable")
        steps = np.diff(column.codes[order])[np.diff(people.codes[order]) == 0]
        return self._is_number(column) and len(steps) > 0 and np.mean(steps < 0) < 0.1

    def _is_quantity(self, column: Partition, values: Array) -> bool:
        """Numbers in steps of 50, or along which the outcome changes smoothly, measure something."""
        if not self._is_number(column) or (column.runs == column.count and self._numbered(column)):
            return False
        labels = np.nan_to_num(np.asarray(column.labels, float))
        means = column.means(values)[np.argsort(labels)]
        smooth = np.mean(np.diff(means) ** 2) < 0.5 * means.var()  # for labels in no order it is 2 × the variance
        return np.gcd.reduce(np.diff(labels).astype(np.int64)) > 1 or (smooth and column.clusters(values))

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
