"""Charts of psychometric curves."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import ndtri

from psycore.models.psychometric import goodness
from psycore.models.psychometric.counts import Counts
from psycore.models.psychometric.group import GroupResult
from psycore.models.psychometric.observer import Curve
from psycore.models.psychometric.report import DEFINITIONS
from psycore.models.psychometric.result import PsychometricFit
from psycore.models.psychometric.shapes import Shapes
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array
from psycore.present import charts, theme, words

Y_AXIS = {"range": [-0.04, 1.04]}


def for_report(fit: PsychometricFit) -> dict[str, go.Figure]:
    found = {"Psychometric curves": main(fit)}
    return found | ({"Each observer": observers(fit), "Forest plot": forest(fit.group())} if fit.has_group else {})


def main(fit: PsychometricFit) -> go.Figure:
    """A few curves with their data; for a group, every observer's curve under each condition's mean."""
    spec, traces = fit.spec, _standards(fit.members)
    if not fit.has_group:
        if len(fit.members) > len(theme.PALETTE):
            return observers(fit)
        for index, curve in enumerate(fit.members):
            traces += _curve(curve, theme.colour(index), curve.name if spec.by else None, band=True)
        return theme.figure(
            traces, spec.stimulus, _y_title(spec), _binning(fit.members), xaxis=_x_axis(spec), yaxis=Y_AXIS
        )
    means = fit.group().means
    shown, note = theme.thin(len(fit.members), "curves", 150)
    for index, (condition, row) in enumerate(means.iterrows()):
        own = [curve for curve in fit.members if curve.condition == condition]
        colour = theme.colour(index)
        for marked in (False, True):
            drawn = [
                c
                for c in (fit.members[place] for place in shown)
                if c.condition == condition and bool(c.flag) == marked and c.estimated
            ]
            if drawn:
                x = np.array([_along(curve.counts, 40) for curve in drawn])
                y = [curve.proportion(each) for curve, each in zip(drawn, x, strict=True)]
                traces.append(
                    theme.line(
                        x,
                        y,
                        theme.faded(colour, 0.5),
                        "Marked" if marked else None,
                        width=1,
                        dash="dash" if marked else "solid",
                    )
                )
        levels, k, n = (
            np.concatenate(part) for part in zip(*((c.counts.x, c.counts.k, c.counts.n) for c in own), strict=True)
        )
        name = f"{words.listing(spec.conditions)} {condition}" if spec.conditions else "All observers"
        traces.append(_dots(levels, k, n, colour, name))
        height = float(np.nanmedian([0.5, *(_height(curve) for curve in own)]))
        traces.append(_marker(row["estimate"], row["lower"], row["upper"], height, colour))
    note = f"Lines are observers, dots are all their trials, and diamonds are group means with 95% intervals. {note}"
    return theme.figure(traces, spec.stimulus, _y_title(spec), note, xaxis=_x_axis(spec), yaxis=Y_AXIS)


def observers(fit: PsychometricFit, page: int = 0) -> go.Figure:
    """Small multiples: a panel for each participant, or else for each curve."""
    groups, spec = panel_groups(fit), fit.spec
    titles = list(groups)[page * theme.MOST_PANELS : (page + 1) * theme.MOST_PANELS]
    panels = {}
    for title in titles:
        traces = _standards(groups[title])
        for curve in groups[title]:
            name = (
                f"{words.listing(spec.conditions)} {curve.condition}" if spec.participant and spec.conditions else None
            )
            traces += _curve(curve, theme.colour(curve.counts.condition if spec.participant else 0), name, band=False)
        flags = words.listing(dict.fromkeys(curve.flag for curve in groups[title] if curve.flag))
        panels[f"{title} ⚠ {flags}" if flags else title] = traces
    note = (f"{len(titles)} of {len(groups):,} panels are drawn. " if len(titles) < len(groups) else "") + _binning(
        fit.members
    )
    return theme.panels(panels, spec.stimulus, "Proportion", note, xaxis=_x_axis(spec), yaxis=Y_AXIS)


def panel_groups(fit: PsychometricFit) -> dict[str, list[Curve]]:
    groups: dict[str, list[Curve]] = {}
    for curve in fit.members:
        groups.setdefault(words.label(curve.participant) if fit.spec.participant else curve.name, []).append(curve)
    return groups


def forest(group: GroupResult) -> go.Figure:
    table = group.observers
    marked = set(table["participant"][table["flag"] != ""])
    table = table.assign(
        row=[words.label(who) + (" ⚠" if who in marked else "") for who in table["participant"]]
    ).set_index("row")
    series = {
        str(name): pd.concat([table[table["condition"] == name], group.means.loc[[name]].set_axis(["Group mean "])])
        for name in group.means.index
    }
    order = [*dict.fromkeys(table.index), "Group mean "]
    return charts.forest(
        {name: part.reindex(order) for name, part in series.items()},
        DEFINITIONS[group.parameter][0],
        reference=0 if group.parameter == "shift" else None,
    )


def shrinkage(group: GroupResult, condition: str) -> go.Figure:
    table = group.observers[group.observers["condition"] == condition].set_index("participant")
    return charts.shrinkage(
        table["estimate"], table["shrunk"], group.means["estimate"][condition], DEFINITIONS[group.parameter][0]
    )


def prior_and_posterior(curve: Curve) -> go.Figure:
    u = ndtri(
        np.random.default_rng(0).permuted(
            np.tile((np.arange(40_000) + 0.5) / 40_000, (curve.posterior.dimensions, 1)), axis=1
        )
    )
    prior = curve.quantities(curve.posterior.parameters(u))
    posterior = curve.quantities(curve.draws.values)
    panels = {}
    for name in ("midpoint", "width", "guess", "lapse", "eta"):
        low, high = curve.draws.quantiles(posterior[name], [0.001, 0.995])
        if high > low and not (name == "guess" and curve.form.tied):
            edges = np.linspace(low if name != "midpoint" else 1.5 * low - 0.5 * high, 1.5 * high - 0.5 * low, 41)
            x, width = (edges[1:] + edges[:-1]) / 2, edges[1] - edges[0]
            panels[DEFINITIONS[name][0]] = [
                theme.line(
                    x,
                    np.histogram(prior[name], edges)[0] / u.shape[1] / width,
                    theme.GREY,
                    "Prior",
                    dash="dash",
                    width=2,
                ),
                theme.line(
                    x,
                    np.histogram(posterior[name], edges, weights=curve.draws.weights)[0] / width,
                    theme.BLUE,
                    "Posterior",
                ),
            ]
    return theme.panels(panels, "", "Density", shared=False)


def residuals(fit: PsychometricFit, index: int) -> go.Figure:
    """One curve's deviance residuals by level, and by blocks of trials in the order of the rows."""
    curve = fit.members[index]
    k, n, fitted = goodness.in_order(fit.members, fit.trials)[index]
    counts, panels = curve.counts, {}
    sets = {
        f"By {fit.spec.stimulus}": (counts.x, counts.k, counts.n, curve.proportion(counts.x)),
        "By trial order": (np.arange(1.0, len(k) + 1), k, n, fitted),
    }
    for title, (x, k, n, expected) in sets.items():
        (place, share, total), (_, mean, _) = (charts.binned(x, part, n) for part in (k, n * expected))
        panels[title] = [
            theme.line(place[[0, -1]], [[-2, -2], [0, 0], [2, 2]], theme.GREY, dash="dash", width=1),
            theme.points(place, goodness.deviance_residuals(share * total, total, mean)),
        ]
    return theme.panels(panels, "", "Deviance residual", shared=False)


def shapes(found: Shapes, index: int, spec: CurveSpec) -> go.Figure:
    counts, panels = found.curves[index], {}
    x = np.linspace(counts.x[0], counts.x[-1], 200)
    for place, (name, fitted) in enumerate(found.fitted.items()):
        shape, colour = fitted[index], theme.colour(place)
        panels[name.capitalize()] = [
            theme.line(x[[0, -1]], [[0, 0], [1, 1]], theme.GREY, dash="dot", width=1),
            _dots(counts.x, counts.k, counts.n, theme.GREY, None),
            theme.line(x, shape.proportion(x), colour),
            theme.points(
                [shape.pse if x[0] <= shape.pse <= x[-1] else np.nan], [0.5], colour, symbol="diamond", size=12
            ),
        ]
    return theme.panels(panels, spec.stimulus, _y_title(spec), yaxis={"range": [-0.25, 1.3]})


def _curve(curve: Curve, colour: str, name: str | None, band: bool) -> list[theme.Trace]:
    counts, x = curve.counts, _along(curve.counts, 80 if band else 40)
    flagged = f"{name or 'Curve'} ⚠ {curve.flag}" if band and curve.flag else name
    traces = [_dots(counts.x, counts.k, counts.n, colour, flagged, 14 if band else 8)]
    if curve.estimated and curve.flag != "not converged":
        traces.append(
            theme.line(x, curve.proportion(x), colour, width=3 if band else 2, dash="dash" if curve.flag else "solid")
        )
        if band:
            draws = curve.draws.resampled(600, np.random.default_rng(0))
            lower, upper = np.quantile(curve.form.chances(draws, counts.axis.t(x)[:, None])[0], [0.025, 0.975], axis=1)
            traces.insert(0, theme.band(x, lower, upper, colour))
        if counts.x[0] <= (value := curve.estimates[curve.spec.headline]) <= counts.x[-1]:
            lower, upper = np.clip(curve.quantiles[curve.spec.headline][1:], x[0], x[-1])
            traces.append(_marker(value, lower, upper, _height(curve), colour, 13 if band else 7))
    return traces


def _height(curve: Curve) -> float:
    return (
        0.5 if curve.spec.headline == "pse" else curve.spec.proportion or (1 + curve.central[2] - curve.central[3]) / 2
    )


def _marker(value: float, lower: float, upper: float, height: float, colour: str, size: int = 13) -> theme.Trace:
    return theme.with_intervals(
        theme.points([value], [height], colour, symbol="diamond", size=size), "x", [lower], [upper]
    )


def _dots(x: Array, k: Array, n: Array, colour: str, name: str | None, largest: int = 14) -> theme.Trace:
    """Proportions, with areas in step with their numbers of trials."""
    place, share, total = charts.binned(x, k, n)
    dots = theme.points(
        place, share, colour, name, size=np.maximum(largest * np.sqrt(total / total.max(initial=1)), 3), opacity=0.8
    )
    return theme.with_labels(dots, (f"{count:.0f} trials" for count in total))


def _standards(curves: Sequence[Curve]) -> list[theme.Trace]:
    values = np.unique([curve.counts.standard for curve in curves if np.isfinite(curve.counts.standard)])
    return (
        [theme.line(np.column_stack([values, values]), [0, 1], theme.GREY, "Standard", dash="dot", width=2)]
        if len(values)
        else []
    )


def _along(counts: Counts, points: int) -> Array:
    return counts.axis.x(np.linspace(-1, 1, points))


def _binning(curves: Sequence[Curve]) -> str:
    return (
        "Levels are binned for drawing only." if any(len(curve.counts.x) > charts.MOST_BINS for curve in curves) else ""
    )


def _x_axis(spec: CurveSpec) -> dict[str, str]:
    return {"type": "log"} if spec.axis == "log" else {}


def _y_title(spec: CurveSpec) -> str:
    return f"Proportion {spec.response}" + ("" if spec.positive is None else f" = {words.label(spec.positive)}")
