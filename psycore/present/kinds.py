"""What each column of a result table holds, so that nothing is written by its name.

A typed table is an ordinary DataFrame. Its kinds ride in `attrs`, and outlast slicing, pickle and Parquet.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import pandas as pd

Notation = Literal[
    "label", "level", "term", "count", "number", "share", "percent", "p", "df", "statistic", "criterion", "bayes",
    "lower", "upper",
]  # fmt: skip


class Kind(NamedTuple):
    style: Notation
    heading: str = ""  # by default the label of `column`, or else the column's own name
    column: str = ""  # the user's column whose levels these are, or whose unit these numbers have
    estimate: str = ""  # the column of this table that an end of an interval belongs to

    def headed(self, heading: str) -> "Kind":
        return self._replace(heading=heading)

    def of(self, column: str) -> "Kind":
        return self._replace(column=column)

    def __deepcopy__(self, memo: object) -> "Kind":
        return self  # pandas copies `attrs` deeply at every operation


LABEL = Kind("label")  # text, as it stands
LEVEL = Kind("level")  # values of a user's column
TERM = Kind("term")  # such as cond[hard]:load
COUNT = Kind("count")
NUMBER = Kind("number")  # with an interval, it gets the digits that the interval calls for
SHARE = Kind("share")  # cannot pass 1, so has no leading zero: r, R², ICC, η², ε
PERCENT = Kind("percent")  # held as a proportion
P = Kind("p")
DF = Kind("df")
STATISTIC = Kind("statistic")
CRITERION = Kind("criterion")  # log-likelihoods and their kin, where differences of 0.01 matter at any size
BAYES_FACTOR = Kind("bayes")
ESTIMATE = NUMBER.headed("Estimate")
T_OR_Z = STATISTIC.headed("t")  # z, where the table's degrees of freedom are all infinite

# The names that this package gives to its own columns.
USUAL = {
    "term": TERM.headed("Term"),
    "parameter": TERM.headed("Parameter"),
    "model": LABEL.headed("Model"),
    "design": LABEL.headed("Design"),
    "estimate": ESTIMATE,
    "se": NUMBER.headed("SE"),
    "sd": NUMBER.headed("SD"),
    "mean": NUMBER.headed("Mean"),
    "statistic": T_OR_Z,
    "F": STATISTIC,
    "chi2": STATISTIC.headed("χ²"),
    "df": DF,
    "df1": DF,
    "df2": DF,
    "p": P,
    "n": COUNT,
    "r": SHARE,
    "r2": SHARE.headed("R²"),
    "icc": SHARE.headed("ICC"),
    "epsilon": SHARE.headed("ε"),
    "partial_eta2": SHARE.headed("Partial η²"),
    "general_eta2": SHARE.headed("Generalised η²"),
    "bf10": BAYES_FACTOR.headed("BF₁₀"),
    "log_likelihood": CRITERION.headed("Log-likelihood"),
    "deviance": CRITERION.headed("Deviance"),
    "AIC": CRITERION,
    "BIC": CRITERION,
    "delta_AIC": CRITERION.headed("ΔAIC"),
    "n_parameters": COUNT.headed("Parameters"),
    "n_trials": COUNT.headed("Trials"),
    "n_failed": COUNT.headed("Not converged"),
    "power": NUMBER.headed("Power"),
    "dispersion": NUMBER.headed("Dispersion"),
    "pse": NUMBER.headed("PSE"),
    "jnd": NUMBER.headed("JND"),
    "sse": NUMBER.headed("Error, fitted"),
    "cv_sse": NUMBER.headed("Error, held out"),
    "cv_deviance": NUMBER.headed("Deviance, held out"),
    "leaves_range": LABEL.headed("Leaves [0, 1]"),
    "flag": LABEL.headed("Marked"),
    "tau": NUMBER.headed("SD between observers"),
}


def typed(table: pd.DataFrame, /, index: Kind | None = None, **kinds: Kind) -> pd.DataFrame:
    """A table whose columns this package named, with their kinds: as given, as it had them, or as in `USUAL`.

    `lower` and `upper` are the interval of `estimate`, and `d_lower` and `d_upper` that of `d`. An index holds levels
    of the user's columns, unless it is a term, parameter, model or design; `index` says otherwise.
    """
    names = table.columns.tolist()
    found = {name: USUAL[name] for name in names if name in USUAL}
    for name in names:
        stem, _, end = str(name).rpartition("_")
        if end in ("lower", "upper"):
            found[name] = Kind("lower" if end == "lower" else "upper", "95% CI", estimate=stem or "estimate")
    usual = USUAL.get(table.index.name, LEVEL)
    if "index kind" not in table.attrs and usual.style in ("term", "label"):
        index = index or usual
    return _carrying(table, found | kinds_of(table) | kinds, index or index_kind(table))


def keyed(keys: pd.DataFrame, table: pd.DataFrame, /, **kinds: Kind) -> pd.DataFrame:
    """`typed(table)` behind the user's own columns, row for row.

    A key that is named like one of the table's columns, such as `b` or `p`, becomes `b (condition)`.
    """
    table = typed(table, None, **kinds)
    names: list[str] = []
    for name in keys.columns:
        while name in table.columns or name in names:
            name = f"{name} (condition)"
        names.append(name)
    levels = {name: LEVEL.of(column) for name, column in zip(names, keys.columns, strict=True)}
    front = keys.set_axis(names, axis=1).set_axis(table.index)
    return _carrying(pd.concat([front, table], axis=1), kinds_of(table) | levels, index_kind(table))


def kinds_of(table: pd.DataFrame) -> dict[str, Kind]:
    return {name: Kind(*kind) for name, kind in table.attrs.get("kinds", {}).items()}  # JSON makes lists of them


def index_kind(table: pd.DataFrame) -> Kind:
    return Kind(*table.attrs.get("index kind", LEVEL))


def _carrying(table: pd.DataFrame, kinds: Mapping[str, Kind], index: Kind) -> pd.DataFrame:
    table = table.copy(deep=False)
    table.attrs = table.attrs | {"kinds": dict(kinds), "index kind": index}
    return table
