"""The exported script is run in R, and must give our likelihood, tests, means, contrasts and slopes."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import psycore
from psycore.models.regression.r_script import r_files

pytestmark = pytest.mark.xdist_group("r")  # R runs once for all of these
PACKAGES = "c('lmerTest', 'glmmTMB', 'ordinal', 'emmeans', 'sandwich')"
needs_r = pytest.mark.skipif(
    not shutil.which("Rscript")
    or subprocess.run(["Rscript", "-e", f"find.package({PACKAGES})"], capture_output=True).returncode,
    reason="R with lmerTest, glmmTMB, ordinal, emmeans and sandwich is not installed",
)
# One session of R runs all scripts, since loading its packages takes longer than the fits.
RUN = """
numbers <- function(x) paste0("[", paste(format(as.numeric(x), digits = 12), collapse = ","), "]")
for (folder in commandArgs(TRUE)) try({
  setwd(folder)
  found <- new.env()
  capture.output(sys.source("analysis.R", found))
  with(found, {
    pairs <- differences[[1]]
    parts <- list(
      log_likelihood = logLik(model), F = tests$F.ratio, means = predict(means[[1]]), se = summary(means[[1]])$SE,
      differences = predict(pairs), p = summary(pairs)$p.value,
      own_units = if (exists("own_units")) own_units[[1]]$mean else predict(means[[1]]),
      slopes = if (exists("slopes")) predict(slopes[[1]])
    )
    writeLines(paste0("{", paste0('"', names(parts), '":', sapply(parts, numbers), collapse = ","), "}"), "found.json")
  })
})
"""
Z = {"df": "asymptotic"}
LAPLACE = Z | {"quadrature_points": 1}
CASES = {
    "crossed": ("y ~ cond * group * x + (x | id) + (1 | item)", {}),
    "polynomial": ("y ~ cond * poly(x, 2) + (poly(x, 2) || id)", {"method": "ml"}),
    "uncorrelated factor": ("log(time) ~ cond * log(x) + (cond || id)", {"contrasts": "sum"}),
    "a variance for each group": ("y ~ group * centre(x) + (0 + group + group:centre(x) | id)", {}),
    "least squares": ("y ~ cond * x + I(x^2) + C(n)", {"levels": {"cond": ["c", "a", "b"]}}),
    "robust counts": ("k ~ cond + x", {"family": "poisson", "errors": "robust"}),
    "own trends": ("y ~ n + (1 | id) + (0 + centre(n) | id)", {"levels": {"n": []}}),
    "quadrature": ("yes ~ cond + x + (1 | id)", Z | {"family": "binomial", "quadrature_points": 9}),
    "probit": ("yes ~ cond + (1 | id)", LAPLACE | {"family": "binomial", "link": "probit"}),
    "counts": ("k ~ cond + offset(log(x)) + (1 | id)", LAPLACE | {"family": "negative-binomial"}),
    "rating": ("rating ~ cond * group + (1 | id)", Z | {"family": "ordinal", "quadrature_points": 7}),
    "lognormal": ("time ~ cond + (1 | id)", LAPLACE | {"family": "lognormal"}),
    "spread": ("y ~ cond + (1 | id)", LAPLACE | {"parameters": {"sigma": "group"}}),
}


def table():
    rng = np.random.default_rng(3)
    index = pd.MultiIndex.from_product(
        [range(14), list("abc"), [1.0, 2, 3, 5, 8], range(2)], names=["id", "cond", "x", "n"]
    )
    data = index.to_frame(index=False).sample(frac=0.85, random_state=1)
    own = rng.normal(size=(14, 6))[data["id"]]
    data["group"], data["item"] = np.where(data["id"] < 6, "patient", "control"), rng.integers(9, size=len(data))
    effects = [1, (data["x"] - 4) / 4, (data["x"] - 4) ** 2 / 12, data["cond"] == "b", data["cond"] == "c"]
    eta = sum((0.2 + 0.6 * own[:, place]) * effect for place, effect in enumerate(effects))
    eta += rng.normal(0, 0.4, 9)[data["item"]]
    data["y"] = eta + rng.standard_t(6, len(data)) * 0.6
    data["time"], data["rating"] = np.exp(data["y"] / 3), np.digitize(data["y"], [-1, 0, 0.7, 1.6]) + 1
    data["yes"] = np.where(eta + rng.logistic(size=len(data)) > 0.5, "yes", "no")
    data["k"] = rng.poisson(data["x"] * np.exp(data["y"] / 2))
    return data


def run_in_r(fits, folder):
    for place, fit in enumerate(fits.values()):
        (folder / str(place)).mkdir()
        for name, content in r_files(fit).items():
            (folder / str(place) / name).write_bytes(content)
    (folder / "run.R").write_text(RUN)
    folders = {name: folder / str(place) for place, name in enumerate(fits)}
    said = subprocess.run(["Rscript", folder / "run.R", *folders.values()], capture_output=True, text=True).stderr
    assert "Error" not in said, said
    return {name: json.loads((each / "found.json").read_text()) for name, each in folders.items()}


def check(fit, found):
    factor = next(iter(fit.grid.factors))
    ours = fit.marginal_means(factor)
    jacobian = np.log(fit.problem.observed.y).sum() if fit.spec.family == "lognormal" else 0
    assert found["log_likelihood"][0] - jacobian == pytest.approx(fit.log_likelihood, abs=2e-3)
    assert_allclose(sorted(found["F"]), sorted(fit.anova()["F"]), rtol=5e-3, atol=2e-3)
    assert_allclose(found["means"], ours.means["estimate"], atol=1e-3)
    assert_allclose(found["se"], ours.means["se"], rtol=5e-3)
    assert_allclose(found["differences"], -ours.contrasts["estimate"], atol=1e-3)
    assert_allclose(found["p"], ours.contrasts["p"], atol=2e-3)
    assert_allclose(found["own_units"], fit.marginal_means(factor, scale="response").means["estimate"], rtol=1e-3)
    if found["slopes"] and not any(each in fit.spec.formula for each in ("log(x)", "I(")):
        assert_allclose(found["slopes"], fit.simple_slopes("x").means["estimate"], atol=1e-3)


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    fits = {name: psycore.fit_regression(table(), formula, **choices) for name, (formula, choices) in CASES.items()}
    return fits, run_in_r(fits, tmp_path_factory.mktemp("r"))


@needs_r
@pytest.mark.parametrize("name", CASES)
def test_r_gives_the_same_numbers(both, name):
    check(*(each[name] for each in both))


def script(formula, **choices):
    return r_files(psycore.fit_regression(table(), formula, **choices))["analysis.R"].decode()


def test_the_script_says_when_no_package_fits_the_model():
    for choices in ({"family": "ex-gaussian"}, {"parameters": {"sigma": "1 + (1 | id)"}}):
        text = script("time ~ cond + (1 | id)", **choices)
        assert "None of lme4, glmmTMB and ordinal fits this model" in text and "model <-" not in text


def test_the_script_says_where_r_will_differ_and_only_there():
    usual = script("k ~ cond + (1 | id)", family="negative-binomial", quadrature_points=7)
    assert "quadrature with 7 points" in usual and "small sample" in usual
    assert "psycore" not in script("k ~ cond + (1 | id)", family="negative-binomial", **LAPLACE)
