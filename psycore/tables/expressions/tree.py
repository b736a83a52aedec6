"""The syntax tree of a formula or an expression, and how it is spelled."""

import re
from dataclasses import dataclass, field

from psycore.core.errors import InputError

NAME = r"(?:[^\W\d]|\.(?=[^\W\d]))[\w.]*"
Span = tuple[int, int]  # of characters in the typed text, as a slice takes it
NOWHERE = (0, 0)  # of a node that was not typed


class ExpressionError(InputError):
    """A mistake in typed text, with its place."""

    def __init__(self, message: str, span: Span = NOWHERE) -> None:
        super().__init__(message)
        self.span = span


@dataclass(frozen=True)
class _Placed:
    span: Span = field(default=NOWHERE, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Name(_Placed):
    column: str


@dataclass(frozen=True)
class Number(_Placed):
    value: float


@dataclass(frozen=True)
class Text(_Placed):
    value: str


@dataclass(frozen=True)
class Call(_Placed):
    """A function of its arguments. Plain brackets are the function "", and a leading sign is "-" or "!"."""

    function: str
    arguments: tuple["Node", ...]


@dataclass(frozen=True)
class Chain(_Placed):
    """Operands joined by signs of one precedence: a + b − c."""

    first: "Node"
    rest: tuple[tuple[str, "Node"], ...]


Node = Name | Number | Text | Call | Chain


def parts(node: Node) -> list[Node]:
    """The node and all that it holds, from left to right."""
    match node:
        case Call(_, arguments):
            return [node, *(part for argument in arguments for part in parts(argument))]
        case Chain(first, rest):
            return [node, *parts(first), *(part for _, operand in rest for part in parts(operand))]
    return [node]


def columns_in(node: Node) -> list[str]:
    return [part.column for part in parts(node) if isinstance(part, Name)]


def quoted(column: str) -> str:
    """A column's name as a formula must spell it."""
    return column if re.fullmatch(NAME, column) else enclosed(column, "`")


def enclosed(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


def spelled(node: Node) -> str:
    match node:
        case Name(column):
            return quoted(column)
        case Number(value):
            return f"{value:.15g}"
        case Text(text):
            return enclosed(text, "'")
        case Call("-" | "!" as sign, (operand,)):
            return sign + spelled(operand)
        case Call(constant, ()):
            return constant
        case Call(function, arguments):
            return f"{function}({', '.join(map(spelled, arguments))})"
        case Chain(first, rest):
            joined = ((sign if sign in ":^" else f" {sign} ") + spelled(operand) for sign, operand in rest)
            return spelled(first) + "".join(joined)
