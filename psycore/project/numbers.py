"""Stated numbers against a refit's."""

from collections.abc import Sequence

import numpy as np

from psycore.core.results import Claim
from psycore.present import words

ROUNDING = 1e-12  # of a number, on its way through JSON


def disagreement(written: object, claim: Claim, names: Sequence[str] = ()) -> str:
    """A sentence on the worst number that is out of tolerance; empty if none is. `names` may name the numbers."""
    found = np.asarray(claim.values, float)
    try:
        stated = np.array(written, float)
    except (ValueError, TypeError, OverflowError):
        return "These are not a regular table of numbers."
    if stated.shape != found.shape and (stated.size or found.size):
        return f"The document has {words.count(stated.size, 'number')}; the refit has {found.size:,}."
    tolerance = np.nan_to_num(np.broadcast_to(claim.tolerance, found.shape), posinf=0).ravel()
    stated, found = stated.ravel(), found.ravel()
    with np.errstate(invalid="ignore", over="ignore"):
        equal = (stated == found) | (np.isnan(stated) & np.isnan(found))
        gap = np.where(equal, 0, np.nan_to_num(np.abs(stated - found), nan=np.inf))
    wrong = gap > tolerance + ROUNDING * np.abs(np.nan_to_num(found, posinf=0, neginf=0))
    if not wrong.any():
        return ""
    worst = np.flatnonzero(wrong)[gap[wrong].argmax()]
    name = f"That of {names[worst]}" if len(names) == found.size else f"Number {worst + 1}"
    which = f"{wrong.sum():,} of {found.size:,} differ. {name} is" if found.size > 1 else "It is"
    then, now = (words.number(values[worst], gap[worst] / 10) for values in (stated, found))
    leeway = f"; up to {words.number(tolerance[worst])} is rounding" if tolerance[worst] else ""
    return f"{which} {then} in the document and {now} in the refit{leeway}."
