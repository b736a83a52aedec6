"""This model's entry in the registry."""

from psycore.models.common.model import Model
from psycore.models.location_scale.figures import for_report
from psycore.models.location_scale.fit import fit
from psycore.models.location_scale.forks import FORKING
from psycore.models.location_scale.r_script import r_files
from psycore.models.location_scale.spec import LocationScaleSpec, from_format_1
from psycore.models.location_scale.suggest import suggest

MODEL = Model(
    name="location_scale",
    title="Location–scale random slopes",
    spec=LocationScaleSpec,
    fit=fit,
    suggest=suggest,
    r_files=r_files,
    forking=FORKING,
    charts=for_report,
    from_format_1=from_format_1,
)
