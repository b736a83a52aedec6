"""What a syntax tree means as a model: the outcome, fixed terms, random terms and offsets."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from psycore.core.errors import InputError
from psycore.formula.parser import Call, Chain, Name, Node, Number, columns_in, parse, quoted, spelled
from psycore.formula.variables import FACTORS, check_functions

Term = tuple[Node, ...]  # a product of variables; the empty one is the intercept
MOST_TERMS = 1000


class RandomTerm(NamedTuple):
    terms: tuple[Term, ...]
    group: tuple[str, ...]  # the columns whose combinations are the groups
    correlated: bool


@dataclass(frozen=True)
class Formula:
    outcome: tuple[Node, ...]  # two for cbind(yes, no)
    fixed: tuple[Term, ...]
    random: tuple[RandomTerm, ...]
    offsets: tuple[Node, ...]

    @property
    def variables(self) -> tuple[Node, ...]:
        """What is evaluated, as opposed to the columns that only name groups."""
        terms = [*self.fixed, *(term for part in self.random for term in part.terms)]
        return tuple(dict.fromkeys([*self.outcome, *(node for term in terms for node in term), *self.offsets]))

    @property
    def predictors(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys(column for node in self.variables[len(self.outcome) :] for column in columns_in(node))
        )

    @property
    def columns(self) -> tuple[str, ...]:
        read = [column for node in self.variables for column in columns_in(node)]
        return tuple(dict.fromkeys([*read, *(column for part in self.random for column in part.group)]))


@lru_cache(maxsize=64)
def read_formula(text: str) -> Formula:
    match parse(text):
        case Chain(left, (("~", right),)):
            pass
        case _:
            raise InputError("A formula has one ~ between the outcome and the predictors: rt ~ load + (1 | id)")
    outcome = left.arguments if isinstance(left, Call) and left.function == "cbind" else (left,)
    if len(outcome) > 2:
        raise InputError("cbind takes two columns of counts: cbind(yes, no).")
    fixed, random, offsets = [], [], []
    for sign, node in _summands(right):
        match sign, node:
            case "+", Call("", (Chain(inner, (("|" | "||" as bar, groups),)),)):
                random += [RandomTerm(_terms(_summands(inner)), group, bar == "|") for group in _groups(groups)]
            case "+", Call("offset", (value,)):
                offsets.append(value)
            case _:
                fixed.append((sign, node))
    formula = Formula(outcome, _terms(fixed), tuple(random), tuple(offsets))
    for node in formula.variables:
        check_functions(node)
    if not formula.fixed or not all(part.terms for part in random):
        raise InputError("A part of the formula has no terms left. Write 1 for an intercept alone.")
    if any(node in term for node in outcome for term in formula.fixed):
        raise InputError(f"The outcome {spelled(left)} is also a predictor. Remove it from the right-hand side.")
    return formula


def _summands(node: Node) -> list[tuple[str, Node]]:
    if isinstance(node, Chain) and node.rest[0][0] in "+-":
        return [*_summands(node.first), *node.rest]
    return [("-", node.arguments[0])] if isinstance(node, Call) and node.function == "-" else [("+", node)]


def _terms(summands: list[tuple[str, Node]]) -> tuple[Term, ...]:
    """In R's order: by degree, then as written, with each term's variables in order of first mention."""
    seen: dict[Node, int] = {}
    terms = _sum(summands, seen, [frozenset()])
    variables = list(seen)
    return tuple(tuple(variables[index] for index in sorted(term)) for term in sorted(terms, key=len))


def _sum(summands: list[tuple[str, Node]], seen: dict[Node, int], terms: list[frozenset[int]]) -> list[frozenset[int]]:
    for sign, node in summands:
        if node == Number(0):
            sign, node = "-" if sign == "+" else "+", Number(1)
        part = _expand(node, seen)
        terms = _distinct(terms + part) if sign == "+" else [term for term in terms if term not in part]
    return terms


def _expand(node: Node, seen: dict[Node, int]) -> list[frozenset[int]]:
    match node:
        case Number(1):
            return [frozenset()]
        case Number():
            raise InputError(f"{spelled(node)} is not a term. For arithmetic, write I(...), as in I(x * 1000).")
        case Call("", (inner,)):
            summands = _summands(inner)
            if any(part == Number(0) or (sign, part) == ("-", Number(1)) for sign, part in summands):
                raise InputError("Write 0 or - 1 outside the brackets to remove the intercept.")
            return _sum(summands, seen, [])
        case Chain(_, (("|" | "||" | "~", _), *_)):
            raise InputError("A random term stands in its own brackets and is added with +, as in + (x | id).")
        case Chain(Name() as name, (("^", power),)):
            raise InputError(f"For a power of a predictor, write I({spelled(name)}^{spelled(power)}).")
        case Chain(first, rest) if rest[0][0] in ("*", "/", ":", "^"):
            terms = _expand(first, seen)
            for sign, operand in rest:
                terms = _power(terms, operand) if sign == "^" else _join(sign, terms, _expand(operand, seen))
            return terms
    return [frozenset([seen.setdefault(node, len(seen))])]


def _join(sign: str, left: list[frozenset[int]], right: list[frozenset[int]]) -> list[frozenset[int]]:
    _limit(len(left) * len(right) // 20)
    if sign == "/":  # a/b is a + a:b
        return _distinct(left + [frozenset().union(*left, term) for term in right])
    products = [a | b for a in left for b in right]
    return _distinct(products if sign == ":" else left + right + products)


def _power(terms: list[frozenset[int]], power: Node) -> list[frozenset[int]]:
    if not (isinstance(power, Number) and power.value in range(1, 10)):
        raise InputError("After ^ comes the highest order of interaction, from 1 to 9, as in (a + b + c)^2.")
    crossed = terms
    for _ in range(int(power.value) - 1):
        crossed = _join("*", crossed, terms)
    return crossed


def _distinct(terms: list[frozenset[int]]) -> list[frozenset[int]]:
    terms = list(dict.fromkeys(terms))
    _limit(len(terms))
    return terms


def _limit(count: int) -> None:
    if count > MOST_TERMS:
        raise InputError(f"The formula expands to more than {MOST_TERMS:,} terms. Use fewer interactions.")


def _groups(node: Node) -> list[tuple[str, ...]]:
    groups = []
    for term in _terms([("-", Number(1)), *_summands(node)]):
        bare = [part.arguments[0] if isinstance(part, Call) and part.function in FACTORS else part for part in term]
        groups.append(tuple(part.column for part in bare if isinstance(part, Name)))
        if not term or len(groups[-1]) != len(term):
            raise InputError(f"After | come grouping columns, such as id or school/class, not {spelled(node)}.")
    return groups


def spelled_terms(terms: tuple[Term, ...]) -> str:
    parts = [":".join(map(spelled, term)) for term in terms if term]
    return " + ".join(parts or ["1"]) if () in terms else " + ".join(["0", *parts])


def spelled_formula(formula: Formula) -> str:
    outcome = formula.outcome[0] if len(formula.outcome) == 1 else Call("cbind", formula.outcome)
    parts = [spelled_terms(formula.fixed), *(f"offset({spelled(node)})" for node in formula.offsets)]
    for terms, group, correlated in formula.random:
        parts.append(f"({spelled_terms(terms)} {'|' if correlated else '||'} {':'.join(map(quoted, group))})")
    return f"{spelled(outcome)} ~ {' + '.join(parts)}"
