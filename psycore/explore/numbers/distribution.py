"""All trials' distribution: histogram, density and cumulative curve. Trials are pooled, so there are no intervals."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from psycore.explore.numbers import bins
from psycore.explore.numbers.cells import ratio
from psycore.explore.rows import ViewRows
from psycore.numerics.arrays import Array, Index, Mask
from psycore.present import kinds, words

POINTS = 120  # of a curve
SLICES = 2000  # from which a density is smoothed
AT_THE_END = 1e-9  # a share of the axis's end, which may have been through a logarithm and back


@dataclass(frozen=True, kw_only=True)
class Distribution:
    rows: ViewRows
    x: Array  # places; of a histogram, its edges
    heights: Array  # (panels, colours, places)
    followed: Array  # the same for one participant; NaN without one
    excluded: Array  # (panels, places), on the scale of the trials that are kept
    counts: Array | None  # of a histogram's bars
    y_title: str
    caption: str
    stepped: bool = False  # the places are the only values that occur

    def rounded(self, one: float, other: float) -> tuple[float | None, float | None]:
        """The ends of a drag, to the digits that a hand can mean. An end past all the trials is no limit."""
        lower, upper = sorted([one, other])
        y = self.rows.numbers(self.rows.view.outcome)[self.rows.kept]

        def tidy(end: float) -> float:
            pixel = abs(end) / 30 if self.rows.view.log else np.ptp(self.x) / 50
            return round(end, -math.floor(math.log10(pixel)))

        return tidy(lower) if lower > y.min() else None, tidy(upper) if upper < y.max() else None

    def table(self) -> pd.DataFrame:
        filled = ~np.isnan(self.heights)
        panel, colour, place = np.nonzero(filled)
        if self.counts is None:
            numbers = {"x": self.x[place]}
        else:
            numbers = {"start": self.x[place], "end": self.x[place + 1], "n_trials": self.counts[filled]}
        return kinds.keyed(
            self.rows.keys(panel, colour),
            pd.DataFrame(numbers | {"estimate": self.heights[filled]}),
            x=kinds.NUMBER.of(self.rows.view.outcome),
            start=kinds.NUMBER.headed("From"),
            end=kinds.NUMBER.headed("To below"),
            estimate=kinds.NUMBER.headed(self.y_title),
        )


def histogram(rows: ViewRows) -> Distribution:
    y, low, high = _scaled(rows)
    edges, step = bins.edges(y[rows.kept], low, high, _curves(rows))
    counts = _Counts(rows, np.searchsorted(edges, y, side="right"), len(edges) + 1)
    own = f" Bars hold whole steps of {step:.3g}, the data's own." if step and not rows.view.log else ""
    return counts.distribution(edges, np.eye(len(edges) + 1)[:, 1:-1], "Share of trials", own, bars=True)


def density(rows: ViewRows) -> Distribution:
    y, low, high = _scaled(rows)
    bars, step = bins.edges(y[rows.kept], low, high)
    finest = max(step / 2, np.ptp(bars) / POINTS)  # a narrower kernel shows the comb
    width = max(bins.bandwidth(y[rows.kept], _curves(rows)), finest)
    at = np.linspace(low - 2 * width, high + 2 * width, POINTS)
    edges = np.linspace(at[0], at[-1], SLICES + 1)
    counts = _Counts(rows, np.searchsorted(edges, y, side="right"), SLICES + 2)
    spread = np.pad(bins.kernel(at, (edges[1:] + edges[:-1]) / 2, width).T, [(1, 1), (0, 0)])
    return counts.distribution(at, spread, "Density of the logarithm" if rows.view.log else "Density")


def cumulative(rows: ViewRows) -> Distribution:
    y, low, high = _scaled(rows)
    values = bins.distinct(y, POINTS)
    at = np.linspace(low, high, POINTS) if values is None else values
    counts = _Counts(rows, np.searchsorted(at, y), len(at) + 1)
    found = counts.distribution(at, np.tri(len(at), len(at) + 1).T, "Share of trials at or below")
    return replace(found, stepped=values is not None)


def _curves(rows: ViewRows) -> int:
    return len(pd.unique(rows.series[rows.kept]))


def _scaled(rows: ViewRows) -> tuple[Array, float, float]:
    y = rows.numbers(rows.view.outcome)
    y = np.log10(y) if rows.view.log else y
    ends = [*bins.reach(y[rows.kept]), *(() if rows.kept.all() else bins.reach(y))]
    return y, min(ends), max(ends)


class _Counts:
    """Trials in each slice of the axis. The first and last slices hold what lies beyond it."""

    def __init__(self, rows: ViewRows, slices: Index, count: int) -> None:
        self.rows = rows
        shape = (*rows.shape[1:], count)
        codes = rows.series * count + slices

        def among(chosen: Mask) -> Array:
            return np.bincount(codes[chosen], minlength=np.prod(shape)).reshape(shape)

        self.kept, self.excluded = among(rows.kept), among(~rows.kept).sum(axis=1)
        own = rows.person.codes == rows.followed
        self.followed = among(own & rows.kept if (own & rows.kept).any() else own)

    def distribution(self, x: Array, spread: Array, y_title: str, about: str = "", bars: bool = False) -> Distribution:
        """`spread` (slices, places) is what one trial in each slice adds to the curve."""
        totals = self.kept.sum(axis=-1, keepdims=True)
        x = 10**x if self.rows.view.log else x
        y = self.rows.numbers(self.rows.view.outcome)[self.rows.kept]
        far = y[(y < x[0] - AT_THE_END * abs(x[0])) | (y > x[-1] + AT_THE_END * abs(x[-1]))]
        if len(far):
            extent = " to ".join(dict.fromkeys(map(words.number, (far.min(), far.max()))))
            about += f" Beyond the axis, but counted in the shares: {words.count(len(far), 'trial')} ({extent})."
        return Distribution(
            rows=self.rows,
            x=x,
            heights=ratio(self.kept @ spread, totals),
            followed=ratio(self.followed @ spread, self.followed.sum(axis=-1, keepdims=True)),
            excluded=ratio(self.excluded @ spread, totals.sum(axis=1)),
            counts=self.kept[..., 1:-1] if bars else None,
            y_title=y_title,
            caption=f"All trials are pooled.{about}",
        )
