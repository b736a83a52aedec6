"""This model's entry in the registry."""

from psycore.models.common.model import Model
from psycore.models.psychometric.figures import for_report
from psycore.models.psychometric.fit import fit
from psycore.models.psychometric.spec import CurveSpec

MODEL = Model(
    name="psychometric",
    title="Psychometric curves",
    spec=CurveSpec,
    fit=fit,
    charts=for_report,
)
