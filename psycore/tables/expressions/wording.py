"""A condition in the words of a methods section: "rt was at least 1.5 or correct was false"."""

from psycore.present import words
from psycore.present.labels import Labels
from psycore.tables.expressions.evaluate import GAP_TESTS, LOGIC, members
from psycore.tables.expressions.parser import COMPARISONS
from psycore.tables.expressions.tree import Call, Chain, Name, Node, Number, Text, spelled

ORDERS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least"}
OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "==", "in": "not in", "not in": "in"}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
MOST_VALUES = 20  # that a sentence lists


def worded(node: Node, labels: Labels, holds: bool = True, within: str = "") -> str:
    """What is so where the condition holds, or where it fails. `within` is the "and" or "or" that it stands in."""
    match node:
        case Call("", (inner,)):
            return worded(inner, labels, holds, within)
        case Call("!", (inner,)):
            return worded(inner, labels, not holds, within)
        case Call(test, (inner,)) if test in GAP_TESTS:
            return f"{_subject(inner, labels)} {'was missing' if holds else 'had a value'}"
        case Call("contains", (inner, Text(part))):
            return f"{_subject(inner, labels)} {'contained' if holds else 'did not contain'} “{part}”"
        case Chain(first, rest) if rest[0][0] in LOGIC:
            word = "and" if (rest[0][0] == "&") == holds else "or"  # De Morgan
            operands = [first, *(operand for _, operand in rest)]
            text = f" {word} ".join(worded(operand, labels, holds, word) for operand in operands)
            return text if within in ("", word) else f"({text})"
        case Chain(left, ((sign, right),)) if sign in COMPARISONS:
            return _comparison(left, sign if holds else OPPOSITES[sign], right, labels)
        case Chain(first, (link, *links)) if link[0] in COMPARISONS:
            both = Chain(Chain(first, (link,)), (("&", Chain(link[1], tuple(links))),))
            return worded(both, labels, holds, within)
    return f"{_subject(node, labels)} was {'true' if holds else 'false'}"


def one_of(names: list[str], holds: bool) -> str:
    if holds:
        return words.listing(names, MOST_VALUES, "or")
    if len(names) == 2:
        return f"neither {names[0]} nor {names[1]}"
    return f"{'not' if len(names) == 1 else 'none of'} {words.listing(names, MOST_VALUES)}"


def _comparison(left: Node, sign: str, right: Node, labels: Labels) -> str:
    if isinstance(left, Number | Text) and "in" not in sign:
        left, sign, right = right, MIRRORED.get(sign, sign), left
    subject = _subject(left, labels)
    column = left.column if isinstance(left, Name) else ""
    if sign in ORDERS:
        bound = labels.amount(column, spelled(right)) if isinstance(right, Number) else _subject(right, labels)
        return f"{subject} was {ORDERS[sign]} {bound}"
    if isinstance(right, Name):
        return f"{subject} {'equalled' if sign in ('==', 'in') else 'differed from'} {_subject(right, labels)}"
    names = [
        labels.level(column, each.value) if isinstance(each, Number | Text) else _subject(each, labels)
        for each in members(right)
    ]
    return f"{subject} was {one_of(names, sign in ('==', 'in'))}"


def _subject(node: Node, labels: Labels) -> str:
    return labels.column(node.column) if isinstance(node, Name) else spelled(node)
