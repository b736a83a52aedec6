"""Psychometric curves."""

import streamlit as st

from pages.panels.psychometric import choose
from pages.widgets import display
from pages.widgets.export import export_tab
from pages.widgets.model import Page, Result
from psycore.models.psychometric import figures, shapes
from psycore.models.psychometric.report import DEFINITIONS, TITLES, group_tables
from psycore.models.psychometric.result import PsychometricFit
from psycore.present import theme, words


def one_curve() -> int:
    names = dict(enumerate(curve.name for curve in fit.members))
    return page.form.given(names).one("Curve", names, None, "The one that is drawn below.") if len(names) > 1 else 0


def tables_tab() -> None:
    result.show_tables()
    if page.form.switch("Every estimate", False, "Width, slope, the sigmoid's own parameters and the asymptotes too."):
        result.table(
            "Every estimate, with its 95% interval",
            result.get(PsychometricFit.intervals).replace({"parameter": TITLES}),
        )
    if proportion := page.form.number(
        "Another threshold, at proportion",
        None,
        "Any proportion that the curves reach.",
        min_value=0.001,
        max_value=0.999,
        step=0.05,
    ):
        result.table(f"Threshold at {proportion:g}", result.get(PsychometricFit.threshold, proportion))
    with st.expander("What the estimates mean"):
        st.markdown(
            "\n".join(
                f"- **{title}**: {meaning}"
                for name, (title, meaning) in DEFINITIONS.items()
                if name in fit.members[0].estimates
            )
        )


def observers_tab() -> None:
    count = len(figures.panel_groups(fit))
    pages = {start // theme.MOST_PANELS: f"From panel {start + 1}" for start in range(0, count, theme.MOST_PANELS)}
    shown = page.form.one("Panels", pages, None, "They come in pages.") if len(pages) > 1 else 0
    result.chart("Each observer" + (f", page {shown + 1}" if shown else ""), result.get(figures.observers, shown))
    if not fit.has_group:
        display.note("Choose a Participant column for the group's result.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = page.form.given(fit.spec.headline).one(
            "Group result for",
            {name: TITLES[name] for name in fit.members[0].estimates},
            fit.spec.headline,
            "Observers count in step with their precision.",
        )
        marked = page.form.switch(
            "Include marked curves", False, "Also those that are flat, or outside the tested range."
        )
    group = result.get(PsychometricFit.group, name, marked)
    display.cautions(group.cautions)
    for title, table in group_tables(group).items():
        result.table(title + (", with marked curves" if marked else ""), table)
    left, right = st.columns([3, 2])
    with left:
        result.chart(f"Forest plot of the {TITLES[name]}", figures.forest(group))
    with right:
        condition = page.form.one(
            "Shrinkage in condition", group.means.index, None, "Uncertain estimates are drawn towards the mean."
        )
        result.chart(f"Shrinkage of the {TITLES[name]} in {condition}", figures.shrinkage(group, condition))


def diagnostics_tab() -> None:
    result.table("Goodness of fit", result.get(PsychometricFit.goodness_of_fit))
    display.note(
        "A small p says that the curve misses the data, a dispersion well above 1 that the observer was "
        "unsteady, and a small drift p that responses changed over the rows' order."
    )
    index = one_curve()
    curve = fit.members[index]
    if curve.estimated:
        result.chart(f"Residuals of {curve.name}", result.get(figures.residuals, index))
        if fit.spec.method == "bayes":
            result.chart(
                f"Prior and posterior of {curve.name}",
                result.memo.get(("prior", index), lambda: figures.prior_and_posterior(curve)),
            )


def conditions() -> None:
    shared = page.form.several(
        "Common to the conditions",
        {"lapse": "Lapse rate", "guess": "Guess rate", "slope": "Slope"},
        ["lapse"],
        "Held equal in both models of each test.",
    )
    result.table(
        "Differences between conditions (b − a)", result.get(PsychometricFit.differences).replace({"parameter": TITLES})
    )
    result.table(
        f"Likelihood-ratio tests, sharing {words.listing(shared) or 'nothing'}",
        result.get(PsychometricFit.test_conditions, shared),
    )


def lines_and_curves() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        index = one_curve()
        degree = page.form.number(
            "Degree of the polynomial",
            min(7, max(len(fit.members[index].counts.x) - 2, 2)),
            "It needs more levels than its degree.",
            min_value=1,
            max_value=shapes.HIGHEST_DEGREE,
        )
        bounded = page.form.switch(
            "Bound guess and lapse", True, "Unbounded, the Weibull's asymptotes may leave [0, 1]."
        )
    found = result.memo.get(
        ("shapes", degree, bounded),
        lambda: shapes.fit_shapes([curve.counts for curve in fit.members], fit.spec, degree, bounded),
    )
    table = result.memo.get(("shape table", degree, bounded), lambda: found.table(fit.spec.by))
    display.sentence(shapes.verdict(table, fit.spec, bounded))
    result.chart(f"Four shapes for {fit.members[index].name}", figures.shapes(found, index, fit.spec))
    result.table(f"Shapes by least squares, Weibull {'bounded' if bounded else 'unbounded'}", table)


def sigmoids() -> None:
    result.table("Sigmoids by maximum likelihood, over all curves", result.get(PsychometricFit.compare_sigmoids))
    display.note(
        "Lower is better. Each curve is fitted to alternate levels and scored on the rest; "
        "an AIC within 2 of the best is as good."
    )


def compare_tab() -> None:
    kinds = {"Line, Gaussian, Weibull, polynomial": lines_and_curves, "Sigmoids": sigmoids} | (
        {"Conditions": conditions} if fit.spec.conditions else {}
    )
    kinds[
        page.form.given(list(kinds)).segments(
            "What to compare", kinds.keys(), next(iter(kinds)), "Shapes of curve, or the experiment's conditions."
        )
    ]()


page = Page("psychometric", "Psychometric curves", example="surround")
with display.explained():
    with st.sidebar:
        spec = choose(page)
    result: Result[PsychometricFit] = page.fit(spec)
    fit = result.fit
    result.show_answer()
    if fit.has_group:
        display.cautions(result.get(PsychometricFit.group).cautions)
    result.chart("Psychometric curves", result.get(figures.main), main=True)
    contents = {
        "Tables": tables_tab,
        "Observers": observers_tab,
        "Diagnostics": diagnostics_tab,
        "Compare": compare_tab,
    }
    display.tabs("psychometric", contents | {"Export": lambda: export_tab(result)})
