"""A chart for the back of the room: larger type, lines and points."""

import plotly.graph_objects as go

from psycore.present import theme

LARGER = 1.3
MEASURES = {"line": "width", "marker": "size", "error_x": "thickness", "error_y": "thickness"}


def enlarged(chart: go.Figure, factor: float = LARGER) -> go.Figure:
    """A copy, with its frames."""
    content = _each_scaled(chart.to_dict(), "", factor)
    if "t" in (margin := content["layout"].get("margin", {})):
        margin["t"] *= factor  # it holds the title and the legend; the other margins grow by themselves
    return go.Figure(content, _validate=False)


def _scaled(part: object, name: str, factor: float) -> object:
    if isinstance(part, list | tuple):
        return [_scaled(each, name, factor) for each in part]
    return _each_scaled(part, name, factor) if isinstance(part, dict) else part


def _each_scaled(part: theme.Settings, name: str, factor: float) -> theme.Settings:
    measure = "size" if name.endswith("font") else MEASURES.get(name)
    return {
        key: value * factor if key == measure and isinstance(value, int | float) else _scaled(value, key, factor)
        for key, value in part.items()
    }
