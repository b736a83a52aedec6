"""Stating a design by its means and SDs."""

import streamlit as st

from pages.widgets import display
from pages.widgets.pickers import Form
from psycore.core.choices import Json
from psycore.planning.stated import StatedDesign, read_factors, state_design

OUTCOMES = {"gaussian": "A measurement", "binomial": "Right or wrong"}
CELLS_ACROSS = 4


def stated_design(form: Form) -> StatedDesign:
    with st.container(horizontal=True):
        text = form.area(
            "Factors", "prime: related, unrelated", "One on each line: its name, a colon, and its levels.", height=100
        )
        factors = read_factors(text)
        with st.container():
            family = form.segments("Outcome", OUTCOMES, "gaussian", "What one trial gives.")
        between = form.several(
            "Between participants", list(factors), (), "The factors in which each person has one level."
        )
    form, binomial = form.given(family), family == "binomial"
    cells = StatedDesign(factors=factors, means=(), sd=0).cells
    display.subtitle("Proportions" if binomial else "Means")
    means, columns = [], st.columns(CELLS_ACROSS)
    for place, cell in enumerate(cells.to_numpy()):
        usual = (0.8, 0.87) if binomial else (600.0, 630.0)
        with columns[place % CELLS_ACROSS]:
            label = ", ".join(cell)
            means.append(form.given("mean", *factors).number(label, usual[place >= len(cells) / 2], "In this cell."))
    spreads = _spreads(form, binomial, list(factors), len(between) < len(factors))
    return state_design(factors, means, between=between, family=family, **spreads)


def _spreads(form: Form, binomial: bool, factors: list[str], repeated: bool) -> Json:
    scale = " In log-odds." if binomial else ""
    found: Json = {}
    display.subtitle("How much they vary")
    with st.container(horizontal=True):
        help = f"Of participants' means in one cell. With noise from trials, of their true means.{scale}"
        found["sd"] = form.number("SD between participants", 0.7 if binomial else 80.0, help, min_value=0.0)
        if repeated:
            help = "Of a participant's means in two cells. The higher, the more alike people's effects."
            found["correlation"] = form.number("Correlation", 0.8, help, min_value=-1.0, max_value=1.0)
        if not binomial:
            help = "Of one trial around its participant's mean. Give it to plan the number of trials."
            found["trial_sd"] = form.number("SD between trials", 0.0, help, min_value=0.0)
        help = f"Of the means of words, faces or other items. Give it to plan their number.{scale}"
        found["item_sd"] = form.number("SD between items", 0.0, help, min_value=0.0)
    if found["item_sd"]:
        with st.container(horizontal=True):
            help = "The factors in which each item has one level, such as a word's frequency."
            found["between_items"] = form.several("Between items", factors, (), help)
            if len(found["between_items"]) < len(factors):
                help = "Of an item's means in two cells. At 1, all items have the same effects."
                found["item_correlation"] = form.number(
                    "Correlation within items", 0.8, help, min_value=-1.0, max_value=1.0
                )
    return found
