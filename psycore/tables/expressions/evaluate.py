"""The value of a syntax tree in every row of a table.

Each method takes `rows`, a mask of the rows whose result will be used. Only there is an undefined value a mistake,
so ifelse(x > 0, log(x), 0) is sound.
"""

import difflib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.numerics.arrays import Array, Mask
from psycore.present import words
from psycore.tables import columns
from psycore.tables.columns import Factor
from psycore.tables.expressions import values
from psycore.tables.expressions.functions import ARITHMETIC, CONSTANTS, FUNCTIONS, ORDERINGS
from psycore.tables.expressions.parser import COMPARISONS
from psycore.tables.expressions.tree import (
    NOWHERE,
    Call,
    Chain,
    ExpressionError,
    Name,
    Node,
    Number,
    Text,
    parts,
    spelled,
)
from psycore.tables.expressions.values import Value

ALL = np.ones(1, bool)
GAP = np.full(1, np.nan)
MOST_DOUBTS = 5  # more would not be read
GAP_TESTS = ("is_missing", "is.na", "isna")
USAGES = {
    "ifelse": "ifelse(condition, if true, if false)",
    "coalesce": "coalesce(a, b, …)",
    "contains": "contains(column, 'text')",
    **{name: f"{name}(x)" for name in GAP_TESTS},
    **{name: function.usage for name, function in FUNCTIONS.items() if name != "-"},
}


class Evaluator:
    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.doubts: list[str] = []  # about what was evaluated so far
        self._columns: dict[str, Value] = {}

    def value(self, node: Node, rows: Mask = ALL) -> Value:
        match node:
            case Name(name):
                if name not in self._columns:
                    self._columns[name] = values.value_of(self._column(node))
                return self._columns[name]
            case Number(number):
                return self._applied(node, lambda: np.full(1, number), [], rows)
            case Text(text):
                return Factor(np.zeros(1, np.intp), [text])
            case Call():
                return self.call(node, rows)
        sign = node.rest[0][0]
        if sign in ARITHMETIC:
            return self._arithmetic(node, rows)
        if sign in COMPARISONS:
            return self._comparisons(node, rows)
        if sign in ("&", "|", "||"):
            return self._logic(node, rows)
        raise ExpressionError(f"The sign {sign} belongs in a model's formula, not in an expression.", node.span)

    def number(self, node: Node, rows: Mask = ALL) -> Array:
        match node:
            case Call("" | "I", (inner,)):
                return self.number(inner, rows)
            case Name():
                with _pointing_at(node):
                    return values.numbers_of(self._column(node))
        value = self.value(node, rows)
        if isinstance(value, Factor):
            raise ExpressionError(f"{spelled(node)} is text, but a number is needed there.", node.span)
        return value

    def condition(self, node: Node, rows: Mask = ALL) -> Array:
        """1, 0 or a gap. Any other number is refused: a response coded 1 or 2 would be true in every row."""
        value = self.value(node, rows)
        if not isinstance(value, Factor) or all(values.number_in(level) in (0, 1) for level in value.levels):
            numbers = value if not isinstance(value, Factor) else values.equal(value, np.ones(1))
            if not (rows & (numbers != 0) & (numbers != 1) & ~np.isnan(numbers)).any():
                return numbers
        raise ExpressionError(
            f"{spelled(node)} holds values other than true and false (1 and 0), but a condition is needed there. "
            "Compare it with a value, using ==, < or >.",
            node.span,
        )

    def call(self, node: Call, rows: Mask) -> Value:
        match node.function, node.arguments:
            case constant, ():
                return self._constant(node, constant)
            case "" | "I", (inner,):
                return self.value(inner, rows)
            case "!", (inner,):
                return 1 - self.condition(inner, rows)
            case "ifelse", (test, yes, no):
                holds = self.condition(test, rows)
                otherwise = values.either(holds == 0, self.value(no, rows & (holds == 0)), GAP)
                return values.either(holds == 1, self.value(yes, rows & (holds == 1)), otherwise)
            case "coalesce", (first, *others):
                found = self.value(first, rows)
                for other in others:
                    gaps = values.gaps_in(found)
                    found = values.either(gaps, self.value(other, rows & gaps), found)
                return found
            case "contains", (inner, Text(part)):
                codes, levels = values.as_labels(self.value(inner, rows))
                return values.by_level(codes, [part in level for level in levels])
            case test, (inner,) if test in GAP_TESTS:
                return values.gaps_in(self.value(inner, rows)).astype(float)
            case name, given if name in FUNCTIONS and FUNCTIONS[name].fewest <= len(given) <= FUNCTIONS[name].most:
                return self._applied(node, FUNCTIONS[name].work, [self.number(each, rows) for each in given], rows)
        raise ExpressionError(_misused(node), node.span)

    def check_defined(self, node: Node, result: Array, operands: list[Array], rows: Mask) -> None:
        undefined = reduce(np.logical_and, [~np.isnan(each) for each in operands], rows & ~np.isfinite(result))
        if undefined.any():
            undefined = np.broadcast_to(undefined, len(self.frame))
            raise ExpressionError(
                f"{spelled(node)} is undefined in {words.count(int(undefined.sum()), 'row')} "
                f"(first: row {words.listing(self.frame.index[undefined][:1])}). "
                "Drop those rows first, treat the value as missing, or choose with ifelse.",
                node.span,
            )

    def _column(self, node: Name) -> pd.Series:
        with _pointing_at(node):
            return columns.one(self.frame, node.column)

    def _constant(self, node: Call, name: str) -> Array:
        bare = node.span[1] - node.span[0] == len(name)
        if bare and name in self.frame.columns:
            raise ExpressionError(
                f"{name} is both a column and a constant. Write `{name}` for the column, or {name}() for the constant.",
                node.span,
            )
        return np.full(1, CONSTANTS[name])

    def _applied(self, node: Node, work: Callable[..., Array], operands: list[Array], rows: Mask) -> Array:
        with np.errstate(all="ignore"):
            result = work(*operands)
        if not np.isfinite(result).all():
            self.check_defined(node, result, operands, rows)
        return result

    def _arithmetic(self, node: Chain, rows: Mask) -> Array:
        if node.rest[0][0] == "^" and len(node.rest) > 1:
            raise ExpressionError("Use brackets to say which power is taken first, as in (a^b)^c.", node.span)
        result = self.number(node.first, rows)
        for sign, operand in node.rest:
            result = self._applied(node, ARITHMETIC[sign], [result, self.number(operand, rows)], rows)
        return result

    def _logic(self, node: Chain, rows: Mask) -> Array:
        settling = 0.0 if node.rest[0][0] == "&" else 1.0
        result = self.condition(node.first, rows)
        for _, operand in node.rest:
            result = _joined(result, self.condition(operand, rows & (result != settling)), settling)
        return result

    def _comparisons(self, node: Chain, rows: Mask) -> Array:
        """0.2 < rt < 2 is 0.2 < rt & rt < 2."""
        lefts = [node.first, *(operand for _, operand in node.rest[:-1])]
        each = (self._compared(left, sign, right, rows) for left, (sign, right) in zip(lefts, node.rest, strict=True))
        return reduce(lambda first, second: _joined(first, second, 0.0), each)

    def _compared(self, left: Node, sign: str, right: Node, rows: Mask) -> Array:
        if sign in ORDERINGS:
            operands = self.number(left, rows), self.number(right, rows)
            return values.truth(ORDERINGS[sign](*operands), *operands)
        subject = self.value(left, rows)
        each = (self._equal(left, subject, other, rows) for other in (listed(right) if "in" in sign else [right]))
        found = reduce(lambda first, second: _joined(first, second, 1.0), each)
        return found if sign in ("==", "in") else 1 - found

    def _equal(self, left: Node, subject: Value, right: Node, rows: Mask) -> Array:
        if Call("NA", ()) in (left, right):
            raise ExpressionError("Nothing equals a gap. To find gaps, write is_missing(x).", right.span)
        if isinstance(left, Name) and left == right and right.span != NOWHERE:
            advice = f"If you mean the label, put it in quotes: {spelled(Text(left.column))}."
            raise ExpressionError(f"This compares the column {spelled(left)} with itself. {advice}", right.span)
        other = self.value(right, rows)
        found = values.equal(subject, other)
        textual = isinstance(subject, Factor) or isinstance(other, Factor)
        if textual and len(self.doubts) < MOST_DOUBTS and not (found == 1).any():
            holds = words.listing(values.as_labels(subject).levels) or "only gaps"
            self.doubts.append(f"{spelled(left)} never equals {spelled(right)}. It holds {holds}.")
        return found


def check_names(node: Node, frame: pd.DataFrame) -> None:
    """A name that is no column is often text without its quotes."""
    for part in parts(node):
        if isinstance(part, Name) and part.column not in frame.columns:
            misspelled = difflib.get_close_matches(part.column, list(map(str, frame.columns)))
            advice = "" if misspelled else f" If it is text, put it in quotes: {spelled(Text(part.column))}."
            with _pointing_at(part, advice):
                columns.select(frame, [part.column])


def listed(node: Node) -> tuple[Node, ...]:
    """The values after `in`: (1, 2), [1, 2], c(1, 2) or a single one."""
    return node.arguments if isinstance(node, Call) and node.function in ("", "c") else (node,)


@contextmanager
def _pointing_at(node: Node, advice: str = "") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise ExpressionError(f"{error}{advice}", node.span) from None


def _joined(first: Array, second: Array, settling: float) -> Array:
    """& is settled by one 0 and | by one 1, even if the other side is a gap, as in R."""
    return np.where((first == settling) | (second == settling), settling, np.minimum(first, second))


def _misused(node: Call) -> str:
    if node.function in USAGES:
        return f"{node.function} is written {USAGES[node.function]}."
    if node.function in ("", "c"):
        return "A list of values can only follow in, as in: cond in ('easy', 'hard')."
    close = difflib.get_close_matches(node.function, USAGES, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"The functions are {words.listing(USAGES, len(USAGES))}."
    return f"There is no function {node.function!r}. {hint}"
