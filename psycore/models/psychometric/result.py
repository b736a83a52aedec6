"""Fitted psychometric curves."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from psycore.core import progress
from psycore.core.errors import InputError
from psycore.core.results import Claim, Report
from psycore.models.common.claims import label_order
from psycore.models.common.fit import Fit
from psycore.models.psychometric import contrasts, goodness, group
from psycore.models.psychometric.counts import Trials, keyed
from psycore.models.psychometric.observer import Curve
from psycore.models.psychometric.report import report
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array
from psycore.numerics.importance import SHARES
from psycore.present import words
from psycore.tables import columns

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PsychometricFit(Fit):
    model: ClassVar[str] = "psychometric"

    spec: CurveSpec
    trials: Trials
    members: tuple[Curve, ...]

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row a curve: the `by` columns, its estimates and misfit, `identified`, and a `flag` if it is in doubt."""

        def row(curve: Curve) -> list[Row]:
            about = {"n_trials": int(curve.counts.n.sum()), "identified": curve.identified, "flag": curve.flag}
            return [curve.estimates | curve.misfit | about]

        return self._table(row)

    def intervals(self) -> pd.DataFrame:
        """A row a curve and parameter, with its 95% credible or bootstrap interval."""

        def rows(curve: Curve) -> list[Row]:
            return [_interval(curve.estimates[name], ends, parameter=name) for name, ends in curve.quantiles.items()]

        return self._table(rows, "Computing intervals")

    def threshold(self, proportion: float) -> pd.DataFrame:
        """The level at which each curve reaches `proportion`. An infinite end means that it may never do so."""
        form = self.members[0].form
        if not form.guess[0] < proportion < 1 - form.lapse[0]:
            raise InputError(
                f"The curves lie between {form.guess[0]:g} and {1 - form.lapse[0]:g}, and never reach {proportion:g}."
            )

        def row(curve: Curve) -> list[Row]:
            levels = curve.draws.quantiles(form.level(curve.draws.values, proportion), SHARES)
            if self.spec.method != "bayes":
                levels[0] = form.level(curve.central, proportion)
            ends = np.where(levels == np.inf, np.inf, curve.counts.axis.x(levels))
            return [_interval(ends[0] if np.isfinite(levels[0]) else np.nan, ends)]

        return self._table(row, "Computing intervals")

    def differences(self) -> pd.DataFrame:
        """Between each pair of conditions (within each participant): b − a in the PSE or threshold, and in the JND."""
        return contrasts.differences(self.members, self.spec)

    def test_conditions(self, shared: Sequence[str] = ("lapse",)) -> pd.DataFrame:
        """Likelihood-ratio tests that conditions differ, with any of "lapse", "guess" and "slope" common to them."""
        return contrasts.likelihood_ratios(self.members, self.spec, shared)

    @property
    def has_group(self) -> bool:
        """Whether there are several observers, in few enough conditions to compare."""
        observers = {curve.participant for curve in self.members}
        conditions = {curve.condition for curve in self.members}
        return len(observers) > 1 and len(conditions) <= contrasts.MOST_CONDITIONS

    def group(self, parameter: str | None = None, include_marked: bool = False) -> group.GroupResult:
        """The population's mean in each condition and the differences between them, by a two-stage model."""
        return group.analyse(self.members, self.spec, parameter or self.spec.headline, include_marked)

    def goodness_of_fit(self) -> pd.DataFrame:
        """Deviance with its Monte Carlo p, Pearson dispersion, and the drift of residuals over trial order."""
        drift = iter(goodness.drift(self.members, self.trials))
        return self._table(lambda curve: [goodness.deviance_test(curve) | next(drift)], "Simulating observers")

    def residuals(self) -> pd.DataFrame:
        """A row a curve and level: k of n, the fitted proportion and the deviance residual."""
        return self._table(goodness.level_residuals)

    def compare_sigmoids(self) -> pd.DataFrame:
        """Each sigmoid's log-likelihood, AIC and cross-validated deviance, summed over the curves."""
        return goodness.compare_sigmoids([curve.counts for curve in self.members if np.isfinite(curve.peak)], self.spec)

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        """`proportion` at each row's stimulus and curve; no value for a curve that was not fitted."""
        frame = columns.select(data, [self.spec.stimulus, *self.spec.by])
        codes, keys = columns.combinations(frame[list(self.spec.by)].astype(object).fillna(""))
        known = {tuple(map(words.label, curve.counts.key)): curve for curve in self.members}
        x = columns.numbers(frame[self.spec.stimulus])
        proportion = np.full(len(frame), np.nan)
        for code, rows in pd.Series(codes).groupby(codes).indices.items():
            if curve := known.get(tuple(map(words.label, keys[code]))):
                proportion[rows] = curve.proportion(x[rows])
        return pd.DataFrame({"proportion": proportion}, index=data.index)

    def report(self) -> Report:
        return report(self)

    @property
    def terms(self) -> dict[str, list[str]]:
        return {"curves by": list(self.spec.by)}

    def claims(self) -> dict[str, Claim]:
        """Sampled numbers may move by six Monte Carlo errors, which are read off the draws themselves."""
        self.intervals()
        members = [self.members[index] for index in label_order(curve.counts.key for curve in self.members)]
        claims = {"identified": Claim([int(curve.identified) for curve in members], 0)}
        claims["highest log-likelihood"] = Claim([curve.peak for curve in members], 0.002)
        for name in (
            "pse",
            "threshold",
            "jnd",
            "midpoint",
            "width",
            "guess",
            "lapse",
            *(["eta"] if self.spec.method == "bayes" else []),
        ):
            values, errors = np.array([_claimed(curve, name) for curve in members]).transpose(1, 2, 0)
            claims |= {
                f"{name}: {part}": Claim(v, e)
                for part, v, e in zip(("estimate", "lower", "upper"), values, errors, strict=True)
            }
        if self.has_group:
            for title, table in (("group means", self.group().means), ("group differences", self.group().contrasts)):
                ends = table.iloc[label_order(table.index)][["estimate", "lower", "upper"]].to_numpy(float)
                claims[title] = Claim(ends, 0.03 * (ends[:, 2:] - ends[:, 1:2]))
        return claims

    def _table(self, rows: Callable[[Curve], Iterable[Row]], doing: str = "") -> pd.DataFrame:
        found = []
        for done, curve in enumerate(self.members):
            if doing:
                progress.report(done / len(self.members), doing)
            found += [(curve.counts.key, row) for row in rows(curve)]
        return keyed([key for key, _ in found], self.spec.by, pd.DataFrame([row for _, row in found]))


def _interval(estimate: float, quantiles: Array, **more: str) -> Row:
    return {**more, "estimate": estimate, "lower": quantiles[1], "upper": quantiles[2]}


def _claimed(curve: Curve, name: str) -> tuple[Array, Array]:
    """The estimate and the interval's ends, and the tolerance of each."""
    values = np.append(curve.estimates[name], curve.quantiles[name][1:])
    errors = 6 * curve.draws.interval(curve.quantities(curve.draws.values)[name])[1]
    if curve.spec.method != "bayes":  # an optimum is not sampled
        errors[0] /= 10
    floor = 1e-4 * (1 if name in ("guess", "lapse", "eta") else np.ptp(curve.counts.x) if len(curve.counts.x) else 0)
    return values, np.nan_to_num(errors, posinf=0) + floor
