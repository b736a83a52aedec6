"""200 variants of a mixed model of 5,000 rows, beside lme4 with lmerTest for one of them."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import psycore
from benchmarks.markdown import heading, row
from psycore.project.robustness.check import check_robustness

FORMULA = "rt ~ cond + (cond | id)"
TRIMS = [f"{limit} {method}" for method in ("SD", "MAD") for limit in (2, 2.25, 2.5, 2.75, 3, 3.25, 3.5, 3.75, 4)]


def simulated(people: int = 50, trials: int = 100) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    person, hard = np.repeat(np.arange(people), trials), np.tile([0, 1], people * trials // 2)
    mean = rng.normal(450, 50, people)[person] + hard * rng.normal(15, 20, people)[person]
    rt = mean + rng.normal(0, 50, len(mean)) + rng.exponential(120, len(mean))
    return pd.DataFrame({"id": person, "cond": np.array(["easy", "hard"])[hard], "rt": rt})


def in_r(data: pd.DataFrame) -> float:
    """Seconds for one fit with its tests, once the packages are warm."""
    if not shutil.which("Rscript"):
        return float("nan")
    work = f"summary(lmerTest::lmer({FORMULA}, d))"
    script = f'd <- read.csv("d.csv"); x <- {work}; cat(sum(system.time(for (i in 1:5) {work})[1:2]) / 5)'
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder) / "d.csv", index=False)
        ran = subprocess.run(["Rscript", "-e", script], cwd=folder, capture_output=True, text=True)
    return float("nan") if ran.returncode else float(ran.stdout.split()[-1])


def main() -> None:
    data = simulated()
    fit, peer = psycore.fit_regression(data, FORMULA), in_r(data)
    cases = {
        "The usual choices": {},
        "With 20 trimmings": {"trimming": [*TRIMS, "250 to 1500"], "exclusions": []},
        "The same, without the gamma": {
            "trimming": [*TRIMS, "250 to 1500"],
            "exclusions": [],
            "distribution": ["log", "reciprocal", "square root"],
        },
    }
    heading("Case", "Variants", "CPU, s", "Each, ms", "lmerTest, each, ms")
    for name, vary in cases.items():
        start = time.process_time()
        count = len(check_robustness(fit, vary=vary, leave_out=False).table)
        spent = time.process_time() - start
        row(name, count, f"{spent:.1f}", f"{1000 * spent / count:.0f}", f"{1000 * peer:.0f}")


if __name__ == "__main__":
    main()
