"""This model's entry in the registry."""

from psycore.models.common.model import Model
from psycore.models.psychometric.fit import fit
from psycore.models.psychometric.forks import FORKING
from psycore.models.psychometric.group.figures import for_report
from psycore.models.psychometric.spec import CurveSpec, from_format_1
from psycore.models.psychometric.suggest import suggest

MODEL = Model(
    name="psychometric",
    title="Psychometric curves",
    spec=CurveSpec,
    fit=fit,
    suggest=suggest,
    charts=for_report,
    forking=FORKING,
    from_format_1=from_format_1,
)
