"""What the steps did, as the prose of a methods section. Each percentage is of the count that opens its sentence."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from psycore.core.choices import Label
from psycore.present import words
from psycore.present.labels import NO_LABELS, Labels
from psycore.tables.expressions.wording import MOST_VALUES
from psycore.tables.steps.account import Entry, Loss
from psycore.tables.steps.base import Cause, Step, column_list
from psycore.tables.steps.rows import ExcludeByRule, RowStep

IRREGULAR = {"take": "took", "spread": "spread"}


def sentence(entries: Sequence[Entry], labels: Labels = NO_LABELS) -> str:
    """The exclusions, with any reshaping that the counts depend on."""
    if not any(entry.losses or isinstance(entry.step, RowStep) for entry in entries):
        return " ".join(["No rows were excluded.", *(entry.remark for entry in entries if entry.remark)])
    return " ".join(_told(entries, labels, every_step=False))


def paragraph(entries: Sequence[Entry], labels: Labels = NO_LABELS) -> str:
    """Every step, in order. Empty if there are none."""
    return " ".join(_told(entries, labels, every_step=True))


def _told(entries: Sequence[Entry], labels: Labels, every_step: bool) -> Iterator[str]:
    starts = [0, *(place + 1 for place, entry in enumerate(entries) if entry.step.reshapes)]
    for start, end in pairwise([*starts, len(entries)]):
        yield from _stretch(entries[start:end], labels, every_step)


def _stretch(entries: Sequence[Entry], labels: Labels, every_step: bool) -> Iterator[str]:
    """Steps over which a row keeps its meaning. Only the last may reshape."""
    removers = [entry for entry in entries if entry.losses]
    for changes_rows, alike in groupby(entries, key=lambda entry: entry.step.changes_rows):
        run = list(alike)
        if not changes_rows:
            if every_step:
                yield _deeds(run, labels)
            yield from (entry.remark for entry in run if entry.remark)
            continue
        for entry in run:
            if entry.losses:
                yield _exclusion(entry, labels, first=entry is removers[0])
            if isinstance(entry.step, ExcludeByRule) and entry.powerless:
                yield _powerless(entry, entry.step, labels)
            elif isinstance(entry.step, RowStep) and "rule" not in entry.losses:
                yield f"There were no {_unit(entry, labels)}s {entry.step.why(labels)}."
            if entry.spared:
                yield entry.undecided(labels)
            if removers and entry is removers[-1]:
                left = _size(entry.rows_before - entry.rows_removed, entry, len(entry.participants_removed))
                yield f"This left {left}."
            if entry.step.reshapes:
                yield f"We {_past(entry.step.describe(labels))}, which gave {words.count(entry.rows_after, 'row')}."


def _exclusion(entry: Entry, labels: Labels, first: bool) -> str:
    start = _size(entry.rows_before, entry) if first else f"the remaining {words.count(entry.rows_before, 'row')}"
    clauses = [_clause(entry, cause, loss, labels) for cause, loss in entry.losses.items()]
    named = {label for loss in entry.losses.values() for label in loss.whose} if _of_people(entry) else set()
    emptied = [person for person in entry.participants_removed if person not in named]
    also = ""
    if emptied and entry.participant:
        who = _names(entry.participant, emptied, labels)
        also = f" No row remained of {words.count(len(emptied), 'participant')} ({who})."
    return f"Of {start}, we excluded {words.listing(clauses)}.{also}"


def _clause(entry: Entry, cause: Cause, loss: Loss, labels: Labels) -> str:
    """Such as: 2 participants whose mean of correct was below 0.7 (03 and 07; 80 rows, 16.7%)."""
    step, rows = entry.step, words.count(loss.rows, "row")
    reason = step.reason.strip().rstrip(".") if isinstance(step, RowStep) and cause == "rule" else ""
    if loss.whose:
        subject = words.count(len(loss.whose), _unit(entry, labels))
        who = _names(step.removes_whole, loss.whose, labels)
        details = [f"{who}: {reason}" if reason else who, f"{rows}, {entry.share(loss.rows)}"]
    else:
        subject, details = rows, [reason, entry.share(loss.rows)]
    return " ".join(filter(None, [subject, _why(step, cause, loss, labels), f"({'; '.join(filter(None, details))})"]))


def _why(step: Step, cause: Cause, loss: Loss, labels: Labels) -> str:
    if isinstance(step, RowStep) and cause == "rule":
        return step.why(labels)
    if isinstance(step, ExcludeByRule) and cause == "gap":
        return f"with no value of {labels.column(step.column)}{step.subset(labels)}"
    return f"with no value of {column_list(loss.lacking, labels, 'or')}" if loss.lacking else "that could not be judged"


def _powerless(entry: Entry, rule: ExcludeByRule, labels: Labels) -> str:
    late = any(notice.code == "misplaced" for notice in entry.notices)
    rows = "every row that was left" if late else "every row"
    if rule.where:
        rows += " among those"
    return (
        f"The rule to exclude {_unit(entry, labels)}s {rule.why(labels)} could not exclude anyone by that bound, "
        f"because {labels.column(rule.column)} had the same value in {rows}."
    )


def _of_people(entry: Entry) -> bool:
    return entry.step.removes_whole == entry.participant


def _unit(entry: Entry, labels: Labels) -> str:
    """What a step removes whole."""
    return "participant" if _of_people(entry) else labels.column(entry.step.removes_whole) or "row"


def _size(rows: int, entry: Entry, people_gone: int = 0) -> str:
    people = entry.participants_before - people_gone
    return words.count(rows, "row") + (f" from {words.count(people, 'participant')}" if people else "")


def _names(column: str, values: list[Label], labels: Labels) -> str:
    return words.listing((labels.level(column, value) for value in values), MOST_VALUES)


def _deeds(entries: list[Entry], labels: Labels) -> str:
    *first, last = (_past(entry.step.describe(labels)) for entry in entries)
    return f"We {'; '.join(first)}; and {last}." if first else f"We {last}."


def _past(order: str) -> str:
    """Centre rt becomes centred rt."""
    verb, _, rest = order.partition(" ")
    return f"{IRREGULAR.get(verb.lower()) or verb.lower().removesuffix('e') + 'ed'} {rest}"
