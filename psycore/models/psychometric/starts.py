"""Curves from which to search for the optimum. Each set is (parameters, families, members).

A family has one direction, width and pair of asymptotes, and its members differ in their places.
"""

import itertools

import numpy as np

from psycore.models.psychometric.counts import BLANK
from psycore.models.psychometric.curve import CurveForm
from psycore.numerics.arrays import Array

BEYOND = 1.6  # places go this far in t, where the levels end at 1
WIDEST = 6  # three times the range of the levels
RATE_SHARES = np.array([0.05, 0.6])  # of the way through a rate's range


def grid(form: CurveForm, t: Array, places: int, widths: int) -> Array:
    t = t[t > BLANK]
    if form.edges == 2:  # a window has the square of each number
        places, widths = places // 5 + 4, widths // 3 + 1
    inside = np.interp(np.linspace(0, len(t) - 1, min(4 * len(t) - 3, places)), np.arange(len(t)), t)
    narrowest = np.clip(np.median(np.diff(t)) / 2, 0.005, 0.15) if len(t) > 1 else 0.15
    if form.edges == 2:
        where = np.array(list(itertools.combinations([-BEYOND, *inside, BEYOND], 2)))
        steep = form.sigmoid.reach(0.1, 0.9) / np.geomspace(narrowest, WIDEST / 4, widths)
        slopes = np.array(list(itertools.product(steep, -steep)))
    else:
        where = np.append(inside, np.linspace(-BEYOND, BEYOND, 9))[:, None]
        steep = form.sigmoid.reach(0.1, 0.9) / np.geomspace(narrowest, WIDEST, widths)
        slopes = (steep if form.kind == "bell" else np.append(steep, -steep))[:, None]
    low, high = np.clip(form.ranges, 0, 0.5).T
    rates = low[:, None] + (high - low)[:, None] * RATE_SHARES
    asymptotes = form.asymptotes(np.array(np.meshgrid(*rates)).reshape(len(low), -1) if len(low) else np.zeros((0, 1)))
    slope, pair, place = np.indices((len(slopes), asymptotes.shape[1], len(where))).reshape(3, -1)
    return form.joined(where[place].T, slopes[slope].T, asymptotes[:, pair]).reshape(form.size, -1, len(where))


def about(form: CurveForm, near: Array) -> Array:
    """(parameters, members): the curve `near`, with one edge at a time made steeper or flatter, and moved."""
    steeper, moved = (part.ravel() for part in np.meshgrid(np.geomspace(0.5, 2, 9), np.linspace(-0.8, 0.8, 11)))
    varied = []
    for edge in range(form.edges):
        members = np.tile(near[:, None], len(moved))
        members[2 * edge : 2 * edge + 2] *= steeper
        members[2 * edge] += moved
        varied.append(members)
    return np.hstack(varied)
