"""Which of a folder's files, or a workbook's sheets, hold the trials, so that each trial counts once."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from statistics import median, median_low

import pyarrow as pa
import pyarrow.compute as pc

from psycore.tables.reading.files import USUAL_SUFFIX, stem
from psycore.tables.reading.sheet import Sheet
from psycore.tables.reading.vocabulary import MEASURE, NOT_TRIALS, PERSON, SESSION, shape

Sheets = Mapping[str, Sheet]
Layout = frozenset[str]
Reasons = Iterator[tuple[str, str]]  # a file's name, and why it is left out

UNLIKELY = 20  # a table that is named like a list of stimuli, or has one row, must be this much larger to be the trials
LIKELY = 4  # and one with a column such as rt may be this much smaller
BROKEN_OFF = 0.9  # of the usual number of rows
FIRST_ROWS = 100  # in which a file has named its participant
STAMP = re.compile(r"(19|20)\d\d[-_.]?(\d\d|[A-Za-z]{3})[-_.]?\d\d([-_ T]?\d\d[-_.:h]?\d\d([-_.:]?\d\d)?(\.\d+)?)?")
REVISED = re.compile(r"(?i)clean|copy|kopie|backup|filter|trim|sorted|bereinigt|(?<![a-z])(old|alt|raw|roh)|\(\d\)")


def files_left_out(sheets: Sheets, like: str | None) -> dict[str, str]:
    """The files that do not belong with the trials, each with the reason."""
    model = like or _likeliest(_of_the_usual_kinds(sheets) or sheets)
    reasons = dict(_unlike(sheets, model))
    for rule in (_second_formats, _parts_of_a_merged_file, _restarted_runs):
        reasons |= rule({name: sheet for name, sheet in sheets.items() if name not in reasons})
    return reasons


def sheets_of_trials(sheets: Sheets) -> list[str]:
    """One sheet, or one for each participant. A cleaned copy, or a part of a sheet of all, is not more trials."""
    model = _likeliest(sheets)
    alike = {
        name: sheet
        for name, sheet in sheets.items()
        if name == model or (len(sheet) and _overlap(_layout(sheet), _layout(sheets[model])) >= 0.75)
    }
    largest = max(alike, key=lambda name: len(alike[name]))
    series = [name for name in alike if shape(name) == shape(largest)]

    def repeats(name: str) -> bool:
        if len(series) > 2 and name in series:  # two people may well give the same answers
            return False
        revision = name not in series and bool(REVISED.search(f"{name} {largest}"))
        return (revision and len(alike) == 2) or _share_within(alike[name], alike[largest]) >= (0.5 if revision else 1)

    return [name for name in alike if name == largest or not (repeats(name) or _set_apart(name, largest))]


def named_alike(name: str, other: str) -> bool:
    return shape(PurePosixPath(name).name) == shape(PurePosixPath(other).name)


def not_trials(name: str) -> bool:
    return bool(NOT_TRIALS.search(PurePosixPath(name).name))


def _set_apart(name: str, model: str) -> bool:
    return not_trials(name) and not not_trials(model)


def _layout(sheet: Sheet) -> Layout:
    return frozenset(name.casefold() for name in sheet.columns)


def _overlap(one: Layout, other: Layout) -> float:
    return len(one & other) / max(len(one | other), 1)


def _of_the_usual_kinds(sheets: Sheets) -> Sheets:
    """If there are enough of them to be the trials, beside a lab's workspaces and recordings."""
    usual = {name: sheet for name, sheet in sheets.items() if USUAL_SUFFIX.search(name)}
    likely = [name for name, sheet in usual.items() if len(sheet) > 1 and not not_trials(name)]
    return usual if 3 * len(likely) > len(sheets) - len(usual) else {}


def _likeliest(sheets: Sheets) -> str:
    """The largest of the most numerous and largest set of tables with the same columns."""
    sets: dict[Layout, list[str]] = {}
    for name, sheet in sheets.items():
        sets.setdefault(_layout(sheet), []).append(name)

    def weight(name: str) -> float:
        sheet = sheets[name]
        measured = any(map(MEASURE.search, sheet.columns))
        return sheet.size * (LIKELY if measured else 1) / (UNLIKELY if not_trials(name) or len(sheet) == 1 else 1)

    return max(max(sets.values(), key=lambda names: len(names) * sum(map(weight, names))), key=weight)


def _unlike(sheets: Sheets, model: str) -> Reasons:
    columns = _layout(sheets[model])
    measures = {name.casefold() for name in sheets[model].columns if MEASURE.search(name)}
    people = {name for name in columns if PERSON.search(name)}
    shapes = {shape(PurePosixPath(name).name) for name, sheet in sheets.items() if _layout(sheet) == columns}
    for name, sheet in sheets.items():
        own = _layout(sheet)
        if own == columns or shape(PurePosixPath(name).name) in shapes:
            continue
        if measures:  # a list of conditions shares columns with the trials too, but not what was measured
            belongs = bool(own & measures) and len(own & columns) >= min(len(own), len(columns)) / 2
        else:
            belongs = _overlap(own, columns) >= (0.8 if own < columns and not own & people else 0.5)
        if not belongs or _set_apart(name, model):
            yield name, "other columns than the trials have"


def _second_formats(sheets: Sheets) -> Reasons:
    first: dict[tuple[str, int], str] = {}
    for name in sorted(sheets, key=lambda name: not USUAL_SUFFIX.search(name)):
        if (kept := first.setdefault((stem(name), len(sheets[name])), name)) != name:
            yield name, f"{kept} in another format"


def _parts_of_a_merged_file(sheets: Sheets) -> Reasons:
    whole = max(sheets, key=lambda name: len(sheets[name]))
    parts = {name: sheet for name, sheet in sheets.items() if name != whole and not named_alike(name, whole)}
    merged = len(parts) > 1 and sum(map(len, parts.values())) == len(sheets[whole])
    if merged and _share_within(next(iter(parts.values())), sheets[whole]) == 1:
        yield from ((name, f"merged into {whole}") for name in parts)


def _restarted_runs(sheets: Sheets) -> Reasons:
    """A short file beside a whole one, of the same participant and session, whose names differ only in the time."""
    runs: dict[tuple[str, ...], list[str]] = {}
    for name, sheet in sheets.items():
        runs.setdefault((STAMP.sub("", name), *_who_and_when(sheet)), []).append(name)
    usual_count, usual_rows = median_low(map(len, runs.values())), median(map(len, sheets.values()))
    for names in runs.values():
        short = [name for name in names if len(sheets[name]) < BROKEN_OFF * usual_rows]
        if len(whole := [name for name in names if name not in short]) >= usual_count:
            for name in short:
                yield name, f"broken off after {len(sheets[name]):,} rows; the whole run is {whole[-1]}"


def _who_and_when(sheet: Sheet) -> Iterator[str]:
    for name, cells in sheet.columns.items():
        if PERSON.search(name) or SESSION.search(name):
            values = set(cells[:FIRST_ROWS].to_pylist()) - {""}
            yield from values if len(values) == 1 else ()


def _share_within(part: Sheet, whole: Sheet) -> float:
    """Of the rows of `part`, by the columns that both have."""
    shared = [name for name in part.columns if name in whole.columns]
    if not shared:
        return 0

    def rows(sheet: Sheet) -> pa.Array:
        return pc.binary_join_element_wise(*(sheet.columns[name] for name in shared), "\x1f")

    return pc.mean(pc.is_in(rows(part), rows(whole))).as_py()
