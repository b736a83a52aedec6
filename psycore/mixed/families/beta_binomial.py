"""Successes in blocks of trials whose chance itself varies from block to block."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaln, expit

from psycore.core.errors import InputError
from psycore.mixed.families.base import Etas, Observed, Parameter, Start, Terms
from psycore.mixed.families.binomial import Binomial
from psycore.mixed.families.links import LOG, exp
from psycore.mixed.families.outcomes import Outcome, Written
from psycore.numerics.arrays import Array
from psycore.numerics.special import log_rising

AS_BINOMIAL = 1e4  # a precision of this many times the trials adds 0.01% to the variance


class BetaBinomial(Binomial):
    name = "beta-binomial"
    title = "beta-binomial"
    extends = "binomial"
    links = ("logit",)
    others = (Parameter("precision", LOG, "consistency"),)
    dispersed = True

    def read(self, written: Written) -> Outcome:
        outcome = written.successes()
        if outcome.trials.max() <= 1:
            raise InputError(
                "Single trials cannot vary more than a binomial outcome does. Choose the binomial family, "
                "or give each block's counts as cbind(yes, no)."
            )
        return outcome

    def starts(self, observed: Observed) -> Sequence[Start]:
        precision = Start(np.log(15), lowest=-np.log(AS_BINOMIAL), highest=np.log(AS_BINOMIAL * observed.trials.max()))
        return *super().starts(observed), precision

    def terms(self, eta: Etas, observed: Observed) -> Terms:
        """log B(y + α, n − y + β) − log B(α, β), with α = φp and β = φ(1 − p)."""
        y, trials, _ = observed
        alpha, beta, precision = self._shapes(eta)
        yes, yes_slope, yes_bend = log_rising(alpha, y)
        no, no_slope, no_bend = log_rising(beta, trials - y)
        both, both_slope, both_bend = log_rising(precision, trials)
        slope = alpha * beta / precision  # of α in η
        score = slope * (yes_slope - no_slope)
        precision_score = alpha * yes_slope + beta * no_slope - precision * both_slope
        weight = -(slope**2) * (yes_bend + no_bend) - score * (beta - alpha) / precision
        mixed = -score - slope * (alpha * yes_bend - beta * no_bend)
        precision_weight = precision**2 * both_bend - alpha**2 * yes_bend - beta**2 * no_bend - precision_score
        return Terms(yes + no - both, (score, precision_score), ((weight, mixed), (precision_weight,)))

    def cdf(self, eta: Etas, observed: Observed) -> Array:
        y, trials, _ = observed
        alpha, beta, _ = self._shapes(eta)
        total = np.zeros(np.broadcast_shapes(y.shape, alpha.shape))
        for count in range(int(y.max()) + 1):
            k = np.minimum(count, trials)
            ways = self.constant(Observed(k, trials))
            total += (count <= y) * np.exp(ways + betaln(k + alpha, trials - k + beta) - betaln(alpha, beta))
        return total

    def sample(self, eta: Etas, observed: Observed, rng: np.random.Generator) -> Array:
        alpha, beta, _ = self._shapes(eta)
        return rng.binomial(observed.trials.astype(int), rng.beta(alpha, beta)).astype(float)

    def variance(self, eta: Etas, observed: Observed) -> Array:
        return super().variance(eta, observed) * (1 + (observed.trials - 1) / (exp(eta[1]) + 1))

    def expected(self, eta: Etas, observed: Observed) -> Observed:
        return observed

    def _shapes(self, eta: Etas) -> tuple[Array, Array, Array]:
        precision = exp(eta[1])
        return precision * expit(eta[0]), precision * expit(-eta[0]), precision
