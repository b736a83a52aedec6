"""What the random effects change: the same model without them, and with fewer trials."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from msgspec import structs

from psycore.formula.grid import Grid
from psycore.formula.parser import columns_in
from psycore.formula.terms import Formula, spelled_formula
from psycore.mixed.grouping import Grouping
from psycore.models.regression import fit as fitting
from psycore.models.regression.effects import sampled
from psycore.models.regression.group_lines import is_between
from psycore.models.regression.result import RegressionFit
from psycore.present import kinds, words

NOTABLE = 1.1  # a smaller ratio of standard errors changes no conclusion
TRIAL_STEPS = (3, 4, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500)


def pooled(fit: RegressionFit, groupings: Collection[Grouping] | None = None) -> RegressionFit:
    """The same fixed effects on the same rows, without the random effects of these groupings, or of any."""
    gone = [set(each.columns) for each in groupings or fit.problem.groupings]

    def without(formula: Formula) -> str:
        random = tuple(part for part in formula.random if set(part.group) not in gone)
        return spelled_formula(replace(formula, random=random))

    spec = fit.spec
    outcome = without(replace(spec.parsed, fixed=((),), random=(), offsets=())).removesuffix("1")
    parameters = {name: without(spec.formula_of(name)).removeprefix(outcome) for name in spec.parameters}
    return _refit(fit, fit.problem.frame, formula=without(spec.parsed), parameters=parameters)


def against_pooled(fit: RegressionFit) -> tuple[pd.DataFrame, str]:
    """Estimates and standard errors with and without the random effects, and which grouping makes the difference."""
    plain = pooled(fit)
    for each in (fit, plain):
        each.require_converged("its standard errors compared")
    ours, theirs, samples = fit.coefficients, plain.coefficients, sampled(fit)
    errors = {name: _errors(pooled(fit, each)) if len(samples) > 1 else theirs["se"] for name, each in samples.items()}
    ratio = ours["se"] / theirs["se"]
    shown = {"Pooled estimate": theirs["estimate"], "Pooled SE": theirs["se"]}
    shown |= {f"SE without {fit.labels.term(name)}": se for name, se in errors.items() if len(samples) > 1}
    shown |= {"Mixed estimate": ours["estimate"], "Mixed SE": ours["se"], "SE ratio": ratio}
    table = kinds.typed(pd.DataFrame(shown), **dict.fromkeys(shown, kinds.NUMBER))
    effects = ratio.drop("Intercept", errors="ignore").dropna()
    if not len(judged := effects if len(effects) else ratio.dropna()):
        return table, ""

    term = np.log(judged).abs().idxmax()
    opening = (
        f"The standard error of {fit.labels.term(term)} is {words.number(ours['se'][term])} in the mixed model "
        f"and {words.number(theirs['se'][term])} pooled."
    )
    if 1 / NOTABLE <= ratio[term] <= NOTABLE:
        return table, f"{opening} Pooling would not mislead here."
    # The grouping whose removal takes the standard error furthest the way that pooling does.
    left = pd.Series({name: se[term] for name, se in errors.items()}).dropna()
    if not len(left):
        return table, opening
    name = left.idxmin() if ratio[term] > 1 else left.idxmax()
    share = f" Without {fit.labels.term(name)} alone it is {words.number(left[name])}." if len(samples) > 1 else ""
    return table, f"{opening}{share} {_reason(fit, samples[name], term, ratio[term] > 1)}"


def trial_steps(fit: RegressionFit, group: str) -> list[int]:
    """Numbers of rows for each group to try, ending with all of them."""
    block = fit.grouping(group).block
    most = int(np.bincount(block.codes).max())
    return [*(count for count in TRIAL_STEPS if block.k < count < most), most]


def with_fewer_trials(fit: RegressionFit, trials: int, group: str | None = None) -> RegressionFit:
    """Refit on at most `trials` rows of each group, drawn at random but always alike."""
    frame, codes = fit.problem.frame, fit.grouping(group).block.codes
    place = pd.Series(np.random.default_rng(0).random(len(frame))).groupby(codes).rank().to_numpy()
    return _refit(fit, frame[place <= trials])


def _refit(fit: RegressionFit, frame: pd.DataFrame, **changes: object) -> RegressionFit:
    return fitting.fit(frame, structs.replace(fit.spec, **changes)).labelled(fit.labels)


def _errors(fit: RegressionFit) -> pd.Series:
    return fit.coefficients["se"] * (1 if fit.converged else np.nan)


def _reason(fit: RegressionFit, sample: list[Grouping], coefficient: str, larger: bool) -> str:
    grouping, design = sample[0], fit.problem.design
    name = fit.labels.term(grouping.name)
    if not larger:
        return (
            f"Pooling leaves the differences from one {name} to another in the error, "
            "while the mixed model compares rows within each."
        )
    spans = zip(design.terms, design.spans, strict=True)
    term = next(term for term, span in spans if coefficient in design.names[span])
    read = dict.fromkeys(column for part in term for column in columns_in(part.variable.node))
    sloped = {column for each in sample for column in (*each.columns, *Grid(*each.designs).names)}
    opening = f"Pooling counts all {fit.n_obs:,} rows as independent, but"
    ending = f"so the evidence is nearer to {len(grouping.levels):,} values, one for each."
    if read and all(is_between(fit, grouping, column) for column in read):
        return f"{opening} each {name} has just one value of {words.listing(map(fit.labels.column, read))}, {ending}"
    if sloped & read.keys():
        return f"{opening} this effect differs from one {name} to another, {ending}"
    return f"{opening} the rows of one {name} resemble each other."
