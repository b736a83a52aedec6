"""The random effects of each grouping factor, over all of a family's parameters."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.formula.design import Design
from psycore.formula.terms import Formula, RandomTerm
from psycore.mixed.engine.layout import Block
from psycore.mixed.predictor import Predictor
from psycore.numerics.arrays import Array, GroupSums, Index, Mask
from psycore.numerics.whiten import whiten
from psycore.present import words
from psycore.tables import columns


class Grouping(NamedTuple):
    """One grouping factor in the user's terms. A further parameter's effects are named as in "sigma: Intercept"."""

    name: str
    columns: tuple[str, ...]
    levels: list[Label]
    designs: list[Design]
    kept: Mask  # of the designs' columns
    terms: list[str]
    aliased: list[str]
    to_user: Array  # (k, k): from the engine's effects to those of `terms`, on their parameters' link scales
    block: Block

    def z(self, frame: pd.DataFrame | None = None) -> Array:
        """(rows, terms), for the fitted rows or for others."""
        return np.hstack([design.matrix(frame) for design in self.designs])[:, self.kept]


def build_groupings(formulas: Sequence[Formula], predictors: Sequence[Predictor], contrasts: str) -> list[Grouping]:
    """With a formula for each predictor. The one with the most effects comes first."""
    by_group: dict[frozenset[str], list[tuple[int, RandomTerm]]] = {}
    for owner, formula in enumerate(formulas):
        for part in formula.random:
            by_group.setdefault(frozenset(part.group), []).append((owner, part))
    found = [_grouping(parts, predictors, contrasts) for parts in by_group.values()]
    return sorted(found, key=lambda grouping: -grouping.block.k * grouping.block.levels)


def group_labels(frame: pd.DataFrame, group: tuple[str, ...]) -> columns.Factor:
    """The groups of one column, or of several, whose labels are then joined as "a:b"."""
    if len(group) == 1:
        return columns.factor(frame[group[0]])
    codes, levels = columns.combinations(frame[list(group)])
    joined = [":".join(words.label(part).replace(":", "\\:") for part in level) for level in levels]
    return columns.Factor(codes, joined)


def _grouping(parts: list[tuple[int, RandomTerm]], predictors: Sequence[Predictor], contrasts: str) -> Grouping:
    variables, group = predictors[0].design.source, parts[0][1].group
    name = ":".join(group)
    codes, levels = group_labels(variables.frame, group)
    if len(levels) < 2:
        raise InputError(f"{name!r} has only one group, so its variance cannot be estimated. Remove that random term.")
    designs = [Design(part.terms, variables, contrasts) for _, part in parts]
    sizes = [len(design.names) for design in designs]
    owners = np.repeat([owner for owner, _ in parts], sizes)
    bare = itertools.chain(*(design.names for design in designs))
    names = [f"{predictors[k].parameter.name}: {term}" if k else term for k, term in zip(owners, bare, strict=True)]
    if len(set(names)) < len(names):
        twice = next(term for term in names if names.count(term) > 1)
        raise InputError(f"{twice!r} is given twice as a random effect of {name!r}. Start the second term with 0 +.")
    raw = designs[0].matrix() if len(designs) == 1 else np.hstack([design.matrix() for design in designs])
    tolerance = np.concatenate([design.tolerance() for design in designs])
    sets = _met(_correlated_sets(parts, sizes), raw, codes, len(levels))

    # Mixing columns leaves the model the same only among those of one parameter whose correlations are all free.
    kept, back = np.zeros(len(names), bool), np.zeros((len(names), len(names)))
    for chosen in set(zip(sets.tolist(), owners.tolist(), strict=True)):
        piece = np.flatnonzero((sets == chosen[0]) & (owners == chosen[1]))
        found = whiten(raw if len(piece) == len(names) else raw[:, piece], tolerance[piece])
        kept[piece] = found.kept
        back[np.ix_(piece, piece[found.kept])] = found.back
    if not kept.any():
        raise InputError(f"The random effects of {name!r} are zero in every row. Remove that term.")
    block = Block(codes, len(levels), raw @ back[:, kept], np.tril(sets[kept, None] == sets[kept]), owners[kept])
    units = np.array([predictors[owner].unit for owner in block.owners])
    terms, aliased = (list(itertools.compress(names, chosen)) for chosen in (kept, ~kept))
    return Grouping(name, group, levels, designs, kept, terms, aliased, back[np.ix_(kept, kept)] * units, block)


def _correlated_sets(parts: list[tuple[int, RandomTerm]], sizes: list[int]) -> Index:
    """A number for each column, shared by those that are correlated.

    The first single-bar terms of all parameters are one set. As in lme4, a parameter's further terms stand apart.
    """
    numbers, joined = itertools.count(1), set()
    sets: list[int] = []
    for (owner, part), size in zip(parts, sizes, strict=True):
        if not part.correlated:
            sets += itertools.islice(numbers, size)
        else:
            sets += [next(numbers) if owner in joined else 0] * size
            joined.add(owner)
    return np.array(sets)


def _met(sets: Index, raw: Array, codes: Index, levels: int) -> Index:
    """Split the sets where no group has both effects, as with patients' and controls': nothing could correlate them."""
    if len(set(sets.tolist())) == 1 and raw[:, 0].all():
        return sets
    present = (GroupSums(codes, levels)(np.abs(raw)) > 0).astype(float)
    linked = (present.T @ present + np.eye(len(sets)) > 0) & (sets[:, None] == sets)
    return np.linalg.matrix_power(linked, len(sets)).argmax(axis=1)
