"""This model's entry in the registry."""

from psycore.models.common.model import Model
from psycore.models.regression.figures.report import for_report
from psycore.models.regression.fit import fit
from psycore.models.regression.forks import FORKING
from psycore.models.regression.r_script import r_files
from psycore.models.regression.spec import RegressionSpec, from_format_1
from psycore.models.regression.suggest import suggest

MODEL = Model(
    name="regression",
    title="Regression & mixed models",
    spec=RegressionSpec,
    fit=fit,
    suggest=suggest,
    charts=for_report,
    r_files=r_files,
    from_format_1=from_format_1,
    forking=FORKING,
)
