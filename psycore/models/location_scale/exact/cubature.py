"""Rules that give the mean of a polynomial in a few standard normal variables exactly, with fewer nodes than a grid."""

import itertools
from functools import cache
from math import sqrt

import numpy as np

from psycore.numerics.arrays import Array
from psycore.numerics.quadrature import product_rule

# Stroud's (1971) rules of degree 7. An orbit is the squared coordinates of a node, and the weight of each of its
# mirror images and permutations.
_R5, _R15 = sqrt(5), sqrt(15)
ORBITS: dict[int, list[tuple[tuple[float, ...], float]]] = {
    2: [
        ((6, 0), 1 / 36),
        (((9 - 3 * _R5) / 4,) * 2, (5 + 2 * _R5) / 45),
        (((9 + 3 * _R5) / 4,) * 2, (5 - 2 * _R5) / 45),
    ],
    3: [
        ((0, 0, 0), (720 + 8 * _R15) / 2205),
        (((15 + _R15) / 2, 0, 0), (270 - 46 * _R15) / 15435),
        ((6 - _R15, 6 - _R15, 0), (162 + 41 * _R15) / 6174),
        ((9 + 2 * _R15,) * 3, (783 - 202 * _R15) / 24696),
    ],
}


@cache
def cubature(degree: int, dimensions: int) -> tuple[Array, Array]:
    """Nodes (dimensions, count) and positive weights, for polynomials of degree 3 or 7."""
    if degree > 3 and dimensions not in ORBITS:
        return product_rule(4, dimensions)
    orbits = ORBITS[dimensions] if degree > 3 else [((dimensions, *[0] * (dimensions - 1)), 1 / (2 * dimensions))]
    weights = {
        tuple(np.sqrt(order) * signs): weight
        for squares, weight in orbits
        for order in itertools.permutations(squares)
        for signs in itertools.product((1, -1), repeat=dimensions)
    }
    return np.array(list(weights)).T, np.array(list(weights.values()))
