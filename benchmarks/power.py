"""Power beside brute force: new data from plain NumPy, the public fit, and its finding's p.

    python -m benchmarks.power [experiments of brute force] [names of designs]

The truth is what the pilot found, but for the effect, so both ways simulate the same world.
"""

import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

import psycore
from benchmarks.markdown import heading, row

Rng = np.random.Generator


class Case(NamedTuple):
    pilot: Any
    plan: dict[str, Any]  # for simulate_power
    again: Callable[[Rng], Any]  # runs and fits the planned study


def grid(**levels: Any) -> pd.DataFrame:
    return pd.MultiIndex.from_product(list(levels.values()), names=list(levels)).to_frame(index=False)


def effects(rng: Rng, covariance: Any, who: pd.Series, *slopes: Any) -> np.ndarray:
    """Each row's share of new random intercepts and slopes."""
    drawn = rng.multivariate_normal(np.zeros(1 + len(slopes)), np.atleast_2d(covariance), who.max() + 1, method="eigh")
    return (drawn[who] * np.column_stack([np.ones(len(who)), *slopes])).sum(axis=1)


def within(rng: Rng) -> Case:
    """A 2 × 2 with an interaction, planned for the average effect of one factor. The pilot has drop-outs."""

    def study(rng: Rng, people: int, repeats: int, size: float, covariance: Any, sigma: float) -> pd.DataFrame:
        data = grid(id=range(people), a=["a1", "a2"], b=["b1", "b2"], repeat=range(repeats))
        a, b = data["a"] == "a2", (data["b"] == "b2") - 0.5
        return data.assign(
            y=size * a + 30 * a * b + effects(rng, covariance, data["id"], a) + rng.normal(0, sigma, len(a))
        )

    formula, data = "y ~ a * b + (a | id)", study(rng, 14, 10, 40, [[2500, 200], [200, 900]], 80)
    pilot = psycore.fit_regression(data[(data["id"] > 3) | (data["b"] == "b1")], formula)
    truth = pilot.random_covariance["id"], pilot.sigma
    plan = {"effect": 20, "participants": 20, "trials": 24}
    return Case(pilot, plan, lambda rng: psycore.fit_regression(study(rng, 20, 6, 20, *truth), formula))


def three_groups(rng: Rng, people: int, trials: int, means: Any, variance: Any, sigma: float) -> pd.DataFrame:
    data = grid(id=range(people), trial=range(trials))
    y = np.asarray(means)[data["id"] % 3] + effects(rng, variance, data["id"]) + rng.normal(0, sigma, len(data))
    return data.assign(group=np.array(["a", "b", "c"])[data["id"] % 3], y=y)


def between(rng: Rng) -> Case:
    """Three groups, whose means keep the pilot's pattern."""
    formula = "y ~ group + (1 | id)"
    pilot = psycore.fit_regression(three_groups(rng, 20, 12, [0, 1, 2], 1, 2), formula)
    means = pilot.marginal_means("group").means["estimate"]
    truth = means * 1.2 / np.ptp(means), pilot.random_covariance["id"], pilot.sigma
    plan = {"effect": 1.2, "participants": 45, "trials": 6}
    return Case(pilot, plan, lambda rng: psycore.fit_regression(three_groups(rng, 45, 6, *truth), formula))


def crossed(rng: Rng) -> Case:
    """A Latin square in which people and items differ in their effects, planned with fewer items."""

    def study(rng: Rng, people: int, items: int, size: float, of_people: Any, of_items: Any, sigma: float) -> Any:
        data = grid(subject=range(people), item=range(items))
        x = (data["subject"] + data["item"]) % 2
        y = size * x + effects(rng, of_people, data["subject"], x) + effects(rng, of_items, data["item"], x)
        data = data.assign(prime=np.where(x, "unrelated", "related"), y=y + rng.normal(0, sigma, len(x)))
        return psycore.fit_regression(data, "y ~ prime + (prime | item) + (prime | subject)")

    pilot = study(rng, 20, 40, 30, np.diag([2500, 400]), np.diag([900, 1600]), 60)
    truth = pilot.random_covariance["subject"], pilot.random_covariance["item"], pilot.sigma
    return Case(pilot, {"effect": 30, "participants": 24, "items": 16}, lambda rng: study(rng, 24, 16, 30, *truth))


def logistic(rng: Rng) -> Case:
    """Accuracy, planned for a difference of seven points between the typical person's proportions."""
    from scipy.optimize import brentq

    def study(rng: Rng, people: int, repeats: int, middle: float, size: float, covariance: Any) -> Any:
        data = grid(id=range(people), load=["high", "low"], repeat=range(repeats))
        x = data["load"] == "low"
        chance = expit(middle + size * (x - 0.5) + effects(rng, covariance, data["id"], x))
        data = data.assign(correct=rng.binomial(1, chance))
        return psycore.fit_regression(data, "correct ~ load + (load | id)", family="binomial")

    pilot = study(rng, 24, 40, 1.4, 0.6, np.diag([0.5, 0.3]))
    middle = pilot.coefficients["estimate"] @ [1, 0.5]
    size = brentq(lambda each: expit(middle + each / 2) - expit(middle - each / 2) - 0.07, 0, 5)
    plan = {"effect": 0.07, "participants": 30, "trials": 50}
    return Case(pilot, plan, lambda rng: study(rng, 30, 25, middle, size, pilot.random_covariance["id"]))


def ratings(rng: Rng) -> Case:
    """Five categories, planned for a coefficient."""

    def study(rng: Rng, people: int, repeats: int, size: float, cutpoints: Any, variance: Any) -> Any:
        data = grid(id=range(people), face=["old", "young"], repeat=range(repeats))
        latent = size * (data["face"] == "young") + effects(rng, variance, data["id"]) + rng.logistic(size=len(data))
        data = data.assign(rating=1 + np.searchsorted(cutpoints, latent))
        return psycore.fit_regression(data, "rating ~ face + (1 | id)", family="ordinal")

    pilot = study(rng, 16, 15, 0.5, [-2, -0.7, 0.7, 2], 1)
    truth = pilot.cutpoints["estimate"], pilot.random_covariance["id"]
    plan = {"term": "face[young]", "effect": 0.4, "participants": 20, "trials": 20}
    return Case(pilot, plan, lambda rng: study(rng, 20, 10, 0.4, *truth))


def scores(rng: Rng) -> Case:
    """Medians with a quarter of the trials. The pilot is so large that it stands for the population."""

    def study(rng: Rng, people: int, repeats: int) -> Any:
        data = grid(id=range(people), cue=["invalid", "valid"], repeat=range(repeats))
        x = data["cue"] == "valid"
        data["y"] = -25 * x + effects(rng, np.diag([2500, 400]), data["id"], x) + rng.normal(0, 100, len(x))
        return psycore.fit_scores(data, "y", participant="id", by=["cue"], score="median")

    return Case(study(rng, 2000, 80), {"effect": -25, "participants": 20, "trials": 40}, lambda rng: study(rng, 20, 20))


def curve(rng: Rng) -> Case:
    """A group curve, planned for a shift of the PSE."""
    parameters = {"midpoint": "cond + (cond | id)", "sigma": "1"}

    def study(rng: Rng, people: int, n: int, middle: float, size: float, covariance: Any, sigma: float) -> Any:
        data = grid(id=range(people), cond=["a", "b"], x=np.linspace(-2, 2, 7)).assign(n=n)
        b = data["cond"] == "b"
        midpoint = middle + size * (b - 0.5) + effects(rng, covariance, data["id"], b)
        data["k"] = rng.binomial(n, 0.02 + 0.96 * ndtr((data["x"] - midpoint) / sigma))
        roles = {"stimulus": "x", "response": "k", "trials": "n", "participant": "id", "by": ["id", "cond"]}
        return psycore.fit_psychometric(data, **roles, lapse=0.02, parameters=parameters)

    pilot = study(rng, 12, 20, 0, 0.3, np.diag([0.1, 0.06]), 0.8)
    sigma = np.exp(pilot.parameter_coefficients["sigma"]["estimate"].iloc[0])
    truth = pilot.coefficients["estimate"] @ [1, 0.5], 0.2, pilot.random_covariance["id"], sigma
    return Case(pilot, {"effect": 0.2, "participants": 16, "trials": 140}, lambda rng: study(rng, 16, 10, *truth))


CASES = {case.__name__: case for case in (within, between, crossed, logistic, ratings, scores, curve)}


class Compared(NamedTuple):
    power: float
    brute: float
    z: float  # their difference, in its Monte Carlo errors
    faster: float  # for each experiment


def compare(name: str, simulations: int, refits: int) -> Compared:
    rng = np.random.default_rng(1)
    case, start = CASES[name](rng), time.process_time()
    power = psycore.simulate_power(case.pilot, **case.plan, simulations=simulations).table["power"].item()
    middle = time.process_time()
    brute = float(np.mean([case.again(rng).report().findings[0].p < 0.05 for _ in range(refits)]))
    error = np.sqrt(power * (1 - power) * (1 / simulations + 1 / refits))
    faster = (time.process_time() - middle) / refits / ((middle - start) / simulations)
    return Compared(power, brute, (power - brute) / error, faster)


def main(refits: str = "1000", *names: str) -> None:
    heading("Design", "Power", "Brute force", "Difference, in Monte Carlo errors", "Times faster")
    for name in names or CASES:
        found = compare(name, 2 * int(refits), int(refits))
        row(name, f"{found.power:.1%}", f"{found.brute:.1%}", f"{found.z:.1f}", f"{found.faster:.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
