"""Charts of a regression."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from psycore.mixed.inference.means import means_table
from psycore.mixed.result import MixedFit
from psycore.mixed.shrinkage import Shrinkage, shrinkage
from psycore.models.regression import pooling
from psycore.models.regression.power import Power
from psycore.models.regression.report import outcome_name
from psycore.models.regression.result import RegressionFit
from psycore.models.regression.tendency import central_tendency
from psycore.numerics.arrays import Array
from psycore.present import charts, theme, words

MOST_LINES = 60


def predictors(fit: RegressionFit) -> list[str]:
    """The columns that can go on a chart's x axis, in the formula's order."""
    return [name for name in fit.spec.columns if name in fit.grid.factors or name in fit.grid.numbers]


def for_report(fit: RegressionFit) -> dict[str, go.Figure]:
    names = predictors(fit)
    found = {"Data and model": main(fit, names[0], default_split(fit, names[0]))} if names else {}
    found["Coefficients"] = coefficients(fit)
    found |= {f"Effects of {grouping.name}": caterpillar(fit, grouping.name) for grouping in fit.problem.groupings}
    return found | {"Residuals": residuals(fit), "Normal Q–Q plot": normal_quantiles(fit)}


def default_split(fit: RegressionFit, x: str) -> str | None:
    return next(
        (
            name
            for name, factor in fit.grid.factors.items()
            if name != x and len(factor.levels or ()) <= len(theme.PALETTE)
        ),
        None,
    )


def main(fit: RegressionFit, x: str, split: str | None = None, identity: bool = False) -> go.Figure:
    """The data, each group's line, and the population's line with its 95% band."""
    traces, note = _data(fit, x)
    if x not in fit.grid.factors and fit.problem.groupings:
        grouping, along = fit.grouping(), _along(fit, x, 25)
        shown, thinned = theme.thin(len(grouping.levels), "groups", MOST_LINES)
        fixed, z = pooling.group_lines(fit, grouping, x, along, shown)
        lines = _response(fit, fixed + np.matvec(z, fit.group_effects[grouping.name].to_numpy()[shown]))
        traces.append(theme.line(along, lines, theme.faded(theme.GREY, 0.7), f"Each {grouping.name}", width=1))
        note = f"{note} {thinned}".strip()
    traces += _population(fit, x, split)
    if identity:
        ends = _along(fit, x, 2)
        crossing = central_tendency(fit, x)["estimate"].iloc[1]
        traces.append(theme.line(ends, ends, theme.PINK, "Identity", dash="dash", width=2))
        if ends[0] <= crossing <= ends[1]:
            traces.append(theme.points([crossing], [crossing], theme.PINK, "Crossing", size=13, symbol="diamond"))
    return theme.figure(traces, x, _y_title(fit), note, xaxis=_x_axis(fit, x))


def effects(fit: RegressionFit, x: str, split: str | None = None) -> go.Figure:
    return theme.figure(_population(fit, x, split), x, _y_title(fit), xaxis=_x_axis(fit, x))


def coefficients(fit: RegressionFit) -> go.Figure:
    table = fit.coefficients.dropna(subset="estimate")
    return charts.forest(
        {"": table.drop("Intercept", errors="ignore") if len(table) > 1 else table},
        "Coefficient, with its 95% interval",
    )


def caterpillar(fit: RegressionFit, group: str) -> go.Figure:
    return charts.caterpillar(fit.group_effects[group], fit.group_effect_errors[group])


def shrinkage_plane(found: Shrinkage, x: str, y: str) -> go.Figure:
    """An arrow from each group's separate fit to the model's estimate for it."""
    shown, note = theme.thin(len(found.model), "groups", 200)
    separate, model = found.separate.iloc[shown], found.model.iloc[shown]
    arrows = theme.line(
        np.column_stack([separate[x], model[x]]), np.column_stack([separate[y], model[y]]), theme.GREY, width=1.2
    )
    heads = {
        "symbol": "arrow",
        "angleref": "previous",
        "size": [0, 11, 0] * len(shown),
        "color": theme.GREY,
        "standoff": 4,
    }
    traces = [
        arrows | {"mode": "lines+markers", "marker": heads, "hoverinfo": "skip"},
        theme.with_labels(
            theme.points(separate[x], separate[y], theme.ORANGE, "Fitted separately", symbol="circle-open"), model.index
        ),
        theme.with_labels(theme.points(model[x], model[y], theme.BLUE, "In the model"), model.index),
        theme.points(
            [found.expected[x].mean()], [found.expected[y].mean()], theme.GREEN, "Average", symbol="cross", size=15
        ),
    ]
    return theme.figure(traces, x, y, note)


def pooling_panels(fit: RegressionFit, x: str, group: str) -> go.Figure:
    """For each group: its data, and the lines of no, complete and partial pooling along a numeric predictor."""
    grouping = fit.grouping(group)
    along = _along(fit, x, 15)
    found = shrinkage(fit, group)
    shown, note = theme.thin(len(grouping.levels), "groups", 24)
    fixed, z = pooling.group_lines(fit, grouping, x, along, shown)
    complete = pooling.pooled(fit)
    together = _means(complete, pd.DataFrame({x: along}))["estimate"]
    partial = fixed + np.matvec(z, fit.group_effects[group].to_numpy()[shown])
    separate = partial + np.matvec(z, (found.separate - found.model).to_numpy()[shown])
    panels = {}
    for place, code in enumerate(shown):
        rows = grouping.block.codes == code
        panels[grouping.levels[code]] = [
            theme.points(*_binned(fit, fit.grid.numbers[x][rows], rows), theme.GREY, "Mean of the data", size=6),
            theme.line(along, _response(fit, separate[place]), theme.ORANGE, "No pooling", width=2, dash="dot"),
            theme.line(along, together, theme.GREEN, "Complete pooling", width=2, dash="dash"),
            theme.line(along, _response(fit, partial[place]), theme.BLUE, "Partial pooling", width=2),
        ]
    return theme.panels(panels, x, _y_title(fit), note)


def residuals(fit: RegressionFit) -> go.Figure:
    return charts.residuals(
        {"": fit.residuals["standardised"].to_numpy()}, fit.residuals["fitted"].to_numpy(), "Fitted value"
    )


def normal_quantiles(fit: RegressionFit) -> go.Figure:
    return charts.normal_quantiles({"": fit.residuals["standardised"].to_numpy()})


def influence(table: pd.DataFrame) -> go.Figure:
    """From `RegressionFit.influence`. The dashed lines are the customary 2/√groups."""
    place, limit = np.arange(len(table)), 2 / np.sqrt(len(table))
    traces = [theme.line([-0.5, len(table) - 0.5], [[limit] * 2, [-limit] * 2], theme.GREY, dash="dash", width=1.5)]
    for index, name in enumerate(table.abs().max().nlargest(len(theme.PALETTE)).index):
        traces.append(theme.with_labels(theme.points(place, table[name], theme.colour(index), name), table.index))
    note = (
        f"The {len(theme.PALETTE)} coefficients that move most are drawn."
        if table.shape[1] > len(theme.PALETTE)
        else ""
    )
    axis = theme.ticks(table.index) if len(table) <= charts.MOST_LABELS else {"showticklabels": False}
    return theme.figure(traces, f"{table.index.name} left out", "Change, in standard errors", note, xaxis=axis)


def power_curves(power: Power) -> go.Figure:
    counts = power.table["participants"]
    traces = [theme.line([counts.min(), counts.max()], [[0.8] * 2, [0.9] * 2], theme.GREY, dash="dash", width=1.5)]
    for index, (trials, part) in enumerate(power.table.groupby("trials")):
        dots = theme.points(part["participants"], part["power"], theme.colour(index), f"{trials} trials each")
        traces += [
            theme.line(part["participants"], part["power"], theme.colour(index), width=2),
            theme.with_intervals(dots, "y", part["lower"], part["upper"]),
        ]
    return theme.figure(traces, "Participants", "Power", yaxis={"range": [0, 1.02], "tickformat": ".0%"})


def _means(fit: MixedFit, cells: pd.DataFrame) -> pd.DataFrame:
    transformed = fit.spec.exact  # drawn as it was fitted
    return means_table(fit.cell_means(cells, "link" if transformed else "response"), cells)


def _response(fit: MixedFit, first: Array) -> Array:
    others = fit.effects.at(pd.DataFrame(index=[0]))[0][1:]
    return fit.family.mean([first, *others])


def _population(fit: RegressionFit, x: str, split: str | None) -> list[theme.Trace]:
    factor = fit.grid.factors.get(x)
    along = list(factor.levels or ()) if factor else _along(fit, x, 50)
    parts = fit.grid.settings(split)[: 2 * len(theme.PALETTE)] if split else [None]
    traces = []
    for index, level in enumerate(parts):
        cells = pd.DataFrame({x: along} | ({split: level} if split else {}))
        estimate, lower, upper = _means(fit, cells)[["estimate", "lower", "upper"]].to_numpy().T
        shown = words.number(level) if isinstance(level, float) and split not in fit.grid.factors else level
        colour = theme.colour(index)
        name = f"{split} {words.label(shown)}" if split else "Population"
        if factor:
            place = np.arange(len(along)) + (index - (len(parts) - 1) / 2) * 0.3 / len(parts)
            dots = theme.with_intervals(theme.points(place, estimate, colour, name, size=12), "y", lower, upper)
            traces += [theme.line(place, estimate, colour, width=1.5), dots]
        else:
            traces += [theme.band(along, lower, upper, colour), theme.line(along, estimate, colour, name)]
    return traces


def _data(fit: RegressionFit, x: str) -> tuple[list[theme.Trace], str]:
    """At a factor's levels, each group's mean; along a number, the rows, or proportions if they are only 0 or 1."""
    y, trials, _ = fit.problem.observed
    factor = fit.grid.factors.get(x)
    across = fit.problem.design.source.fitted[factor] if factor else fit.grid.numbers[x]
    if factor and fit.problem.groupings:
        grouping, width = fit.grouping(), len(factor.levels or ())
        sums = [
            np.bincount(grouping.block.codes * width + across, part, len(grouping.levels) * width)
            for part in (y, trials)
        ]
        shown, note = theme.thin(len(grouping.levels), "groups", MOST_LINES)
        means = (sums[0] / np.where(sums[1] > 0, sums[1], np.nan)).reshape(-1, width)[shown]
        lines = theme.line(
            np.arange(width), means, theme.faded(theme.GREY, 0.5), f"Mean of each {grouping.name}", width=1
        )
        return [lines | {"mode": "lines+markers", "marker": {"size": 4}}], note
    if fit.spec.family == "binomial":
        return [theme.points(*_binned(fit, across, slice(None)), theme.GREY, "Observed proportion")], ""
    shown, note = theme.thin(len(y), most=1000)
    levels = np.unique(across[shown])
    jitter = (
        np.diff(levels).min() * np.random.default_rng(0).uniform(-0.12, 0.12, len(shown))
        if 1 < len(levels) <= 30
        else 0
    )
    return [theme.points(across[shown] + jitter, y[shown], theme.GREY, "Trials", size=4, opacity=0.35)], note


def _binned(fit: RegressionFit, across: Array, rows: Array | slice) -> tuple[Array, Array]:
    y, trials, _ = fit.problem.observed
    place, mean, _ = charts.binned(across, y[rows], trials[rows])
    return place, mean


def _along(fit: RegressionFit, x: str, count: int) -> Array:
    return np.linspace(fit.grid.numbers[x].min(), fit.grid.numbers[x].max(), count)


def _x_axis(fit: RegressionFit, x: str) -> dict[str, object]:
    return theme.ticks(fit.grid.factors[x].levels or ()) if x in fit.grid.factors else {}


def _y_title(fit: RegressionFit) -> str:
    return f"Proportion {outcome_name(fit)}" if fit.spec.family == "binomial" else outcome_name(fit)
