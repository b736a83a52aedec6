"""The tests of a layout: its terms, and the contrasts among a factor's levels."""

import itertools
import math
import re
from typing import NamedTuple

import numpy as np

from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.core.results import Test
from psycore.models.scores.layout import ScoreLayout, Weights
from psycore.models.scores.spec import Contrast
from psycore.numerics.anova import FTest
from psycore.numerics.arrays import Array
from psycore.numerics.t_tests import TTest
from psycore.present import words

B_LESS_A = np.array([-1.0, 1.0])
NUMBERED = re.compile(r"(\D*?)((?:(?<!\w)-)?\d*\.?\d+(?:e[-+]\d\d)?)(\D*)", re.ASCII)  # load-2 has no minus
TRENDS = ("linear", "quadratic", "cubic")
BALANCED = 1e-9  # of the largest weight: 0.1 + 0.2 − 0.3 adds up to 0, and 0.333 three times less 1 does not


class ScoreEffect(NamedTuple):
    """A term of the design."""

    factors: tuple[str, ...]
    place: int  # among the ANOVA's tests
    f: FTest
    difference: TTest | None  # of a term on one df: b − a, the difference of those, or the covariate's slope
    by_t: bool  # whether the design is a t test, which then speaks for the term

    @property
    def name(self) -> str:
        return ":".join(self.factors)

    @property
    def p(self) -> float:
        return self.difference.p if self.by_t and self.difference else self.f.p

    @property
    def test(self) -> Test:
        if self.by_t and self.difference:
            return t_test(self.difference)
        return Test("F", self.f.df, self.f.F)


def t_test(found: TTest) -> Test:
    return Test("t", (found.df,), found.statistic)


def find_effects(layout: ScoreLayout) -> list[ScoreEffect]:
    """Main effects in the order of the factors, then the covariate's, then the interactions."""
    covariate = [layout.covariate[0]] if layout.covariate else []
    between, order = [*layout.between, *covariate], [*layout.levels, *covariate]
    found = []
    for place, test in enumerate(layout.anova.tests):
        names = [*(between[index] for index in test.between), *(layout.within[index] for index in test.within)]
        factors = tuple(sorted(names, key=order.index))
        difference = _difference(layout, factors) if test.df1 == 1 else None
        found.append(ScoreEffect(factors, place, test, difference, layout.is_t_test))
    return sorted(found, key=lambda effect: (len(effect.factors), [order.index(name) for name in effect.factors]))


def _difference(layout: ScoreLayout, factors: tuple[str, ...]) -> TTest | None:
    if not (layout.covariate and layout.covariate[0] in factors):
        return layout.term_contrast(dict.fromkeys(factors, B_LESS_A))
    if len(factors) > 1:
        return None
    cells = layout.values[0].size
    slope, sd = layout.anova.covariate_slope(np.full(cells, 1 / cells)), layout.covariate[1].std()
    return slope._replace(estimate=slope.estimate / sd, se=slope.se / sd, sd=slope.sd / sd)


def levels_of(layout: ScoreLayout, factor: str) -> list[Label]:
    if factor not in layout.levels:
        known = f"Choose {words.listing(map(repr, layout.levels), last='or')}." if layout.levels else "It has none."
        raise InputError(f"{factor!r} is not a factor of this design. {known}")
    return layout.levels[factor]


def pair_weights(layout: ScoreLayout, factor: str) -> dict[tuple[object, object], Weights]:
    """b − a, for each pair of levels (a, b)."""
    levels = levels_of(layout, factor)
    unit = np.eye(len(levels))
    pairs = itertools.combinations(range(len(levels)), 2)
    return {(levels[a], levels[b]): {factor: unit[b] - unit[a]} for a, b in pairs}


def trend_weights(layout: ScoreLayout, factor: str, ordered: bool) -> dict[str, Weights]:
    """Orthogonal polynomials of the numbers in the levels' names; or of 1, 2, 3, … if the levels were `ordered`.

    Each is scaled to give the coefficient of its highest power, so the linear trend is the slope.
    """
    levels = levels_of(layout, factor)
    x = _numbers_in(levels)
    if x is None:
        if not ordered and len(levels) > 2:
            raise InputError(
                f"A trend needs the order of the levels of {factor!r}. Mark it as a factor, in that order."
            )
        x = np.arange(float(len(levels)))
    degree = min(len(levels) - 1, len(TRENDS))
    basis, triangle = np.linalg.qr(np.vander((x - x.mean()) / x.std(), degree + 1, increasing=True))
    weights = basis / (triangle.diagonal() * x.std() ** np.arange(degree + 1))
    return {name: {factor: column} for name, column in zip(TRENDS, weights.T[1:], strict=False)}


def _numbers_in(levels: list[Label]) -> Array | None:
    """Of labels that differ only in one number, such as 50ms and 100ms."""
    found = [match for level in levels if (match := NUMBERED.fullmatch(words.label(level)))]
    numbers = [float(match[2]) for match in found]
    alike = len({(match[1], match[3]) for match in found}) == 1
    return np.array(numbers) if alike and len(set(numbers)) == len(levels) else None


def own_weights(layout: ScoreLayout, contrast: Contrast) -> Weights:
    found = {}
    for factor, given in contrast.weights.items():
        levels = [words.label(level) for level in levels_of(layout, factor)]
        weights = {words.label(level): weight for level, weight in given.items()}
        if unknown := [level for level in weights if level not in levels]:
            raise InputError(
                f"The contrast {contrast.name!r} names {unknown[0]!r}, but the levels of {factor!r} are "
                f"{words.listing(levels)}."
            )
        found[factor] = np.array([weights.get(level, 0.0) for level in levels])
    balanced = any(math.isclose(each.sum(), 0, abs_tol=BALANCED * np.abs(each).max()) for each in found.values())
    if not balanced or not all(each.any() for each in found.values()):
        raise InputError(
            f"The weights of the contrast {contrast.name!r} must add up to 0 for at least one factor, "
            "and not all be 0. For thirds, use whole numbers such as 3, −1, −1, −1."
        )
    return found
