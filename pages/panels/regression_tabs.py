"""The tabs of the regression page. The longer ones have files of their own."""

from collections.abc import Callable

import streamlit as st

from pages.panels.power import power_tab
from pages.panels.regression import OF_FAMILY
from pages.panels.regression_chart import pick_group
from pages.panels.regression_effects import effects_tab
from pages.panels.regression_shrinkage import shrinkage_tab
from pages.widgets import display
from pages.widgets.page import Page, Result
from pages.widgets.pins import pinned
from psycore.mixed.compare import compare_models
from psycore.models.regression import distributions, pooling
from psycore.models.regression.figures import checks
from psycore.models.regression.result import RegressionFit

RESAMPLES = 1000


def tabs(fit: RegressionFit) -> dict[str, Callable[[Page, Result[RegressionFit]], None]]:
    every = {
        "Tables": _tables,
        "Effects": effects_tab,
        "Shrinkage": shrinkage_tab,
        "Diagnostics": _diagnostics,
        "Compare": _compare,
        "Power": power_tab,
    }
    return {name: fill for name, fill in every.items() if fit.problem.groupings or name != "Shrinkage"}


def _tables(page: Page, result: Result[RegressionFit]) -> None:
    result.show_tables()
    kinds = {"profile": "Profile likelihood", "bootstrap": "Parametric bootstrap"}
    kind = page.view.given(result.fit.spec).one(
        "Intervals for every parameter", kinds, None, "These refit the model many times.", none="Not now"
    )
    if kind == "profile":
        result.table("Profile intervals (maximum likelihood)", result.get(RegressionFit.profile_intervals))
    elif kind:
        found = result.get(RegressionFit.bootstrap, RESAMPLES)
        failed = f"; {found.n_failed:,} more did not converge" if found.n_failed else ""
        result.table(f"Bootstrap intervals ({len(found.draws):,} refits{failed})", found.intervals)


def _diagnostics(page: Page, result: Result[RegressionFit]) -> None:
    fit = result.fit
    left, right = st.columns(2)
    with left:
        result.chart("Residuals", result.get(checks.residuals))
    with right:
        result.chart("Normal Q–Q plot", result.get(checks.normal_quantiles))
    display.note("If the distribution suits the data, the band is level at ±2 and the dots follow the dashed line.")
    # The switch outlasts a change of family, so that the chart stays while the user tries one.
    if len(distributions.candidates(fit)) > 1 and page.view.given(fit.spec.formula).switch(
        "Which distribution fits?", False, "Fits each candidate, and lays data simulated from it over yours."
    ):
        with display.explained():
            _distributions(page, result)
    if fit.problem.groupings and page.view.given(fit.spec).switch(
        "Leave out each participant", False, "Refits without each in turn, to show who moves the result."
    ):
        group = pick_group(page, fit)
        result.chart(f"Influence of each {fit.labels.term(group)}", result.get(checks.influence, group))


def _distributions(page: Page, result: Result[RegressionFit]) -> None:
    fit, kind = result.fit, page.value("kind")
    found = result.get(distributions.compare_distributions, distributions.candidates(fit, kind))
    display.sentence(found.sentence())
    result.chart("Data simulated from each distribution", checks.distributions(fit, found))
    result.table("Distributions by AIC", found.titled())
    for name, remark in found.remarks.items():
        display.note(f"{distributions.title_of(name)}: {remark}")
    current = distributions.OWN if distributions.OWN in found.table.index else fit.spec.family
    with st.container(horizontal=True, vertical_alignment="center"):
        for name in found.table.index.drop(distributions.OWN, errors="ignore"):
            choices = {"forget": OF_FAMILY, "kind": kind, "family": name}
            label = f"Use {distributions.title_of(name)}"
            st.button(display.literal(label), on_click=page.choose, kwargs=choices, disabled=name == current)
    display.note("Another distribution asks another question, such as a ratio in place of a difference.")


def _compare(page: Page, result: Result[RegressionFit]) -> None:
    fit = result.fit
    if others := pinned(page, result):
        with display.explained():
            names = ["This model", *others]
            key = "compare", names, [other.spec for other in others.values()]
            table = result.memo.get(key, lambda: compare_models(fit, *others.values(), names=names))
            result.table("Model comparison", table)
    if fit.problem.groupings and len(fit.coefficients):
        table, why = result.get(pooling.against_pooled)
        result.table("Pooled regression beside the mixed model", table)
        display.sentence(why)
