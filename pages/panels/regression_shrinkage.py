"""The Shrinkage tab of the regression page."""

from collections.abc import Callable

import plotly.graph_objects as go
import streamlit as st

from pages.panels.regression_chart import pick_group, titled
from pages.widgets import display
from pages.widgets.page import Page, Result
from pages.widgets.paging import pick_page
from psycore.mixed.shrinkage import shrinkage
from psycore.models.regression import pooling
from psycore.models.regression.figures import shrinkage as figures
from psycore.models.regression.measures import effect_name
from psycore.models.regression.result import RegressionFit


def shrinkage_tab(page: Page, result: Result[RegressionFit]) -> None:
    fit = result.fit
    fit.require_converged("its groups fitted separately")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        group = pick_group(page, fit)
        name, form = fit.labels.term(group), page.view.given(fit.spec.formula, group)
        terms = {term: effect_name(fit, term) for term in fit.grouping(group).terms}
        term = form.one("Random term", terms, figures.usual_term(fit, group), "The effect whose shrinkage is drawn.")
        *fewer, every = pooling.trial_steps(fit, group)
        steps = {count: str(count) for count in fewer} | {every: "All"}
        hint = "Keep only this many at random, and refit."
        trials = form.given(fit.n_obs).slider("Trials of each", steps, every, hint) if fewer else every
    shown = fit if trials == every else result.get(pooling.with_fewer_trials, trials, group)
    display.cautions(
        caution for caution in shown.cautions if caution not in fit.cautions and caution.code != "singular"
    )
    shown.require_converged("its groups fitted separately")
    found = result.memo.get(("shrinkage", group, trials), lambda: shrinkage(shown, group))
    if term not in found.model:
        display.note(f"With so few trials, {terms[term]} cannot be estimated.")
        return

    def chart(title: str, draw: Callable[..., go.Figure], *arguments: object) -> None:
        figure = result.memo.get((draw.__name__, group, trials, arguments), lambda: draw(shown, found, *arguments))
        result.chart(title if shown is fit else f"{title}, with {trials} trials each", figure)

    display.note(
        f"The estimate from one {name} alone is noisy, so the model draws it towards the average: "
        "the more, the fewer its trials."
    )
    chart(f"Shrinkage of {terms[term]} by {name}", figures.of_term, term)
    if other := figures.partner(found, term):
        chart(f"Shrinkage of {terms[other]} and {terms[term]} by {name}", figures.in_plane, other, term)
    if names := figures.along(fit, group):
        with st.container(horizontal=True):
            x = form.one("Along", titled(fit, names), None, "The horizontal axis of each panel.")
            turned = pick_page(form, len(found.trials))
        chart(f"No, complete and partial pooling of each {name}", figures.pooling_panels, x, turned)
    result.chart(f"Effects of {name}", result.get(figures.caterpillar, group))
