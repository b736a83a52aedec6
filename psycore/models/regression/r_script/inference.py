"""The lines of R that give the type III tests, marginal means, slopes and contrasts, with emmeans."""

import itertools

from psycore.formula.parser import Call, Name, Node, Number
from psycore.formula.variables import Variable
from psycore.mixed.families.ordinal import Ordinal
from psycore.models.regression.effects import transformed
from psycore.models.regression.r_script.packages import Package
from psycore.models.regression.r_script.translation import Translation
from psycore.models.regression.result import RegressionFit

UNDONE = {"log": "exp(m)", "log2": "2^m", "log10": "10^m", "log1p": "expm1(m)", "sqrt": "m^2"}
MOST_LEVELS = 40  # of a factor whose pairs are listed


def inference(fit: RegressionFit, translation: Translation, package: Package) -> list[str]:
    """They leave the results in `tests`, `means`, `differences` and `slopes`."""
    if not fit.grid.variables:
        return []
    names = {variable: translation.name(variable) for variable in fit.effects.grid.variables}
    numbers = {name: _degree(variable) for variable, name in names.items() if not variable.levels}
    options = ", ".join(["model, at = at" if numbers else "model", *package.options])
    lines = ["library(emmeans)"]
    if numbers:
        lines += _around_the_mean(numbers)
    lines += [
        "grid <- " + package.mended.format(f"ref_grid({options})"),
        "",
        "# Type III tests. A main effect is averaged over other factors, and taken at the mean of other numbers.",
        "tests <- joint_tests(grid)",
        "print(tests)",
    ]
    means, slopes = _means_and_slopes(fit, names, package)
    if means:
        lines += [
            "",
            "# Marginal means on the scale of the model, and each later level less each earlier one (Tukey-adjusted).",
            _listed("means", means),
            "differences <- lapply(means, pairs, reverse = TRUE, infer = TRUE)",
            "print(means)",
            "print(differences)",
            *_in_own_units(fit),
        ]
    if slopes:
        lines += [
            "",
            "# Slopes for each unit of what the formula reads, such as log(x), and their differences between levels.",
            _listed("slopes", slopes),
            "print(lapply(slopes, summary, infer = TRUE))",
            'print(lapply(slopes[grepl(" by ", names(slopes))], pairs, reverse = TRUE, infer = TRUE))',
        ]
    return lines


def _means_and_slopes(
    fit: RegressionFit, names: dict[Variable, str], package: Package
) -> tuple[dict[str, str], dict[str, str]]:
    """Of each predictor, overall and at each level of the factors that it interacts with."""
    grid, means, slopes = fit.grid, {}, {}
    factors = [each for each in grid.factors.values() if len(each.levels or ()) <= MOST_LEVELS]
    terms = ([part.variable for part in term] for term in fit.problem.design.terms)
    crossed = {pair for term in terms for pair in itertools.permutations(term, 2)}
    for variable in grid.variables:
        name = names[variable]
        within = [names[each] for each in factors if (variable, each) in crossed and variable not in grid.parents[each]]
        if variable in factors:
            means[name] = f'emmeans(grid, "{name}")'
            means |= {f"{name} by {by}": f'emmeans(grid, "{name}", by = "{by}")' for by in within}
        elif not variable.levels:
            at = "at" if _degree(variable) == 1 else f"modifyList(at, list({name} = mean(d${name}))), delta.var = 1e-6"
            trend = ", ".join([f'var = "{name}"', f"at = {at}", *package.options])
            slopes[name] = f"emtrends(model, ~ 1, {trend})"
            slopes |= {f"{name} by {by}": f'emtrends(model, "{by}", {trend})' for by in within}
    return means, {name: package.mended.format(code) for name, code in slopes.items()}


def _around_the_mean(numbers: dict[str, int]) -> list[str]:
    """A polynomial needs a point more than its degree. Up to a square, these points average as the rows do."""
    lines = [
        "# Points with the mean and the SD of a number, over which the grid is averaged.",
        "around <- function(x, n) mean(x) + sqrt(mean((x - mean(x))^2) * n / (n - 1)) * c(scale(1:n))",
        _listed("at", {name: f"around(d${name}, {degree + 1})" for name, degree in numbers.items()}),
    ]
    if max(numbers.values()) > 2:
        lines.append(
            "# psycore averages a cubic or higher term over all rows, so what interacts with it, and means, differ."
        )
    return lines


def _in_own_units(fit: RegressionFit) -> list[str]:
    """The same means as the page shows them, where they are a function of the model's."""
    node, family = fit.spec.parsed.outcome[0], fit.family
    heading = "# The means in the outcome's own units. Their differences have the tests above."
    if fit.spec.parameters and family.name in ("ordinal", "lognormal"):
        return ["# In the outcome's own units the means depend on the spread too, which emmeans leaves out."]
    if isinstance(family, Ordinal):
        scores = ", ".join(f"{score:g}" for score in family.scores)
        chance = "plogis" if family.link == "logit" else "pnorm"
        back = f"sapply(m, function(m) sum(c({scores}) * diff(c(0, {chance}(model$alpha - mean(model$alpha) - m), 1))))"
    elif family.name == "lognormal" and isinstance(node, Name):
        back = "exp(m + sigma(model)^2 / 2)"
    elif family.link != "identity" and not transformed(fit):
        back = "family(model)$linkinv(m)"
    elif family.link == "identity" and family.name != "lognormal" and (undo := _undone(node)):
        back = undo
    else:
        return []
    return [
        heading,
        f"back <- function(m) {back}",
        "own_units <- lapply(means, function(each) cbind(each@grid[names(each@levels)], mean = back(predict(each))))",
        "print(own_units)",
    ]


def _undone(outcome: Node) -> str | None:
    match outcome:
        case Call(function, (Name(),)):
            return UNDONE.get(function)
    return None


def _degree(variable: Variable) -> int:
    match variable.node:
        case Call("poly", (_, Number(degree))):
            return int(degree)
    return 1


def _listed(name: str, entries: dict[str, str]) -> str:
    return f"{name} <- list(\n" + ",\n".join(f'  "{key}" = {code}' for key, code in entries.items()) + "\n)"
