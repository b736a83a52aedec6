"""The exported script, run in R, against every test that the report gives."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import psycore
from psycore.models.registry import MODELS
from psycore.models.scores import tables

GROUP = 'age "group"'
AS_JSON = 'cat(sprintf("%s\\t%s\\t%s\\n", name, names(found), sapply(found, function(x) toString(x))), sep = "")'


def in_r(fits, folder):
    """For each fit, what its script reports: by name, the columns of numbers."""
    lines = ['if (!all(c("afex", "BayesFactor") %in% .packages(TRUE))) quit(status = 77)']
    for index, fit in enumerate(fits):
        (folder / str(index)).mkdir()
        for name, content in MODELS["scores"].r_files(fit).items():
            (folder / str(index) / name).write_bytes(content.replace(b"iterations = 50000", b"iterations = 3000"))
        lines += [f'source("{index}/analysis.R", chdir = TRUE)', f'sink("{index}.tsv")']
        lines += [
            f"for (name in names(results)) {{ found <- Filter(is.numeric, results[[name]]); {AS_JSON} }}",
            "sink()",
        ]
    (folder / "all.R").write_text("\n".join(lines))
    ran = subprocess.run(["Rscript", "all.R"], cwd=folder, capture_output=True, text=True)
    if ran.returncode == 77:
        pytest.skip("afex or BayesFactor is not installed.")
    assert ran.returncode == 0, ran.stderr
    for index in range(len(fits)):
        found = {}
        for line in (folder / f"{index}.tsv").read_text().splitlines():
            name, column, values = line.split("\t")
            found.setdefault(name, {})[column] = json.loads(
                f"[{values.replace('NA', 'NaN').replace('Inf', 'Infinity')}]"
            )
        yield {name: pd.DataFrame(columns) for name, columns in found.items()}


def assert_same(fit, theirs):
    def close(ours, wanted):
        assert np.asarray(ours, float) == pytest.approx(np.asarray(wanted, float), rel=1e-4, abs=1e-12, nan_ok=True)

    if fit.spec.by and not fit.layout.is_t_test:
        ours = fit.anova(bayes=False).sort_values("partial_eta2")
        afex = theirs["ANOVA with equal variances"].sort_values("pes").set_axis(ours.index)
        close(ours[["partial_eta2", "general_eta2"]], afex[["pes", "ges"]])
        theirs = {term: pd.DataFrame({"p": [p]}) for term, p in afex["Pr(>F)"].items()} | theirs
        if fit.spec.bayes and not fit.spec.covariate:
            gaps = np.log(fit.anova()["bf10"].to_numpy() / theirs["Bayes factors"]["bf10"])
            assert not (gaps.abs() > 0.05 + 4 * theirs["Bayes factors"]["error"]).any()
    for finding in fit.findings:
        name = finding.about.removeprefix("equivalence: ")
        if name != finding.about:
            close([finding.p], theirs.get(f"difference: {name}", theirs[name])["p.equivalence"])
        elif finding.test:
            close([finding.p], theirs[name]["p"])
        if finding.scale == "score" and name != fit.spec.covariate:
            found = theirs.get(f"difference: {name}", theirs[name])
            close([[finding.estimate, finding.lower, finding.upper]], found[["estimate", "lower", "upper"]])
    if fit.paired and fit.spec.bayes:
        close(fit.bayes_sensitivity().loc[["correlation"], "1"], theirs["correlation"]["bf10"])
    for name, found in theirs.items():
        kind, _, term = name.partition(": ")
        factor, *at = term.split(":")
        if kind == "pairs":
            shared = ["estimate", "df", "p", "d", *["bf10"] * fit.spec.bayes]
            close(fit.contrasts(factor, at)[shared], found[shared])
        elif kind == "ranks of pairs":
            close(tables.rank_pairs(fit, factor)[["statistic", "p"]], found)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed.")
def test_the_r_scripts_give_the_same_numbers(flanker, tmp_path):
    data = flanker.rename(columns={"group": GROUP}).query("participant != 'P05' or spacing != 2")
    data = data.assign(site=data["participant"].map({"P01": "a", "P06": "a", "P03": "b", "P08": "b", "P10": "b"}))
    data = data.fillna({"site": "c"})
    own = [{"name": 'near "us"', "weights": {"spacing": {1: 2, 2: -1, 4: -1}, "site": {"a": 1, "c": -1}}}]
    every = {"ranks": True, "bounds": 30, "null": 500, "correlate": "distractibility", "contrasts": own}
    unequal = {"variances": "unequal"}
    choices = [
        {"column": "rt", "by": ["spacing", GROUP], "score": "trimmed-mean", "covariate": "distractibility"},
        {"column": "rt", "by": ["congruency", "site"], "covariate": "distractibility", **unequal},
        {"column": "rt", "by": ["spacing", "site"], "score": "median", "bayes": True, **every, **unequal},
        {"column": "said", "score": "d-prime", "against": "target", "by": [GROUP], "ranks": True}
        | {"difference": {"column": "congruency"}},
        {"column": "rating", "score": "auc", "against": "target", "by": ["congruency"], "bounds": 0.1},
        {"column": "rt", "covariate": "distractibility", "null": 500},
    ]
    fits = [psycore.fit_scores(data, participant="participant", **each) for each in choices]
    for fit, theirs in zip(fits, in_r(fits, tmp_path), strict=True):
        assert_same(fit, theirs)
