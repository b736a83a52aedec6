"""The same model in R."""

from psycore.models.common.r_script import RScript
from psycore.models.location_scale.estimates import Estimates
from psycore.models.location_scale.layout import right_side

FAMILIES = {"gaussian": "gaussian()", "student": "glmmTMB::t_family()"}
LAPLACE = "glmmTMB uses Laplace's approximation and z tests, so its log-likelihood and p values differ a little."
CLUSTERED = "psycore clustered its errors by participant. glmmTMB takes them from the model, so they differ."
SEPARATE = (
    "glmmTMB cannot correlate the random effects of the mean with those of the log SD, which psycore does.",
    "So this is the nearest model that it fits. The brms call below states the very same one, with priors.",
)


def r_files(fit: Estimates) -> dict[str, bytes]:
    """glmmTMB fits the same model unless participants differ in their spread; brms does then."""
    layout, spec = fit.layout, fit.spec
    people = [layout.people.labels[code] for code in layout.people.codes]
    script = RScript(layout.frame.assign(**{spec.group: people}), spec.levels)
    names = {name: script.column(name, factor=bool(layout.levels(name))) for name in spec.predictors}
    names |= {grouping.name: script.column(grouping.name, factor=True) for grouping in layout.groupings}
    outcome = script.column(spec.outcome, factor=False)
    mean, scale = (right_side(layout, part, names.__getitem__) for part in layout.equations)
    lines = [
        f"model <- glmmTMB::glmmTMB({outcome} ~ {mean},",
        f"  dispformula = ~ {scale}, family = {FAMILIES[spec.family]}, data = d)",
        "print(summary(model))",
    ]
    notes = [LAPLACE, CLUSTERED] if spec.errors == "clustered" else [LAPLACE]
    if not spec.scale_intercept:
        return script.files(lines, notes)
    mean, scale = (right_side(layout, part, names.__getitem__, bar="|{}|") for part in layout.equations)
    joint = f'# brms::brm(brms::bf({outcome} ~ {mean}, sigma ~ {scale}), d, family = "{spec.family}")'
    return script.files([*lines, joint], [*SEPARATE, *notes])
