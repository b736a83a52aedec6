"""The value of a syntax tree in every row of a table.

Each method takes `rows`, a mask of the rows whose result will be used. Only there is an undefined value a mistake,
so ifelse(x > 0, log(x), 0) is sound. A gap gives a gap, even in FALSE & gap, unless the expression asks about gaps.
"""

import difflib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import TypeVar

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
from psycore.tables.expressions.values import Truth, Value

V = TypeVar("V", Array, Value)
ALL = np.ones(1, bool)
LOGIC = ("&", "|", "||")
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
        self._excused: list[Mask] = []  # for each operation that was undefined in unused rows: those rows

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
        if sign in (*COMPARISONS, *LOGIC):
            return self.condition(node, rows).numbers()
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

    def condition(self, node: Node, rows: Mask = ALL) -> Truth:
        """A number other than 1 and 0 is refused: a response coded 1 or 2 would be true in every row."""
        match node:
            case Call("", (inner,)):
                return self.condition(inner, rows)
            case Call("!", (inner,)):
                return self.condition(inner, rows).denied()
            case Chain(_, ((sign, _), *_)) if sign in COMPARISONS:
                return self._comparisons(node, rows)
            case Chain(_, ((sign, _), *_)) if sign in LOGIC:
                return self._logic(node, rows)
        value = self.value(node, rows)
        if not isinstance(value, Factor) or all(values.number_in(level) in (0, 1) for level in value.levels):
            found = values.equal(value, np.ones(1))
            if isinstance(value, Factor) or not (found.false & (value != 0) & rows).any():
                return found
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
            case "!", (_,):
                return self.condition(node, rows).numbers()
            case "ifelse", (test, yes, no):
                asked = self.condition(test, rows)
                branches = self.value(yes, rows & asked.true), self.value(no, rows & asked.false)
                return values.with_gaps(values.either(asked.holds, *branches), asked.gaps)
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
        undefined = ~np.isfinite(result)
        for gaps in filter(np.any, map(np.isnan, operands)):
            undefined &= ~gaps
        if not undefined.any():
            return
        self._excused.append(undefined)
        if (undefined := np.broadcast_to(undefined & rows, len(self.frame))).any():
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
        self.check_defined(node, result, operands, rows)
        return result

    def _arithmetic(self, node: Chain, rows: Mask) -> Array:
        if node.rest[0][0] == "^" and len(node.rest) > 1:
            raise ExpressionError("Use brackets to say which power is taken first, as in (a^b)^c.", node.span)
        result = self.number(node.first, rows)
        for sign, operand in node.rest:
            result = self._applied(node, ARITHMETIC[sign], [result, self.number(operand, rows)], rows)
        return result

    def _logic(self, node: Chain, rows: Mask) -> Truth:
        """a | b is worked as !(!a & !b). Once a part is false, later parts may be undefined in that row.

        A part that tests for gaps settles the row whatever gaps the others have, as in: is_missing(rt) | rt < 2.
        """
        either = node.rest[0][0] != "&"
        refuted = gaps = decided = np.zeros(len(self.frame), bool)
        for operand in [node.first, *(operand for _, operand in node.rest)]:
            known = len(self._excused)
            found = self.condition(operand, ~(refuted | gaps) & rows)
            found = found.denied() if either else found
            new_gaps = found.gaps
            for undefined in self._excused[known:]:  # such a value looks like a gap, but is none
                new_gaps = new_gaps & ~(undefined & refuted)
            gaps = gaps | new_gaps
            refuted = refuted | found.false
            if any(isinstance(part, Call) and part.function in GAP_TESTS for part in parts(operand)):
                decided = decided | found.false
        return Truth(refuted if either else ~refuted, gaps & ~decided)

    def _comparisons(self, node: Chain, rows: Mask) -> Truth:
        """0.2 < rt < 2 is 0.2 < rt & rt < 2."""
        lefts = [node.first, *(operand for _, operand in node.rest[:-1])]
        each = (self._compared(left, sign, right, rows) for left, (sign, right) in zip(lefts, node.rest, strict=True))
        return reduce(lambda first, second: Truth(first.holds & second.holds, first.gaps | second.gaps), each)

    def _compared(self, left: Node, sign: str, right: Node, rows: Mask) -> Truth:
        if sign in ORDERINGS:
            operands = settled(left, self.number(left, rows)), settled(right, self.number(right, rows))
            return values.truth(ORDERINGS[sign](*operands), *operands)
        subject, items = settled(left, self.value(left, rows)), members(right) if "in" in sign else (right,)
        pooled = (Number, Text) if len(items) > 1 else ()
        each = [self._equal(left, subject, item, rows) for item in items if not isinstance(item, pooled)]
        for kind in pooled:
            if alike := [item for item in items if isinstance(item, kind)]:
                each.append(self._among(left, subject, alike))
        found = reduce(lambda first, second: Truth(first.holds | second.holds, first.gaps | second.gaps), each)
        return found if sign in ("==", "in") else found.denied()

    def _equal(self, left: Node, subject: Value, right: Node, rows: Mask) -> Truth:
        if Call("NA", ()) in (left, right):
            raise ExpressionError("Nothing equals a gap. To find gaps, write is_missing(x).", right.span)
        if isinstance(left, Name) and left == right and right.span != NOWHERE:
            advice = f"If you mean the label, put it in quotes: {spelled(Text(left.column))}."
            raise ExpressionError(f"This compares the column {spelled(left)} with itself. {advice}", right.span)
        other = settled(right, self.value(right, rows))
        found = values.equal(subject, other)
        if (isinstance(subject, Factor) or isinstance(other, Factor)) and not found.true.any():
            self._doubt(left, subject, right)
        return found

    def _among(self, left: Node, subject: Value, items: Sequence[Number | Text]) -> Truth:
        """All numbers or all texts of a list in one pass, however many they are."""
        written = [item.value for item in items]
        pool = Factor(np.arange(len(items)), written) if isinstance(items[0], Text) else np.array(written)
        if isinstance(subject, Factor) or isinstance(pool, Factor):
            for place in np.flatnonzero(~values.among(pool, subject)).tolist():
                self._doubt(left, subject, items[place])
        return values.truth(values.among(subject, pool), subject)

    def _doubt(self, left: Node, subject: Value, right: Node) -> None:
        if len(self.doubts) < MOST_DOUBTS:
            holds = words.listing(values.as_labels(subject).levels) or "only gaps"
            self.doubts.append(f"{spelled(left)} never equals {spelled(right)}. It holds {holds}.")


def check_names(node: Node, frame: pd.DataFrame) -> None:
    """A name that is no column is often text without its quotes."""
    for part in parts(node):
        if isinstance(part, Name) and part.column not in frame.columns:
            misspelled = difflib.get_close_matches(part.column, list(map(str, frame.columns)))
            advice = "" if misspelled else f" If it is text, put it in quotes: {spelled(Text(part.column))}."
            with _pointing_at(part, advice):
                columns.select(frame, [part.column])


def settled(node: Node, value: V) -> V:
    """The value of a node, without the rounding errors of any arithmetic in it."""
    worked = any(isinstance(part, Chain) and part.rest[0][0] in ARITHMETIC for part in parts(node))
    return values.tidied(value) if worked and not isinstance(value, Factor) else value


def members(node: Node) -> tuple[Node, ...]:
    """The values after `in`: (1, 2), [1, 2], c(1, 2) or a single one."""
    return node.arguments if isinstance(node, Call) and node.function in ("", "c") else (node,)


@contextmanager
def _pointing_at(node: Node, advice: str = "") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise ExpressionError(f"{error}{advice}", node.span) from None


def _misused(node: Call) -> str:
    if node.function in USAGES:
        return f"{node.function} is written {USAGES[node.function]}."
    if node.function in ("", "c"):
        return "A list of values can only follow in, as in: cond in ('easy', 'hard')."
    close = difflib.get_close_matches(node.function, USAGES, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"The functions are {words.listing(USAGES, len(USAGES))}."
    return f"There is no function {node.function!r}. {hint}"
