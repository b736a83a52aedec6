"""Gauss–Hermite rules for the standard normal."""

import itertools
from functools import cache

import numpy as np

from psycore.numerics.arrays import Array


@cache
def normal_rule(points: int) -> tuple[Array, Array]:
    """Nodes and weights with E f(Z) ≈ Σ w f(z), exact for polynomials of degree below 2 · points."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(points)
    return nodes, weights / weights.sum()


@cache
def product_rule(points: int, dimensions: int) -> tuple[Array, Array]:
    """The same on a grid: nodes (dimensions, points ** dimensions) and their weights."""
    nodes, weights = (np.array(list(itertools.product(part, repeat=dimensions))) for part in normal_rule(points))
    return nodes.T, weights.prod(axis=1)
