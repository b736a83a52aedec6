"""Planning from participants' scores: normal cells, whose noise shrinks with the trials behind them."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from psycore.core import progress
from psycore.core.errors import InputError
from psycore.models.scores import naming
from psycore.models.scores.layout import ScoreLayout
from psycore.models.scores.result import ScoresFit
from psycore.numerics.arrays import Array
from psycore.numerics.t_tests import correlation
from psycore.planning.population import Population
from psycore.planning.scenario import Dimensions, Scenario, Size, doubted
from psycore.present import words

NEGLIGIBLE = 1e-9  # as a share of the means
Tested = tuple[float, float, float]  # p and both df


@dataclass(frozen=True, kw_only=True, eq=False)
class OfScores(Scenario):
    fit: ScoresFit

    @property
    def groups(self) -> list[tuple[str, ...]]:
        layout = self.fit.layout
        return list(itertools.product(*(map(words.label, layout.levels[name]) for name in layout.between)))


@dataclass(frozen=True, kw_only=True, eq=False)
class ScoresScenario(OfScores):
    population: Population
    projection: Array  # of the flattened means on the effect
    amount: Callable[[Array], float]  # of the effect, in flattened means; less the aim's null
    shape: Array  # of the effect, before it is scaled
    test: Callable[[ScoreLayout], Tested]
    method: str

    @property
    def dimensions(self) -> Dimensions:
        return Dimensions(self.population.usual, bool(self.population.noise.any()))

    @property
    def rough_error(self) -> float:
        variance = self._variance(self.population.covariances) * len(self.population.covariances)
        return math.sqrt(variance / self.population.usual.participants) / float(np.linalg.norm(self._unit))

    @property
    def analysis(self) -> str:
        return f"{self.method} on each participant's {naming.score_name(self.fit.spec, self.fit.labels)}"

    @property
    def assumptions(self) -> str:
        population, unit = self.population, self.fit.labels.unit(naming.unit_column(self.fit.spec))
        sd = f"{words.number(math.sqrt(population.covariances.diagonal(0, 1, 2).mean()))} {unit}".rstrip()
        noise = f", of which {words.number(math.sqrt(population.noise.mean()))} was noise that falls with more trials"
        return (
            f"Scores were normal, with the pilot's covariances (on average, SD = {sd}"
            f"{noise if population.noise.any() else ''}) and its other effects. "
            f"Each experiment had new participants and no lost data."
        )

    def tests(self, size: Size, strength: float, count: int, rng: np.random.Generator) -> Array:
        pilot, flat = self.fit.layout, self.population.means.ravel()
        centre = np.append(np.full(flat.size - self._cells, self.aim.null), np.zeros(self._cells))
        means = (flat - self.projection @ (flat - centre) + strength * self._unit).reshape(self.population.means.shape)
        groups = self.allotted(size.participants)
        codes = np.unravel_index(groups, [len(pilot.levels[name]) for name in pilot.between]) if pilot.between else ()
        variances, axes = np.linalg.eigh(self.population.at(size.trials))
        roots = (axes * np.sqrt(np.maximum(variances, 0))[:, None])[groups]
        blank = replace(pilot, people=np.arange(len(groups)), between=dict(zip(pilot.between, codes, strict=True)))
        found = np.full((count, 3), np.nan)
        for place in range(count):
            progress.report(place / count, "Simulating experiments")
            values = means[groups] + np.matvec(roots, rng.standard_normal(roots.shape[:2]))
            covariate = None
            if pilot.covariate:
                name, seen = pilot.covariate
                covariate = name, rng.normal(0, seen.std(ddof=1), len(groups))
                values += covariate[1][:, None] * means[-1]
            layout = replace(blank, values=values.reshape(-1, *pilot.values.shape[1:]), covariate=covariate)
            if not place and not _holds(layout):
                break
            found[place] = self.test(layout)
        return found

    def inflations(self, size: Size, strength: float, rng: np.random.Generator) -> Array:
        population = self.population
        noise = self._variance(population.noise[:, :, None] * np.eye(self._cells))
        stratum = self._stratum @ population.covariances.mean(axis=0)
        df = population.df * stratum.trace() ** 2 / (stratum @ stratum).trace()
        seen, fewer = self._variance(population.covariances) * doubted(df, rng), population.usual.trials / size.trials
        return (seen + np.minimum(noise, seen) * (fewer - 1)) / self._variance(population.at(size.trials))

    @property
    def _cells(self) -> int:
        return self.population.means.shape[1]

    @property
    def _unit(self) -> Array:
        """The change in the means that is an effect of 1."""
        size = self.amount(self.shape)
        if not abs(size) > NEGLIGIBLE * np.abs(self.shape).max() or not self.shape.any():
            raise InputError(f"The means show nothing of {self.aim.title}, so its pattern is unknown. Change them.")
        return self.shape / size

    @property
    def _stratum(self) -> Array:
        """The contrasts of one person's cells on which the test rests."""
        rows = len(self.population.means)
        summed = np.einsum("gagb->ab", self.projection.reshape(rows, self._cells, rows, self._cells))
        return summed / summed.trace()

    def _variance(self, covariances: Array) -> float:
        return float(np.trace(self._stratum @ covariances.mean(axis=0)))


@dataclass(frozen=True, kw_only=True, eq=False)
class CorrelationScenario(OfScores):
    """Its strength is Fisher's z."""

    ranked: bool

    @property
    def dimensions(self) -> Dimensions:
        return Dimensions(Size(len(self.fit.layout.people)))

    @property
    def rough_error(self) -> float:
        return 1 / math.sqrt(len(self.fit.layout.people))

    @property
    def analysis(self) -> str:
        return f"the test of {'Spearman' if self.ranked else 'Pearson'}'s correlation"

    @property
    def assumptions(self) -> str:
        return "Both scores were normal. The correlation is that of the scores as measured, with all their noise."

    def strength(self, effect: float) -> float:
        if not abs(effect) < 1:
            raise InputError(f"A correlation lies between −1 and 1, and {effect:g} does not.")
        return math.atanh(2 * math.sin(math.pi * effect / 6) if self.ranked else effect)

    def effect(self, strength: float) -> float:
        return 6 / math.pi * math.asin(math.tanh(strength) / 2) if self.ranked else math.tanh(strength)

    def tests(self, size: Size, strength: float, count: int, rng: np.random.Generator) -> Array:
        groups, found = self.allotted(size.participants), np.empty((count, 3))
        for place in range(count):
            progress.report(place / count, "Simulating experiments")
            own, noise = rng.standard_normal((2, size.participants))
            pair = np.array([own, math.sinh(strength) * own + noise])
            first, second = pair.argsort().argsort() if self.ranked else pair
            test = correlation(first, second, groups)
            found[place] = test.p, 1, test.df
        return found

    @property
    def doubts_pilot(self) -> bool:
        return False  # a correlation's power depends on nothing that a pilot estimates


def _holds(layout: ScoreLayout) -> bool:
    try:
        layout.checked()
    except InputError:
        return False
    return True
