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
USUAL = 0.05
FEWEST_PEOPLE = 5  # fewer labels are likelier to be conditions, unless they look like participants' codes
FEWEST_ITEMS = 6
FEWEST_NUMBERED_ITEMS = 8  # whole numbers up to 7 are mostly levels or ratings
MANY_WORDS = 10
UNEVEN = 0.6  # of the labels' counts, SD / mean. What an experimenter assigns is more even than what people answer
BINS = 10  # of a numeric predictor, when its effect is taken out of the outcome
GLANCE = 2000  # rows that are enough to tell a measurement from labels
NOT_PEOPLE = ("item", "condition", "stimulus", "occasion", "trait", "outcome", "rating")
SELDOM_PEOPLE = ("bookkeeping", "cohort", "response")  # but there are study_id, patient and ResponseId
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

    def clusters(self, values: Array, level: float = CLEAR) -> bool:
        return bool(fdtrc(self.count - 1, len(values) - self.count, self.f_ratio(values)) < level)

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
        together, enough = column.runs == column.count, column.count >= FEWEST_PEOPLE
        if hinted(column.name, "source") or (together and hinted(column.name, "sitting")):
            return enough
        if column.named(*NOT_PEOPLE) or self._is_quantity(column, self.residuals):
            return False
        if column.named(*SELDOM_PEOPLE):
            return enough and (together or named)
        plausible = enough and (column.even or not self._is_number(column))
        return together or (plausible and (column.clusters(self.residuals) or self._holds_a_predictor(column)))

    def _likeness_to_people(self, column: Partition) -> tuple[int, int]:
        """A name counts for most, then rows that lie together. Of equals, the one with more labels."""
        signs = [
            (5, column.named("participant") or column.stem.lower() in ("s", "p")),
            (-3, column.named(*NOT_PEOPLE, *SELDOM_PEOPLE)),
            (-10, not column.repeats),
            (3, column.runs <= len(column.codes) / 2 and column.runs <= 8 * column.count),
            (1, column.runs == column.count),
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
        if people and people.determines(column):
            return self._holds_people(column, people)
        if people and people.repeats and column.determines(people):
            return self._holds_a_predictor(column) and named  # else a file or a session of one participant
        if word_list or (named and not (number and column.named(*NOT_ITEMS))):
            return True
        if number and (column.named("stimulus") or not self._numbered(column) or self._is_quantity(column, rest)):
            return False
        nested = self._holds_a_predictor(column)
        if people and self._counts_trials(column, people):  # or items in a fixed order, if they differ one by one
            return column.clusters(_rough(column, rest), USUAL if nested else CLEAR)
        # Where a predictor is a property of the items, a pretest of their variance would cost false positives.
        assigned = column.even or column.count > 10 * FEWEST_ITEMS
        return nested or (assigned and (column.clusters(rest) or self._changes_an_effect(column, rest)))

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
        if not self._is_number(column):
            return False
        labels = np.nan_to_num(np.asarray(column.labels, float))
        means = column.means(values)[np.argsort(labels)]
        # For labels in no order the squared steps average twice the variance. Rows in order of the labels ask for more.
        smooth = np.mean(np.diff(means) ** 2) < (0.2 if column.runs == column.count else 0.5) * means.var()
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
