"""Random-effect covariances as the standard deviations and correlations that people report."""

from collections.abc import Sequence

import numpy as np

from psycore.numerics.arrays import Array, Mask


def pairs(free: Mask) -> list[tuple[int, int]]:
    """The correlations that a model estimates, given which entries of its Cholesky factor are free."""
    return [(a, b) for a in range(len(free)) for b in range(a + 1, len(free)) if free[b, a]]


def sds_and_correlations(root: Array, free: Mask) -> Array:
    """From factors (..., k, k) of the covariance to (..., k + pairs). A correlation with an SD of zero is NaN."""
    sd = np.sqrt((root**2).sum(axis=-1))
    unit = root / np.where(sd > 0, sd, np.nan)[..., None]
    first, second = np.array(pairs(free), np.intp).reshape(-1, 2).T
    return np.concatenate([sd, np.clip((unit[..., first, :] * unit[..., second, :]).sum(axis=-1), -1, 1)], axis=-1)


def parameter_names(terms: Sequence[str], free: Mask, group: str) -> list[str]:
    correlations = [f"cor({terms[a]}, {terms[b]} | {group})" for a, b in pairs(free)]
    return [*(f"sd({term} | {group})" for term in terms), *correlations]
