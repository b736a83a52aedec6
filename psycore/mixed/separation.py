"""Separation: some outcomes are predicted perfectly, so the likelihood rises for ever along a coefficient."""

import numpy as np

from psycore.mixed.engine.solution import Solution
from psycore.mixed.problem import Problem

NO_INFORMATION = 1e-3  # in a thousandth of one trial's worth, only a search that ran off can end
DIGITS = 10  # rows that agree this far are one constraint
SOME = 1e-4  # the linear program's own tolerance is 1e-7


def separated_terms(problem: Problem, solution: Solution) -> list[str]:
    """By linear programming (Konis, 2007): is there a direction that harms no row and helps some?"""
    gram = solution.derivatives.system.gram[0]
    own = np.r_[problem.spans[0], problem.spans[-1]]
    informed = np.isfinite(gram).all() and np.linalg.eigvalsh(gram[np.ix_(own, own)])[0] > NO_INFORMATION
    if not problem.family.discrete or (solution.converged[0] and informed):
        return []
    parts = [*(each.x for each in problem.predictors), *problem.family.constant_designs(problem.observed.y)]
    every, spans = np.eye(len(problem.units)), [*problem.spans[:-1], *problem.spans[-1:] * len(parts)]
    sides = problem.family.harmless([x @ every[span] for x, span in zip(parts, spans, strict=False)], problem.observed)
    if sides is None:
        return []
    from scipy.optimize import linprog

    sides = np.unique(sides.round(DIGITS), axis=0)
    found = linprog(-sides.sum(axis=0), A_ub=-sides, b_ub=np.zeros(len(sides)), bounds=(-1, 1))
    if not found.success or (sides @ found.x).max() < SOME:
        return []
    _, root, back = problem.first.whitening
    share = np.abs(back @ found.x[problem.spans[0]]) * np.linalg.norm(root, axis=0)
    names = [name for name, size in zip(problem.design.names, share, strict=True) if size > SOME * share.max()]
    return [name for name in names if name != "Intercept"] or names
