"""Numbers and labels as they are written in sentences and tables."""

import html
import math
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

HEADINGS = {
    **{
        name: name.capitalize()
        for name in ("estimate", "term", "parameter", "model", "deviance", "dispersion", "design", "power")
    },
    "se": "SE",
    "statistic": "t",
    "chi2": "χ²",
    "log_likelihood": "Log-likelihood",
    "n_parameters": "Parameters",
    "n_trials": "Trials",
    "delta_AIC": "ΔAIC",
    "pse": "PSE",
    "jnd": "JND",
    "sse": "Error, fitted",
    "cv_sse": "Error, held out",
    "cv_deviance": "Deviance, held out",
    "leaves_range": "Leaves [0, 1]",
    "n_failed": "Not converged",
    "flag": "Marked",
    "tau": "SD between observers",
}


def label(value: object) -> str:
    """One spelling for a level, whichever dtype holds it: 3, 3.0 and "3" are all "3"."""
    if isinstance(value, float | np.floating) and float(value).is_integer() and abs(float(value)) < 1e16:
        return str(int(value))
    return str(value)


def number(value: float, within: float = math.nan) -> str:
    """Three significant digits; more to resolve an uncertainty of `within`, and fewer where it swamps them."""
    if not math.isfinite(value):
        return "—" if math.isnan(value) else "∞" if value > 0 else "−∞"
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(value)))
    digits = 3
    if 0 < within < math.inf:
        resolved = magnitude - math.floor(math.log10(within)) + 1  # digits, down to the uncertainty's first
        digits = min(max(digits, resolved), resolved + 2, 12)
        if digits < 1:
            return "0"
    text = f"{value:,.{max(digits - 1 - magnitude, 0)}f}" if -5 <= magnitude < 12 else f"{value:.{digits - 1}e}"
    return text.replace("-", "−")


def interval(lower: float, upper: float) -> str:
    if math.isnan(lower) and math.isnan(upper):
        return "—"
    return f"[{number(lower, (upper - lower) / 4)}, {number(upper, (upper - lower) / 4)}]"


def estimate(value: float, lower: float, upper: float) -> str:
    """As APA writes it: 0.592, 95% CI [0.484, 0.700]."""
    return f"{number(value, (upper - lower) / 4)}, 95% CI {interval(lower, upper)}"


def p_value(p: float) -> str:
    """As APA writes it: p = .032, p < .001."""
    if math.isnan(p):
        return "p = —"
    return "p < .001" if p < 0.001 else "p > .999" if p > 0.999 else f"p = {p:.3f}".replace("0.", ".")


def test(name: str, df: Iterable[float], statistic: float, p: float) -> str:
    """As APA writes it: F(2, 14.3) = 5.20, p = .020. An infinite df is left out."""
    degrees = ", ".join(_cell("df", float(each), math.nan) for each in df if math.isfinite(each))
    return f"{name}{f'({degrees})' if degrees else ''} = {statistic:.2f}, {p_value(p)}".replace("-", "−")


def coefficients(table: pd.DataFrame, most: int = 15) -> str:
    """A coefficient table as APA writes it in running text."""
    parts = [
        f"{name}, b = {estimate(row['estimate'], row['lower'], row['upper'])}, SE = {number(row['se'])}, "
        + test("t" if math.isfinite(row["df"]) else "z", [row["df"]], row["statistic"], row["p"])
        for name, row in table.dropna(subset="estimate").head(most).iterrows()
    ]
    return "; ".join(parts) + (" (the table has the rest)" if len(table) > most else "")


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def listing(items: Iterable[object], most: int = 6, last: str = "and") -> str:
    """a, b and c; a long list ends with how many more there are."""
    names = [label(item) for item in items]
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """With a named index as its first columns."""
    return table.reset_index(allow_duplicates=True) if any(table.index.names) else table


def html_table(table: pd.DataFrame) -> str:
    text = written(table)
    worded = [any(re.search(r"[^\W\d]{2}", cell) for cell in cells) for cells in text.to_numpy().T]
    kinds = [' class="words"' if each else "" for each in worded]  # set to the left, and numbers to the right

    def row(cells: Iterable[str], tag: str) -> str:
        parts = (f"<{tag}{kind}>{html.escape(cell)}</{tag}>" for kind, cell in zip(kinds, cells, strict=True))
        return f"<tr>{''.join(parts)}</tr>"

    body = "".join(row(cells, "td") for cells in text.to_numpy())
    return f'<table class="results"><thead>{row(text.columns, "th")}</thead><tbody>{body}</tbody></table>'


def written(table: pd.DataFrame) -> pd.DataFrame:
    """A result table as it is printed: every cell as text, a named index in front, and readable headings.

    `lower` and `upper` become one interval, whose length decides how many digits the estimate needs.
    """
    table = flat(table)
    names = [str(name) for name in table.columns]
    bounded = all(names.count(end) == 1 and table[end].dtype.kind == "f" for end in ("lower", "upper"))
    within = ((table["upper"] - table["lower"]) / 4).tolist() if bounded else [math.nan] * len(table)
    normal = names.count("df") == 1 and bool(table["df"].isin([math.inf]).any())
    headings, cells = [], []
    for name, (_, column) in zip(names, table.items(), strict=True):
        if bounded and name == "lower":
            headings.append("95% CI")
            cells.append([interval(*ends) for ends in zip(column, table["upper"], strict=True)])
        elif not ((bounded and name == "upper") or (normal and name == "df")):
            headings.append("z" if normal and name == "statistic" else HEADINGS.get(name, name))
            cells.append([_cell(name, value, gap) for value, gap in zip(column.tolist(), within, strict=True)])
    return pd.DataFrame(dict(enumerate(cells)), dtype=object).set_axis(headings, axis=1)


def _cell(column: str, value: object, within: float) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return "—" if pd.isna(value) else label(value)
    if column in ("p", "drift p"):
        return p_value(value).removeprefix("p ").removeprefix("= ")
    if column.startswith("df") and math.isfinite(value):
        return f"{value:.1f}".removesuffix(".0")
    if column in ("statistic", "F", "chi2") and abs(value) < 1e6:
        return f"{value:z.2f}".replace("-", "−")
    if column in ("log_likelihood", "deviance", "AIC", "BIC", "delta_AIC"):
        return number(value, 0.01)
    if value.is_integer() and abs(value) < 1000:
        return label(value).replace("-", "−")
    return number(value, within if column == "estimate" else math.nan)
