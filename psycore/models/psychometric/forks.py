"""What can be chosen otherwise about curves: their shape, who counts, and how observers are pooled."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from psycore.core.choices import plain
from psycore.core.errors import InputError
from psycore.core.results import Finding
from psycore.models.common.curve_forks import curve_forks
from psycore.models.common.forks import (
    Answered,
    Fork,
    Forking,
    Option,
    Pair,
    Target,
    Trials,
    choosing,
    contrast_name,
    effect_title,
    pair_name,
    widest,
)
from psycore.models.psychometric.findings import findings
from psycore.models.psychometric.group.summary import ENDS, GroupResult
from psycore.models.psychometric.naming import spelled
from psycore.models.psychometric.quantities import in_ratios
from psycore.models.psychometric.result import PsychometricFit
from psycore.numerics.wald import wald_table


@dataclass(frozen=True, kw_only=True)
class CurveTarget(Target):
    """Without columns, it is whatever the finding of that name estimates."""

    of_cells: bool = False  # the pairs name two conditions, as where all are compared two by two


def targets(fit: PsychometricFit) -> list[Target]:
    return [target for finding in findings(fit) for target in _target(fit, finding)]


def answer(fit: PsychometricFit, target: Target) -> Answered:
    assert isinstance(target, CurveTarget)
    if fit.spec.pooling == "curve" and fit.has_group and not fit.group_curve:
        raise InputError("The group curve did not converge.")
    if not target.columns:
        found = next((each for each in findings(fit) if each.about == target.about), None)
        return Answered.of(found) if found else Answered()
    name, curve = target.quantity, fit.group_curve
    group = fit.group(name)
    if target.of_cells or (not curve and len(group.by) == 1):
        return _of_pair(group, target)
    effects = group.effects if curve else fit.plain_test(name).effects
    effect = next((each for each in effects if set(each.columns) == set(target.columns)), None)
    if not effect or effect.obstacle:
        raise InputError("Too few curves are usable to test it.")
    back = np.exp if group.ratios else np.asarray
    if curve:
        values, rows, _ = curve.linearised(name, fit.spec)
        weights = target.weights(curve.cells)
        linear = curve.mixed.effects.joint.table(weights[None] @ rows, pd.RangeIndex(1))
        ends = wald_table(weights[None] @ values, linear["se"], linear["df"], linear.index)[ENDS].iloc[0]
        return Answered(*back(ends).tolist())._replace(p=effect.p)
    if np.isfinite(effect.estimate):
        return Answered(effect.estimate, effect.lower, effect.upper, effect.p)
    weights = target.weights(pd.DataFrame(group.keys, columns=list(group.by)))
    return Answered(float(back(weights @ _averaged(group))), p=effect.p)


def trials(fit: PsychometricFit, data: pd.DataFrame) -> Trials:
    spec = fit.spec
    return Trials((*spec.numbered_within, spec.participant) if spec.participant and fit.has_group else ())


def forks(fit: PsychometricFit, target: Target, data: pd.DataFrame) -> list[Fork]:
    spec = fit.spec
    *shape, prior = curve_forks(plain(spec))
    if not fit.has_group:
        return [*shape, prior]
    pooling = [
        Option("one curve for the group", choosing(pooling="curve")),
        Option("each observer's own curve", choosing(pooling="two-stage")),
    ]
    if spec.predictors or spec.parameters:  # which only a group curve can have
        pooling = pooling[:1]
    elif not fit.group_curve:
        pooling.reverse()
    observers = [Option("as chosen")]
    if not fit.experiment.doing_the_task().all():
        name = "without those who are marked" if spec.include_marked else "with those who are marked"
        observers.append(Option(name, choosing(include_marked=not spec.include_marked)))
    if spec.leave_out:
        observers.append(Option("with those you left out", choosing(leave_out=[])))
    return [
        Fork("observers", "Observers", tuple(observers), "Marked observers give one answer, guess, or run backwards."),
        *shape,
        Fork("pooling", "Pooling", tuple(pooling), "Own curves are fitted one by one, and then averaged."),
        prior._replace(applies=lambda variant: variant.choices["pooling"] != "curve"),
    ]


FORKING = Forking(targets=targets, answer=answer, trials=trials, forks=forks)


def _averaged(group: GroupResult) -> np.ndarray:
    means = group.means["estimate"].to_numpy()
    return np.log(means) if group.ratios else means


def _of_pair(group: GroupResult, target: Target) -> Answered:
    """Among several conditions, the claim is that any two differ, by Holm's method."""
    first, second = (spelled(key) for key in zip(*target.pairs, strict=True))
    if (first, second) not in group.contrasts.index:
        raise InputError("A condition that is compared has no data left.")
    return Answered.of(group.contrasts.loc[first, second])._replace(p=group.contrasts["p"].min())


def _target(fit: PsychometricFit, finding: Finding) -> Iterator[Target]:
    spec, names, labels = fit.spec, fit.names, fit.labels
    name, _, rest = finding.about.partition(": ")
    subject = f"the {names.estimate(name)}"
    terms = (term for size in range(len(spec.conditions)) for term in itertools.combinations(spec.conditions, size + 1))
    columns = next((term for term in terms if rest in (":".join(term), ",".join(term))), ())
    if finding.obstacle or not (columns and fit.has_group):
        if np.isfinite(finding.estimate) or np.isfinite(finding.p):
            yield _as_found(fit, finding)
        return

    ratios, of_cells = in_ratios(name, spec), rest != ":".join(columns)
    sign = "/" if ratios else "−"
    group = fit.group(name, by=columns) if fit.group_curve else fit.group(name)
    pairs: tuple[Pair, ...]
    if of_cells or not fit.group_curve:
        low, high = list(itertools.combinations(group.keys, 2))[int(np.nanargmin(group.contrasts["p"]))]
        pairs = tuple(zip(low, high, strict=True))
        contrast = f"{names.condition(high)} {sign} {names.condition(low)}"
    else:
        settings = [list(dict.fromkeys(levels)) for levels in zip(*group.keys, strict=True)]
        means = dict(zip(group.keys, _averaged(group), strict=True))
        pairs = widest(settings, np.array([means[key] for key in itertools.product(*settings)]))
        contrast = contrast_name([pair_name(*each, labels, sign) for each in zip(columns, pairs, strict=True)])
    yield CurveTarget(
        about=finding.about,
        title=f"the differences in {subject}" if of_cells else effect_title(columns, subject, labels),
        axis=f"{names.estimate(name)}: {contrast}",
        unit="" if ratios else names.unit(name),
        quantity=name,
        columns=columns,
        pairs=pairs,
        joint=len(group.keys) > 2 ** (1 if of_cells else len(columns)),
        null=float(ratios),
        of_cells=of_cells,
    )


def _as_found(fit: PsychometricFit, finding: Finding) -> Target:
    """An overall estimate, the effect of a further predictor, or the difference between one observer's two curves."""
    names, ratio = fit.names, finding.scale == "ratio"
    name, _, rest = finding.about.partition(": ")
    axis, title = names.estimate(name), f"the {names.estimate(name)}"
    if rest:
        title = effect_title([rest], title, fit.labels)
        if fit.has_group:
            axis += f": {'ratio' if ratio else 'change'} for each unit of {fit.labels.column(rest)}"
        else:
            axis += f": {' − '.join(map(names.condition, reversed(fit.experiment.conditions)))}"
    null = float(ratio) if rest or finding.test else None
    return CurveTarget(about=finding.about, title=title, axis=axis, unit="" if ratio else names.unit(name), null=null)
