"""How often the default regression finds an effect that is not there, from the raw table to the p value.

python -m benchmarks.regression_defaults [RUNS] [REGEX]
"""

import re
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

import psycore

Rng = np.random.Generator


class Experiment(NamedTuple):
    """A table in which `term` has no effect, and all that its user would pick."""

    data: pd.DataFrame
    term: str
    given: dict[str, object]


def crossed(rng: Rng, people: int, repeats: int, **factors: list[object]) -> pd.DataFrame:
    """Everyone does every cell, in random order."""
    index = pd.MultiIndex.from_product([range(1, people + 1), range(repeats), *factors.values()])
    data = index.to_frame(index=False, name=["participant", "repeat", *factors]).drop(columns="repeat")
    data = data.sample(frac=1, random_state=rng).sort_values("participant", kind="stable", ignore_index=True)
    return data.assign(trial=data.groupby("participant").cumcount() + 1)


def effects(rng: Rng, data: pd.DataFrame, sd: float, *names: str) -> np.ndarray:
    codes = data.groupby(list(names)).ngroup().to_numpy()
    return rng.normal(0, sd, codes.max() + 1)[codes]


def latent(rng: Rng, data: pd.DataFrame, *within: str) -> np.ndarray:
    """People differ overall, and in the effect of each factor."""
    return effects(rng, data, 0.7, "participant") + sum(effects(rng, data, 0.3, "participant", name) for name in within)


def experiment(data: pd.DataFrame, y: np.ndarray, term: str, **given: object) -> Experiment:
    return Experiment(data.assign(y=y), term, {"outcome": "y", "predictors": term.split(":"), **given})


def patients(data: pd.DataFrame, count: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The first participants are patients, who vary twice as much."""
    ill = data["participant"] <= count
    return data.assign(group=np.where(ill, "patient", "control")), np.where(ill, 2, 1)


def numbered_conditions(rng: Rng) -> Experiment:
    data = crossed(rng, 16, 15, bedingung=[1, 2, 3])
    y = latent(rng, data, "bedingung") + rng.normal(size=len(data))
    return experiment(data.rename(columns={"participant": "kennung"}), y, "bedingung")


def two_by_three(rng: Rng) -> Experiment:
    data = crossed(rng, 16, 8, a=["u", "v"], b=["k", "l", "m"])
    y = latent(rng, data, "a", "b") + effects(rng, data, 0.3, "participant", "a", "b") + rng.normal(size=len(data))
    return experiment(data, y, "a:b")


def numbered_pictures(rng: Rng) -> Experiment:
    data = crossed(rng, 20, 1, bild=list(range(1, 25)))
    data["emotion"] = np.where(data["bild"] <= 12, "happy", "sad")
    y = latent(rng, data, "emotion") + effects(rng, data, 0.4, "bild") + rng.normal(size=len(data))
    return experiment(data, y, "emotion")


def counterbalanced_targets(rng: Rng) -> Experiment:
    """Each target is seen in both conditions, by different people, and has an effect of its own."""
    data = crossed(rng, 24, 1, target=[f"{word}.png" for word in "abcdefghijklmnop"])
    data["prime"] = np.where((data["participant"] + data["target"].map(lambda name: ord(name[0]))) % 2, "yes", "no")
    y = latent(rng, data, "prime") + effects(rng, data, 0.4, "target", "prime") + rng.normal(size=len(data))
    return experiment(data, y, "prime")


def whole_classes(rng: Rng) -> Experiment:
    data = crossed(rng, 60, 6)
    data["klas"] = [f"room {number}" for number in (data["participant"] - 1) // 5]
    data["method"] = np.where(data["participant"] <= 30, "old", "new")
    return experiment(data, latent(rng, data) + effects(rng, data, 0.5, "klas") + rng.normal(size=len(data)), "method")


def patients_by_condition(rng: Rng) -> Experiment:
    data, more = patients(crossed(rng, 24, 30, cond=["u", "v"]), 6)
    return experiment(data, more * (latent(rng, data, "cond") + rng.normal(size=len(data))), "group:cond")


def patients_one_row(rng: Rng) -> Experiment:
    data, more = patients(crossed(rng, 24, 1), 6)
    return experiment(data, more * rng.normal(size=len(data)), "group")


def patients_accuracy(rng: Rng) -> Experiment:
    data, more = patients(crossed(rng, 24, 60), 6)
    return experiment(data, (0.5 + more * latent(rng, data) + rng.logistic(size=len(data)) > 0).astype(int), "group")


def three_groups(rng: Rng) -> Experiment:
    data = crossed(rng, 30, 20)
    data["group"] = np.array(list("abc"))[(data["participant"] - 1) // 10]
    return experiment(data, np.where(data["group"] == "a", 3, 1) * latent(rng, data) + rng.normal(size=600), "group")


def ratings(rng: Rng) -> Experiment:
    data = crossed(rng, 14, 10, cond=["u", "v"])
    feeling = 1.5 * latent(rng, data, "cond") + rng.logistic(size=len(data))
    return experiment(data, 1 + np.digitize(feeling, [-3, -2, -1.2, -0.5, 0.3, 1.5]), "cond")


def reaction_times(rng: Rng) -> Experiment:
    data = crossed(rng, 12, 30, cond=["u", "v"])
    rt = 450 + 60 * latent(rng, data, "cond") + rng.normal(0, 40, len(data)) + rng.exponential(150, len(data))
    return Experiment(data.assign(rt=rt), "cond", {"outcome": "rt", "predictors": ["cond"]})


def six_people(rng: Rng) -> Experiment:
    data = crossed(rng, 6, 20, cond=["u", "v", "w"])
    return experiment(data, latent(rng, data, "cond") + rng.normal(size=len(data)), "cond")


def error_counts(rng: Rng) -> Experiment:
    data = crossed(rng, 20, 1, cond=["u", "v", "w"])
    return experiment(data, rng.poisson(np.exp(2 + latent(rng, data, "cond"))), "cond", kind="count")


def counts_between(rng: Rng) -> Experiment:
    data = crossed(rng, 30, 1).drop(columns="trial")
    data["group"] = np.where(data["participant"] <= 15, "a", "b")
    return experiment(data, rng.poisson(np.exp(2 + latent(rng, data))), "group", family="poisson")


def hits_out_of_forty(rng: Rng) -> Experiment:
    data = crossed(rng, 16, 1, cond=["u", "v"]).assign(n=40)
    return experiment(data, rng.binomial(40, 1 / (1 + np.exp(-0.8 - latent(rng, data, "cond")))), "cond")


def latin_square_in_fixed_order(rng: Rng) -> Experiment:
    data = crossed(rng, 24, 1, nr=list(range(1, 17))).sort_values(["participant", "nr"]).drop(columns="trial")
    data["cond"] = np.where((data["nr"] + data["participant"]) % 2, "u", "v")
    y = latent(rng, data, "cond") + effects(rng, data, 0.3, "nr", "cond") + rng.normal(size=len(data))
    return experiment(data, y, "cond")


def faces_in_four_views(rng: Rng) -> Experiment:
    data = crossed(rng, 16, 1, model=list("abcdefghijkl"), view=["left", "right", "up", "down"])
    data = data.assign(image=data["model"] + data["view"], age=np.where(data["model"] < "g", "young", "old"))
    return experiment(data, latent(rng, data) + effects(rng, data, 0.5, "model") + rng.normal(size=len(data)), "age")


def schools_of_unequal_size(rng: Rng) -> Experiment:
    school = np.repeat(np.arange(10), rng.permutation([2, 2, 3, 3, 4, 5, 6, 9, 14, 22]))
    data = crossed(rng, len(school), 4)
    data["skola"] = school[data["participant"] - 1]
    data["method"] = np.where(data["skola"] % 2, "old", "new")
    return experiment(data, latent(rng, data) + effects(rng, data, 0.6, "skola") + rng.normal(size=len(data)), "method")


def labs_with_effects_of_their_own(rng: Rng) -> Experiment:
    data = crossed(rng, 60, 4, cond=["u", "v"])
    data["lab"] = (data["participant"] - 1) // 6
    y = latent(rng, data) + effects(rng, data, 0.4, "lab", "cond") + rng.normal(size=len(data))
    return experiment(data, y, "cond")


def one_observer_in_blocks(rng: Rng) -> Experiment:
    data = crossed(rng, 1, 30, block=list(range(1, 13))).sort_values("block")
    data["cond"] = np.where(data["block"] % 2, "u", "v")
    return experiment(data, effects(rng, data, 0.4, "block") + rng.normal(size=len(data)), "cond")


def six_levels_in_twelve_people(rng: Rng) -> Experiment:
    data = crossed(rng, 12, 10, cond=list("uvwxyz"))
    return experiment(data, 2 * latent(rng, data, "cond") + rng.normal(size=len(data)), "cond")


def patients_before_and_after(rng: Rng) -> Experiment:
    data, more = patients(crossed(rng, 32, 1, time=["before", "after"]), 8)
    return experiment(data, latent(rng, data) + more * rng.normal(size=len(data)), "group:time")


def weekly_scores_with_own_trends(rng: Rng) -> Experiment:
    data = crossed(rng, 30, 1, week=list(range(1, 7)))
    y = latent(rng, data) + effects(rng, data, 0.5, "participant") * data["week"] + rng.normal(0, 0.6, len(data))
    return experiment(data, y, "week")


def patients_counts(rng: Rng) -> Experiment:
    data, more = patients(crossed(rng, 60, 1).drop(columns="trial"), 12)
    shape = np.where(more > 1, 1, 10)
    return experiment(data, rng.poisson(rng.gamma(shape, 8 / shape)), "group", kind="count")


def patients_ratings(rng: Rng) -> Experiment:
    data, more = patients(crossed(rng, 80, 1).drop(columns="trial"), 20)
    return experiment(data, 1 + np.digitize(more * rng.logistic(size=80), [-3, -1.5, -0.5, 0.5, 1.5, 3]), "group")


def accuracy_near_ceiling(rng: Rng) -> Experiment:
    data = crossed(rng, 16, 30, cond=["u", "v"])
    return experiment(data, (3 + latent(rng, data, "cond") + rng.logistic(size=len(data)) > 0).astype(int), "cond")


def poisson_without_names(rng: Rng) -> Experiment:
    data = pd.DataFrame({"group": ["a", "b"] * 20})
    return experiment(data, rng.negative_binomial(2, 0.2, 40), "group", family="poisson")


def widening_scatter(rng: Rng) -> Experiment:
    data = pd.DataFrame({"dose": rng.gamma(4, size=80)})
    return experiment(data, data["dose"] * rng.normal(size=80), "dose")


DESIGNS: list[Callable[[Rng], Experiment]] = [
    numbered_conditions,
    two_by_three,
    numbered_pictures,
    counterbalanced_targets,
    whole_classes,
    patients_by_condition,
    patients_one_row,
    patients_accuracy,
    three_groups,
    ratings,
    reaction_times,
    six_people,
    error_counts,
    counts_between,
    hits_out_of_forty,
    latin_square_in_fixed_order,
    faces_in_four_views,
    schools_of_unequal_size,
    labs_with_effects_of_their_own,
    one_observer_in_blocks,
    six_levels_in_twelve_people,
    patients_before_and_after,
    weekly_scores_with_own_trends,
    patients_counts,
    patients_ratings,
    accuracy_near_ceiling,
    poisson_without_names,
    widening_scatter,
]


def p_value(made: Experiment) -> float:
    """NaN where a page would show no answer."""
    advice = psycore.suggest(made.data, "regression", **made.given)
    if advice.questions:
        return np.nan
    fit = psycore.fit_regression(made.data, **advice.choices)
    return float(fit.anova()["p"][made.term]) if fit.converged else np.nan


def p_values(design: Callable[[Rng], Experiment], runs: int, seed: int = 1) -> np.ndarray:
    rng = np.random.default_rng(seed)
    return np.array([p_value(design(rng)) for _ in range(runs)])


def main(runs: str = "400", only: str = "") -> None:
    print("| Design | False positives | No answer |\n| --- | --- | --- |")
    for design in DESIGNS:
        if re.search(only, design.__name__):
            p = p_values(design, int(runs))
            name = design.__name__.replace("_", " ").capitalize()
            print(f"| {name} | {np.mean(p[~np.isnan(p)] < 0.05):.1%} | {np.isnan(p).sum()} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
