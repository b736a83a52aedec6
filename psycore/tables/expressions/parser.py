"""Text to a syntax tree. This grammar is all that typed text can do: nothing is evaluated as Python.

Signs bind as they do in R, so formulas and expressions share it.
"""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from psycore.core.choices import Label
from psycore.present import words
from psycore.tables.expressions.functions import CONSTANTS
from psycore.tables.expressions.tree import (
    NAME,
    Call,
    Chain,
    ExpressionError,
    Name,
    Node,
    Number,
    Span,
    Text,
    enclosed,
    quoted,
)

DEEPEST = 20  # brackets and signs
TOKEN = re.compile(
    rf"(?P<name>{NAME})|(?P<quoted>`(?:[^`\\]|\\.)*`)|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    r"""|(?P<text>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|‘[^’]*’|“[^”]*”)"""
    r"|(?P<sign>\|\||&&|\*\*|%in%|%/%|%%|[=!<>]=|[-−~+*/:^|&!<>%(),\[\]])|(?P<other>\S)",
    re.DOTALL,
)
SYNONYMS = {"**": "^", "&&": "&", "−": "-", "%": "%%", "%in%": "in"}
# These are signs only where a sign is due, so that they can still be the names of columns.
WORDED = {"and": "&", "or": "|", "in": "in"}
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in", "not in")
PRECEDENCE = (("~",), ("|", "||"), ("&",), COMPARISONS, ("+", "-"), ("*", "/"), ("%%", "%/%"), (":",), ("^",))
CLOSING = {"(": ")", "[": "]"}


class Dialect(NamedTuple):
    noun: str
    longest: int  # characters
    example: str
    joining: str  # advice for two things that stand side by side
    constants: Collection[str] = ()  # bare words that are not columns


# Each sign of an expression is a pass over all rows, so its limit is the lower.
EXPRESSION = Dialect(
    "expression",
    5_000,
    "ifelse(cond == 'hard', 1000 * rt, 0)",
    "Put a sign such as + or & between two values",
    CONSTANTS,
)


def parse(text: str, dialect: Dialect) -> Node:
    if len(text) > dialect.longest:
        raise ExpressionError(f"The {dialect.noun} has {len(text):,} characters; the limit is {dialect.longest:,}.")
    return _Parser(text, dialect).whole()


@lru_cache(maxsize=256)
def read_expression(text: str) -> Node:
    return parse(text, EXPRESSION)


def named(column: str) -> str:
    """A column's name as an expression must spell it."""
    return enclosed(column, "`") if column in CONSTANTS or column == "not" else quoted(column)


def literal(value: Label) -> str:
    """A cell's value as an expression must spell it."""
    return enclosed(value, "'") if isinstance(value, str) else words.label(value)


class _Token(NamedTuple):
    kind: str
    word: str
    span: Span

    @property
    def sign(self) -> str:
        if self.kind == "sign":
            return SYNONYMS.get(self.word, self.word)
        return WORDED.get(self.word, "") if self.kind == "name" else ""

    @property
    def content(self) -> str:
        """What stands between the quotation marks."""
        return re.sub(rf"\\([\\{self.word[0]}])", r"\1", self.word[1:-1])


class _Parser:
    def __init__(self, text: str, dialect: Dialect) -> None:
        found = [_Token(str(match.lastgroup), match[0], match.span()) for match in TOKEN.finditer(text)]
        end = len(text.rstrip())
        self.ahead = [_Token("end", "", (end, end + 1)), *reversed(found)]  # the next token is the last
        self.dialect, self.depth, self.reached = dialect, 0, 0

    def whole(self) -> Node:
        node = self.chain(0)
        if self.ahead[-1].kind != "end":
            raise self.unexpected()
        return node

    def pop(self) -> _Token:
        self.reached = self.ahead[-1].span[1]
        return self.ahead.pop()

    def take(self, *signs: str) -> str:
        if "not in" in signs and self.ahead[-1].word == "not" and self.ahead[-2].sign == "in":
            return f"{self.pop().word} {self.pop().sign}"
        return self.pop().sign if self.ahead[-1].sign in signs else ""

    def chain(self, level: int) -> Node:
        if level == len(PRECEDENCE):
            return self.operand()
        first, rest = self.chain(level + 1), []
        while sign := self.take(*PRECEDENCE[level]):
            rest.append((sign, self.chain(level + 1)))
        return Chain(first, tuple(rest), span=(first.span[0], self.reached)) if rest else first

    def operand(self) -> Node:
        token = self.ahead[-1]
        if token.kind in ("end", "other") or (token.kind == "sign" and token.sign not in ("-", "!", *CLOSING)):
            raise self.unexpected()
        self.depth += 1
        if self.depth > DEEPEST:
            message = f"The {self.dialect.noun} nests brackets more than {DEEPEST} deep. Simplify it."
            raise ExpressionError(message, token.span)
        node = self.begun_by(self.pop())
        self.depth -= 1
        return node

    def begun_by(self, token: _Token) -> Node:
        following = self.ahead[-1]
        negates = token.word == "not" and (following.kind in ("name", "quoted", "number") or following.sign == "(")
        if token.sign == "!" or negates:
            return self.call("!", (self.chain(PRECEDENCE.index(COMPARISONS)),), token)
        if token.sign == "-":
            return self.call("-", (self.chain(len(PRECEDENCE) - 1),), token)
        if token.sign in CLOSING:
            return self.call("" if token.sign == "(" else "c", self.arguments(token), token)
        if token.kind == "number":
            return Number(float(token.word), span=token.span)
        if token.kind == "text":
            return Text(token.content, span=token.span)
        if token.kind == "quoted":
            return Name(token.content, span=token.span)
        if following.sign == "(":
            opening = self.pop()
            empty = token.word in self.dialect.constants and self.take(")")
            return self.call(token.word, () if empty else self.arguments(opening), token)
        if token.word in self.dialect.constants:
            return self.call(token.word, (), token)
        return Name(token.word, span=token.span)

    def call(self, function: str, arguments: tuple[Node, ...], first: _Token) -> Call:
        return Call(function, arguments, span=(first.span[0], self.reached))

    def arguments(self, opening: _Token) -> tuple[Node, ...]:
        closing = CLOSING[opening.sign]
        found = [self.chain(1)]
        while self.take(","):
            found.append(self.chain(1))
        if self.ahead[-1].kind == "end":
            message = f"A bracket in the {self.dialect.noun} is never closed. Add the missing {closing!r}."
            raise ExpressionError(message, opening.span)
        if not self.take(closing):
            raise self.unexpected()
        return tuple(found)

    def unexpected(self) -> ExpressionError:
        (kind, word, span), dialect = self.ahead[-1], self.dialect
        if kind == "end":
            fault = f"ends too early. A whole one looks like: {dialect.example}"
        elif word in CLOSING.values():
            fault = f"has a {word!r} with no opening bracket, or with nothing before it."
        elif kind == "other" and word in "'\"`‘“":
            fault = f"opens a quotation with {word} and never closes it."
        elif word == "=" and dialect is EXPRESSION:
            fault = "cannot have a single =. To compare two values, write ==, <= or >=."
        else:
            fault = (
                f"cannot have {word!r} at that place. {dialect.joining}, "
                "and put a name with spaces or symbols between two backticks: `Reaction time`."
            )
        return ExpressionError(f"The {dialect.noun} {fault}", span)
