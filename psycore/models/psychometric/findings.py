"""What fitted curves show, as findings. `about` is an estimate's name, then any factors: "jnd", "pse: cond:load"."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from psycore.core.results import ALPHA, NO_ANSWER, Finding, Test
from psycore.models.psychometric.estimates import CurveEstimates
from psycore.models.psychometric.group.plain import PlainTest
from psycore.models.psychometric.group.predictors import predictor_effects
from psycore.models.psychometric.group.summary import ENDS, CurveEffect, GroupResult
from psycore.models.psychometric.naming import CurveNames, participant_of
from psycore.models.psychometric.observer import Curve
from psycore.models.psychometric.quantities import in_ratios
from psycore.present import words
from psycore.present.phrases import with_interval


def reported(fit: CurveEstimates) -> list[str]:
    """The estimates that a report gives, the headline first."""
    spec = fit.spec
    compared = spec.standard is not None
    estimates = [spec.headline, spec.spread]
    if compared and spec.headline != "threshold":
        estimates.append("shift")
    if spec.form != "sigmoid":
        estimates += ["left", "right"]
    elif compared:
        estimates.append("weber")
    return estimates


def findings(fit: CurveEstimates) -> tuple[Finding, ...]:
    if not fit.converged and fit.group_curve:
        return (Finding(about=fit.spec.headline, sentence=NO_ANSWER, obstacle="the fit did not converge"),)
    if not fit.has_group:
        return tuple(_of_curves(fit, name) for name in reported(fit)[: 2 if len(fit.members) > 1 else None])
    effects = [found for name in reported(fit)[:2] for found in _effects(fit, name)]
    return (*effects, *(_means(fit.names, fit.group(name)) for name in reported(fit)))


def plain_sentence(test: PlainTest, names: CurveNames) -> str:
    own = f"the {'logarithms of the ' if test.ratios else ''}observers' own estimates of the"
    start = f"A plain test of {own} {names.estimate(test.parameter)}"
    if all(effect.obstacle for effect in test.effects):
        return f"{start} cannot be made: {test.effects[0].obstacle}."
    first = test.effects[0]
    if not first.columns:
        mean = words.estimate(first.estimate, first.lower, first.upper, unit=names.unit(test.parameter))
        return f"The {test.n} observers' own curves, all counting alike, give a {names.mean(test.parameter)} of {mean}."
    each = "; ".join(
        f"for {term(names, effect.columns)}, {effect.obstacle or _test(effect, test.ratios)}" for effect in test.effects
    )
    return f"{start} (n = {test.n}) gives, {each}."


def term(names: CurveNames, columns: tuple[str, ...]) -> str:
    return " × ".join(map(names.labels.column, columns))


def amount(names: CurveNames, name: str, ends: pd.Series | tuple[float, float, float]) -> str:
    """An estimate alone, to the digits that its interval resolves."""
    value, lower, upper = ends[ENDS] if isinstance(ends, pd.Series) else ends
    return f"{words.number(value, (upper - lower) / 4)} {names.unit(name)}".rstrip()


def _effects(fit: CurveEstimates, name: str) -> Iterator[Finding]:
    group, names = fit.group(name), fit.names
    if not fit.group_curve:
        if len(group.contrasts):
            yield _of_pairs(names, group, with_means=False)  # pooled one by one, they need not give the difference
        return
    if not fit.group_curve.crossed:
        yield _of_pairs(names, group)
    for effect in group.effects:
        about = f"{name}: {':'.join(effect.columns)}"
        if effect.obstacle:
            sentence = f"The effect of {term(names, effect.columns)} on the {names.estimate(name)} cannot be tested"
            yield Finding(about=about, sentence=f"{sentence}: {effect.obstacle}.", obstacle=effect.obstacle)
        elif len(effect.columns) > 1:
            yield _tested(about, _interaction(names, names.estimate(name), effect), effect)
        elif len((levels := fit.group(name, by=effect.columns)).keys) == 2:
            yield _of_pairs(names, levels)
        else:
            yield _tested(about, _main_effect(names, levels, effect), effect)
    moved, effects = predictor_effects(fit.group_curve, name)
    for effect in effects:
        scale = "ratio" if in_ratios(name, fit.spec) else "stimulus"
        yield _tested(f"{name}: {':'.join(effect.columns)}", _of_predictor(names, moved, effect), effect, scale)


def _of_pairs(names: CurveNames, group: GroupResult, with_means: bool = True) -> Finding:
    """The difference between two conditions, or the clearest of several."""
    name, contrasts = group.parameter, group.contrasts
    about = f"{name}: {','.join(group.by)}"
    if contrasts["p"].isna().all():
        obstacle = "too few curves are usable"
        sentence = f"Conditions cannot be compared in the {names.estimate(name)}: {obstacle}."
        return Finding(about=about, sentence=sentence, obstacle=obstacle)
    place = int(np.nanargmin(contrasts["p"]))
    row = contrasts.iloc[place]
    first, second = (int(side[place]) for side in np.triu_indices(len(group.keys), 1))
    a, b = (names.levels(group.by, group.keys[i]) for i in (first, second))
    if with_means:
        a += f" ({amount(names, name, group.means.iloc[first])})"
        b += f" ({amount(names, name, group.means.iloc[second])})"
    title = names.mean(name).removeprefix("mean ")
    if row["p"] < ALPHA:
        ways = ("larger", "smaller") if name in (names.spec.spread, "weber") else ("higher", "lower")
        claim = f"The {title} is {ways[int(row['statistic'] < 0)]} in {b} than in {a}"
    else:
        claim = f"There is no clear evidence that the {title} in {b} differs from that in {a}"
    size = with_interval(row, "" if group.ratios else names.unit(name))
    test = Test("t" if math.isfinite(row["df"]) else "z", (row["df"],), row["statistic"])
    among = f", the clearest of {len(contrasts)} comparisons (Holm-adjusted)" if len(contrasts) > 1 else ""
    kind = "ratio" if group.ratios else "difference"
    return Finding(
        about=about,
        sentence=f"{claim}: a {kind} of {size}, {words.test(*test, row['p'])}{among}.",
        scale="ratio" if group.ratios else "stimulus",
        **row[ENDS].astype(float),
        test=test,
        p=row["p"],
    )


def _main_effect(names: CurveNames, levels: GroupResult, effect: CurveEffect) -> str:
    name, factor = levels.parameter, term(names, effect.columns)
    if effect.p >= ALPHA:
        return f"There is no clear evidence that the {names.estimate(name)} depends on {factor}, {_test(effect)}."
    low, high = (
        f"{names.levels(levels.by, levels.keys[place])} ({amount(names, name, levels.means.iloc[place])})"
        for place in (levels.means["estimate"].argmin(), levels.means["estimate"].argmax())
    )
    title = names.mean(name).removeprefix("mean ")
    return f"The {title} depends on {factor}, {_test(effect)}: it is lowest in {low} and highest in {high}."


def _interaction(names: CurveNames, title: str, effect: CurveEffect) -> str:
    *inner, last = effect.columns
    what = f"{'interaction' if len(inner) > 1 else 'effect'} of {words.listing(map(names.labels.column, inner))}"
    start = "The" if effect.p < ALPHA else "There is no clear evidence that the"
    return f"{start} {what} on the {title} depends on {names.labels.column(last)}, {_test(effect)}."


def _of_predictor(names: CurveNames, moved: str, effect: CurveEffect) -> str:
    title, predictor = names.estimate(moved), term(names, effect.columns)
    if effect.obstacle:
        return f"The effect of {predictor} on the {title} cannot be tested: {effect.obstacle}."
    if len(effect.columns) > 1:
        return _interaction(names, title, effect)
    claim = f"{'The' if effect.p < ALPHA else 'There is no clear evidence that the'} {title} depends on {predictor}"
    if np.isnan(effect.estimate):
        return f"{claim}, {_test(effect)}."
    ratios = in_ratios(moved, names.spec)
    size = words.estimate(effect.estimate, effect.lower, effect.upper, unit="" if ratios else names.unit(moved))
    step = f"each {names.labels.unit(effect.columns[0]) or 'unit'} more"
    return f"{claim}: {step} {'multiplies' if ratios else 'moves'} it by {size}, {_test(effect, ratios)}."


def _tested(about: str, sentence: str, effect: CurveEffect, scale: str = "") -> Finding:
    ends = {name: getattr(effect, name) for name in ENDS}
    scale = "" if np.isnan(effect.estimate) else scale
    test = None if effect.obstacle else _statistic(effect, scale == "ratio")
    return Finding(about=about, sentence=sentence, scale=scale, **ends, test=test, p=effect.p, obstacle=effect.obstacle)


def _statistic(effect: CurveEffect, ratios: bool) -> Test:
    normal = math.isinf(effect.df2)
    if np.isfinite(effect.estimate):
        signed = math.copysign(math.sqrt(effect.F), effect.estimate - ratios)
        return Test("z" if normal else "t", (effect.df2,), signed)
    return Test("χ²", (effect.df1,), effect.F * effect.df1) if normal else Test("F", (effect.df1, effect.df2), effect.F)


def _test(effect: CurveEffect, ratios: bool = False) -> str:
    return words.test(*_statistic(effect, ratios), effect.p)


def _means(names: CurveNames, group: GroupResult) -> Finding:
    name = group.parameter
    known = [
        (key, row)
        for key, (_, row) in zip(group.keys, group.means.iterrows(), strict=True)
        if pd.notna(row["estimate"])
    ]
    if not known:
        sentence = f"These data give no {names.mean(name)} for the group: see the cautions."
        return Finding(about=name, sentence=sentence, obstacle="too few curves are usable, or they never get there")
    each = [with_interval(row, names.unit(name)) + (f" in {names.condition(key)}" if key else "") for key, row in known]
    sentence = f"The {names.mean(name)} is {'; '.join(each)}"
    if len(group.keys) > 1:
        return Finding(about=name, sentence=f"{sentence}.")
    row = known[0][1]
    test = Test("t" if math.isfinite(row["df"]) else "z", (row["df"],), row["statistic"]) if "p" in row else None
    sentence += f", {words.test(*test, row['p'])}." if test else "."
    return Finding(about=name, sentence=sentence, scale="stimulus", **row[ENDS], test=test, p=row.get("p", np.nan))


def _of_curves(fit: CurveEstimates, name: str) -> Finding:
    """Without a group: one curve's estimate, the difference between two, or the range of more."""
    names, members = fit.names, fit.members
    title, unit = names.estimate(name), names.unit(name)
    usable = [curve for curve in members if np.isfinite(curve.estimates[name])]
    marked = " (marked: see the cautions)" if any(curve.flag for curve in usable) else ""
    if not usable:
        sentence = f"These data give no {title}: see the cautions." if fit.converged else NO_ANSWER
        return Finding(about=name, sentence=sentence, obstacle="no curve has an estimate")

    def where(curve: Curve) -> str:
        return f"{amount(names, name, curve.interval(name))} for {names.curve(curve.counts)}"

    if len(members) == 1:
        about, ends = name, usable[0].interval(name)
        sentence = f"The {title} is {words.estimate(*ends, unit=unit)}"
    elif len(usable) == len(members) == 2 and len({participant_of(c.counts, fit.spec) for c in members}) == 1:
        about = f"{name}: {','.join(fit.spec.conditions)}"
        ends = tuple(fit.differences().set_index("parameter").loc[name, ENDS])
        a, b = map(where, usable)
        sentence = f"The {title} is {b} and {a}, a difference of {words.estimate(*ends, unit=unit)}"
    else:
        low, high = (where(pick(usable, key=lambda curve: curve.estimates[name])) for pick in (min, max))
        several = f"Over {words.count(len(usable), 'curve')}, the {title} ranges from {low} to {high}"
        sentence = several if len(usable) > 1 else f"The {title} is {low}"
        return Finding(about=name, sentence=f"{sentence}{marked}.")
    value, lower, upper = ends
    return Finding(
        about=about, sentence=f"{sentence}{marked}.", scale="stimulus", estimate=value, lower=lower, upper=upper
    )
