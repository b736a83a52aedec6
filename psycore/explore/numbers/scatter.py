"""One point for each participant: who is odd, and whether two scores go together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.explore.numbers import means
from psycore.explore.numbers.cells import PersonCells
from psycore.explore.numbers.profile import title
from psycore.explore.numbers.quantiles import account_for_pairs, chosen_pair
from psycore.explore.rows import ViewRows
from psycore.numerics.arrays import Array, Mask
from psycore.numerics.t_tests import correlation
from psycore.present import kinds, words

MAD_TO_SD = 1.4826
ODD = 3  # robust SDs from the others' median
FEW_LOST = 0.05  # of one's trials
FEWEST_TO_JUDGE = 6
FEWEST_TO_CORRELATE = 4


@dataclass(frozen=True, kw_only=True)
class Scatter:
    rows: ViewRows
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


def speed_and_accuracy(rows: ViewRows, accuracy: str | None) -> Scatter:
    """Without a column of accuracy, the outcome's SD takes its place; for a proportion, the number of trials."""
    cells, outcome = PersonCells(rows), title(rows, rows.view.outcome)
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


def two_measures(rows: ViewRows, against: str) -> Scatter:
    cells, statistic = PersonCells(rows), rows.view.statistic
    return Scatter(
        rows=rows,
        x=cells.centres(rows.scores(against), statistic)[..., 0],
        y=cells.centres(rows.y, statistic)[..., 0],
        trials=cells.counts[..., 0],
        x_title=title(rows, against),
        y_title=title(rows, rows.view.outcome),
        about=f"A dot is a participant's {statistic}s.",
    )


def two_conditions(rows: ViewRows, condition: str) -> Scatter:
    codes, levels = rows.factor(condition, means.MOST_CONDITIONS)
    pair = chosen_pair(rows, condition, levels)
    cells = PersonCells(rows, codes, len(levels))
    values = cells.centres(rows.y, rows.view.statistic)
    x, y = (values[..., code] for code in pair)
    account_for_pairs(rows, cells, pair, ~np.isnan(x + y)[..., None], condition)
    outcome = title(rows, rows.view.outcome)
    x_title, y_title = (f"{outcome}, {rows.level_title(condition, levels[code])}" for code in pair)
    trials = cells.counts[..., list(pair)].sum(axis=-1)
    about = f"A dot is a participant's {rows.view.statistic}s."
    return Scatter(rows=rows, x=x, y=y, trials=trials, x_title=x_title, y_title=y_title, about=about)
