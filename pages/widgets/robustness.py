"""The Robustness tab of every model's page."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.session import place
from pages.widgets import display
from pages.widgets.exhibits import ADD, ADDED, ICONS, UPDATE
from pages.widgets.page import Page, Result
from pages.widgets.pickers import Form
from psycore.models.common.forks import Fork
from psycore.present.phrases import capital
from psycore.project import edits, snapshots
from psycore.project.items import Exhibit
from psycore.project.robustness import check
from psycore.project.robustness.plan import Garden
from psycore.project.robustness.refit import Known
from psycore.project.robustness.result import Variants, WithoutEach, shaky
from psycore.project.value import Item, Project, Snapshot, digest_of

TAB = "Robustness"
ACROSS = 2  # pickers in a row
Parts = dict[str, tuple[str, Exhibit]]  # by title, the caption and the content


def robustness_tab(page: Page, result: Result[Any]) -> None:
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
    parts = _variants(variants) if variants.choices else {}
    if reason := check.why_nobody_is_left_out(garden):
        display.note(reason)
    elif leave_out:
        parts |= _left_out(result.memo.get(("left out", target.about), lambda: check.left_out(garden, target, known)))
    if parts:
        _add_together(page, parts)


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


def _variants(found: Variants) -> Parts:
    of, figure, table = found.target.title, found.figure(), found.table
    display.note(
        f"{found.details} The variants share their data, so they are no replications. "
        "Report the analysis that you planned, with this check beside it."
    )
    display.chart("Specification curve", figure)
    with st.expander(f"Every variant ({len(table):,})"):
        display.table_body(table)
    return {
        f"Specification curve of {of}": (f"{found.sentence} {found.details} Bars are 95% intervals.", figure),
        f"Every variant of {of}": ("", table),
    }


def _left_out(found: WithoutEach) -> Parts:
    title, figure = f"Leaving out each {found.noun}", found.figure()
    display.subtitle(title)
    display.sentence(found.sentence)
    display.chart(title, figure)
    with st.expander(f"Without each {found.noun} ({len(found.people):,})"):
        display.table_body(found.table)
    return {f"{title}, for {found.target.title}": (f"{found.sentence} {found.details}", figure)}


def _add_together(page: Page, parts: Parts) -> None:
    """One button for all, so that the curve never goes into a report without the list of its variants."""
    space, analysis = page.space, page.analysis
    frozen = {title: snapshots.frozen(content) for title, (_, content) in parts.items()}
    taken = partial(Snapshot, basis=space.basis(analysis), page=place.recall("page"), tab=TAB, view=analysis.view)
    items = [
        Item(
            kind="table" if isinstance(content, pd.DataFrame) else "figure",
            analysis=analysis.id,
            title=title,
            caption=caption and f"{title}. {caption.strip()}",
            snapshot=taken(sha256=digest_of(frozen[title])),
        )
        for title, (caption, content) in parts.items()
    ]
    held = {item.title: item for item in space.project.items if item.analysis == analysis.id and item.title in parts}

    def state(item: Item | None) -> object:
        return item and item.snapshot and (item.snapshot.sha256, item.snapshot.basis)

    def add(roles: dict[str, Any], now: Project) -> Project:
        now = edits.in_analysis(now, analysis, lambda own: edits.choose(own, {**roles, **own.given}))
        newer = {held[item.title].id: item for item in items if item.title in held}
        kept = (newer.get(item.id, item) for item in now.items)
        return now.but(items=(*kept, *(item for item in items if item.title not in held)))

    def press() -> None:
        roles, contents = dict(space.guessed_columns(analysis)), {digest_of(each): each for each in frozen.values()}
        space.change(f"{label}: robustness", lambda now: add(roles, now), contents)

    label = ADDED if all(state(held.get(item.title)) == state(item) for item in items) else UPDATE if held else ADD
    help = "The sentences, the charts and the list of every variant."
    st.button(label, "once.robustness.report", help, press, icon=ICONS[label], disabled=label == ADDED)
