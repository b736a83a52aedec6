"""The people behind a pilot's scores: their means, how they differ, and how much of that is noise."""

from typing import NamedTuple

import numpy as np

from psycore.models.scores.cells import Cells
from psycore.models.scores.result import ScoresFit
from psycore.numerics.arrays import Array
from psycore.planning.scenario import Size

SPLITS = 8  # into random halves, for the noise of a score. A curve's estimates are slow, and get one
FEWEST_FOR_OWN = 3  # people, for a group to have a covariance of its own


class Population(NamedTuple):
    """Groups and cells are in the layout's order."""

    means: Array  # (groups + 1, cells). The last row holds the slopes on the covariate, in its own units
    covariances: Array  # (groups, cells, cells), of the scores as the pilot measured them
    noise: Array  # (groups, cells): the part of their variances that is due to the trials being few
    usual: Size
    df: float  # of the covariances

    def at(self, trials: int) -> Array:
        """The covariances with so many trials. No more of the pilot's can be noise than there is."""
        noise = self.noise[:, :, None] * np.eye(self.noise.shape[1])
        variances, axes = np.linalg.eigh(self.covariances - noise)
        true = axes * np.maximum(variances, 0)[:, None] @ axes.mT
        return true + (self.covariances - true) * self.usual.trials / trials


def population_of(fit: ScoresFit) -> Population:
    layout, scored = fit.layout, fit.scored
    values, groups = layout.values.reshape(len(layout.values), -1), layout.group_of
    members = np.eye(groups.max() + 1)[groups]
    covariate = layout.covariate[1] - layout.covariate[1].mean() if layout.covariate else np.zeros(len(values))
    design = np.column_stack([members, covariate])
    means = np.linalg.lstsq(design, values)[0]
    residuals, sizes, df = values - design @ means, members.sum(axis=0), layout.anova.df
    scatter = np.einsum("ng,na,nb->gab", members, residuals, residuals)
    if sizes.min() >= FEWEST_FOR_OWN:
        covariances = scatter / ((sizes - 1) * df / (sizes - 1).sum())[:, None, None]
    else:
        covariances = np.broadcast_to(scatter.sum(axis=0) / df, scatter.shape)
    own = np.isin(scored.people.codes, layout.people)  # cells are sorted by person, and then as the layout has them
    noise, n = (each[own].reshape(values.shape) for each in (_noise(scored), scored.n))
    known = np.isfinite(noise)
    mean_noise = members.T @ np.where(known, noise, 0) / np.maximum(members.T @ known, 1)
    # The noise is a mean over people of something like 1 / n, so it belongs to the harmonic mean of n.
    trials = max(round(float((1 / (1 / n).mean(axis=0)).sum())), 1) if mean_noise.any() else 1
    return Population(means, covariances, mean_noise, Size(len(values), trials), df)


def _noise(scored: Cells) -> Array:
    """The sampling variance of each cell's score: a quarter of the squared difference between its halves."""
    trials, score = scored.trials, scored.score
    with np.errstate(invalid="ignore", divide="ignore"):
        if trials.repeats is not None:  # counts cannot be halved row by row
            binomial = score.score == "proportion" and not score.difference
            return scored.values * (1 - scored.values) / (scored.n - 1) * (1 if binomial else np.nan)
        rng, squares = np.random.default_rng(0), []
        for _ in range(1 if score.score == "curve" else SPLITS):
            # Both halves get the same stimuli.
            order = np.lexsort([rng.random(len(trials.y)), trials.x, trials.side, scored.of_trial])
            half = np.empty(len(order), np.intp)
            half[order] = np.arange(len(order)) % 2
            first, second = scored.scores(2 * scored.of_trial + half, 2 * scored.count)[0].reshape(-1, 2).T
            squares.append((first - second) ** 2 / 4)
        return np.nansum(squares, axis=0) / np.isfinite(squares).sum(axis=0)
