"""The pickers of a regression. They show what `suggest` chose, and decide nothing."""

import itertools
from collections.abc import Iterable, Sequence

import streamlit as st

from pages.widgets.page import Page
from pages.widgets.pickers import Field
from psycore.core.choices import Json
from psycore.mixed.engine.quadrature import MOST_POINTS
from psycore.mixed.families import FAMILIES
from psycore.models.regression.suggest.outcome import KINDS
from psycore.tables import columns
from psycore.tables.roles import FEW

KIND_TITLES = {
    "measurement": "A measurement",
    "reaction_time": "A reaction time",
    "two_answers": "Two answers",
    "rating": "A rating",
    "count": "A count",
}
DISTRIBUTIONS = {
    "gaussian": "Normal: differences in the mean",
    "student": "Student's t: resists outliers",
    "lognormal": "Lognormal: effects as ratios",
    "gamma": "Gamma: skewed, effects as ratios",
    "inverse-gaussian": "Inverse Gaussian: a longer tail",
    "ex-gaussian": "Ex-Gaussian: a bulk and a tail",
    "binomial": "Binomial",
    "beta-binomial": "Beta-binomial: extra variation",
    "ordinal": "Ordinal: steps in order",
    "poisson": "Poisson",
    "negative-binomial": "Negative binomial: extra variation",
}
MOST_FACTOR_LEVELS = 60
MOST_CROSSED = 8  # predictors whose interactions are listed

# What is guessed afresh when the choice that it rests on changes.
OF_FAMILY = ("link", "parameters", "method", "df", "quadrature_points", "errors", "cluster", "tail")
OF_KIND = ("family", "trials", "failures", "positive", *OF_FAMILY)
OF_GROUPS = ("slopes", "variances", "parameters")
OF_PREDICTORS = ("interactions", *OF_GROUPS)


def pickers(page: Page) -> None:
    if _typing(page):
        _formula(page)
        _factors(page)
        _kind(page)
    else:
        _outcome(page)
        _kind(page)
        _predictors(page)
        _groups(page)
    if page.value("numbered_within") or "numbered_within" in page.given:
        page.choice("numbered_within", resets=OF_GROUPS).several(
            "Numbered afresh in each",
            [name for name in page.roles.groups("cohort") if name != page.value("participant")],
            "Where participant 1 of one experiment, group or file is not participant 1 of another.",
        )
    with st.expander("Expert choices"):
        _estimation(page)
        _other_parameters(page)
        _coding(page)


def type_formula(page: Page, formula: str) -> None:
    """What only the pickers would choose stays as it is shown. A slow tail's formula follows the typed one."""
    spreads = {"parameters": page.value("parameters")} if page.value("parameters") and not page.value("tail") else {}
    counted = page.value("trials") or page.value("failures")  # then the formula's left says what kind it is
    kept = _shown(page, "factors") if counted else _shown(page, "factors", "kind")
    page.choose((), formula=formula, **kept, **spreads)


def _typing(page: Page) -> bool:
    def switch(on: bool) -> None:
        if on:
            type_formula(page, page.value("formula") or "")
        else:
            page.choose(["formula", *OF_PREDICTORS], **_shown(page, "outcome", "predictors"))

    field = Field(page.key("typing"), "formula" in page.given, switch)
    return field.switch("Type the formula", "In lme4's notation, such as rt ~ load * log(x) + (load | id).")


def _formula(page: Page) -> None:
    def keep(new: str) -> None:
        same_outcome = new.partition("~")[0].strip() == page.value("formula").partition("~")[0].strip()
        page.choose(() if same_outcome else ["kind", *OF_KIND], formula=new)

    Field(page.key("formula"), page.value("formula"), keep).area("Formula", "Put odd names between backticks.")


def _outcome(page: Page) -> None:
    def keep(outcome: str) -> None:
        predictors = [name for name in page.value("predictors") or () if name != outcome]
        forget = ["kind", *OF_KIND, *(OF_PREDICTORS if predictors != page.value("predictors") else ())]
        page.choose(forget, outcome=outcome, predictors=predictors)

    roles = page.roles
    few = [name for name in roles.varying() if roles.columns[name].distinct <= FEW]
    Field(page.key("outcome"), page.value("outcome"), keep).one(
        "Outcome", dict.fromkeys([*roles.numbers("outcome"), *few]).keys(), "What was measured on each trial."
    )


def _kind(page: Page) -> None:
    outcome, typed = page.value("outcome"), "formula" in page.given
    kind = page.choice("kind", resets=OF_KIND).one(
        "Kind of outcome", KIND_TITLES, "It decides the distribution, and how effects are stated."
    )
    if kind is None or outcome not in page.roles.columns:
        return
    if kind == "rating" and not page.roles.columns[outcome].numeric:
        page.choice("levels", outcome).several(
            "Order of the answers", _levels(page, outcome), "Pick all of them, from the lowest to the highest."
        )
    families = KINDS[kind]
    if kind == "two_answers" and page.roles.columns[outcome].distinct > 2:
        if not typed:
            _counted_with(page)
    elif kind == "two_answers" and not (page.value("trials") or page.value("failures")):
        families = families[:1]  # single answers cannot vary more than chance
        order = _levels(page, outcome)
        Field(page.key("positive"), order[-1], lambda level: page.choose(positive=level)).one(
            "Which response counts?", order, "The model is of the chance of this one."
        )
    if len(families) > 1:
        Field(page.key("family"), page.value("family"), lambda new: page.choose(OF_FAMILY, kind=kind, family=new)).one(
            "Distribution", {name: DISTRIBUTIONS[name] for name in families}, "How single trials scatter."
        )
    if kind == "reaction_time":

        def keep(on: bool) -> None:
            page.choose(["family", *OF_FAMILY], kind=kind, tail=on)

        Field(page.key("tail"), page.value("tail"), keep).switch(
            "Bulk or tail?",
            "An ex-Gaussian model asks whether an effect shifts all responses (μ) or lengthens the slow ones (τ).",
        )


def _counted_with(page: Page) -> None:
    page.choice("trials", resets=["family", "failures"]).one(
        "Out of", page.roles.numeric, "The number of trials, where each row counts several.", none="Not in the table"
    )
    if not page.value("trials"):
        page.choice("failures", resets=["family", "trials"]).one(
            "Count of the other answer", page.roles.numeric, "Such as misses beside hits.", none="None"
        )


def _predictors(page: Page) -> None:
    names = _pinned(page, "predictors", OF_PREDICTORS).several(
        "Predictors", page.roles.predictors([page.value("outcome")]), "What the outcome may depend on."
    )
    _factors(page)
    crossed = [term for size in (2, 3, 4) for term in itertools.combinations(names[:MOST_CROSSED], size)]
    if crossed:
        _pinned(page, "interactions", OF_GROUPS).several(
            "Interactions", _titled(crossed), "Where one effect depends on another."
        )


def _factors(page: Page) -> None:
    known = [page.roles.columns[name] for name in page.value("predictors") or () if name in page.roles.columns]
    few = [column.name for column in known if column.numeric and column.distinct <= MOST_FACTOR_LEVELS]
    if few or page.value("factors"):
        _pinned(page, "factors", OF_GROUPS).several(
            "Treat as factors", few, "Give each value its own mean, not one slope."
        )


def _groups(page: Page) -> None:
    predictors = page.value("predictors") or []
    taken = [page.value("outcome"), *predictors]
    participant = _pinned(page, "participant", ("numbered_within", "errors", "cluster", *OF_GROUPS)).one(
        "Participant",
        page.roles.groups("participant", taken),
        "Who gave each trial. Without one, this is ordinary regression.",
        none="None",
    )
    _pinned(page, "items", OF_GROUPS).several(
        "Items", page.roles.groups("item", [*taken, participant]), "What else was sampled, such as words or pictures."
    )
    terms = [*((name,) for name in predictors), *map(tuple, page.value("interactions") or ())]
    for group, slopes in _advised(page).get("slopes", {}).items() if terms else ():

        def keep(new: object, group: str = group) -> None:
            chosen = {**page.given.get("slopes", {}), group: new}
            page.choose(["parameters"], **_shown(page, "outcome", "predictors"), slopes=chosen)

        Field(page.key(f"slopes.{group}"), slopes, keep).several(
            f"Random slopes by {group}", _titled(terms), "Effects that may differ between them."
        )
    if between := page.value("between"):
        _pinned(page, "variances", ["parameters"]).several(
            "A variance for each group of", between, "For groups whose members differ more than the others' do."
        )


def _estimation(page: Page) -> None:
    family, mixed = FAMILIES.get(page.value("family")), "|" in (page.value("formula") or "")
    if family is None:
        return
    if len(family.links) > 1:
        Field(page.key("link"), page.value("link") or family.links[0], lambda link: page.choose(link=link)).one(
            "Link", family.links, "The scale on which effects add up. Probit coefficients are in units of d′."
        )
    exact = family.name == "gaussian" and not page.value("parameters")
    degrees = {"satterthwaite": "Satterthwaite", "kenward-roger": "Kenward–Roger", "asymptotic": "None: z and χ²"}
    if not (exact and page.value("method") == "reml"):
        del degrees["kenward-roger"]
    if mixed and exact:
        page.choice("method", resets=["df"]).one(
            "Estimation", {"reml": "REML", "ml": "Maximum likelihood"}, "REML's variances are less biased."
        )
    if mixed or not exact:
        page.choice("df").one("Degrees of freedom", degrees, "Without them, small samples give false positives.")
    if mixed and not exact:
        page.choice("quadrature_points").number(
            "Quadrature points",
            "Empty: as many as accuracy needs. 1: Laplace's method.",
            min_value=1,
            max_value=MOST_POINTS,
        )
    if (exact or not family.others) and not mixed:
        errors = page.choice("errors", resets=["cluster"]).one(
            "Standard errors",
            {"model": "Usual", "robust": "Robust (HC3)", "clustered": "Clustered"},
            "For unequal variances, counts that vary more than chance, or trials that go together.",
        )
        if errors == "clustered":
            page.choice("cluster").one("Cluster", page.roles.groups("participant"), "Usually the participant.")


def _other_parameters(page: Page) -> None:
    family = FAMILIES.get(page.value("family"))
    for parameter in family.others if family else ():
        page.choice("parameters", parameter.name).text(
            f"Formula for the {parameter.meaning} ({parameter.name})",
            "What it depends on, such as cond + (1 | id). Empty: it is one constant.",
        )


def _coding(page: Page) -> None:
    page.choice("contrasts").one(
        "Coding of factors",
        {"treatment": "Against a reference level", "sum": "Against the mean (sum)"},
        "It changes the coefficients, not the tests of terms.",
    )
    for name in _advised(page).get("predictors", ()):
        if name in page.value("factors") or not page.roles.columns[name].numeric:

            def keep(level: str, name: str = name) -> None:
                page.choose(reference={**page.given.get("reference", {}), name: level})

            order = _levels(page, name)
            Field(page.key(f"reference.{name}"), order[0], keep).one(
                f"Reference level of {name}", order, "Treatment coding compares the other levels with it."
            )


def _pinned(page: Page, key: str, resets: Iterable[str]) -> Field:
    """A choice that also keeps the outcome and the predictors as they are shown, so that no guess shifts under it."""

    def keep(new: object) -> None:
        page.choose(resets, **{**_shown(page, "outcome", "predictors"), key: new})

    return Field(page.key(key), page.value(key), keep)


def _advised(page: Page) -> Json:
    """What applies, as opposed to what was given."""
    return page.advice.choices | page.advice.roles


def _shown(page: Page, *keys: str) -> dict[str, object]:
    return {key: page.advice.roles[key] for key in keys if key in page.advice.roles}


def _levels(page: Page, name: str) -> list[str]:
    return page.once(columns.level_labels, name, _advised(page).get("levels", {}).get(name, ()))


def _titled(terms: Sequence[tuple[str, ...]]) -> dict[tuple[str, ...], str]:
    return {term: " × ".join(term) for term in terms}
