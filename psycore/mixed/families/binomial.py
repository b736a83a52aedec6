"""One of two answers, or how often it was given in a number of trials."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy.special import bdtr, gammaln

from psycore.mixed.families.base import Etas, Family, Observed, Start, Terms
from psycore.mixed.families.links import LATENTS, LINKS, normal_tail
from psycore.mixed.families.outcomes import Outcome, Written
from psycore.numerics.arrays import Array


class Binomial(Family):
    name = "binomial"
    title = "binomial"
    links: ClassVar[tuple[str, ...]] = "logit", "probit"
    first = "mean", "chance"
    discrete = True
    dispersed = False

    def read(self, written: Written) -> Outcome:
        return written.successes()

    def starts(self, observed: Observed) -> Sequence[Start]:
        """The overall rate, and one scoring step from it towards each row."""
        y, trials, _ = observed
        rate = y.sum() / trials.sum()
        centre = LINKS[self.link].forward(rate)
        step = (y - rate * trials) / trials.mean() / LATENTS[self.link].density(centre)
        return (Start(centre + np.clip(4 * rate * (1 - rate), 0, 1) * step, spread=0.6),)

    def terms(self, eta: Etas, observed: Observed) -> Terms:
        """y log p + (n − y) log(1 − p)."""
        z, (y, trials, _) = eta[0], observed
        if self.link == "probit":
            (log_yes, yes_slope, yes_bend), (log_no, no_slope, no_bend) = normal_tail(z), normal_tail(-z)
            no = trials - y
            return Terms(y * log_yes + no * log_no, (y * yes_slope - no * no_slope,), ((y * yes_bend + no * no_bend,),))
        tail = np.exp(-np.abs(z))
        larger = 1 / (1 + tail)  # of p and 1 − p
        chance = 0.5 + np.copysign(larger - 0.5, z)
        log_density = y * z - trials * (np.maximum(z, 0) + np.log1p(tail))
        return Terms(log_density, (y - trials * chance,), ((trials * tail * larger**2,),))

    def constant(self, observed: Observed) -> Array | float:
        y, trials, _ = observed
        return gammaln(trials + 1) - gammaln(trials - y + 1) - gammaln(y + 1)

    def cdf(self, eta: Etas, observed: Observed) -> Array:
        y, trials, given = observed
        return np.where(y < 0, 0, bdtr(np.maximum(y, 0), trials.astype(int), self.mean(eta, given)))

    def sample(self, eta: Etas, observed: Observed, rng: np.random.Generator) -> Array:
        return rng.binomial(observed.trials.astype(int), self.mean(eta, observed.given)).astype(float)

    def variance(self, eta: Etas, observed: Observed) -> Array:
        chance = self.mean(eta, observed.given)
        return observed.trials * chance * (1 - chance)

    def latent_variance(self, eta: Etas, observed: Observed) -> float:
        return LATENTS[self.link].variance

    def expected(self, eta: Etas, observed: Observed) -> Observed:
        """As in R's glm. With the logit link the observed information is the same."""
        return observed._replace(y=observed.trials * self.mean(eta, observed.given))

    def harmless(self, designs: Sequence[Array], observed: Observed) -> Array | None:
        """η may not fall where a trial succeeded, nor rise where one failed."""
        return np.vstack([designs[0][observed.y > 0], -designs[0][observed.y < observed.trials]])
