"""One point for each participant: who is odd, and whether two scores go together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.explore.numbers.cells import PersonCells
from psycore.explore.numbers.means import paired
from psycore.explore.numbers.profile import title
from psycore.explore.rows import ViewRows
from psycore.numerics.arrays import MAD_TO_SD, Array, Mask
from psycore.numerics.t_tests import correlation
from psycore.present import kinds, words
from psycore.tables.columns import LARGEST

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


class _Measure:
    """A column's score for each participant, from the rows that have it: a trial without a time is still an error."""

    def __init__(self, rows: ViewRows, name: str) -> None:
        self.known = np.abs(rows.scores(name)) <= LARGEST
        own = rows.only(self.known)
        self.label, self.cells, self.values = rows.labels.column(name), PersonCells(own), own.scores(name)
        self.proportion = rows.source.measure(name).success is not None
        statistic = "mean" if self.proportion else rows.view.statistic
        self.centres, self.trials = self.cells.centres(self.values, statistic)[..., 0], self.cells.counts[..., 0]
        self.title = title(rows, name) if self.proportion else f"{statistic.capitalize()} {title(rows, name)}"


def _drawn(rows: ViewRows, measures: list[_Measure]) -> tuple[ViewRows, str]:
    """The rows that enter a dot, and a sentence on those that enter only one of its two values."""
    names = words.listing((measure.label for measure in measures), last="or")
    used = np.any([each.known for each in measures], axis=0)
    used &= rows.own(np.all([each.trials > 0 for each in measures], axis=0))
    if not used[rows.kept].any():
        raise InputError(f"Every participant lacks {names}. Choose other columns.")
    halves = (
        f" Rows with no {one.label} ({count:,}) still count for {other.label}."
        for one, other in zip(measures, measures[::-1], strict=True)
        if (count := np.count_nonzero(used & rows.kept & ~one.known))
    )
    return rows.only(used, f"with a gap in {names}"), "".join(halves)


def speed_and_accuracy(rows: ViewRows, accuracy: str | None) -> Scatter:
    """Without a column of accuracy, the outcome's SD takes its place; for a proportion, the number of trials."""
    measures = [_Measure(rows, name) for name in (rows.view.outcome, accuracy) if name]
    rows, halves = _drawn(rows, measures)
    speed, right = measures[0], measures[-1]
    if accuracy:
        y, y_title = right.centres, right.title
        spread = np.nanstd(rows.scores(accuracy)[rows.kept])
        noise = spread / np.sqrt(np.maximum(right.trials, 1))  # near ceiling, one more error is not odd
    elif speed.proportion:
        y, y_title, noise = speed.trials, "Trials", FEW_LOST * speed.trials
    else:
        y, y_title = speed.cells.sds(speed.values)[..., 0], f"SD of {title(rows, rows.view.outcome)}"
        noise = np.zeros(y.shape)
        rows = rows.only(rows.own(speed.trials > 1), "of participants with one trial, who have no SD")
        if not rows.kept.any():
            raise InputError("Nobody has more than one trial, so there are no SDs. A histogram shows who is far out.")
    x = speed.centres
    judged = ~np.isnan(x + y) & rows.present[:, None, None]
    odd = _odd(x, judged, np.zeros(x.shape)) | _odd(y, judged, noise)
    return Scatter(
        rows=rows,
        x=x,
        y=y,
        trials=PersonCells(rows).counts[..., 0],
        x_title=speed.title,
        y_title=y_title,
        about=f"A dot is a participant.{halves} {_verdict(rows, odd, judged)}",
        odd=odd,
    )


def _odd(values: Array, judged: Mask, least_spread: Array) -> Mask:
    found = np.zeros(values.shape, bool)
    for series in np.ndindex(values.shape[1:]):
        who = judged[:, *series]
        if who.sum() >= FEWEST_TO_JUDGE:
            distance = np.abs(values[who, *series] - np.median(values[who, *series]))
            spread = MAD_TO_SD * np.median(distance) or distance.mean()  # more than half may be equal
            found[who, *series] = distance > ODD * np.maximum(spread, least_spread[who, *series])
    return found


def _verdict(rows: ViewRows, odd: Mask, judged: Mask) -> str:
    if judged.sum(axis=0).max() < FEWEST_TO_JUDGE:
        return "There are too few participants to call anybody odd."
    apart = [rows.labels.column(name) for name in (rows.view.panels, rows.view.colour) if name]
    among = f" of their {words.listing(apart)}" if apart else ""
    rule = f"more than {ODD} robust SDs from the median{among} on either axis"
    who = words.listing((rows.names[person] for person in np.flatnonzero(odd.any(axis=(1, 2)))), 12)
    return f"Named, as {rule}: {who}." if who else f"Nobody is {rule}."


def two_measures(rows: ViewRows, against: str) -> Scatter:
    y, x = _Measure(rows, rows.view.outcome), _Measure(rows, against)
    rows, halves = _drawn(rows, [y, x])
    return Scatter(
        rows=rows,
        x=x.centres,
        y=y.centres,
        trials=PersonCells(rows).counts[..., 0],
        x_title=x.title,
        y_title=y.title,
        about=f"A dot is a participant.{halves}",
    )


def two_conditions(rows: ViewRows, condition: str) -> Scatter:
    rows, cells, levels = paired(rows, condition)
    x, y = np.moveaxis(cells.centres(rows.y, rows.view.statistic), -1, 0)
    x_title, y_title = (f"{title(rows, rows.view.outcome)}, {level}" for level in levels)
    about = f"A dot is a participant's {rows.view.statistic}s."
    return Scatter(rows=rows, x=x, y=y, trials=cells.counts.sum(axis=-1), x_title=x_title, y_title=y_title, about=about)
