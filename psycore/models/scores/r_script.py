"""The same scores and tests in R, with afex."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from psycore.models.common.r_script import RScript
from psycore.models.scores.measures import MEASURES
from psycore.models.scores.result import ScoresFit

Z_RATES = "qnorm((tapply({y}, {x}, sum) + 0.5) / (table({x}) + 1))"
RESULTANT = "mean(exp(2i * pi * {y} / {period}))"
FORMULAS = {
    "mean": "mean({y})",
    "median": "median({y})",
    "trimmed-mean": "mean({y}, trim = {trim})",
    "sd": "sd({y})",
    "cv": "sd({y}) / mean({y})",
    "proportion": "sum({y}) / {n}",
    "inverse-efficiency": "mean({y}[{x} == 1]) / mean({x})",
    "slope": "coef(lm({y} ~ {x}))[[2]]",
    "intercept": "coef(lm({y} ~ {x}))[[1]]",
    "d-prime": f"sum(c(-1, 1) * {Z_RATES})",
    "criterion": f"-mean({Z_RATES})",
    "auc": "(sum(rank({y})[{x} == 1]) - sum({x}) * (sum({x}) + 1) / 2) / (sum({x}) * sum(1 - {x}))",
    "circular-sd": f"sqrt(-2 * log(Mod({RESULTANT}))) * {{period}} / (2 * pi)",
}


def r_files(fit: ScoresFit) -> dict[str, bytes]:
    """R scores the trials itself. Curves, and circular means, which are placed on a line, it takes as they are."""
    spec, cells, layout = fit.spec, fit.scored, fit.layout
    from_trials = spec.score in FORMULAS
    cell = cells.of_trial if from_trials else np.arange(cells.count)
    person = spec.participant or "participant"
    keys = {person: cells.people, **cells.factors}
    frame = pd.DataFrame({name: pd.Categorical.from_codes(f.codes[cell], f.levels) for name, f in keys.items()})
    numbers = _trial_columns(fit) if from_trials else {spec.column: cells.values}
    personal = dict([layout.covariate] if layout.covariate else [])
    if fit.paired:
        personal["other score"] = pd.Series(fit.paired.other, fit.paired.rows).reindex(range(len(layout.people)))
    row = pd.Index(layout.people).get_indexer(cells.people.codes[cell])
    frame = frame.assign(**numbers, **{name: np.asarray(values)[row] for name, values in personal.items()})[row >= 0]

    script = RScript(frame, {})
    names = {name: script.column(name, factor=name in keys) for name in frame.columns}
    kept = _vector([names[name] for name in [*keys, *personal]])
    lines = [
        *_scoring(fit, names, from_trials),
        f"parts <- split(d, d[{_vector([names[name] for name in keys])}], drop = TRUE)",
        f"cell <- function(t) cbind(t[1, {kept}, drop = FALSE], cell.score = score(t))",
        "cells <- do.call(rbind, lapply(parts, cell))",
        *_tests(fit, names, names[person]),
    ]
    return script.files(lines, _comments(fit, from_trials))


def _trial_columns(fit: ScoresFit) -> dict[str, object]:
    spec, trials = fit.spec, fit.scored.trials
    names = spec.column, spec.against, spec.difference_column, spec.trials
    return {name: values for name, values in zip(names, trials, strict=True) if name}


def _scoring(fit: ScoresFit, names: dict[str, str], from_trials: bool) -> Iterator[str]:
    spec = fit.spec
    y, x, n = (f"t${names.get(name or '')}" for name in (spec.column, spec.against, spec.trials))
    formula = FORMULAS[spec.score] if from_trials else "{y}"
    body = formula.format(y=y, x=x, n=f"sum({n})" if spec.trials else "nrow(t)", trim=spec.trim, period=spec.period)
    if spec.difference and from_trials:
        side = names[spec.difference.column]
        yield f"of.side <- function(t) {body}"
        body = f"of.side(t[t${side} == 1, ]) - of.side(t[t${side} == 0, ])"
    yield f"score <- function(t) {body}"


def _tests(fit: ScoresFit, names: dict[str, str], person: str) -> Iterator[str]:
    layout = fit.layout
    between = [names[name] for name in layout.between]
    if layout.covariate:
        covariate = names[layout.covariate[0]]
        yield f"cells${covariate} <- cells${covariate} - mean(cells${covariate})"
    if fit.effects:
        roles = {"within": [names[name] for name in layout.within], "between": between}
        roles |= {"covariate": [covariate], "observed": [covariate]} if layout.covariate else {}
        given = "".join(f"{role} = {_vector(each)}, " for role, each in roles.items() if each)
        yield f'model <- afex::aov_ez("{person}", "cell.score", cells, {given}factorize = FALSE,'
        yield '  anova_table = list(es = c("pes", "ges")))'
        yield "print(as.data.frame(model$anova_table))"
    for factor in layout.levels:
        name, paired = names[factor], str(factor in layout.within).upper()
        if layout.covariate:
            yield f'print(pairs(emmeans::emmeans(model, "{name}"), reverse = TRUE, adjust = "holm"))'
            continue
        yield f"means <- aggregate(cell.score ~ {person} + {name}, cells, mean)"
        yield f"print(pairwise.t.test(means$cell.score, means${name}, paired = {paired}, pool.sd = FALSE))"
    groups = " + ".join(["1", *between])
    yield f"people <- transform(cells, cell.score = ave(cell.score, {person}))[!duplicated(cells${person}), ]"
    if fit.null is not None and not between and not layout.covariate:
        yield f"print(t.test(people$cell.score, mu = {fit.null!r}))"
    if fit.paired:
        other = names["other score"]
        yield f"both <- people[!is.na(people${other}), ]"
        yield f"print(cor(resid(lm(cbind(cell.score, {other}) ~ {groups}, both)))[1, 2])"
        yield f'print(coef(summary(lm(cell.score ~ {groups} + {other}, both)))["{other}", ])'


def _comments(fit: ScoresFit, from_trials: bool) -> Iterator[str]:
    measure = MEASURES[fit.spec.score]
    if not from_trials:
        yield "The data are psycore's scores, one for each cell."
    elif measure.y != "number" or measure.x in ("signal", "correct") or fit.spec.difference:
        yield "Yes, signal, correct and the level b of a difference are coded 1, the others 0; ratings by their order."
    if len(fit.layout.people) < len(fit.incomplete):
        yield "Participants who were left out of the tests are not in the data."
    if fit.layout.anova.welch:
        pairs = "So does emmeans." if fit.layout.covariate else "The t tests below are Welch's."
        yield f"afex assumes equal variances, where psycore was told not to. {pairs}"


def _vector(names: list[str]) -> str:
    return "c({})".format(", ".join(f'"{name}"' for name in names))
