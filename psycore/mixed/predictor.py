"""The fixed part of one parameter's linear predictor, on whitened columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.formula.design import Design
from psycore.formula.parser import Node
from psycore.formula.terms import Formula
from psycore.formula.variables import Variables
from psycore.mixed.families.base import Parameter, Start
from psycore.mixed.families.outcomes import Outcome
from psycore.numerics.arrays import Array, Mask
from psycore.numerics.whiten import Whitening, whiten
from psycore.present import words

EXACT_FIT = 1e-12  # an outcome with less than this share of its length left over is rounding


@dataclass(frozen=True)
class Predictor:
    """η = offset + x (shift + unit · β), so that the engine's β is of order 1 and no digits cancel."""

    parameter: Parameter
    design: Design
    whitening: Whitening
    x: Array
    offsets: tuple[Node, ...]
    offset: Array  # (rows,) or (1,)
    shift: Array
    unit: float
    shown: Mask  # of the design's columns. An intercept that cutpoints stand for is not

    @property
    def constant(self) -> bool:
        return not self.design.variables

    def offset_of(self, frame: pd.DataFrame) -> Array:
        return _offset(self.design.source, self.offsets, frame)


def build_predictor(
    parameter: Parameter, formula: Formula, variables: Variables, contrasts: str, start: Start, intercept: bool
) -> Predictor:
    """Without `intercept`, one is fitted all the same if the parameter is not anchored, but it is not shown."""
    terms = formula.fixed if intercept or () in formula.fixed else ((), *formula.fixed)
    design = Design(terms, variables, contrasts)
    raw = design.matrix()
    whitening = _spanning(whiten(raw, design.tolerance()), design)
    if parameter.anchored:
        free = whitening.kept & (np.arange(len(design.names)) > 0)
        whitening = whiten(raw * free, design.tolerance())._replace(kept=whitening.kept)
    x = raw @ whitening.back
    offset = _offset(variables, formula.offsets, variables.frame)
    shift = np.linalg.solve(x.T @ x, np.broadcast_to(start.level - offset, len(x)) @ x)
    shown = np.arange(len(design.names)) >= (not intercept)
    return Predictor(parameter, design, whitening, x, formula.offsets, offset, shift, start.unit, shown)


def build_exact(
    parameter: Parameter, formula: Formula, variables: Variables, contrasts: str, outcome: Outcome
) -> tuple[Predictor, Array]:
    """A Gaussian mean, and the outcome whitened with it: its least-squares residual, in that residual's SD."""
    design = Design(formula.fixed, variables, contrasts)
    offset = _offset(variables, formula.offsets, variables.frame)
    raw = design.matrix(spare=1)
    np.subtract(outcome.values, offset, out=raw[:, -1])
    kept, root, back = whiten(raw, np.append(design.tolerance(), EXACT_FIT))
    p = int(kept[:-1].sum())
    whitening = _spanning(Whitening(kept[:-1], root[:p, :-1], back[:-1, :p]), design)
    if p >= len(raw):
        raise InputError(f"{words.count(len(raw), 'row')} cannot fit {words.count(p, 'coefficient')} and an error.")
    if not kept[-1]:
        raise InputError(f"The predictors give {outcome.name!r} exactly, with no error. Remove the one that copies it.")
    x, shown = raw[:, :-1] @ whitening.back, np.ones(len(design.names), bool)
    predictor = Predictor(
        parameter, design, whitening, x, formula.offsets, offset, root[:p, -1], float(root[-1, -1]), shown
    )
    return predictor, raw @ back[:, -1]


def _spanning(whitening: Whitening, design: Design) -> Whitening:
    if not whitening.kept.any():
        raise InputError(f"{words.listing(design.names)} is zero in every row. Add an intercept or another predictor.")
    return whitening


def _offset(variables: Variables, nodes: tuple[Node, ...], frame: pd.DataFrame) -> Array:
    return sum((variables.numbers(node, frame)[:, 0] for node in nodes), np.zeros(1))
