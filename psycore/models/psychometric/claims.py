"""The numbers that a certificate of curves binds."""

import numpy as np

from psycore.core.results import Claim
from psycore.models.common.claims import label_order, mixed_claims
from psycore.models.psychometric.estimates import CurveEstimates
from psycore.models.psychometric.group.summary import ENDS
from psycore.models.psychometric.observer import Curve
from psycore.numerics.arrays import Array

MONTE_CARLO_ERRORS = 6  # chance passes this once in a thousand million numbers
OF_AN_OPTIMUM = 0.1  # of that: an optimum is not sampled
FLOOR = 1e-4  # of a rate, or of the range of the levels: for numbers whose draws are all alike
OF_HALF_WIDTH = 0.01  # a resample that is a step has no optimum, so rounding decides where its refit stops
PEAK = 0.002  # of log-likelihood, which other releases of NumPy's linear algebra may move
OF_GROUP_INTERVAL = 0.03  # twice the sampler's accuracy, since two-stage means inherit it
SIGMOID = ("pse", "threshold", "jnd", "midpoint", "width", "guess", "lapse")
WINDOW = ("centre", "window", "left", "right", "guess", "lapse")


def claims(fit: CurveEstimates) -> dict[str, Claim]:
    spec = fit.spec
    fit.intervals()  # which tells of its progress
    members = [fit.members[index] for index in label_order(curve.counts.key for curve in fit.members)]
    found = {"identified": Claim([int(curve.identified) for curve in members], 0)}
    found["highest log-likelihood"] = Claim([curve.peak for curve in members], PEAK)
    for name in [*(SIGMOID if spec.form == "sigmoid" else WINDOW), *(["eta"] if spec.method == "bayes" else [])]:
        values, errors = np.array([_claimed(curve, name) for curve in members]).transpose(1, 2, 0)
        found |= {f"{name}: {end}": Claim(*claim) for end, *claim in zip(ENDS, values, errors, strict=True)}
    if fit.has_group:
        group = fit.group()
        for title, table in (("group means", group.means), ("group differences", group.contrasts)):
            ends = table.iloc[label_order(table.index)][ENDS].to_numpy(float)
            found[title] = Claim(ends, OF_GROUP_INTERVAL * (ends[:, 2:] - ends[:, 1:2]))
    if fit.group_curve:
        found |= {f"group curve: {name}": claim for name, claim in mixed_claims(fit.group_curve.mixed).items()}
    return found


def _claimed(curve: Curve, name: str) -> tuple[Array, Array]:
    """The centre of the draws and their interval, with the tolerance of each, which is read off the draws."""
    values = np.append(curve.centres[name], curve.summary.quantiles[name][1:])
    errors = MONTE_CARLO_ERRORS * curve.summary.errors[name]
    span = np.ptp(curve.counts.x) if len(curve.counts.x) else 0
    size = 1 if name in ("guess", "lapse", "eta") else span
    if curve.spec.method != "bayes":
        errors[0] *= OF_AN_OPTIMUM
        half_width = min(np.ptp(np.nan_to_num(values[1:], posinf=size, neginf=0)) / 2, size)
        errors[1:] = np.fmax(errors[1:], OF_HALF_WIDTH * half_width)
    # A nearly flat curve has estimates far from both zero and its levels, with only so many digits.
    far = np.abs(values[:, None] - np.append(curve.counts.x, 0)).min(axis=1)
    return values, np.nan_to_num(errors, posinf=0) + FLOOR * np.fmax(size, far)
