"""Finding labels in a column that spells them another way: a spreadsheet stores a typed 01 as 1."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.numerics.arrays import Index, Mask
from psycore.present import words
from psycore.tables.expressions.functions import TRUTHS
from psycore.tables.expressions.values import NUMERAL

Likeness = Callable[[str], Hashable]  # labels with the same key may be the same
LEADING_ZEROS = re.compile(r"(?<![\d.,])0+(?=\d)")


def by_spelling(label: str) -> Hashable:
    return label


def by_value(label: str) -> Hashable:
    """01, 1.0 and TRUE are all 1. Decimals keep every digit of a long code."""
    return Decimal(label) if NUMERAL.fullmatch(label) else TRUTHS.get(label, label)


def by_code(label: str) -> Hashable:
    """For codes that people typed twice: "P01" is also "p1 "."""
    return by_value(LEADING_ZEROS.sub("", unicodedata.normalize("NFKC", label).strip().casefold()))


def matches(column: pd.Series, wanted: Sequence[object], key: Likeness) -> Index:
    """Where each cell stands in `wanted`, or −1.

    Labels that are spelled alike match. Others match if they share a key that no third label has: where a column
    holds both 01 and 1, they may be two people.
    """
    codes, levels = pd.factorize(column)
    ours = [words.label(level) for level in levels.tolist()]
    theirs = {words.label(value): place for place, value in enumerate(wanted)}
    if spare := theirs.keys() - ours:
        our_keys = list(map(key, ours))
        holders = Counter([*our_keys, *map(key, theirs)])
        alike = {key(label): theirs[label] for label in spare if holders[key(label)] == 2}
        theirs |= {label: alike[each] for label, each in zip(ours, our_keys, strict=True) if each in alike}
    return np.array([*(theirs.get(label, -1) for label in ours), -1])[codes]


class Found(NamedTuple):
    places: Index  # of each cell among the values looked for, or −1
    doubts: tuple[str, ...]  # about values that no cell holds

    def required(self) -> Mask:
        """The cells that hold one of the values, of which there must be some."""
        if (self.places < 0).all():
            raise InputError(" ".join(self.doubts) or "Choose at least one value.")
        return self.places >= 0


def find(column: pd.Series, values: Iterable[object], as_spelled: bool) -> Found:
    wanted = list(dict.fromkeys(map(words.label, values)))
    places = matches(column, wanted, by_spelling if as_spelled else by_value)
    seen = np.bincount(places + 1, minlength=len(wanted) + 1)[1:] > 0
    if seen.all():
        return Found(places, ())
    absent = words.listing((label for label, found in zip(wanted, seen, strict=True) if not found), last="or")
    holds = words.listing(column.dropna().drop_duplicates()) or "only gaps"
    return Found(places, (f"Column {column.name!r} never holds {absent}. It holds {holds}.",))
