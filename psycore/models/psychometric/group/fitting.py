"""Handing the trials of a whole experiment to the mixed-model engine."""

from dataclasses import replace
from itertools import compress

import numpy as np

from psycore.core.errors import InputError
from psycore.formula.parser import quoted
from psycore.mixed.cautions import FEW_GROUPS
from psycore.mixed.fit import fit_mixed
from psycore.mixed.spec import MixedSpec
from psycore.models.psychometric.counts import BLANK, Tally, pooled
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.experiment import Experiment
from psycore.models.psychometric.group.curve import GroupCurve
from psycore.models.psychometric.group.family import CurveFamily
from psycore.models.psychometric.group.formulas import Formulas, Usual, contrast_columns, unused
from psycore.models.psychometric.group.rates import freer_rates, is_better
from psycore.models.psychometric.optimum import Criterion, fit_curves
from psycore.numerics.arrays import Array, Mask

FEWEST_POINTS = 3
MOST_INTEGRATED = 3  # effects, a random rate among them: quadrature over more takes many seconds
MOST_WORK = 1e6  # levels of curves times nodes: some ten seconds
FARTHEST = 1.5  # in t: a start lies little beyond the levels,
WIDTHS = (0.3, 4)  # and is neither a step nor flat


def fit_one_curve(experiment: Experiment, include_marked: bool) -> GroupCurve:
    spec, trials = experiment.spec, experiment.trials
    used = experiment.doing_the_task(include_marked)
    rows = used[trials.curve]
    if trials.k[rows].sum() in (0, trials.n[rows].sum()):
        raise InputError(f"Every trial has the same {spec.response!r}, so there is no curve. Check the columns.")
    if spec.form == "sigmoid" and all(_is_step(counts) for counts in compress(experiment.tallies, used)):
        raise InputError("Every observer's responses are a step, so a curve has no optimum. Test closer levels.")
    keys = [experiment.conditions[place] for place in np.unique(experiment.condition[used])]
    sizes = dict(zip(spec.conditions, (len(set(levels)) for levels in zip(*keys, strict=True)), strict=True))
    factors = [name for name, count in sizes.items() if count > 1]

    curve = trials.curve[rows]
    yes, no, direction = (unused(name, spec.columns) for name in ("yes", "no", "direction"))
    added = {yes: trials.k[rows], no: (trials.n - trials.k)[rows], direction: experiment.screening.usual[curve]}
    frame = experiment.frame[rows].assign(**added, **{spec.stimulus: trials.x[rows]})
    contrasts = {name: contrast_columns(frame, name) for name in factors if experiment.varies_within(name)}
    frame = frame.assign(**{name: values for each in contrasts.values() for name, values in each.items()})

    form = CurveForm.of(spec, spec.form != "sigmoid" and experiment.screening.usual[0] < 0)
    begin = _rough(experiment, used, form)[:, experiment.condition[curve]]
    link = "log" if spec.axis == "log" else "identity"
    family = CurveFamily(link, form, pooled(experiment.tallies).axis, (spec.stimulus, direction), begin)

    def attempt(formulas: Formulas, points: int | None) -> GroupCurve:
        (_, first), *others = formulas.of.items()
        model = MixedSpec(
            formula=f"cbind({quoted(yes)}, {quoted(no)}) ~ {first.strip().removeprefix('~')}",
            family=family.name,
            parameters=dict(others),
            df=spec.df,
            quadrature_points=points,
            levels=dict.fromkeys(spec.conditions, ()) | spec.levels,
        )
        return GroupCurve(experiment, used, formulas, family, fit_mixed(frame, model, family))

    people = len(np.unique(experiment.person[used]))
    # Beside the standard errors of so few people, the error of Laplace's method is nothing.
    points = spec.quadrature_points or (1 if people < FEW_GROUPS else None)
    usual = Usual(experiment, used, factors, {name: list(each) for name, each in contrasts.items()})
    for formulas in usual.candidates():
        # Quadrature would run over every group's effects for each observer, and such curves are long enough without.
        found = attempt(formulas, points or (1 if formulas.by_group and not spec.parameters else None))
        if not found.converged and points is None and _can_integrate(found):
            found = attempt(formulas, FEWEST_POINTS)
        if found.converged:
            break
    few_effects = sum(block.k for block in found.mixed.problem.layout.blocks) < MOST_INTEGRATED
    too_alike = False
    for rates in freer_rates(found, factors) if found.converged else ():
        freer = attempt(formulas._replace(of=formulas.of | rates), points or (None if few_effects else 1))
        if is_better(freer, found):
            return replace(freer, too_alike=too_alike)
        too_alike |= not freer.converged
    return replace(found, too_alike=too_alike)


def _is_step(counts: Tally) -> bool:
    """Whether no level with a "no" lies beyond one with a "yes", or the other way round."""
    yes, no = counts.x[counts.k > 0], counts.x[counts.k < counts.n]
    return not (len(yes) and len(no)) or no[-1] <= yes[0] or yes[-1] <= no[0]


def _can_integrate(failed: GroupCurve) -> bool:
    """With few levels on a slope, an observer's effects can have two modes, at whose meeting Laplace's method fails."""
    mixed, blocks = failed.mixed, failed.mixed.problem.layout.blocks
    rows = mixed.solution.derivatives.system.layout.rows  # once equal ones are collapsed
    return len(blocks) == 1 and mixed.quadrature_points == 1 and rows * FEWEST_POINTS ** blocks[0].k <= MOST_WORK


def _rough(experiment: Experiment, used: Mask, form: CurveForm) -> Array:
    """(predictors of the edges, conditions), from the curve of all of a condition's trials."""
    everything, together = pooled(experiment.tallies), []
    for place in range(len(experiment.conditions)):
        own = np.flatnonzero(used & (experiment.condition == place))
        counts: Tally = pooled([experiment.tallies[index] for index in own]) if len(own) else everything
        together.append(counts if np.count_nonzero(counts.t > BLANK) > 1 else everything)
    found = fit_curves(Criterion(form), together).parameters
    centre, half_range = np.array([counts.axis[1:] for counts in together]).T
    with np.errstate(all="ignore"):
        places = centre + half_range * np.clip(np.nan_to_num(form.places(found)), -FARTHEST, FARTHEST)
        widths = half_range * np.clip(form.breadth / np.abs(form.split(found)[1]), *WIDTHS)
    if form.kind == "window":
        window = np.maximum(places[1] - places[0], WIDTHS[0] * half_range)
        return np.vstack([places.mean(axis=0), np.log(window), np.log(widths / form.breadth)])
    return np.vstack([places, np.log(widths if form.kind == "bell" else widths / form.breadth)])
