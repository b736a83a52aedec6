"""Numbers and labels as they are written in sentences and tables."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd


def label(value: object) -> str:
    """One spelling for a level, whichever dtype holds it: 3, 3.0 and "3" are all "3"."""
    if isinstance(value, float | np.floating) and float(value).is_integer() and abs(value) < 1e16:
        return str(int(value))
    return str(value)


def number(value: float, within: float = math.nan) -> str:
    """Three significant digits, or more where they are needed to resolve an uncertainty of `within`."""
    if not math.isfinite(value):
        return "—" if math.isnan(value) else "∞" if value > 0 else "−∞"
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(value)))
    digits = 3
    if 0 < within < math.inf:
        digits = min(max(digits, magnitude - math.floor(math.log10(within)) + 1), 12)
    text = f"{value:,.{max(digits - 1 - magnitude, 0)}f}" if -5 <= magnitude < 12 else f"{value:.{digits - 1}e}"
    return text.replace("-", "−")


def interval(lower: float, upper: float) -> str:
    return f"[{number(lower, (upper - lower) / 4)}, {number(upper, (upper - lower) / 4)}]"


def estimate(value: float, lower: float, upper: float) -> str:
    """As APA writes it: 0.592, 95% CI [0.484, 0.700]."""
    return f"{number(value, (upper - lower) / 4)}, 95% CI {interval(lower, upper)}"


def p_value(p: float) -> str:
    """As APA writes it: p = .032, p < .001."""
    if math.isnan(p):
        return "p = —"
    return "p < .001" if p < 0.001 else "p > .999" if p > 0.999 else f"p = {p:.3f}".replace("0.", ".")


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def listing(items: Iterable[object], most: int = 6, last: str = "and") -> str:
    """a, b and c; a long list ends with how many more there are."""
    names = [label(item) for item in items]
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def written(table: pd.DataFrame) -> pd.DataFrame:
    """A result table with every cell as text, and a named index as its first columns.

    Columns called `p` are p values, and those starting with `df` are degrees of freedom. Where there are
    `lower` and `upper` columns, their distance decides how many digits the estimates need.
    """
    if any(table.index.names):
        table = table.reset_index(allow_duplicates=True)
    bounded = {"lower", "upper"} <= set(table.columns)
    within = ((table["upper"] - table["lower"]) / 4).tolist() if bounded else [math.nan] * len(table)
    cells = [
        [_cell(str(name), value, gap) for value, gap in zip(column.tolist(), within, strict=True)]
        for name, column in table.items()
    ]
    return pd.DataFrame(dict(enumerate(cells))).set_axis([str(name) for name in table.columns], axis=1)


def _cell(column: str, value: object, within: float) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return "—" if pd.isna(value) else label(value)
    if column == "p":
        return p_value(value).removeprefix("p ").removeprefix("= ")
    if column.startswith("df") and math.isfinite(value):
        return f"{value:.1f}".removesuffix(".0")
    if column in ("log_likelihood", "deviance", "AIC", "BIC"):
        return number(value, 0.01)
    return number(value, within if column in ("estimate", "lower", "upper") else math.nan)
