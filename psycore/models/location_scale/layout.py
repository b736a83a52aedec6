"""From a table and the choices to checked designs. Both ways of fitting start here."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.formula.design import Design
from psycore.formula.grid import Grid
from psycore.formula.parser import Name, quoted
from psycore.formula.terms import read_formula
from psycore.formula.variables import Variables
from psycore.models.common.people import person_labels
from psycore.models.location_scale.spec import LocationScaleSpec, Product, products
from psycore.numerics.arrays import Array, GroupSums, Index, Mask, pseudo_inverse
from psycore.numerics.whiten import Whitening, whiten
from psycore.present import words
from psycore.tables import columns

Part = Literal["mean", "scale"]
FEWEST_GROUPS = 6
FEWEST_SLOPES = 3  # groups that must show a slope of their own before its variance means anything
MOST_COLUMNS = 200
ROUNDING = 1e-10  # residuals below this share of the outcome's SD are no variation


@dataclass(frozen=True)
class Equation:
    """The mean or the log SD."""

    products: list[Product]
    design: Design
    matrix: Array
    back: Array  # from coefficients on whitened columns to the design's. The participants' columns are whitened first

    @property
    def white(self) -> Array:
        return self.matrix @ self.back

    @cached_property
    def whitening(self) -> Whitening:
        return Whitening(np.ones(len(self.back), bool), np.linalg.inv(self.back), self.back)

    @cached_property
    def grid(self) -> Grid:
        return Grid(self.design)


class SpreadGrouping(NamedTuple):
    """The participants, or one column of items."""

    name: str
    codes: Index
    labels: list[Label]
    slopes: dict[Part, list[Product]]
    columns: dict[Part, list[int]]  # of each design, that have random effects. The intercept is first
    effects: list[str]  # their names: the mean's, then the log SD's


class OwnLines(NamedTuple):
    """Least squares, with each participant's own line through what the fixed effects leave."""

    fixed: Array  # on the mean's whitened columns
    own: Array  # (participants, location effects)
    noise: Array  # (participants, location effects): the variance of `own`, in residual variances
    residuals: Array
    sd: float


@dataclass(frozen=True)
class SpreadLayout:
    spec: LocationScaleSpec
    frame: pd.DataFrame  # complete rows
    outcome: Array
    equations: dict[Part, Equation]
    groupings: list[SpreadGrouping]  # the participants first
    lines: OwnLines

    @property
    def people(self) -> SpreadGrouping:
        return self.groupings[0]

    def levels(self, name: str) -> tuple[Label, ...] | None:
        """Of a predictor; None for a number."""
        return self.equations["mean"].design.source[Name(name)].levels

    def between(self, name: str) -> bool:
        return not varies_within(self.frame[name], self.people.codes).any()

    def constant_for(self, name: str) -> list[Label]:
        """The participants within whom a predictor never changes."""
        people = self.people
        return [people.labels[code] for code in np.flatnonzero(~varies_within(self.frame[name], people.codes))]


def lay_out(frame: pd.DataFrame, spec: LocationScaleSpec) -> SpreadLayout:
    """`frame` holds complete rows."""
    outcome = columns.numbers(frame[spec.outcome])
    check_roles(spec)
    variables = Variables(frame, spec.levels)
    fixed: dict[Part, list[Product]] = {"mean": products(spec.mean), "scale": products(spec.scale)}
    designs = {part: design_of(fixed[part], variables) for part in fixed}

    own: dict[Part, list[Product]] = {"mean": products(spec.location_slope), "scale": products(spec.scale_slope)}
    groupings = [_grouping(person_labels(frame, spec.group, spec.numbered_within), own, designs, spec)]
    for item in spec.items:
        wanted = products(spec.item_slopes.get(item))
        slopes = {part: [each for each in wanted if sorted(each) in map(sorted, fixed[part])] for part in fixed}
        if stray := [each for each in wanted if each not in slopes["mean"] + slopes["scale"]]:
            raise InputError(f"The slope predictor {spelled(stray[0])!r} of {item!r} is in no equation. Add it.")
        if not spec.scale_intercept:
            slopes["scale"] = []
        groupings.append(_grouping(frame[item], slopes, designs, spec))

    equations = {part: _equation(part, fixed[part], designs[part], groupings[0].columns[part]) for part in fixed}
    return SpreadLayout(
        spec, frame, outcome, equations, groupings, _own_lines(outcome, equations["mean"], groupings[0], spec)
    )


def right_side(layout: SpreadLayout, part: Part, spell: Callable[[str], str] = quoted, bar: str = "|") -> str:
    """One equation as a formula. `spell` writes a column's name, and `bar` may hold a grouping's number."""
    random = [
        f"({terms_text(grouping.slopes[part], spell)} {bar.format(number)} {spell(grouping.name)})"
        for number, grouping in enumerate(layout.groupings, 1)
        if grouping.columns[part]
    ]
    return " + ".join([terms_text(layout.equations[part].products, spell), *random])


def terms_text(predictors: list[Product], spell: Callable[[str], str] = quoted) -> str:
    """A power is of the standardised column, so that the plain slope is the one at its mean."""
    terms = (Counter(map(spell, product)).items() for product in predictors)
    powers = ([name if power == 1 else f"I(scale({name})^{power})" for name, power in term] for term in terms)
    return " + ".join(map(":".join, powers)) or "1"


def spelled(product: Product) -> str:
    return ":".join(name if power == 1 else f"{name}^{power}" for name, power in Counter(product).items())


def design_of(predictors: list[Product], variables: Variables) -> Design:
    for product in predictors:
        if factors := [name for name in product if product.count(name) > 1 and variables[Name(name)].levels]:
            raise InputError(f"{factors[0]!r} is a factor, so it has no curve. Each of its levels has its own effect.")
    return Design(read_formula(f"0 ~ {terms_text(predictors)}").fixed, variables)


def varies_within(column: pd.Series, codes: Index) -> Mask:
    """For each group, whether its rows hold more than one value."""
    values = column.to_numpy() if column.dtype.kind in "fiu" else pd.factorize(column)[0]
    some = np.empty(codes.max() + 1, values.dtype)
    some[codes] = values
    return np.bincount(codes, values != some[codes]) > 0


def check_roles(spec: LocationScaleSpec) -> None:
    roles = Counter([spec.outcome, spec.group, *spec.items, *spec.predictors])
    if twice := [name for name, count in roles.items() if count > 1]:
        raise InputError(f"Column {twice[0]!r} has two roles. The outcome, the groups and the predictors must differ.")
    if spec.quadrature_points == 2:
        raise InputError("Quadrature takes 3 points or more, or 1 for Laplace's approximation.")
    if products(spec.scale_slope) and not spec.scale_intercept:
        raise InputError("A random scale slope needs the random scale intercept too.")
    if spec.errors == "clustered" and spec.items:
        raise InputError("Errors that are clustered by participant would ignore the items. Use the model's errors.")
    if unknown := [name for name in spec.item_slopes if name not in spec.items]:
        raise InputError(f"{unknown[0]!r} has slopes, but is not among the items. Add it there.")


def _grouping(
    column: pd.Series, slopes: dict[Part, list[Product]], designs: dict[Part, Design], spec: LocationScaleSpec
) -> SpreadGrouping:
    name, (codes, labels) = str(column.name), columns.factor(column)
    if len(labels) < FEWEST_GROUPS:
        raise InputError(
            f"Column {name!r} has {words.count(len(labels), 'group')}, but this model needs at least {FEWEST_GROUPS}. "
            "Add data, or pick another column."
        )
    random: dict[Part, list[int]] = {}
    effects = []
    for part, design in designs.items():
        names = design_of(slopes[part], design.source).names
        # An interaction is the same whichever of its columns is written first.
        places = {frozenset(each.split(":")): place for place, each in enumerate(design.names)}
        if any(frozenset(each.split(":")) not in places for each in names):
            raise InputError(
                f"The slope predictor {words.listing(repr(spelled(each)) for each in slopes[part])} is not in the "
                f"{part} equation. Add it there; the slope of an interaction also needs the slopes of its parts."
            )
        random[part] = [places[frozenset(each.split(":"))] for each in names]
        if part == "scale" and not spec.scale_intercept:
            random[part] = []
            continue
        kind = "location" if part == "mean" else "log-scale"
        effects.append(f"{kind} intercept")
        effects += [f"{kind} slope: {each}" if len(names) > 2 else f"{kind} slope" for each in names[1:]]
    for predictor in dict.fromkeys(each for part in slopes.values() for product in part for each in product):
        varying = int(varies_within(designs["mean"].source.frame[predictor], codes).sum())
        if varying < FEWEST_SLOPES:
            raise InputError(
                f"A random slope needs {predictor!r} to vary within at least {FEWEST_SLOPES} groups of {name!r}, but "
                f"it varies within {varying or 'none'}. Leave out the slope."
            )
    return SpreadGrouping(name, codes, labels, slopes, random, effects)


def _equation(part: Part, predictors: list[Product], design: Design, random: list[int]) -> Equation:
    if len(design.names) > MOST_COLUMNS:
        raise InputError(f"The {part} equation has {len(design.names):,} columns; the limit is {MOST_COLUMNS}.")
    order = list(dict.fromkeys([0, *random, *range(len(design.names))]))
    matrix = design.matrix()
    kept, _, back = whiten(matrix[:, order], design.tolerance()[order])
    if not kept.all():
        copies = words.listing(repr(design.names[column]) for column in np.array(order)[~kept])
        raise InputError(
            f"In the {part} equation, {copies} is constant or collinear with the other predictors. Remove it."
        )
    return Equation(predictors, design, matrix, back[np.argsort(order)])


def _own_lines(outcome: Array, mean: Equation, people: SpreadGrouping, spec: LocationScaleSpec) -> OwnLines:
    """Also refuses an outcome for which some SD would be zero."""
    codes, x = people.codes, mean.white
    w = x[:, : len(people.columns["mean"])]
    sums = GroupSums(codes, len(people.labels))
    projector = pseudo_inverse(sums(w[:, :, None] * w[:, None]))

    def by_group(values: Array) -> tuple[Array, Array]:
        """Each group's own coefficients on w, and what they leave."""
        own = np.matvec(projector, sums(w * values[:, None]))
        return own, values - np.vecdot(w, own[codes])

    centred = outcome - outcome.mean()
    fixed = np.linalg.lstsq(x, centred)[0]
    own, residuals = by_group(centred - x @ fixed)
    sd = float(np.sqrt(np.sum(residuals**2) / max(len(outcome) - own.size, 1)))
    if sd <= ROUNDING * centred.std() or not centred.any():
        raise InputError(
            f"{spec.outcome!r} has no residual variation within groups. Pick an outcome measured on each trial."
        )
    sizes = np.bincount(codes)
    exact = (sums(by_group(centred)[1] ** 2) <= (10 * ROUNDING * sd) ** 2 * sizes) & (sizes > w.shape[1] + 1)
    if spec.scale_intercept and exact.any():
        raise InputError(
            f"{spec.outcome!r} never varies{' around its line' if w.shape[1] > 1 else ''} for {spec.group!r} "
            f"{words.listing(people.labels[code] for code in np.flatnonzero(exact))}. An SD of zero makes the "
            "likelihood unbounded. Exclude that group."
        )
    fixed[0] += outcome.mean() / x[0, 0]
    return OwnLines(fixed, own, projector.diagonal(0, 1, 2), residuals, sd)
