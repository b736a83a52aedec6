"""One point, or one row, for each participant."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.explore.numbers import means, sequence
from psycore.explore.numbers.cells import Cells
from psycore.explore.numbers.profile import Profile, title
from psycore.explore.numbers.quantiles import account_for_pairs, chosen_pair
from psycore.explore.rows import Rows
from psycore.numerics.arrays import Array, Index, Mask
from psycore.numerics.t_tests import correlation
from psycore.present import kinds, words
from psycore.tables import columns

MAD_TO_SD = 1.4826
ODD = 3  # robust SDs from the others' median
FEW_LOST = 0.05  # of one's trials
FEWEST_TO_JUDGE = 6
FEWEST_TO_CORRELATE = 4


@dataclass(frozen=True, kw_only=True)
class Scatter:
    rows: Rows
    x: Array  # (participants, panels, colours)
    y: Array
    trials: Array
    x_title: str
    y_title: str
    about: str
    odd: Mask | None = None  # None where the question is how the two go together

    @cached_property
    def filled(self) -> Mask:
        return ~np.isnan(self.x + self.y) & self.rows.present[:, None, None]

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """Pearson's, in each panel and colour with enough participants."""
        panels, colours = np.nonzero(self.filled.sum(axis=0) >= FEWEST_TO_CORRELATE)
        found = []
        for panel, colour in zip(panels, colours, strict=True):
            who = self.filled[:, panel, colour]
            fit = correlation(self.x[who, panel, colour], self.y[who, panel, colour])
            found.append([fit.r, *fit.interval(), fit.df, fit.p, int(who.sum())])
        table = pd.DataFrame(found, columns=["r", "r_lower", "r_upper", "df", "p", "participants"])
        return kinds.keyed(self.rows.keys(panels, colours), table, participants=kinds.COUNT.headed("Participants"))

    def table(self) -> pd.DataFrame:
        person, panel, colour = np.nonzero(self.filled)
        numbers = {"x": self.x, "y": self.y, "n_trials": self.trials} | ({} if self.odd is None else {"odd": self.odd})
        return kinds.keyed(
            self.rows.keys(panel, colour, person),
            pd.DataFrame({name: values[self.filled] for name, values in numbers.items()}),
            x=kinds.NUMBER.headed(self.x_title),
            y=kinds.NUMBER.headed(self.y_title),
            odd=kinds.LABEL.headed("Odd"),
        )

    @property
    def caption(self) -> str:
        if self.odd is not None or self.correlations.empty:
            return self.about
        if self.filled[0].size > 1:
            return f"{self.about} The table has the correlations."
        r, lower, upper, df, p, _ = self.correlations.iloc[0, -6:]
        if np.isnan(r):
            return f"{self.about} One of the two does not vary, so there is no correlation."
        return f"{self.about} r({df:.0f}) = {words.estimate(r, lower, upper, words.share)}, {words.p_value(p)}."


def speed_and_accuracy(rows: Rows, accuracy: str | None) -> Scatter:
    """Without a column of accuracy, the outcome's SD takes its place; for a proportion, the number of trials."""
    cells, outcome = Cells(rows), title(rows, rows.view.outcome)
    x, trials = cells.centres(rows.y, rows.view.statistic)[..., 0], cells.counts[..., 0]
    proportion = rows.source.measure(rows.view.outcome).success is not None
    if accuracy:
        y_title = title(rows, accuracy)
        right = rows.scores(accuracy)
        y = cells.means(right)[..., 0]
        noise = right[rows.kept].std() / np.sqrt(np.maximum(trials, 1))  # near ceiling, one more error is not odd
    elif proportion:
        y, y_title, noise = np.where(trials > 0, trials, np.nan), "Trials", FEW_LOST * trials
    else:
        y_title = f"SD of {outcome}"
        y, noise = cells.sds(rows.y)[..., 0], np.zeros(trials.shape)
        alone = trials[rows.present] == 1
        if np.isnan(y[rows.present]).all():
            raise InputError("Nobody has more than one trial, so there are no SDs. A histogram shows who is far out.")
        x = np.where(np.isnan(y), np.nan, x)
        rows.set_aside(alone.sum(), "of participants with one trial, who have no SD")
    odd = _odd(x, rows.present, np.zeros(trials.shape)) | _odd(y, rows.present, noise)
    who = words.listing((rows.names[person] for person in np.flatnonzero(odd.any(axis=(1, 2)))), 12)
    rule = f"more than {ODD} robust SDs from the median on either axis"
    if (~np.isnan(x[rows.present])).sum(axis=0).max() < FEWEST_TO_JUDGE:
        about = "There are too few participants to call anybody odd."
    else:
        about = f"Named, as {rule}: {who}." if who else f"Nobody is {rule}."
    return Scatter(
        rows=rows,
        x=x,
        y=y,
        trials=trials,
        x_title=outcome if proportion else f"{rows.view.statistic.capitalize()} {outcome}",
        y_title=y_title,
        about=f"A dot is a participant. {about}",
        odd=odd,
    )


def _odd(values: Array, present: Mask, least_spread: Array) -> Mask:
    found = np.zeros(values.shape, bool)
    for series in np.ndindex(values.shape[1:]):
        who = present & ~np.isnan(values[:, *series])
        if who.sum() >= FEWEST_TO_JUDGE:
            distance = np.abs(values[who, *series] - np.median(values[who, *series]))
            spread = MAD_TO_SD * np.median(distance) or distance.mean()  # more than half may be equal
            found[who, *series] = distance > ODD * np.maximum(spread, least_spread[who, *series])
    return found


def two_measures(rows: Rows, against: str) -> Scatter:
    cells, statistic = Cells(rows), rows.view.statistic
    return Scatter(
        rows=rows,
        x=cells.centres(rows.scores(against), statistic)[..., 0],
        y=cells.centres(rows.y, statistic)[..., 0],
        trials=cells.counts[..., 0],
        x_title=title(rows, against),
        y_title=title(rows, rows.view.outcome),
        about=f"A dot is a participant's {statistic}s.",
    )


def two_conditions(rows: Rows, condition: str) -> Scatter:
    codes, levels = rows.factor(condition, means.MOST_CONDITIONS)
    pair = chosen_pair(rows, condition, levels)
    cells = Cells(rows, codes, len(levels))
    values = cells.centres(rows.y, rows.view.statistic)
    x, y = (values[..., code] for code in pair)
    account_for_pairs(rows, cells, pair, ~np.isnan(x + y)[..., None], condition)
    outcome = title(rows, rows.view.outcome)
    x_title, y_title = (f"{outcome}, {rows.level_title(condition, levels[code])}" for code in pair)
    trials = cells.counts[..., list(pair)].sum(axis=-1)
    about = f"A dot is a participant's {rows.view.statistic}s."
    return Scatter(rows=rows, x=x, y=y, trials=trials, x_title=x_title, y_title=y_title, about=about)


@dataclass(frozen=True, kw_only=True)
class Gallery:
    """Each participant's trials and means."""

    rows: Rows
    profile: Profile
    x: Array  # of each trial
    order: Index  # of the participants
    caption: str = "Dots are trials, solid lines the participant's means, and dotted lines the means of all."

    def table(self) -> pd.DataFrame:
        return self.profile.by_participant()


def gallery(rows: Rows, across: str | None) -> Gallery:
    own = rows.only(rows.kept | ~rows.present[rows.person.codes])  # an excluded trial is drawn, but is in no mean
    if across is None:
        profile, x = sequence.running_mean(own, None), sequence.trial_numbers(rows, None)
    elif columns.is_number(rows.source.column(across)):
        profile, x = means.along_number(own, across), rows.numbers(across)
    else:
        profile, x = means.by_condition(own, across), rows.factor(across, means.MOST_CONDITIONS).codes
    return Gallery(rows=rows, profile=profile, x=x, order=_sorted(own, own.y))


@dataclass(frozen=True, kw_only=True)
class Tally:
    """Trials with an outcome, and rows with a gap in it, as (participants, panels, colours, conditions)."""

    rows: Rows
    trials: Array
    gaps: Array
    levels: list[object]
    order: Index

    def table(self) -> pd.DataFrame:
        expected = self.expected & self.rows.present[:, None, None, None]
        person, panel, colour, level = np.nonzero(expected)
        keys = self.rows.keys(panel, colour, person)
        if self.rows.view.condition:
            keys[self.rows.view.condition] = pd.Series(self.levels).array[level]
        numbers = pd.DataFrame({"n_trials": self.trials[expected], "gaps": self.gaps[expected]})
        return kinds.keyed(keys, numbers, gaps=kinds.COUNT.headed("Gaps"))

    @cached_property
    def expected(self) -> Mask:
        """The cells that a participant should have: all that occur, but for the other levels of a factor of groups."""
        has = self.trials + self.gaps > 0
        found = np.broadcast_to(has.any(axis=0), has.shape)
        for axis in (1, 2, 3):
            own = has.any(axis=tuple({1, 2, 3} - {axis}), keepdims=True)
            if own.sum(axis=axis).max() == 1:
                found = found & own
        return found

    @cached_property
    def lacking(self) -> Array:
        """The share of a cell's usual number of trials, its median, that each participant lacks."""
        counted = self.expected & self.rows.present[:, None, None, None]
        usual = np.ma.median(np.ma.array(self.trials, mask=~counted), axis=0).filled(0)
        return np.where(counted, np.maximum(1 - self.trials / np.maximum(usual, 1), 0), np.nan)

    @property
    def caption(self) -> str:
        trials = self.trials[self.expected & self.rows.present[:, None, None, None]]
        gaps, outcome = self.gaps[self.rows.present].sum(), self.rows.labels.column(self.rows.view.outcome)
        span = " to ".join(dict.fromkeys([f"{trials.min():,}", f"{trials.max():,}"]))
        empty = f" Empty cells: {np.sum(trials == 0):,}." if trials.min() == 0 else ""
        return f"Trials in a cell: {span}.{empty} Gaps in {outcome}{', in brackets' if gaps else ''}: {gaps:,}."


def tally(rows: Rows, condition: str | None) -> Tally:
    codes, levels = rows.factor(condition, means.MOST_CONDITIONS)
    cells = Cells(rows, codes, len(levels))
    known = rows.source.column(rows.view.outcome).notna().to_numpy()[rows.places]
    trials = cells.sums(known).astype(int)
    fewest = np.argsort(trials.sum(axis=(1, 2, 3)), kind="stable")
    order = _by_name(rows) if rows.view.order == "name" else fewest
    return Tally(rows=rows, trials=trials, gaps=cells.counts - trials, levels=levels, order=order)


def _sorted(rows: Rows, values: Array) -> Index:
    """Participants by name, or with the lowest mean, the largest SD or the fewest trials first."""
    if rows.view.order == "name":
        return _by_name(rows)
    own = pd.Series(values).groupby(rows.person.codes)
    keys = {"mean": own.mean, "sd": lambda: -own.std(), "trials": own.size}
    return np.argsort(np.asarray(keys[rows.view.order]()), kind="stable")


def _by_name(rows: Rows) -> Index:
    """S2 before S10."""
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name) for name in rows.names]
    return np.argsort(padded, kind="stable")
