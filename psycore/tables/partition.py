"""The rows of a table, sorted into groups."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from psycore.numerics.arrays import Array, Index
from psycore.present import words
from psycore.tables.hints import hinted

CLEAR = 0.001  # a p value that chance seldom gives, though dozens of columns are tried
MOST_STRETCHES = 8
UNEVEN = 0.6  # of the labels' counts, SD / mean. What an experimenter assigns is more even than what people answer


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
