"""This model's entry in the registry."""

from psycore.models.common.model import Model
from psycore.models.location_scale.figures import for_report
from psycore.models.location_scale.fit import fit
from psycore.models.location_scale.spec import LocationScaleSpec

MODEL = Model(
    name="location_scale",
    title="Location–scale random slopes",
    spec=LocationScaleSpec,
    fit=fit,
    charts=for_report,
)
