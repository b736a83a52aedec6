"""The fixed effects alone: the model's means with their intervals, and its coefficients."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from psycore.mixed.inference.means import means_table
from psycore.models.regression.figures.layout import ChartLayout, is_factor, legend_name, settings, x_axis
from psycore.models.regression.measures import OUTCOME, Measure, modelled_parameters
from psycore.models.regression.result import RegressionFit
from psycore.present import charts, theme

POINTS = 40  # of a curve


def means(fit: RegressionFit, layout: ChartLayout, measure: Measure = OUTCOME) -> go.Figure:
    titles = fit.labels.axis(layout.x), measure.axis(fit)
    return theme.figure(population(fit, layout, measure), *titles, **_frame(fit, layout))


def each_parameter(fit: RegressionFit, layout: ChartLayout) -> go.Figure:
    """A panel for each parameter that depends on a predictor, such as the bulk and the tail of reaction times."""
    measures = [Measure(name) for name in modelled_parameters(fit)]
    panels = {measure.axis(fit): population(fit, layout, measure) for measure in measures}
    return theme.panels(panels, fit.labels.axis(layout.x), "", shared=False, **_frame(fit, layout))


def coefficients(fit: RegressionFit, parameter: str | None = None) -> go.Figure:
    table = (fit.parameter_coefficients[parameter] if parameter else fit.coefficients).dropna(subset="estimate")
    shown = table.drop("Intercept", errors="ignore") if len(table) > 1 else table
    title = f"{Measure(parameter, 'link').axis(fit)}: coefficient and 95% interval"
    return charts.forest({"": shown.rename(index=fit.labels.term)}, title)


def population(
    fit: RegressionFit, layout: ChartLayout, measure: Measure = OUTCOME, within: Mapping[str, object] | None = None
) -> list[theme.Trace]:
    """A line for each colour, with its 95% intervals. `within` sets further predictors."""
    x, split = layout.x, settings(fit, layout.split)
    if factor := is_factor(fit, x):
        along = [look.value for look in settings(fit, x).looks]
    else:
        values = fit.effects.grid.numbers[x]
        along = np.linspace(values.min(), values.max(), POINTS).tolist()
    lines = range(len(split.looks))
    cells = pd.DataFrame([{x: value, **split.cell(line), **(within or {})} for line in lines for value in along])
    table = means_table(measure.cells(fit, cells), cells)[["estimate", "lower", "upper"]]
    traces = []
    for line, (estimate, lower, upper) in enumerate(table.to_numpy().reshape(len(lines), -1, 3).mT):
        colour, name = split.looks[line].colour, legend_name(fit, split, line) or "Model"
        if factor:
            place = np.arange(len(along)) + split.dodge(line)
            dots = theme.with_intervals(theme.points(place, estimate, colour, name, size=11), "y", lower, upper)
            traces += [theme.line(place, estimate, colour, width=2), dots]
        else:
            traces += [theme.band(along, lower, upper, colour), theme.line(along, estimate, colour, name)]
    return traces


def _frame(fit: RegressionFit, layout: ChartLayout) -> theme.Settings:
    return {"xaxis": x_axis(fit, layout.x), "showlegend": bool(layout.split)}
