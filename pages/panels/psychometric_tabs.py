"""What the page of psychometric curves shows of a fit."""

import streamlit as st

from pages.panels.power import power_tab
from pages.widgets import display
from pages.widgets.page import Page, Result, Tab
from pages.widgets.paging import pick_page
from psycore.models.psychometric import figures, quantities, report, shapes
from psycore.models.psychometric.findings import plain_sentence, reported
from psycore.models.psychometric.group import figures as group_figures
from psycore.models.psychometric.marks import marks
from psycore.models.psychometric.methods import own_method
from psycore.models.psychometric.observers import doubts_about
from psycore.models.psychometric.result import PsychometricFit
from psycore.models.psychometric.screening import REASONS
from psycore.models.psychometric.spec import Who
from psycore.present import words

MOST_MARKS = 6  # with buttons of their own
MOST_UNASKED = 100  # curves that are fitted one by one without being asked for: about a second's work
PROPORTION = {"min_value": 0.001, "max_value": 0.999, "step": 0.05}


def marked(page: Page, result: Result[PsychometricFit]) -> None:
    """Who is out, or flipped, and who perhaps should be."""
    fit, names = result.fit, result.fit.names
    found = marks(fit.experiment)
    out = fit.group_curve and not fit.spec.include_marked

    def button(label: str, choice: str, people: list[Who], place: object) -> None:
        now = [*getattr(fit.spec, choice), *people]
        st.button(label, "once." + page.key(f"{choice}.{place}"), on_click=page.choose, kwargs={choice: now})

    for mark in found[:MOST_MARKS]:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            fate = "Not in the group result" if out else "Marked"
            display.sentence(f"⚠ {fate}: {names.who(mark.who)}, whose {REASONS[mark.reason]}.")
            if mark.reason == "reversed":
                button("Flip the responses", "flip", [mark.who], mark.who)
            button("Leave out", "leave_out", [mark.who], mark.who)
    if len(found) > MOST_MARKS:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            display.sentence(f"⚠ And {names.listing((names.who(mark.who) for mark in found[MOST_MARKS:]), 20)}.")
            if reversed_keys := [mark.who for mark in found if mark.reason == "reversed"]:
                button(f"Flip all {len(reversed_keys)} who are reversed", "flip", reversed_keys, "all")
            button(f"Leave out all {len(found)}", "leave_out", [mark.who for mark in found], "all")
    for choice, done, undo in (("leave_out", "Left out", "Bring back"), ("flip", "Flipped", "Flip back")):
        if people := getattr(fit.spec, choice):
            with st.container(horizontal=True, vertical_alignment="center"):
                display.sentence(f"{done}: {names.listing(map(names.who, people), 20)}.")
                st.button(undo, "once." + page.key(f"{choice}.undo"), on_click=page.choose, args=([choice],))


def main_chart(page: Page, result: Result[PsychometricFit]) -> None:
    fit = result.fit
    if fit.group_curve and not fit.converged:
        return
    result.chart("Psychometric curves", result.get(group_figures.main), main=True)
    if fit.has_group and fit.experiment.has_group and len(fit.experiment.tallies) <= MOST_UNASKED:
        display.note(plain_sentence(result.get(PsychometricFit.plain_test), fit.names))


def tabs(fit: PsychometricFit) -> dict[str, Tab[PsychometricFit]]:
    group = {"Group": group_tab} if fit.has_group and fit.experiment.has_group and fit.converged else {}
    power = {"Power": power_tab} if fit.group_curve and fit.converged else {}
    every = {"Tables": tables_tab, **group, "Observers": observers_tab, "Diagnostics": diagnostics, "Compare": compare}
    return {**every, **power}


def tables_tab(page: Page, result: Result[PsychometricFit]) -> None:
    for title, table in result.get(report.main_tables).items():
        result.table(title, table)
    with st.expander("What the estimates mean"):
        meanings = map(quantities.DEFINITIONS.__getitem__, quantities.names(result.fit.spec))
        st.markdown("\n".join(f"- **{title}**: {meaning}" for title, meaning in meanings))


def group_tab(page: Page, result: Result[PsychometricFit]) -> None:
    fit, view = result.fit, page.view.given(result.fit.spec.headline)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {name: quantities.TITLES[name] for name in quantities.names(fit.spec)}
        name = view.one("Group result for", titles, fit.spec.headline, "Any estimate of the curve.")
        proportion = None
        if name == "threshold" and fit.group_curve:
            proportion = view.number("At proportion", None, "Any that the curve reaches.", **PROPORTION)
    group = result.get(PsychometricFit.group, name, proportion=proportion)
    names = fit.names.at(proportion)
    for title, table in report.group_tables(group, names).items():
        result.table(title, table)
    if proportion:
        return
    plain = result.get(PsychometricFit.plain_test, name)
    result.table(report.plain_caption(name, names), plain.table)
    if any(effect.obstacle for effect in plain.effects):
        display.note(plain_sentence(plain, names))
    left, right = st.columns([3, 2])
    with left:
        result.chart(f"Forest plot of the {names.estimate(name)}", group_figures.forest(fit, group))
    with right:
        conditions = {place: names.condition(key) or "all trials" for place, key in enumerate(group.keys)}
        place = 0
        if len(conditions) > 1:
            place = view.one("Shrinkage in", conditions, 0, "Uncertain estimates are drawn towards the group's.")
        chart = group_figures.shrinkage(fit, group, place)
        result.chart(f"Shrinkage of the {names.estimate(name)} in {conditions[place]}", chart)


def observers_tab(page: Page, result: Result[PsychometricFit]) -> None:
    fit = result.fit
    shown = pick_page(page.view, len(figures.panel_groups(fit)))
    result.chart("Each observer" + (f", page {shown + 1}" if shown else ""), result.get(figures.observers, shown))
    if fit.group_curve:
        display.note(
            f"Each of these is fitted alone, by {own_method(fit.spec)}. The group curve does not rest on them."
        )
        display.cautions(doubts_about(fit.members, fit.spec, fit.names))
    if fit.has_group:
        result.table(report.OWN_CURVES, result.get(report.own_curves))
    if page.view.switch(
        "Every estimate", False, f"Besides the {words.listing(map(fit.names.estimate, reported(fit)))}."
    ):
        result.table("Every estimate, with its 95% interval", report.titled(result.get(PsychometricFit.intervals)))
    if fit.spec.form == "sigmoid" and (
        proportion := page.view.number("Another threshold, at proportion", None, "Any that they reach.", **PROPORTION)
    ):
        result.table(f"Each curve's {100 * proportion:g}% threshold", result.get(PsychometricFit.threshold, proportion))


def diagnostics(page: Page, result: Result[PsychometricFit]) -> None:
    fit = result.fit
    result.table("Goodness of fit", result.get(PsychometricFit.goodness_of_fit))
    display.note(
        "A small p says that the curve misses the data, a dispersion well above 1 that the observer was "
        "unsteady, and a small drift p that responses changed over the rows' order."
    )
    index, name = _one_curve(page, fit)
    if fit.members[index].estimated:
        result.chart(f"Residuals of {name}", result.get(figures.residuals, index))
        if fit.spec.method == "bayes":
            result.chart(f"Prior and posterior of {name}", result.get(figures.prior_and_posterior, index))


def compare(page: Page, result: Result[PsychometricFit]) -> None:
    spec = result.fit.spec
    kinds: dict[str, Tab[PsychometricFit]] = {"Bell and windows": _sigmoids}
    if spec.form == "sigmoid":
        kinds = {"Line, Gaussian, Weibull, polynomial": _lines_and_curves, "Sigmoids": _sigmoids}
    if spec.conditions:
        kinds["Conditions"] = _conditions
    help = "Shapes of curve, or each observer's conditions."
    kinds[page.view.given(list(kinds)).segments("What to compare", list(kinds), next(iter(kinds)), help)](page, result)


def _lines_and_curves(page: Page, result: Result[PsychometricFit]) -> None:
    fit = result.fit
    with st.container(horizontal=True, vertical_alignment="bottom"):
        index, name = _one_curve(page, fit)
        counts = fit.experiment.tallies[index]
        degree = page.view.number(
            "Degree of the polynomial",
            shapes.testable_degree(counts),
            "To be cross-validated, it needs twice as many levels as it has coefficients.",
            min_value=1,
            max_value=shapes.HIGHEST_DEGREE,
        )
        bounded = page.view.switch("Bound guess and lapse", True, "Unbounded, the Weibull may leave [0, 1].")
    if len(counts.x) < 2:
        display.note(f"There are too few levels for {name}.")
        return
    found = result.memo.get(
        ("shapes", index, degree, bounded), lambda: shapes.fit_shapes([counts], fit.spec, degree, bounded)
    )
    table = found.table(())
    display.sentence(f"For {name}: {shapes.verdict(counts, table, degree)}")
    result.chart(f"Four shapes for {name}", figures.shapes(fit, found))
    limits = f"guess up to {fit.spec.max_guess:g} and lapse up to {fit.spec.max_lapse:g}" if bounded else "unbounded"
    result.table(f"Shapes for {name}, by least squares (Weibull: {limits})", table)


def _sigmoids(page: Page, result: Result[PsychometricFit]) -> None:
    count = len(result.fit.members)
    summed = f", summed over all {count:,} curves" if count > 1 else ""
    result.table(f"Shapes by maximum likelihood{summed}", result.get(PsychometricFit.compare_sigmoids))
    display.note(
        "Lower is better, and an AIC within 2 of the best is as good. For the held-out deviance each curve is fitted "
        "to a random half of its trials and scored on the other half, both ways round."
    )


def _conditions(page: Page, result: Result[PsychometricFit]) -> None:
    shared = page.view.several(
        "Common to the conditions",
        {"lapse": "Lapse rate", "guess": "Guess rate", "slope": "Slope"},
        ["lapse"],
        "Held equal in both models of each test.",
    )
    result.table("Differences between conditions (b − a)", report.titled(result.get(PsychometricFit.differences)))
    tests = result.get(PsychometricFit.test_conditions, shared)
    result.table(f"Likelihood-ratio tests, sharing {words.listing(shared) or 'nothing'}", tests)


def _one_curve(page: Page, fit: PsychometricFit) -> tuple[int, str]:
    names = dict(enumerate(map(fit.names.curve, fit.experiment.tallies)))
    index = page.view.given(names).one("Curve", names, 0, "The one that is shown below.") if len(names) > 1 else 0
    return index, names[index]
