"""The random terms that keep false positives down."""

import math
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from psycore.core.choices import Levels
from psycore.formula.design import Design
from psycore.formula.parser import Name, quoted
from psycore.formula.terms import Term
from psycore.formula.variables import Variables
from psycore.mixed.problem import MOST_DENSE, MOST_NUMBERS, MOST_SLOPES
from psycore.models.common.people import People
from psycore.models.common.predictors import Names
from psycore.numerics.whiten import whiten
from psycore.tables.grouping import Groupings

MOST_CORRELATED = 12  # random effects of one grouping factor
MANY_GROUPS = 200
MOST_CROSSED_EFFECTS = 0.8 * MOST_DENSE  # outside the largest grouping factor, leaving room for the rest
ROOM = 0.5  # the share of the engine's arrays that may go to variances for each group
GROUPS_LOOKED_AT = 60
UNEQUAL = 1.1  # largest over smallest group. Up to this, a pooled variance gives nearly Welch's test
FEWEST_FOR_A_VARIANCE = 3
MOST_VARIANCES = 6


def identifiable_slopes(frame: pd.DataFrame, terms: Sequence[Term], group: Names, levels: Levels) -> list[Term]:
    """The terms that vary within most groups beyond the lower ones, and still leave rows to estimate the error from."""
    groups = Groupings(frame).crossing(group)
    # Groups are taken in the order of their labels, so that the order of the rows changes nothing.
    labels = frame[list(group)].iloc[groups.first_rows].reset_index(drop=True).astype(str)
    ordered = labels.sort_values(list(group)).index.to_numpy()
    chosen = ordered[np.unique(np.linspace(0, groups.count - 1, GROUPS_LOOKED_AT).astype(int))]
    looked_at = np.isin(groups.codes, chosen)
    design = Design([(), *terms], Variables(frame, levels))
    values = {variable: design.source.fitted[variable][looked_at] for variable in design.variables}
    matrix, codes, tolerance = design.rows(values, int(looked_at.sum())), groups.codes[looked_at], design.tolerance()
    starts = [span.start for span in design.spans]
    gains = np.array(
        [np.add.reduceat(whiten(matrix[codes == code], tolerance).kept, starts, dtype=int) for code in chosen]
    )
    spare = groups.sizes[chosen][:, None] - gains.cumsum(axis=1)
    usable = ((gains > 0).mean(axis=0) >= 0.5) & ((spare > 0).mean(axis=0) >= 0.25)
    return [term for term, use in zip(terms, usable[1:], strict=False) if use]


def possible_slopes(frame: pd.DataFrame, terms: Sequence[Names], group: Names, levels: Levels) -> list[Names]:
    found = identifiable_slopes(frame, [tuple(map(Name, term)) for term in terms], group, levels)
    return [term for term in terms if tuple(map(Name, term)) in found]


def affordable(
    table: Groupings, slopes: dict[Names, list[Names]], factors: Collection[str]
) -> dict[Names, list[Names]]:
    """With thousands of both people and items, the smaller grouping loses slopes, the highest terms first."""
    slopes = dict(slopes)

    def effects(group: Names) -> int:
        return table.crossing(group).count * (1 + sum(_width(table, term, factors) for term in slopes[group]))

    for group in sorted(slopes, key=lambda group: table.crossing(group).count)[:-1]:
        while slopes[group] and effects(group) > MOST_CROSSED_EFFECTS:
            slopes[group] = slopes[group][:-1]
    return slopes


def _width(table: Groupings, term: Names, factors: Collection[str]) -> int:
    return math.prod(table[name].count - 1 for name in term if name in factors)


def unequal_groups(people: People, between: list[str]) -> list[str]:
    """Of the between-participants factors, those whose groups each need a variance of their own."""
    table = people.table
    rows = table.crossing(people.columns).first_rows if people.repeated else slice(None)
    for names in [between, *([name] for name in between)] if between else []:
        sizes = np.bincount(table.crossing(names).codes[rows])
        complete = len(sizes) == math.prod(table[name].count for name in names)
        estimable = complete and len(sizes) <= MOST_VARIANCES and sizes.min() >= FEWEST_FOR_A_VARIANCE
        # Equal sizes protect a comparison of two groups, but not an F test of three.
        if estimable and (sizes.max() > UNEQUAL * sizes.min() or any(table[name].count > 2 for name in names)):
            return names
    return []


def random_terms(
    table: Groupings, group: Names, slopes: Sequence[Names], factors: Collection[str], by: Sequence[str] = ()
) -> list[str]:
    """`by`: the factors for each of whose levels the variances are estimated anew."""
    kept, cells = _split(table, group, slopes, factors, by)
    return [bar(kept, group, by), *(bar([], (*group, *term), by) for term in cells)]


def can_afford_variances(
    table: Groupings, group: Names, slopes: Sequence[Names], factors: Collection[str], by: Sequence[str]
) -> bool:
    """Whether the engine has room for every random effect once more for each level of `by`."""
    kept, cells = _split(table, group, slopes, factors, by)
    copies = table.crossing(by).count
    width = copies * (1 + sum(_width(table, term, factors) for term in kept))
    blocks = [(width, table.crossing(group).count), *((copies, table.crossing((*group, *c)).count) for c in cells)]
    *others, (largest, _) = sorted(blocks, key=math.prod)
    rest = sum(map(math.prod, others))
    return width <= MOST_SLOPES and rest <= MOST_CROSSED_EFFECTS and (largest * rest) ** 2 <= ROOM * MOST_NUMBERS


def _split(
    table: Groupings, group: Names, slopes: Sequence[Names], factors: Collection[str], by: Sequence[str]
) -> tuple[list[Names], list[Names]]:
    """The slopes that stay, and those of factors that are too many to correlate and become an intercept a level."""
    count = table.crossing(group).count
    # With many groups the correlations are well determined, and further groupings would be too slow.
    most = MOST_SLOPES if count > MANY_GROUPS else min(MOST_CORRELATED, count - 1)
    most = max(most // table.crossing(by).count, 2)
    kept: list[Names] = []
    cells: list[Names] = []
    width = 1
    for term in slopes:
        size = _width(table, term, factors)
        split = any(set(cell) <= set(term) for cell in cells)
        if (width + size > most or split) and set(term) <= set(factors):
            cells.append(term)
        else:
            kept.append(term)
            width += size
    return kept, cells


def bar(slopes: Sequence[Names], group: Names, by: Sequence[str] = ()) -> str:
    if not by:
        return f"({written_sum(slopes)} | {_product(group)})"
    terms = " + ".join(_product((*by, *term)) for term in [(), *slopes])
    return f"(0 + {terms} {'|' if slopes else '||'} {_product(group)})"


def row_effect(table: Groupings, known: Names) -> str | None:
    """A random intercept for each row, named by the `known` columns and as few others as tell the rows apart."""
    cells = table.crossing(known)
    if cells.count == len(table.data):
        return bar([], known)
    for column in table.labelled:
        enough = column.count * cells.count >= len(table.data) and not table.data[column.name].hasnans
        if enough and (cells * column).count == len(table.data):
            return bar([], (*known, column.name))
    return None


def written_sum(terms: Sequence[Names]) -> str:
    """With * where the terms are a full crossing."""
    names = list(dict.fromkeys(name for term in terms for name in term))
    if names and len(set(map(frozenset, terms))) == 2 ** len(names) - 1:
        return " * ".join(map(quoted, names))
    return " + ".join(map(_product, terms)) or "1"


def _product(names: Sequence[str]) -> str:
    return ":".join(map(quoted, names))
