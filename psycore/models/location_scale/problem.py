"""From a table to checked, whitened rows, collapsed and packed by group."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.formula.design import Design
from psycore.formula.parser import Name
from psycore.formula.variables import Variables
from psycore.models.location_scale.likelihood import Pack, Shape
from psycore.models.location_scale.spec import LocationScaleSpec
from psycore.numerics.arrays import Array, GroupSums, Index, pseudo_inverse
from psycore.numerics.whiten import whiten
from psycore.present import words
from psycore.tables import columns

FEWEST_GROUPS = 6
MOST_COLUMNS = 200


class Equation(NamedTuple):
    """The mean or the log-SD. Whitened, its first columns are the ones with random effects: 1, and the slope's."""

    design: Design
    back: Array  # from coefficients on the whitened columns to the design's
    random: list[int]  # the design columns that have random effects
    x: Array

    @property
    def to_raw(self) -> Array:
        return self.back[self.random, : len(self.random)]


@dataclass(frozen=True)
class Problem:
    spec: LocationScaleSpec
    frame: pd.DataFrame
    codes: Index
    groups: list[Any]
    mean: Equation
    scale: Equation
    y: Array  # (outcome − mean.x · shift) / unit
    shift: Array
    unit: float  # about the residual SD
    shape: Shape
    packs: list[Pack]
    start: Array


def build_problem(frame: pd.DataFrame, spec: LocationScaleSpec) -> Problem:
    """`frame` holds complete rows."""
    outcome = columns.numbers(frame[spec.outcome])
    codes, groups = columns.factor(frame[spec.group])
    _check_roles(spec, len(groups))
    variables = Variables(frame, spec.levels)
    sums = GroupSums(codes, len(groups))
    mean = _equation(variables, spec.mean, spec.location_slope, "mean")
    scale = _equation(variables, spec.scale, spec.scale_slope, "scale")
    for name in dict.fromkeys(name for name in (spec.scale_slope, spec.location_slope) if name is not None):
        if flat := [groups[g] for g in np.flatnonzero(_constant(columns.numbers(frame[name]), codes))]:
            raise InputError(
                f"A random slope needs {name!r} to vary within every {spec.group!r}, but it is constant for "
                f"{words.listing(flat)}. Exclude them, or leave out the slope."
            )

    w, sizes = mean.x[:, : len(mean.random)], np.bincount(codes)
    projector = pseudo_inverse(sums(w[:, :, None] * w[:, None]))

    def by_group(values: Array) -> tuple[Array, Array]:
        """Each group's own coefficients on w, and what they leave."""
        own = np.matvec(projector, sums(w * values[:, None]))
        return own, values - np.vecdot(w, own[codes])

    centred = outcome - outcome.mean()
    shift = np.linalg.lstsq(mean.x, centred)[0]
    own, within = by_group(centred - mean.x @ shift)
    unit = float(np.sqrt(np.sum(within**2) / max(len(frame) - own.size, 1)))
    if unit <= 1e-10 * centred.std() or not centred.any():
        raise InputError(
            f"{spec.outcome!r} has no residual variation within groups. Pick an outcome measured on each trial."
        )
    exact = (sums(by_group(centred)[1] ** 2) <= (1e-9 * unit) ** 2 * sizes) & (sizes > w.shape[1] + 1)
    if spec.scale_intercept and exact.any():
        raise InputError(
            f"{spec.outcome!r} never varies{' around its line' if w.shape[1] > 1 else ''} for {spec.group!r} "
            f"{words.listing(groups[g] for g in np.flatnonzero(exact))}. An SD of zero makes the likelihood "
            "unbounded. Exclude that group."
        )
    y = (centred - mean.x @ shift) / unit
    shift[0] += outcome.mean() / mean.x[0, 0]

    shape = Shape(
        mean.x.shape[1], scale.x.shape[1], len(mean.random), spec.scale_intercept + (spec.scale_slope is not None)
    )
    gamma = np.linalg.lstsq(scale.x, np.log(np.abs(within / unit) + 0.1) + 0.35)[0]  # E log(|Z| + 0.1) ≈ −0.35
    spread = np.sqrt(np.maximum(own.var(axis=0) / unit**2 - np.median(projector.diagonal(0, 1, 2), axis=0), 0.02))
    start = np.concatenate([np.zeros(shape.p), gamma, np.diag([0.15, 0.25, *spread])[shape.free]])
    cells = columns.combinations(
        frame[list(dict.fromkeys([spec.group, *spec.mean, *spec.scale]))], labelled=False
    ).codes
    return Problem(
        spec,
        frame,
        codes,
        groups,
        mean,
        scale,
        y,
        shift,
        unit,
        shape,
        _packs(cells, codes, (mean.x, scale.x, y), shape),
        start,
    )


def _check_roles(spec: LocationScaleSpec, groups: int) -> None:
    if spec.outcome in (spec.group, *spec.mean, *spec.scale) or spec.group in (*spec.mean, *spec.scale):
        twice = spec.outcome if spec.outcome in (spec.group, *spec.mean, *spec.scale) else spec.group
        raise InputError(f"Column {twice!r} has two roles. The outcome, the group and the predictors must differ.")
    if groups < FEWEST_GROUPS:
        raise InputError(
            f"Column {spec.group!r} has {words.count(groups, 'group')}, but this model needs at least {FEWEST_GROUPS}. "
            "Add data, or pick another column."
        )
    if spec.scale_slope is not None and not spec.scale_intercept:
        raise InputError("A random scale slope needs the random scale intercept too.")


def _equation(variables: Variables, names: tuple[str, ...], slope: str | None, title: str) -> Equation:
    if slope is not None:
        if slope not in names:
            raise InputError(f"The slope predictor {slope!r} is not in the {title} equation. Add it there.")
        if variables[Name(slope)].levels is not None:
            raise InputError(f"The slope predictor {slope!r} must be numeric, but it is a factor. Pick a number.")
    design = Design([(), *((Name(name),) for name in names)], variables)
    if len(design.names) > MOST_COLUMNS:
        raise InputError(f"The {title} equation has {len(design.names):,} columns; the limit is {MOST_COLUMNS}.")
    random = [0] if slope is None else [0, design.names.index(slope)]
    order = random + [column for column in range(len(design.names)) if column not in random]
    raw = design.matrix()[:, order]
    kept, _, back = whiten(raw, design.tolerance()[order])
    if not kept.all():
        copies = words.listing(repr(design.names[column]) for column in np.array(order)[~kept])
        raise InputError(
            f"In the {title} equation, {copies} is constant or collinear with the other predictors. Remove it."
        )
    return Equation(design, back[np.argsort(order)], random, raw @ back)


def _constant(values: Array, codes: Index) -> Array:
    some = np.empty(codes.max() + 1)
    some[codes] = values
    return np.bincount(codes, values != some[codes]) == 0


def _packs(cells: Index, codes: Index, rows: tuple[Array, Array, Array], shape: Shape) -> list[Pack]:
    """Rows with equal predictors become one cell. Groups of similar size are padded into one array."""
    x, z, y = rows
    nodes = 33 * 3**shape.location_effects  # a group's quadrature takes about as much memory as this many cells
    count = np.bincount(cells).astype(float)
    average = np.bincount(cells, y) / count
    squares = np.bincount(cells, (y - average[cells]) ** 2)
    row = np.empty(len(count), np.intp)
    row[cells] = np.arange(len(cells))
    sizes = np.bincount(codes[row])  # cells are sorted by group
    first = np.cumsum(sizes) - sizes
    order = np.argsort(-sizes, kind="stable")
    packs = []
    while len(order):
        longest = sizes[order[0]]
        alike = np.count_nonzero(sizes[order] + 20 >= 0.6 * longest)
        members, order = np.split(order, [min(alike, max(1, 8000 // (longest + nodes)))])
        real = np.arange(longest) < sizes[members, None]
        cell = first[members, None] + np.arange(longest) * real
        packs.append(Pack(members, x[row[cell]], z[row[cell]], average[cell], count[cell] * real, squares[cell] * real))
    return packs
