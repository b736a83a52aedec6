"""What can be chosen otherwise in a location–scale model: scores in its place, the tails, and the random slopes."""

import itertools
from collections.abc import Iterator

import numpy as np
import pandas as pd

from psycore.core.choices import Json, plain
from psycore.models.common.forks import (
    SPREAD,
    Answered,
    Fork,
    Forking,
    Option,
    Target,
    Trials,
    choosing,
    contrast_name,
    effect_title,
    handing_to,
    own_first,
    pair_name,
    widest,
)
from psycore.models.common.round_step import FEW_VALUES
from psycore.models.location_scale.effects import (
    Effect,
    design_rows,
    effects,
    fitted_values,
    landmarks,
    one_step,
)
from psycore.models.location_scale.estimates import percent
from psycore.models.location_scale.findings import noun, step_title
from psycore.models.location_scale.layout import Part
from psycore.models.location_scale.result import LocationScaleFit
from psycore.models.location_scale.spec import products
from psycore.models.location_scale.suggest import suggest

FAMILIES = {"gaussian": "normal", "student": "Student-t"}
SLOPES = ("location_slope", "scale_slope", "item_slopes")


def targets(fit: LocationScaleFit) -> list[Target]:
    """The outcome is never transformed: the SD of a logarithm is another claim than the SD."""
    spread, mean = ([_target(fit, effect) for effect in effects(fit, part)] for part in ("scale", "mean"))
    subject = f"the typical {noun(fit, 'scale')} of {fit.labels.column(fit.spec.outcome)}"
    unit = fit.labels.unit(fit.spec.outcome)
    typical = Target(about="typical spread", title=subject, axis=subject, unit=unit, quantity=SPREAD, null=None)
    return [*spread, typical, *mean]


def answer(fit: LocationScaleFit, target: Target) -> Answered:
    part: Part = "scale" if target.quantity == SPREAD else "mean"
    if not target.columns:
        return Answered.of(fitted_values(fit, part, {}).iloc[0])
    cells = pd.DataFrame(itertools.product(*target.pairs), columns=list(target.columns))
    row = target.per * target.weights(cells) @ design_rows(fit.layout, part, target.settings)
    ends = fit.contrasts(part, row[None])[["estimate", "lower", "upper"]].to_numpy()[0]
    (effect,) = (each for each in effects(fit, part) if each.names == target.columns)
    return Answered(*(percent(ends) if part == "scale" else ends).tolist())._replace(p=effect.p)


def trials(fit: LocationScaleFit, data: pd.DataFrame) -> Trials:
    """Trimming across the values of a number would take most from where the spread is largest, and flatten it."""
    spec, frame = fit.spec, fit.layout.frame
    few = [name for name in spec.predictors if fit.layout.levels(name) or frame[name].nunique() <= FEW_VALUES]
    trimmable = few == list(spec.predictors)
    return Trials((*spec.numbered_within, spec.group), spec.outcome if trimmable else None, tuple(few))


def forks(fit: LocationScaleFit, target: Target, data: pd.DataFrame) -> list[Fork]:
    families = [Option(name, choosing(family=family, quadrature_points=None)) for family, name in FAMILIES.items()]
    return [
        Fork(
            "analysis",
            "Analysis",
            (Option("location–scale model"), *_scores(fit, target)),
            "Scores ignore items, so where the model has items they are tried only if you add them.",
        ),
        Fork(
            "distribution",
            "Distribution",
            own_first(FAMILIES[fit.spec.family], families),
            "Student's t follows the bulk of the trials, where the normal SD follows the extremes.",
        ),
        _slopes(fit, data),
    ]


FORKING = Forking(targets=targets, answer=answer, trials=trials, forks=forks)


def _target(fit: LocationScaleFit, effect: Effect) -> Target:
    layout, labels, part = fit.layout, fit.labels, effect.part
    steps = [one_step(fit, part, name) for name in effect.names]
    settings = [
        [step.start, step.end] if step else landmarks(layout, name)
        for name, step in zip(effect.names, steps, strict=True)
    ]
    rows = design_rows(layout, part, dict(zip(effect.names, settings, strict=True)))
    pairs = widest(settings, np.asarray(rows @ fit.solution.coefficients[part]))
    parts = [
        step_title(fit, step) if step else pair_name(name, pair, labels, "vs" if part == "scale" else "−")
        for name, step, pair in zip(effect.names, steps, pairs, strict=True)
    ]
    subject = f"{noun(fit, part)} of {labels.column(fit.spec.outcome)}"
    return Target(
        about=effect.about,
        title=effect_title(effect.names, f"the {subject}", labels),
        axis=f"{subject}: {contrast_name(parts)}",
        unit="%" if part == "scale" else labels.unit(fit.spec.outcome),
        quantity=SPREAD if part == "scale" else "",
        columns=effect.names,
        pairs=pairs,
        joint=not all(steps),
    )


def _scores(fit: LocationScaleFit, target: Target) -> Iterator[Option]:
    """A cell's own SD is the model's only if nothing moves the mean within the cell."""
    spec, of_spread = fit.spec, target.quantity == SPREAD
    if not all(map(fit.layout.levels, spec.predictors)) or not target.columns or (of_spread and target.columns[1:]):
        return
    roles = {"participant": spec.group, "numbered_within": list(spec.numbered_within), "column": spec.outcome}
    change = handing_to("scores", **roles, by=list(spec.predictors), score="sd" if of_spread else "mean")
    yield Option(f"participants' {'SDs' if of_spread else 'means'}", change, usual=not spec.items)


def _slopes(fit: LocationScaleFit, data: pd.DataFrame) -> Fork:
    own = plain(fit.spec)
    advised = suggest(data, **{key: value for key, value in own.items() if key not in SLOPES}).choices
    structures: dict[str, Json] = {
        "intercepts only": {"location_slope": None, "scale_slope": None, "item_slopes": {}},
        "all slopes": {key: advised[key] for key in SLOPES},
    }

    def terms(choices: Json) -> list[set[tuple[str, ...]]]:
        return [{tuple(sorted(each)) for each in products(choices[key])} for key in SLOPES[:2]]

    if terms(structures["all slopes"]) == terms(structures["intercepts only"]):
        del structures["all slopes"]
    name = next((name for name, choices in structures.items() if terms(choices) == terms(own)), "as you chose them")
    options = [
        Option(each, choosing(**choices, quadrature_points=None), usual=each == "all slopes")
        for each, choices in reversed(structures.items())
    ]
    help = "With intercepts alone, participants' own effects pass for spread, so that is tried only if you add it."
    return Fork("random", "Random effects", own_first(name, options), help)
