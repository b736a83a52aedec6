"""Result tables as they are printed. Each column is written as its kind says, and named by the user's labels."""

import html
import math
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from psycore.present import kinds, words
from psycore.present.kinds import Kind
from psycore.present.labels import NO_LABELS, Labels

LARGEST_STATISTIC = 1e6  # past this, two decimals are noise
LARGEST_WHOLE = 1000  # a smaller whole number is written without decimals


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """With a named index as its first columns."""
    return table.reset_index(allow_duplicates=True) if any(table.index.names) else table


def written(table: pd.DataFrame, labels: Labels = NO_LABELS) -> pd.DataFrame:
    """Every cell as text, a named index in front, and readable headings.

    The two ends of an interval become one column, and its length decides how many digits the estimate needs.
    """
    columns = _columns(table)
    spans = _spans(columns)
    df = [value for _, kind, values in columns if kind.style == "df" for value in values]
    normal = math.inf in df and not np.isfinite(df).any()
    writers = {name: WRITERS.get(kind.style, words.number) for name, kind, _ in columns if kind.style != "level"}
    headings, cells = [], []
    for name, kind, values in columns:
        if (kind.style == "upper" and kind.estimate in spans) or (normal and kind.style == "df"):
            continue
        if kind.style == "lower" and kind.estimate in spans:
            write = writers.get(kind.estimate, words.number)
            headings.append(kind.heading)
            cells.append([words.interval(lower, upper, write) for lower, upper in spans[kind.estimate]])
            continue
        within = [(upper - lower) / 4 for lower, upper in spans.get(name, [(math.nan, math.nan)] * len(table))]
        headings.append("z" if normal and kind == kinds.T_OR_Z else _heading(name, kind, labels))
        cells.append([_cell(value, kind, gap, labels) for value, gap in zip(values, within, strict=True)])
    return pd.DataFrame(dict(enumerate(cells)), dtype=object).set_axis(headings, axis=1)


def as_text(table: pd.DataFrame, labels: Labels = NO_LABELS) -> str:
    return written(table, labels).to_string(index=False)


def html_table(table: pd.DataFrame, labels: Labels = NO_LABELS) -> str:
    text = written(table, labels)
    worded = [any(re.search(r"[^\W\d]{2}", cell) for cell in cells) for cells in text.to_numpy().T]
    classes = [' class="words"' if each else "" for each in worded]  # set to the left, and numbers to the right

    def row(cells: Iterable[str], tag: str) -> str:
        parts = (f"<{tag}{each}>{html.escape(cell)}</{tag}>" for each, cell in zip(classes, cells, strict=True))
        return f"<tr>{''.join(parts)}</tr>"

    body = "".join(row(cells, "td") for cells in text.to_numpy())
    return f'<table class="results"><thead>{row(text.columns, "th")}</thead><tbody>{body}</tbody></table>'


def _columns(table: pd.DataFrame) -> list[tuple[str, Kind, list]]:
    """The name, kind and values of each level of a named index, and of each column."""
    found = []
    for place, name in enumerate(table.index.names if any(table.index.names) else []):
        kind = kinds.index_kind(table)
        kind = kind.of(str(name or "")) if kind.style == "level" and not kind.column else kind
        found.append((str(name or ""), kind, table.index.get_level_values(place).tolist()))
    known = kinds.kinds_of(table)
    return found + [(str(name), known.get(name, kinds.NUMBER), column.tolist()) for name, column in table.items()]


def _spans(columns: list[tuple[str, Kind, list]]) -> dict[str, list[tuple[float, float]]]:
    """Each row's interval, by the name of the estimate."""
    lower, upper = (
        {kind.estimate: np.array(values, float).tolist() for _, kind, values in columns if kind.style == end}
        for end in ("lower", "upper")
    )
    return {name: list(zip(lower[name], upper[name], strict=True)) for name in lower if name in upper}


def _heading(name: str, kind: Kind, labels: Labels) -> str:
    if kind.style in ("lower", "upper"):  # the one end of an interval that is left
        return name
    if not kind.heading:
        return labels.axis(kind.column) if kind.column else name
    unit = labels.unit(kind.column)
    return f"{kind.heading} ({unit})" if unit and kind.style != "level" else kind.heading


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
