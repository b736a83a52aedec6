"""A regression's report. Its answer, cards and paragraph are renderings of the same effects."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from psycore.core.results import ALPHA, NO_ANSWER, Finding, Headline, Report
from psycore.formula.parser import columns_in
from psycore.mixed.result import MixedFit
from psycore.models.regression import method
from psycore.models.regression.effects import RegressionEffect, effects, is_bent
from psycore.models.regression.findings import LINK_SCALES, Wording
from psycore.present import kinds, words
from psycore.present.differences import directed
from psycore.present.labels import Labels
from psycore.present.phrases import capital

MOST_LEVELS_COMPARED = 8
MOST_SENTENCES = 15
CARDS = 3  # beside R²


def report(fit: MixedFit, labels: Labels) -> Report:
    wording, found = Wording(fit, labels), effects(fit) if fit.converged else []
    findings, kind = wording.findings(found), method.kind(fit)
    tables = dict(_tables(wording))
    return Report(
        title=f"{capital(kind)}: {method.formulas(fit)}",
        findings=findings,
        answer=findings[0].sentence,
        headlines=_headlines(wording, found, findings[0]),
        paragraph=" ".join([*method.method(fit, labels), *_results(wording, found, findings)]),
        tables={name: table for name, table in tables.items() if len(table)},
    )


def _results(wording: Wording, found: list[RegressionEffect], findings: tuple[Finding, ...]) -> Iterator[str]:
    fit, labels = wording.fit, wording.labels
    if not fit.converged:
        yield NO_ANSWER
        return
    if found and fit.problem.groupings and is_bent(fit):
        typical = labels.term(fit.grouping().name)
        yield f"Effects were tested on the model's own scale, and means are those of an average {typical}."
    extra = len(findings) - len(found)
    yield from (finding.sentence for finding in findings[:extra])
    for effect, finding in islice(zip(found, findings[extra:], strict=True), MOST_SENTENCES):
        tested = words.test(*finding.test, finding.p) if finding.test else ""
        size = wording.size(effect) if tested else ""
        sentence = finding.sentence.removesuffix(wording.whose)  # said once, above
        yield sentence.replace(tested, f"{tested}, {size}", 1) if size else sentence
    if len(found) > MOST_SENTENCES:
        yield "The other tests are in the table."
    if places := method.where_coefficients_hold(fit, labels):
        yield f"A coefficient that is part of an interaction holds at the other predictors' reference ({places})."
    shares = {name: words.share(value) for name, value in fit.variance_explained.items()}
    trial = " for a single trial" if fit.family.discrete else ""
    if math.isnan(fit.variance_explained["marginal"]):
        return
    if fit.problem.groupings:
        yield "Marginal R²{} was {marginal}, conditional R² {conditional} and the ICC {icc}.".format(trial, **shares)
    else:
        yield f"R²{trial} was {shares['marginal']}."


def _headlines(wording: Wording, found: list[RegressionEffect], main: Finding) -> tuple[Headline, ...]:
    # Two of a factor's many contrasts say little, unless it is the main predictor or its levels differ.
    telling = [each for place, each in enumerate(found) if not place or each.shown is not None or each.test.p < ALPHA]
    cards = list(islice((card for effect in telling for card in _cards(wording, effect)), CARDS))
    if main.about == "mean" and not any(effect.parameter is None for effect in found):
        cards.insert(0, Headline("Mean", main.estimate, main.lower, main.upper))
    share = wording.fit.variance_explained["marginal"]
    explained = Headline(
        "R² of the fixed effects", share, help="The share of all variance that the predictors explain.", style="share"
    )
    return (*cards[:CARDS], explained) if math.isfinite(share) else tuple(cards[:CARDS])


def _cards(wording: Wording, effect: RegressionEffect) -> Iterator[Headline]:
    """An effect that is one number; or a factor's first two contrasts, as the table has them."""
    fit, labels, crossed = wording.fit, wording.labels, len(effect.columns) > 1
    subject = wording.subject(effect.parameter)
    unit = wording.unit(effect.parameter, crossed)
    suffix = (f", in {effect.parameter}" if effect.parameter else "") + (f" ({unit})" if unit else "")
    if effect.shown is not None:
        scale = f", on the {wording.scale(effect)} scale" if crossed and wording.scale(effect) != "outcome" else ""
        name = wording.difference(effect)
        column = labels.column(effect.columns[0])
        if not crossed and effect.means is None:
            name = f"Change {name}"
        elif not crossed and not name.startswith(f"{column} "):
            name = f"{column}: {name}"
        estimate, lower, upper = effect.shown[["estimate", "lower", "upper"]]
        yield Headline(name + suffix, estimate, lower, upper, f"In {subject}{scale}.")
    elif effect.means is not None and len(effect.means) <= MOST_LEVELS_COMPARED:
        (column,) = effect.columns
        pairs = directed(fit.marginal_means(column, scale="response", parameter=effect.parameter).contrasts)
        for row in pairs.head(2).itertuples():
            name = f"{labels.column(column)}: {labels.level(column, row.a)} − {labels.level(column, row.b)}"
            yield Headline(name + suffix, row.estimate, row.lower, row.upper, f"In {subject}; Tukey-adjusted.")


def _tables(wording: Wording) -> Iterator[tuple[str, pd.DataFrame]]:
    fit, labels = wording.fit, wording.labels
    others = fit.problem.predictors[1:]
    scale = LINK_SCALES[fit.family.link]
    places = method.where_coefficients_hold(fit, labels)
    notes = [f"{scale} scale"] if scale else []
    if places:
        notes.append(f"reference: {places}")
    yield "Fixed effects" + (f" ({'; '.join(notes)})" if notes else ""), fit.coefficients
    yield "Type III tests", _tests(fit.anova())
    yield "Cutpoints", fit.cutpoints.drop(columns=["statistic", "p"])
    for each in others:
        name = each.parameter.name
        yield f"Effects on {name}, the {each.parameter.meaning} (log scale)", fit.parameter_coefficients[name]
        yield f"Type III tests for {name}", _tests(fit.anova(parameter=name))
    if fit.problem.groupings:
        yield "Random effects", fit.variance_components
    column = columns_in(fit.spec.parsed.outcome[0])[0]
    in_units = {"estimate": kinds.ESTIMATE.of(column)} if wording.unit(None) else {}
    for name, variable in fit.effects.grid.factors.items():
        if len(variable.levels or ()) <= MOST_LEVELS_COMPARED:
            found, label = fit.marginal_means(name, scale="response"), labels.column(name)
            means = found.means.drop(columns=["statistic", "p"]).dropna(subset="estimate")
            adjusted = " (Tukey-adjusted)" if len(found.contrasts) > 1 else ""
            yield f"Marginal means of {label}", kinds.typed(means, None, **in_units)
            yield f"Contrasts of {label}{adjusted}", directed(kinds.typed(found.contrasts, None, **in_units))
    yield "Model fit", _fit_table(fit)


def _tests(anova: pd.DataFrame) -> pd.DataFrame:
    """With infinite degrees of freedom they are χ² tests, as in the text."""
    if not np.isinf(anova["df2"]).any():
        return anova
    return kinds.typed(pd.DataFrame({"chi2": anova["F"] * anova["df1"], "df": anova["df1"], "p": anova["p"]}))


def _fit_table(fit: MixedFit) -> pd.DataFrame:
    shares = fit.variance_explained
    named = {"marginal": "Marginal R²", "conditional": "Conditional R²", "icc": "ICC"}
    named = named if fit.problem.groupings else {"marginal": "R²"}
    row = {"Rows": fit.n_obs, "log_likelihood": fit.log_likelihood, "AIC": 2 * (fit.n_parameters - fit.log_likelihood)}
    row |= {name: shares[key] for key, name in named.items()}
    if fit.sigma is not None:
        row["Residual SD"] = fit.sigma
    return kinds.typed(pd.DataFrame([row]), None, Rows=kinds.COUNT, **dict.fromkeys(named.values(), kinds.SHARE))
