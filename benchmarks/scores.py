"""Scores and their ANOVA against the goals, and beside statsmodels, afex and BayesFactor where R has them."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from statsmodels.stats.anova import AnovaRM

import psycore
from benchmarks.markdown import heading, row
from benchmarks.measure import typical, written
from psycore.models.scores.simulate import simulate_flanker

TWO, THREE = ["congruency", "spacing"], ["congruency", "spacing", "group"]
AFEX = 'afex::aov_ez("participant", "rt", d, within = c("congruency", "spacing"), fun_aggregate = {})'
# At its default 10,000 iterations, which leave an error of several per cent.
BAYESFACTOR = """for (model in c("congruency * spacing", "spacing + congruency:spacing",
  "congruency + congruency:spacing", "congruency + spacing")) BayesFactor::lmBF(as.formula(paste("rt ~", model,
  "+ participant + participant:congruency + participant:spacing")), d, whichRandom = "participant", progress = FALSE)"""


def anova(data: pd.DataFrame, by: list[str], bayes: bool = False, **choices: object) -> pd.DataFrame:
    return psycore.fit_scores(data, "rt", participant="participant", by=by, **choices).anova(bayes)


def from_the_page(data: pd.DataFrame) -> object:
    return psycore.fit_scores(data, **psycore.suggest(data, "scores", outcome="rt", predictors=THREE).choices).report()


def in_r(data: pd.DataFrame, code: str) -> float | None:
    """Seconds, without starting R, loading packages or reading the file."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder) / "d.csv", index=False)
        script = (
            'library(afex); library(BayesFactor); d <- read.csv("d.csv", stringsAsFactors = TRUE); '
            "d$spacing <- factor(d$spacing); d$rt <- as.numeric(d$rt); "
            f'cat("\\n", system.time({{{code}}})[["elapsed"]])'
        )
        ran = subprocess.run(["Rscript", "-e", script], cwd=folder, capture_output=True, text=True)
    return None if ran.returncode else float(ran.stdout.split()[-1])


def main() -> None:
    million, usual = simulate_flanker(200, 834), simulate_flanker(30, 20)
    square = usual.query("spacing != 2").groupby(["participant", *TWO], as_index=False)["rt"].mean()

    def statsmodels(how: str) -> float:
        cells = million.groupby(["participant", *TWO], as_index=False)["rt"]
        return typical(lambda: AnovaRM(cells.agg(how), "rt", "participant", TWO).fit())

    cases: list[tuple[str, float | None, Callable[[], object], dict[str, float | None]]] = [
        *(
            (
                f"A million trials to the ANOVA of {how}s",
                0.3,
                partial(anova, million, TWO, score=how),
                {"afex": in_r(million, AFEX.format(how)), "pandas and statsmodels": statsmodels(how)},
            )
            for how in ("mean", "median")
        ),
        (
            "Bayes factors of a 2 × 2",
            0.3,
            partial(anova, square, TWO, True),
            {"BayesFactor": in_r(square, BAYESFACTOR)},
        ),
        ("Bayes factors of a 2 × 3 × 2", 2, partial(anova, usual, THREE, True), {}),
        (
            "A million trials through `suggest` to the report, with Bayes factors",
            None,
            partial(from_the_page, million),
            {},
        ),
    ]
    heading("Work", "Time", "Goal", "Peers")
    for name, goal, work, peers in cases:
        ours = typical(work)
        beside = "; ".join(f"{peer} {written(time)} ({time / ours:.0f}×)" for peer, time in peers.items() if time)
        row(name, written(ours), written(goal) if goal else "", beside)
