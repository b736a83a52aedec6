"""No pooling, complete pooling and partial pooling, side by side."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from psycore.formula.parser import columns_in
from psycore.formula.terms import spelled_formula
from psycore.mixed.grouping import Grouping
from psycore.models.regression import fit as fitting
from psycore.models.regression.result import RegressionFit
from psycore.numerics.arrays import Array, GroupSums, Index
from psycore.present import words
from psycore.tables import columns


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
    z = np.hstack(random)[:, grouping.kept] * (grouping.block.owners == 0)
    eta = fixed @ fit.problem.first.whitening.back @ fit.inference.beta + fit.problem.first.offset.mean()
    return eta.reshape(len(shown), len(x)), z.reshape(len(shown), len(x), -1)
