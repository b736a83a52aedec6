"""What can be chosen otherwise about scores: the mixed model in their place, the score, and the test."""

import itertools
from collections.abc import Iterator

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.models.common.curve_forks import curve_forks
from psycore.models.common.forks import (
    LINKED,
    SPREAD,
    Answered,
    Fork,
    Forking,
    Option,
    Pair,
    Target,
    Trials,
    Variant,
    choosing,
    contrast_name,
    effect_title,
    handing_to,
    own_first,
    signs,
    typed_number,
    widest,
)
from psycore.models.scores import naming, ranks
from psycore.models.scores.effects import ScoreEffect
from psycore.models.scores.findings import CONTRAST, CORRELATION, OVERALL, SPEARMAN_INFLATION
from psycore.models.scores.result import ScoresFit
from psycore.models.scores.trial_level import regression_roles
from psycore.numerics.t_tests import TTest
from psycore.present import words
from psycore.tables import columns
from psycore.tables.hints import hinted

CENTRES = ("mean", "median", "trimmed-mean")
TRIMMED = (*CENTRES, "sd", "cv", "slope", "intercept", "inverse-efficiency")  # scores of a measurement


def targets(fit: ScoresFit) -> list[Target]:
    """Rank tests answer the same questions, so they share their terms' targets."""
    found = [_of_term(fit, effect) for effect in fit.effects]
    score = f"the {naming.score_name(fit.spec, fit.labels)}"
    if fit.paired:
        title = f"the correlation of {score} with {fit.other_name}"
        found.append(Target(about=CORRELATION, title=title, axis="correlation", quantity=CORRELATION))
    if fit.null is not None or not found:
        found.append(_with_carriers(fit, about=OVERALL, title=score, contrast="", null=fit.null))
    for name in fit.own_contrasts:
        about, title = CONTRAST + name, f"the contrast “{name}”"
        found.append(Target(about=about, title=title, axis=title, unit=_unit(fit), quantity=about))
    return found


def answer(fit: ScoresFit, target: Target) -> Answered:
    spec, layout = fit.spec, fit.layout
    if target.quantity == CORRELATION and fit.paired:
        found = fit.paired.correlation(spec.ranks)
        return Answered(found.r, *found.interval(SPEARMAN_INFLATION if spec.ranks else 1), found.p)
    if target.quantity.startswith(CONTRAST):
        return _answered(fit.own_contrasts[target.quantity.removeprefix(CONTRAST)])

    settings = target.settings
    weights = {name: signs(layout.levels[name], pair) for name, pair in settings.items() if name in layout.levels}
    factors = {name for name in settings if name in weights or name == spec.covariate}
    effect = next((effect for effect in fit.effects if set(effect.factors) == factors), None)
    if spec.covariate in factors:
        test = effect and effect.difference
    else:
        test = layout.term_contrast(weights, 0 if factors else target.null or 0)
    # A slope is for each unit of a number, and so is a covariate's.
    steps = [float(pair[1]) - float(pair[0]) for name, pair in settings.items() if name in _numbers(fit)]
    factor = target.per * float(np.prod(steps))
    if target.quantity == SPREAD:
        factor = 100 / layout.term_contrast({name: (each < 0) * 1.0 for name, each in weights.items()}).estimate
    given = _answered(test, factor) if test else Answered()
    if spec.ranks and len(factors) < 2 and target.null is not None:
        ranked = ranks.of_factor(layout, *factors) if factors else ranks.of_pair(layout, {}, target.null or 0)
        return given._replace(p=ranked.p)
    return given._replace(p=effect.p) if target.joint and effect else given


def trials(fit: ScoresFit, data: pd.DataFrame) -> Trials:
    spec = fit.spec
    conditions = (*spec.by, *filter(None, [spec.difference_column]))
    return Trials(spec.person_columns, spec.column if spec.score in TRIMMED else None, conditions, row_each=True)


def forks(fit: ScoresFit, target: Target, data: pd.DataFrame) -> list[Fork]:
    spec = fit.spec
    help = "The mixed model has the random slopes and the items that its own page would give it."
    found = [Fork("analysis", "Analysis", (Option("scores"), *_mixed_models(fit, target, data)), help)]
    if spec.score in CENTRES and fit.scored.n.max() > 2:
        found.append(_centre(fit))
    if spec.score == "curve":
        found += curve_forks(spec.curve, _of_curve)
    return [*found, _test(fit, target)]


FORKING = Forking(targets=targets, answer=answer, trials=trials, forks=forks)


def _answered(test: TTest, factor: float = 1) -> Answered:
    lower, upper = sorted(factor * end for end in test.interval())
    return Answered(factor * test.estimate, lower, upper, test.p)


def _unit(fit: ScoresFit) -> str:
    return fit.labels.unit(naming.unit_column(fit.spec))


def _numbers(fit: ScoresFit) -> list[str | None]:
    return [fit.spec.covariate, fit.spec.against if fit.spec.score == "slope" else None]


def _one_unit(fit: ScoresFit, column: str) -> Pair:
    middle = float(np.nanmean(columns.numbers(fit.source[column])))
    return middle - 0.5, middle + 0.5


def _of_term(fit: ScoresFit, effect: ScoreEffect) -> Target:
    layout, labels = fit.layout, fit.labels
    factors = [name for name in effect.factors if name in layout.levels]
    settings = [layout.levels[name] for name in factors]
    corners = itertools.product(*(np.eye(len(levels)) for levels in settings))
    means = [layout.model_contrast(dict(zip(factors, corner, strict=True))).estimate for corner in corners]
    pairs = dict(zip(factors, widest(settings, np.array(means)), strict=True))
    parts = [naming.subtraction(name, *pair, labels) for name, pair in pairs.items()]
    if (covariate := fit.spec.covariate) in effect.factors and covariate:
        pairs[covariate] = _one_unit(fit, covariate)
        parts.append(f"for each unit of {labels.column(covariate)}")
    title = effect_title(effect.factors, f"the {naming.score_name(fit.spec, labels)}", labels)
    return _with_carriers(fit, effect.name, title, contrast_name(parts), pairs=pairs, joint=effect.difference is None)


def _with_carriers(
    fit: ScoresFit,
    about: str,
    title: str,
    contrast: str,
    pairs: dict[str, Pair] | None = None,
    joint: bool = False,
    null: float | None = 0,
) -> Target:
    """With the columns whose effect on single trials is the score, so that a model of trials can answer too."""
    spec, pairs = fit.spec, dict(pairs or {})
    if spec.against and spec.score == "slope":
        pairs[spec.against] = _one_unit(fit, spec.against)
    elif spec.against and spec.score == "d-prime" and spec.signal is not None:
        levels = columns.factor(fit.source[spec.against].dropna()).levels
        noise = next(level for level in levels if words.label(level) != words.label(spec.signal))
        pairs[spec.against] = noise, spec.signal
    if (difference := spec.difference) and difference.a is not None and difference.b is not None:
        pairs[difference.column] = difference.a, difference.b
    score = naming.score_name(spec, fit.labels)
    return Target(
        about=about,
        title=title,
        axis=f"{score}: {contrast}" if contrast else score,
        unit=_unit(fit),
        quantity=LINKED if spec.score == "d-prime" else "",
        columns=tuple(pairs),
        pairs=tuple(pairs.values()),
        joint=joint,
        null=null,
    )


def _mixed_models(fit: ScoresFit, target: Target, data: pd.DataFrame) -> Iterator[Option]:
    spec, roles = fit.spec, regression_roles(fit)
    difference = spec.difference_column
    more_levels = difference and data[difference].nunique() > 2  # their test would be joined to the others'
    if not roles or target.quantity not in ("", LINKED) or target.null != 0 or not target.columns:
        return
    if more_levels and target.joint:
        return
    straight = {"family": "gaussian"} if spec.score == "slope" else {}
    yield Option("mixed model", handing_to("regression", **roles, **straight))
    if spec.score in CENTRES and hinted(spec.column, "latency") and data[spec.column].min() > 0:
        yield Option("mixed model, lognormal", handing_to("regression", **roles, family="lognormal"))


def _centre(fit: ScoresFit) -> Fork:
    def trimmed(share: float) -> Option:
        if not 0 < share < 0.5:
            raise InputError("A trimmed mean leaves out between 0 and 50% at each end, such as 10%.")
        return Option(f"{100 * share:g}% trimmed mean", choosing(score="trimmed-mean", trim=share))

    def typed(text: str) -> Option:
        return trimmed(typed_number(text.removesuffix("trimmed mean"), "10%"))

    spec = fit.spec
    options = [Option("mean", choosing(score="mean")), Option("median", choosing(score="median")), trimmed(0.2)]
    own: str = spec.score
    if own == "trimmed-mean":
        own = trimmed(spec.trim).name if spec.trim else "mean"
    return Fork(
        "score", "Score", own_first(own, options), "Type a share, such as 10%, for another trimmed mean.", typed
    )


def _of_curve(variant: Variant, **choices: object) -> Variant:
    return variant.choosing(curve={**variant.choices["curve"], **choices})


def _test(fit: ScoresFit, target: Target) -> Fork:
    spec, layout, correlated = fit.spec, fit.layout, target.quantity == CORRELATION
    factors = [name for name in target.columns if name in layout.levels]
    plain = not (spec.covariate or target.quantity.startswith(CONTRAST))
    has_ranks = plain and len(factors) < 2 and target.null is not None
    has_welch = bool(layout.between) and not (layout.is_t_test or correlated)
    unequal = has_welch and spec.variances == "unequal"  # pooling the variances would then be careless

    usual = "Pearson" if correlated else "t test or ANOVA"
    options = [Option(usual, choosing(ranks=False, variances="equal"), usual=not unequal)]
    if has_welch:
        options.append(Option("unequal variances", choosing(ranks=False, variances="unequal")))
    if has_ranks:
        options.append(Option("ranks", choosing(ranks=True)))
    of_means = "unequal variances" if unequal else usual
    own = "ranks" if spec.ranks and has_ranks else of_means
    help = "A rank test gives the verdict. The estimate and interval drawn for it are those of the mean."
    return Fork("test", "Test", own_first(own, options), help)
