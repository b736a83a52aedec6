"""The obvious cleaning after an upload, each part as one step. An offer is gone once its step is applied."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from psycore.core.errors import InputError
from psycore.present import words
from psycore.tables import columns
from psycore.tables.hints import hinted
from psycore.tables.read import Beside
from psycore.tables.reading.files import base_name
from psycore.tables.reading.sheet import ReadOptions
from psycore.tables.steps import AnyStep, Extract, Filter, Join

MOST_LABELS = 60  # of a column that says what kind of row each is
LOOP = re.compile(r"\.this(Trial)?N$")  # PsychoPy counts each loop's trials, and leaves a gap in all other rows
KIND_OF_ROW = re.compile(
    r"(?i)task|type|phase|part$|block|display|screen|sender|label|proc|running|stage|section|cond|name$|tag$|mode|session"
    r"|^sheet$|^element$"
)
PRACTICE = re.compile(
    r"(?i)(?<![a-z])(pra[ck](ti[cs]e|t|(?![a-z])|list|proc|trial|block)|training|warm.?up|[uü]e?bung)"
)
NO_TRIAL = re.compile(
    r"(?i)instru[ck]|welcome|consent|debrief|preload|fullscreen|browser.check|goodbye|thank|^intro|^fixation|^feedback$"
    r"|^(break|pause|iti|end)$"
)
WANTED = re.compile(r"(?i)valid|included?|keep|usable|use|good|ok|g[uü]e?ltig")
UNWANTED = re.compile(r"(?i)invalid|excluded?|outlier|reject(ed)?|bad|discard(ed)?|removed?|art[ie]fact|catch|filler")
MOST_MARKED = 0.4  # of the rows. A column that halves them is a condition, such as an argument's validity
YES = ("1", "true", "yes", "y")
NO = ("0", "false", "no", "n")
SEPARATORS = ("/", "_", "-", " ")


class Offer(NamedTuple):
    text: str
    action: str
    step: AnyStep


def find_offers(data: pd.DataFrame, beside: Sequence[Beside] = ()) -> list[Offer]:
    """For the table after the steps so far. `beside` are the other tables that were found among its files."""
    joins = (_joining(data, other) for other in beside)
    return [*find_unwanted(data), *_participant_from_file(data), *filter(None, joins)]


def find_unwanted(data: pd.DataFrame) -> list[Offer]:
    """Rows that are probably not meant to be analysed. A model's page asks about them too."""
    kinds = {name: labels for name in data.columns if KIND_OF_ROW.search(name) and (labels := _labels(data[name]))}
    return [
        *_dropping(
            data, _instructions(data, kinds), "look like instructions or other screens", "Drop instruction rows"
        ),
        *_dropping(data, _practice(data, kinds), "look like practice", "Drop practice"),
        *_dropping(data, _marked(data), "seem to be marked for exclusion", "Drop the marked rows"),
    ]


def _labels(column: pd.Series) -> list[str]:
    if columns.is_number(column) or len(found := column.dropna().unique()) > MOST_LABELS:
        return []
    return sorted(map(words.label, found))


def _dropping(data: pd.DataFrame, candidates: Iterator[Filter], what: str, action: str) -> Iterator[Offer]:
    """The first of the candidates that would remove some rows, but not all."""
    for step in candidates:
        read = data[step.reads()]
        if 0 < (count := len(data) - len(step.apply(read, {}))) < len(data):
            which = f"the column {step.column!r} is {'filled' if step.keep else 'empty'}"
            if step.test == "is":
                which = f"{step.column!r} is {words.listing(step.values, last='or')}"
            yield Offer(f"{count:,} of {len(data):,} rows {what}: those where {which}.", action, step)
            return


def _instructions(data: pd.DataFrame, kinds: dict[str, list[str]]) -> Iterator[Filter]:
    def without(column: str, reason: str = "not trials") -> Filter:
        return Filter(column=column, test="is missing", keep=False, reason=reason)

    if loops := sorted(filter(LOOP.search, data.columns)):
        outside = data[loops].isna().all(axis=1)
        marking = [name for name in [*loops, *data.columns] if data[name].isna().equals(outside)]
        # A response may be missing in just those rows too, but would not be in tomorrow's files.
        yield from (without(name) for name in marking if name in loops or not _measured(name))
    for name, labels in kinds.items():
        if values := tuple(label for label in labels if NO_TRIAL.search(label)):
            yield Filter(column=name, values=values, keep=False, reason="not trials")
    main = [name for name in loops if not PRACTICE.search(name)]
    if main and data[fullest := data[main].count().idxmax()].count() == data[main].notna().any(axis=1).sum():
        if not any(data[name].count() for name in loops if name not in main):
            yield without(fullest)
    elif not loops:  # the first row is a welcome, and such rows have no condition
        yield from (without(name) for name in kinds if hinted(name, "condition") and pd.isna(data[name].iloc[0]))


def _measured(name: str) -> bool:
    return hinted(name, "outcome") or hinted(name, "response")


def _practice(data: pd.DataFrame, kinds: dict[str, list[str]]) -> Iterator[Filter]:
    for name in sorted(filter(PRACTICE.search, data.columns)):
        if LOOP.search(name):
            yield Filter(column=name, test="is missing", keep=True, reason="practice")
        elif PRACTICE.fullmatch(_flag_name(name)) and (values := _flagged(data[name], YES)):
            yield Filter(column=name, values=values, keep=False, reason="practice")
    for name, labels in kinds.items():
        if values := tuple(label for label in labels if PRACTICE.search(label)):
            yield Filter(column=name, values=values, keep=False, reason="practice")


def _marked(data: pd.DataFrame) -> Iterator[Filter]:
    for name in data.columns:
        wanted, unwanted = (pattern.fullmatch(_flag_name(name)) for pattern in (WANTED, UNWANTED))
        if (wanted or unwanted) and (values := _flagged(data[name], NO if wanted else YES)):
            step = Filter(column=name, values=values, keep=False, reason="marked for exclusion")
            if len(step.apply(data[[name]], {})) >= (1 - MOST_MARKED) * len(data):
                yield step


def _flag_name(name: str) -> str:
    """Of is_valid or validTrial: valid."""
    return re.sub(r"(?i)^(is|trial)[._ ]?|[._ ]?(trials?|flag)$", "", name)


def _flagged(column: pd.Series, marks: Sequence[str]) -> tuple[str, ...]:
    """Those of a column's one or two labels that are among the marks."""
    found = column.dropna().unique()
    return tuple(label for label in map(words.label, found) if label.lower() in marks) if len(found) <= 2 else ()


def _participant_from_file(data: pd.DataFrame) -> Iterator[Offer]:
    if "file" not in data.columns or len(files := sorted(map(str, data["file"].dropna().unique()))) < 2:
        return
    if any(hinted(name, "participant") and data[name].nunique() > 1 for name in data.columns):
        return
    for separator in [*(mark for mark in SEPARATORS if all(mark in file for file in files)), "_"]:
        for place, parts in enumerate(zip(*(file.split(separator) for file in files), strict=False), 1):
            if len(set(parts)) > 1:
                into = "participant" if "participant" not in data.columns else "participant_from_file"
                text = (
                    f"No column tells the participants apart, but the file names give {len(set(parts)):,}: "
                    f"{words.listing(dict.fromkeys(parts), 4)}."
                )
                step = Extract(column="file", separator=separator, part=place, into=into)
                yield Offer(text, "Take the participant from the file name", step)
                return


def _joining(data: pd.DataFrame, other: Beside) -> Offer | None:
    """If the other table has one row for each of at least half of the participants, and columns that the data lack."""
    file = base_name(other.file)
    title = f"{file}, sheet {other.sheet}" if other.sheet else file
    ours = [name for name in data.columns if hinted(name, "participant") or hinted(name, "source")]
    keys = [name for name in other.data.columns if hinted(name, "participant") and other.data[name].dropna().is_unique]
    new = tuple(name for name in other.data.columns if name not in data.columns and name not in keys)
    for column, key in ((column, key) for column in ours for key in keys if new):
        step = Join(table=title, file=file, read=ReadOptions(sheet=other.sheet), column=column, key=key, columns=new)
        people = data[[column]].dropna().drop_duplicates()
        try:
            found = int(step.apply(people, {title: other.data})[list(new)].notna().any(axis=1).sum())
        except InputError:
            continue  # these two columns name different things
        if found >= len(people) / 2:
            text = f"{title} has {words.listing(new, 4)} for {found:,} of the {len(people):,} participants."
            return Offer(text, "Add these columns", step)
    return None
