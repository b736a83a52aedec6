"""A quick look at the residuals, by least squares, to see which model they need.

Whatever the mean leaves out passes for spread, and so do heavy tails. Few rows a person distort every statistic of
the residuals, so each is set against the same statistic of simulated normal data.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from psycore.formula.variables import Variables
from psycore.models.location_scale.layout import design_of
from psycore.models.location_scale.spec import Product, crossed
from psycore.numerics.arrays import Array, GroupSums, Index, Mask, pseudo_inverse
from psycore.numerics.whiten import whiten

MOST_ROWS = 20_000  # what these cannot show is too slight to matter
FEWEST_PEOPLE = 40  # of a long table, so that one odd person does not decide
SIMULATIONS, FIRST_SIMULATIONS = 30, 4
SCORING_STEPS = 3  # of the fit of the residuals' size. It need not converge: the simulations take the same steps
MOST_LEVERAGE = 0.95
CURVE_ALPHA = 0.01  # a misfit that hides below this moves the spread's slope by a fraction of its standard error
# How many of its SDs a statistic must lie from that of normal data. Heavy tails cost only time if they are not
# needed, so their bar is low. A curve in the spread changes the main test, so its bar is high.
TAILS_BAR, SKEW_BAR, OWN_CURVE_BAR, SCALE_CURVE_BAR = 2.0, 2.7, 3.0, 3.5
NEGLIGIBLE = 1e-8  # a sum of squares of whitened columns, to which each row adds about 1


class Sample:
    """Whole participants from a long table, or else all of it. The choice does not depend on the order of rows."""

    def __init__(self, variables: Variables, outcome: Array, people: Index, items: Sequence[Index]) -> None:
        rng = np.random.default_rng(0)
        rows = np.arange(len(people))
        if len(rows) > MOST_ROWS:
            count = people.max() + 1
            rows = np.flatnonzero(rng.permutation(count)[people] < max(count * MOST_ROWS / len(rows), FEWEST_PEOPLE))
        rows = rows[np.lexsort((outcome[rows], people[rows]))]
        if len(rows) > 2 * MOST_ROWS:
            rows = rows[np.sort(rng.choice(len(rows), MOST_ROWS, replace=False))]
        self.variables, self.rows = variables, rows
        self.outcome = outcome[rows] - outcome[rows].mean()
        self.people, *self.items = (np.unique(codes[rows], return_inverse=True)[1] for codes in (people, *items))

    def matrix(self, predictors: Sequence[Product]) -> Array:
        design = design_of(list(predictors), self.variables)
        return design.rows({each: self.variables.fitted[each][self.rows] for each in design.variables}, len(self.rows))

    def estimable(self, predictors: Sequence[Product]) -> bool:
        tolerance = design_of(list(predictors), self.variables).tolerance()
        return bool(whiten(self.matrix(predictors), 100 * tolerance).kept.all())

    def white(self, predictors: Sequence[Product]) -> Array:
        matrix = self.matrix(predictors)
        return matrix @ whiten(matrix, design_of(list(predictors), self.variables).tolerance()).back


class Remover:
    """Takes out of any columns what each participant's own effects, the items and the fixed effects explain."""

    def __init__(self, sample: Sample, fixed: Sequence[Product], own: Sequence[Product]) -> None:
        self.own = sample.white(own)
        self.people = sample.people
        self.sums = GroupSums(sample.people, sample.people.max() + 1)
        self.projector = pseudo_inverse(self.sums(self.own[:, :, None] * self.own[:, None]))
        self.items = [(GroupSums(codes, codes.max() + 1), np.bincount(codes)[:, None]) for codes in sample.items]
        self.fixed = _basis(self.within(sample.white(fixed)))

    def __call__(self, values: Array) -> Array:
        left = self.within(values)
        return left - self.fixed @ (self.fixed.T @ left)

    def leverage(self) -> Array:
        return np.minimum(np.vecdot(self.own, np.matvec(self.projector[self.people], self.own)), MOST_LEVERAGE)

    def within(self, values: Array) -> Array:
        """With the fixed effects left in."""
        totals = np.stack([self.sums(column[:, None] * values) for column in self.own.T], axis=1)
        for column, coefficients in zip(self.own.T, np.moveaxis(self.projector @ totals, 1, 0), strict=True):
            values = values - column[:, None] * coefficients[self.people]
        for sums, sizes in self.items:
            values = values - sums.spread(sums(values) / sizes)
        return values


def misfits(sample: Sample, mean: Sequence[Product], own: Sequence[Product], richer: Sequence[Product]) -> bool:
    """Whether the `richer` terms explain what the mean leaves. The test allows for any unequal spread."""
    remove = Remover(sample, mean, own)
    added = _basis(remove(sample.white([*mean, *richer])))
    residuals = remove(sample.outcome[:, None])[:, 0]
    explained = added.T @ residuals
    # From the simpler fit: a high power passes through the outermost rows, and would leave them no error.
    left = residuals**2 / (1 - remove.leverage())
    chi2 = explained @ pseudo_inverse(added.T @ (added * left[:, None])) @ explained if len(explained) else 0
    return bool(chi2 > 0 and chdtrc(len(explained), chi2) < CURVE_ALPHA)


class ScreenedTerms(NamedTuple):
    fixed: Sequence[Product]
    own: Sequence[Product]


class Residuals:
    """The data's residuals in their own spread, beside those of simulated normal data: (rows, 1 + SIMULATIONS)."""

    def __init__(self, sample: Sample, mean: ScreenedTerms, scale: ScreenedTerms) -> None:
        self.sample = sample
        self.without_mean, self.without_scale = Remover(sample, *mean), Remover(sample, *scale)
        observed, log_size = self._standardised(sample.outcome[:, None])
        noise = np.random.default_rng(0).standard_normal((len(observed), SIMULATIONS))

        # Least squares spreads one row's noise over the others, which flattens the fitted size. A first few
        # simulations show by how much, so that the rest are as unequal in spread as the data.
        design = sample.white(scale.fixed)
        found = design @ np.linalg.lstsq(design, log_size)[0]
        again = self._standardised(np.exp(found) * noise[:, :FIRST_SIMULATIONS])[1].mean(axis=1, keepdims=True)
        unflattened = 2 * found - design @ np.linalg.lstsq(design, again)[0]
        self.values = np.hstack([observed, self._standardised(np.exp(unflattened) * noise)[0]])

    def heavy_tailed(self) -> bool:
        squares = self.values**2
        kurtosis, skewness = np.mean(squares**2, axis=0), np.mean(squares * self.values, axis=0)
        return _excess(kurtosis) > TAILS_BAR or abs(_excess(skewness)) > SKEW_BAR

    def own_curves(self, name: str) -> bool:
        """Whether participants' means bend differently along a number."""
        bend = self.without_mean.within(self.sample.white([(name,), (name, name)])[:, -1:])
        return _disagreement(self.without_mean.sums, bend, self.values) > OWN_CURVE_BAR

    def item_slopes(self, item: int, term: Product) -> float:
        """How clearly one column of items differs in what a term does to the mean or to the spread, in SDs."""
        sums, counts = self.without_mean.items[item]
        lower = crossed([(name,) for name in term])[:-1]
        own = self.sample.white([*lower, term])[:, self.sample.white(lower).shape[1] :]
        own = own - sums.spread(sums(own) / counts)
        sizes = np.abs(self.values) - np.abs(self.values).mean(axis=0)
        return max(_disagreement(sums, own, self.values), _disagreement(sums, own, sizes / sizes.std(axis=0)))

    def curved_spread(self, name: str) -> bool:
        bend = _basis(self.without_scale(self.sample.white([(name,), (name, name)])[:, -1:]))
        if not bend.size:
            return False
        sizes = np.abs(self.values)
        along = bend[:, 0] @ sizes / sizes.std(axis=0)  # each has an SD of about 1
        distortion = along[1:].mean()  # of few rows a person. It is only roughly known, and grows with the table
        return bool(abs(along[0] - distortion) > SCALE_CURVE_BAR + abs(distortion))

    def _standardised(self, outcomes: Array) -> tuple[Array, Array]:
        """With a variance of 1, and the log of their fitted size: a gamma regression of |residual|."""
        residuals = self.without_mean(outcomes) / np.sqrt(1 - self.without_mean.leverage())[:, None]
        sizes = np.abs(residuals) + np.finfo(float).tiny
        log_size = np.log(sizes + sizes.mean(axis=0) / 4)  # the offset keeps a zero from dragging the start down
        log_size -= self.without_scale(log_size)
        for _ in range(SCORING_STEPS):
            working = np.minimum(sizes / np.exp(log_size) - 1, 3)  # an outlier must not make the step overshoot
            log_size += working - self.without_scale(working)
        standard = residuals / np.exp(log_size)
        return standard / np.maximum(standard.std(axis=0), np.finfo(float).tiny), log_size


def _disagreement(sums: GroupSums, columns: Array, values: Array) -> float:
    """How much more of the data than of the simulations is explained by each group's own slopes on the columns."""
    explained = np.zeros(values.shape[1])
    for column in columns.T[:, :, None]:
        sizes = sums(column**2)
        seen = _matter(sizes[:, 0])
        explained += np.sum(sums(column * values)[seen] ** 2 / sizes[seen], axis=0)
    return _excess(explained)


def _excess(statistics: Array) -> float:
    """How many SDs the data's statistic lies above those of the simulations."""
    return float((statistics[0] - statistics[1:].mean()) / (statistics[1:].std(ddof=1) + np.finfo(float).eps))


def _basis(remains: Array) -> Array:
    """Orthonormal columns for what is left of whitened ones, without those of which only rounding is left."""
    axes, sizes, _ = np.linalg.svd(remains, full_matrices=False)
    return axes[:, _matter(sizes**2)]


def _matter(sums_of_squares: Array) -> Mask:
    return sums_of_squares > NEGLIGIBLE
