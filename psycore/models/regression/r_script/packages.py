"""Which R package fits a model, how it is called, and where its numbers will differ from ours."""

from dataclasses import dataclass, field

from psycore.formula.terms import spelled_formula, spelled_terms
from psycore.models.regression.r_script.translation import Translation
from psycore.models.regression.result import RegressionFit

NO_PACKAGE = "None of lme4, glmmTMB and ordinal fits this model:"
GLM = {"binomial": "binomial", "poisson": "poisson", "inverse-gaussian": "inverse.gaussian"}
GLMMTMB = {
    "gaussian": "gaussian",
    "lognormal": "gaussian",
    "student": "glmmTMB::t_family",
    "gamma": "Gamma",
    "binomial": "binomial",
    "beta-binomial": "glmmTMB::betabinomial",
    "negative-binomial": "glmmTMB::nbinom2",
}
MOST_POINTS = 25  # of quadrature in glmer


@dataclass
class Package:
    lines: list[str]  # that leave the fit in `model`
    comments: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)  # of emmeans's reference grid
    mended: str = "{}"  # what a grid passes through before it is used


def obstacle(fit: RegressionFit) -> str:
    """Why no package fits the same model; empty if one does."""
    spec, mixed = fit.spec, bool(fit.problem.groupings)
    if spec.family == "ex-gaussian":
        return f"{NO_PACKAGE} they have no ex-Gaussian distribution."
    if spec.family == "inverse-gaussian" and (mixed or spec.parameters):
        return f"{NO_PACKAGE} glmer's inverse Gaussian treats the shape otherwise, and gives other numbers."
    if any(spec.formula_of(name).random for name in spec.parameters):
        return f"{NO_PACKAGE} none has random effects of the spread that may correlate with those of the mean."
    if "nu" in spec.parameters:
        return f"{NO_PACKAGE} in glmmTMB the tails of Student's t are the same for all rows."
    if spec.family == "ordinal" and spec.parameters and mixed:
        return f"{NO_PACKAGE} clmm has no formula for the latent spread, and clm no random effects."
    return ""


def fitting(fit: RegressionFit, translation: Translation) -> Package:
    spec, formula = fit.spec, spelled_formula(translation.formula())
    mixed = bool(fit.problem.groupings)
    if spec.exact and mixed:
        return _lmer(fit, formula)
    if spec.exact or spec.errors != "model":
        return _without_groups(fit, formula, translation)
    points = min(fit.quadrature_points, MOST_POINTS) if [g.block.k for g in fit.problem.groupings] == [1] else 1
    # With Laplace's method glmer takes the expected information, which for a probit is not the observed one.
    in_glm = spec.family in GLM and not (mixed and spec.link == "probit" and points == 1)
    if spec.family == "ordinal":
        found = _ordinal(fit, formula, translation, points)
    elif in_glm:
        found = _glm(fit, formula, points)
    else:
        found, points = _glmmtmb(fit, formula, translation), 1
    found.options.append("df = Inf")
    if points != fit.quadrature_points and mixed:
        found.comments += [
            f"psycore used quadrature with {fit.quadrature_points} points; this package can only use {points} here.",
            f"Its estimates are then less exact. For R's numbers, set Quadrature points to {points} in psycore.",
        ]
    if spec.df != "asymptotic" and (mixed or fit.family.dispersed):
        found.comments += [
            "R tests this model with z and chi-squared. psycore allows for the small sample, with larger errors and",
            'with t and F. For the errors and tests of R, set Degrees of freedom to None (df="asymptotic") in psycore.',
        ]
    return found


def _without_groups(fit: RegressionFit, formula: str, translation: Translation) -> Package:
    spec = fit.spec
    found = Package([f"model <- lm({formula}, d)" if spec.exact else f"model <- glm({formula}, d, {_family(fit)})"])
    df = None if spec.exact or spec.cluster else "df.residual(model)"
    if spec.df == "asymptotic":
        df = "Inf"
    if spec.errors == "model":
        found.lines.append("print(summary(model))")
    else:
        errors = 'sandwich::vcovHC(model, "HC3")'
        if spec.cluster:
            cluster = translation.column(spec.cluster, factor=True)
            errors, df = f'sandwich::vcovCL(model, d${cluster}, "HC1")', df or f"nlevels(d${cluster}) - 1"
        found.lines += [f"errors <- {errors}", "print(cbind(estimate = na.omit(coef(model)), se = sqrt(diag(errors))))"]
        found.options.append("vcov. = errors")
    if df:
        found.options.append(f"df = {df}")
    return found


def _lmer(fit: RegressionFit, formula: str) -> Package:
    spec = fit.spec
    control = f"control = lme4::lmerControl({_control(fit)})"
    ddf = {"kenward-roger": "Kenward-Roger", "satterthwaite": "Satterthwaite", "asymptotic": "lme4"}[spec.df]
    lines = [
        f"model <- lmerTest::lmer({formula}, d,\n  REML = {str(spec.method == 'reml').upper()}, {control})",
        f'print(summary(model, ddf = "{ddf}"))',
        f'emmeans::emm_options(lmer.df = "{spec.df}", lmerTest.limit = Inf, pbkrtest.limit = Inf)',
    ]
    comments = []
    if spec.df != "asymptotic":
        comments.append("For a term of several coefficients, emmeans gives the same F but approximates df2 otherwise.")
    return Package(lines, comments)


def _family(fit: RegressionFit) -> str:
    return f'family = {GLM[fit.spec.family]}(link = "{fit.spec.link}")'


def _glm(fit: RegressionFit, formula: str, points: int) -> Package:
    family = _family(fit)
    if not fit.problem.groupings:
        call = f"model <- glm({formula}, d, {family})"
        if not fit.family.dispersed:
            return Package([call, "print(summary(model))"])
        return Package(
            [call, "dispersion <- deviance(model) / nobs(model)", "print(summary(model, dispersion = dispersion))"],
            ["glm's errors come from the expected information, not the observed, so they differ a little."],
            ["vcov. = vcov(model, dispersion = dispersion)"],
        )
    control = f"nAGQ = {points}, control = lme4::glmerControl({_control(fit)})"
    comments = ["With quadrature, glmer's log-likelihood of counts leaves out a constant."]
    counted = points > 1 and fit.problem.outcome.success is None
    lines = [f"model <- lme4::glmer({formula}, d,\n  {family}, {control})", "print(summary(model))"]
    return Package(lines, comments if counted else [])


def _glmmtmb(fit: RegressionFit, formula: str, translation: Translation) -> Package:
    spec, comments = fit.spec, []
    arguments = [f'family = {GLMMTMB[spec.family]}(link = "{spec.link}")']
    if spec.parameters:
        arguments.append(f"dispformula = ~ {_second_formula(fit, translation)}")
    if spec.parameters and GLMMTMB[spec.family] == "gaussian":
        comments.append(
            "Older versions of glmmTMB model the log variance, whose coefficients are twice those of log SD."
        )
    if spec.family == "lognormal":
        comments.append(
            "The lognormal model is the normal one of the logarithms. Its log-likelihood is R's less their sum."
        )
    lines = [f"model <- glmmTMB::glmmTMB({formula}, d,\n  {', '.join(arguments)})", "print(summary(model))"]
    return Package(lines, comments)


def _ordinal(fit: RegressionFit, formula: str, translation: Translation, points: int) -> Package:
    link, options = f'link = "{fit.spec.link}"', ['mode = "latent"']
    if fit.problem.groupings:
        call = f"ordinal::clmm({formula}, data = d, {link}, nAGQ = {points})"
    elif fit.spec.parameters:
        lines = [
            f"model <- ordinal::clm({formula}, scale = ~ {_second_formula(fit, translation)}, data = d, {link})",
            "print(summary(model))",
            "# emmeans would divide the latent means by the latent spread.",
            "unscaled <- function(grid) { grid@linfct[, grid@misc$scale.idx] <- 0; grid }",
        ]
        return Package(lines, options=options, mended="unscaled({})")
    else:
        call = f"ordinal::clm({formula}, data = d, {link})"
    return Package([f"model <- {call}", "print(summary(model))"], options=options)


def _second_formula(fit: RegressionFit, translation: Translation) -> str:
    formula = fit.spec.formula_of(fit.family.parameters[1].name)
    offsets = [f"offset({translation.number(node).column})" for node in formula.offsets]
    return " + ".join([spelled_terms(translation.terms(formula.fixed)), *offsets])


def _control(fit: RegressionFit) -> str:
    """bobyqa stops nearer to the optimum than lme4's default does."""
    crowded = any(each.block.k * each.block.levels >= fit.n_obs for each in fit.problem.groupings)
    optimizer = 'optimizer = "bobyqa"'
    return f'{optimizer}, check.nobs.vs.nRE = "ignore"' if crowded else optimizer
