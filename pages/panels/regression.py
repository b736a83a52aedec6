"""The choices of a regression."""

import itertools
from typing import Any

import streamlit as st

from pages.widgets import display
from pages.widgets.model import Page, offered
from psycore.core.choices import Levels
from psycore.formula.terms import read_formula
from psycore.models.regression.spec import RegressionSpec
from psycore.models.regression.suggest import Picks, formula_for, identifiable_slopes, picks_of
from psycore.present import words
from psycore.tables import columns

FAMILIES = {
    "gaussian": "A measurement (Gaussian)",
    "binomial": "Two answers (binomial)",
    "poisson": "A count (Poisson)",
}


def choose(page: Page) -> RegressionSpec:
    form, roles = page.form, page.roles
    start: RegressionSpec = page.start or RegressionSpec(formula="")
    picks = picks_of(start.formula) if page.start else _guess(page)
    if form.switch("Type the formula", picks is None, "In lme4's notation, such as rt ~ load * log(x) + (load | id)."):
        shown = st.session_state.get(form.key("picked"), start.formula)
        formula = st.text_area(
            "Formula",
            shown,
            key=form.given(shown).key("formula"),
            persist_state="session",
            help="Put odd names between backticks.",
        )
        parsed = read_formula(formula)
        names = [name for name in parsed.predictors if name in roles.columns]
        levels = _factors(page, names, start)
        two_answers = len(parsed.outcome) == 2 or parsed.columns[0] in roles.two_valued()
    else:
        formula, levels = _picked(page, picks or _guess(page), start)
        st.session_state[form.key("picked")] = formula
        parsed = read_formula(formula)
        names = list(parsed.predictors)
        two_answers = parsed.columns[0] in roles.two_valued()
    same_outcome = bool(page.start) and start.parsed.outcome == parsed.outcome
    default = start.family if same_outcome else "binomial" if two_answers else "gaussian"
    family = form.given(parsed.outcome).one(
        "Kind of outcome", FAMILIES, default, "An outcome with two values calls for the binomial model."
    )
    if family == "binomial" and len(parsed.outcome) == 1 and two_answers:
        levels |= _order(
            page,
            parsed.columns[0],
            start,
            "Which response counts?",
            "The model is of the chance of this one.",
            last=True,
        )
    with st.expander("Expert choices"):
        chosen = _expert(page, family, bool(parsed.random), start)
        for name in names:
            if name in levels or not roles.columns[name].numeric:
                levels |= _order(
                    page,
                    name,
                    start,
                    f"Reference level of {name}",
                    "Treatment coding compares the other levels with it.",
                )
    return RegressionSpec(formula=formula, family=family, levels=levels, **chosen)


def _guess(page: Page) -> Picks:
    roles = page.roles
    participant = roles.participant
    outcome = next(iter(offered(roles.numbers("outcome", [participant]), *roles.two_valued())), "")
    predictor = roles.guess("stimulus", roles.numbers("stimulus", [outcome, participant])) or next(
        iter(roles.conditions([outcome, participant, "file"]) or roles.numbers("stimulus", [outcome, participant])),
        None,
    )
    return Picks(outcome, ((predictor,),) * bool(predictor), dict.fromkeys(filter(None, [participant]), ()))  # type: ignore[arg-type]


def _picked(page: Page, picks: Picks, start: RegressionSpec) -> tuple[str, Levels]:
    form, roles = page.form, page.roles
    known = [term[0] for term in picks.terms if len(term) == 1]
    outcome = form.one(
        "Outcome",
        offered(roles.numbers("outcome"), *roles.two_valued(), picks.outcome or None),
        picks.outcome,
        "What was measured on each trial.",
    )
    names = form.several(
        "Predictors",
        [name for name in offered(roles.predictors(), *known) if name != outcome],
        known,
        "What the outcome may depend on.",
    )
    columns.select(roles.data, [outcome, *names])
    levels = _factors(page, list(names), start)
    reopened = bool(page.start) and list(names) == known
    # By default factors interact with each other and with one number, as in an ANOVA.
    crossed = [term for size in (2, 3, 4) for term in itertools.combinations(names[:8], size)]
    usual = [
        term
        for term in crossed
        if len(names) <= 3 and sum(roles.columns[name].numeric and name not in levels for name in term) <= 1
    ]
    saved = [term for term in picks.terms if len(term) > 1] * reopened
    interactions = (
        form.given(names, levels).several(
            "Interactions",
            _titled([*crossed, *saved]),
            saved if reopened else usual,
            "Where one effect depends on another.",
        )
        if crossed
        else ()
    )
    terms = (*((name,) for name in names), *sorted(interactions, key=len))

    slopes: dict[str, tuple[tuple[str, ...], ...]] = {}
    defaults = [*picks.slopes, None, None]
    for label, help, default in zip(
        ("Participant", "Item"),
        (
            "Who gave each trial. Without one, this is ordinary regression.",
            "A second grouping, such as words or pictures.",
        ),
        defaults,
        strict=False,
    ):
        options = [
            name for name in offered(roles.groups(label.lower()), default) if name not in (outcome, *names, *slopes)
        ]
        if (group := form.one(label, options, default, help, none="None")) is None:
            break
        safe = page.once(identifiable_slopes, terms, group, levels)
        same = reopened and set(terms) == set(picks.terms) and group in picks.slopes
        chosen = (
            form.given(terms, group, levels, safe).several(
                f"Random slopes by {group}",
                _titled(terms),
                picks.slopes[group] if same else safe,
                "Effects that may differ between them.",
            )
            if terms
            else ()
        )
        slopes[group] = tuple(term for term in terms if term in chosen)
        if left_out := [":".join(term) for term in safe if term not in chosen]:
            display.note(
                f"{words.listing(left_out)} could have a random slope too. Without one, false positives are likelier."
            )
    return page.once(formula_for, Picks(outcome, terms, slopes), levels), levels


def _factors(page: Page, names: list[str], start: RegressionSpec) -> Levels:
    few = [
        name
        for name in names
        if page.roles.columns[name].numeric and (page.roles.columns[name].distinct <= 60 or name in start.levels)
    ]
    marked = (
        page.form.several("Treat as factors", few, start.levels, "Give each value its own mean, not one slope.")
        if few
        else ()
    )
    return dict.fromkeys(marked, ())


def _order(page: Page, name: str, start: RegressionSpec, label: str, help: str, last: bool = False) -> Levels:
    order = page.once(columns.level_labels, name, start.levels.get(name, ()))
    usual = order[-1 if last else 0]
    chosen = page.form.given(order).one(label, order, usual, help)
    rest = [level for level in order if level != chosen]
    if chosen == usual:
        return {name: start.levels[name]} if start.levels.get(name) else {}
    return {name: (*rest, chosen) if last else (chosen, *rest)}


def _expert(page: Page, family: str, mixed: bool, start: RegressionSpec) -> dict[str, Any]:
    form, chosen = page.form, {}
    if family == "binomial":
        chosen["link"] = form.one("Link", ["logit", "probit"], start.link, "Probit coefficients are in units of d′.")
    elif family == "gaussian" and mixed:
        chosen["method"] = form.one(
            "Estimation",
            {"reml": "REML", "ml": "Maximum likelihood"},
            start.method,
            "REML's variances are less biased.",
        )
        if chosen["method"] == "reml":
            chosen["df"] = form.one(
                "Degrees of freedom",
                {"satterthwaite": "Satterthwaite", "kenward-roger": "Kenward–Roger"},
                start.df,
                "Kenward–Roger also adjusts the errors, for small samples.",
            )
    elif family == "gaussian":
        chosen["errors"] = form.one(
            "Standard errors",
            {"model": "Usual", "robust": "Robust (HC3)", "clustered": "Clustered"},
            start.errors,
            "For unequal variances, or trials that go together.",
        )
        if chosen["errors"] == "clustered":
            chosen["cluster"] = form.one(
                "Cluster",
                offered(page.roles.groups("participant"), start.cluster),
                start.cluster,
                "Usually the participant.",
            )
    chosen["contrasts"] = form.one(
        "Coding of factors",
        {"treatment": "Against a reference level", "sum": "Against the mean (sum)"},
        start.contrasts,
        "It changes the coefficients, not the tests of terms.",
    )
    return chosen


def _titled(terms: Any) -> dict[tuple[str, ...], str]:
    return {term: " × ".join(term) for term in terms}
