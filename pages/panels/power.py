"""The Power tab of every model that has one, and the same controls for a design without a pilot."""

from collections.abc import Callable
from typing import Protocol, TypeVar

import streamlit as st

from pages.widgets import display
from pages.widgets.exhibits import Exhibits
from pages.widgets.page import F, Page, Result
from pages.widgets.pickers import Form
from psycore.core.choices import Json
from psycore.core.errors import InputError
from psycore.planning.aims import scenarios
from psycore.planning.figure import plan_chart
from psycore.planning.power import simulate_power, smallest_effect
from psycore.planning.result import Plan, Power
from psycore.planning.scenario import Scenario
from psycore.present import words
from psycore.present.phrases import capital

T = TypeVar("T")
PEOPLE = (8, 12, 16, 20, 24, 30, 40, 50, 60, 80, 100, 150, 200)
TRIALS = (10, 20, 30, 40, 60, 80, 120, 160, 240, 400)
SIMULATIONS = (100, 200, 400, 1000, 4000, 10_000)
MOST_GROUPS = 12  # whose sizes can be set
ANY = "Type any number."


class Get(Protocol):
    def __call__(self, work: Callable[..., T], **options: object) -> T:
        """`work(pilot, **options)`, done once."""


def power_tab(page: Page, result: Result[F]) -> None:
    display.note("Plans the next study, with these data as its pilot: it is simulated and analysed many times.")
    plan_study(page.view, result.get, result)
    st.page_link("pages/plan.py", label="Plan from means and SDs, without a pilot", icon=":material/calculate:")


def plan_study(form: Form, get: Get, exhibits: Exhibits) -> None:
    offered = {f"{key} {each.aim.about}": (key, each) for key, found in get(scenarios).items() for each in found}
    if not offered:
        raise InputError("This analysis makes no test to plan for. Add a condition or a predictor.")
    titles = {name: capital(each.aim.title) for name, (_, each) in offered.items()}
    with st.container(horizontal=True):
        key, scenario = offered[form.one("Plan for", titles, next(iter(titles)), "The test that the study is for.")]
        effect = _effect(form.given(key, scenario.aim.about), scenario)
    sizes = _sizes(form, scenario)
    choices = {key: scenario.aim.about, **_method(form, scenario)}
    wants_power = effect is not None or bool(scenario.stated) or scenario.aim.equivalence
    if not scenario.quick and not _asked(form, repr([choices, sizes, effect, scenario.aim])):
        return
    plan: Plan
    if wants_power:
        plan = get(simulate_power, effect=effect, **choices, **sizes)
    else:
        plan = get(smallest_effect, **choices, **sizes)
    display.answer(plan.sentence())
    display.cautions(caution.text for caution in plan.cautions)
    aim = plan.basis.aim
    if isinstance(plan, Power):
        title = f"Power for {aim.title}, at a size of {plan.basis.amount(plan.effect, not plan.observed)}"
    else:
        title = f"Smallest detectable size of {aim.title}"
    exhibits.chart(title, plan_chart(plan))
    exhibits.table(f"{title}, from {plan.basis.simulations:,} simulations each", plan.table)
    _paragraph(form, get, plan, choices)


def _effect(form: Form, scenario: Scenario) -> float | None:
    aim = scenario.aim
    seen = f"{words.number(aim.observed)} {aim.unit}".rstrip()
    if aim.equivalence:
        empty, help = "None", "The effect that you believe to be true."
    elif scenario.stated:
        empty, help = f"As stated: {seen}", "Empty takes it from the means."
    else:
        empty = f"In the pilot: {seen}"
        help = "An observed effect is usually too large. Leave it empty to see the smallest that can be detected."
    label = "True effect" if aim.equivalence else "Smallest effect of interest"
    return form.number(label, None, f"Given as {aim.measure}. {help}", step=0.01, placeholder=empty)


def _sizes(form: Form, scenario: Scenario) -> dict[str, tuple[int | str, ...] | None]:
    dimensions, usual = scenario.dimensions, scenario.dimensions.usual
    tied = usual.items and not dimensions.repeats_items  # each trial needs an item of its own

    def counts(label: str, options: tuple[int, ...], help: str, empty: str) -> tuple[int | str, ...] | None:
        return form.several(label, options, (), f"{help} {ANY}", accept_new_options=True, placeholder=empty) or None

    with st.container(horizontal=True):
        found = {"participants": counts(f"{dimensions.noun.capitalize()}s", PEOPLE, "In all groups.", "Automatic")}
        if dimensions.has_trials:
            empty = f"{usual.trials}, or as the items need" if tied else str(usual.trials)
            found["trials"] = counts("Trials each", TRIALS, "Over all conditions.", empty)
        if usual.items:
            empty = f"{usual.items}, or as the trials need" if tied else str(usual.items)
            found["items"] = counts("Items", TRIALS, "In the whole study.", empty)
    return found


def _method(form: Form, scenario: Scenario) -> Json:
    with st.popover(
        "Groups, alpha and simulations" if scenario.group_levels else "Alpha and simulations", icon=":material/tune:"
    ):
        alpha = form.number("Alpha", 0.05, "Of the test.", min_value=1e-6, max_value=0.5, step=0.005)
        simulations = form.given(scenario.quick).one(
            "Simulations", SIMULATIONS, 1000 if scenario.quick else 200, "For each design. More are more exact."
        )
        help = "Against the other groups: 2 makes it twice as large."
        allocation = {
            level: form.number(f"Relative size of {level}", 1.0, help, min_value=0.01, step=0.5)
            for level in scenario.group_levels[:MOST_GROUPS]
        }
    return {"alpha": alpha, "simulations": simulations, "allocation": allocation}


def _asked(form: Form, choices: str) -> bool:
    """Slow simulations wait for a click, so that the sizes can be chosen first."""
    asked = st.session_state.setdefault(form.key("simulated"), set())
    if choices not in asked:
        st.button("Simulate", type="primary", on_click=asked.add, args=(choices,))
    return choices in asked


def _paragraph(form: Form, get: Get, plan: Plan, choices: Json) -> None:
    display.subtitle("For a preregistration")
    designs = {place: plan.basis.design(row) for place, row in plan.table.iterrows()}
    place = form.given(*designs.values()).one("Design", designs, plan.planned().name, "The one that you will run.")
    if isinstance(plan, Power) and not plan.basis.aim.equivalence:
        text = plan.paragraph(place, get(smallest_effect, **choices, **plan.size(place)))
    else:
        text = plan.paragraph(place)
    st.code(text, language=None, wrap_lines=True)
