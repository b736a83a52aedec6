"""The main chart of the regression page, and the choices of what it shows."""

from collections.abc import Iterable

import streamlit as st

from pages.panels.regression import type_formula
from pages.widgets import display
from pages.widgets.page import Page, Result
from pages.widgets.pickers import Form
from psycore.models.regression.figures import effects, layout, main
from psycore.models.regression.measures import modelled_parameters
from psycore.models.regression.result import RegressionFit
from psycore.models.regression.spec import RegressionSpec
from psycore.models.regression.suggest import simpler_formula
from psycore.models.regression.tendency import central_tendency
from psycore.present import words

QUIET = ("singular",)  # cautions that cast no doubt on the answer


def formulas(spec: RegressionSpec) -> str:
    return "\n".join([spec.formula, *(f"{name} ~ {text}" for name, text in spec.parameters.items())])


def main_chart(page: Page, result: Result[RegressionFit]) -> None:
    fit = result.fit
    _singular(page, result)
    if not (usual := layout.usual_layout(fit)):
        if len(fit.coefficients):
            result.chart("The mean", result.get(effects.coefficients), main=True)
        return
    place, form = st.container(), page.view.given(layout.predictors(fit), fit.spec.levels)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = _layout(form, fit, usual.x)
        trials = main.has_trials(fit) and form.given(bool(fit.problem.groupings)).switch(
            "Single trials", not fit.problem.groupings, "Draw the rows themselves, or a sample of very many."
        )
        identity = not (fit.family.discrete or layout.is_factor(fit, chosen.x)) and form.switch(
            "Identity line", False, "For reproduction tasks, where stimulus and response have the same units."
        )
    with place:
        result.chart("Data and model", result.get(main.data_and_model, chosen, trials, identity), main=True)
    if identity:
        _tendency(result, chosen)
    if len(modelled_parameters(fit)) > 1:
        result.chart("Each parameter", result.get(effects.each_parameter, chosen._replace(panel=None)))


def titled(fit: RegressionFit, names: Iterable[str]) -> dict[str, str]:
    return {name: fit.labels.term(name) for name in names}


def pick_group(page: Page, fit: RegressionFit) -> str:
    names = list(dict.fromkeys([fit.grouping().name, *fit.random_covariance]))
    if len(names) == 1:
        return names[0]
    return page.view.given(names).one("Groups", titled(fit, names), None, "Which grouping factor to show.")


def _singular(page: Page, result: Result[RegressionFit]) -> None:
    if not (notes := [page.labels.quoted(caution.text) for caution in result.fit.cautions if caution.code in QUIET]):
        return
    # With several groupings, what they all say is said once, at the end.
    sentences = [sentence.removesuffix(".") for note in notes for sentence in note.split(". ")]
    once = list(dict.fromkeys(reversed(sentences)))[::-1]
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        display.note(". ".join(once) + ".")
        if simpler := result.get(simpler_formula):
            st.button(
                "Fit the simpler model", help=display.literal(simpler), on_click=type_formula, args=(page, simpler)
            )


def _layout(form: Form, fit: RegressionFit, usual: str) -> layout.ChartLayout:
    x = form.one("Horizontal axis", titled(fit, layout.predictors(fit)), usual, "Other predictors are averaged over.")
    split = panel = None
    hint = "A number is taken at its mean and one SD to each side, and each row goes with the nearest of these."
    if options := layout.with_few_settings(fit, layout.MOST_LINES, x):
        label = "Side by side" if fit.problem.outcome.categories else "Separate lines for"
        split = form.given(x).one(label, titled(fit, options), layout.usual_split(fit, x), hint, none="Nothing")
    if options := layout.with_few_settings(fit, layout.MOST_PANELS, x, split):
        panel = form.given(x).one("Panels for", titled(fit, options), None, hint, none="Nothing")
    return layout.ChartLayout(x, split, panel)


def _tendency(result: Result[RegressionFit], chosen: layout.ChartLayout) -> None:
    fit, by = result.fit, chosen.conditions
    where = f" by {words.listing(map(fit.labels.column, by))}" if by else ""
    result.table(
        f"Central tendency along {fit.labels.column(chosen.x)}{where}", result.get(central_tendency, chosen.x, by)
    )
    notes = ["The index is 1 − slope, at the mean stimulus. A crossing outside the range of the stimuli is left empty."]
    notes += [
        f"The model has no interaction with {fit.labels.column(name)}, so it gives each level the same index."
        for name in by
        if not layout.interact(fit, chosen.x, name)
    ]
    display.note(" ".join(notes))
