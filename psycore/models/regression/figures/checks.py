"""Does the model suit the data? Residuals, simulated data and influence."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from psycore.models.regression.distributions import Distributions, title_of
from psycore.models.regression.measures import OUTCOME, in_own_units
from psycore.models.regression.result import RegressionFit
from psycore.numerics.arrays import Array
from psycore.present import charts, theme

MOST_GROUPS = 500


def residuals(fit: RegressionFit) -> go.Figure:
    values, title = _residuals(fit)
    fitted = in_own_units(fit, fit.residuals["fitted"].to_numpy())
    figure = charts.residuals({"": values}, fitted, f"Fitted: {OUTCOME.axis(fit)}")
    return figure.update_layout(yaxis_title_text=title)


def normal_quantiles(fit: RegressionFit) -> go.Figure:
    values, title = _residuals(fit)
    return charts.normal_quantiles({"": values}).update_layout(yaxis_title_text=title)


def distributions(fit: RegressionFit, found: Distributions) -> go.Figure:
    """A panel for each candidate, with the histogram of its simulated data over that of the real data."""
    middles, panels = found.shares.index, {}
    data = theme.bars(middles, found.shares["observed"], theme.faded(theme.GREY, 0.5), "Your data")
    for name, behind in found.table["delta_AIC"].items():
        title = title_of(name) + ("" if np.isnan(behind) else f", ΔAIC {behind:,.0f}")
        line = theme.line(middles, found.shares[name], theme.BLUE, "Simulated", width=2.5)
        panels[title] = [data, line | {"mode": "lines+markers" if len(middles) < 20 else "lines"}]
    written = fit.labels.term(fit.problem.outcome.name)
    plain = fit.problem.outcome.name in fit.problem.frame
    x = OUTCOME.axis(fit) if len(fit.spec.parsed.outcome) == 2 else fit.labels.axis(fit.problem.outcome.name)
    return theme.panels(panels, x if plain else written, "Share of rows", yaxis={"tickformat": ".0%"}, bargap=0.05)


def influence(fit: RegressionFit, group: str) -> go.Figure:
    """The dashed lines are the customary 2/√groups. Of very many groups, those that move the most are drawn."""
    table = fit.influence(group)
    limit, notes = 2 / np.sqrt(len(table)), []
    if len(table) > MOST_GROUPS:
        notes.append(f"The {MOST_GROUPS} of {len(table):,} that move the fit most are drawn.")
        table = table[table.abs().max(axis=1).rank(ascending=False, method="first") <= MOST_GROUPS]
    if table.shape[1] > len(theme.PALETTE):
        notes.append(f"The {len(theme.PALETTE)} coefficients that move most are drawn.")
    place, names = np.arange(len(table)), [fit.labels.level(group, level) for level in table.index]
    traces = [theme.line([-0.5, len(table) - 0.5], [[limit] * 2, [-limit] * 2], theme.GREY, dash="dash", width=1.5)]
    for index, term in enumerate(_moving_most(table)):
        dots = theme.points(place, table[term], theme.colour(index), fit.labels.term(term))
        traces.append(theme.with_labels(dots, names))
    axis = theme.ticks(names) if len(table) <= charts.MOST_LABELS else {"showticklabels": False}
    x = f"{fit.labels.term(group)} left out"
    return theme.figure(traces, x, "Change, in standard errors", " ".join(notes), xaxis=axis)


def _moving_most(table: pd.DataFrame) -> pd.Index:
    return table.abs().max().nlargest(len(theme.PALETTE)).index


def _residuals(fit: RegressionFit) -> tuple[Array, str]:
    """Under a normal distribution the two kinds are the same, but a quantile cannot show how far out an outlier is."""
    kind = "standardised" if fit.family.name == "gaussian" else "quantile"
    return fit.residuals[kind].to_numpy(), f"{kind.capitalize()} residual"
