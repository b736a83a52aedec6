"""Fitting psychometric curves."""

from dataclasses import replace
from typing import Any

import pandas as pd

from psycore.core.choices import validated
from psycore.models.psychometric.experiment import Experiment, read_experiment
from psycore.models.psychometric.marks import cautions_about, marks
from psycore.models.psychometric.observers import doubts_about
from psycore.models.psychometric.result import PsychometricFit
from psycore.models.psychometric.spec import CurveSpec


def fit_psychometric(data: pd.DataFrame, stimulus: str, response: str, **choices: Any) -> PsychometricFit:
    """Fit a curve to each combination of the columns `by`, and one curve to the whole group.

    positive: the response that counts; or trials: the column with the number of trials, if `response` holds counts.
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


def fit(data: pd.DataFrame, spec: CurveSpec) -> PsychometricFit:
    return _one_by_one(read_experiment(data, spec))


def _one_by_one(experiment: Experiment) -> PsychometricFit:
    """Without a group curve the answer rests on the observers' own curves, so they are fitted at once."""
    spec = experiment.spec
    bare = PsychometricFit(
        spec=spec,
        source=experiment.source,
        n_obs=len(experiment.frame),
        converged=True,
        cautions=(),
        experiment=experiment,
    )
    marked = cautions_about([mark for mark in marks(experiment) if mark.reason == "reversed"], bare.names, False)
    pooled = bare.group().cautions if bare.has_group else ()
    return replace(
        bare,
        converged=not any(curve.doubt == "not converged" for curve in bare.members),
        cautions=(*marked, *doubts_about(bare.members, spec, bare.names), *pooled, *experiment.cautions),
    )
