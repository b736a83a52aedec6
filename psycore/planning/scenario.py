"""What a plan is made of: an effect to detect, and a world in which experiments of any size can be simulated."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from psycore.numerics.arrays import Array, Index

DRAWS = 4000  # of what the pilot's variances may truly be. Their 5% and 95% points then move by about 1%


class Size(NamedTuple):
    participants: int
    trials: int = 1  # of one participant, over all conditions
    items: int = 0  # in the whole study; 0 if the model has none


class Dimensions(NamedTuple):
    """What can be made larger, and how large it was in the pilot."""

    usual: Size
    has_trials: bool = False
    trials_an_item: float = 0  # of one participant
    repeats_items: bool = False  # whether the pilot showed a person the same item in the same condition again
    noun: str = "participant"

    def size(self, participants: int, trials: int | None, items: int | None) -> Size:
        """What is not given follows the pilot: where nobody saw an item twice, more trials need more items."""
        usual = self.usual
        if trials is None:
            trials = round(items * self.trials_an_item) if items and not self.repeats_items else usual.trials
        if items is None and usual.items:
            items = min(usual.items, trials) if self.repeats_items else round(trials / self.trials_an_item)
        return Size(participants, trials, items or 0)


class Aim(NamedTuple):
    """One thing that a study can be planned to detect."""

    about: str  # as the finding has it, or the coefficient's name
    title: str  # "the effect of prime on mean RT"
    measure: str  # how its size is given: "unrelated − related"
    unit: str
    observed: float  # in the pilot, or as stated
    null: float = 0  # the size of no effect
    equivalence: bool = False  # the test is to show that the effect is small


@dataclass(frozen=True, kw_only=True, eq=False)
class Scenario(ABC):
    """Effects are simulated by their strength, which is 0 for none and in proportion to the expected t."""

    aim: Aim
    stated: str = ""  # the assumptions in sentences, if they were stated, so that there is no pilot to doubt
    allocation: Mapping[str, float] = field(default_factory=dict)  # by level; one that is not named has 1

    @property
    @abstractmethod
    def groups(self) -> list[tuple[str, ...]]:
        """The levels that each group of people has."""

    @property
    def group_levels(self) -> list[str]:
        return list(dict.fromkeys(itertools.chain(*zip(*self.groups, strict=True))))

    @property
    def group_sizes(self) -> str:
        """A sentence, if there are groups."""
        if len(self.groups) == 1:
            return ""
        if len(set(self._shares)) == 1:
            return f"The {len(self.groups)} groups were of equal size."
        ratio, names = " : ".join(f"{share:g}" for share in self._shares), "; ".join(map(", ".join, self.groups))
        return f"The groups ({names}) had sizes in the ratio {ratio}."

    def allotted(self, participants: int) -> Index:
        """Each one's group. The next person always joins the group that is furthest behind its share."""
        turns = (np.arange(participants) + 0.5) / np.array(self._shares)[:, None]
        return np.argsort(turns, axis=None, kind="stable")[:participants] // participants

    @property
    def _shares(self) -> list[float]:
        return [math.prod(self.allocation.get(level, 1) for level in group) for group in self.groups]

    @property
    @abstractmethod
    def dimensions(self) -> Dimensions: ...

    @property
    @abstractmethod
    def rough_error(self) -> float:
        """About one standard error of the strength, at the usual size."""

    @property
    @abstractmethod
    def analysis(self) -> str:
        """How each experiment is analysed: "a linear mixed model (…)"."""

    @property
    @abstractmethod
    def assumptions(self) -> str:
        """The variances and the design, in sentences."""

    @property
    def quick(self) -> bool:
        """Whether a thousand experiments take about a second."""
        return True

    @property
    def simulations(self) -> int:
        """Unless another number is asked for."""
        return 1000

    @property
    def doubts_pilot(self) -> bool:
        return not self.stated

    def strength(self, effect: float) -> float:
        return effect - self.aim.null

    def effect(self, strength: float) -> float:
        return self.aim.null + strength

    @abstractmethod
    def tests(self, size: Size, strength: float, count: int, rng: np.random.Generator) -> Array:
        """(count, 3): p and both df of each new experiment; NaN where its analysis has no result."""

    def inflations(self, size: Size, strength: float, rng: np.random.Generator) -> Array:
        """Draws of the factor by which the estimate's true variance may exceed what the pilot makes of it."""
        return np.ones(1)


def doubted(df: float, rng: np.random.Generator) -> Array:
    """Draws of a true variance over its estimate on `df` degrees of freedom: ν / χ²."""
    return max(df, 1) / rng.chisquare(max(df, 1), DRAWS)
