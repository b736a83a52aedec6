"""What a reader of fitted curves must be told."""

from collections.abc import Iterator

import numpy as np

from psycore.core.results import Caution
from psycore.mixed.cautions import FEW_GROUPS
from psycore.models.psychometric.estimates import CurveEstimates
from psycore.models.psychometric.experiment import Experiment
from psycore.models.psychometric.group.curve import GroupCurve
from psycore.models.psychometric.marks import cautions_about, marks
from psycore.models.psychometric.naming import CurveNames
from psycore.models.psychometric.observer import DOUBTS
from psycore.models.psychometric.observers import doubts_about
from psycore.models.psychometric.screening import CLEAR
from psycore.numerics.arrays import Index
from psycore.present import words

NO_OPTIMUM = Caution(
    "not_converged",
    "In some condition a step or a constant fits as well as any curve, so the group curve has no optimum. "
    "Test more levels on the slope.",
)
NO_CURVE = Caution(
    "two_stages",
    "One curve for the whole group could not be fitted, so the group result pools the observers' own estimates. "
    "Where few levels lie on the slope, their JNDs lean on the prior: compare those with care.",
)
SHARED_RATES = Caution(
    "shared_rates",
    "Observers or conditions seem to differ in their lapse or guess rates, but a curve that allows for all of that "
    "could not be fitted. Lapses can then pass for a flatter curve, so treat JNDs and widths with care.",
)


def cautions(fit: CurveEstimates) -> Iterator[Caution]:
    """About what the answer rests on: the group curve, or else the observers' own."""
    spec, found = fit.spec, marks(fit.experiment)
    if fit.group_curve:
        yield from cautions_about(found, fit.names, left_out=not spec.include_marked)
        yield from _of_group_curve(fit.group_curve)
        yield from _of_conditions(fit.group_curve, fit.names)
    else:
        if fit.has_group and spec.pooling == "curve":
            yield NO_CURVE
        yield from cautions_about([mark for mark in found if mark.reason == "reversed"], fit.names, left_out=False)
        yield from doubts_about(fit.members, spec, fit.names)
        if fit.has_group:
            yield from fit.group().cautions
            yield from _without_trend(fit.experiment, fit.names)
    yield from fit.experiment.cautions


def _of_group_curve(curve: GroupCurve) -> Iterator[Caution]:
    """The engine's advice is about formulas, so most of it is for those who wrote their own."""
    spec = curve.spec
    if curve.mixed.converged and not curve.converged:
        yield NO_OPTIMUM
    if curve.too_alike:
        yield SHARED_RATES
    usual = () if spec.parameters else ("singular", "few_groups", *(() if spec.predictors else ("aliased",)))
    yield from (caution for caution in curve.mixed.cautions if caution.code not in usual)
    if usual and curve.observers < FEW_GROUPS:
        yield Caution(
            "few_groups",
            f"With {words.count(curve.observers, 'observer')}, little is known of how people differ, so the group's "
            "intervals are rough. Report each observer's own curve as well.",
        )


def _of_conditions(curve: GroupCurve, names: CurveNames) -> Iterator[Caution]:
    """The doubts that an observer's own curve can have, about the group's."""
    if not curve.converged:
        return
    experiment, marked = curve.experiment, {}
    places = np.array([curve.result(name).means["estimate"] for name in curve.spec.places]).T
    for condition, own in zip(curve.cells.index, places, strict=True):
        among = np.flatnonzero(curve.used & (experiment.condition == condition))
        levels = np.concatenate([experiment.tallies[index].x for index in among])
        name = names.condition(experiment.conditions[condition]) or "all trials"
        if not _has_trend(experiment, among):
            marked[name] = "no trend"
        elif not levels.min() <= own.min() <= own.max() <= levels.max():
            marked[name] = "outside range"
    for doubt in dict.fromkeys(marked.values()):
        yield _doubt(doubt, [name for name in marked if marked[name] == doubt], names)


def _without_trend(experiment: Experiment, names: CurveNames) -> Iterator[Caution]:
    """Flat data are a likely reason why there is no group curve."""
    used = experiment.doing_the_task(experiment.spec.include_marked)
    flat = [
        names.condition(key) or "all trials"
        for place, key in enumerate(experiment.conditions)
        if not _has_trend(experiment, np.flatnonzero(used & (experiment.condition == place)))
    ]
    if flat:
        yield _doubt("no trend", flat, names)


def _has_trend(experiment: Experiment, curves: Index) -> bool:
    return bool(experiment.screening.trends[curves].sum() >= CLEAR * np.sqrt(len(curves)))


def _doubt(doubt: str, conditions: list[str], names: CurveNames) -> Caution:
    return Caution(doubt.replace(" ", "_"), f"For the group ({names.listing(conditions)}), {DOUBTS[doubt]}")
