"""Bins that respect a column's own steps, and smooth curves from fine bins."""

import math

import numpy as np
import pandas as pd

from psycore.numerics.arrays import Array, Index

BARS = 60
FEW_VALUES = 15  # each is a place of its own on a horizontal axis
SAME = 1e-6  # of the range: one value, which two files wrote with different numbers of digits
GROUPS = 10  # of about equal size, where there are more
FINE = 2**14  # slices in which a comb is looked for
PADDING = 8  # of their Fourier transform: the step is then right to a sixteenth of itself over the whole range
FEWEST_TEETH = 20  # fewer are the modes of a distribution, and worth seeing
MOST_TEETH = 1500  # with more, a bar holds 25 and one tooth more or less does not show
CLEAR_COMB = 0.15  # a smaller wave in the counts is not seen
GLANCE = 2000
ROUNDING = 1e-12  # the share of a number that arithmetic may get wrong
OFF_THE_STEP = 1e-6  # in steps: a value that is further from a multiple is not on it


def distinct(values: Array, most: int) -> Array | None:
    """The values that occur, in order, if there are no more than `most`."""
    if len(pd.unique(values[:: max(len(values) // GLANCE, 1)])) > most:
        return None
    found = pd.unique(values)
    return np.sort(found) if len(found) <= most else None


def varies(values: Array) -> bool:
    """By more than rounding."""
    return bool(np.ptp(values) > ROUNDING * np.abs(values).max())


def grouped(values: Array, basis: Array) -> tuple[Index, int, bool]:
    """Each value's group, how many there are, and whether each is one value. Equal values are never parted."""
    if (levels := distinct(values, 4 * FEW_VALUES)) is not None:
        last = levels[np.diff(levels, append=np.inf) > SAME * np.ptp(levels)]  # of each run of near twins
        if len(last) <= FEW_VALUES:
            return np.searchsorted(last, values), len(last), True
    edges = np.unique(np.quantile(basis, np.arange(1, GROUPS) / GROUPS))
    return np.searchsorted(edges, values), len(edges) + 1, False


def reach(values: Array) -> tuple[float, float]:
    """The stretch worth drawing: all, unless a few values lie so far out that the rest would be one bar."""
    least, low, high, most = np.quantile(values, [0, 0.01, 0.99, 1])
    if low == high:
        return least, most
    inside = values[(values >= 2 * low - high) & (values <= 2 * high - low)]
    return inside.min(), inside.max()


def edges(values: Array, low: float, high: float, curves: int = 1) -> tuple[Array, float]:
    """Of a histogram's bars from `low` to `high`, and the data's own step (0 if they have none).

    A bar holds a whole number of steps, and its edges lie between them. Otherwise durations timed in frames, or
    ratings, would give a comb. `curves` share the values, so that the more they are, the wider the bars.
    """
    values = values[(values >= low) & (values <= high)]
    if not varies(values):
        return low + max(abs(low) / 100, 0.5) * np.array([-1, 1]), 0
    width = (high - low) / min(BARS, max(2 * (len(values) / curves) ** (1 / 3), 8))
    step, start = _lattice(values, low) or _comb(values, low, high) or (0, 0)
    if step:
        width = step * max(round(width / step), 1)
        start += step * math.floor((low - start) / step)
    else:
        unit = 10 ** math.floor(math.log10(width))
        width = min((unit * each for each in (1, 2, 2.5, 5, 10)), key=lambda each: abs(math.log(each / width)))
        start = width * math.floor(low / width)
    return start + width * np.arange(math.floor((high - start) / width) + 2), step


def _lattice(values: Array, low: float) -> tuple[float, float] | None:
    """The step of values that lie exactly on multiples of one, and a place between two of them."""
    if (levels := distinct(values, MOST_TEETH)) is None:
        return None
    step = np.diff(levels).min()
    multiples = (levels - low) / step
    if multiples[-1] > MOST_TEETH or np.abs(multiples - multiples.round()).max() > OFF_THE_STEP:
        return None
    # Frames of 16.7 ms that were rounded to whole ms lie on both steps. It is the longer one that makes a comb.
    coarser = _comb(values, low, levels[-1])
    return coarser if coarser and coarser[0] > 1.5 * step and len(levels) > FEW_VALUES else (step, low - step / 2)


def _comb(values: Array, low: float, high: float) -> tuple[float, float] | None:
    """The same for values that only gather near multiples: the first peak of |mean exp(2πi f x)|."""
    slice_width = (high - low) / FINE
    counts = np.bincount(np.rint((values - low) / slice_width).astype(int))
    waves = np.fft.rfft(counts, FINE * PADDING)[: MOST_TEETH * PADDING] / len(values)
    strength = np.abs(waves)
    noise = 4 / math.sqrt(len(values))  # chance passes this at one frequency in ten million
    faded = np.flatnonzero(strength < max(CLEAR_COMB, noise) / 2)
    if not len(faded):
        return None
    strength[: max(faded[0], FEWEST_TEETH * PADDING)] = 0
    if strength.max() < max(CLEAR_COMB, noise):
        return None

    def first_peak(height: float) -> tuple[float, float]:
        """Its step, and a place between two teeth. Later peaks are overtones."""
        first = int(np.argmax(strength >= height))
        peak = first + int(np.argmax(strength[first : first + first // 4]))
        step = FINE * PADDING * slice_width / peak
        return step, low - (np.angle(waves[peak]) / (2 * np.pi) + 0.5) * step

    # Where one lab has steps of 16 ms and another of 8, bars hold steps of 16, and edges avoid those of 8.
    return first_peak(max(CLEAR_COMB, noise))[0], first_peak(0.8 * strength.max())[1]


def bandwidth(values: Array, curves: int = 1) -> float:
    """Silverman's rule, 0.9 min(SD, IQR / 1.34) n^(−1/5), with the n of one of the `curves`."""
    lower, upper = np.quantile(values, [0.25, 0.75])
    return 0.9 * min(values.std(), (upper - lower) / 1.34 or math.inf) * (len(values) / curves) ** -0.2


def kernel(at: Array, x: Array, width: float) -> Array:
    """Normal densities of SD `width`, (at, x)."""
    return np.exp(-0.5 * ((at[:, None] - x) / width) ** 2) / (width * math.sqrt(2 * math.pi))


def outline(values: Array, points: int) -> tuple[Array, Array]:
    """Places over the values' own range, and a density at each that is not scaled."""
    counts, limits = np.histogram(values, 8 * points)
    at = np.linspace(limits[0], limits[-1], points)
    return at, kernel(at, (limits[1:] + limits[:-1]) / 2, max(bandwidth(values), at[1] - at[0])) @ counts


def local_line(at: Array, x: Array, y: Array, weights: Array) -> Array:
    """At each place, the value of a line fitted with that place's `weights` (places, points)."""
    near = weights / weights.sum(axis=1, keepdims=True)
    gaps = x - (near @ x)[:, None]
    slope = (near * gaps) @ y / ((near * gaps**2).sum(axis=1) + (SAME * np.ptp(x)) ** 2)
    return near @ y + slope * (at - near @ x)
