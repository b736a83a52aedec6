"""The Robustness tab of every model's page."""

import streamlit as st

from pages.widgets import display
from pages.widgets.exhibits import Shown
from pages.widgets.page import F, Page, Result
from pages.widgets.pickers import Form
from psycore.models.common.forks import Fork
from psycore.present.phrases import capital
from psycore.project.robustness import check
from psycore.project.robustness.plan import Garden
from psycore.project.robustness.refit import Known
from psycore.project.robustness.result import Variants, WithoutEach, shaky

ACROSS = 2  # pickers in a row


def robustness_tab(page: Page, result: Result[F]) -> None:
    garden = result.memo.get("garden", lambda: Garden(result.study))
    known: Known = result.memo.get("refitted", dict)
    titles = {about: capital(target.title) for about, target in garden.targets.items()}
    target = garden.target(page.view.one("Finding", titles, next(iter(titles)), "The claim that is checked."))
    forks = garden.forks(target)
    with st.expander("Choices that are varied"):
        vary = _options(page.view, [fork for fork in forks if fork.options[1:] or fork.typed])
        leave_out = page.view.switch("Leave out each participant in turn", True, "It takes a fit for each of them.")

    variants, *others = result.memo.get(
        ("variants", target.about, vary), lambda: check.variants(garden, target, vary, known)
    )
    display.answer(variants.sentence)
    display.cautions(shaky(others))
    parts = _variants(variants) if variants.choices else []
    if reason := check.why_nobody_is_left_out(garden):
        display.note(reason)
    elif leave_out:
        parts += _left_out(result.memo.get(("left out", target.about), lambda: check.left_out(garden, target, known)))
    if parts:
        # One button for all, so that the curve never goes into a report without the list of its variants.
        result.offer("robustness", *parts, help="The sentences, the charts and the list of every variant.")


def _options(form: Form, forks: list[Fork]) -> dict[str, list[str]]:
    vary = {}
    for place_in_list, fork in enumerate(forks):
        if place_in_list % ACROSS == 0:
            row = st.columns(ACROSS)
        own, *others = fork.options
        with row[place_in_list % ACROSS]:
            chosen = form.given([option.name for option in fork.options]).several(
                fork.title,
                [option.name for option in others],
                [option.name for option in others if option.usual],
                fork.help,
                accept_new_options=bool(fork.typed),
                placeholder="Not varied",
            )
            display.note(f"Yours, which is always included: {own.name}.")
        vary[fork.key] = list(chosen)
    return vary


def _variants(found: Variants) -> list[Shown]:
    of, figure, table = found.target.title, found.figure(), found.table
    display.note(
        f"{found.details} The variants share their data, so they are no replications. "
        "Report the analysis that you planned, with this check beside it."
    )
    display.chart("Specification curve", figure)
    with st.expander(f"Every variant ({len(table):,})"):
        display.table_body(table)
    return [
        Shown(f"Specification curve of {of}", figure, f"{found.sentence} {found.details} Bars are 95% intervals."),
        Shown(f"Every variant of {of}", table),
    ]


def _left_out(found: WithoutEach) -> list[Shown]:
    title, figure = f"Leaving out each {found.noun}", found.figure()
    display.subtitle(title)
    display.sentence(found.sentence)
    display.chart(title, figure)
    with st.expander(f"Without each {found.noun} ({len(found.people):,})"):
        display.table_body(found.table)
    return [Shown(f"{title}, for {found.target.title}", figure, f"{found.sentence} {found.details}")]
