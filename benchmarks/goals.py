"""Work that has no peer, against the time that a user can be asked to wait."""

import shutil
import subprocess
from collections.abc import Callable
from functools import partial

import psycore
from benchmarks.markdown import heading, row
from benchmarks.measure import apart, peak_megabytes, typical, written
from benchmarks.tables import experiment
from psycore import seminar
from psycore.seminar.animation import animate

Work = Callable[[], object]


def curves(method: str) -> Work:
    data, choices = experiment(24, 400), {"by": ["participant", "condition"], "method": method}
    return lambda: psycore.fit_psychometric(data, "level", "answer", **choices).intervals()


def group_answer(people: int) -> Work:
    data, choices = experiment(people, 400), {"by": ["condition"], "participant": "participant"}
    return lambda: psycore.fit_psychometric(data, "level", "answer", **choices).report().answer


def many_groups() -> Work:
    data = psycore.simulate_location_scale(2000, 100)
    choices = {"mean": ["x"], "scale": ["x"], "scale_slope": "x"}
    return lambda: psycore.fit_location_scale(data, "outcome", "participant", **choices).scale_coefficients


def many_small_groups() -> Work:
    data = experiment(20_000, 6)

    def as_the_page() -> object:
        advice = psycore.suggest(data, "location_scale", outcome="rt", participant="participant", predictors=["level"])
        return psycore.fit_location_scale(data, **advice.choices).report()

    return as_the_page


def after_a_large_fit(method: str) -> Work:
    fit = psycore.fit_regression(experiment(600, 800), "rt ~ level * condition + (level | participant)")
    return getattr(fit, method)


def many_files() -> Work:
    parts = experiment(100, 1000, spare=10).groupby("participant")
    return partial(psycore.read_table, [(f"{name}.csv", rows.to_csv(index=False).encode()) for name, rows in parts])


def power(participants: list[int], trials: list[int]) -> Work:
    pilot = psycore.fit_regression(experiment(24, 200), "rt ~ level * condition + (level | participant)")
    return partial(psycore.simulate_power, pilot, "level", 0.02, participants, trials)


def lesson(name: str) -> Work:
    found = seminar.lesson(name)
    return lambda: animate(found.scene(1), 0).to_json()


CASES: dict[str, tuple[float, Callable[[], Work]]] = {
    "48 curves: the group's answer": (0.3, partial(group_answer, 24)),
    "1,200 curves: the group's answer": (3, partial(group_answer, 600)),
    "48 curves: all posteriors": (0.5, partial(curves, "bayes")),
    "48 curves, maximum likelihood with 2,000 resamples each": (3, partial(curves, "ml")),
    "Location–scale, 2,000 groups × 100 rows": (10, many_groups),
    "Location–scale, 20,000 × 6, from `suggest` to the report": (10, many_small_groups),
    "1,000 Gaussian bootstraps at 480,000 rows": (2, partial(after_a_large_fit, "bootstrap")),
    "Influence at 600 × 800": (3, partial(after_a_large_fit, "influence")),
    "Reading 100 files of 1,000 rows": (2, many_files),
    "Power: 1,000 experiments of 30 × 100": (1, partial(power, [30], [100])),
    "Power: a grid of 15 designs": (15, partial(power, [10, 20, 30, 40, 60], [30, 60, 120])),
    **{f"Lesson: {title}": (1, partial(lesson, name)) for name, title in seminar.NAMES.items()},
    "`psycore --help`": (0.5, lambda: partial(subprocess.check_output, [shutil.which("psycore"), "--help"])),
}


def timed(name: str) -> tuple[float, int]:
    return typical(CASES[name][1]()), peak_megabytes()


def main() -> None:
    heading("Work", "Time", "Goal", "Peak MB")
    for name, (goal, _) in CASES.items():
        try:
            seconds, memory = apart(timed, name)
        except psycore.InputError:
            row(name, "refused", written(goal), "")
        else:
            row(name, written(seconds), written(goal), memory)
