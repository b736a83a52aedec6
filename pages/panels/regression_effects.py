"""The Effects tab of the regression page: marginal means, slopes and contrasts."""

import pandas as pd
import streamlit as st

from pages.panels.regression_chart import titled
from pages.widgets import display
from pages.widgets.page import Page, Result
from pages.widgets.pickers import Form
from psycore.mixed.inference.means import ADJUSTMENTS, Comparison
from psycore.models.regression.figures import effects, layout
from psycore.models.regression.measures import OUTCOME, Measure, has_link_scale, modelled_parameters, parameter_name
from psycore.models.regression.result import RegressionFit
from psycore.present import kinds, words
from psycore.present.differences import directed

MOST_WEIGHTS = 12  # each is a box on the page
DECIMALS = 9  # beyond these, a sum of weights holds only rounding


def effects_tab(page: Page, result: Result[RegressionFit]) -> None:
    fit, parameter = result.fit, None
    if layout.predictors(fit):
        form = page.view.given(layout.predictors(fit), fit.spec.levels, fit.spec.family)
        with st.container(horizontal=True):
            measure = _measure(form, fit)
            parameter = measure.parameter
            chosen = _layout(form, fit, parameter)
            adjustments = {each: each.capitalize() for each in ADJUSTMENTS}
            adjust = form.one("Adjust for multiple tests", adjustments, None, "Within each family of contrasts.")
        title = f"Effect of {_subject(fit, chosen)}: {measure.name(fit)}"
        result.chart(title, result.get(effects.means, chosen, measure))
        if layout.is_factor(fit, chosen.x):
            _means(result, chosen, measure, adjust)
            _own_contrast(form, result, chosen, parameter)
        else:
            holding = [name for name in modelled_parameters(fit) if chosen.x in layout.predictors(fit, name)]
            for name in [parameter] if parameter else holding:
                _slopes(result, chosen, name, adjust)
    if len(fit.parameter_coefficients[parameter] if parameter else fit.coefficients):
        title = f"Coefficients of the {parameter_name(fit, parameter)}" if parameter else "Coefficients"
        result.chart(title, result.get(effects.coefficients, parameter))


def _measure(form: Form, fit: RegressionFit) -> Measure:
    parameter, modelled = None, modelled_parameters(fit)
    if several := modelled != [_first(fit)]:
        options = {name: f"The {parameter_name(fit, name)}" for name in modelled}
        hint = "The outcome's mean, or one parameter of its distribution."
        parameter = form.one("Effect on", options, None, hint, none=OUTCOME.name(fit))
    if not has_link_scale(fit, parameter) or (several and not parameter):
        return Measure(parameter, "link" if parameter else "response")
    scales = {"response": "Own units", "link": "Link scale"}
    hint = "Effects add up, and are tested, on the link scale: log-odds, logarithms or a rating's latent value."
    return Measure(parameter, form.one("Scale", scales, None, hint))


def _layout(form: Form, fit: RegressionFit, parameter: str | None) -> layout.ChartLayout:
    names = layout.predictors(fit, parameter)
    usual = next((name for name in names if layout.is_factor(fit, name)), None)
    x = form.one("Effect of", titled(fit, names), usual, "Means for a factor, and slopes for a number.")
    others = [name for name in layout.with_few_settings(fit, layout.MOST_BY, x) if name in names]
    if not others:
        return layout.ChartLayout(x)
    by = form.given(x).one(
        "At each level of", titled(fit, others), None, "To look into an interaction.", none="Nothing"
    )
    return layout.ChartLayout(x, by)


def _means(result: Result[RegressionFit], chosen: layout.ChartLayout, measure: Measure, adjust: str) -> None:
    fit = result.fit
    options = {"adjust": adjust, "scale": measure.scale, "parameter": measure.parameter}
    found = result.get(RegressionFit.marginal_means, chosen.x, chosen.conditions, **options)
    title = f"{_subject(fit, chosen)}: {measure.name(fit)}"
    result.table(f"Marginal means of {title}", _in_units(found.means.drop(columns=["statistic", "p"]), fit, measure))
    _differences(result, found, f"Differences by {title}", adjust, measure.column(fit))
    if measure.scale == "response" and has_link_scale(fit, measure.parameter):
        typical = f"These are for a typical {fit.labels.term(fit.grouping().name)}. " if fit.problem.groupings else ""
        display.note(f"{typical}Tests are made on the link scale, and the intervals agree with them.")
    if chosen.split and not layout.interact(fit, chosen.x, chosen.split, parameter=measure.parameter):
        _no_interaction(fit, chosen, "effect")


def _slopes(result: Result[RegressionFit], chosen: layout.ChartLayout, parameter: str, adjust: str) -> None:
    fit = result.fit
    varies = bool(chosen.split and layout.interact(fit, chosen.x, chosen.split, parameter=parameter))
    shown = chosen if varies else layout.ChartLayout(chosen.x)
    found = result.get(RegressionFit.simple_slopes, shown.x, shown.conditions, adjust=adjust, parameter=parameter)
    title = f"{_subject(fit, shown)}: {Measure(parameter, 'link').axis(fit)} per {fit.labels.unit(chosen.x) or 'unit'}"
    result.table(f"Slope of {title}", found.means)
    _differences(result, found, f"Differences in the slope of {title}", adjust, "")
    if layout.is_curved(fit, chosen.x):
        display.note(f"The model is curved along {fit.labels.column(chosen.x)}. This is the slope at its mean.")
    if chosen.split and not varies:
        _no_interaction(fit, chosen, "slope")


def _differences(result: Result[RegressionFit], found: Comparison, title: str, adjust: str, column: str) -> None:
    if len(found.contrasts):
        table = kinds.typed(directed(found.contrasts), estimate=kinds.ESTIMATE.headed("Difference").of(column))
        adjusted = f" ({adjust.capitalize()}-adjusted)" if adjust != "none" and len(table) > 1 else ""
        result.table(f"{title}{adjusted}", table)


def _own_contrast(form: Form, result: Result[RegressionFit], chosen: layout.ChartLayout, parameter: str | None) -> None:
    fit, form = result.fit, form.given(chosen.x)
    levels = fit.effects.grid.settings(chosen.x)
    if not 2 < len(levels) <= MOST_WEIGHTS or chosen.x not in layout.predictors(fit, parameter or _first(fit)):
        return
    if not form.switch("Your own contrast", False, "A weight for each level, such as −1, 0, 1 for a linear trend."):
        return
    shown, weights = fit.labels.ordered(chosen.x, levels), {}
    with st.container(horizontal=True):
        for place, level in enumerate(shown):
            field = form.field(f"Weight {place + 1}", place - (len(shown) - 1) / 2)
            weights[level] = field.number(f"Weight of {fit.labels.level(chosen.x, level)}", "", step=0.5) or 0.0
    given, measure = [weights[level] for level in levels], Measure(parameter, "link")
    with display.explained():
        table = result.get(RegressionFit.contrast, chosen.x, given, chosen.conditions, parameter=parameter)
        spelled = ", ".join(map(words.as_typed, weights.values()))
        title = f"Contrast ({spelled}) of {_subject(fit, chosen)}: {measure.name(fit)}"
        result.table(title, _in_units(table, fit, measure))
        if round(sum(given), DECIMALS):
            display.note(f"The weights sum to {words.number(sum(given))}, not to 0, so this is no difference.")


def _no_interaction(fit: RegressionFit, chosen: layout.ChartLayout, noun: str) -> None:
    x, by = (fit.labels.column(name) for name in (chosen.x, chosen.split or ""))
    display.sentence(
        f"The model has no interaction of {x} and {by}, so it assumes one {noun} at every level of {by}. "
        "To test whether they differ, add that interaction."
    )


def _first(fit: RegressionFit) -> str:
    return fit.family.parameters[0].name


def _subject(fit: RegressionFit, chosen: layout.ChartLayout) -> str:
    return " at each ".join(fit.labels.column(name) for name in (chosen.x, *chosen.conditions))


def _in_units(table: pd.DataFrame, fit: RegressionFit, measure: Measure) -> pd.DataFrame:
    return kinds.typed(table, estimate=kinds.ESTIMATE.of(measure.column(fit)))
