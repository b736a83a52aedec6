"""Factors L of one covariance LLᵀ that are triangular with its effects in different orders.

After an effect with almost no variance of its own, the rest of L can turn without changing LLᵀ. That is a curved
valley, along which Newton's method crawls. With the effects of most variance first there is none.
"""

import numpy as np

from psycore.numerics.arrays import Array, Index, Mask


def pivoted(root: Array) -> tuple[Index, Array]:
    """The effects by falling variance, given those before, and the factor that is triangular in that order."""
    from scipy.linalg import qr

    _, upper, order = qr(root.T, pivoting=True, check_finite=False)
    found = np.empty_like(root)
    found[np.ix_(order, order)] = upper.T
    return order, found


def triangle_in(order: Index | tuple[int, ...]) -> Mask:
    """The entries that such a factor may have."""
    rank = np.argsort(order)
    return rank[:, None] >= rank


def unpivoted(root: Array) -> Array:
    """The factor that is triangular with the effects as they stand."""
    return np.linalg.qr(root.T)[1].T
