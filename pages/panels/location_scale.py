"""The location–scale page: its choices, its main chart and its tabs."""

import streamlit as st

from pages.panels import location_scale_tabs
from pages.widgets import display
from pages.widgets.page import Page, Panel, Result, Tab
from pages.widgets.pickers import Field
from psycore.models.location_scale import figures
from psycore.models.location_scale.layout import spelled
from psycore.models.location_scale.report import MEANING
from psycore.models.location_scale.result import LocationScaleFit
from psycore.models.location_scale.spec import products

# What follows from the roles, and is chosen afresh when one of them changes.
TERMS = ("mean", "scale", "location_slope", "scale_slope", "item_slopes")
FAMILIES = {"gaussian": "Normal", "student": "Heavy tails"}
ERRORS = {"clustered": "Clustered", "model": "The model's"}
ROUTINE = ("singular",)  # with every slope fitted, most models are; it is noted, but it is no warning
MOST_LEVELS = 60


def pickers(page: Page) -> None:
    roles = page.roles
    outcome = page.choice("outcome", resets=["family"]).one(
        "Outcome", roles.numbers("outcome"), "What was measured on each trial."
    )
    participant = page.choice("participant", resets=["group", "numbered_within"]).one(
        "Participant", roles.groups("participant", [outcome]), "Who gave each trial: at least six of them."
    )
    options = roles.predictors([outcome, participant])
    predictors = _role(page, "predictors", "covariates").several(
        "Predictors", options, "What the spread may depend on. The mean may depend on them too."
    )
    covariates = _role(page, "covariates", "predictors").several(
        "Predictors of the mean alone",
        [name for name in options if name not in predictors],
        "What shifts the outcome, but is not expected to change its spread.",
    )
    page.choice("items", resets=["item_slopes", "errors"]).several(
        "Items",
        roles.groups("item", [outcome, participant, *predictors, *covariates]),
        "Words, pictures or other stimuli that were drawn from a larger set.",
    )
    with st.expander("Expert choices"):
        _expert(page, [*predictors, *covariates])


def _expert(page: Page, predictors: list[str]) -> None:
    page.choice("family").segments("Residuals", FAMILIES, "Heavy tails keep a few extreme trials from deciding.")
    if not page.value("items"):
        page.choice("errors").segments("Errors", ERRORS, "Clustered ones come from how much participants disagree.")
    if len(predictors) > 1:
        _role(page, "interactions", "predictors", "covariates").switch(
            "Interactions", "Whether one predictor's effect may depend on another."
        )
    _factors(page, predictors)
    differ = page.choice("scale_intercept", resets=["scale_slope"]).switch(
        "Participants differ in their spread", "The random scale intercept."
    )
    if differ:
        _slopes(page, "scale_slope", "scale", "Random scale slopes", "spread")
    _slopes(page, "location_slope", "mean", "Random location slopes", "mean")
    page.choice("numbered_within").several(
        "Numbered afresh in each",
        page.roles.conditions([page.value("outcome"), page.value("participant")]),
        "Where the same participant number stands for different people, as in several experiments.",
    )
    page.choice("quadrature_points").number(
        "Quadrature points", "Leave empty for as many as accuracy needs.", min_value=3, max_value=61
    )


def _role(page: Page, key: str, *others: str) -> Field:
    """A saved analysis holds terms, not roles. When its terms are dropped, the other roles must be written down."""
    kept = {name: page.value(name) or [] for name in others}
    shown = page.value(key)
    if key == "covariates":  # one that became a predictor is only that
        shown = [name for name in shown or () if name not in kept["predictors"]]
    return Field(page.key(key), shown, lambda new: page.choose(TERMS, **kept, **{key: new}))


def _factors(page: Page, predictors: list[str]) -> None:
    known = page.roles.columns
    numbers = [name for name in predictors if name in known and known[name].numeric]
    levels = page.value("levels") or {}
    roles = {name: page.value(name) or [] for name in ("predictors", "covariates")}

    def keep(chosen: list[str]) -> None:
        others = {name: order for name, order in levels.items() if name not in numbers}
        page.choose(TERMS, levels=others | {name: levels.get(name, []) for name in chosen}, **roles)

    Field(page.key("factors"), [name for name in numbers if name in levels], keep).several(
        "Treat as factors",
        [name for name in numbers if known[name].distinct <= MOST_LEVELS],
        "Give each value its own effect, not one slope.",
    )


def _slopes(page: Page, key: str, equation: str, label: str, noun: str) -> None:
    options = {product: spelled(product) for product in products(page.value(equation))}
    same = {tuple(sorted(product)): product for product in options}
    chosen = [same.get(tuple(sorted(product)), product) for product in products(page.value(key))]
    Field(page.key(key), chosen, lambda new: page.choose((), **{key: [list(each) for each in new] or None})).several(
        label, options, f"The predictors whose effect on the {noun} differs between participants."
    )


def main_chart(page: Page, result: Result[LocationScaleFit]) -> None:
    if name := location_scale_tabs.pick_predictor(page, result.fit, "Show the spread along"):
        result.chart(f"Spread by {name}", result.get(figures.along, "scale", name), main=True)
    else:
        result.chart("How participants differ", result.get(figures.caterpillar), main=True)
    fit = result.fit
    routine = [page.labels.quoted(caution.text) for caution in fit.cautions if caution.code in ROUTINE]
    display.note(" ".join([f"Fitted by maximum likelihood, with {fit.method}.", *routine]))
    if fit.spec.scale_slope:
        display.note(MEANING)


def tabs(_: LocationScaleFit) -> dict[str, Tab[LocationScaleFit]]:
    return location_scale_tabs.TABS


PANEL = Panel(
    model="location_scale", example="timing", pickers=pickers, chart=main_chart, tabs=tabs, shown_above=ROUTINE
)
