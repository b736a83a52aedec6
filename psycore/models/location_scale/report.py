"""A location–scale model in words and tables."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from psycore.core.results import ALPHA, NO_ANSWER, NOT_FOUND, Finding, Headline, Report
from psycore.models.location_scale import findings
from psycore.models.location_scale.differences import Differences
from psycore.models.location_scale.effects import (
    Effect,
    RoundStep,
    effects,
    fitted_values,
    landmarks,
    one_step,
    step_rows,
)
from psycore.models.location_scale.estimates import Estimates, percent
from psycore.models.location_scale.layout import Part, SpreadGrouping
from psycore.models.location_scale.spec import Product
from psycore.numerics.t_tests import holm
from psycore.present import kinds, words
from psycore.present.phrases import capital

MEANING = (
    "A random scale slope says that participants differ in how their spread goes with the predictor. It is not by "
    "itself a trait, an artefact or sensor-validity score, a cause, or evidence of a mental state."
)
TESTS = {
    "model": "type III Wald tests",
    "clustered": "type III F tests with errors clustered by participant (CR2) and Satterthwaite's df",
}
MOST_CARDS = 4
MOST_PAIRED = 8  # levels whose pairs are all listed
MOST_CELLS = 200  # rows of the table of fitted values


def report(fit: Estimates, differences: Differences | None) -> Report:
    title = f"Location–scale model of {fit.labels.column(fit.spec.outcome)}"
    if not fit.converged:
        paragraph = f"{_method(fit, differences)} {NO_ANSWER}"
        return Report(
            title=title,
            findings=(NOT_FOUND,),
            answer=NO_ANSWER,
            headlines=(),
            paragraph=paragraph,
            tables=_parameters(fit),
        )
    tested = {part: effects(fit, part) for part in fit.layout.equations}
    spread, mean = ([findings.of_effect(fit, effect) for effect in tested[part]] for part in ("scale", "mean"))
    typical = findings.typical_spread(fit)
    differ = [findings.of_differences(fit, differences)] if differences else []
    main, *others = (said.finding for said in [*spread, typical])
    found = (main, *differ, *others, *(said.finding for said in mean))

    in_turn = [*(said.finding for said in [*spread, typical]), *differ, *(said.finding for said in mean)]
    # The answer leaves out no effect on the spread for which there is evidence.
    clear = [said.finding for said in spread[1:] if said.finding.p < ALPHA]
    tables = {
        "Tests": _tests(fit, [*tested["scale"], *tested["mean"]]),
        f"Changes in the {findings.noun(fit, 'scale')} (%)": _changes(fit, tested["scale"]),
        "A typical participant": _fitted(fit),
    }
    return Report(
        title=title,
        findings=found,
        answer=_sentences([main, *clear, *differ]),
        headlines=_cards(spread, typical, mean),
        paragraph=f"{_method(fit, differences)} {_sentences(in_turn)}",
        tables={name: table for name, table in (tables | _parameters(fit)).items() if len(table)},
    )


def _sentences(found: Sequence[Finding]) -> str:
    return " ".join(finding.sentence for finding in found)


def _cards(spread: list[findings.Said], typical: findings.Said, mean: list[findings.Said]) -> tuple[Headline, ...]:
    """A finding's cards are shown all together or not at all."""
    cards: list[Headline] = []
    for said in [*spread, typical, *mean]:
        if len(cards) + len(said.cards) <= MOST_CARDS:
            cards += said.cards
    return tuple(cards)


def _method(fit: Estimates, differences: Differences | None) -> str:
    spec, labels, layout = fit.spec, fit.labels, fit.layout
    groups = [f"{len(layout.people.labels):,} participants"]
    groups += [f"{len(items.labels):,} items ({labels.column(items.name)})" for items in layout.groupings[1:]]
    residuals = "normal residuals"
    if spec.family == "student":
        tail = words.number(fit.tail_df) if fit.tail_df < 100 else "over 100"
        residuals = f"Student-t residuals (estimated df: {tail}), whose scale is called the spread here"
    mean, scale = (findings.noun(fit, part) for part in layout.equations)
    random = "; ".join(_random(fit, grouping) for grouping in layout.groupings)
    singular = between = ""
    if fit.singular and fit.converged:
        singular = " The covariance of the random effects was estimated to be singular."
    if differences:
        between = ", and differences between participants by a likelihood-ratio test that allows for the boundary"
        if spec.family == "student" and differences.in_slopes:
            between += ", with their scale slopes uncorrelated with their other effects"
    return (
        f"We fitted a location–scale mixed model to {words.count(fit.n_obs, 'observation')} of "
        f"{labels.column(spec.outcome)} from {words.listing(groups)}, with {residuals}, by maximum likelihood with "
        f"{fit.method}. The {mean} was modelled by {_terms(fit, layout.equations['mean'].products) or 'a constant'}, "
        f"and the log {scale} by {_terms(fit, layout.equations['scale'].products) or 'a constant'}. "
        f"The correlated random effects were, {random}.{singular} Fixed effects were tested by "
        f"{TESTS[spec.errors]}{between}."
    )


def _random(fit: Estimates, grouping: SpreadGrouping) -> str:
    def effects_in(part: Part) -> str:
        slopes = _terms(fit, grouping.slopes[part])
        noun = findings.noun(fit, part)
        where = f"the log {noun}" if part == "scale" else f"the {noun}"
        return f"an intercept and slopes of {slopes} in {where}" if slopes else f"an intercept in {where}"

    whose = "participants" if grouping is fit.layout.people else fit.labels.column(grouping.name)
    return f"for {whose}, " + ", and ".join(effects_in(part) for part, used in grouping.columns.items() if used)


def _terms(fit: Estimates, products: Sequence[Product]) -> str:
    """Each predictor once, with its highest power, and then the interactions."""
    degrees: dict[tuple[str, ...], int] = {}
    for product in products:
        names = tuple(sorted(set(product)))
        degrees[names] = max(degrees.get(names, 1), *map(product.count, names))
    terms = []
    for names, degree in sorted(degrees.items(), key=lambda item: (len(item[0]), item[0])):
        term = " × ".join(map(fit.labels.column, names))
        terms.append(f"{term} (a polynomial of degree {degree})" if degree > 1 else term)
    return words.listing(terms, 20)


def _tests(fit: Estimates, tested: Sequence[Effect]) -> pd.DataFrame:
    rows = [
        (findings.noun(fit, each.part), ":".join(each.names), each.test.statistic, *map(float, each.test.df), each.p)
        for each in tested
    ]
    table = pd.DataFrame(rows, columns=["of", "term", "F", "df1", "df2", "p"])
    return kinds.typed(table, of=kinds.LABEL.headed("Of the"))


def _changes(fit: Estimates, tested: Sequence[Effect]) -> pd.DataFrame:
    """Each slope for a step within the data, and each pair of levels, with Holm's correction within a factor."""
    parts = []
    for name in (each.names[0] for each in tested if len(each.names) == 1):
        steps = [step] if (step := one_step(fit, "scale", name)) else _pairs(fit, name)
        if steps:
            rows = np.concatenate([step_rows(fit.layout, "scale", each) for each in steps])
            table = fit.contrasts("scale", rows)
            titles = [findings.step_title(fit, each) for each in steps]
            ends = {end: percent(table[end].to_numpy()) for end in ("estimate", "lower", "upper")}
            parts.append(pd.DataFrame({"term": name, "change": titles, **ends, "p": holm(table["p"].to_numpy())}))
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    return kinds.typed(table, change=kinds.LABEL.headed("Change"))


def _pairs(fit: Estimates, name: str) -> list[RoundStep]:
    """Each leads to the level with the larger spread."""
    levels = fit.layout.levels(name) or ()
    if not 0 < len(levels) <= MOST_PAIRED:
        return []
    ranked = fitted_values(fit, "scale", {name: levels})["estimate"].argsort()
    return [RoundStep(name, levels[a], levels[b]) for a, b in itertools.combinations(ranked, 2)]


def _fitted(fit: Estimates) -> pd.DataFrame:
    """The mean and the spread at each level, and at a low, a middle and a high value of each number."""
    names = sorted({name for product in fit.layout.equations["scale"].products for name in product})
    settings = {name: list(dict.fromkeys(landmarks(fit.layout, name))) for name in names}
    if np.prod([float(len(values)) for values in settings.values()]) > MOST_CELLS:
        return pd.DataFrame()
    table: dict[str, pd.Series] = {}
    heads = {}
    for part in fit.layout.equations:
        values = fitted_values(fit, part, settings)
        table |= {part: values["estimate"], f"{part}_lower": values["lower"], f"{part}_upper": values["upper"]}
        heading = findings.noun(fit, part)
        heads[part] = kinds.NUMBER.of(fit.spec.outcome).headed(capital(heading))
    keys = pd.DataFrame(list(itertools.product(*settings.values())), columns=names)
    return kinds.keyed(keys, pd.DataFrame(table), **heads)


def _parameters(fit: Estimates) -> dict[str, pd.DataFrame]:
    diagnostics = {
        "Rows": fit.n_obs,
        "Participants": len(fit.layout.people.labels),
        "log_likelihood": fit.log_likelihood,
        "Converged": fit.converged,
        "Singular": fit.singular,
        **fit.solution.diagnostics,
    }
    return {
        "Mean equation": fit.mean_coefficients,
        f"Scale equation (log {findings.noun(fit, 'scale')})": fit.scale_coefficients,
        "Random effects": fit.variance_components.dropna(axis=1, how="all"),  # at a boundary there are no intervals
        "Covariance of the random effects": kinds.typed(fit.random_covariance.rename_axis("Effect")),
        "Fit and convergence": kinds.typed(pd.DataFrame([diagnostics]), Rows=kinds.COUNT, Participants=kinds.COUNT),
    }
