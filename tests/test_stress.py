"""Odd tables and random choices give a sound answer or an InputError: never a traceback or an unexplained NaN."""

import json
import os
import random

import numpy as np
import pytest

import psycore
from psycore.formula.parser import quoted
from psycore.mixed.families import FAMILIES
from psycore.models.registry import MODELS
from tests.odd_tables import odd_table

SEEDS = range(int(os.environ.get("STRESS_SEEDS", "40")))
LEAST_ANSWERED = 0.6  # the rest are refused with reason, such as a constant column, or do not converge
FEWEST_GROUPS = 6  # for a location–scale model
OUTCOMES = {
    **dict.fromkeys(["gaussian", "student", "ex-gaussian"], "{y}"),
    **dict.fromkeys(["poisson", "negative-binomial", "ordinal"], "{count}"),
    "binomial": "{yes}",
    "beta-binomial": "cbind({count}, 2 * {yes} + 1)",
}


def regression(data, names, pick):
    family = pick(["gaussian", "gaussian", "binomial", *FAMILIES])
    fixed = pick(["{x}", "{x} * {factor}", "{x} + {w}", "0 + {factor}", "1", "{factor} / {x}", "poly({x}, 2)"])
    groups = pick(
        ["", "+ (1 | {group})", "+ ({x} | {group})", "+ ({x} + {factor} || {group})", "+ (1 | {group}/{factor})"]
    )
    outcome = OUTCOMES.get(family, "I({count} + 0.5 + {yes} / 3)")
    formula = f"{outcome} ~ {fixed} {groups}".format(**{role: quoted(name) for role, name in names.items()})
    fit = psycore.fit_regression(
        data, formula, family=family, df=pick(["satterthwaite", "kenward-roger"]), contrasts=pick(["treatment", "sum"])
    )
    return fit, fit.coefficients


def psychometric(data, names, pick):
    choices = {
        "by": pick([[], [names["factor"]]]),
        "participant": pick([None, None, names["group"]]),
        "sigmoid": pick(["gauss", "logistic", "weibull", "gumbel", "reverse-gumbel", "cauchy"]),
        "method": pick(["bayes", "ml", "least-squares"]),
        "guess": pick(["lapse", "free", 0, 0.5]),
        "lapse": pick(["free", 0]),
    }
    fit = psycore.fit_psychometric(data, names["x"], names["yes"], resamples=200, **choices)
    return fit, fit.curves.loc[fit.curves["flag"] == "", ["midpoint", "width", "jnd"]]


def location_scale(data, names, pick):
    mean, scale = ([names["x"], *pick([[], [names["w"]], [names["factor"]]])] for _ in range(2))
    slopes = {"scale_slope": pick([names["x"], None]), "location_slope": pick([names["x"], None])}
    fit = psycore.fit_location_scale(data, names["y"], names["group"], mean, scale, **slopes)
    return fit, fit.scale_coefficients


@pytest.mark.parametrize("model", [regression, psychometric, location_scale])
def test_most_odd_tables_get_an_answer_and_every_answer_is_sound(model, subtests):
    answered = possible = 0
    for seed in SEEDS:
        data, names = odd_table(seed)
        possible += model is not location_scale or data[names["group"]].nunique() >= FEWEST_GROUPS
        with subtests.test(seed=seed):
            try:
                fit, table = model(data, names, random.Random(seed).choice)
            except psycore.InputError as error:
                assert len(str(error)) > 20
                continue
            answered += fit.converged
            assert_sound(fit, table, data)
    assert answered >= LEAST_ANSWERED * possible


def assert_sound(fit, table, data):
    explained = {caution.code for caution in fit.cautions} - {"dropped_rows", "singular", "few_groups"}
    assert explained or not np.isnan(table.to_numpy(float)).any()
    assert "nan" not in repr(fit).lower().split()
    assert len(fit.predict(fit.source.dropna())) == fit.n_obs
    assert all(figure.to_json() for figure in MODELS[fit.model].charts(fit).values())
    if fit.certifiable:
        found = psycore.verify(json.dumps(psycore.certify(fit), allow_nan=False), data.sample(frac=1, random_state=0))
        assert found.valid, repr(found)
