"""What should make a reader doubt the tests of scores."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from psycore.core.results import ALPHA, Caution
from psycore.models.scores import naming
from psycore.models.scores.effects import find_effects
from psycore.models.scores.layout import pooling_is_off
from psycore.models.scores.measures import MEASURES
from psycore.models.scores.tested import TestedScores
from psycore.present import words
from psycore.present.labels import NO_LABELS

UNLIKE_VARIANCES = 2  # the ratio of SDs past which groups of unequal size bias the usual F
HALF_TURN = 0.5


def find_cautions(fit: TestedScores) -> Iterator[Caution]:
    yield from _left_out(fit)
    yield from _unequal_variances(fit)
    yield from _small_groups(fit)
    spec, values = fit.spec, fit.layout.values
    if spec.items:
        yield Caution(
            "items",
            f"Scores average over {words.listing(spec.items)}, so these tests hold for the items that were used, and "
            "not for others like them. The mixed model of the trials treats the items as a sample.",
        )
    if marks := Counter(fit.scored.marks):
        listed = words.listing(f"{count:,} “{mark}”" for mark, count in marks.most_common())
        yield Caution(
            "marked_curves",
            f"Some scores come from doubtful curves ({listed}), and count as much as the others. "
            "Look at them on the page of psychometric curves, whose group curve weighs each by its precision.",
        )
    chance = MEASURES[spec.score].null
    if spec.score in ("d-prime", "auc") and not spec.difference and values.mean() < (chance or 0):
        yield Caution(
            "below_chance",
            "Sensitivity is below chance on average. Check which response means yes, and which stimulus is the signal.",
        )
    if spec.score == "circular-mean" and np.ptp(values) > HALF_TURN * spec.period:
        yield Caution(
            "round_the_circle",
            "The mean directions spread over more than half a turn, and tests that treat them as points on a line "
            "can mislead. Score the error from the target, or check the period.",
        )


def _left_out(fit: TestedScores) -> Iterator[Caution]:
    spec, people = fit.spec, fit.scored.people.levels

    def who(places: Iterable[int]) -> str:
        names = [people[place] for place in places]
        return f"{len(names):,} of {words.count(len(people), 'participant')} ({words.listing(names, 12)})"

    if fit.incomplete.any():
        needs = naming.filled(MEASURES[spec.score].needs, spec, NO_LABELS)
        yield Caution(
            "empty_cells",
            f"Left out {who(np.flatnonzero(fit.incomplete))} with an empty cell: each needs {needs}. "
            "A mixed model of the trials can keep them.",
        )
    if len(lacking := np.setdiff1d(np.flatnonzero(~fit.incomplete), fit.layout.people)):
        yield Caution("no_covariate", f"Left out {who(lacking)} with no value of {spec.covariate}.")
    if fit.paired and spec.other_score and len(lacking := np.delete(fit.layout.people, fit.paired.rows)):
        yield Caution("not_correlated", f"The correlation leaves out {who(lacking)}, who lack the other score.")


def _unequal_variances(fit: TestedScores) -> Iterator[Caution]:
    """Only where the test for unequal variances reaches another verdict, and the groups' spreads are the reason."""
    layout = fit.layout
    groups = layout.groups(list(layout.between))
    if not layout.between or layout.welch or layout.is_t_test or layout.sizes.min() < 2:
        return
    strata = {stratum.within: stratum.scores for stratum in layout.anova.strata}
    for usual, robust in zip(fit.effects, find_effects(replace(layout, welch=True)), strict=True):
        sds = np.sqrt([strata[usual.f.within][groups == g].var(axis=0, ddof=1).sum() for g in range(groups.max() + 1)])
        if sds.max() > UNLIKE_VARIANCES * sds.min() and (usual.p - ALPHA) * (robust.p - ALPHA) < 0:
            yield Caution(
                "unequal_variances",
                f"The groups differ in spread, and allowing for that changes the result for "
                f"{' × '.join(usual.factors)} to {words.p_value(robust.p)}. Choose unequal variances.",
            )


def _small_groups(fit: TestedScores) -> Iterator[Caution]:
    layout = fit.layout
    if layout.between and layout.sizes.min() == 1 and not layout.is_t_test:
        yield Caution(
            "uneven_groups",
            "A group has one participant, and so no variance. The F tests take that of the others, and the p values "
            "are too small if people of that kind vary more. Read the result as one about this person.",
        )
    terms = [" × ".join(each.factors) for each in fit.effects if pooling_is_off(each.f) and not each.by_t]
    if terms and fit.spec.bayes:
        yield Caution(
            "no_bayes_factor",
            f"There is no Bayes factor for {words.listing(terms)}: it would assume equal variances, and the groups "
            "differ too much in size and spread for that. The F tests allow for it.",
        )
