"""The rows that a view draws on, sorted into participants, panels and colours, and an account of the others."""

import copy
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.explore.source import CodedTable, person_name
from psycore.explore.view import View
from psycore.numerics.arrays import Array, Index, Mask
from psycore.present import words
from psycore.present.labels import Labels
from psycore.tables import columns
from psycore.tables.columns import Factor

MOST_COLOURS = 12
MOST_PANELS = 24
MOST_CURVES = 60  # panels × colours: past this nobody can read the chart, and it passes 500 kB
MOST_CELLS = 30_000_000  # participants × panels × colours × places, each with a few floats


class ViewRows:
    """`factors` and `numbers` are the further columns that must have no gap; `positive` is the one on a log axis.

    Excluded participants are among the rows if the source has them. Single excluded trials are only if asked for.
    """

    def __init__(
        self,
        source: CodedTable,
        view: View,
        labels: Labels,
        *,
        factors: Sequence[str | None] = (),
        numbers: Sequence[str | None] = (),
        positive: str | None = None,
        excluded_trials: bool = False,
    ) -> None:
        self.source, self.view, self.labels = source, view, labels
        self.naming = view.naming
        self.left_out: dict[str, int] = {}  # by reason
        self._used = np.ones(len(source.data), bool)
        grouping = [name for name in (view.colour, view.panels, *factors) if name]
        for name in (*self.naming, *grouping):
            self._leave_out(source.factor(name).codes < 0, f"with a gap in {labels.column(name)}")
        for name in filter(None, numbers):
            values = source.measure(name).scores
            self._leave_out(np.isnan(values), f"with a gap in {labels.column(name)}")
            self._leave_out(np.abs(values) > columns.LARGEST, f"with an infinite {labels.column(name)}")
        if positive:
            self._leave_out(source.measure(positive).values <= 0, "at zero or below, which a log axis cannot show")
        if view.out_of:
            self._check_counts(view.out_of)
        if not (self._used & source.kept).any():
            raise InputError(f"No row is left to draw. {self.account} Choose other columns.")
        if not source.kept.all():
            self._choose_excluded(grouping, excluded_trials)
        self.places: Index = np.flatnonzero(self._used)
        self.kept: Mask = source.kept[self.places]
        self.person = _occurring(source.people(self.naming), self.places)
        self.colour = self.factor(view.colour, MOST_COLOURS, "colours")
        self.panel = self.factor(view.panels, MOST_PANELS, "panels")
        self.shape = len(self.person.levels), len(self.panel.levels), len(self.colour.levels)
        self.present: Mask = np.bincount(self.person.codes, self.kept) > 0  # the participants who are not excluded
        if self.shape[1] * self.shape[2] > MOST_CURVES:
            raise InputError(f"{self.shape[1]} panels of {self.shape[2]} colours are too many to read. Drop one.")

    def only(self, chosen: Mask, why: str = "") -> "ViewRows":
        """Some of these rows, with the same participants, panels and colours."""
        other = copy.copy(self)
        other.left_out = dict(self.left_out)
        other._count_out(np.count_nonzero(self.kept & ~chosen), why)
        other.places, other.kept = self.places[chosen], self.kept[chosen]
        other.person, other.colour, other.panel = (
            Factor(codes[chosen], levels) for codes, levels in (self.person, self.colour, self.panel)
        )
        return other

    def own(self, values: Mask) -> Mask:
        """For each row, its participant's value in its panel and colour."""
        return values[self.person.codes, self.panel.codes, self.colour.codes]

    def numbers(self, name: str) -> Array:
        return self.source.measure(name).values[self.places]

    def scores(self, name: str) -> Array:
        """To be averaged: a column with two values becomes 0 and 1."""
        return self.source.measure(name).scores[self.places]

    def factor(self, name: str | None, most: int, noun: str = "levels", places: Index | None = None) -> Factor:
        """The levels of these rows, or of those at `places`, in the labels' order. No column is one level."""
        places = self.places if places is None else places
        if name is None:
            return Factor(np.zeros(len(self.places), np.intp), [None])
        codes, levels = _occurring(self.source.factor(name), places)
        if len(levels) > most:
            raise InputError(
                f"{self.labels.column(name)} has {len(levels):,} values, and this view can show {most} {noun}. "
                "Choose another column, or sort it into bins on the Data page."
            )
        order = [levels.index(level) for level in self.labels.ordered(name, levels)]
        return Factor(np.argsort(order)[codes], [levels[old] for old in order])

    @property
    def y(self) -> Array:
        """Of rows of counts, the proportion."""
        if not self.view.out_of:
            return self.scores(self.view.outcome)
        k = self.numbers(self.view.outcome)
        return k if _are_proportions(k) else k / self.trials

    @property
    def trials(self) -> Array:
        """How many each row stands for."""
        return self.numbers(self.view.out_of) if self.view.out_of else np.ones(len(self.places))

    @property
    def series(self) -> Index:
        """Each row's panel and colour."""
        return self.panel.codes * self.shape[2] + self.colour.codes

    @cached_property
    def names(self) -> list[str]:
        return [person_name(person) for person in self.person.levels]

    @property
    def followed(self) -> int | None:
        return self.names.index(self.view.follow) if self.naming and self.view.follow in self.names else None

    @property
    def several_people(self) -> bool:
        return int(self.present.sum()) > 1

    def level_title(self, column: str, level: object) -> str:
        """A bare number says little, so it has its column's name in front."""
        name = self.labels.level(column, level)
        return name if name[:1].isalpha() and name not in ("True", "False") else f"{self.labels.column(column)} {name}"

    def cells(self, position: Index | int = 0, positions: int = 1) -> tuple[Index, tuple[int, ...]]:
        """Each row's place in an array of (participants, panels, colours, positions), and that shape."""
        shape = (*self.shape, positions)
        if np.prod(shape) > MOST_CELLS:
            raise InputError(f"{shape[0]:,} participants are too many for so many panels and colours. Drop one.")
        codes = (self.person.codes * shape[1] * shape[2] + self.series) * positions + position
        return np.asarray(codes, np.intp), shape

    def keys(self, panel: Index, colour: Index, person: Index | None = None) -> pd.DataFrame:
        """The user's own columns, for the rows of a table with these codes."""
        found = {}
        if person is not None:
            for place, name in enumerate(self.naming):
                found[name] = pd.Series([level[place] for level in self.person.levels]).array[person]
        for column, part, codes in ((self.view.panels, self.panel, panel), (self.view.colour, self.colour, colour)):
            if column:
                found[column] = pd.Series(part.levels).array[codes]
        return pd.DataFrame(found, index=range(len(panel)))

    @property
    def account(self) -> str:
        if not self.left_out:
            return "The chart itself leaves no row out."
        return f"Left out: {words.listing(f'{count:,} {why}' for why, count in self.left_out.items())}."

    @property
    def used(self) -> str:
        each = np.bincount(self.person.codes[self.kept])
        people = f" of {words.count(int(np.count_nonzero(each)), 'participant')}" if self.naming else ""
        return f"From {words.count(int(each.sum()), 'row')}{people}."

    def _count_out(self, count: int | np.integer, why: str) -> None:
        if count:
            self.left_out[why] = self.left_out.get(why, 0) + int(count)

    def _leave_out(self, bad: Mask, why: str) -> None:
        self._count_out(np.count_nonzero(bad & self._used & self.source.kept), why)
        self._used &= ~bad

    def _check_counts(self, out_of: str) -> None:
        k, n = (self.source.measure(name).values for name in (self.view.outcome, out_of))
        impossible = impossible_counts(k, n) & self._used
        if wrong := int(np.count_nonzero(impossible & self.source.kept)):
            outcome, trials = self.labels.column(self.view.outcome), self.labels.column(out_of)
            raise InputError(
                f"In {words.count(wrong, 'row')}, {outcome} is not between 0 and a whole number of {trials}. "
                "Choose another column for “Out of”, or none."
            )
        self._leave_out(impossible | (n == 0), "with no trials")

    def _choose_excluded(self, grouping: Sequence[str], trials: bool) -> None:
        """An excluded row adds no level of its own, such as a practice block."""
        kept = self._used & self.source.kept
        for name in grouping:
            self._used &= _among(self.source.factor(name), kept)
        if not trials:
            self._used &= kept | ~_among(self.source.people(self.naming), self.source.kept)


def impossible_counts(k: Array, n: Array) -> Mask:
    """Where k cannot be out of n trials. A gap is not impossible."""
    with np.errstate(invalid="ignore"):
        return (k < 0) | (k > n) | (n % 1 > 0)


def _are_proportions(k: Array) -> bool:
    return bool(k.max() <= 1 and (k % 1).any())


def _among(factor: Factor, rows: Mask) -> Mask:
    """Whether each row's level occurs in `rows`."""
    return np.bincount(factor.codes[rows] + 1, minlength=len(factor.levels) + 1)[factor.codes + 1] > 0


def _occurring(factor: Factor, places: Index) -> Factor:
    codes = factor.codes[places]
    occurs = np.bincount(codes) > 0
    return Factor((np.cumsum(occurs) - 1)[codes], [factor.levels[code] for code in np.flatnonzero(occurs)])
