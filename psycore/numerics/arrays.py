"""Array types, grouped sums, and linear algebra on stacks of matrices."""

import itertools
import math
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array
from scipy.special import ndtri

from psycore.numerics.products import product

Array = NDArray[Any]  # of floats
Index = NDArray[np.intp]
Mask = NDArray[np.bool_]
Elementwise = Callable[[Array], Array]

SMALL, LARGE = 12, 64  # sizes of matrix at which, by measurement, another way of inverting becomes the fastest
NO_CURVATURE = 1e-9  # an eigenvalue of a matrix with unit diagonal that is only the rounding of long sums
FAINT = 1e-6  # a parameter with less than this share of the largest one's precision is not scaled up any further
TINY = 1e-300  # stands in for zero in a divisor or a logarithm, and is lost beside any other number
NO_SIZE = 1e-100  # scales a matrix of zeros; its square is still a float
MAD_TO_SD = 1.4826  # of a normal distribution
Z_95 = float(ndtri(0.975))  # SEs to each side of a 95% interval


class GroupSums:
    """Sums over the rows of each group. Build it once for a grouping and call it on any (rows, ...) array.

    With `weights` (rows, k) each group has k weighted sums, and sum j of group g stands at j * groups + g.
    """

    def __init__(self, codes: Index, groups: int, weights: Array | None = None) -> None:
        weights = np.ones((len(codes), 1)) if weights is None else weights
        rows, k = weights.shape
        kind = np.int32 if max(rows, groups) * k < 2**31 else np.int64
        places = np.empty((rows, k), kind)
        for j in range(k):
            np.add(codes, j * groups, out=places[:, j], casting="unsafe")
        starts = np.arange(rows + 1, dtype=kind) * k
        self._members = csc_array((weights.ravel(), places.ravel(), starts), shape=(k * groups, rows))

    def __call__(self, values: Array) -> Array:
        return _times(self._members, values)

    def spread(self, values: Array) -> Array:
        """The transpose: give each row its group's (weighted) values."""
        return _times(self._transposed, values)

    @cached_property
    def _transposed(self) -> csr_array:
        """It shares the members' memory, but making it takes longer than a small product."""
        return self._members.T


def _times(matrix: csc_array | csr_array, values: Array) -> Array:
    product = matrix @ values.reshape(len(values), math.prod(values.shape[1:]))
    return product.reshape(len(product), *values.shape[1:])


def decides(codes: Index, values: Array) -> bool:
    """Whether all rows of a group have the same value."""
    one_each = np.empty(codes.max() + 1, values.dtype)
    one_each[codes] = values
    return bool((one_each[codes] == values).all())


def spans_of(sizes: Iterable[int]) -> list[slice]:
    """Where pieces of these sizes stand when they are joined."""
    return [slice(start, end) for start, end in itertools.pairwise(itertools.accumulate(sizes, initial=0))]


def batches(total: int, cost: float, budget: float = 2e6) -> list[slice]:
    """Split `total` jobs that each hold `cost` numbers, so that memory stays bounded and progress can be told."""
    size = max(1, int(budget / max(cost, 1)))
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def invert(matrices: Array) -> tuple[Array, Array]:
    """Inverses and log-determinants of symmetric matrices (..., k, k); NaN where one is not positive definite."""
    *stack, k, _ = matrices.shape
    count = math.prod(stack)
    flat = matrices.reshape(count, k, k)
    if k > LARGE:
        inverse, log_determinant = _invert_by_halves(flat)
    elif k <= SMALL and count >= SMALL * k:
        inverse, log_determinant = _invert_together(flat)
    else:
        inverse, log_determinant = _invert_each(flat)
    return inverse.reshape(matrices.shape), log_determinant.reshape(stack)


def pseudo_inverse(matrices: Array) -> Array:
    """Invert symmetric matrices along their directions of positive curvature; flat ones carry no information."""
    size = np.sqrt(np.abs(matrices.diagonal(0, -2, -1)))
    size = np.maximum(size, FAINT * size.max(axis=-1, keepdims=True, initial=NO_SIZE))
    scale = size[..., :, None] * size[..., None, :]
    values, axes = np.linalg.eigh(np.nan_to_num(matrices / scale))
    return (axes / np.where(values > NO_CURVATURE, values, np.inf)[..., None, :]) @ axes.mT / scale


def _invert_by_halves(matrices: Array) -> tuple[Array, Array]:
    """Block elimination by matrix products, which unlike SciPy's Cholesky inverse can use several cores."""
    half = matrices.shape[-1] // 2
    top, top_determinant = invert(matrices[:, :half, :half])
    gain = product(top, matrices[:, :half, half:])
    bottom, bottom_determinant = invert(matrices[:, half:, half:] - product(matrices[:, half:, :half], gain))
    corner = -product(gain, bottom)
    inverse = np.block([[top - product(corner, gain.mT), corner], [corner.mT, bottom]])
    return inverse, top_determinant + bottom_determinant


def _invert_each(matrices: Array) -> tuple[Array, Array]:
    try:
        return np.linalg.inv(matrices), 2 * np.log(np.linalg.cholesky(matrices).diagonal(0, 1, 2)).sum(axis=1)
    except np.linalg.LinAlgError:  # NumPy does not say which matrix failed
        return _invert_together(matrices)


def _invert_together(matrices: Array) -> tuple[Array, Array]:
    """The sweep operator with the stack as the inner axis: a LAPACK call costs more than a tiny matrix does."""
    work = matrices.transpose(1, 2, 0).copy()
    log_determinant = np.zeros(len(matrices))
    for k in range(len(work)):
        pivot = np.where(work[k, k] > 0, work[k, k], np.nan)
        log_determinant += np.log(pivot)
        row = work[k] / pivot
        work -= work[:, k, None] * row
        work[k] = work[:, k] = row
        work[k, k] = -1 / pivot
    return np.negative(work.transpose(2, 0, 1), order="C"), log_determinant
