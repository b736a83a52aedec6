"""Regression & mixed models."""

import streamlit as st

from pages.panels.regression import pickers
from pages.panels.regression_tabs import tabs
from pages.widgets import display, frame
from pages.widgets.page import Page, Panel, Result
from psycore.models.regression import figures
from psycore.models.regression.result import RegressionFit
from psycore.models.regression.suggest import simpler_formula
from psycore.models.regression.tendency import central_tendency


def main_chart(page: Page, result: Result[RegressionFit]) -> None:
    if result.fit.singular and (simpler := result.get(simpler_formula)):
        choices = {"formula": simpler, "factors": page.value("factors"), "family": result.fit.spec.family}
        st.button("Fit the simpler model", help=display.literal(simpler), on_click=page.choose, kwargs=choices)
    fit, names = result.fit, figures.predictors(result.fit)
    if not names:
        display.chart("The mean", result.get(figures.coefficients))
        return
    place, form = st.container(), page.view.given(names, fit.spec.levels)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        x = form.one("Horizontal axis", names, None, "Other predictors are averaged over.")
        split = form.given(x).one(
            "Separate lines for",
            [name for name in names if name != x],
            figures.default_split(fit, x),
            "A number is taken at its mean and one SD to each side.",
            none="Nothing",
        )
        identity = (
            fit.spec.exact
            and x not in fit.grid.factors
            and form.switch("Identity line", False, "For reproduction tasks, with the uncentred stimulus on the axis.")
        )
    with place:
        result.chart("Data and model", result.get(figures.main, x, split, identity), main=True)
    if identity:
        result.table(f"Central tendency along {x}", result.get(central_tendency, x))


frame.show(
    Panel(
        model="regression",
        example="duration",
        pickers=pickers,
        chart=main_chart,
        tabs=tabs,
        summary=lambda spec: spec.formula,
    )
)
