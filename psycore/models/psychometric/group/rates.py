"""Whether the lapse and guess rates of a group curve need more than one number each.

One rate for all turns more lapses, in a condition or a person, into a flatter curve. But rates that are always free
cost much of the power to compare slopes. So they are freed where that lowers AIC, and a score test, which takes no
fit, says where to try.
"""

from collections.abc import Sequence
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from psycore.formula.parser import quoted
from psycore.mixed.families.base import slope_in
from psycore.models.psychometric.group.curve import NEVER, GroupCurve
from psycore.numerics.arrays import Array, GroupSums, Index, pseudo_inverse

PRICE = 2  # of a parameter, in deviance, as AIC has it


def freer_rates(curve: GroupCurve, factors: Sequence[str]) -> list[dict[str, str]]:
    """Formulas to try for the rates that have none of the user's: with all that seems to matter, then factors alone."""
    spec, experiment = curve.spec, curve.experiment
    cells, people = curve.cells.loc[experiment.condition[curve.used]], experiment.person[curve.used]
    products, fixed, both = _products(curve), {}, {}
    for place, name in enumerate(curve.family.form.rates):
        if name in spec.parameters:
            continue
        score, information = products[:, place, -1], products[:, place, place]
        tests = {factor: _heterogeneity(score, information, pd.factorize(cells[factor])[0]) for factor in factors}
        if terms := [quoted(factor) for factor, (chi2, df) in tests.items() if chi2 > PRICE * df]:
            fixed[name] = " + ".join(terms)
        chi2, df = _heterogeneity(score, information, people)
        if spec.participant and chi2 - df > np.sqrt(PRICE * 2 * df):  # a variance's score, against its own error
            both[name] = " + ".join([*terms, f"(1 || {quoted(spec.participant)})"])
    to_try = [fixed | both] if both else []
    return [*to_try, fixed] if fixed else to_try


def is_better(freer: GroupCurve, than: GroupCurve) -> bool:
    """With unsteady observers a new parameter gains more by chance, and misleads more. Each raises its price."""
    if not freer.converged:
        return False
    levels = sum(len(counts.x) for counts in compress(freer.experiment.tallies, freer.used))
    df = levels - 2 * freer.family.form.edges * freer.used.sum()
    dispersion = max(_products(freer)[:, -1, -1].sum() / df, 1) if df > 0 else 1
    gain = 2 * (freer.mixed.log_likelihood - than.mixed.log_likelihood)
    return bool(gain > PRICE * dispersion**2 * (freer.mixed.n_parameters - than.mixed.n_parameters))


def _products(curve: GroupCurve) -> Array:
    """Each curve's cross-products of ∂ψ/∂rate and its residuals, less what its own place and slope could take up.

    So (curves, rates + 1, rates + 1) holds the rates' information, their scores, and last Pearson's χ².
    """
    experiment, family, used = curve.experiment, curve.family, np.flatnonzero(curve.used)
    tallies = [experiment.tallies[place] for place in used]
    x, k, n = (np.concatenate(part) for part in zip(*((each.x, each.k, each.n) for each in tallies), strict=True))
    whose = np.repeat(np.arange(len(used)), [len(each.x) for each in tallies])
    eta = list(curve.own_predictors[:, used[whose]])
    chance = partial(family.mean, given=(x, experiment.screening.usual[used[whose]]))
    units = [each.unit for each in curve.mixed.problem.predictors]
    slopes = [slope_in(chance, eta, place, unit) * unit for place, unit in enumerate(units)]

    fitted = np.clip(chance(eta), NEVER, 1 - NEVER)
    weighted = np.array([*slopes, k / n - fitted]) * np.sqrt(n / (fitted * (1 - fitted)))
    products = GroupSums(whose, len(used))(np.einsum("ar,br->rab", weighted, weighted).reshape(len(x), -1))
    products = products.reshape(len(used), len(weighted), -1)
    shape = 2 * family.form.edges
    across = products[:, :shape, shape:]
    return products[:, shape:, shape:] - across.mT @ pseudo_inverse(products[:, :shape, :shape]) @ across


def _heterogeneity(score: Array, information: Array, groups: Index) -> tuple[float, int]:
    """Cochran's Q for the rates of groups of curves, and its df."""
    score, information = np.bincount(groups, score), np.bincount(groups, information)
    known = information > NEVER * information.max()
    if known.sum() < 2:
        return 0, 0
    score, information = score[known], information[known]
    return float(np.sum(score**2 / information) - score.sum() ** 2 / information.sum()), len(score) - 1
