"""Lines, bands, points and bars."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from psycore.present.theme.colours import BLUE, faded
from psycore.present.theme.text import literal

Settings = dict[str, Any]  # any part of a Plotly figure, such as an axis, as nested dicts
Trace = Settings  # one series of marks


def line(x: ArrayLike, y: ArrayLike, colour: str = BLUE, name: object = None, **style: object) -> Trace:
    """`style` is Plotly's line style (width, dash). A two-dimensional `y` draws a line a row, as one trace."""
    x, y = (np.asarray(values, float) for values in np.broadcast_arrays(x, y))
    if y.ndim == 2:
        x, y = (np.pad(values, [(0, 0), (0, 1)], constant_values=np.nan).ravel() for values in (x, y))
    return _trace(x, y, name) | {"mode": "lines", "line": {"color": colour, "width": 3} | style}


def band(x: ArrayLike, lower: ArrayLike, upper: ArrayLike, colour: str = BLUE) -> Trace:
    outline = line(np.append(x, np.flip(x)), np.append(lower, np.flip(upper)), colour, width=0)
    return outline | {"fill": "toself", "fillcolor": faded(colour, 0.18), "hoverinfo": "skip"}


def points(x: ArrayLike, y: ArrayLike, colour: str = BLUE, name: object = None, **style: object) -> Trace:
    """`style` is Plotly's marker style (size, symbol, opacity)."""
    marker = {"color": colour, "size": 8} | style
    return _trace(np.asarray(x), np.asarray(y), name) | {"mode": "markers", "marker": marker}


def bars(x: ArrayLike, y: ArrayLike, colour: str = BLUE, name: object = None) -> Trace:
    return _trace(np.asarray(x), np.asarray(y), name) | {"type": "bar", "marker": {"color": colour}}


def with_intervals(trace: Trace, axis: str, lower: ArrayLike, upper: ArrayLike) -> Trace:
    """Add error bars along "x" or "y" to points or bars."""
    error = {"array": np.asarray(upper) - trace[axis], "arrayminus": trace[axis] - np.asarray(lower)}
    return trace | {f"error_{axis}": error | {"width": 0, "thickness": 2, "color": trace["marker"]["color"]}}


def with_labels(trace: Trace, labels: Iterable[object]) -> Trace:
    """Name each point when the pointer is over it."""
    return trace | {"hovertext": [literal(label) for label in labels]}


def _trace(x: ArrayLike, y: ArrayLike, name: object) -> Trace:
    text = "" if name is None else literal(name)
    return {"type": "scatter", "x": x, "y": y, "name": text, "legendgroup": text, "showlegend": name is not None}
