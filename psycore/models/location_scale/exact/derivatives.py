"""The log-likelihood's gradient, E(score), and its Hessian, E(the score's derivative) + Var(score).

Expectations are over each group's posterior. Given its effects M · Qζ, the model is a regression that is linear in
all parameters, in the mean and the log SD alike.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from psycore.models.location_scale.exact.cubature import cubature
from psycore.models.location_scale.exact.likelihood import Groups, Integral
from psycore.models.location_scale.exact.parameters import SCALE_PLACES
from psycore.numerics.arrays import Array, Index

# Scores are cubic in the ζ that were integrated exactly. The gradient is their mean; the Hessian needs their squares.
DEGREES = {False: 3, True: 7}


class Summary(NamedTuple):
    log_likelihood: Array  # of each group
    gradient: Array
    hessian: Array
    mean: Array  # of each group's Qζ
    covariance: Array


def summarise(groups: Groups, integral: Integral, rotation: Array, with_hessian: bool) -> Summary:
    """Arrays at the nodes are (entries, groups, nodes of ζ₀, other nodes). Weights enter as their square roots,
    so that each expectation of a product is one matrix product."""
    zeta, root_mass = _nodes(integral, DEGREES[with_hessian])
    location = np.tensordot(np.roll(groups.basis, 1, axis=1), zeta, 1)  # (−u, 1)
    scaled = location * np.tile(integral.given.factor, zeta.shape[3] // integral.z1.shape[2])
    squares = (location[:, None] * scaled).reshape(-1, *root_mass.shape)
    turn = np.eye(len(zeta))
    turn[1:, 1:] = rotation
    zeta = np.tensordot(turn, zeta, 1)
    zeta *= root_mass

    scores = _scores(groups, integral.given.weights, scaled, squares, zeta)
    gradients = np.vecdot(_by_group(scores), root_mass.reshape(len(groups), -1))
    hessian = np.zeros((len(scores), len(scores)))
    if with_hessian:
        flat = scores.reshape(len(scores), -1)
        variance = flat @ flat.T - gradients @ gradients.T
        hessian = variance - _information(groups, integral.given.weights, _moments(zeta, squares))

    own = _by_group(zeta).swapaxes(0, 1)
    second = own @ own.mT
    mean = second[:, 0, 1:]
    covariance = second[:, 1:, 1:] - mean[:, :, None] * mean[:, None]
    return Summary(integral.log_likelihood, gradients.sum(axis=1), hessian, mean, covariance)


def _nodes(integral: Integral, degree: int) -> tuple[Array, Array]:
    """(1, ζ) over all dimensions, and the square root of each node's posterior weight."""
    root, solved = integral.given.root, integral.given.solved
    count, q, inner = integral.z1.shape
    k, first = len(root), 1 + SCALE_PLACES
    nodes, weights = cubature(degree, k)

    # Solve Rᵀζ = solved + node. The remaining ζ are then slopes · (node, 1).
    slopes = np.zeros((k, count, q, k + 1, inner))
    for i in reversed(range(k)):
        slopes[i, :, :, i] = 1
        slopes[i, :, :, -1] = solved[i]
        for j in range(i + 1, k):
            slopes[i] -= root[j][i][:, :, None] * slopes[j]
        slopes[i] /= root[i][i][:, :, None]

    zeta: Array = np.empty((first + k, count, q, len(weights), inner))
    zeta[0] = 1
    zeta[1] = integral.z0[:, :, None, None]
    zeta[2] = integral.z1[:, :, None]
    np.matmul(np.vstack([nodes, np.ones(len(weights))]).T, slopes, out=zeta[first:])
    root_mass = np.sqrt(integral.mass)[:, :, None] * np.sqrt(weights)[:, None]
    return zeta.reshape(first + k, count, q, -1), root_mass.reshape(count, q, -1)


def _scores(groups: Groups, weights: Array, scaled: Array, squares: Array, zeta: Array) -> Array:
    """Σ X e/σ² and Σ Z (e²/σ² − 1), times each parameter's entry of (1, ζ)."""
    pack = groups.pack
    count, q, cells = weights.shape

    def summed(columns: Array, values: Array) -> Array:
        products = (columns[:, :, :, None] * values.reshape(count, cells, 1, -1)).reshape(count, cells, -1)
        return (weights @ products).reshape(count, q, columns.shape[2], -1)

    by_column = np.empty((groups.packing.p + groups.packing.r, *zeta.shape[1:]))
    of_mean, of_scale = by_column[: groups.packing.p], by_column[groups.packing.p :]
    np.matmul(summed(pack.x, groups.residual * pack.rows[:, :, None]), _matrices(scaled), out=_matrices(of_mean))
    np.matmul(summed(pack.z, groups.forms), _matrices(squares), out=_matrices(of_scale))
    of_scale -= np.vecmat(pack.rows, pack.z).T[:, :, None, None]
    return _products(by_column, zeta, *groups.packing.roles)


def _moments(zeta: Array, squares: Array) -> Array:
    """E of each pair of (1, ζ) times each of `squares`, at each node of ζ₀: (groups, Q, pairs, squares)."""
    first, second, place = _pairs(len(zeta))
    return (_matrices(_products(zeta, zeta, first, second)) @ _matrices(squares).mT)[:, :, place]


@cache
def _pairs(size: int) -> tuple[Index, Index, Index]:
    """The distinct pairs of entries, and which of them each entry of a square matrix is."""
    first, second = np.triu_indices(size)
    place = np.empty((size, size), np.intp)
    place[first, second] = place[second, first] = np.arange(len(first))
    return first, second, place.ravel()


def _products(a: Array, b: Array, of_a: Index, of_b: Index) -> Array:
    """a[of_a] * b[of_b], without the two copies."""
    found = np.empty((len(of_a), *a.shape[1:]))
    for out, i, j in zip(found, of_a.tolist(), of_b.tolist(), strict=True):
        np.multiply(a[i], b[j], out=out)
    return found


def _matrices(at_nodes: Array) -> Array:
    """A view as (groups, nodes of ζ₀, entries, other nodes)."""
    return at_nodes.transpose(1, 2, 0, 3)


def _by_group(at_nodes: Array) -> Array:
    return at_nodes.reshape(*at_nodes.shape[:2], -1)


def _information(groups: Groups, weights: Array, moments: Array) -> Array:
    """E Σ of 1/σ² between two mean parameters, 2e/σ² between one of each kind, and 2e²/σ² between scale ones."""
    pack = groups.pack
    count, q, cells = weights.shape
    size = groups.residual.shape[2]
    forms = np.zeros((count, cells, size, size, 3))  # those three, as quadratic forms in (−u, 1)
    forms[:, :, -1, -1, 0] = pack.rows
    forms[:, :, -1, :, 1] = 2 * pack.rows[:, :, None] * groups.residual
    forms[..., 2] = 2 * groups.forms
    by_cell = (weights.mT @ moments.reshape(count, q, -1)).reshape(count * cells, -1, size**2)
    entries = size + SCALE_PLACES
    by_kind = (by_cell @ forms.reshape(-1, size**2, 3)).reshape(count * cells, entries, entries, 3)

    column, entry = groups.packing.roles
    of_scale = (column >= groups.packing.p).astype(np.intp)
    design = np.concatenate([pack.x, pack.z], axis=2).reshape(count * cells, -1)[:, column]
    information = np.empty((len(column), len(column)))
    for own_entry, own_kind in set(zip(entry.tolist(), of_scale.tolist(), strict=True)):
        alike = (entry == own_entry) & (of_scale == own_kind)
        information[alike] = design[:, alike].T @ (design * by_kind[:, own_entry, entry, own_kind + of_scale])
    return information
