"""The Power tab of the regression page."""

import streamlit as st

from pages.widgets import display
from pages.widgets.page import Page, Result
from psycore.models.regression.figures.power import power_curves
from psycore.models.regression.power import simulate_power
from psycore.models.regression.result import RegressionFit
from psycore.present import words


def power_tab(page: Page, result: Result[RegressionFit]) -> None:
    fit, form = result.fit, page.view
    fit.grouping()
    display.note(
        "Simulates new experiments with this fit's variances. "
        "Enter the smallest effect that would matter to you: an observed one is usually too large."
    )
    names = fit.coefficients.dropna(subset="estimate").index
    with st.container(horizontal=True):
        term = form.one("Coefficient", names, names[min(1, len(names) - 1)], "The effect to detect.")
        effect = form.given(term).number(
            "Smallest effect of interest",
            None,
            f"In the coefficient's units. Observed: {words.number(fit.coefficients['estimate'][term])}.",
            step=0.01,
        )
    with st.container(horizontal=True):
        participants = form.several(
            "Participants",
            (6, 10, 15, 20, 30, 40, 60, 80, 120, 200),
            (10, 20, 30, 40, 60),
            "The sample sizes to try.",
        )
        trials = form.several(
            "Trials each", (10, 20, 30, 60, 100, 120, 200, 400), (30, 60, 120), "Over all conditions."
        )
    if effect is not None:
        found = result.get(simulate_power, term, effect, participants, trials)
        display.answer(found.sentence())
        result.chart(f"Power for {term} = {effect:g}", power_curves(found))
        result.table(f"Power for {term} = {effect:g}, from 1,000 simulations each", found.table)
