"""Fitting psychometric curves."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from psycore.core.choices import validated
from psycore.core.errors import InputError
from psycore.core.threads import one_thread
from psycore.models.psychometric.experiment import Experiment, read_experiment
from psycore.models.psychometric.group.fitting import fit_one_curve
from psycore.models.psychometric.result import GroupCurveFit, PsychometricFit
from psycore.models.psychometric.spec import CurveSpec
from psycore.present.labels import NO_LABELS


def fit_psychometric(data: pd.DataFrame, stimulus: str, response: str, **choices: object) -> PsychometricFit:
    """Fit a curve to each combination of the columns `by`, and one curve to the whole group.

    positive: the response that counts; or trials: the column with the number of trials, if `response` holds counts
        or proportions.
    participant: the column of observers, for group results. numbered_within: columns within which its labels restart.
    leave_out, flip: participants, or dicts of columns' values, to drop or to count the other response of.
    standard: a number or a column, for shifts and Weber fractions. proportion: where the threshold is read.
    form: "sigmoid", "bell" or "window". axis: "linear" or "log".
    sigmoid: "gauss", "logistic", "weibull", "gumbel", "reverse-gumbel" or "cauchy".
    guess, lapse: a number or "free"; guess="lapse" ties them.

    Each observer's own curve:
    method: "bayes", "ml" or "least-squares". max_guess, max_lapse: bounds for the last two.
    prior: "broad" or "psignifit". overdispersion: "mild" or "strong", what it expects of an unsteady observer.
    resamples, seed: of the intervals.

    The group:
    pooling: "curve", "two-stage" or "none". include_marked: keep those who do not seem to do the task.
    predictors: further columns that may move the group curve. parameters, quadrature_points, df: see `fit_group_curve`.
    """
    return fit(data, validated({"stimulus": stimulus, "response": response, **choices}, CurveSpec, "these choices"))


@one_thread
def fit(data: pd.DataFrame, spec: CurveSpec) -> PsychometricFit:
    experiment = read_experiment(data, spec)
    asked_for = bool(spec.parameters or spec.predictors)
    if asked_for and spec.pooling != "curve":
        raise InputError('Formulas and further predictors belong to the group curve. Choose pooling="curve".')
    if asked_for:
        return with_group_curve(experiment)
    if spec.pooling == "curve" and experiment.has_group:
        with suppress(InputError):  # about formulas that the user never wrote; a caution tells of the change of method
            if (found := with_group_curve(experiment)).converged:
                return found
    return _one_by_one(experiment)


def with_group_curve(experiment: Experiment) -> GroupCurveFit:
    curve = fit_one_curve(experiment, experiment.spec.include_marked)
    return GroupCurveFit(
        spec=experiment.spec,
        source=experiment.source,
        n_obs=len(experiment.frame),
        converged=curve.converged,
        cautions=(),
        experiment=experiment,
        group_curve=curve,
    ).labelled(NO_LABELS)


def _one_by_one(experiment: Experiment) -> PsychometricFit:
    """Without a group curve the answer rests on the observers' own curves, so they are fitted at once."""
    bare = PsychometricFit(
        spec=experiment.spec,
        source=experiment.source,
        n_obs=len(experiment.frame),
        converged=True,
        cautions=(),
        experiment=experiment,
    )
    return replace(bare, converged=all(curve.doubt != "not converged" for curve in bare.members)).labelled(NO_LABELS)
