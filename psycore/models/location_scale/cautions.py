"""Doubts about a location–scale fit."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from psycore.core.results import NOT_CONVERGED, Caution
from psycore.mixed.singular import singular_caution
from psycore.models.location_scale.estimates import Estimates
from psycore.models.location_scale.spec import columns_of
from psycore.numerics.arrays import Array, GroupSums
from psycore.present import words

CLEARLY = 0.001  # the p below which mean slopes that were left out are worth a caution
NO_VARIATION = 1e-9  # of a standardised predictor within a participant


def cautions(fit: Estimates) -> Iterator[Caution]:
    if not fit.converged:
        yield NOT_CONVERGED
        return
    layout = fit.layout
    for grouping, effects in zip(layout.groupings, fit.solution.effects, strict=True):
        if effects.singular:
            yield singular_caution(grouping.name, effects.root, grouping.effects)
    yield from fit.solution.cautions
    for name in columns_of([*layout.people.slopes["scale"], *layout.people.slopes["mean"]]):
        if flat := layout.constant_for(name):
            yield Caution(
                "constant_slope",
                f"{name!r} never changes for {layout.people.name!r} {words.listing(flat)}. Their trials are used, but "
                "show no slope, so the model gives them about the average one.",
            )
    harm = "makes the slope's standard error too small and " if fit.spec.errors == "model" else ""
    for name, p in _varying_slopes(fit):
        yield Caution(
            "location_slope",
            f"Participants differ in their mean slope on {name!r} ({words.p_value(p)}), which this model leaves out. "
            f"That {harm}passes for extra spread. Add it as a location slope.",
        )


def _varying_slopes(fit: Estimates) -> list[tuple[str, float]]:
    """Columns of the mean whose slopes differ between participants, although the model has them equal."""
    people, mean = fit.layout.people, fit.layout.equations["mean"]
    equal = [column for column in range(mean.matrix.shape[1]) if column not in people.columns["mean"]]
    if not equal:
        return []
    rows = fit.solution.fitted_rows()
    residuals, sums = fit.layout.outcome - rows.mean, GroupSums(people.codes, len(people.labels))
    tests = [
        (mean.design.names[each], _cochran_p(mean.matrix[:, each], residuals, rows.scale**-2, sums)) for each in equal
    ]
    return sorted([(name, p) for name, p in tests if p * len(equal) < CLEARLY], key=lambda test: test[1])


def _cochran_p(x: Array, residuals: Array, weights: Array, sums: GroupSums) -> float:
    """Cochran's Q on the groups' weighted slopes of the residuals."""
    x = (x - x.mean()) / x.std()
    total = sums(weights)
    x = x - sums.spread(sums(weights * x) / total)
    precision = sums(weights * x * x)
    varies = precision > NO_VARIATION * total
    if varies.sum() < 2:
        return 1.0
    precision, score = precision[varies], sums(weights * x * residuals)[varies]
    q = np.sum(score**2 / precision) - score.sum() ** 2 / precision.sum()
    return float(chdtrc(varies.sum() - 1, q / np.mean(residuals**2 * weights)))
