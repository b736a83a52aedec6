"""Whether one label, such as participant 1, may stand for several people."""

import numpy as np
from scipy.special import fdtr

from psycore.core.advice import Answer, Question
from psycore.present import words
from psycore.tables.grouping import Groupings
from psycore.tables.hints import hinted
from psycore.tables.partition import Partition

USUAL_CORRELATION = 0.7  # of a person's true means in two conditions. It is seldom lower
UNLIKELY = 0.05


def doubtful_columns(table: Groupings, participant: str) -> list[str]:
    """The columns within which the participants may have been numbered afresh."""
    people, found = table[participant], []
    others = [column for column in table.labelled if column.name != participant]
    for column in sorted(others, key=lambda each: (not _is_cohort(each), not each.named("source"), each.count)):
        if _may_split(table, people, column):
            found.append(column.name)
            people = people * column
    return found


def same_person_question(table: Groupings, participant: str, within: list[str]) -> Question:
    people, column = table[participant], table[within[0]]
    first_rows = (people * column).first_rows
    person = int(np.argmax(np.bincount(people.codes[first_rows]) > 1))
    places = column.codes[first_rows[people.codes[first_rows] == person]][:2]
    who = f"participant {words.label(people.labels[person])}"
    here, there = (_place(column, place) for place in places)
    answers = [
        Answer(f"No, each {words.listing(within[:count])} has its own people", {"numbered_within": within[:count]})
        for count in range(len(within), 0, -1)
    ]
    same = Answer("Yes, the same person", {"numbered_within": []})
    return Question("numbered_within", f"Is {who} of {here} the same person as {who} of {there}?", (*answers, same))


def _place(column: Partition, code: int) -> str:
    label = words.label(column.labels[code])
    return label if column.named("source") or column.name.lower() in label.lower() else f"{column.name} {label}"


def _is_cohort(column: Partition) -> bool:
    return column.named("cohort") or any(hinted(str(label), "cohort") for label in column.labels[:5])


def _may_split(table: Groupings, people: Partition, column: Partition) -> bool:
    suspect = _is_cohort(column) or column.named("trait") or column.named("source")
    in_stretches = column.together and column.count <= len(column.codes) / 3
    if not (suspect or in_stretches) or people.determines(column) or table.data[column.name].hasnans:
        return False
    cells = people * column
    if people.runs < len(people.codes) / 4 and cells.runs > 2 * cells.count:
        return False  # it changes back and forth within one sitting
    if _is_cohort(column) and not people.together:
        return True
    alike, unlike = _resemblance(table, people, column, cells)
    if column.named("source"):
        return _files_may_split(table, people, column, alike)
    if _is_cohort(column) or (column.named("trait") and not people.together):
        return not alike
    numbered = table[people.name].stem != "?"
    return numbered and not column.named("occasion") and not alike and (unlike or _ends_differ(people, column, cells))


def _files_may_split(table: Groupings, people: Partition, files: Partition, alike: bool) -> bool:
    if table[people.name].stem == "?":
        return False  # nobody gets another's name or random code by accident
    if not files.determines(people):
        return True
    with_sessions = any(
        other.named("occasion") and files.determines(other) and (people * other).count == files.count
        for other in table.labelled
    )
    return not with_sessions and not alike


def _resemblance(table: Groupings, people: Partition, column: Partition, cells: Partition) -> tuple[bool, bool]:
    """Whether one label's means are clearly alike from level to level, and whether clearly less so than a person's."""
    values = table.residuals
    if not column.determines(people):
        values = column.without(values)
    means = cells.means(values)
    owners = people.of_groups(cells)
    if not cells.repeats or not cells.clusters(values):
        return owners.clusters(means), False
    # With m means a label that correlate at ρ, the ratio is F × (1 + m ρ / (1 − ρ)). Noise in the means lowers ρ.
    correlation = USUAL_CORRELATION * (1 - 1 / cells.f_ratio(values))
    expected = 1 + cells.count / people.count * correlation / (1 - correlation)
    p = fdtr(people.count - 1, cells.count - people.count, owners.f_ratio(means) / expected)
    return owners.clusters(means), bool(p < UNLIKELY) and not owners.clusters(means, 2 * UNLIKELY)


def _ends_differ(people: Partition, column: Partition, cells: Partition) -> bool:
    """As with 1 to 12 and 1 to 15. People who drop out are seldom just the last ones."""
    level, person = column.codes[cells.first_rows], people.codes[cells.first_rows]
    sizes, last = np.bincount(level), np.zeros(column.count, int)
    np.maximum.at(last, level, person)
    return bool((last + 1 == sizes).all() and np.ptp(sizes) >= 2)
