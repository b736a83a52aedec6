"""Whether conditions differ for one observer: by the difference of draws, and by likelihood ratio."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from psycore.core import progress
from psycore.core.errors import InputError
from psycore.models.psychometric.counts import Counts, keyed
from psycore.models.psychometric.observer import Curve
from psycore.models.psychometric.optimum import Criterion
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array, Index
from psycore.numerics.newton import minimise
from psycore.present import words

MOST_CONDITIONS = 30
PAIRINGS = 40_000


def _by_observer(members: Sequence[Curve]) -> dict[tuple[Any, ...], list[Curve]]:
    found: dict[tuple[Any, ...], list[Curve]] = {}
    for curve in members:
        found.setdefault((curve.participant,), []).append(curve)
    if max(map(len, found.values())) > MOST_CONDITIONS:
        raise InputError(
            f"At most {MOST_CONDITIONS} conditions can be compared. Is one of the columns the participant?"
        )
    return found


def differences(members: Sequence[Curve], spec: CurveSpec) -> pd.DataFrame:
    rng = np.random.default_rng(spec.seed)
    observers = _by_observer(members)
    keys, rows = [], []
    for done, (who, curves) in enumerate(observers.items()):
        progress.report(done / len(observers), "Comparing conditions")
        draws = [curve.quantities(curve.draws.resampled(PAIRINGS, rng)) for curve in curves if len(curves) > 1]
        for (a, first), (b, second) in itertools.combinations(zip(curves, draws, strict=False), 2):
            for name in (spec.headline, "jnd"):
                with np.errstate(invalid="ignore"):
                    change = second[name] - first[name]
                # Where both draws never reach the level, the difference could lie on either side.
                ends = [
                    np.quantile(np.where(np.isnan(change), side * np.inf, change), 0.5 + side * 0.475, method="nearest")
                    for side in (-1, 1)
                ]
                estimate = b.estimates[name] - a.estimates[name]
                keys.append(who)
                lower, upper = np.where(np.isnan(estimate), np.nan, ends)
                rows.append([a.condition, b.condition, name, estimate, lower, upper, a.flag or b.flag])
    table = pd.DataFrame(rows, columns=["a", "b", "parameter", "estimate", "lower", "upper", "flag"])
    return keyed(keys, [spec.participant] if spec.participant else [], table)


def likelihood_ratios(members: Sequence[Curve], spec: CurveSpec, shared: Sequence[str]) -> pd.DataFrame:
    if unknown := set(shared) - {"lapse", "guess", "slope"}:
        raise InputError(
            f"Conditions can share 'lapse', 'guess' or 'slope', not {words.listing(map(repr, sorted(unknown)))}."
        )
    criterion = Criterion(members[0].form)
    observers = _by_observer(members)
    keys, rows = [], []
    rates = [("lapse" in shared and row[1]) or ("guess" in shared and row[0]) for row in criterion.form.free]
    tests = {"midpoint": (True, "slope" in shared)} | (
        {} if "slope" in shared else {"slope": (False, True), "both": (True, True)}
    )
    for done, (who, curves) in enumerate(observers.items()):
        progress.report(done / len(observers), "Testing conditions")
        curves = [curve for curve in curves if np.isfinite(curve.peak) and curve.flag != "flat"]
        if len(curves) < 2:
            continue
        joint = _Joint(criterion, curves)
        simpler = {name: joint.fit([*common, *rates]) for name, common in tests.items()}
        loss, _, count = joint.fit([False, "slope" in shared, *rates], [found[1] for found in simpler.values()])
        for name, (other, _, fewer) in simpler.items():
            chi2 = max(2 * (other - loss), 0)
            keys.append(who)
            rows.append(
                [name, chi2, count - fewer, chdtrc(count - fewer, chi2), next((c.flag for c in curves if c.flag), "")]
            )
    table = pd.DataFrame(rows, columns=["differs in", "chi2", "df", "p", "flag"])
    return keyed(keys, [spec.participant] if spec.participant else [], table)


class _Joint:
    """Several curves on one axis, each with (midpoint, b, rates), of which some are common to all."""

    def __init__(self, criterion: Criterion, curves: Sequence[Curve]) -> None:
        self.criterion = criterion
        self.half = float(criterion.form.sigmoid.quantile(0.5))
        first: Counts = curves[0].counts
        axis = (
            first._replace(x=np.unique(np.concatenate([curve.counts.x for curve in curves])))
            .on_axis(first.axis.log)
            .axis
        )
        self.data = np.zeros((3, max(len(curve.counts.x) for curve in curves), len(curves)))
        self.own = criterion.packed(np.array([curve.best for curve in curves]).T)
        for index, (counts, (a, b, *_)) in enumerate((curve.counts, curve.best) for curve in curves):
            self.data[:, : len(counts.x), index] = axis.t(counts.x), counts.k, counts.n
            stretch = counts.axis.half_range / axis.half_range
            self.own[index, :2] = (
                (self.half - a) / b * stretch + (counts.axis.centre - axis.centre) / axis.half_range,
                b / stretch,
            )

    def fit(self, common: Sequence[bool], more_starts: Sequence[Array] = ()) -> tuple[float, Array, int]:
        """The least loss, the curves' parameters there, and how many were estimated."""
        curves, size = self.own.shape
        slots = np.unique(
            np.arange(size) * curves + np.arange(curves)[:, None] * ~np.array(common, bool), return_inverse=True
        )[1]
        spread = np.eye(slots.max() + 1)[slots.reshape(curves, size)]  # (curves, size, estimated)
        mild = self.own.copy()
        mild[:, :2], mild[:, 2:] = np.clip(mild[:, :2], [-1, -8], [1, 8]), np.maximum(mild[:, 2:], 0.1)
        options = [self.own, mild, *(np.where(common, row, mild) for row in mild), *more_starts]
        starts = np.einsum("scp,cpe->se", np.array(options), spread) / spread.sum(axis=(0, 1))

        def objective(x: Array, _: Index) -> tuple[Array, Array, Array]:
            own = np.einsum("cpe,se->scp", spread, x).reshape(-1, size)
            midpoint, b = own.T[:2].copy()
            chain = np.tile(np.eye(size), (len(own), 1, 1))
            own[:, 0], chain[:, 0, 0], chain[:, 0, 1] = self.half - b * midpoint, -b, -midpoint  # a = z½ − b · midpoint
            with np.errstate(all="ignore"):
                value, gradient, hessian = self.criterion.derivatives(own, *np.tile(self.data, len(x)))
                hessian = chain.mT @ hessian @ chain
                hessian[:, [0, 1], [1, 0]] -= gradient[:, :1]
                return (
                    value.reshape(len(x), -1).sum(axis=1),
                    np.vecmat(gradient, chain).reshape(len(x), -1) @ spread.reshape(curves * size, -1),
                    (spread.mT @ hessian.reshape(len(x), curves, size, size) @ spread).sum(axis=1),
                )

        kind = spread.sum(axis=0).argmax(axis=0)
        found = minimise(
            objective, starts, tuple(bound[kind] for bound in self.criterion.bounds), tolerance=1e-6, max_iterations=80
        )
        best = np.nan_to_num(found.value, nan=np.inf).argmin()
        return float(found.value[best]), spread @ found.x[best], spread.shape[2]
