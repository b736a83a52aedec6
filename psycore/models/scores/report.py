"""The answer, the cards, the paragraph and the tables, all from the same findings."""

import math
from collections.abc import Iterator

import pandas as pd

from psycore.core.results import ALPHA, Finding, Headline, Report
from psycore.models.scores import naming, tables
from psycore.models.scores.findings import RANKS, Teller
from psycore.models.scores.paragraph import MOST_LEVELS_COMPARED, design_name, paragraph
from psycore.models.scores.tested import TestedScores, unlogged
from psycore.numerics.t_tests import TTest
from psycore.present import kinds, words
from psycore.present.phrases import capital

SUPPORT = 1 / 3  # a Bayes factor below this is usually taken to support the null


def report(fit: TestedScores) -> Report:
    teller = Teller(fit, fit.spec.bayes)
    findings = teller.findings()
    return Report(
        title=f"{capital(design_name(fit))} of the {naming.score_name(fit.spec, fit.labels)}",
        findings=findings,
        answer=_answer(teller, findings[0]),
        headlines=tuple(_headlines(teller, findings)),
        paragraph=paragraph(teller, findings),
        tables=_tables(fit),
    )


def _answer(teller: Teller, main: Finding) -> str:
    """With the interactions that qualify it, and with the support for no effect where there is some."""
    fit = teller.fit
    if not fit.effects or main.about != fit.effects[0].name or main.obstacle:
        return main.sentence
    first = fit.effects[0]
    sentences = [teller.briefly(first)]
    crossing = [each for each in fit.effects[1:] if first.name in each.factors and each.p < ALPHA]
    if crossing:
        others = ([name for name in each.factors if name != first.name] for each in crossing)
        parts = [
            f"{naming.term_name(names, fit.labels)} ({words.test(*each.test, each.p)})"
            for names, each in zip(others, crossing, strict=True)
        ]
        name = fit.labels.column(first.name)
        sentences.append(f"That is on average: the effect of {name} depended on {words.listing(parts, 3)}.")
    elif fit.spec.bayes and first.p >= ALPHA and (bf := unlogged(fit.log_bf10(first))) < SUPPORT:
        sentences.append(f"The data are {words.bayes_factor(1 / bf)} times as likely without this effect as with it.")
    return " ".join(sentences)


def _headlines(teller: Teller, findings: tuple[Finding, ...]) -> Iterator[Headline]:
    fit, width = teller.fit, teller.fit.spec.prior_width
    unit = f" ({teller.unit})" if teller.unit else ""
    correlation = next((each for each in findings if each.scale == "r"), None)
    log_bf, of = math.nan, ""
    if (main := findings[0]).about.startswith(RANKS):
        yield Headline(capital(main.scale or "rank test"), main.estimate, main.lower, main.upper, style="share")
        correlation = None
    elif fit.effects:
        first = fit.effects[0]
        of = f" of {fit.labels.column(first.name)}"
        if first.difference:
            name = teller.direction(first.name) + unit if first.name in fit.layout.levels else f"Slope{of}"
            yield _estimate(name, first.difference, f"In {teller.score}.")
        if first.by_t and first.difference:
            yield _d(first.difference)
        else:
            help = "The term's share of itself and its error."
            yield Headline(f"Partial η²{of}", first.f.partial_eta2, *first.f.eta2_interval(), help, "share")
        log_bf = fit.log_bf10(first) if fit.spec.bayes else math.nan
    elif not correlation:
        yield _estimate(naming.score_axis(fit.spec, fit.labels), fit.overall, "The mean over participants.")
        if fit.null is not None:
            yield _d(fit.overall)
            log_bf = fit.overall.log_bf10(width) if fit.spec.bayes else math.nan
    if correlation and fit.paired:
        yield Headline("Correlation r", correlation.estimate, correlation.lower, correlation.upper, style="share")
        if not fit.effects:
            help = "Of the score, from random halves of the trials. It limits how high a correlation can be."
            yield Headline("Split-half reliability", *fit.reliabilities[0][:3], help, "share")
            log_bf = fit.paired.correlation().log_bf10(width) if fit.spec.bayes else math.nan
    if not math.isnan(log_bf):
        help = "How many times likelier the data are with the effect than without it. Below ⅓ supports no effect."
        yield Headline(f"BF₁₀{of}", unlogged(log_bf), help=help, style="bayes")
    if not (correlation and fit.effects):
        yield Headline("Participants", len(fit.layout.people), help="Those with a score in every cell.", style="count")


def _estimate(name: str, test: TTest, help: str) -> Headline:
    return Headline(name, test.estimate, test.lower, test.upper, help)


def _d(test: TTest) -> Headline:
    help = "In SDs of the participants' differences (d_z), or of the groups' scores."
    return Headline("Cohen's d", test.d, *test.d_interval(), help)


def _tables(fit: TestedScores) -> dict[str, pd.DataFrame]:
    layout, bayes, found = fit.layout, fit.spec.bayes, {}
    if layout.is_brown_forsythe:
        found["ANOVA (allowing for unequal variances)"] = tables.anova(fit, bayes).drop(columns="epsilon")
    elif not layout.is_t_test:
        found["ANOVA (df before the correction by ε)"] = tables.anova(fit, bayes)
    within = " (within-participant intervals)" if layout.within else ""
    found[f"Descriptives{within}"] = tables.descriptives(fit, list(layout.levels))
    for factor, levels in layout.levels.items():
        name = fit.labels.column(factor)
        if layout.is_t_test:
            found[capital(design_name(fit))] = tables.pairs(fit, factor, (), bayes)
        elif 2 < len(levels) <= MOST_LEVELS_COMPARED:
            found[f"Pairs of {name} (Holm's p)"] = tables.pairs(fit, factor, (), bayes)
            if fit.spec.ranks:
                found[f"Rank tests of the pairs of {name} (Holm's p)"] = tables.rank_pairs(fit, factor)
    if fit.own_contrasts:
        table = tables.t_table(fit, fit.own_contrasts.values(), bayes)
        index = pd.Index(list(fit.own_contrasts), name="Contrast")
        found["Contrasts"] = kinds.typed(table.set_axis(index), kinds.LABEL)
    return found
