"""What a variant concludes, and whether that is the user's conclusion."""

import math
from enum import StrEnum

from psycore.core.results import ALPHA
from psycore.models.common.forks import Answered, Target


class Verdict(StrEnum):
    CLEAR = "clear effect"  # in the direction of the user's own estimate
    UNCLEAR = "no clear evidence"
    OPPOSITE = "clear effect, the other way"
    ESTIMATED = "estimated"  # of a finding that tests nothing
    FAILED = "failed"


def verdict(found: Answered, own: Answered, target: Target) -> Verdict:
    """A finding without a p value, such as one observer's difference, is judged by its interval."""
    if found.failure:
        return Verdict.FAILED
    if (null := target.null) is None:
        return Verdict.ESTIMATED
    clear = not found.lower <= null <= found.upper if math.isnan(found.p) else found.p < ALPHA
    if not clear:
        return Verdict.UNCLEAR
    return Verdict.OPPOSITE if (found.estimate - null) * (own.estimate - null) < 0 else Verdict.CLEAR
