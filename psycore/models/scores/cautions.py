"""What should make a reader doubt the tests of scores."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from psycore.core.results import ALPHA, Caution
from psycore.models.scores import naming
from psycore.models.scores.effects import find_effects
from psycore.models.scores.measures import MEASURES
from psycore.models.scores.tested import TestedScores
from psycore.present import words

UNLIKE_VARIANCES = 2  # the ratio of SDs past which groups of unequal size bias the usual F
HALF_TURN = 0.5
BIASED = ("median", "sd", "cv", "circular-sd", "d-prime", "criterion")  # the median, where times are skewed
UNEVEN_TRIALS = 2  # the ratio of the fullest level to the emptiest, from which their biases differ
FEW_TRIALS = 20  # with more, the bias of a median or an SD is under about 2% of the SD
OFTEN = 0.2  # the share of rates at 0 or 1 from which their correction moves the mean


def find_cautions(fit: TestedScores) -> Iterator[Caution]:
    yield from _left_out(fit)
    yield from _uneven_trials(fit)
    yield from _unequal_variances(fit)
    yield from _small_groups(fit)
    spec, values = fit.spec, fit.layout.values
    if spec.items:
        yield Caution(
            "items",
            f"Scores average over {words.listing(map(repr, spec.items))}, so these tests hold for the items that "
            "were used, and not for others like them. The mixed model of the trials treats the items as a sample.",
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
    if spec.score == "inverse-efficiency" and fit.scored.trials.x.all():
        yield Caution(
            "no_errors",
            "Every trial is correct, so this score is only the mean time. If a step removed the errors, switch it off.",
        )
    if spec.score == "circular-mean" and np.ptp(values) > HALF_TURN * spec.period:
        yield Caution(
            "round_the_circle",
            "The mean directions spread over more than half a turn, and tests that treat them as points on a line "
            "can mislead. Score the error from the target, or check the period.",
        )


def _left_out(fit: TestedScores) -> Iterator[Caution]:
    spec, people = fit.spec, fit.scored.people.levels

    def who(places: Iterable[int], others: Iterable[object] = ()) -> str:
        names = [*(people[place] for place in places), *others]
        everybody = words.count(len(people) + len(fit.absent), "participant")
        return f"{len(names):,} of {everybody} ({words.listing(names, 12)})"

    if fit.incomplete.any() or fit.absent:
        left_out = who(np.flatnonzero(fit.incomplete), fit.absent)
        offer = " A mixed model of the trials can keep those who have some." if fit.incomplete.any() else ""
        yield Caution("empty_cells", f"Left out {left_out} with an empty cell: each needs {naming.needs(spec)}.{offer}")
    if len(lacking := np.setdiff1d(np.flatnonzero(~fit.incomplete), fit.layout.people)):
        yield Caution("no_covariate", f"Left out {who(lacking)} with no value of {spec.covariate!r}.")
    if fit.paired and spec.other_score and len(lacking := np.delete(fit.layout.people, fit.paired.rows)):
        yield Caution("not_correlated", f"The correlation leaves out {who(lacking)}, who lack the other score.")


def _uneven_trials(fit: TestedScores) -> Iterator[Caution]:
    """Some scores are biased by an amount that depends on the number of trials, which then passes for an effect."""
    cells, spec = fit.scored, fit.spec
    if spec.score not in BIASED:
        return
    conditions = {name: factor.codes[cells.of_trial] for name, factor in cells.factors.items()}
    conditions |= {spec.difference.column: cells.trials.side} if spec.difference else {}
    sets = cells.of_trial * 2 + cells.trials.side
    of_rates = spec.score in ("d-prime", "criterion")
    if of_rates:  # each stimulus has a rate of its own
        sets = sets * 2 + cells.trials.x.astype(np.intp)
    _, first, sets, n = np.unique(sets, return_index=True, return_inverse=True, return_counts=True)
    extreme = of_rates and np.mean(np.bincount(sets, cells.trials.y) % n == 0) > OFTEN
    for name, codes in conditions.items():
        means = pd.Series(n).groupby(codes[first]).mean()
        if means.max() >= UNEVEN_TRIALS * means.min() and (extreme or means.min() < FEW_TRIALS):
            why = (
                "Many rates are 0 or 1, and their correction" if extreme else "With few trials, the bias of this score"
            )
            yield Caution(
                "uneven_trials",
                f"{why} depends on the number of trials, which runs from about {means.min():.0f} to {means.max():.0f} "
                f"over the levels of {name!r}. That alone can look like an effect. Keep equally many trials at each "
                "level, or use the mixed model.",
            )


def _unequal_variances(fit: TestedScores) -> Iterator[Caution]:
    """Only where the test for unequal variances reaches another verdict, and the groups' spreads are the reason."""
    layout = fit.layout
    groups = layout.group_of
    if not layout.between or layout.welch or layout.is_t_test or layout.sizes.min() < 2:
        return
    strata = {stratum.within: stratum.scores for stratum in layout.anova.strata}
    for usual, robust in zip(fit.effects, find_effects(replace(layout, welch=True)), strict=True):
        sds = np.sqrt([strata[usual.f.within][groups == g].var(axis=0, ddof=1).sum() for g in range(groups.max() + 1)])
        if sds.max() > UNLIKE_VARIANCES * sds.min() and (usual.p - ALPHA) * (robust.p - ALPHA) < 0:
            yield Caution(
                "unequal_variances",
                f"The groups differ in spread, and allowing for that changes the result for "
                f"{usual.name!r} to {words.p_value(robust.p)}. Choose unequal variances.",
            )


def _small_groups(fit: TestedScores) -> Iterator[Caution]:
    layout = fit.layout
    if layout.between and layout.sizes.min() == 1 and not layout.is_t_test:
        yield Caution(
            "uneven_groups",
            "A group has one participant, and so no variance. The F tests take that of the others, and the p values "
            "are too small if people of that kind vary more. Read the result as one about this person.",
        )
    terms = [repr(each.name) for each in fit.effects if layout.pooling_is_off(each.f) and not each.by_t]
    if terms and fit.spec.bayes:
        yield Caution(
            "no_bayes_factor",
            f"There is no Bayes factor for {words.listing(terms)}: it would assume equal variances, and the groups "
            "differ too much in size or spread for that. The F tests allow for it.",
        )
