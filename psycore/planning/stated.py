"""A study with no pilot, stated by its means and SDs. It is planned as a pilot that found exactly those numbers."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from msgspec import Meta
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from psycore.core.choices import Choices, Label, validated
from psycore.core.errors import InputError
from psycore.formula.parser import quoted
from psycore.models.registry import fit_scores
from psycore.models.regression.fit import fit_regression
from psycore.numerics.arrays import Array
from psycore.planning import regression_aims, score_aims
from psycore.planning.mixed import TrueVariances, with_coefficients
from psycore.planning.population import Population
from psycore.planning.scenario import Scenario, Size
from psycore.present import words
from psycore.present.labels import NO_LABELS
from psycore.tables.columns import LARGEST, Finite

MOST_CELLS = 64
MOST_SLOPES = 8  # cells within a person, in a mixed model: their covariance has the square of that in parameters
PEOPLE_A_GROUP, TRIALS_A_CELL = 16, 20  # in the stand-in for a pilot, whose size is also the default one
PARTICIPANT, ITEM = "participant", "item"
Spread = Annotated[float, Meta(ge=0, le=LARGEST)]
Rho = Annotated[float, Meta(ge=-1, le=1)]


class StatedDesign(Choices, frozen=True, kw_only=True):
    factors: dict[str, tuple[Label, ...]]
    means: tuple[Finite, ...]
    sd: Spread
    between: tuple[str, ...] = ()
    correlation: Rho = 0.5
    trial_sd: Spread = 0
    item_sd: Spread = 0
    between_items: tuple[str, ...] = ()
    item_correlation: Rho = 1
    family: Literal["gaussian", "binomial"] = "gaussian"
    outcome: str = "outcome"

    @property
    def cells(self) -> pd.DataFrame:
        levels = (map(words.label, each) for each in self.factors.values())
        return pd.DataFrame(itertools.product(*levels), columns=list(self.factors))

    @property
    def within(self) -> list[str]:
        return [name for name in self.factors if name not in self.between]

    @property
    def within_items(self) -> list[str]:
        return [name for name in self.factors if name not in self.between_items]

    def count(self, names: list[str] | tuple[str, ...]) -> int:
        return math.prod(len(self.factors[name]) for name in names)


def state_design(
    factors: Mapping[str, Sequence[Label]], means: ArrayLike, sd: float, **choices: object
) -> StatedDesign:
    """A design to plan for without a pilot, such as `state_design({"load": ["low", "high"]}, [600, 630], 80)`.

    means: one for each cell, with the last factor varying fastest. sd: of participants' means in one cell.
    between: the factors in which each participant has one level. correlation: of a participant's cells.
    trial_sd: of one trial around its participant's mean. With it, `sd` is that of the true means, and trials matter.
    item_sd: of the items' means. between_items: the factors in which each item has one level.
    item_correlation: of an item's cells; 1 if all items have the same effects.
    family: "gaussian", or "binomial" for right-or-wrong trials: means are then proportions, and SDs log-odds.
    """
    given = {"factors": factors, "means": np.ravel(means).tolist(), "sd": sd, **choices}
    design = validated(given, StatedDesign, "this design")
    if fault := next(_faults(design), None):
        raise InputError(fault)
    return design


def read_factors(text: str) -> dict[str, tuple[Label, ...]]:
    """From lines such as "prime: related, unrelated"."""
    lines = [line.partition(":") for line in text.splitlines() if line.strip()]
    factors: dict[str, tuple[Label, ...]] = {
        name.strip(): tuple(filter(None, map(str.strip, levels.split(",")))) for name, _, levels in lines
    }
    if len(factors) < max(len(lines), 1) or not all(factors.values()):
        raise InputError('Write each factor once, on a line of its own, as in "prime: related, unrelated".')
    if fault := next(_faults_of_factors(StatedDesign(factors=factors, means=(), sd=0)), None):
        raise InputError(fault)
    return factors


def scenarios(design: StatedDesign) -> Iterator[Scenario]:
    mixed = design.family == "binomial" or design.item_sd
    for scenario in _of_trials(design) if mixed else _of_scores(design):
        yield replace(scenario, stated=_assumptions(design))


def _faults_of_factors(design: StatedDesign) -> Iterator[str]:
    if not design.factors or any(
        len({*map(words.label, each)}) < max(len(each), 2) for each in design.factors.values()
    ):
        yield "Give at least one factor, and each factor two or more different levels."
    names = [*design.factors, PARTICIPANT, ITEM, design.outcome]
    if len(set(names)) < len(names) or not all(names):
        yield f"Each factor and the outcome need a name of their own, other than {PARTICIPANT!r} and {ITEM!r}."
    if (cells := design.count(list(design.factors))) > MOST_CELLS:
        yield f"The factors make {cells:,} cells, and the limit is {MOST_CELLS}. Leave one out."


def _faults(design: StatedDesign) -> Iterator[str]:
    yield from _faults_of_factors(design)
    if unknown := [name for name in (*design.between, *design.between_items) if name not in design.factors]:
        yield f"{unknown[0]!r} is not a factor. They are {words.listing(design.factors)}."
    cells, within = design.count(list(design.factors)), design.count(design.within)
    if len(design.means) != cells:
        yield f"The factors make {cells} cells. Give a mean for each, not {len(design.means)}."
    if design.family == "binomial" and not all(0 < mean < 1 for mean in design.means):
        yield "Give each mean as a proportion above 0 and below 1, such as 0.85."
    if design.family == "gaussian" and not design.trial_sd and (design.item_sd or not design.sd):
        yield "Give the SD of single trials too." if design.item_sd else "Give an SD above 0."
    if design.family == "gaussian" and not design.trial_sd and within > 1 and design.correlation == 1:
        yield "With a correlation of 1 and no trial noise, every participant shows the effect exactly. Lower it."
    if (design.family == "binomial" or design.item_sd) and within > MOST_SLOPES:
        yield f"With items or accuracy, a participant may have {MOST_SLOPES} cells, not {within}. Leave out a factor."
    for value, count in ((design.correlation, within), (design.item_correlation, design.count(design.within_items))):
        if 1 + (count - 1) * value < 0:
            yield f"{count} cells cannot all correlate at {value:g}. The lowest possible is {-1 / (count - 1):.2f}."


def _of_scores(design: StatedDesign) -> Iterator[Scenario]:
    data = _rows(design, 1)
    data[design.outcome] = np.random.default_rng(0).standard_normal(len(data))
    fit = fit_scores(data, design.outcome, participant=PARTICIPANT, by=list(design.factors), levels=_levels(design))
    groups, cells = design.count(design.between), design.count(design.within)
    order = [list(design.factors).index(name) for name in (*fit.layout.between, *fit.layout.within)]
    means = np.reshape(design.means, [len(each) for each in design.factors.values()]).transpose(order)
    noise = np.full((groups, cells), design.trial_sd**2 / TRIALS_A_CELL)
    covariance = _symmetric(design.sd, design.correlation, cells) + np.diag(noise[0])
    usual = Size(groups * PEOPLE_A_GROUP, cells * TRIALS_A_CELL if design.trial_sd else 1)
    means = np.vstack([means.reshape(groups, cells), np.zeros(cells)])
    return score_aims.of_findings(fit, Population(means, np.tile(covariance, (groups, 1, 1)), noise, usual, math.inf))


def _of_trials(design: StatedDesign) -> Iterator[Scenario]:
    rng, binomial = np.random.default_rng(0), design.family == "binomial"
    data = _rows(design, TRIALS_A_CELL)
    linked = logit(design.means) if binomial else np.array(design.means)
    noise = rng.standard_normal(len(data)) + rng.standard_normal(len(data))[data[PARTICIPANT]]
    data[design.outcome] = (rng.random(len(data)) < expit(noise)).astype(int) if binomial else design.trial_sd * noise
    spreads = {PARTICIPANT: (design.sd, design.correlation, design.within)}
    spreads |= {ITEM: (design.item_sd, design.item_correlation, design.within_items)} if design.item_sd else {}
    slopes = {name: varying if correlation < 1 else [] for name, (_, correlation, varying) in spreads.items()}
    random = " + ".join(f"({_crossed(names) or 1} | {unit})" for unit, names in slopes.items())
    formula = f"{quoted(design.outcome)} ~ {_crossed(list(design.factors))} + {random}"
    fit = fit_regression(data, formula, family=design.family, levels=_levels(design))

    first, roots = fit.problem.first, {}
    for grouping in fit.problem.groupings:
        sd, correlation, _ = spreads[grouping.name]
        cells = design.cells.drop_duplicates(slopes[grouping.name]) if slopes[grouping.name] else design.cells[:1]
        variances, axes = np.linalg.eigh(_symmetric(sd, correlation, len(cells)))
        root = axes * np.sqrt(np.maximum(variances, 0))
        roots[grouping.name] = np.linalg.solve(grouping.z(cells) @ grouping.to_user, root)
    beta = np.linalg.solve(first.design.matrix(design.cells) @ first.whitening.back, linked)
    truth = TrueVariances(roots, 1.0 if binomial else design.trial_sd / first.unit)
    for scenario in regression_aims.of_findings(with_coefficients(fit, beta), NO_LABELS, PARTICIPANT):
        yield replace(scenario, variances=truth)


def _rows(design: StatedDesign, repeats: int) -> pd.DataFrame:
    """Everybody has each cell of their group `repeats` times, and meets each of their items once."""
    cells = design.cells

    def codes(names: list[str] | tuple[str, ...]) -> Array:
        return cells.groupby(list(names), sort=False).ngroup().to_numpy() if names else np.zeros(len(cells), int)

    turning = [name for name in design.within if name not in design.between_items]
    cell, person, repeat = np.indices((len(cells), PEOPLE_A_GROUP, repeats)).reshape(3, -1)
    place = (codes(turning)[cell] + person) % design.count(turning) * repeats + repeat
    labels = {
        PARTICIPANT: codes(design.between)[cell] * PEOPLE_A_GROUP + person,
        ITEM: codes(design.between_items)[cell] * design.count(turning) * repeats + place,
    }
    return cells.iloc[cell].reset_index(drop=True).assign(**labels)


def _levels(design: StatedDesign) -> dict[str, list[str]]:
    return {name: list(map(words.label, levels)) for name, levels in design.factors.items()}


def _crossed(names: list[str]) -> str:
    return " * ".join(map(quoted, names))


def _symmetric(sd: float, correlation: float, cells: int) -> Array:
    return sd**2 * (correlation + (1 - correlation) * np.eye(cells))


def _assumptions(design: StatedDesign) -> str:
    binomial = design.family == "binomial"
    scale = " log-odds" if binomial else ""
    cells = (", ".join(cell) for cell in design.cells.to_numpy())
    means = "; ".join(f"{cell}: {mean:g}" for cell, mean in zip(cells, design.means, strict=True))
    parts = [f"an SD of {design.sd:g}{scale} between participants"]
    if design.within:
        parts.append(f"a correlation of {design.correlation:g} between a participant's conditions")
    if design.item_sd:
        parts.append(f"an SD of {design.item_sd:g}{scale} between items")
    if design.item_sd and design.within_items:
        parts.append(f"a correlation of {design.item_correlation:g} between an item's conditions")
    if design.trial_sd and not binomial:
        parts.append(f"an SD of {design.trial_sd:g} between trials")
    noun = "proportions" if binomial else "means"
    return f"Apart from the effect's size, the {noun} were as stated ({means}), with {words.listing(parts)}."
