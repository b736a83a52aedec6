"""The same regression in R, with its tests, means and contrasts."""

from psycore.models.regression.r_script.inference import inference
from psycore.models.regression.r_script.packages import fitting, obstacle
from psycore.models.regression.r_script.translation import Translation
from psycore.models.regression.result import RegressionFit


def r_files(fit: RegressionFit) -> dict[str, bytes]:
    """A script and its data. Where no package fits the same model, the script says so, and only loads the data."""
    translation = Translation(fit)
    if reason := obstacle(fit):
        for name in fit.spec.columns:
            translation.any_column(name)
        return translation.files([f'message("{reason}")'], [reason, "This script only loads the data."])
    package = fitting(fit, translation)
    return translation.files(["", *package.lines, "", *inference(fit, translation, package)], package.comments)
