"""Type III tests, stated in terms of cell means, so that no coding of the factors changes them."""

import itertools

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.formula.design import Design, Part
from psycore.mixed.inference.linear import Inference
from psycore.numerics.arrays import Array
from psycore.tables import columns


def type_three(design: Design, inference: Inference, covariates: str) -> pd.DataFrame:
    if covariates not in ("mean", "zero"):
        raise InputError(f"covariates must be 'mean' or 'zero', not {covariates!r}.")
    held = {}
    for variable in design.variables:
        if variable.levels:
            held[variable] = np.full((1, len(variable.levels)), 1 / len(variable.levels))
        else:
            held[variable] = design.source.fitted[variable].mean(axis=0, keepdims=True) * (covariates == "mean")
    names, tests = [], []
    for name, term in zip(design.term_names, design.terms, strict=True):
        if not term:
            continue
        probes = [_probe(part) for part in term]
        picks = np.array(list(itertools.product(*(range(len(probe)) for probe in probes))))
        values = held | {part.variable: probe[pick] for part, probe, pick in zip(term, probes, picks.T, strict=True)}
        along = [part.variable for part in term if not _every_level(part)]
        rows = design.rows(
            {v: np.broadcast_to(a, (len(picks), a.shape[1])) for v, a in values.items()}, len(picks), along
        )
        if not along and [] in design.terms:  # a:b alone: do the cells differ?
            rows = rows[1:] - rows[0]
        names.append(name)
        tests.append(inference.test(rows))
    return pd.DataFrame(tests, index=pd.Index(names, name="term"), columns=["F", "df1", "df2", "p"])


def _every_level(part: Part) -> bool:
    return part.coding is not None and len(part.coding) == len(part.names)


def _probe(part: Part) -> Array:
    """What the hypothesis asks of one variable: a unit step in a number, or each level against the levels' mean."""
    if part.variable.levels is None or _every_level(part):
        return np.eye(len(part.names))
    # The df of a joint test depend slightly on which level is left out, so the reference level must not decide it.
    usual = columns.factor(pd.Series(part.variable.levels)).codes
    return np.eye(len(usual))[np.argsort(usual)[:-1]] - 1 / len(usual)
