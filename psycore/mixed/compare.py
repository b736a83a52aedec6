"""Comparing mixed models by likelihood."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from psycore.core.errors import InputError
from psycore.mixed.engine import quadrature
from psycore.mixed.fit import fit_mixed
from psycore.mixed.result import MixedFit
from psycore.numerics.arrays import Array, Mask
from psycore.numerics.criteria import model_table
from psycore.present import kinds

EXPRESSED = 1e-6  # whitened columns that differ by less are the same but for rounding


class Peak(NamedTuple):
    """Under separation the estimates are infinite, but the likelihood still has a least upper bound."""

    log_likelihood: float
    n_parameters: int
    n_obs: int
    converged: bool


def compare_models(*fits: MixedFit, names: Sequence[str] | None = None) -> pd.DataFrame:
    """AIC, BIC, and a likelihood-ratio test of each model against the largest smaller one that it contains.

    All are refitted on the rows that all can use, and by ML unless all are REML fits with the same fixed effects.
    """
    _check(fits)
    whole = np.all([fit.source.notna().all(axis=1) for fit in fits], axis=0)
    fixed = {(fit.spec.parsed.fixed, tuple(fit.problem.design.names), fit.spec.parsed.offsets) for fit in fits}
    reml = len(fixed) == 1 and all(fit.spec.method == "reml" and fit.problem.groupings for fit in fits)
    points = _common_points(fits)
    order = sorted(range(len(fits)), key=lambda place: fits[place].n_parameters)
    refits = [_refit(fits[place], whole, "reml" if reml else "ml", points) for place in order]
    against = [next((j for j in reversed(range(i)) if _contains(fit, refits[j])), None) for i, fit in enumerate(refits)]
    bounded = [0 if j is None else _bounded(fit) - _bounded(refits[j]) for fit, j in zip(refits, against, strict=True)]
    peaks = [Peak(fit.log_likelihood, fit.n_parameters, fit.n_obs, bool(fit.solution.converged[0])) for fit in refits]
    names = names or [_name(fit, len({each.spec.family for each in fits}) > 1) for fit in fits]
    table = model_table([f"{number}. {names[place]}" for number, place in enumerate(order, 1)], peaks, against, bounded)
    table = table.assign(
        against=[None if j is None else str(j + 1) for j in against],
        method="REML" if reml else "ML",
        rows=int(whole.sum()),
    )
    label = kinds.LABEL.headed
    return kinds.typed(table, against=label("Against"), method=label("Method"), rows=kinds.COUNT.headed("Rows"))


def _check(fits: Sequence[MixedFit]) -> None:
    if len(fits) < 2:
        raise InputError("A comparison needs at least two models.")
    for fit in fits:
        fit.spec.require_likelihood("A comparison of likelihoods")
    first = fits[0]
    for other in fits[1:]:
        if (other.spec.parsed.outcome, other.family.discrete) != (first.spec.parsed.outcome, first.family.discrete):
            raise InputError(
                "Likelihoods can be compared only for one outcome, and not between a family of measurements and "
                "one of counts or categories. Leave out the other models."
            )
        shared = other.source.columns.intersection(first.source.columns)
        if not other.source[shared].astype(object).equals(first.source[shared].astype(object)):
            raise InputError("The models were fitted to different tables. Fit them all to the same one.")


def _common_points(fits: Sequence[MixedFit]) -> int:
    """Laplace's error would pass for evidence if one model had it and another not."""
    approximate = [fit for fit in fits if fit.problem.groupings and not fit.spec.exact]
    layouts = [fit.solution.derivatives.system.layout for fit in approximate]
    points = max((fit.quadrature_points for fit in approximate), default=1)
    usable = (each for each in (points, *reversed(quadrature.LADDER)) if each <= points)
    return next((each for each in usable if all(quadrature.affordable(layout, each) for layout in layouts)), 1)


def _refit(fit: MixedFit, rows: Mask, method: str, points: int) -> MixedFit:
    approximate = fit.problem.groupings and not fit.spec.exact
    same_method = fit.quadrature_points == points if approximate else fit.spec.method == method
    if fit.n_obs == rows.sum() and (same_method or not fit.problem.groupings):
        return fit
    spec = replace(fit.spec, method=method, df="satterthwaite", quadrature_points=points)
    return fit_mixed(fit.source[rows], spec, fit.family)


def _name(fit: MixedFit, with_family: bool) -> str:
    others = [f"{name} ~ {formula}" for name, formula in fit.spec.parameters.items()]
    notes = [fit.spec.family] if with_family else []
    if fit.family.link != fit.family.links[0]:
        notes.append(fit.family.link)
    return "; ".join([fit.spec.formula, *others]) + (f" ({', '.join(notes)})" if notes else "")


def _bounded(fit: MixedFit) -> int:
    """How many of its parameters are on a bound in some smaller model."""
    return sum(grouping.block.k for grouping in fit.problem.groupings) + bool(fit.family.extends)


def _contains(large: MixedFit, small: MixedFit) -> bool:
    related = small.family.name in (large.family.name, large.family.extends) and large.family.link == small.family.link
    if large.n_parameters == small.n_parameters or not related:
        return False
    known = {frozenset(grouping.columns): grouping.block for grouping in large.problem.groupings}
    for grouping in small.problem.groupings:
        own, block = grouping.block, known.get(frozenset(grouping.columns))
        if block is None:
            return False
        used = np.zeros((block.k, own.k), bool)
        for owner in set(own.owners.tolist()):
            mixing = _expressed(own.z[:, own.owners == owner], block.z * (block.owners == owner))
            if mixing is None:
                return False
            used[:, own.owners == owner] = np.abs(mixing) > EXPRESSED / 10
        # Any covariance that the smaller model allows must be free in the larger.
        if ((used @ (own.free | own.free.T) @ used.T) & ~(block.free | block.free.T)).any():
            return False
    pairs = zip(small.problem.predictors, large.problem.predictors, strict=False)
    return len(small.problem.predictors) <= len(large.problem.predictors) and all(
        inner.offsets == outer.offsets and _expressed(inner.x, outer.x) is not None for inner, outer in pairs
    )


def _expressed(columns: Array, basis: Array) -> Array | None:
    mixing = np.linalg.lstsq(basis, columns)[0]
    return mixing if np.abs(basis @ mixing - columns).max(initial=0) < EXPRESSED else None
