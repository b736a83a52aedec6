"""Charts of a location–scale model."""

import itertools

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from psycore.formula.parser import Name
from psycore.models.location_scale import fit as fitting
from psycore.models.location_scale.groups import scale_slopes, separate_scale_slopes
from psycore.models.location_scale.ladder import constant_variance
from psycore.models.location_scale.result import LocationScaleFit
from psycore.numerics.arrays import Array, GroupSums, Index
from psycore.present import charts, theme
from psycore.tables import columns


def predictor(fit: LocationScaleFit) -> str | None:
    """The numeric predictor that the charts run along."""
    spec, variables = fit.spec, fit.problem.mean.design.source
    names = [spec.scale_slope, *spec.scale, spec.location_slope, *spec.mean]
    return next((name for name in names if name is not None and not variables[Name(name)].levels), None)


def for_report(fit: LocationScaleFit) -> dict[str, go.Figure]:
    found = {"Predicted SD": main(fit), "Data with mean ± SD": ribbons(fit)} if predictor(fit) else {}
    return (
        found
        | {"Group effects": caterpillar(fit)}
        | ({"Shrinkage of scale slopes": shrinkage(fit)} if fit.spec.scale_slope else {})
    )


def main(fit: LocationScaleFit) -> go.Figure:
    """Each group's predicted SD along the predictor."""
    name = predictor(fit)
    if name is None:
        return caterpillar(fit)
    shown, note = theme.thin(len(fit.problem.groups), "groups", 100)
    x, _, sd = lines(fit, name, np.append(shown, -1))
    each = theme.line(x, sd[:-1], theme.faded(theme.BLUE, 0.5), f"Each {fit.spec.group}", width=1.3)
    labelled = theme.with_labels(each, np.repeat(np.array(fit.problem.groups, object)[shown], len(x) + 1))
    traces = [labelled, theme.line(x, sd[-1], theme.ORANGE, f"Typical {fit.spec.group}", width=4)]
    return theme.figure(traces, name, f"Predicted SD of {fit.spec.outcome}", note, yaxis={"rangemode": "tozero"})


def ribbons(fit: LocationScaleFit) -> go.Figure:
    name, problem = str(predictor(fit)), fit.problem
    shown, note = theme.thin(len(problem.groups), "groups", 24)
    x, mean, sd = lines(fit, name, shown)
    data = [columns.numbers(problem.frame[column]) for column in (name, fit.spec.outcome)]
    panels = {}
    for place, code in enumerate(shown):
        rows = np.flatnonzero(problem.codes == code)
        drawn, thinned = theme.thin(len(rows), most=120)
        note += " At most 120 rows of each are drawn." if thinned and "At most" not in note else ""
        panels[problem.groups[code]] = [
            theme.points(data[0][rows[drawn]], data[1][rows[drawn]], theme.GREY, "Trials", size=4, opacity=0.5),
            theme.band(x, mean[place] - sd[place], mean[place] + sd[place]),
            theme.line(x, mean[place], theme.BLUE, "Mean ± SD", width=2),
        ]
    return theme.panels(panels, name, fit.spec.outcome, note.strip())


def shrinkage(fit: LocationScaleFit) -> go.Figure:
    average = fit.scale_coefficients["estimate"][fit.spec.scale_slope]
    return charts.shrinkage(
        separate_scale_slopes(fit), scale_slopes(fit), average, f"Slope of log SD on {fit.spec.scale_slope}"
    )


def caterpillar(fit: LocationScaleFit) -> go.Figure:
    return charts.caterpillar(fit.group_effects, fit.group_effect_errors)


def effect_pairs(fit: LocationScaleFit) -> go.Figure:
    """The groups' effects against each other, in the ellipse that holds 95% of the fitted population."""
    shown, note = theme.thin(len(fit.problem.groups), "groups", 500)
    effects = fit.group_effects.iloc[shown]
    angle = np.linspace(0, 2 * np.pi, 80)
    panels = {}
    for a, b in itertools.combinations(fit.spec.effects, 2):
        values, axes = np.linalg.eigh(fit.random_covariance.loc[[a, b], [a, b]])
        ellipse = axes * np.sqrt(-2 * np.log(0.05) * values.clip(0)) @ [np.cos(angle), np.sin(angle)]
        dots = theme.with_labels(theme.points(effects[a], effects[b], size=6), effects.index)
        panels[f"↑ {b}, → {a}"] = [theme.line(ellipse[0], ellipse[1], theme.ORANGE, width=2), dots]
    return theme.panels(panels, "", "", note, shared=False)


def residuals(fit: LocationScaleFit) -> tuple[go.Figure, go.Figure]:
    """Standardised residuals before and after modelling the scale: against the predicted SD, and as Q–Q plots."""
    before = fitting.fit(fit.problem.frame, constant_variance(fit.spec))
    both = {
        "One SD for all": before.residuals["standardised"].to_numpy(),
        "SD modelled": fit.residuals["standardised"].to_numpy(),
    }
    return charts.residuals(both, fit.residuals["sd"].to_numpy(), "Predicted SD"), charts.normal_quantiles(both)


def recovery(table: pd.DataFrame) -> go.Figure:
    """From `recover`."""
    truth = pd.DataFrame(dict.fromkeys(["estimate", "lower", "upper"], table["Truth"]))
    return charts.forest({"Estimate, with its 95% interval": table, "Truth": truth}, "Value")


def lines(fit: LocationScaleFit, name: str, groups: Index) -> tuple[Array, Array, Array]:
    """x, and the mean and SD (groups, points) along it, at each group's other averages. Group −1 is a typical one."""
    problem, values = fit.problem, columns.numbers(fit.problem.frame[name])
    x = np.linspace(values.min(), values.max(), 30)
    sums = GroupSums(problem.codes, len(problem.groups))
    effects = pd.concat([fit.group_effects, fit.group_effects.iloc[:1] * 0]).iloc[groups]
    found = []
    parts = [(problem.mean, fit.mean_coefficients, "location"), (problem.scale, fit.scale_coefficients, "log-scale")]
    for equation, table, kind in parts:
        matrix, names = equation.design.matrix(), equation.design.names
        rows = np.vstack([sums(matrix) / np.bincount(problem.codes)[:, None], matrix.mean(axis=0)])[
            groups, None
        ].repeat(len(x), 1)
        if name in names:
            rows[:, :, names.index(name)] = x
        own = effects.reindex(columns=[f"{kind} intercept", f"{kind} slope"], fill_value=0).to_numpy()
        found.append(
            rows @ table["estimate"].to_numpy() + np.matvec(rows[:, :, equation.random], own[:, : len(equation.random)])
        )
    return x, found[0], np.exp(np.minimum(found[1], 300))
