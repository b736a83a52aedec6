"""What a chart or a table of a regression measures, and its name in the user's words."""

from typing import NamedTuple

import pandas as pd

from psycore.formula.inverse import inverse
from psycore.formula.parser import Name, columns_in
from psycore.mixed.inference.effects import Predictions
from psycore.models.regression.effects import transformed
from psycore.models.regression.findings import LINK_SCALES, SYMBOLS
from psycore.models.regression.result import RegressionFit
from psycore.numerics.arrays import Array
from psycore.present.phrases import capital

LINKED = {"logit": "Log-odds of", "probit": "Probit (z) of", "log": "Log of"}


class Measure(NamedTuple):
    """The outcome's mean, or one of the family's parameters; in its own units, or on the scale where effects add up."""

    parameter: str | None = None
    scale: str = "response"

    def cells(self, fit: RegressionFit, cells: pd.DataFrame) -> Predictions:
        return fit.cell_means(cells, self.scale, self.parameter)

    def name(self, fit: RegressionFit) -> str:
        if self == OUTCOME:
            return _outcome_name(fit)
        first, parameter = fit.family.parameters[0], fit.effects.part(self.parameter).predictor.parameter
        link = parameter.link.name if self.scale == "link" else "identity"
        written = fit.labels.term(fit.problem.outcome.name)
        if parameter != first or fit.family.name == "ex-gaussian":
            named = parameter_name(fit, parameter.name)
            return capital(named) if link == "identity" else f"{LINKED[link]} the {named}"
        if fit.problem.outcome.categories:
            return f"Latent {written} ({fit.family.link} scale)"
        link = "log" if fit.family.name == "lognormal" else link
        return written if link == "identity" else f"{LINKED[link]} {_counted(fit)}"

    def column(self, fit: RegressionFit) -> str:
        """The column whose unit the numbers have, if any."""
        node = fit.spec.parsed.outcome[0]
        if fit.family.discrete:
            return ""
        if self == OUTCOME:
            return columns_in(node)[0] if isinstance(node, Name) or transformed(fit) else ""
        own = fit.effects.part(self.parameter).predictor.parameter
        measured = own.name in fit.family.in_units and (self.scale == "response" or own.link.name == "identity")
        return node.column if isinstance(node, Name) and measured else ""

    def axis(self, fit: RegressionFit) -> str:
        unit = fit.labels.unit(self.column(fit))
        return f"{self.name(fit)} ({unit})" if unit else self.name(fit)


OUTCOME = Measure()


def parameter_name(fit: RegressionFit, name: str) -> str:
    """Such as: slow tail τ."""
    meaning = next(each.meaning for each in fit.family.parameters if each.name == name)
    return f"{meaning} {SYMBOLS.get(name, '')}".rstrip()


def modelled_parameters(fit: RegressionFit) -> list[str]:
    """Those that depend on a predictor."""
    return [name for name, part in fit.effects.parts.items() if not part.predictor.constant]


def has_link_scale(fit: RegressionFit, parameter: str | None) -> bool:
    """Whether effects add up on another scale than that of the own units."""
    if parameter:
        return fit.effects.part(parameter).predictor.parameter.link.name != "identity"
    return fit.family.link != "identity" or fit.family.name == "lognormal" or transformed(fit)


def in_own_units(fit: RegressionFit, values: Array) -> Array:
    """From the outcome as the formula writes it."""
    undo = inverse(fit.spec.parsed.outcome[0])
    return undo(values) if undo and transformed(fit) else values


def effect_name(fit: RegressionFit, term: str) -> str:
    """A random effect, such as "tau: cond[2]"."""
    parameter, _, rest = term.partition(": ")
    if rest and parameter in fit.spec.parameters:
        return f"{fit.labels.term(rest)} of log {SYMBOLS.get(parameter, parameter)}"
    name = fit.labels.term(term)
    return f"{name} of μ" if fit.family.name == "ex-gaussian" else name


def effect_axis(fit: RegressionFit, term: str) -> str:
    """With the scale that a random effect of the first parameter is on."""
    grouping = next(each for each in fit.problem.groupings if term in each.terms)
    if grouping.block.owners[grouping.terms.index(term)]:
        return effect_name(fit, term)
    scale = "log" if fit.family.name == "lognormal" else LINK_SCALES[fit.family.link]
    return f"{effect_name(fit, term)} ({scale} scale)" if scale else effect_name(fit, term)


def _outcome_name(fit: RegressionFit) -> str:
    if fit.problem.outcome.categories:
        return f"Mean {fit.labels.term(fit.problem.outcome.name)}"
    if fit.problem.outcome.success is not None or len(fit.spec.parsed.outcome) == 2:
        return f"Proportion of {_counted(fit)}"
    column = OUTCOME.column(fit)
    return fit.labels.column(column) if column else fit.labels.term(fit.problem.outcome.name)


def _counted(fit: RegressionFit) -> str:
    name, success = fit.problem.outcome.name, fit.problem.outcome.success
    if success is None:
        return fit.labels.term(name)
    return f"{fit.labels.term(name)} = {fit.labels.level(name, success)}"
