"""Simulating and refitting experiments of a planned size. They keep the pilot's coding, and so its parameters."""

import copy
import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import stdtr

from psycore.core import progress
from psycore.mixed.collapse import condensed
from psycore.mixed.engine.derivatives import Derivatives
from psycore.mixed.engine.layout import Layout
from psycore.mixed.engine.solution import Solution
from psycore.mixed.engine.system import System, roots_at
from psycore.mixed.estimate import likelihood
from psycore.mixed.families.base import Observed
from psycore.mixed.grouping import Grouping, group_labels
from psycore.mixed.inference.df import infer, satterthwaite
from psycore.mixed.inference.linear import Inference
from psycore.mixed.inference.resample import SPANNED
from psycore.mixed.problem import MOST_DENSE, MOST_NUMBERS, Problem
from psycore.numerics.arrays import Array
from psycore.planning.schedule import Planned, variables_of
from psycore.tables import columns


def on_rows(pilot: Problem, planned: Planned) -> Problem | None:
    """The pilot's model on other rows, with no outcome yet. None if they are too few to hold it."""
    frame, trials = planned
    source = copy.copy(pilot.design.source)
    source.frame, source.fitted = frame, {each: source.values(each, frame) for each in variables_of(pilot)}
    predictors = []
    for each in pilot.predictors:
        design = copy.copy(each.design)
        design.source = source
        x = design.matrix() @ each.whitening.back
        predictors.append(replace(each, design=design, x=x, offset=each.offset_of(frame)))
    groupings = sorted((_regrouped(pilot, each, planned) for each in pilot.groupings), key=_most_effects)
    rows, most_levels = len(frame), len(frame) - (not pilot.family.discrete)
    if any(not 2 <= each.block.levels <= most_levels for each in groupings):
        return None
    if any(np.linalg.eigvalsh(each.x.T @ each.x).min(initial=rows) < SPANNED * rows for each in predictors):
        return None
    if trials.sum() <= len(pilot.units):
        return None
    blank, given = np.zeros(rows), tuple(columns.numbers(frame[name]) for name in pilot.family.columns)
    problem = replace(
        pilot,
        outcome=pilot.outcome._replace(values=blank, trials=trials),
        observed=Observed(blank, trials, given),
        predictors=predictors,
        y=blank,
        groupings=groupings,
        layout=Layout([each.block for each in groupings], rows),
    )
    return condensed(problem) if pilot.spec.errors == "model" else problem


def fits_in_memory(problem: Problem) -> bool:
    p = len(problem.units)
    return problem.layout.dense_effects + p <= MOST_DENSE and problem.layout.cost(p + 1) <= MOST_NUMBERS


def refitted_tests(problem: Problem, y: Array, rows: Array, offset: Array) -> Array:
    """(batch, 3): p and both df for rows · (β + offset) = 0, as the pilot's own method tests it, for each outcome."""
    if not (categories := problem.outcome.categories):
        return _tests(problem, y, rows, offset)
    # The analysis of a real experiment knows only the ratings that somebody gave.
    given = np.array([(y == place).any(axis=0) for place in range(len(categories))]).T
    found = np.full((y.shape[1], 3), np.nan)
    for kept in np.unique(given[given.sum(axis=1) > 1], axis=0):
        members, gone = (given == kept).all(axis=1), np.count_nonzero(~kept)
        places = (np.cumsum(kept) - 1.0)[y[:, members].astype(int)]
        outcome = problem.outcome._replace(categories=tuple(itertools.compress(categories, kept)))
        family = problem.family.for_outcome(outcome)
        constants = family.constant_start(problem.observed._replace(y=places.ravel()))
        own = replace(problem, outcome=outcome, family=family, constants=constants)
        found[members] = _tests(own, places, rows[:, : rows.shape[1] - gone], offset[: len(offset) - gone])
    return found


def _tests(problem: Problem, y: Array, rows: Array, offset: Array) -> Array:
    spec, solution = problem.spec, likelihood(problem, y).fit()
    if spec.exact and spec.df == "satterthwaite" and spec.errors == "model":
        found = _satterthwaite_tests(problem, solution, rows, offset)
    else:
        found = np.full((y.shape[1], 3), np.nan)
        for place, member in _converged_members(solution):
            progress.tick()
            own = replace(problem, y=y[:, place], observed=problem.observed._replace(y=y[:, place]))
            found[place] = _test(infer(own, member), rows, offset)
    return np.where(solution.converged[:, None], found, np.nan)


def _satterthwaite_tests(problem: Problem, solution: Solution, rows: Array, offset: Array) -> Array:
    """The Gaussian model has its df for the whole batch at once."""
    first, count = problem.first, len(solution.beta)
    left = problem.layout.observations - first.x.shape[1] * (problem.spec.method == "reml")
    df = satterthwaite(solution, left) if problem.groupings else None
    beta, covariance = problem.unscaled(solution.beta), solution.covariance * first.unit**2
    if len(rows) == 1:
        white = rows @ first.whitening.back
        t = (beta + offset) @ white[0] / np.sqrt(white[0] @ covariance @ white[0])
        df2 = df.df(white)[:, 0] if df else np.full(count, left)
        return np.column_stack([2 * stdtr(df2, -np.abs(t)), np.ones(count), df2])
    found = np.full((count, 3), np.nan)
    for place in np.flatnonzero(solution.converged):
        own = [place]
        sensitivity = df and replace(df, covariance=df.covariance[own], slopes=df.slopes[own], weights=df.weights[own])
        found[place] = _test(
            Inference(first.whitening, beta[place], covariance[place], sensitivity or left), rows, offset
        )
    return found


def _test(inference: Inference, rows: Array, offset: Array) -> tuple[float, float, float]:
    test = replace(inference, beta=inference.beta + offset).test(rows)
    return test.p, test.df1, test.df2


def _converged_members(batch: Solution) -> Iterator[tuple[int, Solution]]:
    system, fixed = batch.derivatives.system, batch.derivatives.fixed_covariance
    for place in np.flatnonzero(batch.converged).tolist():
        own = np.array([place])
        alone = System(system.layout, system.products.take(own), roots_at(system.layout, batch.theta[own]))
        arrays = ("theta", "beta", "sigma", "deviance", "stop", "covariance", "theta_covariance", "modes")
        yield (
            place,
            replace(
                batch,
                **{name: getattr(batch, name)[own] for name in arrays},
                derivatives=Derivatives(alone, None if fixed is None else fixed[own]),
                held=np.broadcast_to(batch.held, batch.beta.shape)[own],
            ),
        )


def _regrouped(pilot: Problem, grouping: Grouping, planned: Planned) -> Grouping:
    codes, levels = group_labels(planned.frame, grouping.columns)
    units = np.array([pilot.predictors[owner].unit for owner in grouping.block.owners])
    z = grouping.z(planned.frame) @ (grouping.to_user / units)
    return grouping._replace(levels=levels, block=grouping.block._replace(codes=codes, levels=len(levels), z=z))


def _most_effects(grouping: Grouping) -> int:
    return -grouping.block.k * grouping.block.levels
