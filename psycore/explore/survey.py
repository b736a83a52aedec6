"""What a table has to show: its outcomes, and the columns that each depends on most."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from psycore.explore.numbers import bins
from psycore.explore.numbers.quantiles import MOST_RATINGS
from psycore.explore.source import CodedTable
from psycore.models.common.people import People
from psycore.numerics.arrays import Array
from psycore.tables.hints import hinted
from psycore.tables.partition import Partition
from psycore.tables.roles import FEW, Roles

SAMPLE = 20_000  # rows that are enough to tell which effect is largest
FEWEST_FOR_A_TREND = 4  # values of a number
MOST_STEPS = 40  # of a number that the experimenter set
FEWEST_TO_TELL = 4  # rows of one participant
SLIGHT = 0.002  # of the variance
MOST_PREDICTORS = 6
RARE = 0.08  # of the rows
BALANCED = 0.1  # of the variance that chance gives to participants' means
SAME_MEASURE = 0.98  # a rank correlation that only a column's own transformations reach
NO_OUTCOME = ("bookkeeping", "participant", "item", "occasion", "trait", "cohort", "trials", "standard")
RESPONSES = ("outcome", "latency", "rating", "response")


def outcomes(roles: Roles) -> list[str]:
    """The columns that can be averaged, and ratings in words, the likeliest outcome first."""
    names = list(dict.fromkeys([*roles.numbers("outcome"), *roles.two_valued(), *roles.conditions()]))
    names = [name for name in names if can_average(roles, name) or _is_worded_rating(roles, name)]
    stimulus = roles.guess("stimulus", roles.numbers("stimulus"))
    answer = roles.answer_to(stimulus) if stimulus else None

    def rank(name: str) -> tuple[bool, ...]:
        column = roles.columns[name]
        named = any(hinted(name, role) for role in ("outcome", "latency", "rating"))
        assigned = column.distinct <= MOST_STEPS < len(roles.data) / 2 and Partition.of(roles.data[name]).even
        other = name == roles.participant or any(hinted(name, role) for role in NO_OUTCOME)
        measured = column.distinct > FEW and not other and not assigned and not hinted(name, "stimulus")
        mostly_gaps = column.gaps > 0.8 * len(roles.data)
        return mostly_gaps, not named, not measured, other, not hinted(name, "response"), name != answer

    return sorted(names, key=rank) or roles.numeric


def can_average(roles: Roles, name: str) -> bool:
    return roles.columns[name].numeric or roles.columns[name].distinct == 2


def _is_worded_rating(roles: Roles, name: str) -> bool:
    """By its name, or since its levels have an order, as SPSS's value labels give them."""
    ordered = isinstance(roles.data[name].dtype, pd.CategoricalDtype)
    return roles.columns[name].distinct <= MOST_RATINGS and (
        ordered or hinted(name, "rating") or hinted(name, "response")
    )


class Survey:
    """Of one outcome. It looks at a sample of the rows, and decides only what is shown first."""

    def __init__(self, roles: Roles, outcome: str, people: People) -> None:
        self.roles, self.outcome, self.people = roles, outcome, people
        data = roles.data
        chosen = np.sort(np.random.default_rng(0).choice(len(data), min(len(data), SAMPLE), replace=False))
        self.sample = CodedTable(data.iloc[chosen])
        codes = self.sample.factor(outcome).codes
        self._known = codes >= 0
        self._partitions: dict[str, Partition] = {}
        self._ranks = pd.Series(codes[self._known]).rank(pct=True).to_numpy()

    @cached_property
    def predictors(self) -> list[str]:
        """The columns of the design, each of which explains most of what those before it leave."""
        found: list[str] = []
        rest = self._ranks - self._ranks.mean() if len(self._ranks) else self._ranks
        left = [name for name in self._ranked_by_name() if self._may_be_design(name)] if len(rest) else []
        while left and len(found) < MOST_PREDICTORS:
            best = max(left, key=lambda name: round(self._weight(name) * self._explained(name, rest), 6))
            idle = self._explained(best, rest) < SLIGHT and not hinted(best, "condition")
            if len(found) >= 2 and idle:  # a third column must earn its colours
                break
            found.append(best)
            groups = self._groups(best)
            rest = rest - groups.means(rest)[groups.codes]
            left = [name for name in left if name != best and not self._same(name, best)]
        return found

    @cached_property
    def trial_counter(self) -> str | None:
        names = [name for name in self.roles.numbers("bookkeeping", but=[self.outcome]) if hinted(name, "bookkeeping")]
        return next(filter(self._counts_trials, names), None)

    @cached_property
    def second_measure(self) -> str | None:
        """Another thing that was measured. What the experimenter set is the same for all, on average."""
        taken = (self.outcome, *self.people.columns, *self.people.items, *self.factors(most=FEW))
        others = [name for name in outcomes(self.roles) if name not in taken and not hinted(name, "bookkeeping")]
        others = [name for name in others if self.roles.columns[name].numeric or hinted(name, "response")]
        others = [name for name in others if can_average(self.roles, name)]
        return next((name for name in others if not (self._repeats_outcome(name) or self._is_balanced(name))), None)

    def factors(self, but: Sequence[str | None] = (), most: int = 6) -> list[str]:
        """The predictors with few levels, less those that only repeat a column of `but`."""
        few = [name for name in self.predictors if self.roles.columns[name].distinct <= most]
        few = [name for name in few if self._for_all(name)]
        return [name for name in few if not any(other and self._same(name, other) for other in but)]

    def is_graded(self, name: str) -> bool:
        column = self.roles.columns[name]
        return column.numeric and column.distinct >= FEWEST_FOR_A_TREND

    def reproduces(self, name: str) -> bool:
        """Whether the outcome is on a column's own scale, as a reproduced duration is on the presented one's."""
        if not all(self.roles.columns[each].numeric for each in (name, self.outcome)):
            return False
        x, y = (self.sample.measure(each).values for each in (name, self.outcome))
        x, y = (part[np.isfinite(x) & np.isfinite(y)] for part in (x, y))
        if len(x) < 3 or self.roles.columns[self.outcome].distinct <= 2 or not x.std() * y.std() > 0:
            return False
        slope = np.cov(x, y)[0, 1] / x.var(ddof=1)
        named = hinted(name, "stimulus") and not hinted(self.outcome, "latency")
        return bool(named and x.min() >= 0 and 0.3 < slope < 1.5 and abs(x.mean() - y.mean()) < x.std())

    def _counts_trials(self, name: str) -> bool:
        """Whether a column rises from row to row, mostly by one."""
        head = self.roles.data.head(SAMPLE)
        values = head[name].astype(float)
        steps = (
            values.groupby([head[each] for each in self.people.columns]).diff()
            if self.people.columns
            else values.diff()
        )
        return bool((steps.dropna() == 1).mean() > 0.6) and name not in self.people.columns

    def _is_balanced(self, name: str) -> bool:
        """Whether participants' means differ far less than chance would make them. A sample would hide that."""
        data = self.roles.data
        if not (self.roles.columns[name].numeric and self.people.columns):
            return False
        own = data[name].astype(float).groupby([data[each] for each in self.people.columns], observed=True)
        return bool(own.mean().var() <= BALANCED * (own.var() / own.count()).mean())

    def _repeats_outcome(self, name: str) -> bool:
        """As log_rt does rt."""
        if not self.roles.columns[name].numeric:
            return False
        ranks = pd.Series(self.sample.measure(name).values[self._known]).rank().to_numpy()
        both = ~np.isnan(ranks)
        varies = both.sum() > 2 and ranks[both].std() * self._ranks[both].std() > 0
        return bool(varies and abs(np.corrcoef(ranks[both], self._ranks[both])[0, 1]) > SAME_MEASURE)

    def _ranked_by_name(self) -> list[str]:
        """Of columns that say the same, the first is taken: the duration itself, not its index."""
        return list(dict.fromkeys([*self.roles.numbers("stimulus"), *self.roles.conditions()]))

    def _may_be_design(self, name: str) -> bool:
        column = self.roles.columns[name]
        if name in (self.outcome, *self.people.columns, *self.people.items) or column.gaps > len(self.roles.data) / 2:
            return False
        if not hinted(name, "condition") and any(hinted(name, role) for role in (*RESPONSES, "bookkeeping", "trials")):
            return False
        if column.distinct == 2 and self._groups(name).sizes.min() < RARE * len(self._ranks):
            return False  # it marks outliers or catch trials
        fine = not column.numeric and column.distinct > FEW
        return not fine and not (column.distinct > MOST_STEPS and self._repeats_outcome(name))

    def _weight(self, name: str) -> float:
        """What an experimenter sets has a few values, which come about equally often, and often a telling name."""
        named = hinted(name, "condition") or hinted(name, "stimulus")
        stepped = self.roles.columns[name].distinct <= MOST_STEPS
        aside = any(hinted(name, role) for role in ("occasion", "trait")) and not named
        signs = [(2, named), (0.3, not stepped), (0.3, not self._groups(name).even), (0.1, aside)]
        signs.append((0.9, name.lower().startswith("log")))  # of a duration and its logarithm, the duration
        return math.prod(weight for weight, present in signs if present)

    def _explained(self, name: str, values: Array) -> float:
        """The share of variance, beyond what chance gives so many groups."""
        groups = self._groups(name)
        between = groups.sizes @ groups.means(values) ** 2
        return float((between - (groups.count - 1) * values.var()) / (values @ values or 1))

    def _groups(self, name: str) -> Partition:
        if name not in self._partitions:
            codes, levels = self.sample.factor(name)
            codes = codes[self._known]
            if len(levels) > MOST_STEPS and self.roles.columns[name].numeric:
                codes = bins.grouped(codes, codes)[0]
            self._partitions[name] = Partition(name, pd.factorize(codes)[0])
        return self._partitions[name]

    def _for_all(self, name: str) -> bool:
        """Whether it varies within most participants or within none, and not only in one experiment."""
        people = self.sample.people(self.people.columns).codes[self._known]
        own = pd.Series(self._groups(name).codes).groupby(people)
        levels = own.nunique()
        return bool(levels.median() > 1 or levels.max() == 1 or own.size().median() < FEWEST_TO_TELL)

    def _same(self, one: str, other: str) -> bool:
        a, b = self._groups(one), self._groups(other)
        return a.determines(b) or b.determines(a)
