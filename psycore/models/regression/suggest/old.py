"""Formulas from picked columns, with the random slopes that keep false positives down; and simpler ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.core.choices import Levels
from psycore.formula.design import Design
from psycore.formula.parser import Name, columns_in, quoted
from psycore.formula.terms import Term, read_formula
from psycore.formula.variables import Variables
from psycore.numerics.whiten import whiten
from psycore.tables import columns

MOST_CORRELATED = 12  # random effects of one grouping factor
GROUPS_LOOKED_AT = 60


class Picks(NamedTuple):
    """A model as the page's pickers state it. Terms are tuples of columns."""

    outcome: str
    terms: tuple[tuple[str, ...], ...]
    slopes: dict[str, tuple[tuple[str, ...], ...]]  # for each grouping column


def picks_of(formula: str) -> Picks | None:
    """The pickers' version of a formula, if they can state it."""
    parsed = read_formula(formula)
    plain = all(isinstance(node, Name) for node in parsed.variables) and len(parsed.outcome) == 1 and not parsed.offsets
    simple = all(
        part.correlated and len(part.group) == 1 and () in part.terms and set(part.terms) <= set(parsed.fixed)
        for part in parsed.random
    )
    terms = _named(parsed.fixed)
    whole = all((name,) in terms for term in terms for name in term)
    if not (
        plain
        and simple
        and whole
        and () in parsed.fixed
        and len({part.group for part in parsed.random}) == len(parsed.random) <= 2
    ):
        return None
    return Picks(columns_in(parsed.outcome[0])[0], terms, {part.group[0]: _named(part.terms) for part in parsed.random})


def formula_for(data: pd.DataFrame, picks: Picks, levels: Levels) -> str:
    """Slopes too many to correlate become an intercept for each group and level, if they are of factors."""
    random = []
    for group, slopes in picks.slopes.items():
        kept, width, cells = [], 1, []
        for term in slopes:
            factors = [name for name in term if name in levels or not columns.is_number(data[name])]
            size = int(np.prod([data[name].nunique() - 1 for name in factors]))
            if width + size > MOST_CORRELATED and len(factors) == len(term):
                cells.append(f"(1 | {':'.join(map(quoted, (group, *term)))})")
            else:
                kept.append(term)
                width += size
        random += [f"({_sum(kept)} | {quoted(group)})", *cells]
    return " + ".join([f"{quoted(picks.outcome)} ~ {_sum(picks.terms)}", *random])


def identifiable_slopes(
    data: pd.DataFrame, terms: Sequence[tuple[str, ...]], group: str, factors: Levels
) -> list[tuple[str, ...]]:
    """The terms that vary within most groups beyond the lower ones, and still leave rows to estimate the error from."""
    frame = columns.complete_rows(columns.select(data, [group, *(name for term in terms for name in term)]))[0]
    design = Design([(), *(tuple(map(Name, term)) for term in terms)], Variables(frame, factors))
    codes, levels = columns.factor(frame[group])
    chosen = np.unique(np.linspace(0, len(levels) - 1, GROUPS_LOOKED_AT).astype(int))
    matrix, tolerance = design.matrix(), design.tolerance()
    blocks = [matrix[codes == code] for code in chosen]
    starts = [span.start for span in design.spans]
    gains = np.array([np.add.reduceat(whiten(block, tolerance).kept, starts, dtype=int) for block in blocks])
    spare = np.array([len(block) for block in blocks])[:, None] - gains.cumsum(axis=1)
    usable = ((gains > 0).mean(axis=0) >= 0.5) & ((spare > 0).mean(axis=0) >= 0.25)
    return [term for term, use in zip(terms, usable[1:], strict=True) if use]


def _named(terms: tuple[Term, ...]) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(name for node in term for name in columns_in(node)) for term in terms if term)


def _sum(terms: Sequence[tuple[str, ...]]) -> str:
    """With * where the terms are a full crossing."""
    names = list(dict.fromkeys(name for term in terms for name in term))
    if names and len(set(map(frozenset, terms))) == 2 ** len(names) - 1:
        return " * ".join(map(quoted, names))
    return " + ".join(":".join(map(quoted, term)) for term in terms) or "1"
