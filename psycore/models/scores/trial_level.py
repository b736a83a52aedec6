"""The mixed model of the trials beside the tests of the scores."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from psycore.core.choices import Json, validated
from psycore.core.errors import InputError
from psycore.core.results import ALPHA
from psycore.formula.parser import quoted
from psycore.models.scores import naming
from psycore.models.scores.findings import OVERALL
from psycore.models.scores.spec import ScoresSpec
from psycore.models.scores.tested import TestedScores
from psycore.numerics.anova import subsets
from psycore.present import kinds, words
from psycore.tables import columns

LEVELS = ("mean", "median", "trimmed-mean", "proportion")  # scores whose effects are the model's own terms
SLOPES = ("slope", "d-prime")  # and those whose effects are its interactions with `against`
CLOSE = 3  # p values within this ratio of each other tell the same story, on whichever side of .05
UNEVEN_TRIALS = 2  # the ratio of the fullest cell to the emptiest, from which weighting them matters


@dataclass(frozen=True)
class TrialLevel:
    sentence: str
    table: pd.DataFrame  # a row a term: `p` of the scores, and `p_trials` of the mixed model
    choices: Json  # of that model, for `fit_regression`

    def __repr__(self) -> str:
        return self.sentence


def regression_roles(fit: TestedScores) -> Json | None:
    """What the mixed model's `suggest` is told. None if it has no such score, or the rows are no trials."""
    spec = fit.spec
    more_rows = fit.n_obs > fit.layout.values.size or fit.incomplete.any() or spec.trials
    if spec.score not in (*LEVELS, *SLOPES) or not (spec.participant and more_rows and _terms(fit)):
        return None
    crossed = [*spec.by, *_carriers(spec)]
    terms = [[crossed[place] for place in term] for term in subsets(len(crossed))]
    within = [term for term in terms if not set(term) & set(fit.layout.between)]
    terms += [[*term, spec.covariate] for term in within] if spec.covariate else []
    roles: Json = {
        "outcome": spec.column,
        "trials": spec.trials,
        "predictors": [*crossed, *filter(None, [spec.covariate])],
        "factors": [name for name in crossed if spec.score != "slope" or name != spec.against],
        "interactions": [term for term in terms if len(term) > 1],
        "participant": spec.participant,
        "numbered_within": list(spec.numbered_within),
        "items": list(spec.items),
    }
    if spec.score in ("proportion", "d-prime") and not spec.trials:
        roles["positive"] = spec.positive
    return roles | ({"link": "probit"} if spec.score == "d-prime" else {})


def model_of_trials(fit: TestedScores) -> tuple[str, Json] | None:
    """The model that asks the same of the single trials, and what to tell its `suggest`."""
    spec = fit.spec
    if roles := regression_roles(fit):
        return "regression", roles
    conditions = [*spec.by, *filter(None, [spec.difference_column])]
    people = {"participant": spec.participant, "numbered_within": list(spec.numbered_within)}
    if spec.score == "curve":
        responses = {"response": spec.column, "positive": spec.positive, "trials": spec.trials}
        return "psychometric", people | responses | {"stimulus": spec.against, "conditions": conditions}
    if spec.score in ("sd", "cv"):
        return "location_scale", people | {"outcome": spec.column, "predictors": conditions}
    return None


def compare_with_trials(fit: TestedScores) -> TrialLevel:
    if not (roles := regression_roles(fit)):
        raise InputError(
            "A mixed model of the trials can stand beside means, medians, proportions, slopes and d′ that are compared "
            "between conditions, and needs several trials from each participant."
        )
    model, rows = fit.scored.peers.regression, fit.source
    if difference := fit.spec.difference:
        rows = rows[columns.positions(rows[difference.column], [difference.a, difference.b]) >= 0]
    choices = model.suggest(rows, **roles).choices
    mixed = model.fit(rows, validated(choices, model.spec, "these choices"))
    tests = mixed.anova()["p"] if mixed.converged else pd.Series()
    found = [(p, _p_of(tests, [*factors, *_carriers(fit.spec)])) for factors, p in _terms(fit).items()]
    index = pd.Index([":".join(factors) or OVERALL for factors in _terms(fit)], name="term")
    table = pd.DataFrame(found, index, ["p", "p_trials"], float)
    return TrialLevel(
        _sentence(fit, table, choices) if mixed.converged else "The mixed model of the trials did not converge.",
        kinds.typed(table, p=kinds.P.headed("p, scores"), p_trials=kinds.P.headed("p, mixed model of the trials")),
        choices,
    )


def _carriers(spec: ScoresSpec) -> list[str]:
    """The columns whose effect on single trials is the score."""
    names = [spec.against if spec.score in SLOPES else None, spec.difference_column]
    return [name for name in names if name]


def _terms(fit: TestedScores) -> dict[tuple[str, ...], float]:
    """The p of each test that the mixed model makes too."""
    found = {effect.factors: effect.p for effect in fit.effects}
    return found | {(): fit.overall.p} if fit.null == 0 and _carriers(fit.spec) else found


def _p_of(tests: pd.Series, factors: list[str]) -> float:
    orders = itertools.permutations(factors)
    names = (":".join(map(spell, order)) for order in orders for spell in (str, quoted))
    return next((float(tests[name]) for name in names if name in tests.index), math.nan)


def _sentence(fit: TestedScores, table: pd.DataFrame, choices: Json) -> str:
    names = [naming.term_name(factors, fit.labels) or f"the {OVERALL}" for factors in _terms(fit)]
    known = table.set_axis(names).dropna()
    if known.empty:
        return "No term could be tested both here and in the mixed model of the trials."
    differing = known[(known["p"] < ALPHA) != (known["p_trials"] < ALPHA)]
    items = f", with {naming.column_names(fit.spec.items, fit.labels)} as random," if fit.spec.items else ""
    start = f"A mixed model of the trials{items}"
    if differing.empty:
        every = "every term" if len(known) == len(table) else f"the {len(known)} of {len(table)} terms that both test"
        first = f"{known.index[0]}: {words.p_value(known['p_trials'].iloc[0])}"
        return f"{start} reaches the same verdict{f' on {every}' if len(table) > 1 else ''} ({first})."
    parts = [
        f"{name} ({words.p_value(there)} there, {words.p_value(here)} here)"
        for name, here, there in differing.itertuples()
    ]
    if (differing.max(axis=1) < CLOSE * differing.min(axis=1)).all():
        why = "The p values are close, and only fall on different sides of .05."
    else:
        why = f"That may be because {words.listing(_reasons(fit, choices))}."
    return f"{start} reaches another verdict on {words.listing(parts, 4)}. {why}"


def _reasons(fit: TestedScores, choices: Json) -> list[str]:
    """The ways in which the two analyses differ for these data, the weightiest first."""

    def found() -> Iterator[str]:
        spec, n = fit.spec, fit.scored.n
        if spec.items:
            yield "it allows for the sampling of items, which the scores ignore (trust it, to generalise over items)"
        if fit.incomplete.any():
            yield f"it keeps the {words.count(int(fit.incomplete.sum()), 'participant')} with an empty cell"
        if choices["family"] != "gaussian" and spec.score != "d-prime":
            family = words.one(str(choices["family"]))
            yield f"it is {family} model, which measures effects and interactions on another scale"
        if spec.score in ("median", "trimmed-mean"):
            yield "it uses every value, where this score sets the extremes aside"
        if np.max(n) >= UNEVEN_TRIALS * np.min(n):
            yield f"it gives more weight to cells with more trials (they have from {np.min(n):,} to {np.max(n):,})"

    return list(found())[:3] or ["it estimates the variances in another way, and pools the noise of all trials"]
