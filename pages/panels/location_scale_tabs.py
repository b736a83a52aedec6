"""The tabs of the location–scale page."""

import streamlit as st

from pages.session.cache import session
from pages.widgets import display
from pages.widgets.page import Page, Result
from pages.widgets.paging import pick_page
from psycore.models.location_scale import figures, ladder, observed
from psycore.models.location_scale.recovery import recover
from psycore.models.location_scale.result import LocationScaleFit


def pick_predictor(page: Page, fit: LocationScaleFit, label: str) -> str | None:
    """Nothing is asked where there is no choice."""
    names = figures.predictors(fit)
    if len(names) < 2:
        return next(iter(names), None)
    titles = {name: fit.labels.column(name) for name in names}
    return page.view.segments(label, titles, names[0], "The predictor on the horizontal axis.")


def tables_tab(page: Page, result: Result[LocationScaleFit]) -> None:
    fit = result.fit
    result.show_tables()
    if page.view.given(fit.spec).switch(
        "Profile the SDs and correlations", False, "Slower, but right near zero and at a singular fit too."
    ):
        result.table("Profile intervals of the random effects", result.get(LocationScaleFit.profile_intervals))
    result.table(
        "Participants' effects, with their SDs", fit.group_effects.join(fit.group_effect_errors.add_suffix(" SD"))
    )
    for name, table in fit.item_effects.items():
        result.table(f"Effects of {fit.labels.column(name)}", table)


def participants_tab(page: Page, result: Result[LocationScaleFit]) -> None:
    fit = result.fit
    if name := pick_predictor(page, fit, "Show the trials along"):
        shown = pick_page(page.view, len(fit.layout.people.labels))
        title = f"Each participant, by {name}"
        if shown:
            title += f", page {shown + 1}"
        result.chart(title, result.get(figures.panels, name, shown))
    for step in result.get(observed.own_steps):
        display.note("The model draws each participant towards the average, and more so where their trials say little.")
        result.chart(f"Shrinkage of scale slopes on {step.name}", result.get(figures.shrinkage, step))
    display.note(
        "These intervals take the fitted variances as known, so they are no test of whether participants differ."
    )
    result.chart("Group effects", result.get(figures.caterpillar))
    if len(fit.layout.people.effects) > 1:
        display.note("Each ellipse holds 95% of the fitted population. Estimates are shrunk, so they fill less of it.")
        result.chart("Group effects against each other", result.get(figures.effect_pairs))


def diagnostics_tab(page: Page, result: Result[LocationScaleFit]) -> None:
    if name := pick_predictor(page, result.fit, "Show the mean along"):
        display.note("The line must follow the dots: whatever the mean misses passes for spread.")
        result.chart(f"Mean by {name}", result.get(figures.along, "mean", name))
    display.note("Where the spread is modelled well, the band is level and the quantiles lie on the line.")
    levels, quantiles = result.get(figures.residuals)
    result.chart("Residuals before and after", levels)
    result.chart("Normal Q–Q plot", quantiles)


def compare_tab(_: Page, result: Result[LocationScaleFit]) -> None:
    st.subheader("Do I need this model?", anchor=False)
    table = result.get(ladder.compare_ladder)
    display.sentence(ladder.verdict(table))
    result.table("From the ordinary mixed model to this one", table)
    display.note(
        "Each row is tested against the one above. Tests of a new variance allow for its boundary at zero. Whether "
        "the spread depends on a predictor is told by the answer above, which allows for participants' own slopes."
    )


def simulate_tab(page: Page, _: Result[LocationScaleFit]) -> None:
    form = page.view
    spread = {"min_value": 0.0, "max_value": 1.0, "step": 0.05}
    display.note("Set a truth and a design, and see how well the model recovers it. Your data are left alone.")
    with st.container(horizontal=True):
        groups = form.number("Participants", 24, "In each sample.", min_value=6, max_value=1000)
        rows = form.number("Trials of each", 30, "In each sample.", min_value=3, max_value=500)
        mean = form.number("Mean slope", 0.6, "Of the outcome on x.", min_value=-100.0, max_value=100.0, step=0.1)
        scale = form.number("Scale slope", 0.3, "Of the log SD on x.", **spread | {"min_value": -1.0})
        samples = form.number("Samples", 100, "Each is simulated and fitted.", min_value=10, max_value=5000, step=50)
    with st.container(horizontal=True):
        sds = [
            form.number(f"SD of the {name}", sd, "Between participants.", **spread)
            for name, sd in (("location intercept", 0.5), ("log-scale intercept", 0.25), ("log-scale slope", 0.2))
        ]
        correlation = form.number("Their correlation", 0.2, "Of every pair.", min_value=-0.5, max_value=1.0, step=0.1)
    truth = {"mean": (0.0, mean), "scale": (-0.2, scale), "sds": sds, "correlations": correlation}
    design = groups, rows, samples
    found = session("simulations", 8).get((design, truth), lambda: recover(*design, **truth))
    display.sentence(found.sentence)
    display.chart("Estimates about the truth", figures.recovery(found))
    display.table("Truth against estimates", found.table)


TABS = {
    "Tables": tables_tab,
    "Participants": participants_tab,
    "Diagnostics": diagnostics_tab,
    "Compare": compare_tab,
    "Simulate": simulate_tab,
}
