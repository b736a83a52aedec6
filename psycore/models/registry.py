"""The list of models, and the defaults of each."""

from dataclasses import replace
from functools import partial

import pandas as pd

from psycore.core.advice import Advice, Answer, Given
from psycore.core.errors import InputError
from psycore.models.common.model import Model
from psycore.models.location_scale.model import MODEL as LOCATION_SCALE
from psycore.models.psychometric.model import MODEL as PSYCHOMETRIC
from psycore.models.regression.model import MODEL as REGRESSION
from psycore.present import words
from psycore.tables.prepare import prepare

_LISTED: tuple[Model, ...] = (REGRESSION, PSYCHOMETRIC, LOCATION_SCALE)
MODELS = {model.name: model for model in _LISTED}


def suggest(data: pd.DataFrame, model: str, **given: object) -> Advice:
    """The choices that a page would make for this table. Roles and choices that are given are kept."""
    return _advice(data, model, given, ())


def _advice(data: pd.DataFrame, model: str, given: Given, steps: tuple[Given, ...]) -> Advice:
    """With answers that can give the next advice."""
    if model not in MODELS or not (advise := MODELS[model].suggest):
        raise InputError(f"There is no model {model!r}. Choose {words.listing(map(repr, MODELS), last='or')}.")
    advice = advise(prepare(data, steps) if steps else data, **given)

    def bound(answer: Answer) -> Answer:
        return replace(answer, ask=partial(_advice, data, model, {**given, **answer.given}, steps + answer.steps))

    questions = (replace(question, answers=tuple(map(bound, question.answers))) for question in advice.questions)
    return replace(advice, steps=steps, questions=tuple(questions))
