"""How a regression was fitted, as a methods section says it. It holds facts, and no advice."""

from psycore.formula.variables import Variable
from psycore.mixed.result import MixedFit
from psycore.mixed.singular import singularity
from psycore.models.regression.effects import sampled
from psycore.present import words
from psycore.present.labels import Labels

LINKED = {"logit": "logistic", "probit": "probit"}
ERRORS = {"model": "the usual ones", "robust": "heteroscedasticity-robust (HC3)", "clustered": "clustered by {}"}


def kind(fit: MixedFit) -> str:
    """Such as "logistic mixed model"."""
    family = fit.family
    title = family.title
    if family.link in LINKED:
        title = LINKED[family.link] if family.name == "binomial" else f"{title} {LINKED[family.link]}"
    elif len(family.links) > 1:
        title = f"{title} ({family.link} link)"
    return f"{title} {'mixed model' if fit.problem.groupings else 'regression'}"


def formulas(fit: MixedFit) -> str:
    others = (f"{name} ~ {formula.strip().removeprefix('~').strip()}" for name, formula in fit.spec.parameters.items())
    return "; ".join([fit.spec.formula, *others])


def method(fit: MixedFit, labels: Labels) -> list[str]:
    groups = (f"{len(g.levels):,} levels of {labels.term(g.name)}" for g, *_ in sampled(fit).values())
    sizes = f" ({words.listing(groups)})" if fit.problem.groupings else ""
    rows = words.count(fit.n_obs, "observation")
    sentences = [f"We fitted {words.one(kind(fit))}, {formulas(fit)}, to {rows}{sizes} by {_estimation(fit)}."]
    if left_out := len(fit.source) - fit.n_obs:
        sentences.append(f"We left out {words.count(left_out, 'row')} with a missing value.")
    return [*sentences, _tests(fit, labels), *_peculiarities(fit, labels)]


def where_coefficients_hold(fit: MixedFit, labels: Labels) -> str:
    """Empty unless the model has an interaction."""
    crossed = {part.variable: None for term in fit.problem.design.terms if len(term) > 1 for part in term}
    return words.listing(_reference(variable, fit.spec.contrasts, labels) for variable in crossed)


def _reference(variable: Variable, contrasts: str, labels: Labels) -> str:
    if not variable.levels:
        return f"{labels.term(variable.name)} = 0"
    if contrasts == "treatment":
        return f"{labels.column(variable.name)} {labels.level(variable.name, variable.levels[0])}"
    return f"the mean over {labels.column(variable.name)}"


def _estimation(fit: MixedFit) -> str:
    if not fit.problem.groupings:
        return "least squares" if fit.spec.exact else "maximum likelihood"
    if fit.spec.exact:
        return "REML" if fit.spec.method == "reml" else "maximum likelihood"
    if fit.quadrature_points == 1:
        return "maximum likelihood with Laplace's approximation"
    return f"maximum likelihood with adaptive Gauss–Hermite quadrature ({fit.quadrature_points} points)"


def _tests(fit: MixedFit, labels: Labels) -> str:
    spec, mixed = fit.spec, bool(fit.problem.groupings)
    if not mixed and (spec.exact or spec.errors != "model"):
        return f"Standard errors are {ERRORS[spec.errors].format(labels.column(spec.cluster or ''))}."
    if spec.df == "asymptotic" or not (mixed or fit.family.dispersed):
        return "Tests are asymptotic Wald tests."
    if spec.exact:
        return f"Degrees of freedom are {'Kenward and Roger' if spec.df == 'kenward-roger' else 'Satterthwaite'}'s."
    return (
        "Tests are Wald tests with a small-sample correction of the variances and Satterthwaite's degrees of freedom."
    )


def _peculiarities(fit: MixedFit, labels: Labels) -> list[str]:
    found = []
    for (grouping, root), gone in zip(fit.roots, fit.solution.vanished, strict=False):
        if gone.any():
            how = singularity(root, [labels.term(term) for term in grouping.terms])
            found.append(f"The fit was singular: for {labels.term(grouping.name)}, {how}.")
    dropped = fit.coefficients.index[fit.coefficients["estimate"].isna()]
    if len(dropped) and not any(fit.grid.parents.values()):  # nesting leaves cells empty by design
        found.append(f"The data did not determine {words.listing(map(labels.term, dropped))}.")
    codes = {caution.code for caution in fit.cautions}
    facts = {
        "overdispersion": "The counts were overdispersed.",
        "unidentified": "The design did not identify all of the random effects.",
    }
    return found + [fact for code, fact in facts.items() if code in codes]
