"""The rows of a planned study: the pilot's design without its gaps, for any number of people, trials and items."""

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.formula.grid import FEW_VALUES
from psycore.formula.parser import columns_in
from psycore.formula.variables import Variable
from psycore.mixed.grouping import Grouping
from psycore.mixed.problem import Problem
from psycore.mixed.result import MixedFit
from psycore.numerics.arrays import Array, Index, decides
from psycore.planning.scenario import Dimensions, Size
from psycore.present import words
from psycore.tables import columns
from psycore.tables.hints import hinted

COMMON = 0.75  # if somebody had this share of all conditions, everybody was meant to have them all
ALIKE = 0.75  # a condition with this share of the commonest one's trials has only lost some
FULL = 0.9  # somebody with this share of the longest session finished it
REPEATED = 1.5  # trials for each person, item and condition: more than a stray duplicate


class Planned(NamedTuple):
    frame: pd.DataFrame
    trials: Array  # behind each row


class Session(NamedTuple):
    """Rows of the pilot in the order of their conditions, with the share of the trials that each stands for."""

    rows: Index
    shares: Array


class Schedule:
    """Reads from a fit who the people and items are, and which columns belong to them."""

    def __init__(self, fit: MixedFit, participant: str | None = None) -> None:
        problem = fit.problem
        self.frame, self.counts = problem.frame, problem.observed.trials
        variables = variables_of(problem)
        nodes = [*(each.node for each in variables), *(node for each in problem.predictors for node in each.offsets)]
        read = list(dict.fromkeys([*(name for node in nodes for name in columns_in(node)), *fit.family.columns]))
        self.factors = [variable.name for variable in variables if variable.levels]

        named = [name for formula in fit.spec.formulas for part in formula.random for name in part.group]
        units = [name for name in dict.fromkeys(named) if name not in read]
        self.participant = participant or _participant_among(units, problem.groupings)
        self.person = _codes(problem.groupings, self.participant) if self.participant else np.arange(len(self.frame))
        self.item_column, self.item = self._items([name for name in units if name != self.participant], fit)
        others = [*read, *(name for name in units if name not in (self.participant, self.item_column))]
        self.of_people = [name for name in others if self._constant(name, self.person)]
        self.of_items = [name for name in others if self.item_column and self._constant(name, self.item)]
        self.of_trials = [name for name in others if name not in (*self.of_people, *self.of_items)]
        # Labels that one person alone has, such as those of sessions, are new with each new person.
        self.private = [name for name in units if name in self.of_trials and self._is_private(self._cells([name]))]

    @cached_property
    def dimensions(self) -> Dimensions:
        people, counted = int(self.person.max()) + 1, bool(self.counts.max() > 1)
        totals = np.bincount(self.person, self.counts)
        trials = round(float(np.median(totals[totals >= FULL * np.quantile(totals, FULL, method="higher")])))
        if not self.item_column:
            noun = "participant" if self.participant else "row"
            return Dimensions(Size(people, trials), bool(self.participant) or counted, noun=noun)
        items = int(self.item.max()) + 1
        seen = pd.DataFrame({"person": self.person, "item": self.item, "cell": self._factor_cells})
        repeats = self.counts.sum() / len(seen.drop_duplicates()) > REPEATED
        return Dimensions(Size(people, trials, items), True, _simple_ratio(trials / items), bool(repeats))

    @cached_property
    def groups(self) -> list[tuple[str, ...]]:
        rows = np.unique(self._kinds, return_index=True)[1]
        return [tuple(words.label(self.frame[name].iloc[row]) for name in self._grouping) for row in rows]

    def planned(self, size: Size, groups: Index, rng: np.random.Generator) -> Planned:
        """`groups` has each new person's. Conditions and kinds of item keep the pilot's proportions."""
        first_rows = np.unique(self.person, return_index=True)[1]
        count, turns = self._rows_each(size), pd.Series(groups).groupby(groups).cumcount().to_numpy()
        templates, rows = np.empty(size.participants, np.intp), np.empty((size.participants, count), np.intp)
        for group in np.unique(groups):
            people = rng.permutation(np.flatnonzero(self._kinds[first_rows] == group))
            new = np.flatnonzero(groups == group)
            templates[new] = self._alike(people, first_rows, len(new), rng)
            for who, session in zip(new, itertools.cycle(self._sessions(people, rng))):
                rows[who] = session.rows[_evenly(session.shares, count, rng)]

        frame = self.frame.iloc[rows.ravel()].reset_index(drop=True)
        person = np.repeat(np.arange(size.participants), count)
        frame = frame.assign(**self._taken(self.of_people, templates[person]))
        if self.item_column:
            frame = frame.assign(**self._new_items(size, templates, turns, count, rng))
        if self.participant:
            frame[self.participant] = person
        for name in self.private:
            frame[name] = self._cells([name])[rows.ravel()] * size.participants + person
        ends = np.round(np.cumsum(self.counts[rows], axis=1) * size.trials / self.counts[rows].sum(axis=1)[:, None])
        trials = np.diff(ends, prepend=0).ravel()
        return Planned(frame[trials > 0].reset_index(drop=True), trials[trials > 0])

    def _rows_each(self, size: Size) -> int:
        """Where rows hold counts, more trials make the counts larger."""
        if self.counts.max() <= 1:
            return size.trials
        more_items = size.items / self.dimensions.usual.items if self.item_column else 1
        return max(min(round(np.bincount(self.person).max() * more_items), size.trials), 1)

    def _alike(self, people: Index, first_rows: Index, count: int, rng: np.random.Generator) -> Index:
        """A row for each new person, spread over the values, such as ages, that these people have."""
        rows = first_rows[people]
        rows = rows[np.argsort(self._person_cells[rows], kind="stable")]
        return rng.permutation(rows[_evenly(np.ones(len(rows)), count, rng)])

    def _sessions(self, people: Index, rng: np.random.Generator) -> list[Session]:
        """One for all, if they share their conditions. Else the sessions of those who finished, as they were."""
        rows = rng.permutation(np.flatnonzero(np.isin(self.person, people)))
        cells, person = self._trial_cells[rows], self.person[rows]
        distinct, examples, trials = np.unique(cells, return_index=True, return_counts=True)
        had = np.unique(np.column_stack([cells, person]), axis=0)
        if np.bincount(had[:, 1]).max() >= COMMON * len(distinct):
            shares = trials / np.bincount(had[:, 0])[distinct]
            return [Session(rows[examples], np.where(shares >= ALIKE * shares.max(), shares.max(), shares))]
        lengths = np.bincount(person)
        own = np.split(rows[np.lexsort([cells, person])], np.cumsum(lengths)[:-1])
        usual = np.quantile(lengths[people], COMMON, method="higher")
        return [Session(own[who], np.ones(lengths[who])) for who in people if lengths[who] >= FULL * usual]

    def _new_items(
        self, size: Size, people: Index, turns: Index, count: int, rng: np.random.Generator
    ) -> dict[str, object]:
        """Trials come in the order of their conditions, so moving the items on by one condition is a Latin square."""
        assert self.item_column
        rows, kinds = np.unique(self.item, return_index=True)[1], self._cells(self.of_items)
        rows = rng.permutation(rows)
        rows = rows[np.argsort(kinds[rows], kind="stable")]
        rows = rows[_evenly(np.ones(len(rows)), size.items, rng)]
        rows = rows[_interleaved(self._cells([name for name in self.of_items if name in self.factors])[rows], rng)]
        lists = self._cells([name for name in self.of_items if name in self.of_people])  # a group's own items
        step = count / (self._factor_cells.max() + 1)
        shown = []
        for template, turn in zip(people, turns, strict=True):
            own = np.flatnonzero(lists[rows] == lists[template])
            own = own if len(own) else np.arange(size.items)
            shown.append(own[(np.arange(count) + round(turn * step)) % len(own)])
        item = np.concatenate(shown)
        names = [name for name in self.of_items if name not in self.of_people]
        return {self.item_column: item, **self._taken(names, rows[item])}

    def _items(self, units: Sequence[str], fit: MixedFit) -> tuple[str | None, Index]:
        """Of the grouping factors that are crossed with the people, the one with the most levels."""
        groupings = [each for each in fit.problem.groupings if self.participant not in each.columns]
        found = {name: _codes(groupings, name) for name in units if any(name in each.columns for each in groupings)}
        crossed = [
            name for name, codes in found.items() if not (self._constant(name, self.person) or self._is_private(codes))
        ]
        name = max(crossed, key=lambda name: found[name].max(), default=None)
        return name, found[name] if name else np.zeros(len(self.frame), np.intp)

    @cached_property
    def _grouping(self) -> list[str]:
        return [name for name in self.of_people if name in self.factors or 1 < self.frame[name].nunique() <= FEW_VALUES]

    @cached_property
    def _kinds(self) -> Index:
        """Each row's group of people."""
        return self._cells(self._grouping)

    @cached_property
    def _person_cells(self) -> Index:
        return self._cells(self.of_people)

    @cached_property
    def _factor_cells(self) -> Index:
        return self._cells([name for name in self.of_trials if name in self.factors])

    @cached_property
    def _trial_cells(self) -> Index:
        """Factors vary slowest, so that even a short session has each of their levels."""
        return self._cells(
            sorted(self.of_trials, key=lambda name: (name not in self.factors, self.frame[name].nunique()))
        )

    def _cells(self, names: Sequence[str]) -> Index:
        return columns.combinations(self.frame[list(names)], labelled=False).codes

    def _taken(self, names: Sequence[str], rows: Index) -> dict[str, object]:
        return {name: self.frame[name].array[rows] for name in names}

    def _constant(self, name: str, within: Index) -> bool:
        return decides(within, self._cells([name]))

    def _is_private(self, codes: Index) -> bool:
        return decides(codes, self.person)


def variables_of(problem: Problem) -> list[Variable]:
    designs = [*(each.design for each in problem.predictors), *(d for g in problem.groupings for d in g.designs)]
    return list(dict.fromkeys(variable for design in designs for variable in design.variables))


def _participant_among(units: Sequence[str], groupings: Sequence[Grouping]) -> str | None:
    """By its name; else the first of the formula that is not named like items and holds no other."""
    codes = {name: _codes(groupings, name) for name in units}

    def rank(name: str) -> tuple[bool, ...]:
        holds = any(decides(codes[other], codes[name]) and codes[other].max() > codes[name].max() for other in units)
        return not hinted(name, "participant"), hinted(name, "item"), hinted(name, "cohort"), holds

    return min(units, key=rank, default=None)


def _codes(groupings: Sequence[Grouping], column: str) -> Index:
    """Of the coarsest grouping factor that has the column: `id` before `id:cond`, and `experiment:id` as it is."""
    return min((each.block for each in groupings if column in each.columns), key=lambda block: block.levels).codes


def _evenly(shares: Array, count: int, rng: np.random.Generator) -> Index:
    """`count` positions, rising, each as often as its share asks for, to within one."""
    ends = np.cumsum(shares)
    return np.searchsorted(ends, (np.arange(count) + rng.random()) * ends[-1] / count, side="right")


def _interleaved(kinds: Index, rng: np.random.Generator) -> Index:
    """An order in which any stretch has the kinds in their overall proportions."""
    shuffled = rng.permutation(len(kinds))
    grouped = pd.Series(kinds[shuffled]).groupby(kinds[shuffled])
    places = (grouped.cumcount() + 0.5) / grouped.transform("size")
    return shuffled[np.lexsort([kinds[shuffled], places])]


def _simple_ratio(ratio: float) -> float:
    """Lost trials leave a little less than once or twice an item, or than every second item."""
    simple = round(ratio) if ratio > COMMON else 1 / round(1 / ratio)
    return simple if FULL**2 <= ratio / simple <= 1 else ratio
