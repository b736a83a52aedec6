"""When groups of people each need a variance of their own. Their sizes decide, since a pretest costs errors."""

from collections.abc import Iterable

import numpy as np

from psycore.numerics.arrays import Index

UNEQUAL = 1.1  # largest over smallest group. Up to this, a pooled variance gives nearly Welch's test
FEWEST_FOR_A_VARIANCE = 3  # people in a group


def need_own_variances(sizes: Index, levels: Iterable[int], fewest: int = FEWEST_FOR_A_VARIANCE) -> bool:
    """`sizes` are of the groups, and `levels` of the factors that make them.

    Patients often vary more than controls. Equal sizes protect a comparison of two groups, but not an F test of three.
    """
    unprotected = np.max(sizes) > UNEQUAL * np.min(sizes) or max(levels, default=0) > 2
    return bool(unprotected and np.min(sizes) >= fewest)
