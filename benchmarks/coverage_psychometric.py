"""How often 95% intervals cover the truth, for one curve and for the group effect. Prints Markdown tables.

A cell of the first table is for the PSE / the 75% threshold / the JND.
"""

import itertools

import numpy as np
import pandas as pd
from scipy.optimize import brentq

import psycore
from benchmarks.markdown import heading, row
from psycore.models.psychometric.simulate import Observer

CURVES, GROUPS, OBSERVERS = 400, 100, 9
LEVELS, TRIALS = np.linspace(-2, 2, 9), 30
METHODS = {
    "Default": {},
    "psignifit's prior": {"prior": "psignifit"},
    "Maximum likelihood": {"method": "ml", "resamples": 500},
}
SCENARIOS = list(itertools.product((0, 0.03), (0, 0.1, 0.2)))  # lapse rate, overdispersion η


def covered(table: pd.DataFrame, truth: object) -> str:
    """A fit without an interval counts as a miss."""
    return f"{((table['lower'].to_numpy() <= truth) & (truth <= table['upper'].to_numpy())).mean():.1%}"


def one_curve(forced: bool, lapse: float, eta: float, **choices: object) -> str:
    rng = np.random.default_rng([forced, round(100 * lapse), round(100 * eta)])
    observers = [Observer(rng.uniform(-0.5, 0.5), 0.5, 0.5 if forced else lapse, lapse, eta) for _ in range(CURVES)]
    data = pd.concat(each.counts(LEVELS, TRIALS, rng).assign(curve=index) for index, each in enumerate(observers))
    guess = 0.5 if forced else "lapse"
    fit = psycore.fit_psychometric(
        data, "level", "k", trials="n", by=["curve"], guess=guess, proportion=0.75, **choices
    )
    intervals = fit.intervals().set_index("parameter")
    thresholds = [brentq(lambda x, each=each: each.proportion(x) - 0.75, -5, 5) for each in observers]
    pse = "—" if forced else covered(intervals.loc["pse"], [each.midpoint for each in observers])
    return " / ".join([pse, covered(intervals.loc["threshold"], thresholds), covered(intervals.loc["jnd"], 0.5)])


def group_effect(lapse: float, eta: float) -> list[str]:
    """The condition moves the PSE by 0.3 (SD 0.15 between observers), and multiplies the JND by 1.2."""
    rng = np.random.default_rng([2, round(100 * lapse), round(100 * eta)])
    found = {"pse": [], "jnd": []}
    for _ in range(GROUPS):
        parts = []
        for who in range(OBSERVERS):
            base = rng.normal(-0.15, 0.25)
            effect = rng.normal(0.3, 0.15)
            jnd = 0.45 * np.exp(rng.normal(0, 0.2))
            for condition in (0, 1):
                observer = Observer(base + condition * effect, jnd * 1.2**condition, lapse, lapse, eta)
                parts.append(observer.counts(LEVELS, TRIALS, rng).assign(who=who, condition=condition))
        fit = psycore.fit_psychometric(pd.concat(parts), "level", "k", trials="n", by=["condition"], participant="who")
        for name, tables in found.items():
            tables.append(fit.group(name).contrasts)
    return [covered(pd.concat(found["pse"]), 0.3), covered(pd.concat(found["jnd"]), 1.2)]


def one_curve_table() -> None:
    heading("Task", "Lapse", "η", *METHODS)
    for forced, scenario in itertools.product((False, True), SCENARIOS):
        task = "2AFC" if forced else "Which of two"
        row(task, *scenario, *(one_curve(forced, *scenario, **choices) for choices in METHODS.values()))


def group_table() -> None:
    heading("Lapse", "η", "Group difference in PSE", "Group ratio of JNDs")
    for scenario in ((0, 0), (0.03, 0.2)):
        row(*scenario, *group_effect(*scenario))


if __name__ == "__main__":
    one_curve_table()
    print()
    group_table()
