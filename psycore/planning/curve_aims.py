"""What can be planned for with a group curve: effects on its place and on its size, and a shift from the standard."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import fdtrc, fdtri

from psycore.core.errors import InputError
from psycore.core.results import Finding
from psycore.mixed.result import MixedFit
from psycore.models.common.forks import contrast_name
from psycore.models.psychometric.findings import findings, term
from psycore.models.psychometric.group.curve import GroupCurve
from psycore.models.psychometric.quantities import in_ratios
from psycore.models.psychometric.result import PsychometricFit
from psycore.numerics.anova import crossed
from psycore.numerics.arrays import Array
from psycore.planning.contrasts import differences, largest_difference, largest_in_words
from psycore.planning.mixed import Hypothesis, MixedScenario
from psycore.planning.regression_aims import dependence, moves_of, of_cells
from psycore.planning.scenario import Aim


def of_findings(fit: PsychometricFit) -> Iterator[MixedScenario]:
    """In the report's order. The clearest of several pairs is chosen after the fact, and cannot be planned for."""
    curve = fit.group_curve
    if not curve:
        raise InputError(
            "Power is planned from the group curve, which needs several observers and pooling as one curve. "
            "For tests of the observers' own estimates, score them under Scores & ANOVA and plan there."
        )
    formulas = "; ".join(f"{name} ~ {formula}" for name, formula in curve.formulas.of.items())
    model = f"one mixed-effects psychometric curve ({formulas})"
    for finding in findings(fit):
        if not math.isnan(finding.p) and (found := _aim(fit, curve, finding)):
            aim, hypothesis = found
            participant = fit.spec.participant if curve.mixed.problem.groupings else None
            yield MixedScenario(
                aim=aim, fit=curve.mixed, labels=fit.labels, hypothesis=hypothesis, model=model, participant=participant
            )


def _aim(fit: PsychometricFit, curve: GroupCurve, finding: Finding) -> tuple[Aim, Hypothesis] | None:
    spec, names = fit.spec, fit.names
    name, _, listed = finding.about.partition(": ")
    columns = listed.split(":") if listed else []
    parameter = curve.family.parameters[name == spec.spread].name
    ratios, subject = in_ratios(name, spec), f"the {names.estimate(name)}"
    title = f"the effect of {term(names, tuple(columns))} on {subject}" if columns else f"{subject} that is not 0"
    if set(columns) <= set(spec.conditions) and curve.crossed and curve.serves(name):
        hypothesis = _of_conditions(curve, name, columns, moves_of(curve.mixed, parameter))
        measure = _measure(fit, curve, columns, ratios) if columns else subject
    elif len(columns) == 1 and columns[0] in curve.mixed.effects.part(parameter).grid.names:
        hypothesis = _of_predictor(curve.mixed, columns[0], parameter, ratios)
        step = "for each unit" if columns[0] in curve.mixed.effects.grid.numbers else "between the levels"
        measure = f"the {'factor' if ratios else 'change'} {step} of {names.labels.column(columns[0])}"
    else:
        return None
    unit = "" if ratios else names.unit(name)
    return Aim(finding.about, title, measure, unit, hypothesis.amount(curve.mixed), float(ratios)), hypothesis


def _of_conditions(curve: GroupCurve, name: str, columns: Sequence[str], moves: Array) -> Hypothesis:
    factors = [pd.factorize(curve.cells[column]) for column in columns]
    counts = [len(levels) for _, levels in factors]
    cell = np.ravel_multi_index([codes for codes, _ in factors], counts) if columns else np.zeros(len(curve.cells), int)
    averaging = np.eye(math.prod(counts))[cell].T * math.prod(counts) / len(cell)
    weights = crossed([differences(count) for count in counts])

    def means(fit: MixedFit) -> tuple[Array, Array]:
        values, rows, _ = replace(curve, mixed=fit).linearised(name, curve.spec)
        return averaging @ values, averaging @ rows

    def contrasts(fit: MixedFit) -> tuple[Array, Array]:
        values, rows = means(fit)
        return weights @ values, weights @ rows

    def amount(fit: MixedFit) -> float:
        values, _ = means(fit)
        size = float(weights[0] @ values) if len(weights) == 1 else largest_difference(values.reshape(counts))
        return float(np.exp(size)) if in_ratios(name, curve.spec) else size

    def corrected(tests: Array) -> Array:
        for place in np.flatnonzero(np.isfinite(tests).all(axis=1)):
            p, df1, df2 = tests[place]
            f, df2 = curve.corrected(1 / fdtri(df2, df1, p), df2, name, columns)
            tests[place] = fdtrc(df1, df2, f), df1, df2
        return tests

    return Hypothesis(contrasts, amount, moves, corrected if len(weights) > 1 else None)


def _of_predictor(fit: MixedFit, column: str, parameter: str, ratios: bool) -> Hypothesis:
    grid = fit.effects.grid
    middle = float(grid.numbers[column].mean()) if column in grid.numbers else None
    settings = grid.settings(column) if middle is None else [middle, middle + 1]
    linked = of_cells(fit, {column: list(settings)}, parameter, linked=True)
    amount = (lambda moved: float(np.exp(linked.amount(moved)))) if ratios else linked.amount
    return Hypothesis(partial(dependence, [column], parameter), amount, linked.moves)


def _measure(fit: PsychometricFit, curve: GroupCurve, columns: Sequence[str], ratios: bool) -> str:
    levels = [[fit.labels.level(column, level) for level in curve.cells[column].unique()] for column in columns]
    if any(len(each) > 2 for each in levels):
        return largest_in_words(len(columns), "ratio" if ratios else "difference")
    parts = [f"{b} {'/' if ratios else '−'} {a}" for a, b in levels]
    return contrast_name(parts)
