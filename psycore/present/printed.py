"""Result tables as they are printed. Each column is written as its kind says, and named by the user's labels."""

import html
import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.present import italics, kinds, words
from psycore.present.italics import Run
from psycore.present.kinds import Kind
from psycore.present.labels import NO_LABELS, Labels

LARGEST_STATISTIC = 1e6  # past this, two decimals are noise
LARGEST_WHOLE = 1000  # a smaller whole number is written without decimals
CORRELATION = re.compile(r"cor\(.+, .+ \| .+\)")
NAMING = ("label", "level", "term")  # the styles that say what a row is about
UNTYPED = Kind("number")  # of a column that has no kind, so that its name may be anyone's


class PrintedColumn(NamedTuple):
    heading: list[Run]
    cells: list[str]
    kind: Kind

    @property
    def worded(self) -> bool:
        """Words are set to the left and may wrap, unlike numbers."""
        return any(re.search(r"[^\W\d]{2}", cell) for cell in self.cells)


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """With a named index as its first columns."""
    return table.reset_index(allow_duplicates=True) if any(table.index.names) else table


def typeset(table: pd.DataFrame, labels: Labels = NO_LABELS) -> list[PrintedColumn]:
    """Every cell as text, a named index in front, and readable headings.

    The two ends of an interval become one column, and its length decides how many digits the estimate needs.
    """
    columns = _columns(_as_in_sentences(table))
    spans = _spans(columns)
    df = [value for _, kind, values in columns if kind.style == "df" for value in values]
    normal = math.inf in df and not np.isfinite(df).any()
    correlations = _correlations(columns)
    by_name = {name: kind for name, kind, _ in columns if kind.style != "level"}

    def in_rows(kind: Kind) -> list[Kind]:
        return [kinds.SHARE if row in correlations and kind.style == "number" else kind for row in range(len(table))]

    found = []
    for name, kind, values in columns:
        if (kind.style == "upper" and kind.estimate in spans) or (normal and kind.style == "df"):
            continue
        if kind.style == "lower" and kind.estimate in spans:
            writers = (WRITERS.get(each.style, words.number) for each in in_rows(by_name.get(kind.estimate, UNTYPED)))
            cells = [words.interval(*span, write) for span, write in zip(spans[kind.estimate], writers, strict=True)]
            found.append(PrintedColumn([Run(kind.heading)], cells, kind))
            continue
        within = [(upper - lower) / 4 for lower, upper in spans.get(name, [(math.nan, math.nan)] * len(table))]
        cells = [_cell(*each, labels) for each in zip(values, in_rows(kind), within, strict=True)]
        kind = kind.headed("z") if normal and kind == kinds.T_OR_Z else kind
        found.append(PrintedColumn(_heading(name, kind, labels), cells, kind))
    return found


def written(table: pd.DataFrame, labels: Labels = NO_LABELS) -> pd.DataFrame:
    """`typeset`, in plain text."""
    columns = typeset(table, labels)
    cells = pd.DataFrame(dict(enumerate(column.cells for column in columns)), dtype=object)
    return cells.set_axis([italics.plain(column.heading) for column in columns], axis=1)


def as_text(table: pd.DataFrame, labels: Labels = NO_LABELS) -> str:
    return written(table, labels).to_string(index=False)


def html_table(table: pd.DataFrame, labels: Labels = NO_LABELS) -> str:
    return html_columns(typeset(table, labels))


def html_columns(columns: Sequence[PrintedColumn]) -> str:
    classes = [' class="words"' if column.worded else "" for column in columns]

    def row(cells: Iterable[str], tag: str) -> str:
        parts = (f"<{tag}{each}>{cell}</{tag}>" for each, cell in zip(classes, cells, strict=True))
        return f"<tr>{''.join(parts)}</tr>"

    head = row((italics.as_html(column.heading) for column in columns), "th")
    body = "".join(row(map(html.escape, cells), "td") for cells in rows(columns))
    return f'<table class="results"><thead>{head}</thead><tbody>{body}</tbody></table>'


def rows(columns: Sequence[PrintedColumn]) -> list[tuple[str, ...]]:
    return list(zip(*(column.cells for column in columns), strict=True))


def _as_in_sentences(table: pd.DataFrame) -> pd.DataFrame:
    """With infinite df2, sentences give F · df1 as χ², and a test has one form."""
    known = kinds.kinds_of(table)
    tested = all(name in table and known.get(name) == kinds.USUAL[name] for name in ("F", "df1", "df2"))
    if not tested or set(table["df2"].dropna()) != {math.inf} or {"chi2", "df"} & set(table.columns):
        return table
    scaled = table.assign(F=table["F"] * table["df1"]).drop(columns="df2")
    return kinds.typed(scaled, F=kinds.USUAL["chi2"], df1=kinds.DF.headed("df"))


def _correlations(columns: list[tuple[str, Kind, list]]) -> set[int]:
    """The rows of correlations among random effects, which share their columns with SDs."""
    terms = (values for _, kind, values in columns if kind.style == "term")
    return {row for values in terms for row, term in enumerate(values) if CORRELATION.fullmatch(str(term))}


def _columns(table: pd.DataFrame) -> list[tuple[str, Kind, list]]:
    """The name, kind and values of each level of a named index, and of each column."""
    found = []
    for place, name in enumerate(table.index.names if any(table.index.names) else []):
        kind = kinds.index_kind(table)
        kind = kind.of(str(name or "")) if kind.style == "level" and not kind.column else kind
        found.append((str(name or ""), kind, table.index.get_level_values(place).tolist()))
    known = kinds.kinds_of(table)
    return found + [(str(name), known.get(name, UNTYPED), column.tolist()) for name, column in table.items()]


def _spans(columns: list[tuple[str, Kind, list]]) -> dict[str, list[tuple[float, float]]]:
    """Each row's interval, by the name of the estimate."""
    lower, upper = (
        {kind.estimate: np.array(values, float).tolist() for _, kind, values in columns if kind.style == end}
        for end in ("lower", "upper")
    )
    return {name: list(zip(lower[name], upper[name], strict=True)) for name in lower if name in upper}


def _heading(name: str, kind: Kind, labels: Labels) -> list[Run]:
    if kind.style in ("lower", "upper"):  # the one end of an interval that is left
        return [Run(name)]
    if kind.column and not kind.heading:
        return [Run(labels.axis(kind.column))]
    text, unit = kind.heading or name, labels.unit(kind.column)
    after = [Run(f" ({unit})")] if unit and kind.style != "level" else []
    if kind is UNTYPED or kind.style in NAMING:
        return [Run(text), *after]
    if kind.style != "number":
        return [*italics.heading(text), *after]
    # A plain number may be headed by the user's own words, such as d. Our symbols are in the column's name too.
    own = [*name.split("_"), *name.upper().split("_"), *(("SD", "SE") if " " in text else ())]
    return [*italics.heading(text, own), *after]


def _cell(value: object, kind: Kind, within: float, labels: Labels) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "—"
    if kind.style == "level":
        return labels.level(kind.column, value)
    if kind.style == "term":
        return labels.term(words.label(value))
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if kind.style == "label" or not isinstance(value, int | float | np.number):
        return words.label(value)
    if kind.style in WRITERS:
        return WRITERS[kind.style](float(value), within)
    if isinstance(value, int | np.integer) or (float(value).is_integer() and abs(float(value)) < LARGEST_WHOLE):
        return words.label(value).replace("-", "−")
    return words.number(float(value), within)


def _statistic(value: float, within: float) -> str:
    return f"{value:z.2f}".replace("-", "−") if abs(value) < LARGEST_STATISTIC else words.number(value)


WRITERS: dict[str, words.Writer] = {
    "count": lambda value, _: f"{value:,.0f}" if value.is_integer() else words.number(value),
    "share": words.share,
    "percent": words.percent,
    "p": lambda value, _: words.p_value(value).removeprefix("p ").removeprefix("= "),
    "df": lambda value, _: words.degrees(value),
    "statistic": _statistic,
    "criterion": lambda value, _: words.number(value, 0.01),
    "bayes": lambda value, _: words.bayes_factor(value),
}
