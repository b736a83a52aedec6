"""What can be planned for in a regression: each of its findings, and each coefficient."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.mixed.inference.effects import Predictions
from psycore.mixed.inference.tests import dependence_rows
from psycore.mixed.result import MixedFit
from psycore.models.common.forks import effect_title
from psycore.models.regression import method
from psycore.models.regression.effects import RegressionEffect, effects
from psycore.models.regression.findings import LINK_SCALES, Wording
from psycore.numerics.anova import crossed
from psycore.numerics.arrays import Array
from psycore.planning.contrasts import differences, largest_difference, largest_in_words
from psycore.planning.mixed import Hypothesis, MixedScenario, with_coefficients
from psycore.planning.scenario import Aim
from psycore.present import words
from psycore.present.labels import Labels

ALONG_A_NUMBER = np.linspace(0.05, 0.95, 7)  # the quantiles at which a curved effect is measured
SAME_TEST = 1e-4  # in F, as a share


def of_findings(fit: MixedFit, labels: Labels, participant: str | None) -> Iterator[MixedScenario]:
    """In the report's order. A finding is passed over if its test cannot be stated as contrasts of cells."""
    wording, found = Wording(fit, labels), effects(fit)
    scenario = partial(_scenario, fit, labels, participant)
    if not any(effect.parameter is None for effect in found) and wording.overall().test:
        hypothesis = of_cells(fit, {}, None, linked=False)
        null = hypothesis.amount(with_coefficients(fit, 0 * fit.effects.joint.beta))
        title = f"a difference of {wording.subject(None)} from {words.label(null)}"
        yield scenario(
            Aim("mean", title, wording.subject(None), wording.unit(None), hypothesis.amount(fit), null), hypothesis
        )
    for effect in found:
        if math.isnan(effect.test.p):
            continue
        linked = len(effect.columns) > 1
        hypothesis = of_cells(fit, _settings(fit, effect), effect.parameter, linked)
        if effect.scope != "average" or effect.within:
            hypothesis = hypothesis._replace(contrasts=partial(dependence, effect.columns, effect.parameter))
        if effect.within and not _same_test(fit, hypothesis, effect):
            continue
        about = wording.finding(effect, found).about
        scale = wording.scale(effect)
        in_own_units = not linked or scale in ("outcome", effect.parameter)
        unit = wording.unit(effect.parameter, linked) if in_own_units else f"on the {scale} scale"
        title = effect_title(effect.columns, wording.subject(effect.parameter), labels)
        aim = Aim(about, title, _measure(wording, effect), unit, hypothesis.amount(fit))
        yield scenario(aim, hypothesis)


def of_coefficients(fit: MixedFit, labels: Labels, participant: str | None) -> Iterator[MixedScenario]:
    """The other coefficients stay as they are in the pilot."""
    _, root, back = fit.effects.joint.whitening
    unit = Wording(fit, labels).unit(None, linked=True)
    link, places = LINK_SCALES[fit.family.link], method.where_coefficients_hold(fit, labels)
    scale = f"on the {link} scale" if link else "as in the table of coefficients"
    measure = f"{scale}; within an interaction it holds at {places}" if places else scale
    for name, estimate in fit.coefficients["estimate"].dropna().items():
        place = fit.problem.design.names.index(name)
        hypothesis = _of_coefficient(np.eye(len(back))[[place]], root[:, [place]])
        aim = Aim(name, f"the coefficient {labels.term(name)}", measure, unit, float(estimate))
        yield _scenario(fit, labels, participant, aim, hypothesis)


def of_cells(fit: MixedFit, settings: dict[str, list[Label]], parameter: str | None, linked: bool) -> Hypothesis:
    """That the cells of these columns differ; for several columns, that they interact."""
    cells = fit.effects.grid.cells([], settings) if settings else pd.DataFrame(index=[0])
    counts = [len(values) for values in settings.values()]
    weights = crossed([differences(count) for count in counts])

    def predicted(moved: MixedFit) -> Predictions:
        return moved.cell_means(cells, "link" if linked else "response", parameter)

    def contrasts(moved: MixedFit) -> tuple[Array, Array]:
        found = predicted(moved)
        return weights @ found.centre, _joint_rows(moved, weights @ found.rows, parameter)

    def amount(moved: MixedFit) -> float:
        found = predicted(moved)
        shown = found.bend(found.centre, np.arange(len(cells))) if found.bend else found.centre
        return float(weights[0] @ shown) if len(weights) == 1 else largest_difference(shown.reshape(counts))

    return Hypothesis(contrasts, amount, moves_of(fit, parameter))


def dependence(columns: Sequence[str], parameter: str | None, fit: MixedFit) -> tuple[Array, Array]:
    rows = _joint_rows(fit, dependence_rows(fit.effects.part(parameter).grid, *columns), parameter)
    joint = fit.effects.joint
    return rows @ joint.whitening.back @ joint.beta, rows


def moves_of(fit: MixedFit, parameter: str | None) -> Array:
    """Any change in that parameter's coefficients."""
    place = list(fit.effects.parts).index(parameter) if parameter else 0
    return np.eye(len(fit.problem.units))[:, fit.problem.spans[place]]


def _scenario(
    fit: MixedFit, labels: Labels, participant: str | None, aim: Aim, hypothesis: Hypothesis
) -> MixedScenario:
    fit.spec.require_likelihood("Simulated experiments")
    if fit.spec.errors == "clustered":
        raise InputError("Clustered errors say nothing of how clusters differ. Plan with a random term for them.")
    groups = list(dict.fromkeys(itertools.chain(*(each.columns for each in fit.problem.groupings))))
    if participant and participant not in groups:
        raise InputError(
            f"{participant!r} is no grouping factor of this model. It has {words.listing(groups) or 'none'}."
        )
    model = f"{words.one(method.kind(fit))} ({method.formulas(fit)})"
    return MixedScenario(aim=aim, fit=fit, labels=labels, hypothesis=hypothesis, model=model, participant=participant)


def _of_coefficient(row: Array, moves: Array) -> Hypothesis:
    def contrasts(fit: MixedFit) -> tuple[Array, Array]:
        joint = fit.effects.joint
        # With aliased columns left out, the coefficient is this function of the cells.
        rows = row @ joint.whitening.back @ joint.whitening.root
        return row @ joint.whitening.back @ joint.beta, rows

    return Hypothesis(contrasts, lambda fit: float(contrasts(fit)[0][0]), moves)


def _joint_rows(fit: MixedFit, rows: Array, parameter: str | None) -> Array:
    """From one parameter's columns to those of all."""
    width, before = len(fit.effects.joint.whitening.back), 0
    for name, part in fit.effects.parts.items():
        if parameter in (None, name):
            break
        before += len(part.predictor.design.names)
    return np.pad(rows, [(0, 0), (before, width - before - rows.shape[1])])


def _settings(fit: MixedFit, effect: RegressionEffect) -> dict[str, list[Label]]:
    if effect.steps:
        return {name: [step.low, step.high] for name, step in zip(effect.columns, effect.steps, strict=True)}
    grid, found = fit.effects.grid, {}
    for name in effect.columns:
        if name in grid.factors:
            found[name] = grid.settings(name)
        else:
            shares = ALONG_A_NUMBER[[0, -1]] if effect.scope == "average" else ALONG_A_NUMBER
            values = np.unique(np.quantile(grid.numbers[name], shares, method="inverted_cdf"))
            found[name] = values.tolist() if len(values) > 1 else grid.settings(name)
    return found


def _same_test(fit: MixedFit, hypothesis: Hypothesis, effect: RegressionEffect) -> bool:
    test = fit.effects.joint.test(hypothesis.contrasts(fit)[1])
    return test.df1 == effect.test.df1 and math.isclose(test.F, effect.test.F, rel_tol=SAME_TEST)


def _measure(wording: Wording, effect: RegressionEffect) -> str:
    if effect.steps:
        of_number = effect.columns[0] not in wording.fit.effects.grid.factors and len(effect.columns) == 1
        return f"{'the change ' if of_number else ''}{wording.difference(effect)}"
    numbers = [name for name in effect.columns if name not in wording.fit.effects.grid.factors]
    over = f" over the middle 90% of {words.listing(map(wording.labels.column, numbers))}" if numbers else ""
    return largest_in_words(len(effect.columns), over=over)
