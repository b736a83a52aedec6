"""How often the default location–scale model finds an effect, from the raw table to the findings.

python -m benchmarks.location_scale_defaults [RUNS] [REGEX] [SEED]
"""

import re
import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats

import psycore
from benchmarks.markdown import heading, row
from benchmarks.regression_defaults import Experiment, Rng, crossed, effects, experiment, latent, patients
from psycore.models.location_scale.effects import effects as tests

TWO, THREE = ["a", "b"], ["a", "b", "c"]


def spread(rng: Rng, data: pd.DataFrame, *within: str) -> np.ndarray:
    """People differ in their SD, and in what each factor does to it."""
    return np.exp(0.4 * latent(rng, data, *within))


def normal(rng: Rng, data: pd.DataFrame, term: str, *within: str, factor: object = 1) -> Experiment:
    noise = factor * spread(rng, data, *within) * rng.normal(size=len(data))
    return experiment(data, latent(rng, data, *within) + noise, term)


def reaction_times(rng: Rng, data: pd.DataFrame, term: str, *within: str, factor: object = 1) -> Experiment:
    """Shifted and lognormal, so that whoever is slower is also more variable."""
    y = 200 + 300 * factor * np.exp(0.3 * latent(rng, data, *within) + rng.normal(0, 0.4, len(data)))
    return experiment(data, y.round(), term)


def by_condition(kind: Callable[..., Experiment], people: int, repeats: int, levels: list, factor: float = 1):
    def design(rng: Rng) -> Experiment:
        data = crossed(rng, people, repeats, cond=levels)
        return kind(rng, data, "cond", "cond", factor=np.where(data["cond"] == "b", factor, 1))

    return design


def by_group(kind: Callable[..., Experiment], people: int, factor: float = 1):
    def design(rng: Rng) -> Experiment:
        data, _ = patients(crossed(rng, people, 60), people // 2)
        return kind(rng, data, "group", factor=np.where(data["group"] == "patient", factor, 1))

    return design


def variable_patients(rng: Rng) -> Experiment:
    data, ratio = patients(crossed(rng, 20, 60), 5)
    noise = spread(rng, data) ** ratio * rng.normal(size=len(data))
    return experiment(data, ratio * latent(rng, data) + noise, "group")


def three_groups(rng: Rng) -> Experiment:
    data = crossed(rng, 18, 60)
    return normal(rng, data.assign(age=pd.cut(data["participant"], [0, 4, 10, 18], labels=THREE)), "age")


def ages(rng: Rng) -> Experiment:
    data = crossed(rng, 12, 60)
    return normal(rng, data.assign(age=(45 + effects(rng, data, 12, "participant")).round()), "age")


def group_by_condition(rng: Rng) -> Experiment:
    return normal(rng, patients(crossed(rng, 12, 40, cond=TWO), 6)[0], "cond:group", "cond")


def two_by_two(rng: Rng) -> Experiment:
    data = crossed(rng, 16, 25, cond=TWO, side=["left", "right"])
    return normal(rng, data.assign(cell=data["cond"] + data["side"]), "cond:side", "cell")


def unequal_trials(rng: Rng) -> Experiment:
    data = crossed(rng, 16, 100, cond=TWO)
    return normal(rng, data[rng.random(len(data)) < rng.uniform(0.06, 1, 17)[data["participant"]]], "cond", "cond")


def oddballs(kind: Callable[..., Experiment]):
    return lambda rng: kind(rng, crossed(rng, 24, 8, cond=["a"] * 9 + ["b"]), "cond", "cond")


def words(rng: Rng) -> Experiment:
    data = crossed(rng, 20, 3, word=[f"w{each}" for each in range(16)])
    data["cond"] = np.where(data["word"].str[1:].astype(int) % 2, "a", "b")
    made = normal(rng, data, "cond", "cond", factor=np.exp(effects(rng, data, 0.2, "word")))
    return experiment(data, made.data["y"] + effects(rng, data, 0.3, "word"), "cond")


def shifted_reaction_times(rng: Rng) -> Experiment:
    """Each person's own shift between the conditions is no change in spread."""
    data = crossed(rng, 20, 50, cond=TWO)
    y = reaction_times(rng, data, "cond").data["y"] + effects(rng, data, 40, "participant", "cond")
    return experiment(data, y, "cond")


DESIGNS: dict[str, Callable[[Rng], Experiment]] = {
    "Two conditions, 24 people": by_condition(normal, 24, 50, TWO),
    "Two conditions, 8 people": by_condition(normal, 8, 100, TWO),
    "Two conditions, 6 trials in each": by_condition(normal, 30, 6, TWO),
    "Three conditions, 10 people": by_condition(normal, 10, 60, THREE),
    "Eight conditions, 8 people": by_condition(normal, 8, 20, list("abcdefgh")),
    "2 × 2, the interaction": two_by_two,
    "6 patients and 6 controls": by_group(normal, 12),
    "5 patients who differ twice as much as 15 controls": variable_patients,
    "Groups of 4, 6 and 8": three_groups,
    "The ages of 12 people": ages,
    "Group × condition, 12 people": group_by_condition,
    "12 to 200 trials a person": unequal_trials,
    "One trial in ten is an oddball": oddballs(normal),
    "16 words, nested in the condition": words,
    "Reaction times, 20 people": by_condition(reaction_times, 20, 50, TWO),
    "Reaction times, 8 people": by_condition(reaction_times, 8, 80, TWO),
    "Reaction times, three conditions": by_condition(reaction_times, 12, 40, THREE),
    "Reaction times, 6 patients and 6 controls": by_group(reaction_times, 12),
    "Reaction times, oddballs": oddballs(reaction_times),
    "Reaction times, shifted": shifted_reaction_times,
    "Power: two conditions, 10 people": by_condition(normal, 10, 50, TWO, 1.25),
    "Power: three conditions, 12 people": by_condition(normal, 12, 50, THREE, 1.2),
    "Power: 8 patients and 8 controls": by_group(normal, 16, 1.45),
    "Power: reaction times, 12 people": by_condition(reaction_times, 12, 50, TWO, 1.2),
}


def p_values(made: Experiment) -> list[float]:
    """For the spread and the mean. NaN where a page would show no answer."""
    advice = psycore.suggest(made.data, "location_scale", **made.given)
    fit = psycore.fit_location_scale(made.data, **advice.choices)
    if not fit.converged:
        return [np.nan, np.nan]
    return [each.p for part in ("scale", "mean") for each in tests(fit, part) if ":".join(each.names) == made.term]


def plain_p(made: Experiment) -> float:
    """Of the usual test on participants' log SDs, where a design has one factor and no items."""
    if made.term not in ("cond", "group") or "word" in made.data:
        return np.nan
    scores = np.log(made.data.groupby(["participant", made.term])["y"].std()).unstack()
    if made.term == "group":
        return stats.ttest_ind(scores["patient"], scores["control"], equal_var=False, nan_policy="omit").pvalue
    people, levels = scores.dropna().shape
    centred = scores.dropna().sub(scores.dropna().mean(axis=1), axis=0)
    f = people * centred.mean().var() / (centred.var().sum() / (levels - 1))
    return stats.f.sf(f, levels - 1, (levels - 1) * (people - 1))


def main(runs: str = "400", only: str = "", seed: str = "1") -> None:
    heading("Design", "Effect on the spread", "Effect on the mean", "A test on log SDs", "No answer")
    for name, design in DESIGNS.items():
        if re.search(only, name):
            rng = np.random.default_rng(int(seed))
            p = pd.DataFrame([*p_values(made), plain_p(made)] for made in (design(rng) for _ in range(int(runs))))
            rates = (f"{(each.dropna() < 0.05).mean():.1%}" if each.count() else "" for _, each in p.items())
            row(name, *rates, str(p[0].isna().sum()))


if __name__ == "__main__":
    main(*sys.argv[1:])
