"""The list of models, and the defaults of each."""

from dataclasses import replace
from functools import partial

import pandas as pd

from psycore.core.advice import Advice, Answer, Given
from psycore.core.choices import validated
from psycore.core.errors import InputError
from psycore.models.common.model import Model
from psycore.models.location_scale.model import MODEL as LOCATION_SCALE
from psycore.models.psychometric.model import MODEL as PSYCHOMETRIC
from psycore.models.regression.model import MODEL as REGRESSION
from psycore.models.scores.model import scores_model
from psycore.models.scores.peers import Peers
from psycore.models.scores.result import ScoresFit
from psycore.present import words
from psycore.tables.prepare import prepare

SCORES = scores_model(Peers(curves=PSYCHOMETRIC, regression=REGRESSION))
_LISTED: tuple[Model, ...] = (REGRESSION, SCORES, PSYCHOMETRIC, LOCATION_SCALE)
MODELS = {model.name: model for model in _LISTED}


def fit_scores(data: pd.DataFrame, column: str, **choices: object) -> ScoresFit:
    """Score `column` for each `participant` and combination of the factors `by`, and test the scores.

    score: "mean", "median", "trimmed-mean" (`trim`), "sd", "cv", "proportion" (`positive`, or `trials` for counts),
        "circular-mean" or "circular-sd" (`period`). With a second column, `against`: "slope", "intercept",
        "inverse-efficiency", "d-prime", "criterion" (`positive`, `signal`), "auc" (`confidence`), or "curve"
        (`estimate`, and the choices of `fit_psychometric` as `curve`).
    difference: {"column": ..., "a": ..., "b": ...} makes the score b − a.
    covariate: a number for each participant. correlate: a column, or another score as a dict of these choices.
    null: what the overall mean is compared with. variances: "equal" or "unequal", of an ANOVA's groups.
    contrasts: [{"name": ..., "weights": {factor: {level: weight}}}]. ranks: rank tests. bounds: of equivalence.
    bayes: whether the report has Bayes factors; prior_width multiplies the scale of their priors.
    """
    return SCORES.fit(data, validated({"column": column, **choices}, SCORES.spec, "these choices"))


def suggest(data: pd.DataFrame, model: str, **given: object) -> Advice:
    """The choices that a page would make for this table. Roles and choices that are given are kept."""
    return _advice(data, model, given, ())


def _advice(data: pd.DataFrame, model: str, given: Given, steps: tuple[Given, ...]) -> Advice:
    """With answers that can give the next advice."""
    if model not in MODELS:
        raise InputError(f"There is no model {model!r}. Choose {words.listing(map(repr, MODELS), last='or')}.")
    advice = MODELS[model].suggest(prepare(data, steps) if steps else data, **given)

    def bound(answer: Answer) -> Answer:
        return replace(answer, ask=partial(_advice, data, model, {**given, **answer.given}, steps + answer.steps))

    questions = (replace(question, answers=tuple(map(bound, question.answers))) for question in advice.questions)
    return replace(advice, steps=steps, questions=tuple(questions))
