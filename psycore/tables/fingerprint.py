"""A digest of a table's exact values that ignores row order and dtypes."""

import hashlib
import json

import numpy as np
import pandas as pd

from psycore.core.choices import Choices
from psycore.present import words
from psycore.tables import columns


class Fingerprint(Choices, frozen=True, kw_only=True):
    rows: int
    columns: dict[str, str]  # each column's values, as a multiset
    sha256: str  # which values share a row

    def differences(self, other: "Fingerprint") -> list[str]:
        """How `other`, of the same columns, departs from this."""
        if self.rows != other.rows:
            return [f"There are {other.rows:,} rows, not {self.rows:,}."]
        if changed := [
            repr(name)
            for name in {**self.columns, **other.columns}
            if self.columns.get(name) != other.columns.get(name)
        ]:
            return [f"The values in {words.listing(changed, 20)} differ."]
        return (
            [] if self.sha256 == other.sha256 else ["Each column has the same values, but they are paired differently."]
        )


def fingerprint(frame: pd.DataFrame) -> Fingerprint:
    digests, ranks = {}, []
    for name in sorted(frame.columns):
        distinct, rank = _ranked(columns.undeclared(frame[name]))
        digests[name] = hashlib.sha256(distinct + np.bincount(rank).astype("<i8").tobytes()).hexdigest()
        ranks.append(rank)
    rows = np.array(ranks, "<i8")[:, np.lexsort(ranks)]
    whole = hashlib.sha256(json.dumps(digests).encode() + rows.T.tobytes()).hexdigest()
    return Fingerprint(rows=len(frame), columns=digests, sha256=whole)


def _ranked(column: pd.Series) -> tuple[bytes, np.ndarray]:
    """The sorted distinct values as bytes, and each row's rank among them, with 0 for a gap."""
    codes, levels = columns.factor(column)
    if columns.is_number(column):
        exact = all(float(level) == level for level in (levels[:1] + levels[-1:]))  # whole numbers past 2⁵³ are not
        return (np.array(levels, "<f8") + 0.0).tobytes() if exact else json.dumps(levels).encode(), codes + 1
    labels = [words.label(level) for level in levels]
    distinct = sorted(set(labels))
    place = {label: rank for rank, label in enumerate(distinct, 1)}
    return json.dumps(distinct).encode(), np.array([*(place[label] for label in labels), 0])[codes]
