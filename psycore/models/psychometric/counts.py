"""From trials to counts: k of n at each level of each curve."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.models.psychometric.sigmoids import LARGEST_EXPONENT
from psycore.models.psychometric.spec import CurveSpec, Who
from psycore.numerics.arrays import Array, Index, Mask
from psycore.present import kinds, words
from psycore.tables import columns

MOST_CURVES = 5000
SAME_LEVEL = 1e-13  # levels that differ only by rounding, such as 0.3 and 0.1 + 0.2, are one
PERCENT = r"(?i)percent|prozent|pct|%"
ROUNDED = 0.0051  # a proportion may be written with two decimals
BLANK = -1e4  # where a stimulus of zero stands on a log axis: so far out that every curve is at its asymptote


class Axis(NamedTuple):
    """The stimulus as t, which runs from −1 to 1 over a curve's levels whatever their units."""

    log: bool
    centre: float
    half_range: float

    def t(self, x: Array) -> Array:
        if not self.log:
            return (x - self.centre) / self.half_range
        return np.where(x == 0, BLANK, (np.log(np.where(x > 0, x, np.nan)) - self.centre) / self.half_range)

    def x(self, t: Array) -> Array:
        value = self.centre + self.half_range * t
        return np.exp(np.minimum(value, LARGEST_EXPONENT)) if self.log else value


class Tally(NamedTuple):
    key: tuple[Label, ...]  # the values of the `by` columns
    x: Array  # the levels, in order
    k: Array
    n: Array
    axis: Axis
    standard: float
    condition: int  # its condition's place in the order of levels

    @property
    def t(self) -> Array:
        return self.axis.t(self.x)

    def binned(self, most: int) -> Array:
        """t, k and n, with neighbouring levels pooled if there are more than `most`."""
        t = self.t
        if len(t) <= most:
            return np.array([t, self.k, self.n])
        bins = np.arange(len(t)) * (most - 1) // len(t) + (t > BLANK)
        size = np.bincount(bins)
        return np.array([np.bincount(bins, part)[size > 0] for part in (t / size[bins], self.k, self.n)])

    def only(self, levels: slice | Mask) -> "Tally":
        return self._replace(x=self.x[levels], k=self.k[levels], n=self.n[levels])

    def on_axis(self, log: bool) -> "Tally":
        values = np.log(self.x[self.x > 0]) if log else self.x
        low, high = (values[0], values[-1]) if len(values) else (0, 0)
        return self._replace(axis=Axis(log, (low + high) / 2, (high - low) / 2 or 1))


class CurveTrials(NamedTuple):
    """The rows, in their own order."""

    curve: Index
    x: Array
    k: Array
    n: Array


def settled(spec: CurveSpec, frame: pd.DataFrame) -> CurveSpec:
    """The choices as they are applied, with defaults filled in."""
    by = tuple(
        dict.fromkeys([*([spec.participant] if spec.participant and spec.participant not in spec.by else []), *spec.by])
    )
    roles = [spec.stimulus, spec.response, *([spec.trials] if spec.trials else []), *by]
    if len(set(roles)) < len(roles):
        raise InputError(
            f"Column {next(name for name in roles if roles.count(name) > 1)!r} has two roles. Give it one."
        )
    if spec.trials and spec.positive is not None:
        raise InputError(
            "Give either the response that counts, for trials, or the number of trials, for counts; not both."
        )
    guess = spec.max_guess if spec.guess == "free" else spec.guess
    lapse = spec.max_lapse if spec.lapse == "free" else spec.lapse
    if (lapse if isinstance(guess, str) else guess) + lapse > 1:
        raise InputError("The largest guess and lapse rates add up to more than 1. Lower one of them.")
    if spec.form != "sigmoid" and spec.method == "bayes" and spec.prior == "psignifit":
        raise InputError(f"psignifit's prior is for sigmoids. For a {spec.form}, choose the broad prior.")
    if spec.form == "bell" and spec.sigmoid != "gauss":
        raise InputError("The bell is Gaussian. For sides that follow another sigmoid, choose the window.")
    spec = replace(spec, by=by, axis="log" if spec.sigmoid == "weibull" else spec.axis)
    return replace(spec, levels=columns.declared_levels(frame, spec.conditions, spec.levels))


def read_trials(frame: pd.DataFrame, spec: CurveSpec) -> tuple[CurveTrials, list[Tally]]:
    """`frame` holds complete rows."""
    x = columns.numbers(frame[spec.stimulus])
    if x.min() == x.max():
        raise InputError(
            f"The stimulus {spec.stimulus!r} is {words.label(x[0])} on every trial. Pick the column that varies."
        )
    if spec.axis == "log" and x.min() < 0:
        raise InputError(
            f"A log axis, which the Weibull also uses, cannot hold the level {x.min():g} of {spec.stimulus!r}. "
            "If the levels are already logarithms, choose the Gumbel on a linear axis."
        )
    if spec.trials:
        k, n = successes(frame[spec.response], frame[spec.trials])
    else:
        k, n = _answers(frame[spec.response], spec.positive), np.ones(len(x))
    k = np.where(rows_of(frame, spec.flip, spec), n - k, k)
    curve, keys = columns.combinations(frame[list(spec.by)], spec.levels)
    if len(keys) > MOST_CURVES:
        raise InputError(
            f"{words.listing(spec.by)} split the data into {len(keys):,} curves; the limit is {MOST_CURVES:,}."
        )
    level, values = pd.factorize(x, sort=True)
    distinct = np.append(True, np.diff(values) > SAME_LEVEL * np.abs(values[1:]))
    level, values = (np.cumsum(distinct) - 1)[level], values[distinct]
    cell, cells = pd.factorize(curve * len(values) + level, sort=True)
    sums = np.array([values[cells % len(values)], np.bincount(cell, k), np.bincount(cell, n)])
    parts = np.split(sums, np.searchsorted(cells // len(values), np.arange(1, len(keys))), axis=1)
    conditions = np.empty(len(keys), int)
    conditions[curve] = columns.combinations(frame[list(spec.conditions)], spec.levels, labelled=False).codes
    curves = [
        Tally(key, x[n > 0], k[n > 0], n[n > 0], Axis(False, 0, 1), standard, condition).on_axis(spec.axis == "log")
        for key, (x, k, n), standard, condition in zip(
            keys, parts, _standards(frame, spec, curve, len(keys)), conditions, strict=True
        )
    ]
    if max(len(counts.x) for counts in curves) < 2:
        raise InputError(f"Within each curve, {spec.stimulus!r} has only one level. Split by fewer columns.")
    return CurveTrials(curve, values[level], k, n), curves


def rows_of(frame: pd.DataFrame, people: Sequence[Who], spec: CurveSpec) -> Mask:
    """Nobody has to be there: a saved analysis may be run on other participants."""
    found = np.zeros(len(frame), bool)
    for who in people:
        if not isinstance(who, dict) and not spec.participant:
            raise InputError(f"To leave out or flip {who!r}, name the participant column.")
        values = who if isinstance(who, dict) else {spec.participant: who}
        found |= np.all([columns.positions(frame[name], [value]) == 0 for name, value in values.items()], axis=0)
    return found


def _answers(response: pd.Series, positive: object) -> Array:
    codes, levels = columns.factor(response)
    labels = [{"True": "1", "False": "0"}.get(words.label(level), words.label(level)) for level in [*levels, positive]]
    wanted = labels.pop()
    if positive is None and not set(labels) <= {"0", "1"}:
        raise InputError(f"Say which value of {response.name!r} counts as a yes: it holds {words.listing(levels)}.")
    if positive is not None and wanted not in labels:
        raise InputError(
            f"The response {positive!r} never occurs in {response.name!r}, which holds {words.listing(levels)}."
        )
    if len(levels) > 2:
        raise InputError(
            f"Column {response.name!r} must hold two responses, but it holds {len(levels):,}: {words.listing(levels)}. "
            "Treat a timeout as missing; or, if these are counts, name the column with the number of trials."
        )
    return np.array([label == ("1" if positive is None else wanted) for label in labels], float)[codes]


def successes(response: pd.Series, trials: pd.Series) -> tuple[Array, Array]:
    """k and n, of complete columns. The response is a count, a proportion, or a percentage that is named as one."""
    n, values = columns.counts(trials), columns.numbers(response)
    share = values / 100 if re.search(PERCENT, str(response.name)) and (values > 1).any() else values
    if (share != np.round(share)).any() and ((share >= 0) & (share <= 1)).all():
        k = np.round(share * n)
        if (np.abs(k - share * n) <= ROUNDED * n).all():
            return k, n
    k = columns.counts(response)
    if (k > n).any():
        raise InputError(
            f"{response.name!r} exceeds {trials.name!r} in row {response.index[k > n][0]}. Are the two swapped?"
        )
    return k, n


def _standards(frame: pd.DataFrame, spec: CurveSpec, curve: Index, count: int) -> Array:
    if not isinstance(spec.standard, str):
        return np.full(count, np.nan if spec.standard is None else spec.standard)
    values, standards = columns.numbers(frame[spec.standard]), np.empty(count)
    standards[curve] = values
    if (standards[curve] != values).any():
        raise InputError(f"The standard {spec.standard!r} varies within a curve. Add it to the conditions.")
    return standards


def pooled(curves: Sequence[Tally]) -> Tally:
    """All their trials as one curve."""
    x, k, n = (np.concatenate(part) for part in zip(*((each.x, each.k, each.n) for each in curves), strict=True))
    levels, level = np.unique(x, return_inverse=True)
    together = curves[0]._replace(x=levels, k=np.bincount(level, k), n=np.bincount(level, n))
    return together.on_axis(together.axis.log)


def keyed(
    keys: Sequence[tuple[Label | None, ...]], names: Sequence[str], table: pd.DataFrame, /, **known: kinds.Kind
) -> pd.DataFrame:
    """`table` with the key columns in front."""
    return kinds.keyed(pd.DataFrame(list(keys) if names else None, range(len(table)), list(names)), table, **known)
