"""Fitting variants, each once, and reading the findings off them."""

from collections.abc import Iterable, MutableMapping

import msgspec
import pandas as pd
from numpy.linalg import LinAlgError

from psycore.core import progress
from psycore.core.choices import validated
from psycore.core.errors import InputError
from psycore.models.common.fit import Fit
from psycore.models.common.forks import Answered, Target, Variant
from psycore.models.registry import MODELS, suggest
from psycore.project.robustness.plan import Garden
from psycore.project.robustness.rows import person_of
from psycore.tables.prepare import outcome_of

Known = MutableMapping[tuple[bytes, str], Answered]  # by variant and finding
NOT_CONVERGED = "It did not converge."
UNTESTABLE = "These rows cannot answer the question."


def answer_key(variant: Variant, target: Target) -> tuple[bytes, str]:
    return msgspec.json.encode(variant, order="sorted"), target.about


def refit(garden: Garden, wanted: Iterable[tuple[Variant, Target]], known: Known, doing: str) -> None:
    """Adds to `known` as it goes, so that work which is stopped resumes where it was."""
    jobs: dict[bytes, tuple[Variant, list[Target]]] = {}
    for variant, target in wanted:
        if (key := answer_key(variant, target)) not in known:
            jobs.setdefault(key[0], (variant, []))[1].append(target)
    tables = _Tables(garden)
    for done, (encoded, (variant, targets)) in enumerate(jobs.items()):
        try:
            with progress.step(done / len(jobs), doing):
                fit = _fitted(variant, tables.of(variant))
                answers = [_answered(fit, target) for target in targets]
        except (InputError, LinAlgError) as error:
            answers = [Answered(failure=str(error))] * len(targets)
        known.update({(encoded, target.about): each for target, each in zip(targets, answers, strict=True)})


class _Tables:
    """Variants with the same steps follow each other, so only the last table is kept."""

    def __init__(self, garden: Garden) -> None:
        self.garden, self.own = garden, garden.study.analysis.steps
        self.steps, self.data = self.own, garden.data

    def of(self, variant: Variant) -> pd.DataFrame:
        inputs, steps = self.garden.study.inputs, variant.steps
        if steps != self.steps:
            only_adds = steps[: len(self.own)] == self.own
            data, rest = (self.garden.data, steps[len(self.own) :]) if only_adds else (inputs.table.data, steps)
            for step in rest:
                data = outcome_of(step, data, inputs.tables).data
            self.steps, self.data = steps, data
        if not variant.without:
            return self.data
        return self.data[~person_of(self.data, self.garden.trials.people).isin(variant.without).to_numpy()]


def _fitted(variant: Variant, data: pd.DataFrame) -> Fit:
    model = MODELS[variant.model]
    choices = suggest(data, model.name, **variant.choices).choices if variant.suggested else variant.choices
    fit = model.fit(data, validated(choices, model.spec, "these choices"))
    if not fit.converged:
        raise InputError(NOT_CONVERGED)
    return fit


def _answered(fit: Fit, target: Target) -> Answered:
    try:
        found = MODELS[fit.model].forking.answer(fit, target)
    except InputError as error:
        return Answered(failure=str(error))
    needed = [found.estimate] if target.null is None else [found.p, found.lower]
    return found if pd.notna(needed).any() else Answered(failure=UNTESTABLE)
