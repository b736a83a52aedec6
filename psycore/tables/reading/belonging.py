"""Which of a folder's files, or a workbook's sheets, hold the trials, so that each trial counts once."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from statistics import median_low

import pyarrow as pa
import pyarrow.compute as pc

from psycore.present import words
from psycore.tables.reading.files import OTHER_SUFFIX, PACKED_SUFFIX, USUAL_SUFFIX, base_name, stem
from psycore.tables.reading.sheet import Sheet
from psycore.tables.reading.vocabulary import MEASURE, NOT_TRIALS, PERSON, SESSION, SET_APART, shape

Sheets = Mapping[str, Sheet]
Headings = frozenset[str]
Reasons = Iterator[tuple[str, str]]  # a file's name, and why it is left out

UNLIKELY = 20  # a table that is named like a list of stimuli, or has one row, must be this much larger to be the trials
LIKELY = 4  # and one with a column such as rt may be this much smaller
LONGEST_UNMEASURED = 2000  # rows that count, of a table with no such column and no participant: it may be a recording
ALIKE = 0.75  # the share of their columns that two sheets of trials have in common
AKIN = 0.6  # if they are also named alike or equally long, or one has all the columns of the other
BROKEN_OFF = 0.9  # of the usual number of rows, where runs are equally long
FAR_TOO_SHORT = 0.5  # where they are not, as with staircases
FIRST_ROWS = 100  # in which a file has named its participant
STAMP = re.compile(
    r"(?<!\d)1\d{9}(\d{3})?(?!\d)|(\d\d[-_.]){2}20\d\d([-_ ]\d\d[-_.:h]\d\d([-_.:]\d\d)?)?|"
    r"(19|20)\d\d[-_.]?(\d\d|[A-Za-z]{3})[-_.]?\d\d([-_ T]?\d\d[-_.:h]?\d\d([-_.:]?\d\d)?(\.\d+)?)?"
)
AGAIN = re.compile(r"(?i)[-_ ](\d|\(\d\)|restart(ed)?|rerun|again|new|neu|crash(ed)?|abort(ed)?|incomplete)$")
VERSION = re.compile(r"(?i)clean|copy|kopie|backup|trim|sorted|bereinigt|(?<![a-z])(raw|roh)")
REVISED = re.compile(rf"{VERSION.pattern}|filter|(?<![a-z])(old|alt)|\(\d\)")  # but old may also be a group


def files_left_out(sheets: Sheets, like: str | None) -> dict[str, str]:
    """The files that do not belong with the trials, each with the reason."""
    model = like or _likeliest(_of_the_usual_kinds(sheets) or sheets)
    reasons = dict(_unlike(sheets, model))
    for rule in (_named_apart, _copies, _second_formats, _parts_of_a_merged_file, _restarted_runs):
        # What holds trials is listed first, since the user must know of it.
        reasons = dict(rule({name: sheet for name, sheet in sheets.items() if name not in reasons})) | reasons
    return reasons


def sheets_of_trials(sheets: Sheets) -> list[str]:
    """One sheet, or one for each participant. A cleaned copy, or a part of a sheet of all, is not more trials."""
    model = _likeliest(sheets)
    columns = _headings(sheets[model])

    def belongs(name: str) -> bool:
        own = _headings(sheets[name])
        akin = own > columns or shape(name) == shape(model) or len(sheets[name]) == len(sheets[model])
        shared = _overlap(own, columns) >= (AKIN if akin else ALIKE)
        measured = _is_measured(sheets[name]) or not _is_measured(sheets[model])
        return (
            bool(len(sheets[name])) and shared and measured and not _set_apart(name, model, lacking=not own >= columns)
        )

    alike = {name: sheet for name, sheet in sheets.items() if name == model or belongs(name)}
    largest = max(alike, key=lambda name: len(alike[name]))
    series = [name for name in alike if shape(name) == shape(largest)]

    def repeats(name: str) -> bool:
        if len(series) > 2 and name in series:  # two people may well give the same answers
            return False
        names = "" if name in series else f"{name} {largest}"
        if len(alike) == 2 and VERSION.search(names):
            return True
        return _share_within(alike[name], alike[largest]) >= (0.5 if REVISED.search(names) else 1)

    return [name for name in alike if name == largest or not repeats(name)]


def named_alike(name: str, other: str) -> bool:
    return shape(base_name(name)) == shape(base_name(other))


def not_trials(name: str) -> bool:
    return bool(NOT_TRIALS.search(base_name(name))) or _is_named_apart(name)


def _set_apart(name: str, model: str, lacking: bool) -> bool:
    """A name such as stim or subjects counts only for a table that is `lacking` some column of the trials."""
    return not not_trials(model) and (not_trials(name) if lacking else _is_named_apart(name))


def _is_named_apart(name: str) -> bool:
    return bool(SET_APART.search(base_name(name)))


def _is_measured(sheet: Sheet) -> bool:
    return any(map(MEASURE.search, sheet.columns))


def _headings(sheet: Sheet) -> Headings:
    return frozenset(name.casefold() for name in sheet.columns)


def _overlap(one: Headings, other: Headings) -> float:
    return len(one & other) / max(len(one | other), 1)


def _of_the_usual_kinds(sheets: Sheets) -> Sheets:
    """If there are enough of them to be the trials, beside a lab's workspaces and recordings."""
    usual = {name: sheet for name, sheet in sheets.items() if USUAL_SUFFIX.search(name)}
    likely = [name for name, sheet in usual.items() if len(sheet) > 1 and not not_trials(name)]
    return usual if 3 * len(likely) > len(sheets) - len(usual) else {}


def _likeliest(sheets: Sheets) -> str:
    """The largest of the most numerous and largest set of tables with the same columns."""
    sets: dict[Headings, list[str]] = {}
    for name, sheet in sheets.items():
        sets.setdefault(_headings(sheet), []).append(name)

    def weight(name: str) -> float:
        sheet = sheets[name]
        measured = _is_measured(sheet)
        rows = len(sheet) if measured or any(map(PERSON.search, sheet.columns)) else min(len(sheet), LONGEST_UNMEASURED)
        size = rows * len(sheet.columns)
        return size * (LIKELY if measured else 1) / (UNLIKELY if not_trials(name) or len(sheet) == 1 else 1)

    return max(max(sets.values(), key=lambda names: len(names) * sum(map(weight, names))), key=weight)


def _unlike(sheets: Sheets, model: str) -> Reasons:
    columns = _headings(sheets[model])
    measures = {name.casefold() for name in sheets[model].columns if MEASURE.search(name)}
    people = {name for name in columns if PERSON.search(name)}
    shapes = {shape(base_name(name)) for name, sheet in sheets.items() if _headings(sheet) == columns}
    for name, sheet in sheets.items():
        own = _headings(sheet)
        if own == columns or shape(base_name(name)) in shapes:
            continue
        if measures:  # a list of conditions shares columns with the trials too, but not what was measured
            belongs = bool(own & measures) and len(own & columns) > min(len(own), len(columns)) / 2
        else:
            belongs = own > columns or _overlap(own, columns) >= (0.8 if own < columns and not own & people else 0.5)
        if not belongs or _set_apart(name, model, lacking=not own > columns):
            yield name, "other columns than the trials have"


def _named_apart(sheets: Sheets) -> Reasons:
    """One summary among the participants' files. If half the files have such a name, it may be a condition's."""
    named = list(filter(_is_named_apart, sheets))
    if 2 * len(named) < len(sheets):
        yield from ((name, "its name sets it apart from the trials") for name in named)


def _copies(sheets: Sheets) -> Reasons:
    """Two people may give the same answers, so the name or the folder must say so too."""
    originals = {name: sheet for name, sheet in sheets.items() if not REVISED.search(name)}
    for name in (name for name in sheets if name not in originals):
        if same := next((other for other, sheet in originals.items() if sheet.columns == sheets[name].columns), None):
            yield name, f"a copy of {same}"


def _second_formats(sheets: Sheets) -> Reasons:
    first: dict[tuple[object, ...], str] = {}
    known = [
        name for suffix in (USUAL_SUFFIX, OTHER_SUFFIX) for name in sheets if suffix.search(PACKED_SUFFIX.sub("", name))
    ]
    for name in known:
        who = sorted(cell.lstrip("0") for cell in _who_and_when(sheets[name]))
        if (kept := first.setdefault((stem(name), len(sheets[name]), *who), name)) != name:
            yield name, f"{kept} in another format"


def _parts_of_a_merged_file(sheets: Sheets) -> Reasons:
    whole = max(sheets, key=lambda name: len(sheets[name]))
    parts = {name: sheet for name, sheet in sheets.items() if name != whole and not named_alike(name, whole)}
    merged = len(parts) > 1 and sum(map(len, parts.values())) == len(sheets[whole])
    if merged and _share_within(next(iter(parts.values())), sheets[whole]) == 1:
        yield from ((name, f"merged into {whole}") for name in parts)


def _restarted_runs(sheets: Sheets) -> Reasons:
    """A short file beside a whole one, of the same participant and session, whose names differ only in the time."""
    runs = _runs(sheets)
    longest = [max(len(sheets[name]) for name in names) for names in runs]
    usual = median_low(longest)
    fixed = 2 * sum(abs(rows - usual) <= 1 for rows in longest) > len(runs) > 1
    enough = usual * (BROKEN_OFF if fixed else FAR_TOO_SHORT)
    wholes = [[name for name in names if len(sheets[name]) >= enough] for names in runs]
    if len(runs) == 1:  # these may be everybody's files
        plausible = wholes[0] == runs[0][-1:] and any(_who_and_when(sheets[runs[0][0]]))
    else:  # if everybody has a short file, it is a part of the study
        plausible = any(whole == names for whole, names in zip(wholes, runs, strict=True))
    usual_count = max(median_low(map(len, wholes)), 1)
    for names, whole in zip(runs, wholes, strict=True):
        if not plausible or len(whole) < usual_count:
            continue
        for name in (name for name in names if name not in whole):
            yield name, f"broken off after {words.count(len(sheets[name]), 'row')}; the whole run is {whole[-1]}"


def _runs(sheets: Sheets) -> list[list[str]]:
    """The files of each participant and session."""
    stems, runs = set(map(stem, sheets)), dict[tuple[str, ...], list[str]]()
    for name, sheet in sheets.items():
        first_try = AGAIN.sub("", stem(name))
        unstamped = STAMP.sub("", first_try if first_try in stems else stem(name))
        runs.setdefault((unstamped, PurePosixPath(name).suffix, *_who_and_when(sheet)), []).append(name)
    return list(runs.values())


def _who_and_when(sheet: Sheet) -> Iterator[str]:
    for name, cells in sheet.columns.items():
        if PERSON.search(name) or SESSION.search(name):
            values = set(cells[:FIRST_ROWS].to_pylist()) - {""}
            if len(values) == 1:
                yield from values


def _share_within(part: Sheet, whole: Sheet) -> float:
    """Of the rows of `part`, by the columns that both have."""
    shared = [name for name in part.columns if name in whole.columns]
    if not shared:
        return 0

    def rows(sheet: Sheet) -> pa.Array:
        return pc.binary_join_element_wise(*(sheet.columns[name] for name in shared), "\x1f")

    return pc.mean(pc.is_in(rows(part), rows(whole))).as_py()
