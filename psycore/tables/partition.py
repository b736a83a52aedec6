"""The rows of a table, sorted into groups."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype
from scipy.special import fdtrc

from psycore.numerics.arrays import Array, Index
from psycore.present import words
from psycore.tables.hints import hinted

CLEAR = 0.001  # a p value that chance seldom gives, though dozens of columns are tried
LIKELY = 0.05  # a p value for what the design already suggests
MOST_STRETCHES = 8
UNEVEN = 0.6  # of the labels' counts, SD / mean. What an experimenter assigns is more even than what people answer
BALANCED = 0.1
MANY_ANSWERS = 60
REPEATED = 1.2  # rows a group, on average
NOT_ZERO = 1e-9  # keeps a share defined where each group has one row


class Partition:
    """By one column, or by several: `a * b` is the partition by both."""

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

    @property
    def together(self) -> bool:
        return self.runs == self.count

    @property
    def in_stretches(self) -> bool:
        """Together, or so within each of a few conditions by which the table was sorted."""
        return self.runs <= min(len(self.codes) / 2, MOST_STRETCHES * self.count)

    @cached_property
    def first_rows(self) -> Index:
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.codes), prepend=-1))

    @property
    def repeats(self) -> bool:
        """Whether there are rows to tell the groups' variance from that of single rows."""
        return len(self.codes) >= REPEATED * self.count

    @property
    def even(self) -> bool:
        return bool(self.sizes.std() < UNEVEN * self.sizes.mean())

    @property
    def assigned(self) -> bool:
        """Even, or with more labels than answers have."""
        return self.even or self.count > MANY_ANSWERS

    @property
    def balanced(self) -> bool:
        """Far more even than chance would leave the groups, whose sizes would then vary as much as their mean."""
        return bool(self.sizes.var() < BALANCED * self.sizes.mean())

    def determines(self, other: "Partition") -> bool:
        """Whether `other` is constant within each of these groups."""
        return other.count <= self.count and bool((other.codes[self.first_rows][self.codes] == other.codes).all())

    def of_groups(self, finer: "Partition") -> "Partition":
        """The groups of `finer`, which determines this one, sorted into these groups."""
        return Partition(self.name, self.codes[finer.first_rows])

    def without(self, values: Array) -> Array:
        """The values less their group's mean."""
        return values - self.means(values)[self.codes]

    def means(self, values: Array) -> Array:
        return np.bincount(self.codes, values) / self.sizes

    def f_ratio(self, values: Array) -> float:
        """Variance between the groups over variance within them."""
        means = self.means(values)
        between = self.sizes @ (means - values.mean()) ** 2 / max(self.count - 1, 1)
        within = np.sum((values - means[self.codes]) ** 2) / max(len(values) - self.count, 1)
        if within > 0:
            return float(between / within)
        return np.inf if between > 0 else 0.0

    def clusters(self, values: Array, level: float = CLEAR) -> bool:
        return bool(fdtrc(self.count - 1, len(values) - self.count, self.f_ratio(values)) < level)

    def between(self, values: Array) -> float:
        """The variance of the groups' true means, as a share of all variance."""
        ratio = self.f_ratio(values)
        return 1.0 if np.isinf(ratio) else (ratio - 1) / (ratio - 1 + self.sizes.mean() + NOT_ZERO)

    def is_smooth(self, values: Array) -> bool:
        """Numbers along which the values change smoothly measure something."""
        if not self.numeric:
            return False
        means = self.means(values)[np.argsort(self.numbers)]
        # For labels in no order the squared steps average twice the variance. Likely participants ask for more proof.
        limit = 0.2 if self.together and self.numbered else 0.5
        return np.mean(np.diff(means) ** 2) < limit * means.var() and self.clusters(values)

    @property
    def numeric(self) -> bool:
        return isinstance(self.labels, pd.Index) and is_any_real_numeric_dtype(self.labels.dtype)

    @cached_property
    def numbers(self) -> Array:
        """The labels of a numeric column, with 0 for a gap."""
        return np.nan_to_num(pd.Index(self.labels).to_numpy(float, na_value=np.nan))

    @property
    def numbered(self) -> bool:
        """Mostly consecutive, as 1, 2, 4, 5 or 101, 102, 201, 202 are."""
        return self.numeric and self.count > 1 and np.mean(np.diff(np.sort(self.numbers)) == 1) >= 0.5

    @property
    def in_steps(self) -> bool:
        """As 100, 200 and 400 are."""
        return self.numeric and np.gcd.reduce(np.fmod(np.diff(self.numbers), 2.0**53).astype(np.int64)) > 1

    @cached_property
    def stem(self) -> str:
        """What labels such as S01 and S02 share; empty for bare numbers, and "?" for labels that are not numbered."""
        found = [re.fullmatch(r"(\D*?)[\W_]*\d{1,4}(\.\w+)?", words.label(label)) for label in self.labels[:50]]
        stems = {match[1] for match in found if match}
        numbered = sum(map(bool, found)) >= 0.9 * len(found)
        return "?" if not numbered or len(stems) > 3 else min(stems, key=len)

    def named(self, *roles: str) -> bool:
        return any(hinted(text, role) for text in (self.name, self.stem) for role in roles)
