"""The way back from a transformed outcome, such as log(rt) or I(-1000 / rt), to the column's own units."""

from collections.abc import Callable

import numpy as np

from psycore.formula.parser import Call, Chain, Name, Node, Number
from psycore.numerics.arrays import Array, Elementwise

Operations = dict[str, Callable[[Array, float], Array]]
UNDO: dict[str, Elementwise] = {
    "": np.positive,
    "I": np.positive,
    "-": np.negative,
    "log": np.exp,
    "log2": np.exp2,
    "log10": lambda value: 10**value,
    "log1p": np.expm1,
    "exp": np.log,
    "sqrt": lambda value: np.maximum(value, 0) ** 2,
}
# For value = x ∘ c, and for value = c ∘ x.
UNDO_RIGHT: Operations = {
    "+": np.subtract,
    "-": np.add,
    "*": np.divide,
    "/": np.multiply,
    "^": lambda value, c: value ** (1 / c),
}
UNDO_LEFT: Operations = {
    "+": np.subtract,
    "-": lambda value, c: c - value,
    "*": np.divide,
    "/": lambda value, c: c / value,
}


def inverse(node: Node) -> Elementwise | None:
    """None if the outcome is a column as it stands, or cannot be undone."""
    steps = _steps(node)
    if not steps:
        return None

    @np.errstate(all="ignore")
    def undo(value: Array) -> Array:
        for step in steps:
            value = step(value)
        return value

    return undo


def _steps(node: Node) -> list[Elementwise] | None:
    match node:
        case Name():
            return []
        case Call(function, (inner,)) if function in UNDO:
            return _then(UNDO[function], inner)
        case Chain(first, (*before, (sign, last))):
            left = Chain(first, tuple(before)) if before else first
            if (right_number := _number(last)) and sign in UNDO_RIGHT:
                return _then(lambda value: UNDO_RIGHT[sign](value, right_number), left)
            if (left_number := _number(left)) and sign in UNDO_LEFT:
                return _then(lambda value: UNDO_LEFT[sign](value, left_number), last)
    return None


def _then(step: Elementwise, inner: Node) -> list[Elementwise] | None:
    rest = _steps(inner)
    return None if rest is None else [step, *rest]


def _number(node: Node) -> float | None:
    match node:
        case Number(value):
            return value
        case Call("-", (Number(value),)):
            return -value
    return None
