"""Text to a syntax tree. This grammar is all that typed text can do: nothing is evaluated as Python."""

import re
from dataclasses import dataclass

from psycore.core.errors import InputError

LONGEST = 20_000  # characters
DEEPEST = 20  # brackets and signs
NAME = r"(?:[^\W\d]|\.(?=[^\W\d]))[\w.]*"
TOKEN = re.compile(
    rf"\s*(?:(?P<name>{NAME})|`(?P<quoted>(?:[^`\\]|\\.)*)`|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    r"|(?P<sign>\|\||\*\*|[-~+*/:^|(),])|(?P<other>\S))",
    re.DOTALL,
)
PRECEDENCE = (("~",), ("|", "||"), ("+", "-"), ("*", "/"), (":",), ("^",))


@dataclass(frozen=True)
class Name:
    column: str


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Call:
    """A function of its arguments. Plain brackets are the function "", and a leading minus is "-"."""

    function: str
    arguments: tuple["Node", ...]


@dataclass(frozen=True)
class Chain:
    """Operands joined by signs of one precedence: a + b − c."""

    first: "Node"
    rest: tuple[tuple[str, "Node"], ...]


Node = Name | Number | Call | Chain


def parse(text: str) -> Node:
    if len(text) > LONGEST:
        raise InputError(f"The formula has {len(text):,} characters; the limit is {LONGEST:,}.")
    return _Parser(text).whole()


def quoted(column: str) -> str:
    """A column's name as a formula must spell it."""
    return column if re.fullmatch(NAME, column) else "`" + re.sub(r"([`\\])", r"\\\1", column) + "`"


def spelled(node: Node) -> str:
    match node:
        case Name(column):
            return quoted(column)
        case Number(value):
            return f"{value:.15g}"
        case Call("-", (operand,)):
            return "-" + spelled(operand)
        case Call(function, arguments):
            return f"{function}({', '.join(map(spelled, arguments))})"
        case Chain(first, rest):
            joined = ((sign if sign in ":^" else f" {sign} ") + spelled(operand) for sign, operand in rest)
            return spelled(first) + "".join(joined)


def columns_in(node: Node) -> list[str]:
    match node:
        case Name(column):
            return [column]
        case Call(_, arguments):
            return [column for argument in arguments for column in columns_in(argument)]
        case Chain(first, rest):
            return columns_in(first) + [column for _, operand in rest for column in columns_in(operand)]
    return []


class _Parser:
    def __init__(self, text: str) -> None:
        found = [(str(match.lastgroup), match[str(match.lastgroup)]) for match in TOKEN.finditer(text.rstrip())]
        self.tokens = [("end", ""), *((kind, "^" if kind == "sign" and w == "**" else w) for kind, w in found[::-1])]
        self.depth = 0

    def whole(self) -> Node:
        node = self.chain(0)
        if self.tokens[-1][0] != "end":
            raise self.unexpected()
        return node

    def take(self, *signs: str) -> str:
        kind, word = self.tokens[-1]
        return self.tokens.pop()[1] if kind == "sign" and word in signs else ""

    def chain(self, level: int) -> Node:
        if level == len(PRECEDENCE):
            return self.operand()
        first, rest = self.chain(level + 1), []
        while sign := self.take(*PRECEDENCE[level]):
            rest.append((sign, self.chain(level + 1)))
        return Chain(first, tuple(rest)) if rest else first

    def operand(self) -> Node:
        self.depth += 1
        if self.depth > DEEPEST:
            raise InputError(f"The formula nests brackets more than {DEEPEST} deep. Simplify it.")
        node: Node
        kind, word = self.tokens[-1]
        if self.take("-"):
            node = Call("-", (self.chain(len(PRECEDENCE) - 1),))
        elif self.take("("):
            node = Call("", self.arguments())
        elif kind == "number":
            node = Number(float(self.tokens.pop()[1]))
        elif kind == "quoted":
            node = Name(re.sub(r"\\([`\\])", r"\1", self.tokens.pop()[1]))
        elif kind == "name":
            self.tokens.pop()
            node = Call(word, self.arguments()) if self.take("(") else Name(word)
        else:
            raise self.unexpected()
        self.depth -= 1
        return node

    def arguments(self) -> tuple[Node, ...]:
        found = [self.chain(1)]
        while self.take(","):
            found.append(self.chain(1))
        if self.tokens[-1][0] == "end":
            raise InputError("A bracket in the formula is never closed. Add the missing ')'.")
        if not self.take(")"):
            raise self.unexpected()
        return tuple(found)

    def unexpected(self) -> InputError:
        kind, word = self.tokens[-1]
        if kind == "end":
            return InputError("The formula ends too early. A whole one looks like: rt ~ load + (1 | participant)")
        if word == ")":
            return InputError("The formula has a ')' with no opening bracket, or with nothing before it.")
        return InputError(
            f"The formula cannot have {word!r} at that place. Join terms with +, "
            "and put a name with spaces or symbols between two backticks: `Reaction time`."
        )
