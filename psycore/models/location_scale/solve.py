"""Which way a model is fitted."""

from psycore.models.location_scale.exact.solution import ExactSolution, applies
from psycore.models.location_scale.general import GeneralSolution
from psycore.models.location_scale.layout import SpreadLayout
from psycore.models.location_scale.solution import SpreadSolution


def solve(layout: SpreadLayout) -> SpreadSolution:
    """By this model's own quadrature wherever that applies, since it is exact and faster."""
    return ExactSolution(layout) if applies(layout) else GeneralSolution(layout)
