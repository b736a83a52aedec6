"""Simulated observers with a known curve."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.sigmoids import SIGMOIDS
from psycore.numerics.arrays import Array

NEVER = 1e-12  # a beta distribution cannot have a mean of 0 or 1


class Observer(NamedTuple):
    midpoint: float
    jnd: float
    guess: float = 0.0
    lapse: float = 0.0
    eta: float = 0.0  # overdispersion: the SD of each level's true rate, as a share of a single trial's
    sigmoid: str = "gauss"
    window: float = 0.0  # if given, the curve rises and falls this far apart about the midpoint, each side with the JND

    def proportion(self, x: ArrayLike) -> Array:
        sigmoid = SIGMOIDS[self.sigmoid]
        b = sigmoid.reach(0.25, 0.75) / (2 * self.jnd)
        form = CurveForm(sigmoid, (0, 0), (0, 0), kind="window" if self.window else "sigmoid")
        sides = np.array([[1], [-1]])[: form.edges]
        parameters = form.joined(-sides * self.window / 2, sides * b, np.array([[self.guess], [self.lapse]]))
        return form.chances(parameters[:, 0], np.asarray(x, float) - self.midpoint)[0]

    def counts(self, levels: ArrayLike, trials: int, rng: np.random.Generator) -> pd.DataFrame:
        """Columns level, k and n."""
        chance = np.clip(self.proportion(levels), NEVER, 1 - NEVER)
        if self.eta:
            nu = 1 / self.eta**2 - 1
            chance = rng.beta(nu * chance, nu * (1 - chance))
        return pd.DataFrame({"level": levels, "k": rng.binomial(trials, chance), "n": trials})


def simulate_surround(observers: int = 8, repeats: int = 24, seed: int = 0) -> pd.DataFrame:
    """Which of two gratings has the higher contrast? A surround weakens the test, and a parallel one does so most."""
    rng, parts = np.random.default_rng(seed), []
    for index in range(observers):
        bias, jnd = rng.normal(0, 0.03), 0.07 * np.exp(rng.normal(0, 0.2))
        for surround, pse in (("orthogonal", 0.42), ("parallel", 0.53)):
            contrast = rng.permutation(np.repeat(np.linspace(0.1, 0.9, 9), repeats))
            chance = Observer(pse + bias + rng.normal(0, 0.02), jnd, 0.02, 0.02).proportion(contrast)
            higher = np.where(rng.random(len(chance)) < chance, "test", "standard")
            parts.append(
                pd.DataFrame(
                    {
                        "observer": f"O{index + 1}",
                        "surround": surround,
                        "contrast": contrast,
                        "standard": 0.3,
                        "higher": higher,
                    }
                )
            )
    return pd.concat(parts, ignore_index=True)
