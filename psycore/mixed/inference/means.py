"""Marginal means and simple slopes, with their contrasts.

Every test is made on the model's own scale. Estimates and intervals are then carried to the scale that is shown, in
such a way that an interval excludes zero exactly when its test is significant.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from psycore.core.errors import InputError
from psycore.mixed.inference.effects import Predictions
from psycore.numerics.arrays import Array, Index
from psycore.numerics.t_tests import holm
from psycore.numerics.tukey import tukey_critical, tukey_p
from psycore.numerics.wald import wald_table
from psycore.present import kinds, printed, words
from psycore.tables import columns

MOST_CONTRASTS = 20_000
ADJUSTMENTS = ("tukey", "holm", "bonferroni", "none")
ANGLES = np.linspace(0, 2 * np.pi, 96, endpoint=False)[:, None]  # the nearest is within 0.05% of an ellipse's extreme
SLOPE_STEP = 1e-3  # in standard errors
MOST_RESCALED = 2  # up to this, no end of an interval can be carried across zero


@dataclass(frozen=True)
class Comparison:
    means: pd.DataFrame  # a row a cell: estimate, se, df, statistic, p, lower, upper
    contrasts: pd.DataFrame  # a row a pair: the `by` columns, a, b, and the same for a − b

    def __repr__(self) -> str:
        return "\n\n".join(printed.as_text(table) for table in (self.means, self.contrasts))


def means_table(found: Predictions, cells: pd.DataFrame) -> pd.DataFrame:
    linear = found.inference.table(found.rows if found.shown_rows is None else found.shown_rows, _index(cells))
    table = wald_table(found.centre, linear["se"], linear["df"], linear.index)
    if not found.against_zero:
        table[["statistic", "p"]] = np.nan
    if found.bend:
        every = np.arange(len(cells))
        estimate, *ends = found.bend(table[["estimate", "lower", "upper"]].to_numpy().T, every)
        se = np.abs(_slopes(found, table["se"].to_numpy())) * table["se"]
        table = table.assign(estimate=estimate, se=se, lower=np.minimum(*ends), upper=np.maximum(*ends))
    return kinds.typed(table)


def compare(found: Predictions, cells: pd.DataFrame, by: Sequence[str], adjust: str) -> Comparison:
    """All pairs of cells within each combination of `by`; each such family is adjusted by itself."""
    if adjust not in ADJUSTMENTS:
        raise InputError(f"adjust must be {words.listing(ADJUSTMENTS, last='or')}, not {adjust!r}.")
    known = np.flatnonzero(~np.isnan(found.centre))
    family = columns.combinations(cells[list(by)]).codes[known]
    if np.sum(np.bincount(family).astype(float) ** 2) / 2 > MOST_CONTRASTS:
        raise InputError(f"That makes more than {MOST_CONTRASTS:,} contrasts. Compare within levels of another factor.")
    parts, firsts, seconds = [], [], []
    for members in [known[family == code] for code in pd.unique(family)] or [known]:
        a, b = (members[side] for side in np.triu_indices(len(members), 1))
        differ = found.inference.errors(found.rows[a] - found.rows[b]) != 0  # else the model rules a difference out
        firsts.append(a[differ])
        seconds.append(b[differ])
        parts.append(differences(found, a[differ], b[differ], len(members), adjust))
    a, b = np.concatenate(firsts), np.concatenate(seconds)
    compared = cells.drop(columns=list(by))
    if compared.shape[1] == 1:
        labels, kind = compared.iloc[:, 0].to_numpy(object), kinds.LEVEL.of(compared.columns[0])
    else:
        labels, kind = np.array([", ".join(map(words.label, cell)) for cell in compared.to_numpy(object)]), kinds.LABEL
    pairs = pd.DataFrame({"a": labels[a].tolist(), "b": labels[b].tolist()}).join(pd.concat(parts, ignore_index=True))
    contrasts = kinds.keyed(cells[list(by)].iloc[a], pairs, a=kind.headed("a"), b=kind.headed("b"))
    return Comparison(means_table(found, cells), contrasts)


def differences(found: Predictions, a: Index, b: Index, means: int = 2, adjust: str = "none") -> pd.DataFrame:
    """Cells `a` less cells `b`, as one family of comparisons among so many means."""
    linear = found.inference.table(found.rows[a] - found.rows[b], pd.RangeIndex(len(a)))
    table = wald_table(found.centre[a] - found.centre[b], linear["se"], linear["df"], linear.index)
    p, critical = _adjusted(table, means, adjust)
    estimate, se = table["estimate"].to_numpy(), table["se"].to_numpy()
    if not found.bend:
        return table.assign(p=p, lower=estimate - critical * se, upper=estimate + critical * se)
    # The least and greatest difference over the ellipse of the two cells that the test does not reject.
    errors = found.inference.errors(found.rows)
    with_difference = (errors[a] ** 2 - errors[b] ** 2 + se**2) / (2 * se)
    apart = np.sqrt(np.maximum(errors[a] ** 2 - with_difference**2, 0))
    first = found.centre[a] + critical * (with_difference * np.cos(ANGLES) + apart * np.sin(ANGLES))
    second = first - estimate - critical * se * np.cos(ANGLES)
    possible = found.bend(first, a) - found.bend(second, b)
    shown = found.bend(found.centre, np.arange(len(errors)))
    slopes, estimate = _slopes(found, errors)[:, None], shown[a] - shown[b]
    held, free = (
        found.inference.errors(rows[a] * slopes[a] - rows[b] * slopes[b])
        for rows in (found.rows, found.rows if found.shown_rows is None else found.shown_rows)
    )
    lower, upper = _rescaled(np.array([possible.min(axis=0), possible.max(axis=0)]), estimate, free, held)
    return table.assign(estimate=estimate, se=free, p=p, lower=lower, upper=upper)


@np.errstate(all="ignore")
def _rescaled(ends: Array, estimate: Array, free: Array, held: Array) -> Array:
    """The ellipse holds the other parameters still, but a rating's cutpoints spread as its effects grow.

    So the ends move by the ratio of the errors with them `free` and `held`. An end at zero stays, as the test does.
    """
    ratio = np.clip(np.nan_to_num(free / held, nan=1), 1 / MOST_RESCALED, MOST_RESCALED)
    return estimate + (ends - estimate) * ratio ** np.fmin(np.abs(ends / estimate), 1)


def weighted(found: Predictions, weights: Array) -> pd.DataFrame:
    """Sums of the cells with weights (contrasts, cells), on the tested scale."""
    linear = found.inference.table(weights @ found.rows, pd.RangeIndex(len(weights)))
    estimate = weights @ np.nan_to_num(found.centre)
    known = ~((weights != 0) & np.isnan(found.centre)).any(axis=1)
    return wald_table(np.where(known, estimate, np.nan), linear["se"], linear["df"], linear.index)


def _slopes(found: Predictions, errors: Array) -> Array:
    assert found.bend
    step, every = SLOPE_STEP * np.where(errors > 0, errors, 1), np.arange(len(errors))
    return (found.bend(found.centre + step, every) - found.bend(found.centre - step, every)) / (2 * step)


def _index(cells: pd.DataFrame) -> pd.Index:
    if cells.shape[1] == 0:
        return pd.Index(["overall"], name="cell")
    return pd.MultiIndex.from_frame(cells) if cells.shape[1] > 1 else pd.Index(cells.iloc[:, 0])


def _adjusted(pairs: pd.DataFrame, means: int, adjust: str) -> tuple[Array, Array]:
    """p, and the critical t of the intervals. Holm's method has no intervals of its own, so it takes Bonferroni's."""
    df, p = pairs["df"].to_numpy(), pairs["p"].to_numpy()
    if adjust == "none" or len(pairs) < 2:
        return p, stdtrit(df, 0.975)
    if adjust == "tukey":
        return tukey_p(pairs["statistic"].to_numpy(), means, df), tukey_critical(means, df)
    return holm(p) if adjust == "holm" else np.minimum(len(p) * p, 1), stdtrit(df, 1 - 0.025 / len(pairs))
