"""The random terms that keep false positives down."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc, fdtri

from psycore.core.choices import Levels
from psycore.core.results import ALPHA
from psycore.formula.design import Design
from psycore.formula.parser import Name, quoted
from psycore.formula.terms import Term
from psycore.formula.variables import Variables
from psycore.mixed.problem import MOST_DENSE, MOST_NUMBERS, MOST_SLOPES
from psycore.models.common.predictors import Names
from psycore.models.regression.suggest.variances import is_spherical
from psycore.numerics.whiten import whiten
from psycore.tables.grouping import Groupings

MOST_CORRELATED = 12  # random effects of one grouping factor
MANY_GROUPS = 200
MOST_CROSSED_EFFECTS = 0.8 * MOST_DENSE  # outside the largest grouping factor, leaving room for the rest
ROOM = 0.5  # the share of the engine's arrays that may go to random effects
GROUPS_LOOKED_AT = 60
MOST_FALSE_POSITIVES = 0.065
FEW_EVENTS = 4  # a group and level. With fewer, a slope's correlations are guesses that cost up to half the power

Slopes = dict[Names, list[Names]]  # by grouping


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


@dataclass(frozen=True)
class RandomTerms:
    """Turns each grouping's slopes into terms of a formula that the engine has room for."""

    table: Groupings
    factors: Collection[str]
    events: float = math.inf  # of an outcome that counts them, such as errors

    def written(self, group: Names, slopes: Sequence[Names], by: Sequence[str] = ()) -> list[str]:
        """`by`: the factors for each of whose levels the variances are estimated anew."""
        kept, cells = self._split(group, slopes, by)
        return [bar(kept, group, by), *(bar([], (*group, *term), by) for term in cells)]

    def affordable(self, slopes: Slopes) -> Slopes:
        """With thousands of both people and items, slopes have to go: the smaller grouping's, the highest first."""
        slopes = dict(slopes)
        for group in sorted(slopes, key=lambda group: self.table.crossing(group).count):
            while slopes[group] and not self.have_room(slopes):
                slopes[group] = slopes[group][:-1]
        return slopes

    def have_room(self, slopes: Slopes, by: Sequence[str] = ()) -> bool:
        """By the engine's limits, as `Layout.cost` counts. `by` applies to the first grouping, the people."""
        blocks = []
        for place, (group, terms) in enumerate(slopes.items()):
            own = () if place else by
            (kept, cells), copies = self._split(group, terms, own), self.table.crossing(own).count
            blocks.append((copies * (1 + sum(map(self._width, kept))), self.table.crossing(group).count))
            blocks += [(copies, self.table.crossing((*group, *term)).count) for term in cells]
        *others, (width, count) = sorted(blocks, key=math.prod)
        dense = sum(map(math.prod, others))
        numbers = width * count * (dense + width) + (width * dense) ** 2
        return max(blocks)[0] <= MOST_SLOPES and dense <= MOST_CROSSED_EFFECTS and numbers <= ROOM * MOST_NUMBERS

    def _width(self, term: Names) -> int:
        return math.prod(self.table[name].count - 1 for name in term if name in self.factors)

    def _split(self, group: Names, slopes: Sequence[Names], by: Sequence[str]) -> tuple[list[Names], list[Names]]:
        """The slopes that stay, and those of factors that are too many to correlate and become an intercept a level."""
        count = self.table.crossing(group).count
        # With many groups the correlations are well determined, and further groupings would be too slow.
        most = MOST_SLOPES if count > MANY_GROUPS else min(MOST_CORRELATED, count - 1)
        most = max(most // self.table.crossing(by).count, 2)
        kept: list[Names] = []
        cells: list[Names] = []
        width = 1
        for term in slopes:
            size = self._width(term)
            if set(term) <= set(self.factors) and (
                width + size > most
                or any(set(cell) <= set(term) for cell in cells)
                or (_too_lenient(size, count) and is_spherical(self.table, group, term, self.factors))
                or (count <= MANY_GROUPS and self.events < FEW_EVENTS * self.table.crossing((*group, *term)).count)
            ):
                cells.append(term)
            else:
                kept.append(term)
                width += size
        return kept, cells


def _too_lenient(q: int, groups: int) -> bool:
    """With free correlations the test of q contrasts is Hotelling's T², which the F on (q, ν) df overrates."""
    df = groups - 1
    left = df - q + 1
    return q > 1 and (left < 1 or fdtrc(q, left, fdtri(q, df, 1 - ALPHA) * left / df) > MOST_FALSE_POSITIVES)


def bar(slopes: Sequence[Names], group: Names, by: Sequence[str] = ()) -> str:
    if not by:
        return f"({written_sum(slopes)} | {_product(group)})"
    terms = " + ".join(_product((*by, *term)) for term in [(), *slopes])
    return f"(0 + {terms} {'|' if slopes else '||'} {_product(group)})"


def trend(name: str, group: Names) -> str:
    return f"(0 + centre({quoted(name)}) | {_product(group)})"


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
