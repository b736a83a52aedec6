"""What was sampled beside the participants: words or pictures, or the classes that the participants came in."""

import numpy as np
import pandas as pd

from psycore.numerics.arrays import Array
from psycore.tables.grouping import MANY_LABELS, Groupings
from psycore.tables.hints import hinted
from psycore.tables.partition import CLEAR, LIKELY, Partition

FEWEST_ITEMS = 6
FEWEST_NUMBERED_ITEMS = 8  # whole numbers up to 7 are mostly levels or ratings
FEWEST_NAMED_ITEMS = 4  # two faces or two schools in each of two conditions
MOST_GROUPINGS = 3
LIST_MARKS = 3  # items whose conditions tell the lists of a Latin square apart
NO_SAMPLE = ("bookkeeping", "occasion", "trait", "outcome", "rating", "response", "participant")
NOT_ITEMS = (*NO_SAMPLE, "condition", "cohort")


def find_items(table: Groupings, people: Partition | None) -> list[str]:
    free = [column for column in table.labelled if column.name not in table.design and column.repeats]
    repeated = people if people and people.repeats else None
    rest = repeated.without(table.residuals) if repeated else table.residuals
    likely = [
        column
        for column in free
        if not table.restates_the_outcome(column)
        and (
            _holds_people(table, column, people)
            if people and people.determines(column)
            else _may_be_items(table, column, repeated, rest)
        )
    ]
    found: list[Partition] = []
    for column in sorted(likely, key=lambda column: (not column.named("item"), -column.count)):
        if not _is_a_version(table, column, likely) and all(_adds_to(table, column, other, rest) for other in found):
            found.append(column)
    # The test of a predictor rests on the groupings that hold it, so those are the last to be left out.
    kept = sorted(found, key=lambda column: not table.holds_a_predictor(column))[:MOST_GROUPINGS]
    return [column.name for column in found if column in kept]


def _is_a_version(table: Groupings, column: Partition, others: list[Partition]) -> bool:
    """A label for each item in each condition. The item, with its slopes, says that and more."""
    cells = table.crossing([name for name in table.design if column.determines(table[name])])
    coarser = [other for other in others if other.count < column.count and column.determines(other)]
    return any((other * cells).count == column.count for other in coarser)


def _adds_to(table: Groupings, column: Partition, other: Partition, rest: Array) -> bool:
    """A second name for the items adds nothing, nor does their length. The face in several pictures does."""
    coarse, fine = sorted([column, other], key=lambda each: each.count)
    if not fine.determines(coarse):
        return True
    if coarse.count > fine.count / 2 or (coarse.numeric and not coarse.named("item", "material", "cluster")):
        return False
    return table.holds_a_predictor(coarse) or coarse.of_groups(fine).clusters(fine.means(rest))


def _may_be_items(table: Groupings, column: Partition, people: Partition | None, rest: Array) -> bool:
    named, nested = hinted(column.name, "item"), table.holds_a_predictor(column)
    if column.count < _fewest(column, nested):
        return False
    # Nobody has a dozen conditions called cat, dog, …, whatever the column is called.
    word_list = not column.numeric and column.count >= MANY_LABELS and column.even and not column.named("occasion")
    word_list &= column.stem == "?" or not column.named("bookkeeping")
    if table.names_cells(column, [] if named or column.named("material") else table.labelled):
        return False
    if not people and nested and _are_sittings(column, rest):
        return True
    if column.named(*NOT_ITEMS) and not (named or word_list):
        return False
    if people and column.determines(people):
        return nested and named  # else a file or a session of one participant
    if word_list or (named and not (column.numeric and column.named(*NOT_ITEMS))):
        return True
    if column.numeric and (column.named("stimulus") or not column.numbered or column.is_smooth(rest)):
        return False
    if people and _is_counterbalanced(table, column, people):
        return True
    if people and _counts_trials(column, people):  # or items in a fixed order, if they differ one by one
        return column.clusters(_rough(column, rest), LIKELY if nested else CLEAR)
    # Where a predictor is a property of the items, a pretest of their variance would cost false positives.
    return nested or (column.assigned and (column.clusters(rest) or table.changes_an_effect(column, rest)))


def _are_sittings(column: Partition, rest: Array) -> bool:
    """One observer's blocks, or people who are known only by a date. Whatever their name, a test rests on them."""
    measured = column.named("stimulus", "outcome", "rating")
    planned = column.together or (not measured and (column.balanced or column.clusters(rest)))
    return planned and not column.is_smooth(rest)


def _fewest(column: Partition, nested: bool) -> int:
    if nested and column.named("item", "material", "cluster"):
        return FEWEST_NAMED_ITEMS
    return FEWEST_NUMBERED_ITEMS if column.numeric and not column.named("item", "material") else FEWEST_ITEMS


def _holds_people(table: Groupings, column: Partition, people: Partition) -> bool:
    """Classes, labs or pairs: they were assigned to conditions whole, or their members resemble each other."""
    members, named, nested = column.of_groups(people), column.named("cluster"), table.holds_a_predictor(column)
    if column.count < (FEWEST_NAMED_ITEMS if named and nested else FEWEST_ITEMS) or not members.repeats:
        return False
    if column.named(*NO_SAMPLE) or table.names_cells(column, [] if named else table.labelled):
        return False
    if named:
        return True
    if members.count > people.count / 2 or (column.numeric and not column.numbered):
        return False
    if column.is_smooth(table.residuals) or (column.named("condition") and not column.named("cohort")):
        return False
    return nested or members.clusters(people.means(table.residuals)) or _share_effects(table, column, people)


def _share_effects(table: Groupings, column: Partition, people: Partition) -> bool:
    """Whether the members of a group are alike in how their own conditions differ."""
    rest = people.without(table.residuals)
    for levels in (table.binned(name) for name in table.design if not people.determines(table[name])):
        cells = people * levels
        shared = (column * levels).of_groups(cells)
        if shared.repeats and shared.clusters(cells.means(rest)):
            return True
    return False


def _is_counterbalanced(table: Groupings, column: Partition, people: Partition) -> bool:
    """As in a Latin square: people fall into a few lists, each of which gives every label one condition."""
    factors = [name for name in table.design if table[name].count <= MANY_LABELS]
    cells = table.crossing([name for name in factors if not people.determines(table[name])])
    if column.determines(cells) or not (people * column).determines(cells):
        return False
    given = np.full((people.count, LIST_MARKS), -1)
    marks = column.codes < LIST_MARKS
    given[people.codes[marks], column.codes[marks]] = cells.codes[marks]
    known = given.min(axis=1) >= 0
    lists = np.unique(given, axis=0, return_inverse=True)[1]
    rows = pd.DataFrame({"list": lists[people.codes], "label": column.codes, "cell": cells.codes})[known[people.codes]]
    shared = 0 < rows["list"].nunique() <= known.sum() / 2
    return shared and not rows.drop_duplicates().duplicated(["list", "label"]).any()


def _counts_trials(column: Partition, people: Partition) -> bool:
    """Trial and block numbers come in the same order for everybody."""
    order = np.argsort(people.codes, kind="stable")
    steps = np.diff(column.codes[order])[np.diff(people.codes[order]) == 0]
    return column.numeric and len(steps) > 0 and np.mean(steps < 0) < 0.1


def _rough(column: Partition, values: Array) -> Array:
    """Less what practice and fatigue could explain: a smooth course over a counter."""
    place = np.log1p(np.arange(column.count))
    course = np.polynomial.Polynomial.fit(place, column.means(values), 3, w=np.sqrt(column.sizes))
    return values - course(place)[column.codes]
