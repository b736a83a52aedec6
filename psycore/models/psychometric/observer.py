"""One observer's own curve: its estimates, the draws behind its intervals, and whether to trust it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, xlogy

from psycore.models.psychometric.counts import Tally
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.optimum import Criterion, binomial_loss, refit, simulated_counts
from psycore.models.psychometric.posterior import Posterior
from psycore.models.psychometric.priors import PRIORS, Prior
from psycore.models.psychometric.quantities import quantities
from psycore.models.psychometric.sigmoids import LARGEST_EXPONENT
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array
from psycore.numerics.importance import WeightedSample

LEAST_EFFECTIVE = 500  # draws; with fewer, the sampler has not found the posterior
LEAST_REPEATS = 5  # trials at a typical level, for Pearson's χ²
LEAST_VARIANCE = 0.5  # of a level's count in that χ², so that one lapse at an asymptote does not decide it
OVERDISPERSED = 0.01  # its p
DOUBTS = {
    "not converged": "the fit did not converge, so it has no estimates. Allow lapses, or use the Bayesian method.",
    "few levels": (
        "there are too few stimulus levels for this many parameters. Fix the asymptotes, or test more levels."
    ),
    "flat": "a constant fits as well as any curve, so the data give no estimates.",
    "no trend": "responses do not clearly change with the stimulus, so the slope is poorly known.",
    "step": "a step fits as well as any curve, so the data show only that the slope is steep. Test closer levels.",
    "steep side": "fewer than two levels lie on a side, so the data show only that it is steep. Test closer levels.",
    "outside range": "the estimate lies outside the tested levels, so it is an extrapolation. Test a wider range.",
}


class DrawSummary(NamedTuple):
    """What is kept of the draws. Each quantity has its median and the ends of its 95% interval."""

    quantiles: dict[str, Array]
    errors: dict[str, Array]  # their Monte Carlo errors
    medians: Array  # the parameters of the curve that has the median places, slopes and rates
    effective_size: float


@dataclass
class Curve:
    counts: Tally
    spec: CurveSpec
    form: CurveForm
    best: Array  # by maximum likelihood
    point: Array  # the same, or by least squares
    peak: float  # the supremum of the log-likelihood
    doubt: str  # a key of DOUBTS, or empty
    reversed: bool = False  # against the other participants
    direction: float = 1  # as the screening has it, which lets the other curves decide for one with no clear trend
    keeps_draws: bool = True
    _kept: WeightedSample | None = None

    @property
    def flag(self) -> str:
        return "reversed" if self.reversed else self.doubt

    @property
    def identified(self) -> bool:
        return self.doubt in ("", "no trend", "steep side", "outside range")

    @property
    def drawn(self) -> bool:
        """Whether it has draws. A prior gives even a step a posterior; the other methods have nothing for one."""
        return self.identified or (self.spec.method == "bayes" and bool(np.isfinite(self.peak)))

    @property
    def estimated(self) -> bool:
        """The posterior of a flat curve is its prior, cut off on one side: no estimate."""
        return self.drawn and self.doubt != "flat"

    def judged(self) -> "Curve":
        """With the doubts that need its estimates."""
        if self.spec.method == "bayes" and self.estimated and self.summary.effective_size < LEAST_EFFECTIVE:
            self.doubt = "not converged"
        inside = (self.counts.x[0] <= self.estimates[name] <= self.counts.x[-1] for name in self.spec.places)
        if self.doubt in ("", "no trend", "steep side") and not all(inside):
            self.doubt = "outside range"
        return self

    @cached_property
    def prior(self) -> Prior:
        falls = self.direction < 0
        if self.spec.prior == "psignifit":  # which knows one curve at a time
            falls = self.best[1] < 0 and self.doubt != "flat"
        direction = -1 if falls and self.form.kind == "sigmoid" else 1
        return PRIORS[self.spec.prior](self.form, self.counts, direction, self.spec.overdispersion)

    def draws(self) -> WeightedSample:
        """Of the parameters: from the posterior, or refits of data simulated from the fitted curve. Always the same."""
        if self._kept:
            return self._kept
        if not self.drawn:
            found = WeightedSample(np.full((self.form.size + (self.spec.method == "bayes"), 1), np.nan), np.ones(1))
        elif self.spec.method == "bayes":
            found = Posterior(self.prior, self.counts).sample(self.spec.seed)
        else:
            k = simulated_counts(self.form, self.counts, self.point, self.spec.resamples, self.spec.seed)
            refits = refit(Criterion(self.form, self.spec.method == "least-squares"), self.counts, k, self.point)
            found = WeightedSample(refits.parameters, np.full(k.shape[1], 1 / k.shape[1]))
        self._kept = found if self.keeps_draws else None
        return found

    def quantities(self, parameters: Array) -> dict[str, Array]:
        return quantities(parameters, self.form, self.counts.axis, self.counts.standard, self.spec)

    @cached_property
    def summary(self) -> DrawSummary:
        draws, form = self.draws(), self.form
        values = self.quantities(draws.values)
        distinct = {id(each): each for each in values.values()}  # several names stand for one array
        intervals = {key: draws.interval(each) for key, each in distinct.items()}
        quantiles, errors = ({name: intervals[id(each)][part] for name, each in values.items()} for part in (0, 1))
        with np.errstate(all="ignore"):
            edges = form.places(draws.values), form.split(draws.values)[1]
        places, b = (np.array([[draws.quantiles(row, 0.5)] for row in part]) for part in edges)
        medians = form.joined(places, b, np.array([quantiles["guess"][:1], quantiles["lapse"][:1]]))
        return DrawSummary(quantiles, errors, medians[:, 0], draws.effective_size)

    @cached_property
    def centres(self) -> dict[str, float]:
        """Each quantity's posterior median, or its value at the optimum; NaN where the curve never gets there."""
        found = self.summary.quantiles if self.spec.method == "bayes" else self.quantities(self.central[:, None])
        limits = (0, np.exp(LARGEST_EXPONENT)) if self.counts.axis.log else ()
        unreached = {name for name in ("pse", "threshold") if name in found and found[name][0] in limits}
        return {
            name: float(value) if np.isfinite(value) and name not in unreached else np.nan
            for name, (value, *_) in found.items()
        }

    @property
    def estimates(self) -> dict[str, float]:
        return self.centres if self.estimated else dict.fromkeys(self.centres, np.nan)

    def interval(self, name: str) -> tuple[float, float, float]:
        """The estimate, and the ends of its 95% interval."""
        _, lower, upper = self.summary.quantiles[name]
        return (self.centres[name], lower, upper) if self.estimated else (np.nan, np.nan, np.nan)

    @property
    def central(self) -> Array:
        """The parameters of the curve that is drawn and predicted from: the estimate, or the posterior medians."""
        if not self.estimated:
            return np.full(self.form.size, np.nan)
        return self.summary.medians if self.spec.method == "bayes" else self.point

    def proportion(self, x: Array) -> Array:
        return self.form.chances(self.central, self.counts.axis.t(x))[0]

    @cached_property
    def misfit(self) -> dict[str, float]:
        """Of the reported curve; of the limit that the fit approaches, where there is none to report."""
        k, n = self.counts.k, self.counts.n
        hit, miss = self.form.chances(self.central, self.counts.t)
        value = -binomial_loss(hit, miss, k, n).sum() if self.estimated else self.peak
        return {
            "log_likelihood": value,
            "deviance": max(2 * (saturated(k, n).sum() - value), 0),
            "sse": np.sum((k / n - hit) ** 2),
        }

    @cached_property
    def dispersion(self) -> tuple[float, int]:
        """Pearson's χ² about the maximum-likelihood curve, and its df. It needs repeated trials at each level."""
        k, n = self.counts.k, self.counts.n
        df = len(k) - self.form.estimated
        hit, miss = self.form.chances(self.best, self.counts.t)
        if df < 1 or np.median(n) < LEAST_REPEATS or not self.identified:
            return np.nan, max(df, 1)
        return float(np.sum((k - n * hit) ** 2 / np.maximum(n * hit * miss, LEAST_VARIANCE))), df

    @property
    def overdispersed(self) -> bool:
        chi2, df = self.dispersion
        return bool(chdtrc(df, chi2) < OVERDISPERSED)


def saturated(k: Array, n: Array) -> Array:
    """The log-likelihood of each level at its own proportion."""
    return xlogy(k, k / n) + xlogy(n - k, 1 - k / n)
