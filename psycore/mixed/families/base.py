"""What a family is: the distribution of one row's outcome, given a linear predictor η for each of its parameters."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from psycore.mixed.families.links import LINKS, Link
from psycore.mixed.families.outcomes import Outcome, Written
from psycore.numerics.arrays import Array

Etas = Sequence[Array]  # one for each parameter, then the family's constants. All broadcast against the rows
STEP = 1e-5  # in a predictor's unit, for central differences of smooth functions of the predictors


def moved(eta: Etas, place: int, change: Array | float) -> list[Array]:
    return [each + change if index == place else each for index, each in enumerate(eta)]


def slope_in(function: Callable[[Etas], Array], eta: Etas, place: int, unit: float) -> Array:
    up, down = (moved(eta, place, side * STEP * unit) for side in (1, -1))
    return (function(up) - function(down)) / (up[place] - down[place])


class Parameter(NamedTuple):
    name: str
    link: Link
    meaning: str  # in the experimenter's words: "spread", "slow tail"
    anchored: bool = False  # its intercept is 0, because other parameters already set the scale


class Start(NamedTuple):
    """Where the search for a parameter begins, on its link scale."""

    level: Array | float  # roughly, for each row or for all
    unit: float = 1.0  # a large but not absurd change
    spread: float = 0.25  # the SD of a random effect, in units
    lowest: float = -np.inf  # these two bound a parameter that is one constant, where infinity is an ordinary result
    highest: float = np.inf


class Observed(NamedTuple):
    """Rows as a family sees them."""

    y: Array
    trials: Array
    given: tuple[Array, ...] = ()  # the values of `Family.columns`


class Terms(NamedTuple):
    """Each row's log-density, and its derivatives in the predictors."""

    log_density: Array  # without `Family.constant`
    score: Sequence[Array]
    weight: Sequence[Sequence[Array]]  # minus the second derivatives: the upper triangle, row by row

    def stacked(self, shape: tuple[int, ...], units: Sequence[float] | Array, count: Array | float = 1) -> "Stacked":
        """For as many of the predictors as there are `units`, each measured in its own. A row counts `count` times."""
        size = len(units)
        score, weight = np.empty((size, *shape)), np.empty((size, size, *shape))
        for a in range(size):
            np.multiply(self.score[a], count * units[a], out=score[a])
            for b in range(a, size):
                np.multiply(self.weight[a][b - a], count * (units[a] * units[b]), out=weight[a, b])
                if a != b:
                    weight[b, a] = weight[a, b]
        return Stacked(np.broadcast_to(self.log_density * count, shape), score, weight)


class Stacked(NamedTuple):
    log_density: Array
    score: Array  # (predictors, …)
    weight: Array  # (predictors, predictors, …)


@dataclass(frozen=True)
class Family(ABC):
    name: ClassVar[str]
    title: ClassVar[str]  # as in "an ex-Gaussian mixed model"
    links: ClassVar[tuple[str, ...]]  # of the first parameter, the usual one first
    others: ClassVar[tuple[Parameter, ...]] = ()
    first: ClassVar[tuple[str, str]] = "mean", "mean"  # the first parameter's name and meaning
    in_units: ClassVar[tuple[str, ...]] = ()  # the parameters that have the outcome's units
    extends: ClassVar[str] = ""  # the family that this one becomes when its last parameter is infinite
    discrete: ClassVar[bool] = False
    dispersed: ClassVar[bool] = True  # whether the data set the scale of the noise, which costs degrees of freedom

    link: str

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        name, meaning = self.first
        return Parameter(name, LINKS[self.link], meaning), *self.others

    @property
    def columns(self) -> tuple[str, ...]:
        """Numbers that the density reads beside the outcome, such as a stimulus."""
        return ()

    def read(self, written: Written) -> Outcome:
        return written.measurements()

    def for_outcome(self, outcome: Outcome) -> Self:
        return self

    @abstractmethod
    def starts(self, observed: Observed) -> Sequence[Start]: ...

    @abstractmethod
    def terms(self, eta: Etas, observed: Observed) -> Terms:
        """After the parameters, `eta` holds the predictors that `constant_designs` gives."""

    @abstractmethod
    def constant(self, observed: Observed) -> Array | float:
        """The part of each row's log-density that no parameter changes."""

    @abstractmethod
    def cdf(self, eta: Etas, observed: Observed) -> Array:
        """P(Y ≤ y), also for y = −1 in a discrete family."""

    @abstractmethod
    def sample(self, eta: Etas, observed: Observed, rng: np.random.Generator) -> Array:
        """New outcomes, in the shape of the first predictor. Only `observed.y` is not read."""

    @abstractmethod
    def variance(self, eta: Etas, observed: Observed) -> Array:
        """Of a row's outcome, over all its trials."""

    def mean(self, eta: Etas, given: Sequence[Array] = ()) -> Array:
        """For one trial."""
        return LINKS[self.link].inverse(eta[0])

    def scored(self, y: Array) -> Array:
        """Outcomes in the units of `mean`."""
        return y

    def location(self, eta: Etas) -> Array:
        """Where means are tested: the first predictor, plus whatever the others add to the mean on that scale."""
        return eta[0]

    def latent_variance(self, eta: Etas, observed: Observed) -> float:
        """The residual variance of one trial on the first predictor's scale, for R² and the ICC."""
        return float(np.mean(self.variance(eta, observed)))

    def expected(self, eta: Etas, observed: Observed) -> Observed:
        """The rows whose information gives the standard errors when there are no random effects."""
        return observed

    def harmless(self, designs: Sequence[Array], observed: Observed) -> Array | None:
        """Functions of the coefficients whose growth never lowers the likelihood, if the family can be separated.

        `designs` holds each predictor's rows over all coefficients.
        """
        return None

    def constant_start(self, observed: Observed) -> Array:
        """Coefficients that belong to no formula, such as cutpoints."""
        return np.zeros(0)

    def constant_designs(self, y: Array) -> list[Array]:
        """The further predictors that `terms` takes, each as (rows, constants)."""
        return []
