"""The values of a formula's variables: columns, factors, and a fixed list of functions of them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from psycore.core.choices import Levels
from psycore.core.errors import InputError
from psycore.formula.parser import Call, Chain, Name, Node, Number, columns_in, spelled
from psycore.numerics.arrays import Array
from psycore.numerics.whiten import whiten
from psycore.present import words
from psycore.tables import columns

FACTORS = ("C", "factor")
ELEMENTWISE: dict[str, Callable[[Array], Array]] = {
    "": np.positive,
    "-": np.negative,
    "I": np.positive,
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
}
LEARNED = ("center", "centre", "scale")
OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}


def check_functions(node: Node, outermost: bool = True) -> None:
    match node:
        case Call(function, (Name(),)) if function in FACTORS and outermost:
            pass
        case Call("poly", (inner, Number(degree))) if outermost and degree in range(1, 11):
            check_functions(inner, False)
        case Call(function, (inner,)) if function in ELEMENTWISE or function in LEARNED:
            check_functions(inner, False)
        case Chain(first, rest) if rest[0][0] in OPERATORS and (rest[0][0] != "^" or len(rest) == 1):
            for operand in (first, *(operand for _, operand in rest)):
                check_functions(operand, False)
        case Call() | Chain():
            known = ", ".join(f"{name}(x)" for name in ["C", *list(ELEMENTWISE)[2:], *LEARNED[1:]])
            raise InputError(f"A formula cannot use {spelled(node)}. It knows {known}, poly(x, 2) and offset(x).")


class Variable(NamedTuple):
    name: str
    node: Node
    levels: tuple[Any, ...] | None  # None for a number


class Variables:
    """Evaluates variables on the fitted rows, and remembers their levels and centres for new rows."""

    def __init__(self, frame: pd.DataFrame, levels: Levels) -> None:
        self.frame, self._levels = frame, levels
        self._known: dict[Node, Variable] = {}
        self._learned: dict[Node, Any] = {}
        self.fitted: dict[Variable, Any] = {}  # codes (rows,) of a factor, values (rows, width) of a number

    def __getitem__(self, node: Node) -> Variable:
        if node not in self._known:
            self._known[node] = self._learn(node)
        return self._known[node]

    def values(self, variable: Variable, frame: pd.DataFrame) -> Any:
        """As in `fitted`, for other rows, which must be complete."""
        if variable.levels is None:
            return self.numbers(variable.node, frame)
        codes = columns.positions(frame[variable.name], variable.levels)
        if (codes < 0).any():
            raise InputError(
                f"Column {variable.name!r} has the level {frame[variable.name][codes < 0].iloc[0]!r}, "
                f"but the model was fitted to {words.listing(variable.levels)}."
            )
        return codes

    def numbers(self, node: Node, frame: pd.DataFrame) -> Array:
        """(rows, width); only poly is wider than 1."""
        with np.errstate(all="ignore"):
            values = self._evaluate(node, frame)
        if not isinstance(node, Name) and (bad := ~(np.abs(values) < columns.LARGEST).all(axis=1)).any():
            raise InputError(
                f"{spelled(node)} has no finite value in {words.count(int(bad.sum()), 'row')} "
                f"(first: row {frame.index[bad][0]}). Drop those rows, or use another function."
            )
        return values

    def _learn(self, node: Node) -> Variable:
        marked = isinstance(node, Call) and node.function in FACTORS
        if marked or isinstance(node, Name):
            (name,) = columns_in(node)
            column = self.frame[name]
            declared = marked or name in self._levels
            if declared or not columns.is_number(column):
                if not declared:
                    columns.refuse_stray_text(column)
                codes, levels = columns.factor(column, self._levels.get(name, ()))
                variable = Variable(name, Name(name), tuple(levels))
                self.fitted[variable] = codes
                return variable
        variable = Variable(node.column if isinstance(node, Name) else spelled(node), node, None)
        self.fitted[variable] = self.numbers(node, self.frame)
        return variable

    def _evaluate(self, node: Node, frame: pd.DataFrame) -> Array:
        match node:
            case Name(column):
                return columns.numbers(frame[column])[:, None]
            case Number(value):
                return np.full((len(frame), 1), value)
            case Chain(first, rest):
                values = self._evaluate(first, frame)
                for sign, operand in rest:
                    values = OPERATORS[sign](values, self._evaluate(operand, frame))
                return values
            case Call(function, (inner,)) if function in ELEMENTWISE:
                return ELEMENTWISE[function](self._evaluate(inner, frame))
        if node.function in FACTORS:
            raise InputError(f"{spelled(node)} is a factor, but a number is needed there.")
        values = self.numbers(node.arguments[0], frame)
        if node not in self._learned:
            self._learned[node] = values.mean(), values.std(ddof=min(len(values) - 1, 1))
        mean, sd = self._learned[node]
        if node.function == "poly":
            return self._polynomials(node, (values - mean) / (sd or 1))
        return (values - mean) / (sd if node.function == "scale" else 1)

    def _polynomials(self, node: Call, z: Array) -> Array:
        """Orthonormal on the fitted rows, as R's poly is."""
        key, degree = Call("basis", (node,)), node.arguments[1]
        assert isinstance(degree, Number)
        powers = z ** np.arange(degree.value + 1)
        if key not in self._learned:
            kept, _, back = whiten(powers)
            if not kept.all():
                raise InputError(f"{spelled(node)} needs more distinct values than its degree. Lower the degree.")
            white = powers @ back
            self._learned[key] = back @ np.linalg.inv(np.linalg.cholesky(white.T @ white).T)
        return (powers @ self._learned[key])[:, 1:]
