"""Which columns are the experiment's design, which of them are factors, and which interact."""

import itertools
from collections.abc import Collection, Sequence

import numpy as np

from psycore.models.common.people import People
from psycore.tables import columns
from psycore.tables.grouping import Groupings
from psycore.tables.hints import hinted
from psycore.tables.partition import LIKELY, Partition
from psycore.tables.roles import FEW, Roles

Names = tuple[str, ...]  # a term, as the columns that it multiplies

MOST_CROSSED = 3  # with more predictors, a full crossing has more terms than anyone can read
MOST_CODES = 6  # 1, 2, 3, … beyond this are likelier to be days or positions
MOST_UNNAMED = 4  # levels of a number that is not known to be a quantity
BEND = 0.05  # the share of the levels' differences that a steady rise or fall may miss
NO_DESIGN = ("outcome", "response", "rating", "count", "trials", "bookkeeping", "item", "source", "participant")


def guess_predictors(roles: Roles, people: People, but: Collection[str]) -> list[str]:
    """What the experimenter varied. The outcome plays no part, since picking by the result would bias the tests."""
    table = people.table
    free = [
        name
        for name in roles.predictors([*but, people.participant, *people.items])
        if table.data[name].count() > len(table.data) / 2
    ]
    design = [name for name in free if not any(hinted(name, role) for role in NO_DESIGN)]
    levelled = [name for name in design if roles.columns[name].distinct <= FEW and table[name].count > 1]
    named = [name for name in design if _named(name) and (name in levelled or roles.columns[name].numeric)]
    named.sort(key=lambda name: (not hinted(name, "condition"), name not in levelled, _is_index(table, name)))
    balanced = [name for name in levelled if table[name].even and name not in named]
    balanced.sort(key=_incidental)
    if named:  # unnamed ones join them only in a table that has little else
        balanced = [name for name in balanced if len(levelled) <= MOST_CROSSED and not _incidental(name)]
    chosen: list[str] = []
    for name in [*named, *balanced]:
        if len(chosen) < (MOST_CROSSED if name in named else 2) and _adds_to(table, chosen, name):
            chosen.append(name)
    files = [name for name in free if hinted(name, "source") and roles.columns[name].distinct <= MOST_UNNAMED]
    return chosen or [*levelled, *(name for name in design if roles.columns[name].numeric), *files][:1]


def _named(name: str) -> bool:
    return hinted(name, "condition") or hinted(name, "stimulus")


def _incidental(name: str) -> bool:
    return any(hinted(name, role) for role in ("occasion", "trait", "cohort"))


def _is_index(table: Groupings, name: str) -> bool:
    """Where a stimulus is saved both as its value and as its level's number, the value is wanted."""
    return _is_code(table, name) or "level" in name.lower()


def _adds_to(table: Groupings, chosen: list[str], name: str) -> bool:
    """Whether it is crossed with the others, and is no second form of one, as a duration's logarithm is."""
    graded = [
        each for each in [*chosen, name] if columns.is_number(table.data[each]) and table[each].count > MOST_UNNAMED
    ]
    if name in graded:
        return len(graded) == 1 and not table.crossing(chosen).determines(table[name])
    levelled = [other for other in chosen if other not in graded]
    return not levelled or table.crossing([*levelled, name]).count == table.crossing(levelled).count * table[name].count


def is_factor(people: People, name: str) -> bool:
    """Whether a number should have a mean for each value. A line through codes can hide any effect."""
    table = people.table
    if not columns.is_number(table.data[name]) or not 2 <= (count := table.data[name].nunique()) <= FEW:
        return False
    if count == 2 or (_is_code(table, name) and (count <= MOST_CODES or hinted(name, "condition"))):
        return table[name].repeats
    quantity = hinted(name, "stimulus") or bool((_values(table, name) % 1).any())
    return table[name].repeats and ((count <= MOST_UNNAMED and not quantity) or _bends(people, name))


def looks_coded(people: People, name: str) -> bool:
    """Codes 1, 2, 3 under a name that is no quantity's. Only these are made factors in a typed formula."""
    table = people.table
    few = columns.is_number(table.data[name]) and 3 <= table.data[name].nunique() <= MOST_CODES
    return few and _is_code(table, name) and table[name].repeats and not hinted(name, "stimulus")


def is_switch(people: People, name: str) -> bool:
    """The codes 0 and 1, or 1 and 2. A slope is the same model, but "for each increase of 1" says it badly."""
    return _is_code(people.table, name) and len(_values(people.table, name)) == 2


def _values(table: Groupings, name: str) -> np.ndarray:
    return np.sort(table.data[name].dropna().unique().astype(float))


def _is_code(table: Groupings, name: str) -> bool:
    if not columns.is_number(table.data[name]):
        return False
    values = _values(table, name)
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _bends(people: People, name: str) -> bool:
    """Whether the means clearly rise and fall, so that no line and no S-shape describes them.

    Each item of which it is a property counts once; or else each person, once for each level.
    """
    table, levels = people.table, people.table[name]
    groups = sorted(map(table.crossing, people.groups), key=lambda group: not group.determines(levels))
    person = groups[0] if groups else Partition("", np.arange(len(levels.codes)))
    cells = person * levels
    level = levels.of_groups(cells)
    means = cells.means(table.scores)
    if not person.determines(levels):
        means = person.of_groups(cells).without(means)
    x = np.nan_to_num(table.data[name].to_numpy(float, na_value=np.nan))[cells.first_rows]
    order, own = np.argsort(level.means(x)), level.means(means)
    if not level.clusters(means - np.polynomial.Polynomial.fit(x, means, 1)(x)):
        return False
    from scipy.optimize import isotonic_regression

    def missed(rising: bool) -> np.ndarray:
        course = isotonic_regression(own[order], weights=level.sizes[order], increasing=rising).x
        return means - course[np.argsort(order)][level.codes]

    least = min(missed(True), missed(False), key=np.var)
    return level.clusters(least, LIKELY) and level.means(least).var() > BEND * own.var()


def usual_interactions(table: Groupings, predictors: Sequence[str], factors: Collection[str]) -> list[Names]:
    """Factors interact with each other and with one number, as in an ANOVA, unless one lies within another."""
    if len(predictors) > MOST_CROSSED:
        return []

    def crossed(term: Names) -> bool:
        pairs = itertools.permutations(term, 2)
        return not any(a in factors and table[a].determines(table[b]) for a, b in pairs)

    terms = [term for size in (2, 3) for term in itertools.combinations(predictors, size)]
    return [term for term in terms if sum(name not in factors for name in term) <= 1 and crossed(term)]
