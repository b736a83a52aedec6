"""The charts that every report of a regression holds."""

import plotly.graph_objects as go

from psycore.models.regression.figures import checks, effects, shrinkage
from psycore.models.regression.figures.layout import usual_layout
from psycore.models.regression.figures.main import data_and_model
from psycore.models.regression.measures import modelled_parameters
from psycore.models.regression.result import RegressionFit


def for_report(fit: RegressionFit) -> dict[str, go.Figure]:
    found = {}
    if layout := usual_layout(fit):
        found["Data and model"] = data_and_model(fit, layout)
        if len(modelled_parameters(fit)) > 1:
            found["Each parameter"] = effects.each_parameter(fit, layout)
    if len(fit.coefficients):  # a rating without predictors has cutpoints alone
        found["Coefficients"] = effects.coefficients(fit)
    for grouping in fit.problem.groupings:
        found[f"Effects of {fit.labels.term(grouping.name)}"] = shrinkage.caterpillar(fit, grouping.name)
    return found | {"Residuals": checks.residuals(fit), "Normal Q–Q plot": checks.normal_quantiles(fit)}
