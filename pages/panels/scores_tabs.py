"""The tabs of the page of scores."""

from functools import partial

import pandas as pd
import streamlit as st

from pages.panels.power import power_tab
from pages.widgets import display
from pages.widgets.page import Page, Result, Tab
from pages.widgets.pickers import Form
from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.export.tables import csv_bytes
from psycore.models.scores import figures
from psycore.models.scores.result import ScoresFit
from psycore.models.scores.trial_level import regression_roles
from psycore.present import words


def tabs(fit: ScoresFit) -> dict[str, Tab[ScoresFit]]:
    tested = fit.effects or fit.paired or fit.null is not None
    offered = {
        "Tests": _tests,
        "Follow up": fit.spec.by and _follow_up,
        "Scores": _scores,
        "ROC": fit.spec.score == "auc" and _roc,
        "Bayes factors": tested and _bayes_factors,
        "Checks": _checks,
        "Power": tested and power_tab,
    }
    return {name: fill for name, fill in offered.items() if callable(fill)}


def _tests(page: Page, result: Result[ScoresFit]) -> None:
    fit = result.fit
    result.show_tables()
    if len(findings := result.report.findings) > 1:
        display.subtitle("In words")
        for finding in findings:
            display.sentence(finding.sentence)
    if fit.paired and fit.effects:
        result.chart("Correlation", result.get(figures.correlation))
    if fit.layout.covariate and fit.spec.by:
        result.chart("Covariate", result.get(figures.covariate))


def _follow_up(page: Page, result: Result[ScoresFit]) -> None:
    fit, form = result.fit, page.view.given(result.fit.spec.by)
    by, bayes = fit.spec.by, fit.spec.bayes
    with st.container(horizontal=True):
        factor = form.one("Compare the levels of", by, by[0], "Each pair is compared by a t test.")
        others = [name for name in by if name != factor]
        help = "For simple effects. The remaining factors are averaged over."
        at = form.given(factor).several("At each level of", others, [], help) if others else ()
    name = page.labels.column(factor)
    where = f" at each {words.listing(map(page.labels.column, at))}" if at else ""
    several = len(fit.layout.levels[factor]) > 2
    if at and several:
        result.table(
            f"Simple effects of {name}{where} (Holm's p)", result.get(ScoresFit.simple_effects, factor, at, bayes)
        )
    result.table(f"Pairs of {name}{where} (Holm's p)", result.get(ScoresFit.contrasts, factor, at, bayes))
    if others:
        by_model = fit.spec.covariate or fit.layout.pooling_misleads
        display.note(
            "The other factors are averaged over, and groups count equally whatever their size."
            if by_model
            else "Each t test uses only the scores that it compares, averaged over the other factors. "
            "So its p can differ from the ANOVA's, which pools the error."
        )
    if several:
        try:
            result.table(f"Trends over {name}", result.get(ScoresFit.trends, factor, bayes))
            display.note("Levels with numbers are spaced by those, and the others evenly, in their order.")
        except InputError as error:
            display.note(page.labels.quoted(str(error)))
    _new_contrast(page, fit, factor)


def _new_contrast(page: Page, fit: ScoresFit, first: str) -> None:
    display.subtitle("A contrast with your own weights")
    form = Form(page.key("contrast")).given(fit.spec.by, first, len(fit.spec.contrasts))
    help = "With several factors the weights are multiplied, which gives an interaction contrast."
    weights: dict[str, dict[Label, float]] = {}
    for factor in form.several("Weights for", fit.spec.by, [first], help):
        with st.container(horizontal=True):
            weights[factor] = {
                words.label(level): form.given(factor, level).number(
                    f"{page.labels.column(factor)}: {page.labels.level(factor, level)}", 0.0, "", step=1.0, width=170
                )
                for level in fit.layout.levels[factor]
            }
    try:
        display.table_body(fit.contrast(weights, fit.spec.bayes), page.labels)
    except InputError:
        display.note("Give weights that add up to 0, such as −2, 1, 1.")
        return
    kept = page.value("contrasts") or []
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = form.text("Name", f"contrast {len(kept) + 1}", "It is reported under this name.")
        contrasts = [*(each for each in kept if each["name"] != name), {"name": name, "weights": weights}]
        st.button("Keep this contrast", on_click=page.choose, kwargs={"contrasts": contrasts}, disabled=not name)


def _scores(page: Page, result: Result[ScoresFit]) -> None:
    help = "Long has a row for each cell. Wide has a column for each, as JASP, jamovi and SPSS want it."
    shape = page.view.segments("Shape", {"long": "Long", "wide": "Wide"}, "long", help)
    tables: dict[str, pd.DataFrame] = {
        "descriptives": result.get(ScoresFit.descriptives, wide=shape == "wide"),
        "scores": result.get(ScoresFit.wide) if shape == "wide" else result.fit.cells,
    }
    with st.container(horizontal=True):
        for name, table in tables.items():
            file, content = f"{name}-{shape}.csv", partial(csv_bytes, table)
            st.download_button(f"Download the {name}", content, file, on_click="ignore", icon=":material/download:")
    for name, table in tables.items():
        result.table(f"{name.capitalize()} ({shape})", table)


def _roc(page: Page, result: Result[ScoresFit]) -> None:
    result.chart("ROC", result.get(figures.roc))
    display.note("Hits and false alarms at each rating, averaged over participants. Each score is one person's area.")


def _bayes_factors(page: Page, result: Result[ScoresFit]) -> None:
    display.note(
        "BF₁₀ says how many times likelier the data are with an effect than without it. It depends on how large an "
        "effect the prior expects, so trust a conclusion that holds across these widths."
    )
    result.chart("Sensitivity to the prior", result.get(figures.prior_sensitivity))
    result.table("Bayes factors by the width of the prior", result.get(ScoresFit.bayes_sensitivity))


def _checks(page: Page, result: Result[ScoresFit]) -> None:
    fit = result.fit
    result.chart("Residuals against the normal distribution", result.get(figures.residuals))
    display.note("A point far from the line is an unusual participant. If there are some, try the rank tests.")
    if (reliability := result.get(ScoresFit.reliability))["splits"].any():
        result.table("Reliability of the differences between participants", reliability)
    if regression_roles(fit) and page.view.switch("Show the mixed model's tests", False, "Term by term."):
        compared = result.get(ScoresFit.trial_level)
        st.code(compared.choices["formula"], language=None, wrap_lines=True)
        result.table("Scores beside the mixed model", compared.table)
