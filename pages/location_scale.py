"""Location–scale random slopes."""

from contextlib import suppress

import streamlit as st
from msgspec.structs import replace

from pages.panels.location_scale import choose
from pages.session.cache import session
from pages.widgets import display
from pages.widgets.export import export_tab
from pages.widgets.model import Page, Result
from psycore.core.errors import InputError
from psycore.models.location_scale import figures, ladder
from psycore.models.location_scale.recovery import recover
from psycore.models.location_scale.report import MEANING, why_location_slope
from psycore.models.location_scale.result import LocationScaleFit


def tables_tab() -> None:
    result.show_tables()
    if page.form.given(fit.spec).switch(
        "Profile the SDs and correlations", False, "Slower, but right near zero and at a singular fit too."
    ):
        result.table("Profile intervals of the random effects", result.get(LocationScaleFit.profile_intervals))
    result.table(
        "Group effects, with their posterior SDs", fit.group_effects.join(fit.group_effect_errors.add_suffix(" SD"))
    )


def participants_tab() -> None:
    if figures.predictor(fit):
        result.chart("Data with mean ± SD", result.get(figures.ribbons))
    if fit.spec.scale_slope:
        result.chart("Shrinkage of scale slopes", result.get(figures.shrinkage))
    result.chart("Group effects", result.get(figures.caterpillar))
    if len(fit.spec.effects) > 1:
        display.note("Each ellipse holds 95% of the fitted population. Estimates are shrunk, so they fill less of it.")
        result.chart("Group effects against each other", result.get(figures.effect_pairs))


def diagnostics_tab() -> None:
    display.note("Where the SD is modelled well, the band is level and the quantiles lie on the line.")
    for title, figure in zip(
        ("Residuals before and after", "Normal Q–Q plot"), result.get(figures.residuals), strict=True
    ):
        result.chart(title, figure)


def compare_tab() -> None:
    st.subheader("Do I need this model?", anchor=False)
    table = result.get(ladder.compare_ladder)
    display.sentence(ladder.verdict(table))
    result.table("From the ordinary mixed model to this one", table)
    display.note("Each row is tested against the one above. Tests of a new variance allow for its boundary at zero.")


def simulate_tab() -> None:
    form = page.form
    spread = {"min_value": 0.0, "max_value": 1.0, "step": 0.05}
    display.note("Set a truth and a design, and see how well the model recovers it. Your data are left alone.")
    with st.container(horizontal=True):
        groups = form.number("Groups", 24, "Participants.", min_value=6, max_value=1000)
        rows = form.number("Rows in each", 30, "Trials.", min_value=3, max_value=500)
        mean = form.number("Mean slope", 0.6, "Of the outcome on x.", min_value=-100.0, max_value=100.0, step=0.1)
        scale = form.number("Scale slope", 0.3, "Of the log SD on x.", **spread | {"min_value": -1.0})
        seed = form.number("Sample number", 1, "Each number is another sample.", min_value=0)
    with st.container(horizontal=True):
        sds = [
            form.number(f"SD of the {name}", sd, "Between groups.", **spread)
            for name, sd in (("location intercept", 0.5), ("log-scale intercept", 0.25), ("log-scale slope", 0.2))
        ]
        correlation = form.number("Their correlation", 0.2, "Of every pair.", min_value=-0.5, max_value=1.0, step=0.1)
    truth = {"mean": (0.0, mean), "scale": (-0.2, scale), "sds": sds, "correlations": correlation}
    table, cautions = session("simulations", 8).get(
        (groups, rows, seed, truth), lambda: recover(groups, rows, seed, **truth)
    )
    display.cautions(cautions)
    display.chart("Truth against estimates", figures.recovery(table))
    display.table("Truth against estimates", table)


page = Page("location_scale", "Location–scale random slopes", example="spread")
with display.explained():
    with st.sidebar:
        spec, automatic = choose(page)
    result: Result[LocationScaleFit] = page.fit(spec)
    called_for = next(iter(result.fit.varying_slopes.items()), None) if automatic and result.fit.converged else None
    if called_for:
        with suppress(InputError):  # if the slope cannot be fitted, the simpler fit's caution stands
            result = page.fit(replace(spec, location_slope=called_for[0]))
    fit = result.fit
    result.show_answer()
    if called_for and fit.spec.location_slope:
        why, undo = st.columns([7, 1], vertical_alignment="center")
        why.info(display.literal(why_location_slope(*called_for)))
        undo.button("Leave it out", on_click=page.restart, args=(spec,), width="stretch")
    result.chart("Predicted SD", result.get(figures.main), main=True)
    display.note(MEANING)
    contents = {
        "Tables": tables_tab,
        "Participants": participants_tab,
        "Diagnostics": diagnostics_tab,
        "Compare": compare_tab,
        "Simulate": simulate_tab,
    }
    display.tabs("location_scale", contents | {"Export": lambda: export_tab(result)})
