"""The marks that charts of curves are made of."""

from collections.abc import Sequence

import numpy as np

from psycore.models.psychometric.counts import Tally
from psycore.models.psychometric.estimates import CurveEstimates
from psycore.models.psychometric.naming import Key
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array
from psycore.present import charts, theme

SMALLEST_DOT = 6  # px; the pale outline hides a smaller one


def condition_looks(fit: CurveEstimates) -> dict[Key, theme.Look]:
    """In the order in which they are shown. One factor has the user's colours; combinations have the next ones."""
    keys, factors = fit.experiment.conditions, fit.spec.conditions
    if len(factors) == 1:
        looks = theme.looks(fit.labels, factors[0], [key[0] for key in keys])
        return {(look.value,): look._replace(name=fit.names.condition((look.value,))) for look in looks}
    return {key: theme.Look(key, fit.names.condition(key), theme.colour(place)) for place, key in enumerate(keys)}


def dots(counts: Tally, colour: str, name: str | None, largest: int = 14) -> theme.Trace:
    """Proportions, with areas in step with their numbers of trials."""
    place, share, total = charts.binned(counts.x, counts.k, counts.n)
    size = np.maximum(largest * np.sqrt(total / total.max(initial=1)), SMALLEST_DOT)
    points = theme.points(place, share, colour, name, size=size, opacity=0.8)
    return theme.with_labels(points, (f"{count:,.0f} trials" for count in total))


def marker(ends: Sequence[float] | Array, height: float, x: Array, colour: str, size: int = 13) -> list[theme.Trace]:
    """An estimate with its interval, if it lies among the levels `x`."""
    value, lower, upper = ends
    if not x[0] <= value <= x[-1]:
        return []
    diamond = theme.points([value], [height], colour, symbol="diamond", size=size)
    return [theme.with_intervals(diamond, "x", [max(lower, x[0])], [min(upper, x[-1])])]


def standards(curves: Sequence[Tally]) -> list[theme.Trace]:
    values = np.unique([counts.standard for counts in curves if np.isfinite(counts.standard)])
    line = theme.line(np.column_stack([values, values]), [0, 1], theme.GREY, "Standard", dash="dot", width=2)
    return [line] if len(values) else []


def along(counts: Tally, points: int) -> Array:
    return counts.axis.x(np.linspace(-1, 1, points))


def binning(curves: Sequence[Tally]) -> str:
    return "Levels are binned for drawing only." if any(len(counts.x) > charts.MOST_BINS for counts in curves) else ""


def axes(spec: CurveSpec) -> theme.Settings:
    return {"xaxis": {"type": "log"} if spec.axis == "log" else {}, "yaxis": {"range": [-0.04, 1.04]}}


def titles(fit: CurveEstimates) -> tuple[str, str]:
    spec, labels = fit.spec, fit.labels
    counted = "" if spec.positive is None else f" = {labels.level(spec.response, spec.positive)}"
    return labels.axis(spec.stimulus), f"Proportion {labels.column(spec.response)}{counted}"
