"""How the size of an effect is read from the means of its cells."""

import numpy as np

from psycore.numerics.arrays import Array


def differences(count: int) -> Array:
    """(levels − 1, levels): each level less the first."""
    return np.eye(count)[1:] - np.eye(count)[0]


def largest_difference(cells: Array) -> float:
    """Between two levels; with more axes, the largest difference of such differences. Empty cells are passed over."""
    for axis, count in enumerate(cells.shape):
        first, second = np.triu_indices(count, 1)
        cells = cells.take(second, axis) - cells.take(first, axis)
    return float(np.fmax.reduce(np.abs(cells), axis=None))


def largest_in_words(factors: int, kind: str = "difference", over: str = "") -> str:
    return f"the largest {kind}{f' of {kind}s' if factors > 1 else ''} between means{over}, which keep their pattern"
