"""A chart for the back of the room: larger type, lines and points."""

from typing import Any

import plotly.graph_objects as go

LARGER = 1.3
MEASURES = {"line": "width", "marker": "size", "error_x": "thickness", "error_y": "thickness"}


def enlarged(chart: go.Figure, factor: float = LARGER) -> go.Figure:
    """A copy, with its frames."""
    content = _scaled(chart.to_dict(), "", factor)
    if "t" in (margin := content["layout"].get("margin", {})):
        margin["t"] *= factor  # it holds the title and the legend; the other margins grow by themselves
    return go.Figure(content, _validate=False)


def _scaled(part: Any, name: str, factor: float) -> Any:
    if isinstance(part, list | tuple):
        return [_scaled(each, name, factor) for each in part]
    if not isinstance(part, dict):
        return part
    measure = "size" if name.endswith("font") else MEASURES.get(name)
    return {
        key: value * factor if key == measure and isinstance(value, int | float) else _scaled(value, key, factor)
        for key, value in part.items()
    }
