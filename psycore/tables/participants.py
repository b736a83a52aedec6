"""The column that names who answered, judged by the table's structure and by the outcome.

No one sign is enough. Names are often unfamiliar; rows may have been sorted; and a stimulus level or a response
clusters the outcome as strongly as a participant does.
"""

import re
from collections.abc import Sequence

from psycore.tables.grouping import Groupings
from psycore.tables.hints import hinted
from psycore.tables.partition import CLEAR, LIKELY, Partition

FEWEST_PEOPLE = 5  # fewer labels are likelier to be conditions, unless they look like participants' codes
FEWEST_CODED = 3
NOT_PEOPLE = ("item", "condition", "stimulus", "occasion", "counter", "trait", "outcome", "rating")
SELDOM_PEOPLE = ("bookkeeping", "cohort", "response")  # but there are study_id, patient and ResponseId


def find_participant(table: Groupings, but: Sequence[str] = ()) -> str | None:
    free = [column for column in table.labelled if column.name not in (*table.design, *but)]
    likely = [column for column in free if _may_be_people(table, column)]
    # A person that is missed costs far more than a needless variance, so where nobody is found, less is asked.
    likely = likely or [column for column in free if _may_be_people(table, column, lenient=True)]
    return max(likely, key=lambda column: _likeness(table, column)).name if likely else None


def _may_be_people(table: Groupings, column: Partition, lenient: bool = False) -> bool:
    named = column.named("participant")
    if named and not column.named(*NOT_PEOPLE, *SELDOM_PEOPLE):
        return True
    initials = all(re.fullmatch(r"[A-Z]{2,3}", str(label)) for label in column.labels[:FEWEST_PEOPLE])
    coded = column.numbered or column.stem != "?" or initials
    if column.count < (FEWEST_CODED if coded else FEWEST_PEOPLE) or not column.repeats:
        return False
    together = column.together or _together_in_cohorts(table, column)
    enough = column.count >= FEWEST_PEOPLE
    if hinted(column.name, "source") or (together and hinted(column.name, "sitting")):
        return enough
    if lenient and together and not coded and column.named("occasion"):  # the time at which each began
        return column.clusters(table.residuals) and not column.numeric
    if column.named(*NOT_PEOPLE) or table.names_cells(column) or column.is_smooth(table.residuals):
        return False
    if column.named(*SELDOM_PEOPLE):
        return enough and (together or named)
    plausible = enough and (column.assigned or not column.numeric) and not table.restates_the_outcome(column)
    if column.in_steps:  # 100, 200, 300 are mostly a stimulus
        together, plausible = False, plausible and column.in_stretches
    if together or not plausible:
        return together
    if lenient and column.balanced and coded and not column.numeric:
        return True
    level = LIKELY if lenient and column.balanced else CLEAR
    differ = column.clusters(table.residuals, level) or table.changes_an_effect(column, table.residuals, level)
    return differ or table.holds_a_predictor(column)


def _together_in_cohorts(table: Groupings, column: Partition) -> bool:
    """As with participants 1 to 4 of one experiment, and then 1 to 4 of the next."""
    cohorts = (other for other in table.labelled if other.named("cohort") and other.together)
    return column.in_stretches and any((column * other).together for other in cohorts)


def _likeness(table: Groupings, column: Partition) -> tuple[int, float, int]:
    """A name counts for most, then rows that lie together. People differ more than items, or than their classes."""
    signs = [
        (5, column.named("participant") or column.stem.lower() in ("s", "p")),
        (-3, column.named(*NOT_PEOPLE, *SELDOM_PEOPLE)),
        (-10, not column.repeats),
        (3, column.in_stretches),
        (1, column.together),
        (1, column.clusters(table.residuals)),
        (1, column.assigned),
        (1, column.count >= FEWEST_PEOPLE),
    ]
    return sum(weight for weight, present in signs if present), column.between(table.residuals), column.count
