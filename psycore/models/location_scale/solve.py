"""Which way a model is fitted."""

from psycore.core.errors import InputError
from psycore.models.location_scale.clustered import affordable
from psycore.models.location_scale.exact.solution import ExactSolution, applies
from psycore.models.location_scale.general import GeneralSolution
from psycore.models.location_scale.layout import SpreadLayout
from psycore.models.location_scale.solution import SpreadSolution


def solve(layout: SpreadLayout) -> SpreadSolution:
    """By this model's own quadrature wherever that applies, since it is exact and faster."""
    columns = sum(len(equation.back) for equation in layout.equations.values())
    if layout.spec.errors == "clustered" and not affordable(len(layout.people.labels), columns):
        raise InputError(
            f"{columns} coefficients are too many to cluster so many participants. Use the model's errors."
        )
    return ExactSolution(layout) if applies(layout) else GeneralSolution(layout)
