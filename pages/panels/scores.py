"""The page of scores: its pickers, and its main chart with the line on the mixed model."""

from collections.abc import Iterable

import streamlit as st

from pages.panels.scores_pickers import ScorePickers
from pages.panels.scores_tabs import tabs
from pages.widgets import display
from pages.widgets.page import Page, Panel, Result
from pages.widgets.pickers import Field
from psycore.models.scores import figures
from psycore.models.scores.result import ScoresFit
from psycore.models.scores.trial_level import model_of_trials, regression_roles

COMPARED_AT_ONCE = 50_000  # rows. The mixed model of more takes long enough to be asked for


def pickers(page: Page) -> None:
    roles, people = page.roles, [page.value("participant"), *(page.value("numbered_within") or ())]
    score = ScorePickers.of_the_page(page)
    score.columns(people)
    page.choice("participant", resets=["numbered_within", "items"]).one(
        "Participant", roles.groups("participant"), "Each participant gets a score in each condition.", "One row each"
    )
    used = [*people, page.value("column"), page.value("against"), (page.value("difference") or {}).get("column")]
    page.choice("by", resets=["predictors", "variances"]).several(
        "Conditions",
        roles.conditions(used),
        "The factors. Whether each is within or between participants is recognised.",
    )
    score.difference(people)
    _correlation(page, people)
    _own_contrasts(page)
    with st.expander("Expert choices"):
        _expert_choices(page, [*people, page.value("column"), *(page.value("by") or ())])


def _correlation(page: Page, people: list[str | None]) -> None:
    other = ScorePickers.of_the_other(page)
    field = Field(
        page.key("correlate"), other.values.get("column"), lambda new: page.choose(correlate=new and {"column": new})
    )
    options = dict.fromkeys([*page.roles.numbers("outcome", people), *page.roles.two_valued(people)])
    help = "A questionnaire's score, or a column to make a second score from."
    if field.one("Correlate with", options.keys(), help, none="Nothing"):
        with st.expander("The second score"):
            other.columns(people)
            other.difference(people)


def _own_contrasts(page: Page) -> None:
    """They are made in a tab, but removed here, since one that no longer applies leaves no tabs."""
    contrasts = page.value("contrasts") or []
    for contrast in contrasts:
        rest = [other for other in contrasts if other is not contrast]
        st.button(
            display.literal(f"Remove the contrast “{contrast['name']}”"),
            on_click=page.choose,
            kwargs={"contrasts": rest},
            icon=":material/close:",
            type="tertiary",
        )


def _expert_choices(page: Page, used: Iterable[str | None]) -> None:
    roles, used = page.roles, list(used)
    help = "A number with one value for each participant, such as age. It is centred."
    page.choice("covariate", resets=["variances"]).one("Covariate", roles.numbers("trait", used), help, none="None")
    page.choice("null").number("Compare the overall mean with", "Such as chance, or a slope of 1.")
    page.choice("variances").segments(
        "Variances of the groups",
        {"equal": "Equal", "unequal": "Unequal"},
        "Equal gives the usual ANOVA. Unequal gives Brown and Forsythe's, for groups of unlike size and spread.",
    )
    page.choice("ranks").switch("Rank tests", "Wilcoxon, Mann–Whitney, Friedman or Kruskal–Wallis, and Spearman's ρ.")
    help = "The smallest difference that would matter, in the score's units. It is tested by two one-sided tests."
    page.choice("bounds").number("Equivalence bound", help, min_value=0.0)
    if page.choice("bayes").switch("Bayes factors", "They can support the absence of an effect."):
        help = "1 is the default: a Cauchy prior of scale 0.707 on d, and 0.5 for the terms of an ANOVA."
        page.choice("prior_width").number("Width of their prior", help, min_value=0.05, max_value=20.0, step=0.25)
    help = "Words or pictures that were sampled. The mixed model beside the tests treats them as random."
    page.choice("items").several("Items", roles.groups("item", used), help)
    help = "If participant 1 of one experiment or group is not participant 1 of another."
    page.choice("numbered_within").several(
        "Numbered afresh in each", roles.conditions([page.value("participant")]), help
    )


def main_chart(page: Page, result: Result[ScoresFit]) -> None:
    fit = result.fit
    if fit.paired and not fit.effects:
        result.chart("Correlation", result.get(figures.correlation), main=True)
    elif fit.layout.covariate and not fit.spec.by:
        result.chart("Covariate", result.get(figures.covariate), main=True)
    else:
        place = st.container()
        axes = _axes(page, fit)
        with place:
            title = f"Scores by {', '.join(axes)}" if axes else "Scores"
            result.chart(title, result.get(figures.main, axes), main=True)


def _axes(page: Page, fit: ScoresFit) -> list[str]:
    usual = figures.default_axes(fit)
    chosen: list[str] = []
    if len(usual) < 2:
        return usual
    with st.container(horizontal=True):
        for label in ["Horizontal axis", "Colours", "Panels"][: len(usual)]:
            free = [name for name in dict.fromkeys([*usual, *fit.spec.by]) if name not in chosen]
            form, none = page.view.given(fit.spec.by, chosen), "Nothing" if chosen else None
            if not (name := form.one(label, free, free[0], "Factors that are not shown are averaged over.", none)):
                break
            chosen.append(name)
    return chosen


def mixed_model(page: Page, result: Result[ScoresFit]) -> None:
    """The line comes last, since a model with items or many slopes takes seconds."""
    fit, line = result.fit, st.container()
    if other := model_of_trials(fit):
        model, given = other
        st.button("Open the mixed model", on_click=page.space.open_model, args=(model,), kwargs=given)
    if not regression_roles(fit):
        return
    help = "Fits a mixed model to the single trials, and says whether it agrees."
    with line:
        if fit.n_obs <= COMPARED_AT_ONCE or page.view.switch("Compare with the mixed model", False, help):
            display.sentence(result.get(ScoresFit.trial_level).sentence)


PANEL = Panel(model="scores", example="flanker", pickers=pickers, chart=main_chart, below=mixed_model, tabs=tabs)
