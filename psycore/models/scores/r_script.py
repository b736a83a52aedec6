"""The same scores and tests in R, with afex, BayesFactor and the functions of tests.R."""

from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files

import numpy as np
import pandas as pd

from psycore.core.results import ALPHA
from psycore.models.common.r_script import RScript, literal
from psycore.models.scores.effects import own_weights
from psycore.models.scores.findings import CONTRAST, CORRELATION, OVERALL, RANKS
from psycore.models.scores.measures import MEASURES
from psycore.models.scores.result import ScoresFit
from psycore.numerics.anova import subsets
from psycore.numerics.bayes_anova import MOST_TERMS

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
    person = spec.participant or "row of the table"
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
        _design(fit, names, names[person]),
        'source("psycore-tests.R")',
        *_anova(fit, names, names[person]),
        *(f"report({literal(name)}, {call})" for name, call in _tests(fit, names)),
    ]
    functions = files("psycore.models.scores").joinpath("tests.R").read_bytes()
    return script.files(lines, _comments(fit, from_trials)) | {"psycore-tests.R": functions}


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


def _design(fit: ScoresFit, names: dict[str, str], person: str) -> str:
    spec, layout = fit.spec, fit.layout
    entries = {
        "id": f'"{person}"',
        "within": _vector(names[name] for name in layout.within),
        "between": _vector(names[name] for name in layout.between),
        "covariate": _vector([names[spec.covariate]] if spec.covariate else []),
        "unequal": str(layout.anova.welch).upper(),
        "bound": spec.bounds or "NULL",
        "width": spec.prior_width if spec.bayes else "NULL",
    }
    return f"design <- list({', '.join(f'{name} = {value}' for name, value in entries.items())})"


def _anova(fit: ScoresFit, names: dict[str, str], person: str) -> Iterator[str]:
    layout = fit.layout
    if layout.is_t_test:
        return
    if layout.covariate:
        covariate = names[layout.covariate[0]]
        yield f"cells${covariate} <- cells${covariate} - mean(cells${covariate})"
    if layout.levels:
        yield 'model <- afex::aov_ez(design$id, "cell.score", cells, design$between, design$within, design$covariate,'
        yield '  observed = design$covariate, factorize = FALSE, anova_table = list(es = c("pes", "ges")))'
        yield 'report("ANOVA with equal variances", as.data.frame(model$anova_table))'
    if fit.spec.bayes and len(fit.effects) <= MOST_TERMS:
        terms = (":".join(names[name] for name in effect.factors) for effect in fit.effects)
        within = [names[name] for name in layout.within]
        slopes = (":".join([person, *(within[place] for place in term)]) for term in subsets(len(within))[:-1])
        yield f'report("Bayes factors", bayes.of({_vector(terms)}, {_vector(slopes)}))'


def _tests(fit: ScoresFit, names: dict[str, str]) -> Iterator[tuple[str, str]]:
    """The name and the call of each test. One that is a finding has that finding's name."""
    spec, layout = fit.spec, fit.layout
    tested = [effect for effect in fit.effects if not np.isnan(effect.p)]
    for effect in tested:
        factors = [names[name] for name in effect.factors]
        crossed = set(effect.factors) <= set(spec.by)
        singular = effect.f.size > len(layout.people) * layout.anova.df  # more within df than error df: afex has no ε
        if (layout.anova.welch or singular or not layout.levels) and not effect.by_t:
            yield effect.name, f"f.of({_vector(factors)})"
        if effect.difference and crossed:
            weights = _weights(dict.fromkeys(factors, (-1, 1)))
            name, model = (effect.name, "FALSE") if effect.by_t else (f"difference: {effect.name}", "TRUE")
            yield name, f"t.of({weights}, model = {model})"
        if crossed and not effect.by_t and (len(factors) == 1 or (len(factors) == 2 and effect.p < ALPHA)):
            yield f"pairs: {effect.name}", f"pairs.of({', '.join(map(literal, factors))})"
    for factor in spec.by if spec.ranks else ():
        yield RANKS + factor, f'ranks.of("{names[factor]}")'
        if len(layout.levels[factor]) > 2:
            yield f"ranks of pairs: {factor}", f'pairs.of("{names[factor]}", test = wilcoxon.of)'
    if fit.null is not None or not (fit.effects or fit.paired):
        yield OVERALL, f"t.of(list(), null = {fit.null or 0!r}, model = TRUE)"
    if fit.null is not None and spec.ranks:
        yield RANKS + OVERALL, f"wilcoxon.of(list(), null = {fit.null!r})"
    if fit.paired and not np.isnan(fit.paired.correlation().r):
        yield CORRELATION, f'correlation.of("{names["other score"]}")'
        if spec.ranks:
            yield RANKS + CORRELATION, f'correlation.of("{names["other score"]}", ranks = TRUE)'
    for contrast in spec.contrasts:
        own = {names[factor]: each for factor, each in own_weights(layout, contrast).items()}
        yield CONTRAST + contrast.name, f"t.of({_weights(own)})"


def _weights(weights: Mapping[str, Iterable[float]]) -> str:
    vectors = (f"{name} = c({', '.join(f'{w:.15g}' for w in each)})" for name, each in weights.items())
    return f"list({', '.join(vectors)})"


def _comments(fit: ScoresFit, from_trials: bool) -> Iterator[str]:
    measure = MEASURES[fit.spec.score]
    if not from_trials:
        yield "The data are psycore's scores, one for each cell."
    elif measure.y != "number" or measure.x in ("signal", "correct") or fit.spec.difference:
        yield "Yes, signal, correct and the level b of a difference are coded 1, the others 0; ratings by their order."
    if len(fit.layout.people) < len(fit.incomplete):
        yield "Participants who were left out of the tests are not in the data."
    if fit.layout.is_brown_forsythe:
        yield "afex gives the effect sizes. Its F tests assume equal variances, so psycore reports those of f.of."
    if fit.spec.bayes and fit.layout.covariate:
        yield "BayesFactor gives all terms with the covariate one prior, so its Bayes factors differ a little."
    yield "The intervals of effect sizes, and split-half reliabilities, are not computed here."


def _vector(names: Iterable[str]) -> str:
    return f"c({', '.join(map(literal, names))})"
