"""Every family against glmmTMB and ordinal, and large crossed models against GPBoost, in processor time.

The families need R, and the reference cases in the folder beside the one that PSYCORE_LAB_DATA names.
"""

import json
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import psycore
from benchmarks.markdown import heading, row
from benchmarks.measure import written

GLMMTMB = {
    "beta-binomial": "betabinomial()",
    "gamma": 'Gamma(link = "log")',
    "negative-binomial": "nbinom2()",
    "gaussian": "gaussian()",
    "student": "t_family()",
}


def processor_time(work: Callable[[], object], runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def coefficients(data: pd.DataFrame, formula: str, **choices: object) -> pd.DataFrame:
    return psycore.fit_regression(data, formula, **choices).coefficients


def in_r(case: dict, path: Path) -> float:
    """The better of two runs; one, if it is slow."""
    formula, peer = case["formula"], case["checks"]["peer"]["name"]
    factors = [*case["factors"], *[formula.split("~")[0].strip()] * (peer != "glmmTMB")]
    if peer == "glmmTMB":
        spread = case["parameters"].get("sigma", "1")
        call = f"glmmTMB({formula}, d, {GLMMTMB[case['family']]}, dispformula = ~ {spread})"
    else:
        call = f'{peer}({formula}, data = d, link = "{case["link"]}")'
    script = [
        f'suppressMessages(library({"glmmTMB" if peer == "glmmTMB" else "ordinal"})); d <- read.csv("{path}")',
        *(f"d${name} <- factor(d${name})" for name in factors),
        f"run <- function() sum(system.time(summary({call}))[1:2])",
        "first <- run(); cat(if (first > 5) first else min(first, run()))",
    ]
    return float(subprocess.run(["Rscript", "-e", "; ".join(script)], capture_output=True, check=True).stdout)


def families(root: Path) -> None:
    heading("Case", "psycore", "Peer", "Its time", "Ratio", "Goal")
    for path in sorted((root / "reference/families").glob("*.json")):
        case = json.loads(path.read_text())
        data = pd.read_csv(root / case["data"]).astype(dict.fromkeys(case["factors"], "category"))
        choices = {name: case[name] for name in ("family", "link", "parameters")}
        ours = processor_time(partial(coefficients, data, case["formula"], **choices, quadrature_points=1))
        if "peer" in case["checks"]:
            peer, theirs = case["checks"]["peer"]["name"], in_r(case, root / case["data"])
        else:
            peer, theirs = "compiled model, as recorded", case["checks"]["tmb_seconds"]
        goal = {"clmm": "50x", "clm": ""}.get(peer, "5x")
        row(path.stem, written(ours), peer, written(theirs), f"{theirs / ours:.3g}x", goal)


def crossed_table(rows: int = 90_000, people: int = 4000, items: int = 800) -> pd.DataFrame:
    rng = np.random.default_rng(3)
    data = pd.DataFrame({"id": rng.integers(people, size=rows), "item": rng.integers(items, size=rows)})
    data["x"] = rng.normal(size=rows)
    eta = 0.3 * data["x"] + rng.normal(0, 0.8, people)[data["id"]] + rng.normal(0, 0.6, items)[data["item"]]
    return data.assign(y=eta + rng.normal(size=rows), yes=(rng.random(rows) < expit(eta)) * 1)


def crossed() -> None:
    import gpboost

    data = crossed_table()
    groups, x = data[["id", "item"]].to_numpy(), np.column_stack([np.ones(len(data)), data["x"]])

    def peer(outcome: str, likelihood: str) -> object:
        model = gpboost.GPModel(group_data=groups, likelihood=likelihood, num_parallel_threads=1)
        model.fit(y=data[outcome].to_numpy(float), X=x)
        return model.get_coef(std_err=True)

    heading("90,000 rows, 4,000 × 800 crossed", "psycore", "GPBoost", "Ratio", "Goal")
    for family, outcome, likelihood in (("gaussian", "y", "gaussian"), ("binomial", "yes", "bernoulli_logit")):
        ours = processor_time(partial(coefficients, data, f"{outcome} ~ x + (1 | id) + (1 | item)", family=family), 2)
        theirs = processor_time(partial(peer, outcome, likelihood), 2)
        row(family, written(ours), written(theirs), f"{theirs / ours:.3g}x", "2x")


def factorial() -> None:
    rng, rows = np.random.default_rng(4), 480_000
    who = np.repeat(np.arange(600), 800)
    data = pd.DataFrame({"id": who, "a": rng.choice(["easy", "hard"], rows), "b": rng.choice(["u", "v", "w"], rows)})
    own = rng.normal(0, [[0.7], [0.3]], (2, 600))[:, who]
    data["correct"] = (rng.random(rows) < expit(1 + own[0] + (own[1] - 0.5) * (data["a"] == "hard"))) * 1
    seconds = processor_time(partial(coefficients, data, "correct ~ a * b + (a | id)", family="binomial"))
    heading("Case", "psycore", "Goal")
    row("Logistic, 480,000 trials of a 2 × 3 design", written(seconds), "400 ms")


def main() -> None:
    if "PSYCORE_LAB_DATA" in os.environ:
        families(Path(os.environ["PSYCORE_LAB_DATA"]).resolve().parent)
    for table in (crossed, factorial):
        print()
        table()
