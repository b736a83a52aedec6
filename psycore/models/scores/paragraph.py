"""The results paragraph: how the scores were made and tested, and then each finding with what follows it up."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from psycore.core.results import ALPHA, Finding
from psycore.models.scores import naming, tables
from psycore.models.scores.effects import ScoreEffect
from psycore.models.scores.findings import Teller
from psycore.models.scores.measures import MEASURES
from psycore.models.scores.tested import TestedScores
from psycore.numerics.bayes_anova import FIXED_SCALE
from psycore.numerics.bayes_factors import CORRELATION_SCALE, D_SCALE
from psycore.numerics.t_tests import FEW_DF, holm
from psycore.present import words

MOST_IN_TEXT = 6  # comparisons that follow up one term in the paragraph; more are left to the table
MOST_LEVELS_COMPARED = 8


def paragraph(teller: Teller, findings: tuple[Finding, ...]) -> str:
    return " ".join([*_method(teller.fit), *_results(teller, findings)])


def design_name(fit: TestedScores) -> str:
    layout = fit.layout
    if not fit.effects and fit.paired:
        return "correlation"
    if not fit.effects:
        return "summary" if fit.null is None else "one-sample t test"
    if layout.is_t_test:
        return "Welch's t test" if layout.between else "paired t test"
    if not layout.levels:
        return "regression"
    kind = "between-participants"
    if layout.within:
        kind = "mixed" if layout.between else "repeated-measures"
    shape = " × ".join(str(len(levels)) for levels in layout.levels.values()) if len(layout.levels) > 1 else "one-way"
    return f"{shape} {kind} {'ANCOVA' if layout.covariate else 'ANOVA'}"


def _method(fit: TestedScores) -> Iterator[str]:
    spec, layout, labels = fit.spec, fit.layout, fit.labels
    people, name = len(layout.people), naming.score_name(spec, labels)
    each = "combination" if len(layout.within) > 1 else "level"
    cells = f" in each {each} of {naming.column_names(layout.within, labels)}" if layout.within else ""
    trials = int(fit.scored.n[pd.Index(fit.scored.people.codes).isin(layout.people)].sum())
    if trials > layout.values.size:
        yield (
            f"For each of {words.count(people, 'participant')} we computed the {name}"
            f"{cells}, from {words.count(trials, 'trial')} in all."
        )
    else:
        yield f"We analysed the {name} of {words.count(people, 'participant')}."
    if definition := MEASURES[spec.score].definition:
        yield naming.filled(definition, spec, labels)
    if empty := int(fit.incomplete.sum()) + len(fit.absent):
        yield f"A further {words.count(empty, 'participant')} had an empty cell and {_was(empty)} left out."
    if lacking := int((~fit.incomplete).sum()) - people:
        covariate = labels.column(spec.covariate or "")
        yield f"A further {words.count(lacking, 'participant')} had no {covariate} and {_was(lacking)} left out."
    if fit.effects or fit.null is not None:
        yield _test_sentence(fit)
    if layout.is_brown_forsythe:
        yield "The F tests are Brown and Forsythe's with Box's df, which assume neither equal variances nor sphericity."
    elif any(len(layout.levels[name]) > 2 for name in layout.within):
        yield "Degrees of freedom have Greenhouse and Geisser's correction."
    if layout.between and 1 < layout.sizes.min() <= FEW_DF and np.ptp(layout.sizes):
        yield (
            f"In Welch's formula for the df, a variance on ν < {FEW_DF} df was multiplied by ({FEW_DF}/ν)² where that "
            "lowered them, which keeps a small group from inflating false positives."
        )
    if spec.ranks:
        yield "Rank tests were made of each participant's mean over any other factors."
    if spec.bayes and (fit.effects or fit.paired or fit.null is not None):
        yield _priors(fit)


def _was(count: int) -> str:
    return "was" if count == 1 else "were"


def _test_sentence(fit: TestedScores) -> str:
    layout, labels = fit.layout, fit.labels
    if layout.is_t_test:
        name = design_name(fit) if fit.effects else "one-sample t test"
        if layout.between:
            return f"The scores were tested by {name}; d uses the pooled SD."
        d = "; d is in SDs of the differences" if layout.within else ""
        return f"The scores were tested by {words.one(name)}{d}."
    roles = {"within participants": layout.within, "between participants": list(layout.between)}
    parts = [f"{naming.column_names(names, labels)} {role}" for role, names in roles.items() if names]
    parts += [f"{labels.column(layout.covariate[0])} as a centred covariate"] if layout.covariate else []
    return f"The scores entered {words.one(design_name(fit))} (type III), with {words.listing(parts)}."


def _priors(fit: TestedScores) -> str:
    """Only those of the Bayes factors that the report gives."""
    layout, width, scales = fit.layout, fit.spec.prior_width, []
    has_pairs = any(2 < len(levels) <= MOST_LEVELS_COMPARED for levels in layout.levels.values())
    followed_up = any(next(_follow_up(Teller(fit, False), each), None) for each in fit.effects if each.p < ALPHA)
    has_t = (layout.is_t_test and fit.effects) or has_pairs or followed_up or fit.own_contrasts or fit.null is not None
    if has_t:
        scales.append(f"{D_SCALE * width:.3g} for t tests")
    if not layout.is_t_test:
        scales.append(f"{FIXED_SCALE * width:.3g} for the ANOVA's terms, each against the full model without it")
    sentences = [f"Bayes factors had Cauchy priors of scale {' and '.join(scales)}."] if scales else []
    if layout.pooling_misleads and has_t:
        sentences.append("Those of Welch's tests were computed from his t and df.")
    if layout.is_brown_forsythe:
        sentences.append("Those of the terms assume equal variances.")
    if fit.paired:
        sentences.append(f"The correlation's Bayes factor had a beta prior of width {CORRELATION_SCALE * width:.3g}.")
    return " ".join(sentences)


def _results(teller: Teller, findings: tuple[Finding, ...]) -> Iterator[str]:
    fit = teller.fit
    effects = {effect.name: effect for effect in fit.effects}
    if fit.layout.levels and len(table := tables.descriptives(fit, list(fit.layout.levels))) <= MOST_IN_TEXT:
        adjusted = "unadjusted " if fit.layout.covariate else ""
        yield f"The {adjusted}means were {words.listing(_cell(teller, row) for _, row in table.iterrows())}."
    for finding in findings:
        yield finding.sentence
        if finding.about in effects and finding.p < ALPHA:
            yield from _follow_up(teller, effects[finding.about])
    if fit.paired:
        for name, found in zip(("score", "other score"), fit.reliabilities, strict=False):
            if found.splits:
                value = words.estimate(*found[:3], words.share)
                yield (
                    f"The split-half reliability of the {name} was {value} "
                    f"({found.splits} random splits, with the Spearman–Brown correction)."
                )


def _cell(teller: Teller, row: pd.Series) -> str:
    levels = zip(teller.layout.levels, row, strict=False)
    where = " / ".join(naming.level_name(factor, level, teller.labels) for factor, level in levels)
    mean = f"{words.number(row['mean'], row['se'])} {teller.unit}".rstrip()
    spread = f"SD = {words.number(row['sd'])}" if row["n"] > 1 else "one participant"
    return f"{mean} ({spread}) for {where}"


def _follow_up(teller: Teller, effect: ScoreEffect) -> Iterator[str]:
    """A main effect by its pairs of levels; an interaction of two factors by those of the first at each other level."""
    layout, labels, (factor, *others) = teller.layout, teller.labels, effect.factors
    if len(others) > 1 or not set(effect.factors) <= set(layout.levels) or (effect.difference and not others):
        return
    tests = {}
    for levels, (a, b), test in tables.pair_tests(layout, factor, others):
        where = "".join(f" for {naming.level_name(others[0], level, labels)}" for level in levels)
        tests[f"{naming.subtraction(factor, a, b, labels)}{where}"] = test
    adjusted = holm([test.p for test in tests.values()])
    parts = [
        f"{name} was {teller.amount(test)}, {teller.t_statistics(test, p)}"
        for (name, test), p in zip(tests.items(), adjusted, strict=True)
        if not math.isnan(p)
    ]
    if 0 < len(parts) <= MOST_IN_TEXT:
        yield f"In pairwise comparisons (with Holm's p and unadjusted intervals), {'; '.join(parts)}."
