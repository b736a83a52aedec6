"""Singular fits, in which some random effect has no variance of its own."""

from collections.abc import Sequence

import numpy as np

from psycore.core.results import Caution
from psycore.numerics.arrays import Array
from psycore.numerics.covariance import pairs, sds_and_correlations
from psycore.present import words

PERFECT = 1 - 1e-9  # a correlation that is 1 but for rounding


def singular_caution(group: str, root: Array, terms: Sequence[str]) -> Caution:
    """`root` is a factor of the covariance, with exact zeros along the axes that have vanished."""
    return Caution(
        "singular",
        f"Singular fit: for {group!r}, {singularity(root, list(map(repr, terms)))}. "
        "This is the best fit, not a failure: the data show less variation between groups than the model "
        "allows. The fixed effects stand, and a simpler model will fit about as well.",
    )


def singularity(root: Array, terms: Sequence[str]) -> str:
    """In what way a singular covariance is singular, in plain words."""
    free = np.tri(len(terms), dtype=bool)
    sd, correlation = np.split(sds_and_correlations(root, free), [len(terms)])
    if (sd == 0).any():
        return f"the SD of {words.listing(np.array(terms)[sd == 0])} is estimated at zero"
    for (a, b), value in zip(pairs(free), correlation, strict=True):
        if abs(value) > PERFECT:
            return f"the correlation of {terms[a]} and {terms[b]} is estimated at {'+' if value > 0 else '−'}1"
    return "one of the random effects is estimated to follow exactly from the others"
