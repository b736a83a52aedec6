"""Tables and figures as JSON, for the parts of a report that cannot be made anew from the fit alone.

A figure's numbers are plain lists, not Plotly's packed arrays. A setting that another Plotly does not know is dropped.
"""

import json
from typing import TYPE_CHECKING

import msgspec
import numpy as np
import pandas as pd

from psycore.core.choices import Json
from psycore.core.errors import InputError
from psycore.present import kinds, words
from psycore.present.kinds import Kind

if TYPE_CHECKING:
    import plotly.graph_objects as go

# Maps and pictures would fetch from other hosts, so a figure from someone else's file may hold only these.
TRACES = {"scatter", "scattergl", "bar", "box", "violin", "histogram", "heatmap", "contour"}
Cell = str | bool | int | float | None


class _Table(msgspec.Struct):
    index_names: list[str | None]
    index: list[list[Cell]]  # for each level
    index_kind: Kind
    columns: list[tuple[str, list[Cell]]]
    kinds: dict[str, Kind]


def frozen(content: "pd.DataFrame | go.Figure") -> bytes:
    if not isinstance(content, pd.DataFrame):
        from plotly.io.json import to_json_plotly

        traces = [trace.to_plotly_json() for trace in content.data]
        return to_json_plotly({"data": traces, "layout": content.layout.to_plotly_json()}, engine="json").encode()
    index = content.index
    table = _Table(
        [None if name is None else str(name) for name in index.names],
        [_cells(index.get_level_values(level)) for level in range(index.nlevels)],
        kinds.index_kind(content),
        [(str(name), _cells(column)) for name, column in content.items()],
        kinds.kinds_of(content),
    )
    return json.dumps(msgspec.structs.asdict(table)).encode()  # this encoder keeps NaN and infinity apart


def thawed_table(content: bytes) -> pd.DataFrame:
    try:
        saved = msgspec.convert(json.loads(content), _Table)
        index = pd.MultiIndex.from_arrays(saved.index, names=saved.index_names)
        table = pd.DataFrame(dict(enumerate(cells for _, cells in saved.columns)))
        table = table.set_axis([name for name, _ in saved.columns], axis=1)
        table = table.set_axis(index if index.nlevels > 1 else index.get_level_values(0))
    except (ValueError, TypeError, RecursionError, OverflowError) as error:
        raise InputError(f"The saved table is damaged ({error}). Remove it, and add it again.") from None
    return kinds.typed(table, saved.index_kind, **saved.kinds) if saved.kinds else table


def thawed_figure(content: bytes) -> "go.Figure":
    import plotly.graph_objects as go

    try:
        saved = json.loads(content)
        traces = [trace for trace in saved["data"] if trace.get("type", "scatter") in TRACES]
        return go.Figure({"data": traces, "layout": _without_images(saved["layout"])}, skip_invalid=True)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise InputError("The saved figure is damaged. Remove it, and add it again.") from None


def _cells(values: pd.Series | pd.Index) -> list[Cell]:
    return [_cell(value) for value in values.tolist()]


def _cell(value: object) -> Cell:
    cell = value.item() if isinstance(value, np.generic) else value
    if isinstance(cell, Cell):
        return cell
    return None if pd.isna(cell) is True else words.label(cell)


def _without_images(layout: Json) -> Json:
    """Buttons and sliders go too, since they can put an image back."""
    kept = {key: value for key, value in layout.items() if key not in ("images", "updatemenus", "sliders")}
    return {key: _without_images(value) if isinstance(value, dict) else value for key, value in kept.items()}
