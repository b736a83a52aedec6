"""No pooling, complete pooling and partial pooling, side by side."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec import structs

from psycore.formula.parser import columns_in
from psycore.formula.terms import spelled_formula
from psycore.mixed.families.links import LINKS
from psycore.mixed.problem import Grouping
from psycore.models.regression import fit as fitting
from psycore.models.regression.result import RegressionFit
from psycore.numerics.arrays import Array, GroupSums, Index, invert
from psycore.numerics.newton import minimise
from psycore.present import words
from psycore.tables import columns


class Shrinkage(NamedTuple):
    """Each group's coefficients on the random terms."""

    separate: pd.DataFrame  # from its own rows alone; empty where they are too few
    model: pd.DataFrame
    average: pd.Series


def pooled(fit: RegressionFit) -> RegressionFit:
    """The same fixed effects on the same rows, with the groups ignored."""
    formula = spelled_formula(replace(fit.spec.parsed, random=()))
    return fitting.fit(fit.problem.frame, structs.replace(fit.spec, formula=formula))


def against_pooled(fit: RegressionFit) -> tuple[pd.DataFrame, str]:
    """Estimates and standard errors with and without the random effects, and why they differ."""
    ours, theirs = fit.coefficients, pooled(fit).coefficients
    ratio = ours["se"] / theirs["se"]
    table = {
        "Pooled estimate": theirs["estimate"],
        "Pooled SE": theirs["se"],
        "Mixed estimate": ours["estimate"],
        "Mixed SE": ours["se"],
    }
    term = np.log(ratio.iloc[min(1, len(ratio) - 1) :].fillna(1)).abs().idxmax()
    groups = f"{len(fit.grouping().levels):,} groups of {fit.grouping().name}"
    why = (
        f"Pooling counts all {fit.n_obs:,} rows as independent, but the {groups} differ in this effect, "
        "so the evidence is nearer to one value a group."
        if ratio[term] > 1.1
        else (
            f"Pooling leaves the differences between the {groups} in the error, "
            "while the mixed model compares rows within each."
        )
        if ratio[term] < 0.9
        else "The groups differ too little here for pooling to mislead."
    )
    errors = f"{words.number(ours['se'][term])} in the mixed model and {words.number(theirs['se'][term])} pooled"
    return pd.DataFrame(table | {"SE ratio": ratio}), f"The standard error of {term} is {errors}. {why}"


def shrinkage(fit: RegressionFit, group: str | None = None) -> Shrinkage:
    """Both columns project on the group's own random terms: its data, and the model's fitted values for it."""
    problem, grouping = fit.problem, fit.grouping(group)
    z = grouping.block.z
    sums = GroupSums(grouping.block.codes, len(grouping.levels), grouping.block.z)

    def by_group(values: Array) -> Array:
        return np.moveaxis(sums(values).reshape(z.shape[1], len(grouping.levels), *values.shape[1:]), 0, 1)

    gram = by_group(z)
    spanned = np.linalg.eigvalsh(gram)[:, 0] > 1e-8
    projector = invert(np.where(spanned[:, None, None], gram, np.eye(z.shape[1])))[0]
    fixed = problem.x @ fit.inference.beta
    overall: Array = np.linalg.lstsq(z, fixed)[0]
    base = np.where(spanned[:, None], np.matvec(projector, by_group(fixed)), overall)
    if problem.gaussian:
        separate = np.matvec(projector, by_group(problem.outcome.values - problem.offset))
    else:
        link = LINKS[str(fit.spec.link)]
        _, y, trials, _ = problem.outcome
        current = base.copy()

        def objective(x: Array, live: Index) -> tuple[Array, Array, Array]:
            current[live] = x
            terms = link.terms(np.vecdot(z, current[grouping.block.codes]) + problem.offset, y, trials)
            value = -np.bincount(grouping.block.codes, terms.log_likelihood)
            return value[live], -by_group(terms.score)[live], by_group(z * terms.weight[:, None])[live]

        found = minimise(objective, base, max_iterations=40)
        separate, spanned = found.x, spanned & (np.linalg.eigvalsh(found.hessian)[:, 0] > 1e-4)  # not under separation
    effects = fit.group_effects[grouping.name]
    own = pd.DataFrame(np.where(spanned[:, None], separate, np.nan) @ grouping.to_raw.T, effects.index, effects.columns)
    return Shrinkage(own, effects + base @ grouping.to_raw.T, pd.Series(grouping.to_raw @ overall, effects.columns))


def trial_steps(fit: RegressionFit, group: str) -> list[int]:
    """Numbers of trials for each group to try, ending with all of them."""
    block = fit.grouping(group).block
    most = int(np.bincount(block.codes).max())
    return [*(count for count in (3, 4, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500) if block.k < count < most), most]


def with_fewer_trials(fit: RegressionFit, trials: int, group: str | None = None) -> RegressionFit:
    """Refit on at most `trials` rows of each group, drawn at random but always alike."""
    frame, codes = fit.problem.frame, fit.grouping(group).block.codes
    place = pd.Series(np.random.default_rng(0).random(len(frame))).groupby(codes).rank().to_numpy()
    return fitting.fit(frame[place <= trials], fit.spec)


def group_lines(fit: RegressionFit, grouping: Grouping, name: str, x: Array, shown: Index) -> tuple[Array, Array]:
    """The fixed part (groups, points) along predictor `name`, and the random design (groups, points, terms).

    Every other predictor is at the group's own average, so a between-group factor keeps the group's level.
    """
    source = fit.problem.design.source
    codes = grouping.block.codes
    count = len(grouping.levels)
    sums = GroupSums(codes, count)
    sizes = np.bincount(codes)
    designs = [fit.problem.design, *grouping.designs]
    variables = {variable for design in designs for variable in design.variables}
    numeric = {column for variable in variables if not variable.levels for column in columns_in(variable.node)}
    means = {
        column: np.repeat((sums(columns.numbers(source.frame[column])) / sizes)[shown], len(x)) for column in numeric
    }
    frame = pd.DataFrame(means | {name: np.tile(x, len(shown))})
    values: dict[Any, Array] = {}
    for variable in variables:
        if variable.levels:
            width = len(variable.levels)
            shares = np.bincount(codes * width + source.fitted[variable], minlength=count * width).reshape(count, width)
            values[variable] = np.repeat((shares / sizes[:, None])[shown], len(x), axis=0)
        else:
            values[variable] = source.values(variable, frame)
    fixed, *random = (design.rows(values, len(frame)) for design in designs)
    z = np.hstack(random)[:, grouping.back.any(axis=1)]
    eta = fixed @ fit.problem.whitening.back @ fit.inference.beta + fit.problem.offset.mean()
    return eta.reshape(len(shown), len(x)), z.reshape(len(shown), len(x), -1)
