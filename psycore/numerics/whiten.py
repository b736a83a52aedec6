"""Uncorrelated columns of unit size, so that no fit depends on the units or the origin of a predictor."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from psycore.numerics.arrays import Array, Mask

SAMPLE = 2000
ALIASED = 1e-7  # as in R's lm
CLEARLY_NEW = 1e-5  # a sample of rows must show more, or all of them decide
GOLDEN = 0.6180339887  # steps of this share spread evenly, with no period


class Whitening(NamedTuple):
    kept: Mask  # the columns that are no combination of earlier ones
    root: Array  # (kept, all): X ≈ W root, where W is white
    back: Array  # (all, kept): W = X back, so coefficients b on W are back b on X. Zero rows for dropped columns


def whiten(x: Array, tolerance: ArrayLike = ALIASED) -> Whitening:
    """QR of X (rows, columns), dropping a column when less than `tolerance` of its length is new."""
    # Any rows that span the columns give a usable basis, so a long table is first tried by a sample.
    if len(x) > SAMPLE + 20 * x.shape[1]:
        rows = np.arange(SAMPLE + 10 * x.shape[1]) * GOLDEN % 1 * len(x)
        found = _from_rows(x[rows.astype(np.intp)], np.maximum(np.multiply(tolerance, 100), CLEARLY_NEW))
        if found.kept.all():
            return found
    return _from_rows(x, tolerance)


def _from_rows(x: Array, tolerance: ArrayLike) -> Whitening:
    small = np.linalg.qr(x, mode="r") / np.sqrt(len(x))
    floor = np.multiply(tolerance, np.linalg.norm(small, axis=0))
    kept, root = np.ones(x.shape[1], bool), small
    if len(small) < len(kept) or (np.abs(small.diagonal()) <= floor).any():
        basis = np.zeros((0, len(small)))
        for index, column in enumerate(small.T):
            for _ in range(2):  # a second pass removes what rounding left of the first
                column = column - basis @ column @ basis
            kept[index] = np.linalg.norm(column) > floor[index]
            if kept[index]:
                basis = np.vstack([basis, column / np.linalg.norm(column)])
        root = basis @ small
    root = root * np.sign(root[:, kept].diagonal())[:, None]
    back = np.zeros(root.shape[::-1])
    back[kept] = np.linalg.inv(np.triu(root[:, kept]))
    return Whitening(kept, root, back)
