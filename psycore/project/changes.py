"""What a document keeps of its data, and how much that can tell about data that have changed since."""

from typing import NamedTuple

import pandas as pd
from msgspec import field

from psycore.core.choices import Choices
from psycore.present import words
from psycore.project.value import digest_of
from psycore.tables import columns
from psycore.tables.fingerprint import Fingerprint, fingerprint
from psycore.tables.roles import Roles

# A mark is long enough to notice a change, and too short to give a label or a participant's data away.
MARK = 4  # hexadecimal digits
FEWEST_ROWS = 10  # the values of fewer could be guessed from their mark, so they get none
MOST_PEOPLE = 500
MOST_NAMED = 12


class Person(NamedTuple):
    label: str  # its mark
    rows: int
    values: str  # their mark


class Marks(Choices, frozen=True, kw_only=True):
    """Marks by which to say whose rows have changed. They prove nothing."""

    column: str
    each: tuple[Person, ...]


class Data(Fingerprint, frozen=True, kw_only=True):
    """The source columns that the fit rests on, and the same for each joined table."""

    tables: dict[str, Fingerprint] = field(default_factory=dict)
    people: Marks | None = None


def people_of(frame: pd.DataFrame) -> Marks | None:
    column = Roles(frame).participant
    if not column or frame[column].nunique() > MOST_PEOPLE:
        return None
    return Marks(column=column, each=tuple(sorted(_marked(frame, column).values())))


def what_changed(stated: Data, frame: pd.DataFrame, found: Fingerprint) -> list[str]:
    """Sentences on how `frame`, with the fingerprint `found`, departs from the stated data. None if it does not."""
    if not (plainly := stated.differences(found)):
        return []
    people = stated.people
    if people and people.column in frame and frame[people.column].nunique() <= 2 * MOST_PEOPLE:
        return plainly + _whose(stated, people, frame)
    if 0 < stated.rows < len(frame):  # rows are most often added at the end
        return plainly + _of_part(stated, frame.head(stated.rows), f"the first {stated.rows:,} rows")
    return plainly


def _whose(stated: Data, people: Marks, frame: pd.DataFrame) -> list[str]:
    now, column = _marked(frame, people.column), people.column
    before = {person.label: person for person in people.each}
    differing = {name: person for name, person in now.items() if person not in people.each}
    new = [name for name, person in differing.items() if person.label not in before]
    resized = [
        f"{name} ({person.rows:,} for {before[person.label].rows:,})"
        for name, person in differing.items()
        if name not in new and person.rows != before[person.label].rows
    ]
    edited = [
        name for name, person in differing.items() if name not in new and person.rows == before[person.label].rows
    ]
    gone = len(before.keys() - {person.label for person in now.values()})
    kinds = {"New": new, "With another number of rows": resized, "With as many rows, but other values": edited}
    said = [f"{kind}: {column} {words.listing(names, MOST_NAMED)}." for kind, names in kinds.items() if names]
    said += [f"Missing: {gone:,} of the {len(people.each):,} earlier values of {column}."] if gone else []
    if new and not resized and not gone:
        said += _of_part(stated, frame[columns.positions(frame[column], new) < 0], "the rows that are not new")
    elif unchanged := sum(bool(person.values) for person in now.values() if person in people.each):
        said.append(f"The rows of the other {unchanged:,} are as they were.")
    return said


def _of_part(stated: Data, part: pd.DataFrame, which: str) -> list[str]:
    if len(part) != stated.rows:
        return []
    found = fingerprint(part)
    changed = [name for name in found.columns if stated.columns.get(name) != found.columns[name]]
    if found.sha256 == stated.sha256:
        return [f"Taken alone, {which} are exactly the earlier data."]
    if not changed or len(changed) == len(found.columns):
        return []
    return [f"Taken alone, {which} differ from the earlier data in {words.listing(map(repr, changed), MOST_NAMED)}."]


def _marked(frame: pd.DataFrame, column: str) -> dict[str, Person]:
    marked = {}
    for level, rows in frame.groupby(column, observed=True):
        name = words.label(level)
        values = fingerprint(rows).sha256[:MARK] if len(rows) >= FEWEST_ROWS else ""
        marked[name] = Person(digest_of(name.encode())[:MARK], len(rows), values)
    return marked
