"""One fitted curve: its estimates, the draws behind its intervals, and whether to trust it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import chdtrc, xlogy

from psycore.models.psychometric.counts import Counts
from psycore.models.psychometric.curve import Form, quantities
from psycore.models.psychometric.optimum import Criterion, refit, simulated_counts
from psycore.models.psychometric.posterior import Posterior
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array
from psycore.numerics.importance import SHARES, Sample
from psycore.present import words

FLAGS = {
    "not converged": "the fit did not converge, so it has no estimates. Allow lapses, or use the Bayesian method.",
    "few levels": (
        "there are too few stimulus levels for this many parameters. Fix the asymptotes, or test more levels."
    ),
    "flat": "a constant fits as well as any curve, so the data give no PSE, threshold or slope.",
    "no trend": "responses do not clearly change with the stimulus, so the slope is poorly known.",
    "step": "a step fits as well as any curve, so the data show only that the slope is steep. Test closer levels.",
    "outside range": "the estimate lies outside the tested levels, so it is an extrapolation. Test a wider range.",
}


@dataclass
class Curve:
    counts: Counts
    spec: CurveSpec
    best: Array  # by maximum likelihood
    point: Array  # the same, or by least squares
    peak: float  # the supremum of the log-likelihood
    flag: str  # a key of FLAGS, or empty

    @cached_property
    def form(self) -> Form:
        return Form.of(self.spec)

    @property
    def name(self) -> str:
        return (
            ", ".join(
                f"{column} {words.label(value)}" for column, value in zip(self.spec.by, self.counts.key, strict=True)
            )
            or "all trials"
        )

    @cached_property
    def participant(self) -> Any:
        """None if the fit has no participant column."""
        return self.counts.key[self.spec.by.index(self.spec.participant)] if self.spec.participant else None

    @cached_property
    def condition(self) -> str:
        keys = zip(self.spec.by, self.counts.key, strict=True)
        return ", ".join(words.label(value) for column, value in keys if column != self.spec.participant) or "all"

    @property
    def identified(self) -> bool:
        return self.flag in ("", "no trend", "outside range")

    @property
    def estimated(self) -> bool:
        """A prior gives even a step a posterior; the other methods have nothing to report for one."""
        return self.identified or (self.spec.method == "bayes" and bool(np.isfinite(self.peak)))

    def judged(self) -> "Curve":
        """With the flags that need its estimates."""
        if self.spec.method == "bayes" and self.estimated and self.draws.effective_size < 500:
            self.flag = "not converged"
        value = self.estimates[self.spec.headline]
        if self.flag in ("", "no trend") and not self.counts.x[0] <= value <= self.counts.x[-1]:
            self.flag = "outside range"
        return self

    @cached_property
    def posterior(self) -> Posterior:
        return Posterior(
            self.form, self.counts, -1 if self.best[1] < 0 and self.flag != "flat" else 1, self.spec.overdispersion
        )

    @cached_property
    def draws(self) -> Sample:
        """Of the parameters: from the posterior, or refits of data simulated from the fitted curve."""
        if not self.estimated:
            return Sample(np.full((4 + (self.spec.method == "bayes"), 1), np.nan), np.ones(1))
        if self.spec.method == "bayes":
            sample = self.posterior.sample(self.spec.seed)
            return Sample(self.posterior.parameters(sample.values), sample.weights)
        k = simulated_counts(self.form, self.counts, self.point, self.spec.resamples, self.spec.seed)
        found = refit(Criterion(self.form, self.spec.method == "least-squares"), self.counts, k, self.point)
        return Sample(found.parameters, np.full(k.shape[1], 1 / k.shape[1]))

    def quantities(self, parameters: Array) -> dict[str, Array]:
        return quantities(parameters, self.form, self.counts, self.spec)

    @cached_property
    def quantiles(self) -> dict[str, Array]:
        """The median and the 95% interval of each quantity's draws."""
        return {
            name: self.draws.quantiles(values, SHARES) for name, values in self.quantities(self.draws.values).items()
        }

    @cached_property
    def estimates(self) -> dict[str, float]:
        if self.spec.method == "bayes":
            found = {name: values[0] for name, values in self.quantiles.items()}
        else:
            found = {name: values[0] for name, values in self.quantities(self.central[:, None]).items()}
        unreached = {name for name in ("pse", "threshold") if self.counts.axis.log and found[name] in (0, np.exp(700))}
        return {
            name: float(value) if np.isfinite(value) and name not in unreached else np.nan
            for name, value in found.items()
        }

    @cached_property
    def central(self) -> Array:
        """The parameters of the curve that is drawn and predicted from: the estimate, or the posterior medians."""
        if self.spec.method != "bayes":
            return self.point if self.estimated else np.full(4, np.nan)
        half = self.form.sigmoid.quantile(0.5)
        a, b, guess, lapse, _ = self.draws.values
        midpoint, b, guess, lapse = (self.draws.quantiles(values, 0.5) for values in ((half - a) / b, b, guess, lapse))
        return np.array([half - b * midpoint, b, guess, lapse])

    def proportion(self, x: Array) -> Array:
        return self.form.chances(self.central, self.counts.axis.t(x))[0]

    @cached_property
    def misfit(self) -> dict[str, float]:
        """Of the reported curve; of the limit that the fit approaches, where there is none to report."""
        _, _, k, n, *_ = self.counts
        hit, miss = self.form.chances(self.central, self.counts.t)
        value = -Criterion(self.form).losses(hit, miss, k, n).sum() if self.estimated else self.peak
        return {
            "log_likelihood": value,
            "deviance": max(2 * (saturated(k, n).sum() - value), 0),
            "sse": np.sum((k / n - hit) ** 2),
        }

    @cached_property
    def dispersion(self) -> tuple[float, int]:
        """Pearson's χ² about the maximum-likelihood curve, and its df. It needs repeated trials at each level."""
        _, _, k, n, *_ = self.counts
        df = len(k) - 2 - len(self.form.free)
        hit, miss = self.form.chances(self.best, self.counts.t)
        if df < 1 or np.median(n) < 5 or not self.identified:
            return np.nan, max(df, 1)
        return float(np.sum((k - n * hit) ** 2 / np.maximum(n * hit * miss, 0.5))), df

    @property
    def overdispersed(self) -> bool:
        chi2, df = self.dispersion
        return bool(chdtrc(df, chi2) < 0.01)


def saturated(k: Array, n: Array) -> Array:
    """The log-likelihood of each level at its own proportion."""
    return xlogy(k, k / n) + xlogy(n - k, 1 - k / n)
