"""How often the default group result of psychometric curves is wrong, from the raw table through `suggest`.

    python -m benchmarks.psychometric_defaults [REGEX] [RUNS] [SEED]

No factor has an effect, unless a design says so. Prints a Markdown table of the share of 95% intervals that miss the
typical observer's place (PSE, threshold or centre) and size (JND or window), and of tests with p < .05.
"""

import itertools
import re
import sys
import time
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, ndtri

import psycore
from benchmarks.markdown import heading, row

SIGMA = 0.74  # of the typical observer, whose JND is 0.5
WINDOW = 2.4


class Design(NamedTuple):
    people: int = 12
    factors: tuple[int, ...] = (2,)  # the levels of each
    between: bool = False  # whether the first factor lies between observers
    form: str = "sigmoid"
    forced: bool = False  # a choice of two, with levels on a log axis
    reach: float = 2  # of the levels, either side of 0
    levels: int = 7
    trials: int = 20
    place: float = 0
    place_sd: float = 0.3
    eta: float = 0
    lapse: tuple[float, ...] = (0.02,)  # the typical one; or one for each level of the first factor
    lapse_sd: float = 0  # between observers, of the logit of twice the rate
    guessers: int = 0
    patients: int = 0  # if given, the first factor lies between them and the rest, and they differ twice as much
    staircase: bool = False  # three down and one up, with as many trials in all
    size_effect: float = 1  # of the first factor's second level


BELL = Design(form="bell", reach=3, levels=9, lapse=(0.1,))
TWO_SIDED = Design(form="window", reach=3, levels=11)
DESIGNS = {
    "Ordinary": Design(),
    "JNDs differ by 20%": Design(size_effect=1.2),
    "PSEs near the end of the range": Design(16, (), reach=1.5, place=1.1, place_sd=0.5),
    "Overdispersed, η = 0.2": Design(eta=0.2),
    "Overdispersed, η = 0.35": Design(eta=0.35),
    "Three levels": Design(factors=(3,)),
    "Five levels": Design(factors=(5,)),
    "2 × 3": Design(factors=(2, 3)),
    "2 groups × 3": Design(16, (2, 3), between=True),
    "5 variable patients, 15 controls": Design(20, patients=5),
    "The same × 2": Design(20, (2, 2), patients=5),
    "2 × 2, 21 trials a curve": Design(24, (2, 2), trials=3),
    "4 observers": Design(4),
    "6 observers, three levels": Design(6, (3,)),
    "5 observers, 2 × 2": Design(5, (2, 2)),
    "Lapses differ between people": Design(20, lapse=(0.03,), lapse_sd=1.2),
    "Lapses differ between conditions": Design(20, lapse=(0.01, 0.06)),
    "Lapses differ a little between conditions": Design(20, lapse=(0.01, 0.025)),
    "Lapses differ between groups": Design(30, between=True, lapse=(0.01, 0.06), lapse_sd=0.7),
    "3 of 20 guess": Design(20, guessers=3),
    "6 of 60 guess, 42 trials each": Design(60, (), trials=6, guessers=6),
    "2AFC, log axis": Design(forced=True, trials=30),
    "2AFC, log axis, 5 observers": Design(5, forced=True, trials=30),
    "2AFC, log axis, 2 of 12 guess": Design(forced=True, trials=30, guessers=2),
    "2AFC, log axis, lapses differ": Design(20, forced=True, trials=30, lapse=(0.03,), lapse_sd=1.2),
    "2AFC staircases of 70 trials": Design(forced=True, trials=10, staircase=True),
    "Bell": BELL,
    "Bell, peaks differ between people": BELL._replace(lapse_sd=1.2),
    "Bell, peaks differ between conditions": BELL._replace(lapse=(0.05, 0.2)),
    "Window": TWO_SIDED,
    "Window, lapses differ between people": TWO_SIDED._replace(lapse=(0.03,), lapse_sd=1.2),
}


def rise(form: str, x: np.ndarray, size: float) -> np.ndarray:
    """From 0 to 1, about a place of 0. `size` is a share of the typical one."""
    if form == "bell":
        return 0.5 ** ((2 * x / (WINDOW * size)) ** 2)
    if form == "window":
        return ndtr((x + WINDOW * size / 2) / 0.35) * ndtr((WINDOW * size / 2 - x) / 0.5)
    return ndtr(x / (SIGMA * size))


def observe(design: Design, place: float, size: float, lapse: float, rng: np.random.Generator) -> pd.DataFrame:
    """One curve's counts. An infinite size is that of someone who guesses."""
    floor = 0.5 if design.forced else 0.03 if design.form == "bell" else lapse

    def chance(x: np.ndarray) -> np.ndarray:
        return floor + (1 - floor - lapse) * rise(design.form, x - place, size) if size < np.inf else 0.5 + 0 * x

    if design.staircase:
        x, k, steps, run = [], [], 0, 0
        for _ in range(design.levels * design.trials):
            x.append(design.reach + 0.3 * steps)
            k.append(int(rng.random() < chance(np.array(x[-1]))))
            run = (run + 1) * k[-1]
            steps += 1 if not run else -(run % 3 == 0)
        return pd.DataFrame({"level": x, "n": 1, "k": k}).groupby("level", as_index=False).sum()
    levels = np.linspace(-design.reach, design.reach, design.levels)
    p = chance(levels)
    if design.eta:
        p = rng.beta(p * (design.eta**-2 - 1), (1 - p) * (design.eta**-2 - 1))
    return pd.DataFrame({"level": levels, "n": design.trials, "k": rng.binomial(design.trials, p)})


def simulate(design: Design, rng: np.random.Generator) -> pd.DataFrame:
    parts = []
    for who in range(design.people):
        patient = who < design.patients
        place, size, slips = rng.normal(0, [design.place_sd, 0.25, design.lapse_sd]) * (1 + patient)
        group = int(patient) if design.patients else who % design.factors[0] if design.between else None
        for cell in itertools.product(*map(range, design.factors)):
            first = cell[0] if cell else 0
            if group not in (None, first):
                continue
            lapse = expit(logit(2 * design.lapse[first % len(design.lapse)]) + slips) / 2
            own_size = np.exp(rng.normal(size, 0.1)) * design.size_effect ** (first == 1)
            own_place = rng.normal(design.place + place, 0.1)
            counts = observe(design, own_place, np.inf if who < design.guessers else own_size, lapse, rng)
            keys = {f"cond_{name}": f"{name}{level}" for name, level in zip("ab", cell, strict=False)}
            parts.append(counts.assign(participant=who + 1, **keys))
    data = pd.concat(parts, ignore_index=True)
    return data.assign(level=np.exp(data["level"])).rename(columns={"k": "correct"}) if design.forced else data


def errors(design: Design, rng: np.random.Generator) -> dict[str, float]:
    data = simulate(design, rng)
    started = time.process_time()
    advice = psycore.suggest(data, "psychometric")
    fit = psycore.fit_psychometric(data, **advice.choices)
    spec = fit.spec
    meant = spec.form == design.form and (spec.guess == 0.5) == design.forced == (spec.axis == "log")
    found = {"Misread": not meant or bool(advice.questions), "Two stages": not fit.group_curve}
    if fit.group_curve:
        jnd = np.sinh(SIGMA * ndtri(0.75)) if design.forced else SIGMA * ndtri(0.75)
        truths = {"midpoint": np.exp(design.place) if design.forced else design.place, "jnd": jnd}
        truths = truths if spec.form == "sigmoid" else {"centre": design.place, "window": WINDOW}
        for title, (name, truth) in zip(("Place", "Size"), truths.items(), strict=True):
            mean = fit.group(name).means.iloc[0]
            found[f"{title} missed"] = not mean["lower"] < truth < mean["upper"]
            tests = fit.group(spec.headline if title == "Place" else name).tests
            found[f"{title}, p < .05"] = (tests["p"] < 0.05).mean()
    return found | {"Seconds": time.process_time() - started}


def table(only: str = "", runs: str = "200", seed: str = "1") -> None:
    shares = ["Place missed", "Size missed", "Place, p < .05", "Size, p < .05", "Misread", "Two stages"]
    heading("Design", *shares, "Seconds")
    for name, design in DESIGNS.items():
        if re.search(only, name):
            rng = np.random.default_rng(int(seed))
            means = pd.DataFrame([errors(design, rng) for _ in range(int(runs))]).astype(float).mean()
            cells = ["—" if pd.isna(means.get(each)) else f"{means[each]:.1%}" for each in shares]
            row(name, *cells, f"{means['Seconds']:.2f}")


if __name__ == "__main__":
    table(*sys.argv[1:])
