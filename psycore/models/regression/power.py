"""Power by simulation, with a fitted Gaussian mixed model as the pilot."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betaincinv, stdtr

from psycore.core import progress
from psycore.core.errors import InputError
from psycore.formula.parser import columns_in
from psycore.mixed.estimate import likelihood
from psycore.mixed.inference.df import satterthwaite
from psycore.mixed.inference.resample import simulate
from psycore.mixed.problem import Problem, build_problem
from psycore.models.regression.result import RegressionFit
from psycore.numerics.arrays import Array, Index, batches
from psycore.present import words
from psycore.tables import columns

MOST_SIMULATED_ROWS = 5_000_000_000
MOST_ROWS = 2_000_000  # in one design


@dataclass(frozen=True)
class Power:
    term: str
    effect: float
    table: pd.DataFrame  # participants, trials, power, lower, upper (its Monte Carlo interval), n_failed

    def smallest(self, target: float) -> pd.Series | None:
        """The design with the fewest trials in all that reaches `target`; of equals, with fewer participants."""
        enough = self.table[self.table["power"] >= target]
        return enough.loc[(enough["participants"] * enough["trials"]).idxmin()] if len(enough) else None

    def sentence(self) -> str:
        parts = []
        for target in (0.8, 0.9):
            best = self.smallest(target)
            design = (
                "none of these designs"
                if best is None
                else f"{best['participants']:.0f} participants × {best['trials']:.0f} trials"
            )
            parts.append(f"{target:.0%} power is {'first ' if best is not None else ''}reached by {design}")
        return f"For an effect of {words.number(self.effect)} in {self.term}, {words.listing(parts)}."

    def __repr__(self) -> str:
        return f"{self.sentence()}\n{words.written(self.table).to_string(index=False)}"


def simulate_power(
    fit: RegressionFit,
    term: str,
    effect: float,
    participants: Sequence[int],
    trials: Sequence[int],
    *,
    simulations: int = 1000,
    alpha: float = 0.05,
    seed: int = 0,
) -> Power:
    """How often the coefficient `term` is significant, by Satterthwaite's t, if it truly is `effect`.

    Each design repeats the pilot's participants and conditions evenly, with new random effects of the pilot's size.
    The participants are the formula's first grouping factor; `trials` counts all of one participant's rows.
    """
    fit.require_converged("a power analysis")
    if not fit.spec.exact or not fit.problem.groupings or len(fit.grouping().columns) > 1:
        raise InputError("Power is simulated from a Gaussian mixed model whose first random term is the participant's.")
    if term not in fit.coefficients.dropna(subset="estimate").index:
        raise InputError(f"There is no coefficient {term!r}. Choose from {words.listing(fit.coefficients.index, 12)}.")
    designs = list(
        itertools.product(*(sorted(set(np.ravel(counts).astype(int).tolist())) for counts in (participants, trials)))
    )
    if (
        not designs
        or min(designs)[0] < 3
        or min(designs)[1] < 2
        or simulations < 10
        or not 0 < alpha < 1
        or not abs(effect) < columns.LARGEST
    ):
        raise InputError(
            "Give a finite effect, at least 3 participants, 2 trials and 10 simulations, and an alpha between 0 and 1."
        )
    work = np.cumsum([0, *(count * each for count, each in designs)])
    if work[-1] * simulations > MOST_SIMULATED_ROWS or np.diff(work).max() > MOST_ROWS:
        raise InputError(
            f"That is more than {MOST_ROWS:,} rows in a design, or {MOST_SIMULATED_ROWS:,} in all. Use smaller designs."
        )
    rows = []
    for (count, each), done in zip(designs, work, strict=False):
        rng, parts = np.random.default_rng([seed, count, each]), []
        problem = _scaled_up(fit, count, each, rng)
        for part in batches(simulations, problem.layout.cost(problem.first.x.shape[1] + 1), 4e6) if problem else []:
            progress.report((done + count * each * part.start / simulations) / work[-1], "Simulating experiments")
            assert problem is not None
            parts.append(p_values(problem, _outcomes(fit, problem, {term: effect}, part.stop - part.start, rng), term))
        p = np.concatenate(parts) if parts else np.full(simulations, np.nan)
        hits, valid = np.count_nonzero(p < alpha), np.count_nonzero(~np.isnan(p))
        ends = (
            betaincinv(hits + 0.5, valid - hits + 0.5, [0.025, 0.975]) if valid else [np.nan] * 2
        )  # Jeffreys' interval
        share = hits / valid if valid else np.nan
        rows.append([count, each, share, min(ends[0], share), max(ends[1], share), simulations - valid])
    return Power(
        term, effect, pd.DataFrame(rows, columns=["participants", "trials", "power", "lower", "upper", "n_failed"])
    )


def p_values(problem: Problem, y: Array, term: str) -> Array:
    """The p of one coefficient for each outcome y (rows, batch); NaN where a fit did not converge."""
    (n, p), solution = problem.first.x.shape, likelihood(problem, y).fit()
    row = problem.first.whitening.back[[problem.design.names.index(term)]]
    t = (solution.beta @ row.T) / np.sqrt(np.vecdot(row @ solution.covariance, row))
    df = satterthwaite(solution, n - p * (problem.spec.method == "reml")).df(row)
    return np.where(solution.converged, 2 * stdtr(df, -np.abs(t))[:, 0], np.nan)


def _outcomes(
    fit: RegressionFit, problem: Problem, effects: dict[str, float], count: int, rng: np.random.Generator
) -> Array:
    """In residual SDs. The other fixed effects do not bear on the test, so they are left at zero."""
    sigma = fit.sigma or 1
    pilot = {grouping.name: root for grouping, root in fit.roots}
    roots = [
        np.linalg.solve(grouping.to_user / problem.first.unit, pilot[grouping.name])[None] / sigma
        for grouping in problem.groupings
    ]
    beta = problem.first.whitening.root @ [effects.get(name, 0) / sigma for name in problem.design.names]
    return simulate(problem, roots, beta[None], np.ones(1), count, rng)


def _scaled_up(fit: RegressionFit, count: int, trials: int, rng: np.random.Generator) -> Problem | None:
    """None if so small a design cannot hold the pilot's model."""
    frame, grouping = fit.problem.frame, fit.grouping()
    codes = grouping.block.codes
    outcome = columns_in(fit.spec.parsed.outcome[0])
    predictors = [name for node in fit.spec.parsed.variables[1:] for name in columns_in(node) if name not in outcome]
    cells: Index = columns.combinations(frame[list(dict.fromkeys(predictors))], labelled=False).codes
    own = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    between = [name for name in fit.grid.factors if frame[name].groupby(codes).nunique().max() == 1]
    kinds = columns.combinations(frame[between].iloc[[rows[0] for rows in own]], labelled=False).codes
    picked = [own[who][_evenly(cells[own[who]], trials, rng)] for who in _evenly(kinds, count, rng)]
    larger = frame.iloc[np.concatenate(picked)].reset_index(drop=True)
    larger[grouping.columns[0]] = np.repeat(np.arange(count), trials)
    larger[outcome[0]] = rng.uniform(1, 2, len(larger))  # only a placeholder: every simulated outcome replaces it
    try:
        problem = build_problem(larger, fit.spec, fit.family)
    except InputError:
        return None
    same = {g.name: g.terms for g in problem.groupings} == {g.name: g.terms for g in fit.problem.groupings}
    whole = (
        problem.design.names == fit.problem.design.names and problem.first.x.shape[1] == fit.problem.first.x.shape[1]
    )
    return problem if same and whole else None


def _evenly(kinds: Index, count: int, rng: np.random.Generator) -> Index:
    """`count` positions that visit each kind in turn, and each kind's members in turn."""
    order = rng.permutation(len(kinds))
    order = order[np.argsort(kinds[order], kind="stable")]
    _, first, sizes = np.unique(kinds[order], return_index=True, return_counts=True)
    turn, kind = np.arange(count) // len(first), np.arange(count) % len(first)
    kind = rng.permutation(len(first))[kind]
    return order[first[kind] + turn % sizes[kind]]
