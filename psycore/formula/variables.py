"""The values of a formula's variables: columns, factors, and a fixed list of functions of them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.core.choices import Label, Levels
from psycore.core.errors import InputError
from psycore.formula.parser import Call, Chain, Name, Node, Number, columns_in, spelled
from psycore.numerics.arrays import Array, Mask
from psycore.numerics.whiten import whiten
from psycore.present import words
from psycore.tables import columns
from psycore.tables.expressions.evaluate import Evaluator
from psycore.tables.expressions.tree import Text
from psycore.tables.expressions.values import Value

FACTORS = ("C", "factor")
# What a formula takes from expressions: the functions and signs that a reference grid and R can follow.
ELEMENTWISE = ("", "-", "I", "log", "log2", "log10", "log1p", "exp", "sqrt", "abs")
OPERATORS = ("+", "-", "*", "/", "^")
LEARNED = ("center", "centre", "scale")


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
        case Call() | Chain() | Text():
            known = ", ".join(f"{name}(x)" for name in ["C", *ELEMENTWISE[2:], *LEARNED[1:]])
            raise InputError(
                f"A formula cannot use {spelled(node)}. It knows {known}, poly(x, 2) and offset(x). "
                "For anything else, compute a column first."
            )


class Variable(NamedTuple):
    name: str
    node: Node
    levels: tuple[Label, ...] | None  # None for a number


class Variables:
    """Evaluates variables on the fitted rows, and remembers their levels and centres for new rows."""

    def __init__(self, frame: pd.DataFrame, levels: Levels) -> None:
        self.frame, self._levels = frame, levels
        self._known: dict[Node, Variable] = {}
        self._moments: dict[Node, tuple[float, float]] = {}  # mean and SD, as learned from the fitted rows
        self._bases: dict[Node, Array] = {}  # and orthogonal polynomials
        self.fitted: dict[Variable, Array] = {}  # codes (rows,) of a factor, values (rows, width) of a number

    def __getitem__(self, node: Node) -> Variable:
        if node not in self._known:
            self._known[node] = self._learn(node)
        return self._known[node]

    def values(self, variable: Variable, frame: pd.DataFrame) -> Array:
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
            if isinstance(node, Call) and node.function == "poly":
                values = self._polynomials(node, frame)
            else:
                values = np.broadcast_to(_Numbers(frame, self).number(node), len(frame))[:, None].copy()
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

    def centred(self, node: Call, frame: pd.DataFrame) -> tuple[Array, float]:
        """The node's argument less its mean over the fitted rows, (rows, 1), and its SD over those rows."""
        values = self.numbers(node.arguments[0], frame)
        if node not in self._moments:
            self._moments[node] = values.mean(), values.std(ddof=min(len(values) - 1, 1))
        mean, sd = self._moments[node]
        return values - mean, sd

    def _polynomials(self, node: Call, frame: pd.DataFrame) -> Array:
        """Orthonormal on the fitted rows, as R's poly is."""
        centred, sd = self.centred(node, frame)
        z = centred / (sd or 1)
        key, degree = Call("basis", (node,)), node.arguments[1]
        assert isinstance(degree, Number)
        powers = z ** np.arange(degree.value + 1)
        if key not in self._bases:
            kept, _, back = whiten(powers)
            if not kept.all():
                raise InputError(f"{spelled(node)} needs more distinct values than its degree. Lower the degree.")
            white = powers @ back
            self._bases[key] = back @ np.linalg.inv(np.linalg.cholesky(white.T @ white).T)
        return (powers @ self._bases[key])[:, 1:]


class _Numbers(Evaluator):
    """Expressions, with the functions that learn from the fitted rows."""

    def __init__(self, frame: pd.DataFrame, variables: Variables) -> None:
        super().__init__(frame)
        self.variables = variables

    def call(self, node: Call, rows: Mask) -> Value:
        if node.function in FACTORS:
            raise InputError(f"{spelled(node)} is a factor, but a number is needed there.")
        if node.function in LEARNED:
            centred, sd = self.variables.centred(node, self.frame)
            return centred[:, 0] / (sd if node.function == "scale" else 1)
        return super().call(node, rows)

    def check_defined(self, node: Node, result: Array, operands: list[Array], rows: Mask) -> None:
        """Fitted rows have no gaps, so `Variables.numbers` can judge the end result: exp(-1 / x) is 0 at x = 0."""
