"""Whether conditions differ for one observer: by the difference of draws, and by likelihood ratio."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from psycore.core import progress
from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.models.psychometric.counts import keyed, pooled
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.experiment import MOST_CONDITIONS
from psycore.models.psychometric.naming import condition_of, level_kind, participant_of, spelled
from psycore.models.psychometric.observer import Curve
from psycore.models.psychometric.optimum import Criterion
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array, Index
from psycore.numerics.newton import minimise
from psycore.present import words

PAIRINGS = 40_000
SETTLED = 1e-6  # of log-likelihood: far below the two decimals of a χ²
# What a test calls the places of a form's edges, and their slopes
ASPECTS = {"sigmoid": ("midpoint", "slope"), "bell": ("centre", "window"), "window": ("sides", "slope")}


def _by_observer(members: Sequence[Curve]) -> dict[tuple[Label | None], list[Curve]]:
    found: dict[tuple[Label | None], list[Curve]] = {}
    for curve in members:
        found.setdefault((participant_of(curve.counts, curve.spec),), []).append(curve)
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
        draws = [curve.quantities(curve.draws().resampled(PAIRINGS, rng)) for curve in curves if len(curves) > 1]
        for (a, first), (b, second) in itertools.combinations(zip(curves, draws, strict=False), 2):
            for name in (spec.headline, spec.spread):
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
                pair = [spelled(condition_of(curve.counts, spec)) for curve in (a, b)]
                rows.append([*pair, name, estimate, lower, upper, a.flag or b.flag])
    table = pd.DataFrame(rows, columns=["a", "b", "parameter", "estimate", "lower", "upper", "flag"])
    sides = {side: level_kind(spec.conditions).headed(side) for side in "ab"}
    return keyed(keys, [spec.participant] if spec.participant else [], table, **sides)


def likelihood_ratios(members: Sequence[Curve], spec: CurveSpec, shared: Sequence[str]) -> pd.DataFrame:
    if unknown := set(shared) - {"lapse", "guess", "slope"}:
        raise InputError(
            f"Conditions can share 'lapse', 'guess' or 'slope', not {words.listing(map(repr, sorted(unknown)))}."
        )
    form = CurveForm.of(spec)
    observers = _by_observer(members)
    keys, rows = [], []
    rates = [("lapse" in shared and row[1]) or ("guess" in shared and row[0]) for row in form.free]
    place, slope = ASPECTS[form.kind]
    tests = {place: (True, "slope" in shared)}
    if "slope" not in shared:
        tests |= {slope: (False, True), "both": (True, True)}
    for done, (who, curves) in enumerate(observers.items()):
        progress.report(done / len(observers), "Testing conditions")
        curves = [curve for curve in curves if np.isfinite(curve.peak) and curve.doubt != "flat"]
        curves = [curve for curve in curves if curve.form == curves[0].form]  # the same way up
        if len(curves) < 2:
            continue
        joint = _Joint(Criterion(curves[0].form), curves)
        simpler = {name: joint.fit([*common * form.edges, *rates]) for name, common in tests.items()}
        full = [*(False, "slope" in shared) * form.edges, *rates]
        loss, _, count = joint.fit(full, [found[1] for found in simpler.values()])
        for name, (other, _, fewer) in simpler.items():
            chi2 = max(2 * (other - loss), 0)
            keys.append(who)
            rows.append(
                [name, chi2, count - fewer, chdtrc(count - fewer, chi2), next((c.flag for c in curves if c.flag), "")]
            )
    table = pd.DataFrame(rows, columns=["differs in", "chi2", "df", "p", "flag"])
    return keyed(keys, [spec.participant] if spec.participant else [], table)


class _Joint:
    """Several curves on one axis, with each edge's place and b, and the rates. Some of these are common to all."""

    def __init__(self, criterion: Criterion, curves: Sequence[Curve]) -> None:
        self.criterion = criterion
        form, axis = criterion.form, pooled([curve.counts for curve in curves]).axis
        self.places = np.arange(0, 2 * form.edges, 2)  # where they stand among the parameters; each b comes next
        self.data = np.zeros((3, max(len(curve.counts.x) for curve in curves), len(curves)))
        self.own = criterion.packed(np.array([curve.best for curve in curves]).T)
        for index, (counts, best) in enumerate((curve.counts, curve.best) for curve in curves):
            self.data[:, : len(counts.x), index] = axis.t(counts.x), counts.k, counts.n
            stretch = counts.axis.half_range / axis.half_range
            offset = (counts.axis.centre - axis.centre) / axis.half_range
            self.own[index, self.places] = form.places(best) * stretch + offset
            self.own[index, self.places + 1] /= stretch

    def fit(self, common: Sequence[bool], more_starts: Sequence[Array] = ()) -> tuple[float, Array, int]:
        """The least loss, the curves' parameters there, and how many were estimated."""
        curves, size = self.own.shape
        slots = np.unique(
            np.arange(size) * curves + np.arange(curves)[:, None] * ~np.array(common, bool), return_inverse=True
        )[1]
        spread = np.eye(slots.max() + 1)[slots.reshape(curves, size)]  # (curves, size, estimated)
        at, end = self.places, 2 * len(self.places)
        mild = self.own.copy()  # a step, or a rate on its bound, is a poor start
        mild[:, at] = np.clip(mild[:, at], -1, 1)
        mild[:, at + 1] = np.clip(mild[:, at + 1], -8, 8)
        mild[:, end:] = np.maximum(mild[:, end:], 0.1)
        options = [self.own, mild, *(np.where(common, row, mild) for row in mild), *more_starts]
        starts = np.einsum("scp,cpe->se", np.array(options), spread) / spread.sum(axis=(0, 1))

        def objective(x: Array, _: Index) -> tuple[Array, Array, Array]:
            own = np.einsum("cpe,se->scp", spread, x).reshape(-1, size)
            place, b = own[:, at], own[:, at + 1]
            own[:, at] = self.criterion.form.anchor - b * place  # a
            chain = np.tile(np.eye(size), (len(own), 1, 1))
            chain[:, at, at], chain[:, at, at + 1] = -b, -place
            with np.errstate(all="ignore"):
                value, gradient, hessian = self.criterion.derivatives(own, *np.tile(self.data, len(x)))
                hessian = chain.mT @ hessian @ chain
                hessian[:, at, at + 1] -= gradient[:, at]
                hessian[:, at + 1, at] -= gradient[:, at]
                return (
                    value.reshape(len(x), -1).sum(axis=1),
                    np.vecmat(gradient, chain).reshape(len(x), -1) @ spread.reshape(curves * size, -1),
                    (spread.mT @ hessian.reshape(len(x), curves, size, size) @ spread).sum(axis=1),
                )

        kind = spread.sum(axis=0).argmax(axis=0)
        found = minimise(
            objective,
            starts,
            tuple(bound[kind] for bound in self.criterion.bounds),
            tolerance=SETTLED,
            max_iterations=80,
        )
        best = np.nan_to_num(found.value, nan=np.inf).argmin()
        return float(found.value[best]), spread @ found.x[best], spread.shape[2]
