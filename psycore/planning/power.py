"""Power, and the smallest detectable effect, by simulating and analysing the planned study many times."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from psycore.core import progress
from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.core.threads import one_thread
from psycore.planning.aims import Pilot, scenario_for
from psycore.planning.result import RANGE, Basis, Detectable, Power, plan_table
from psycore.planning.scenario import Scenario, Size
from psycore.planning.shift import INFORMATIVE, Noncentral
from psycore.present import words
from psycore.tables import columns

MOST_ROWS = 2_000_000  # in one design
MOST_SIMULATED_ROWS = 5_000_000_000
MOST_DESIGNS = 200
# Sample sizes as multiples of a rough guess, and the largest such guess: more of both where a fit is quick.
QUICK_LADDER = (0.5, 0.75, 1, 1.35, 1.8), 2000
SLOW_LADDER = (0.65, 1, 1.5), 200
ERRORS_NEEDED = 2.9  # about, for 80% power
ENOUGH_TO_AIM = 30  # experiments, to find roughly where the detectable effect lies
NEAR = 1.35  # a factor in the effect over which the noncentral F can be trusted
MOST_TRIES = 10
LONGEST_STEP = 3  # from one try's effect to the next, as a factor
PlanRow = dict[str, float]


def simulate_power(
    fit: Pilot,
    term: str | None = None,
    effect: float | None = None,
    participants: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    *,
    items: ArrayLike | None = None,
    finding: str | None = None,
    allocation: Mapping[Label, float] | None = None,
    simulations: int | None = None,
    alpha: float = 0.05,
    seed: int = 0,
    participant: str | None = None,
) -> Power:
    """How often a finding is significant if its effect truly is `effect`, for each combination of the sizes.

    fit: a pilot's regression, scores or group curve, or what `state_design` gives.
    finding: its `about`; by default the main one. Or `term`: a regression's coefficient, or else a finding.
    effect: on the scale of the finding's estimate; by default as the pilot has it, or as it was stated.
    participants: in all groups together; by default around what 80% power needs.
    allocation: the groups' relative sizes, as {"control": 2}; by default they are equal.
    trials: of one participant, over all conditions. items: in the whole study. Both follow the pilot by default.
    participant: the grouping factor of the people, if the names and the nesting do not show which it is.
    """
    scenario = _allocated(scenario_for(fit, term, finding, participant), allocation or {})
    aim = scenario.aim
    usual = aim.null if aim.equivalence else aim.observed
    size = usual if effect is None else effect
    if not abs(size) < columns.LARGEST:
        raise InputError("Give the effect as a finite number.")
    strength = scenario.strength(size)
    participants = _around_enough(scenario, strength) if participants is None else participants
    sizes, count = _checked(scenario, participants, trials, items, simulations, alpha)
    table = _table(sizes, seed, partial(_power, scenario, strength, count, alpha))
    return Power(Basis.of(scenario, count, alpha), plan_table(table, scenario), size, effect is None)


def smallest_effect(
    fit: Pilot,
    participants: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    *,
    items: ArrayLike | None = None,
    power: float = 0.8,
    term: str | None = None,
    finding: str | None = None,
    allocation: Mapping[Label, float] | None = None,
    simulations: int | None = None,
    alpha: float = 0.05,
    seed: int = 0,
    participant: str | None = None,
) -> Detectable:
    """The effect that each size of study detects with this `power`. The other choices are those of `simulate_power`.

    It is sought in the direction of the pilot's effect. By default the sizes are around the pilot's.
    """
    scenario = _allocated(scenario_for(fit, term, finding, participant), allocation or {})
    if scenario.aim.equivalence:
        raise InputError("A test of equivalence detects no effect. Give the true one, such as 0, for its power.")
    participants = _around_enough(scenario, 0) if participants is None else participants
    sizes, count = _checked(scenario, participants, trials, items, simulations, alpha)
    if not max(alpha, INFORMATIVE[0]) < power < 1:
        raise InputError(f"Give the power as a share above {max(alpha, INFORMATIVE[0]):g} and below 1, such as 0.8.")
    table = _table(sizes, seed, partial(_detectable, scenario, power, count, alpha))
    return Detectable(Basis.of(scenario, count, alpha), plan_table(table, scenario), power)


def _power(scenario: Scenario, strength: float, count: int, alpha: float, size: Size, rng: Generator) -> PlanRow:
    """An experiment whose analysis has no result has detected nothing."""
    tests, names = scenario.tests(size, strength, count, rng), ["power", "lower", "upper", "pessimistic", "optimistic"]
    failed, hits = int(np.isnan(tests[:, 0]).sum()), int((tests[:, 0] < alpha).sum())
    if failed == count:
        return dict.fromkeys(names, math.nan) | {"n_failed": failed}
    lower, upper = betaincinv(hits + 0.5, count - hits + 0.5, [0.025, 0.975])  # Jeffreys' interval
    power, found = hits / count, Noncentral.of(tests, alpha)
    *ends, middle = found.power(found.value / np.array([*_doubts(scenario, size, strength, rng), 1]), alpha)
    values = (
        power,
        min(lower, power),
        max(upper, power),
        *np.clip(power + np.array(ends) - middle, 0, 1 - failed / count),
    )
    return dict(zip(names, values, strict=True)) | {"n_failed": failed}


def _detectable(scenario: Scenario, power: float, count: int, alpha: float, size: Size, rng: Generator) -> PlanRow:
    """Small simulations find the region. A full one there is carried the rest of the way along the noncentral F."""
    aim, usual, names = scenario.aim, scenario.dimensions.usual, ["effect", "pessimistic", "optimistic"]
    strength = ERRORS_NEEDED * scenario.rough_error * math.sqrt(usual.participants / size.participants)
    strength *= math.copysign(1, (aim.observed - aim.null) * (scenario.effect(strength) - aim.null))
    near, failed = False, 0
    for _ in range(MOST_TRIES):
        experiments = count if near else min(ENOUGH_TO_AIM, count)
        with progress.share(0, 1 if near else 0):
            tests = scenario.tests(size, strength, experiments, rng)
        failed = int(np.isnan(tests[:, 0]).sum()) * count // experiments
        if failed == count:
            break
        found = Noncentral.of(tests, alpha)
        step = math.sqrt(found.needed(power, alpha) / found.value) if found.value else math.inf
        strength *= float(np.clip(step, 1 / LONGEST_STEP, LONGEST_STEP))
        was_near, near = near, 1 / NEAR < step < NEAR
        if was_near and near and failed < (1 - power) * count:
            strengths = strength * np.sqrt([1, *_doubts(scenario, size, strength, rng)])
            return dict(zip(names, map(scenario.effect, strengths), strict=True)) | {"n_failed": failed}
    return dict.fromkeys(names, math.nan) | {"n_failed": failed}


def _doubts(scenario: Scenario, size: Size, strength: float, rng: Generator) -> list[float]:
    """How much larger, and how much smaller, the estimate's variance may truly be."""
    if not scenario.doubts_pilot:
        return [1, 1]
    return np.quantile(scenario.inflations(size, strength, rng), [(1 + RANGE) / 2, (1 - RANGE) / 2]).tolist()


def _around_enough(scenario: Scenario, strength: float) -> list[int]:
    """Even numbers of two digits, around the pilot's size if there is no effect to go by."""
    guess = float(scenario.dimensions.usual.participants)
    if strength and not scenario.aim.equivalence:
        guess = guess * min(ERRORS_NEEDED * scenario.rough_error / abs(strength), columns.LARGEST) ** 2 + 2
    steps, largest = QUICK_LADDER if scenario.quick else SLOW_LADDER
    guess = min(max(guess, 10), largest)
    return [2 * round(float(f"{guess * step:.2g}") / 2) for step in steps]


def _allocated(scenario: Scenario, allocation: Mapping[Label, float]) -> Scenario:
    shares, known = {words.label(level): share for level, share in allocation.items()}, scenario.group_levels
    if unknown := [level for level in shares if level not in known]:
        raise InputError(f"{unknown[0]!r} is no group of participants. They are: {words.listing(known, 12) or 'none'}.")
    if not all(0 < share < math.inf for share in shares.values()):
        raise InputError("Give each group's relative size as a number above 0.")
    return replace(scenario, allocation=shares)


def _checked(
    scenario: Scenario,
    participants: ArrayLike,
    trials: ArrayLike | None,
    items: ArrayLike | None,
    simulations: int | None,
    alpha: float,
) -> tuple[list[Size], int]:
    dimensions = scenario.dimensions
    count = scenario.simulations if simulations is None else simulations
    if count < 10 or not 0 < alpha < 1:
        raise InputError("Give at least 10 simulations, and an alpha between 0 and 1.")
    if items is not None and not dimensions.usual.items:
        raise InputError("This analysis has no random term for items, so their number cannot be planned. Add one.")
    people = _counts(participants, "participant", 3)
    lengths = [None] if trials is None else _counts(trials, "trial", 1)
    if not dimensions.has_trials and lengths not in ([None], [1]):
        raise InputError("Nothing here shows how single trials vary, so their number cannot be planned.")
    lists = [None] if items is None else _counts(items, "item", 2)
    if len(people) * len(lengths) * len(lists) > MOST_DESIGNS:
        raise InputError(f"That makes more than {MOST_DESIGNS} designs. Try fewer sizes.")
    sizes = list(itertools.starmap(dimensions.size, itertools.product(people, lengths, lists)))
    rows = [size.participants * size.trials for size in sizes]
    if max(rows) > MOST_ROWS or sum(rows) * count > MOST_SIMULATED_ROWS:
        raise InputError(
            f"That is more than {MOST_ROWS:,} rows in a design, or {MOST_SIMULATED_ROWS:,} in all. Use smaller designs."
        )
    return sizes, int(count)


def _counts(given: ArrayLike, noun: str, fewest: int) -> list[int]:
    values = pd.to_numeric(pd.Series(np.ravel(np.array(given, object))), errors="coerce").astype(float)
    if values.empty or not ((values >= fewest) & (values % 1 == 0)).all():
        raise InputError(f"Give the numbers of {noun}s as whole numbers, and at least {words.count(fewest, noun)}.")
    return sorted(set(map(int, values)))


@one_thread
def _table(sizes: list[Size], seed: int, work: Callable[[Size, Generator], PlanRow]) -> pd.DataFrame:
    """Each size has random numbers of its own, so that its result does not depend on which others are tried."""
    ends = np.cumsum([0, *(size.participants for size in sizes)]) / sum(size.participants for size in sizes)
    rows = []
    for size, (start, end) in zip(sizes, itertools.pairwise(ends), strict=True):
        with progress.share(start, end):
            rows.append(size._asdict() | work(size, np.random.default_rng([seed, *size])))
    return pd.DataFrame(rows)
