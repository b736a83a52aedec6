"""SPSS, Stata and SAS files, with their labels."""

import io
import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from psycore.present import words
from psycore.present.labels import ColumnLabel, LevelLabel
from psycore.tables.reading.frames import apart, from_frame
from psycore.tables.reading.sheet import Note, ReadOptions, Sheet, check_size

if TYPE_CHECKING:
    from pyreadstat import metadata_container

MOST_LEVELS = 100  # a column with more values is a measure, though some of them may have labels
SPSS_EPOCH = pd.Timestamp("1582-10-14").as_unit("s")
SPSS_DATE = re.compile(r"[AEJS]?DATE|YMDHMS")
LAST_SECOND = (pd.Timestamp("9999-12-31").as_unit("s") - SPSS_EPOCH).total_seconds()


def reader(kind: str) -> Callable[[bytes, ReadOptions], Sheet]:
    """`kind` is as in pyreadstat's read_sav."""
    return partial(apart, _read, kind)


def _read(kind: str, content: bytes, options: ReadOptions) -> Sheet:
    import pyreadstat

    def load(**how: bool) -> tuple[pd.DataFrame, "metadata_container"]:
        encoding = {"encoding": options.encoding} if kind in ("dta", "sas7bdat", "xport") else {}
        return getattr(pyreadstat, f"read_{kind}")(io.BytesIO(content), **encoding, **how)

    declared = load(metadataonly=True, **({"user_missing": True} if kind == "sav" else {}))[1]
    check_size(declared.number_rows or 0, declared.number_columns or 0)
    notes = []
    try:
        frame, about = load()
    except (OverflowError, ValueError):
        frame, about = load(disable_datetime_conversion=True)
        notes += _mend_dates(frame, about) if kind in ("sav", "por") else []
        notes.append(Note("A date is impossible. Any other dates and times that show as numbers are as stored."))
    if declared.missing_ranges:
        notes.append(Note(f"Values declared as missing are gaps in {words.listing(declared.missing_ranges)}."))
    labels = {}
    for name in frame.columns:
        if about.readstat_variable_types.get(name) == "float" and frame[name].dtype == float:
            frame[name] = frame[name].astype("float32").astype(str).astype(float)  # 0.1, and not 0.10000000149
        names = about.variable_value_labels.get(name, {})
        values = sorted(frame[name].dropna().unique()) if names else []
        # A rating with labels at its ends only is a number.
        all_named = set(values) <= set(names) and len(set(names.values())) == len(names)
        if names and all_named and name not in options.as_number:
            frame[name] = pd.Categorical(frame[name].map(names), [names[value] for value in sorted(names, key=_rank)])
            notes.append(Note(f"Column {name!r} shows its value labels.", "as_number"))
            values = []
        levels = [LevelLabel(value=words.label(value), name=names.get(value, "")) for value in values]
        named = len(levels) <= MOST_LEVELS and any(level.name for level in levels)
        title = about.column_names_to_labels.get(name) or ""
        labels[name] = ColumnLabel(name=title, levels=tuple(levels) if named else ())
    sheet = from_frame(frame)
    sheet.notes, sheet.labels = notes, {name: label for name, label in labels.items() if label != ColumnLabel()}
    return sheet


def _rank(value: float | str) -> tuple[bool, float | str]:
    """Stata's .a and .b may have labels too, beside the numbers."""
    return isinstance(value, str), value


def _mend_dates(frame: pd.DataFrame, about: "metadata_container") -> list[Note]:
    notes = []
    for name, form in about.original_variable_types.items():
        if form and SPSS_DATE.match(form):
            possible = frame[name].between(0, LAST_SECOND)
            if lost := int((frame[name].notna() & ~possible).sum()):
                notes.append(Note(f"In column {name!r}, impossible dates are gaps ({lost:,})."))
            dates = SPSS_EPOCH + frame[name].where(possible).round().to_numpy().astype("timedelta64[s]")
            frame[name] = dates if form.startswith(("DATETIME", "YMDHMS")) else pd.DatetimeIndex(dates).date
    return notes
