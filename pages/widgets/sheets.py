"""Charts on a sheet of paper, which the browser draws: Plotly cannot make a picture without one."""

import math
import string
from collections.abc import Sequence
from pathlib import Path

import plotly.graph_objects as go

from psycore.present import press

EDGE = 0.8  # mm around each chart, whose axis titles would touch the edge
LETTER_SIZE = 1.4  # times the type size


def letters(count: int) -> Sequence[str]:
    """A single chart has none."""
    return string.ascii_uppercase[:count] if count > 1 else [""]


def sheet(
    charts: Sequence[tuple[go.Figure, press.Edits]], width: float, height: float, style: press.Style, across: int = 1
) -> dict[str, object]:
    """What sheets.js draws. `width` is the sheet's and `height` each chart's, in millimetres."""
    across, panels = min(across, len(charts)), []
    for index, ((chart, edits), letter) in enumerate(zip(charts, letters(len(charts)), strict=True)):
        row, column = divmod(index, across)
        figure = press.restyled(chart, width / across - 2 * EDGE, height - 2 * EDGE, style, edits)
        corner = {"left": column * width / across + EDGE, "top": row * height + EDGE}
        panels.append(corner | {"figure": figure.to_json(validate=False), "letter": letter})
    rows = math.ceil(len(charts) / across)
    return {"width": width, "height": height * rows, "letter_size": LETTER_SIZE * style.type_size, "panels": panels}


def script(name: str) -> str:
    """A component's own script, after the functions that draw a sheet."""
    return "\n".join(Path(__file__).with_name(each).read_text(encoding="utf-8") for each in ("sheets.js", name))
