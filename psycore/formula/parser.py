"""A formula's text as a syntax tree. The grammar is that of all typed text, in `psycore.tables.expressions`."""

from psycore.tables.expressions import parser
from psycore.tables.expressions.tree import Call, Chain, Name, Node, Number, columns_in, quoted, spelled

__all__ = ["Call", "Chain", "Name", "Node", "Number", "columns_in", "parse", "quoted", "spelled"]

FORMULA = parser.Dialect("formula", 20_000, "rt ~ load + (1 | participant)", "Join terms with +")


def parse(text: str) -> Node:
    return parser.parse(text, FORMULA)
