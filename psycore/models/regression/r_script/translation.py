"""A formula with R's names, and the data and set-up lines that it needs."""

import re
from dataclasses import replace

import numpy as np

from psycore.formula.parser import Call, Chain, Name, Node, columns_in, spelled
from psycore.formula.terms import Formula, RandomTerm, Term, spelled_terms
from psycore.formula.variables import Variable
from psycore.mixed.grouping import Grouping
from psycore.models.common.r_script import RScript
from psycore.models.regression.result import RegressionFit
from psycore.tables import columns


class Translation(RScript):
    """A function of a column becomes a column itself, so that emmeans holds log(x) at its mean, as we do."""

    def __init__(self, fit: RegressionFit) -> None:
        super().__init__(fit.problem.frame, fit.spec.levels)
        self.fit, self.variables = fit, fit.problem.design.source
        self._computed: dict[str, str] = {}
        self.lines.append(f'options(contrasts = c("contr.{fit.spec.contrasts}", "contr.poly"))')

    def formula(self) -> Formula:
        parsed = self.fit.spec.parsed
        return replace(
            parsed,
            outcome=self._outcome(),
            fixed=self.terms(parsed.fixed),
            random=tuple(part for grouping in self.fit.problem.groupings for part in self._random(grouping)),
            offsets=tuple(map(self.number, parsed.offsets)),
        )

    def terms(self, terms: tuple[Term, ...]) -> tuple[Term, ...]:
        return tuple(tuple(map(self.variable, term)) for term in terms)

    def variable(self, node: Node) -> Node:
        if self.variables[node].levels:
            return Name(self.column(columns_in(node)[0], factor=True))
        if isinstance(node, Call) and node.function == "poly":
            return Call("poly", (self.number(node.arguments[0]), node.arguments[1]))
        return self.number(node)

    def name(self, variable: Variable) -> str:
        """Of the one column behind it."""
        if variable.levels:
            return self.column(variable.name, factor=True)
        return columns_in(self.variable(variable.node))[0]

    def any_column(self, name: str) -> str:
        return self.column(name, factor=name in self.levels or not columns.is_number(self.frame[name]))

    def _outcome(self) -> tuple[Node, ...]:
        nodes, outcome = self.fit.spec.parsed.outcome, self.fit.problem.outcome
        if outcome.success is None and not outcome.categories:
            written = tuple(map(self._expression, nodes))
            return (Call("log", written),) if self.fit.spec.family == "lognormal" else written
        if isinstance(nodes[0], Name) or self.variables[nodes[0]].levels:
            return (Name(self.column(columns_in(nodes[0])[0], factor=True)),)
        return (Call("factor", (self._expression(nodes[0]),)),)

    def _random(self, grouping: Grouping) -> list[RandomTerm]:
        """A term stays as it is if R would correlate all its columns, and so do we. Otherwise they are written out.

        lme4 keeps the correlations within a factor or a polynomial despite ||. It also tries to correlate effects
        that no group has both of.
        """
        parts = [part for part in self.fit.spec.parsed.random if set(part.group) == set(grouping.columns)]
        group = tuple(self.column(name, factor=True) for name in grouping.columns)
        sets = np.full(len(grouping.kept), -1)  # of each column: the first one that it is correlated with
        sets[grouping.kept] = grouping.block.free.argmax(axis=1)
        found = []
        for part, design in zip(parts, grouping.designs, strict=True):
            own, sets, terms = sets[: len(design.names)], sets[len(design.names) :], self.terms(part.terms)
            if (own == own[0]).all() and own[0] >= 0:
                found.append(RandomTerm(terms, group, True))
                continue
            for correlated in np.unique(own[own >= 0]):
                places = np.flatnonzero(own == correlated).tolist()
                found.append(RandomTerm(tuple(self._slope(terms, design.names, at) for at in places), group, True))
        return found

    def _slope(self, terms: tuple[Term, ...], names: list[str], place: int) -> Term:
        if place == 0 and () in terms:
            return ()
        if len(terms) == len(names) and len(term := terms[place]) == 1 and self._is_number(term[0]):
            return term
        return (self._compute(names[place], f"model.matrix(~ {spelled_terms(terms)}, d)[, {place + 1}]"),)

    def _is_number(self, node: Node) -> bool:
        factors = {new for (_, factor), new in self._made.items() if factor}
        return isinstance(node, Name) and node.column not in factors

    def number(self, node: Node) -> Name:
        written = self._expression(node)
        if isinstance(written, Name):
            return written
        return self._compute(spelled(node), f"with(d, as.numeric({spelled(written)}))")

    def _compute(self, title: str, code: str) -> Name:
        """The new column's name holds a dot, which none of the data's does."""
        if code not in self._computed:
            parts = re.findall(r"[A-Za-z0-9_]+", title)[:6] or ["x"]
            name = ".".join(parts if len(parts) > 1 and parts[0][0].isalpha() else ["of", *parts])
            while name in self._computed.values():
                name += "."
            self._computed[code] = name
            self.lines.append(f"d${name} <- {code}")
        return Name(self._computed[code])

    def _expression(self, node: Node) -> Node:
        match node:
            case Name(column):
                return Name(self.column(column, factor=False))
            case Call("center" | "centre", (inner,)):
                return Call("scale", (self._expression(inner), Name("TRUE"), Name("FALSE")))
            case Call(function, arguments):
                return Call(function, tuple(map(self._expression, arguments)))
            case Chain(first, rest):
                return Chain(self._expression(first), tuple((sign, self._expression(each)) for sign, each in rest))
        return node
