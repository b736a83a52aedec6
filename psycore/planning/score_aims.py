"""What can be planned for with scores: each finding, with the test that it rests on."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from psycore.models.common.forks import contrast_name, effect_title
from psycore.models.scores import naming, ranks
from psycore.models.scores.effects import ScoreEffect, own_weights
from psycore.models.scores.findings import CONTRAST, CORRELATION, OVERALL
from psycore.models.scores.layout import ScoreLayout, Weights
from psycore.models.scores.result import ScoresFit
from psycore.numerics.anova import crossed
from psycore.numerics.arrays import Array
from psycore.numerics.t_tests import TTest
from psycore.planning.contrasts import differences, largest_difference, largest_in_words
from psycore.planning.population import Population, population_of
from psycore.planning.scenario import Aim, Scenario
from psycore.planning.scores import CorrelationScenario, ScoresScenario, Tested


def of_findings(fit: ScoresFit, population: Population | None = None) -> Iterator[Scenario]:
    """In the report's order."""
    population = population or population_of(fit)
    for finding in fit.findings:
        if math.isnan(finding.p):
            continue
        prefix, _, name = finding.about.partition(": ")
        prefix, name = (prefix, name) if prefix in ("ranks", "equivalence") and name else ("", finding.about)
        if fit.paired and name == CORRELATION:
            title = f"the correlation of the {naming.score_name(fit.spec, fit.labels)} with {fit.other_name}"
            aim = Aim(finding.about, title, "ρ" if prefix else "r", "", finding.estimate)
            yield CorrelationScenario(aim=aim, fit=fit, ranked=bool(prefix))
            continue
        scenario, contrast = _of_term(fit, population, name)
        aim = scenario.aim._replace(about=finding.about)
        if prefix == "ranks":
            scenario = replace(scenario, test=partial(_rank_test, name, aim.null), method="a rank test")
        elif prefix and fit.spec.bounds:
            aim = aim._replace(title=f"equivalence within ±{fit.spec.bounds:g} of {aim.title}", equivalence=True)
            test = partial(_equivalence, contrast, fit.spec.bounds)
            scenario = replace(scenario, test=test, method="two one-sided t tests")
        yield replace(scenario, aim=aim)


def _of_term(
    fit: ScoresFit, population: Population, name: str
) -> tuple[ScoresScenario, Callable[[ScoreLayout], TTest]]:
    """Of a term, a contrast of the user's, or the overall mean; and its t test, if it is one number."""
    layout, labels, spec = fit.layout, fit.labels, fit.spec
    score, null = f"the {naming.score_name(spec, labels)}", 0.0
    effect = next((each for each in fit.effects if each.name == name), None)
    weights: Weights = {}
    if effect:
        weights = {
            factor: differences(len(layout.levels[factor])) for factor in effect.factors if factor in layout.levels
        }
        title, measure = effect_title(effect.factors, score, labels), _measure(fit, effect)
    elif name == OVERALL:
        null = fit.null or 0.0
        title, measure = f"a difference of {score} from {null:g}", "the mean"
    else:
        (own,) = (each for each in spec.contrasts if CONTRAST + each.name == name)
        weights = own_weights(layout, own)
        title, measure = f"the contrast “{own.name}”", "the means' weighted sum"

    def contrast(each: ScoreLayout) -> TTest:
        plain = each.is_t_test if effect else name != OVERALL
        flat = {factor: np.ravel(row) for factor, row in weights.items()}
        return each.plain_contrast(flat) if plain else each.model_contrast(flat, null)

    sloped = bool(effect and len(weights) < len(effect.factors))
    rows = _rows(layout, weights, sloped)
    counts = [len(layout.levels[factor]) for factor in (*layout.between, *layout.within) if factor in weights]

    def amount(means: Array) -> float:
        if len(rows) == 1:
            return float(rows[0] @ means)
        levels = {factor: np.eye(len(layout.levels[factor])) for factor in weights}
        return largest_difference((_rows(layout, levels, sloped) @ means).reshape(counts))

    flat, projection = population.means.ravel(), np.linalg.pinv(rows) @ rows
    by_f = effect and not effect.by_t
    f_method = "an ANCOVA" if layout.covariate else "an ANOVA"
    scenario = ScoresScenario(
        aim=Aim(name, title, measure, labels.unit(naming.unit_column(spec)), amount(flat), null),
        fit=fit,
        population=population,
        projection=projection,
        amount=amount,
        shape=rows[0] if len(rows) == 1 else projection @ flat,
        test=partial(_f_test, effect.place) if effect and by_f else lambda each: _t_test(contrast(each)),
        method=f_method if by_f else "a two-sided t test",
    )
    return scenario, contrast


def _rows(layout: ScoreLayout, weights: Weights, sloped: bool) -> Array:
    """Over the flattened means. Factors without weights are averaged over."""

    def over(names: list[str]) -> Array:
        sizes = {name: len(layout.levels[name]) for name in names}
        return crossed([np.atleast_2d(weights.get(name, np.full(size, 1 / size))) for name, size in sizes.items()])

    groups = np.pad(over(list(layout.between)), [(0, 0), (0, 1)])
    return np.kron(np.eye(groups.shape[1])[-1:] if sloped else groups, over(layout.within))


def _measure(fit: ScoresFit, effect: ScoreEffect) -> str:
    layout, labels = fit.layout, fit.labels
    if effect.f.df1 > 1:
        return largest_in_words(len(effect.factors))
    parts = [
        naming.direction(name, layout.levels[name], labels)
        if name in layout.levels
        else f"the change for each unit of {labels.column(name)}"
        for name in effect.factors
    ]
    return contrast_name(parts)


def _t_test(test: TTest) -> Tested:
    return test.p, 1, test.df


def _f_test(place: int, layout: ScoreLayout) -> Tested:
    test = layout.anova.tests[place]
    return test.p, *test.df


def _rank_test(name: str, null: float, layout: ScoreLayout) -> Tested:
    if name not in layout.levels:
        return ranks.of_pair(layout, {}, null).p, 1, math.inf
    return ranks.of_factor(layout, name).p, len(layout.levels[name]) - 1, math.inf


def _equivalence(contrast: Callable[[ScoreLayout], TTest], bound: float, layout: ScoreLayout) -> Tested:
    test = contrast(layout)
    return test.equivalence(bound)[1], 1, test.df
