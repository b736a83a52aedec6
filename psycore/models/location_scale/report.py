"""A location–scale model in words and tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from psycore.core.results import NO_ANSWER, Headline, Report
from psycore.present import words

if TYPE_CHECKING:
    from psycore.models.location_scale.result import LocationScaleFit

MEANING = (
    "A random scale slope says that groups differ in how their residual spread goes with the predictor. It is not by "
    "itself a trait, an artefact or sensor-validity score, a cause, or evidence of a mental state."
)


def report(fit: LocationScaleFit) -> Report:
    spec, estimate = fit.spec, fit.estimate
    diagnostics = {
        "Rows": fit.n_obs,
        "Groups": len(fit.problem.groups),
        "log_likelihood": fit.log_likelihood,
        "Converged": fit.converged,
        "Singular": fit.singular,
        "Newton decrement": estimate.decrement,
        "Quadrature points": estimate.points,
        "Quadrature error": estimate.error,
    }
    tables = {
        "Mean equation": fit.mean_coefficients,
        "Scale equation (log SD)": fit.scale_coefficients,
        "% change in SD per unit": fit.scale_percent_change,
        "Random effects": fit.variance_components,
        "Covariance of the random effects": fit.random_covariance.rename_axis("Effect"),
        "Fit and convergence": pd.DataFrame([diagnostics]),
    }
    return Report(
        title=f"Location–scale model of {spec.outcome}",
        answer=_answer(fit) if fit.converged else NO_ANSWER,
        headlines=_headlines(fit),
        paragraph=" ".join([_method(fit), *(_findings(fit) if fit.converged else [NO_ANSWER])]),
        tables={name: table for name, table in tables.items() if len(table)},
    )


def why_location_slope(name: str, p: float) -> str:
    return (
        f"Mean slopes on {name} differ between participants ({words.p_value(p)}), so a random location slope is "
        "included. Without it, that slope's standard error would be too small."
    )


def _focus(fit: LocationScaleFit) -> str | None:
    return fit.spec.scale_slope or next(iter(fit.scale_percent_change.index), None)


def _answer(fit: LocationScaleFit) -> str:
    spec, name = fit.spec, _focus(fit)
    if name is None:
        return f"The residual SD of {spec.outcome} is {words.estimate(*fit.typical_sd())} for a typical {spec.group}."
    value, lower, upper = fit.scale_percent_change.loc[name]
    step = f"For each unit of {name}" if name in spec.scale else f"At {name}"
    change = (
        f"{step}, the SD of {spec.outcome} changes by {words.number(value)}%, 95% CI {words.interval(lower, upper)}"
    )
    if spec.scale_slope is None:
        return f"{change}."
    low, high = fit.scale_slope_range()
    return (
        f"{change}; from one {spec.group} to another this is estimated to range from {words.number(low)}% to "
        f"{words.number(high)}%."
    )


def _headlines(fit: LocationScaleFit) -> tuple[Headline, ...]:
    spec, name, found = fit.spec, _focus(fit), []
    if name is not None:
        found.append(
            Headline(f"% change in SD: {name}", *fit.scale_percent_change.loc[name])._replace(
                help="For one unit, in a typical group."
            )
        )
    for term, row in (
        fit.mean_coefficients.iloc[1:].sort_index(key=lambda names: names != name, kind="stable").head(1).iterrows()
    ):
        found.append(
            Headline(
                f"Change in mean: {term}", row["estimate"], row["lower"], row["upper"], f"SE {words.number(row['se'])}."
            )
        )
    for place, effect in list(enumerate(spec.effects))[-2:][::-1]:
        found.append(
            Headline(f"SD of the {effect}", *fit.variance_components.iloc[place])._replace(
                help=f"How much it differs between groups of {spec.group}.",
            )
        )
    return tuple(found)


def _method(fit: LocationScaleFit) -> str:
    spec = fit.spec
    slopes = {"location slope": spec.location_slope, "log-scale slope": spec.scale_slope}
    effects = words.listing(effect + (f" on {slopes[effect]}" if effect in slopes else "") for effect in spec.effects)
    return (
        f"We fitted a Gaussian location–scale mixed model to {words.count(fit.n_obs, 'observation')} of "
        f"{spec.outcome} in "
        f"{len(fit.problem.groups):,} groups of {spec.group}, "
        "by maximum likelihood with adaptive Gauss–Hermite quadrature "
        f"({fit.quadrature_points} points). The mean depended on "
        f"{words.listing(spec.mean, 20) or 'no predictor'} and the log "
        f"SD on {words.listing(spec.scale, 20) or 'no predictor'}, with a correlated random {effects}."
    )


def _findings(fit: LocationScaleFit) -> list[str]:
    sentences = []
    for part, table in (("mean", fit.mean_coefficients), ("log SD", fit.scale_coefficients)):
        sentences.append(f"For the {part}, the coefficients were: {words.coefficients(table)}.")
    sds = fit.variance_components["estimate"]
    spread = words.listing(f"{words.number(sd)} ({effect})" for effect, sd in zip(fit.spec.effects, sds, strict=False))
    return [*sentences, f"The SDs between groups were {spread}.", _answer(fit)]
