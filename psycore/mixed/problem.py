"""From a table and a formula to the checked, whitened arrays that the engine fits."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from psycore.core.errors import InputError
from psycore.formula.design import Design
from psycore.formula.parser import spelled
from psycore.formula.terms import RandomTerm
from psycore.formula.variables import Variables
from psycore.mixed.engine.products import Block, Layout
from psycore.models.regression.spec import RegressionSpec
from psycore.numerics.arrays import Array
from psycore.numerics.whiten import Whitening, whiten
from psycore.present import words
from psycore.tables import columns

MOST_DENSE = 6000  # fixed effects, and the random effects outside the largest grouping factor
MOST_NUMBERS = 150_000_000  # in the arrays of one evaluation
MOST_SLOPES = 32


class Grouping(NamedTuple):
    """One grouping factor in the user's terms."""

    name: str
    columns: tuple[str, ...]
    levels: list[Any]
    designs: list[Design]
    terms: list[str]
    aliased: list[str]
    back: Array  # (design columns, k): Z = design · back
    block: Block

    @property
    def to_raw(self) -> Array:
        """(k, k): from whitened effects to those of `terms`."""
        return self.back[self.back.any(axis=1)]

    def z(self, frame: pd.DataFrame) -> Array:
        return np.hstack([design.matrix(frame) for design in self.designs]) @ self.back


class Outcome(NamedTuple):
    name: str
    values: Array  # counts for a binomial outcome
    trials: Array
    success: str | None = None  # the label that counts as 1


@dataclass(frozen=True)
class Problem:
    spec: RegressionSpec
    design: Design
    whitening: Whitening
    x: Array  # whitened
    outcome: Outcome
    offset: Array
    # A Gaussian outcome is fitted as y = (outcome − offset − x · shift) / unit, so that no digits cancel.
    y: Array
    shift: Array
    unit: float
    groupings: list[Grouping]  # in the order of the layout's blocks
    layout: Layout

    @property
    def frame(self) -> pd.DataFrame:
        return self.design.source.frame

    @property
    def gaussian(self) -> bool:
        return self.spec.family == "gaussian"


def build_problem(frame: pd.DataFrame, spec: RegressionSpec) -> Problem:
    """`frame` holds complete rows."""
    formula, variables = spec.parsed, Variables(frame, spec.levels)
    outcome = _outcome(variables, spec)
    offset = sum((variables.numbers(node, frame)[:, 0] for node in formula.offsets), np.zeros(1))
    design = Design(formula.fixed, variables, spec.contrasts)
    raw = design.matrix(spare=1)
    if spec.family == "gaussian":
        np.subtract(outcome.values, offset, out=raw[:, -1])
        kept, root, back = whiten(raw, np.append(design.tolerance(), 1e-12))
    else:
        kept, root, back = whiten(raw[:, :-1], design.tolerance())
    p = int(kept[: len(design.names)].sum())
    whitening = Whitening(kept[: len(design.names)], root[:p, : len(design.names)], back[: len(design.names), :p])
    if p == 0:
        raise InputError(f"{words.listing(design.names)} is zero in every row. Add an intercept or another predictor.")
    if p >= len(frame) and spec.family == "gaussian":
        raise InputError(f"{words.count(len(frame), 'row')} cannot fit {words.count(p, 'coefficient')} and an error.")
    y, shift, unit = outcome.values, np.zeros_like(root[:, 0]), 1.0
    if spec.family == "gaussian":
        if not kept[-1]:
            raise InputError(
                f"The predictors give {outcome.name!r} exactly, with no error. Remove the one that copies it."
            )
        y, shift, unit = raw @ back[:, -1], root[:p, -1], float(root[-1, -1])
    groupings = _groupings(variables, spec)
    layout = Layout([grouping.block for grouping in groupings], len(frame))
    _check_size(layout, p, groupings)
    x = raw[:, :-1] @ whitening.back
    return Problem(spec, design, whitening, x, outcome, offset, y, shift, unit, groupings, layout)


def _outcome(variables: Variables, spec: RegressionSpec) -> Outcome:
    nodes, frame = spec.parsed.outcome, variables.frame
    one = np.broadcast_to(1.0, len(frame))
    if len(nodes) == 2:
        if spec.family != "binomial":
            raise InputError("cbind(yes, no) is for counts of two answers. Choose the binomial family.")
        yes, no = (_counts(variables.numbers(node, frame)[:, 0], spelled(node), frame) for node in nodes)
        if not (yes.any() and no.any()):
            raise InputError(f"{spelled(nodes[bool(yes.any())])} is zero in every row, so there is nothing to explain.")
        return Outcome(spelled(nodes[0]), yes, yes + no)
    variable = variables[nodes[0]]
    name, values = variable.name, variables.fitted[variable]
    if variable.levels is None and values.shape[1] > 1:
        raise InputError(f"{name} has several columns, but an outcome is one.")
    if spec.family == "binomial":
        codes, levels = (values, variable.levels) if variable.levels else columns.factor(pd.Series(values[:, 0]))
        if len(levels) != 2:
            raise InputError(
                f"A binomial outcome has two values, but {name!r} has {len(levels):,}: {words.listing(levels)}. "
                "Treat the others as missing, or write counts as cbind(yes, no)."
            )
        return Outcome(name, codes.astype(float), one, words.label(levels[1]))
    values = variables.numbers(variable.node, frame)[:, 0] if variable.levels else values[:, 0]
    if values[0] == values[-1] and values.min() == values.max():
        raise InputError(f"The outcome {name!r} is {words.label(values[0])} in every row. Pick a column that varies.")
    return Outcome(name, _counts(values, name, frame) if spec.family == "poisson" else values, one)


def _counts(values: Array, name: str, frame: pd.DataFrame) -> Array:
    return columns.counts(pd.Series(values, frame.index, name=name))


def _groupings(variables: Variables, spec: RegressionSpec) -> list[Grouping]:
    by_group: dict[frozenset[str], list[RandomTerm]] = {}
    for part in spec.parsed.random:
        by_group.setdefault(frozenset(part.group), []).append(part)
    found = [_grouping(parts, variables, spec) for parts in by_group.values()]
    return sorted(found, key=lambda grouping: -grouping.block.k * grouping.block.levels)


def _grouping(parts: list[RandomTerm], variables: Variables, spec: RegressionSpec) -> Grouping:
    frame, group = variables.frame, parts[0].group
    name = ":".join(group)
    codes, levels = group_labels(frame, group)
    if len(levels) < 2:
        raise InputError(f"{name!r} has only one group, so its variance cannot be estimated. Remove that random term.")
    if len(levels) == len(frame) and spec.family == "gaussian":
        raise InputError(f"Every row has its own {name!r}, so its variance is the residual's. Remove that random term.")
    designs = [Design(part.terms, variables, spec.contrasts) for part in parts]
    names = [column for design in designs for column in design.names]
    if len(names) > MOST_SLOPES:
        raise InputError(f"{name!r} has {len(names)} random effects; the limit is {MOST_SLOPES}. Use fewer slopes.")
    if len(set(names)) < len(names):
        twice = next(column for column in names if names.count(column) > 1)
        raise InputError(f"{twice!r} is given twice as a random effect of {name!r}. Start the second term with 0 +.")
    # Mixing columns leaves the model the same only among those whose correlations are all free.
    matrices, pieces = [design.matrix() for design in designs], []
    for part, design, matrix in zip(parts, designs, matrices, strict=True):
        if part.correlated:
            pieces.append(whiten(matrix, design.tolerance()))
        else:
            pieces += [whiten(column[:, None]) for column in matrix.T]
    kept = np.concatenate([piece.kept for piece in pieces])
    if not kept.any():
        raise InputError(f"The random effects of {name!r} are zero in every row. Remove that term.")
    back = pieces[0].back if len(pieces) == 1 else block_diag(*(piece.back for piece in pieces))
    owner = np.repeat(np.arange(len(pieces)), [len(piece.root) for piece in pieces])
    z = (matrices[0] if len(matrices) == 1 else np.hstack(matrices)) @ back
    block = Block(codes, len(levels), z, np.tril(owner[:, None] == owner))
    terms, aliased = ([column for column, used in zip(names, kept, strict=True) if used == want] for want in (1, 0))
    return Grouping(name, group, levels, designs, terms, aliased, back, block)


def group_labels(frame: pd.DataFrame, group: tuple[str, ...]) -> columns.Factor:
    """The groups of one column, or of several, whose labels are then joined as "a:b"."""
    if len(group) == 1:
        return columns.factor(frame[group[0]])
    codes, levels = columns.combinations(frame[list(group)])
    return columns.Factor(
        codes, [":".join(words.label(part).replace(":", "\\:") for part in level) for level in levels]
    )


def _check_size(layout: Layout, p: int, groupings: list[Grouping]) -> None:
    dense = layout.dense_effects + p
    if dense > MOST_DENSE or layout.cost(p + 1) > MOST_NUMBERS:
        sizes = words.listing(f"{g.block.k * g.block.levels:,} for {g.name!r}" for g in groupings)
        raise InputError(
            f"The model is too large: it has {p:,} fixed effects, and as random effects {sizes}. Apart from the "
            f"largest grouping factor there may be {MOST_DENSE:,} effects, and the working arrays may hold "
            f"{MOST_NUMBERS:,} numbers. Use fewer random slopes or grouping factors."
        )
