"""The scores and their tests as tables."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.models.scores import naming, ranks
from psycore.models.scores.effects import ScoreEffect, find_effects, levels_of, pair_weights
from psycore.models.scores.layout import ScoreLayout
from psycore.models.scores.tested import TestedScores, unlogged
from psycore.numerics.t_tests import Correlation, TTest, holm, untestable
from psycore.numerics.within import mean_intervals
from psycore.present import kinds, words

SomeLevels = tuple[object, ...]  # one of each of several factors
WIDTHS = (0.5, 1.0, math.sqrt(2), 2.0)  # of the prior: narrow, and the usual medium, wide and ultrawide
F_COLUMNS = ["F", "df1", "df2", "epsilon", "p", "partial_eta2", "partial_eta2_lower", "partial_eta2_upper"]


def long_scores(fit: TestedScores) -> pd.DataFrame:
    cells = fit.scored
    factors = {fit.spec.participant or "row": cells.people, **cells.factors}
    keys = pd.DataFrame({name: pd.Index(factor.levels)[factor.codes] for name, factor in factors.items()})
    table = pd.DataFrame({"score": cells.values, "n": cells.n})
    return kinds.keyed(keys, table, score=_in_units(fit, "Score"), n=kinds.COUNT.headed("Trials"))


def wide_scores(fit: TestedScores) -> pd.DataFrame:
    """A row a participant, those with an empty cell included, and a column for each within cell."""
    cells, layout = fit.scored, fit.layout
    first = cells.first_of_each
    factors = {fit.spec.participant or "row": cells.people, **{name: cells.factors[name] for name in layout.between}}
    keys = pd.DataFrame({name: pd.Index(factor.levels)[factor.codes[first]] for name, factor in factors.items()})
    values = np.full((len(first), *layout.values.shape[1:]), np.nan)
    values[cells.people.codes, *(cells.factors[name].codes for name in layout.within)] = cells.values
    names = _cell_names(layout, layout.within, "score")
    table = pd.DataFrame(values.reshape(len(first), -1), columns=names)
    if layout.covariate:
        keys[layout.covariate[0]] = pd.Series(layout.covariate[1], layout.people)
    return kinds.keyed(keys, table, **dict.fromkeys(names, kinds.NUMBER))


def _cell_names(layout: ScoreLayout, factors: Sequence[str], stem: str) -> list[str]:
    combinations = itertools.product(*(layout.levels[name] for name in factors))
    return ["_".join([stem, *map(words.label, combination)]) for combination in combinations]


def cell_scores(layout: ScoreLayout, factors: Sequence[str]) -> np.ndarray:
    """(people, combinations of `factors`), averaged over the other factors; NaN in the other groups' columns."""
    found = []
    for places in itertools.product(*(range(len(levels_of(layout, name))) for name in factors)):
        chosen = dict(zip(factors, places, strict=True))
        scores = layout.person_scores({name: np.eye(len(layout.levels[name]))[at] for name, at in chosen.items()})
        member = np.all([layout.between[name] == at for name, at in chosen.items() if name in layout.between], axis=0)
        found.append(np.where(member, scores, np.nan))
    return np.column_stack(found)


def descriptives(fit: TestedScores, factors: Sequence[str]) -> pd.DataFrame:
    scores = pd.DataFrame(cell_scores(fit.layout, factors))
    means = mean_intervals(scores.to_numpy())
    table = pd.DataFrame({"mean": means.mean, "mean_lower": means.lower, "mean_upper": means.upper})
    table = table.assign(sd=scores.std(), se=scores.sem(), median=scores.median(), n=means.n)
    keys = pd.DataFrame(itertools.product(*(fit.layout.levels[name] for name in factors)), columns=list(factors))
    return kinds.keyed(keys, table, mean=_in_units(fit, "Mean"), median=kinds.NUMBER.headed("Median"))


def wide_descriptives(fit: TestedScores) -> pd.DataFrame:
    """A row a group, with the mean and SD of each within cell."""
    layout = fit.layout
    long = descriptives(fit, [*layout.between, *layout.within])
    cells = layout.values[0].size
    parts = [
        pd.DataFrame(long[name].to_numpy().reshape(-1, cells), columns=_cell_names(layout, layout.within, name))
        for name in ("mean", "sd")
    ]
    table = pd.concat(parts, axis=1)
    keys = pd.DataFrame(itertools.product(*(layout.levels[name] for name in layout.between)), columns=[*layout.between])
    return kinds.keyed(keys, table.assign(n=long["n"].to_numpy()[::cells]), **dict.fromkeys(table, kinds.NUMBER))


def anova(fit: TestedScores, bayes: bool) -> pd.DataFrame:
    model = fit.layout.anova
    general = np.column_stack([model.general_eta2(), model.general_eta2_intervals()]) if fit.effects else np.empty(0)
    rows = [[*_f_row(fit.layout, effect), *general[effect.place]] for effect in fit.effects]
    names = [*F_COLUMNS, "general_eta2", "general_eta2_lower", "general_eta2_upper"]
    table = pd.DataFrame(rows, pd.Index([effect.name for effect in fit.effects], name="term"), names, float)
    return kinds.typed(table.assign(bf10=[unlogged(fit.log_bf10(each)) for each in fit.effects]) if bayes else table)


def _f_row(layout: ScoreLayout, effect: ScoreEffect) -> list[float]:
    """With unequal variances the df are the test's own, since no ε leads there from the usual ones."""
    f = effect.f
    df = (*f.df, 1.0) if layout.anova.welch else (f.df1, f.df2, f.epsilon)
    return [f.F, *df, f.p, f.partial_eta2, *f.eta2_interval()]


def t_table(fit: TestedScores, tests: Iterable[TTest], bayes: bool, adjusted: bool = False) -> pd.DataFrame:
    """`adjusted`: whether the p values are Holm's. The intervals never are."""
    tests, adjust = list(tests), holm if adjusted else np.array
    rows = [[t.estimate, t.lower, t.upper, t.statistic, t.df, t.p, t.d, *t.d_interval()] for t in tests]
    table = pd.DataFrame(
        rows, columns=["estimate", "lower", "upper", "statistic", "df", "p", "d", "d_lower", "d_upper"]
    )
    table["p"] = adjust(table["p"])
    if fit.spec.bounds:  # claiming equivalence for one pair needs no adjustment for the others
        table["p_equivalence"] = [test.equivalence(fit.spec.bounds)[1] for test in tests]
    if bayes:
        table["bf10"] = [unlogged(test.log_bf10(fit.spec.prior_width)) for test in tests]
    equivalence = kinds.P.headed("p of equivalence")
    return kinds.typed(table, estimate=_in_units(fit, "Estimate"), p_equivalence=equivalence)


def pair_tests(layout: ScoreLayout, factor: str, at: Sequence[str]) -> Iterator[tuple[SomeLevels, SomeLevels, TTest]]:
    """The levels of `at`, the levels a and b, and the test of b − a there."""
    for levels, part in slices(layout, factor, at):
        for pair, weights in pair_weights(layout, factor).items():
            yield levels, pair, part.plain_contrast(weights) if part else untestable(math.nan)


def pairs(fit: TestedScores, factor: str, at: Sequence[str], bayes: bool) -> pd.DataFrame:
    keys, ends, tests = zip(*pair_tests(fit.layout, factor, at), strict=True)
    table = t_table(fit, tests, bayes, adjusted=True)
    for place, (name, column) in enumerate(pd.DataFrame(ends, columns=["a", "b"]).items()):
        table.insert(place, name, column)
    more = _pair_kinds(factor) | {"estimate": _in_units(fit, "b − a")}
    return kinds.keyed(pd.DataFrame(list(keys), columns=list(at)), table, **more)


def rank_pairs(fit: TestedScores, factor: str) -> pd.DataFrame:
    tests = {pair: ranks.of_pair(fit.layout, weights) for pair, weights in pair_weights(fit.layout, factor).items()}
    rows = [[*pair, t.test.statistic, t.p, t.estimate, t.lower, t.upper] for pair, t in tests.items()]
    table = pd.DataFrame(rows, columns=["a", "b", "statistic", "p", "r", "r_lower", "r_upper"])
    statistic = kinds.NUMBER.headed("U" if factor in fit.layout.between else "V")
    more = {"statistic": statistic, "r": kinds.SHARE.headed("Rank-biserial r of b − a")}
    return kinds.typed(table.assign(p=holm(table["p"])), None, **_pair_kinds(factor), **more)


def simple_effects(fit: TestedScores, factor: str, at: Sequence[str], bayes: bool) -> pd.DataFrame:
    keys, rows = [], []
    for levels, layout in slices(fit.layout, factor, at):
        keys.append(levels)
        if not layout:
            rows.append([math.nan] * (len(F_COLUMNS) + 1))
            continue
        effect = next(effect for effect in find_effects(layout) if effect.factors == (factor,))
        log_bf = layout.log_bayes_factors(fit.spec.prior_width)[effect.place] if bayes else math.nan
        rows.append([*_f_row(layout, effect), unlogged(log_bf)])
    table = pd.DataFrame(rows, columns=[*F_COLUMNS, "bf10"])
    table["p"] = holm(table["p"])
    return kinds.keyed(pd.DataFrame(keys, columns=list(at)), table if bayes else table.drop(columns="bf10"))


def slices(layout: ScoreLayout, factor: str, at: Sequence[str]) -> list[tuple[SomeLevels, ScoreLayout | None]]:
    """The design at each combination of the levels of `at`; None where it has too few people for a test."""
    levels_of(layout, factor)
    if factor in at or len(set(at)) < len(at):
        raise InputError(f"Compare the levels of {factor!r} at the levels of other factors, each named once.")
    found: list[tuple[SomeLevels, ScoreLayout]] = [((), layout)]
    for name in at:
        levels = list(enumerate(levels_of(layout, name)))
        found = [((*key, level), part.at(name, place)) for key, part in found for place, level in levels]
    return [(key, _if_testable(part)) for key, part in found]


def _if_testable(layout: ScoreLayout) -> ScoreLayout | None:
    try:
        return layout.checked()
    except InputError:
        return None


def bayes_sensitivity(fit: TestedScores) -> pd.DataFrame:
    """A row a test and a column a width of the prior."""
    widths = sorted({*WIDTHS, fit.spec.prior_width})
    rows = {effect.name: [fit.log_bf10(effect, width) for width in widths] for effect in fit.effects}
    others: dict[str, TTest | Correlation | None] = {
        "correlation": fit.paired.correlation() if fit.paired else None,
        "overall mean": fit.overall if fit.null is not None else None,
        **{f"contrast “{name}”": test for name, test in fit.own_contrasts.items()},
    }
    rows |= {name: [test.log_bf10(width) for width in widths] for name, test in others.items() if test}
    table = pd.DataFrame(rows.values(), pd.Index(list(rows), name="term"), widths, float).map(unlogged)
    headed = {width: kinds.BAYES_FACTOR.headed(f"BF₁₀ at {width:.3g} × the default width") for width in widths}
    return kinds.typed(table.rename(columns="{:.3g}".format), None, **{f"{w:.3g}": k for w, k in headed.items()})


def _pair_kinds(factor: str) -> dict[str, kinds.Kind]:
    return {end: kinds.Kind("level", end, factor) for end in "ab"}


def _in_units(fit: TestedScores, heading: str) -> kinds.Kind:
    return kinds.NUMBER.headed(heading).of(naming.unit_column(fit.spec))
