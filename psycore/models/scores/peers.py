"""The other models, as the registry hands them to this one."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.core.choices import Json, plain, validated
from psycore.core.errors import InputError
from psycore.models.common.model import Model
from psycore.models.scores.spec import Score
from psycore.models.scores.trials import ScoredTrials
from psycore.numerics.arrays import Array, Index
from psycore.present import words

# Those of `fit_psychometric` that bear on one observer's curve, and do not follow from the score's own.
CURVE_CHOICES = (
    "form", "sigmoid", "axis", "guess", "lapse", "standard", "proportion",
    "method", "prior", "overdispersion", "max_guess", "max_lapse", "resamples", "seed",
)  # fmt: skip
UNUSABLE = ("flat", "few levels", "not converged")  # flags of a curve whose estimates would be the prior's, or noise


class Peers(NamedTuple):
    curves: Model
    regression: Model

    def curve_choices(self, given: Json) -> Json:
        """With every default written out, so that a saved analysis keeps its method."""
        spec = validated({**given, "stimulus": "x", "response": "k"}, self.curves.spec, "the curve's choices")
        if not set(given) <= set(CURVE_CHOICES) or isinstance(given.get("standard"), str):
            raise InputError(f"A curve as a score takes {words.listing(CURVE_CHOICES, 20)}; the standard as a number.")
        return {name: value for name, value in plain(spec).items() if name in CURVE_CHOICES}

    def curve_estimates(self, codes: Index, count: int, trials: ScoredTrials, score: Score) -> tuple[Array, list[str]]:
        """One for each cell, from a curve of its own; and the marks of the doubtful curves that gave one."""
        repeats = np.ones(len(codes)) if trials.repeats is None else trials.repeats
        frame = pd.DataFrame({"x": trials.x, "k": trials.y, "n": repeats, "cell": codes})
        roles = {"stimulus": "x", "response": "k", "trials": "n", "by": ["cell"], "pooling": "none"}
        spec = validated(score.curve | roles, self.curves.spec, "the curve's choices")
        curves = self.curves.fit(frame, spec).curves
        known = list(curves.drop(columns="cell").select_dtypes("float"))
        if score.estimate not in known:
            raise InputError(
                f"These curves have no estimate {score.estimate!r}. Choose {words.listing(known, 20, 'or')}."
            )
        found = np.full(count, np.nan)
        estimates = curves[score.estimate].mask(curves["flag"].isin(UNUSABLE))
        found[curves["cell"].to_numpy(int)] = estimates
        return found, [flag for flag in curves["flag"][estimates.notna()] if flag]
