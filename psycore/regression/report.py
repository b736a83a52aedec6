"""A regression in words and tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from psycore import words
from psycore.formula.parser import Name, columns_in
from psycore.results import NO_ANSWER, Headline, Report

if TYPE_CHECKING:
    from psycore.regression.result import RegressionFit

SCALES = {"identity": "{}", "logit": "the log-odds of {}", "probit": "the probit of {}", "log": "the log of {}"}
MOST_LEVELS_COMPARED = 8


def report(fit: RegressionFit) -> Report:
    anova = fit.anova()
    tables = {"Fixed effects": fit.coefficients, "Type III tests": anova}
    if fit.problem.groupings:
        tables["Random effects"] = fit.variance_components
    for name, variable in fit.grid.factors.items():
        if len(variable.levels or ()) <= MOST_LEVELS_COMPARED:
            found = fit.marginal_means(name, scale="response")
            tables[f"Marginal means of {name}"] = found.means.drop(columns=["statistic", "p"])
            tables[f"Contrasts of {name} (a − b, Tukey-adjusted)"] = found.contrasts
    tables["Model fit"] = _fit_table(fit)
    return Report(
        title=f"{_kind(fit)[0].upper()}{_kind(fit)[1:]}: {fit.spec.formula}",
        answer=_answer(fit, anova) if fit.converged else NO_ANSWER,
        headlines=_headlines(fit),
        paragraph=" ".join([_method(fit), *(_findings(fit, anova) if fit.converged else [NO_ANSWER])]),
        tables={name: table for name, table in tables.items() if len(table)},
    )


def outcome_name(fit: RegressionFit) -> str:
    name, _, _, success = fit.problem.outcome
    return name if success is None else f"{name} = {success}"


def _kind(fit: RegressionFit) -> str:
    kind = {"identity": "linear", "logit": "logistic", "probit": "probit", "log": "Poisson"}[str(fit.spec.link)]
    return f"{kind} {'mixed model' if fit.problem.groupings else 'regression'}"


def _answer(fit: RegressionFit, anova: pd.DataFrame) -> str:
    """About the first term, with a word on any interaction that qualifies it."""
    design, outcome = fit.problem.design, SCALES[str(fit.spec.link)].format(outcome_name(fit))
    if anova.empty:
        return f"The mean of {outcome} is {words.estimate(*fit.coefficients.iloc[0][['estimate', 'lower', 'upper']])}."
    first, name = next(term for term in design.terms if term), anova.index[0]
    variable, test = first[0].variable, _f_test(anova.iloc[0])
    crossed = [
        (term, row)
        for term, (_, row) in zip(filter(None, design.terms), anova.iterrows(), strict=True)
        if len(term) > 1 and variable in [part.variable for part in term]
    ]
    others = dict.fromkeys(part.variable.name for term, _ in crossed for part in term if part.variable != variable)
    averaged = f", averaged over {words.listing(others)}" * bool(others)
    qualified = words.listing(
        dict.fromkeys(
            part.variable.name for term, row in crossed if row["p"] < 0.05 for part in term if part.variable != variable
        )
    )
    ending = f"; this depends on {qualified}." if qualified and len(first) == 1 else "."
    curved = sum(name in columns_in(other.node) for other in design.variables) > 1
    if len(first) == 1 and isinstance(variable.node, Name) and not curved and len(variable.levels or "ab") == 2:
        row = (fit.marginal_means(name).contrasts if variable.levels else fit.simple_slopes(name).means).dropna(
            subset="estimate"
        )
        if len(row):
            value, lower, upper, p = row.iloc[0][["estimate", "lower", "upper", "p"]]
            if variable.levels:
                a, b = map(words.label, variable.levels)
                return f"From {name} {a} to {b}, {outcome} changes by {words.estimate(-value, -upper, -lower)}, {words.p_value(p)}{averaged}{ending}"
            return f"For each unit of {name}, {outcome} changes by {words.estimate(value, lower, upper)}, {words.p_value(p)}{averaged}{ending}"
    verdict = "There is evidence" if anova["p"].iloc[0] < 0.05 else "There is no clear evidence"
    return f"{verdict} that {outcome_name(fit)} depends on {name}, {test}{averaged if len(first) == 1 else ''}{ending}"


def _headlines(fit: RegressionFit) -> tuple[Headline, ...]:
    design, found = fit.problem.design, []
    for term, span in zip(design.terms, design.spans, strict=True):
        mine = {part.variable for part in term}
        others = {
            part.variable: None
            for other in design.terms
            if mine < {p.variable for p in other}
            for part in other
            if part.variable not in mine
        }
        held = [
            f"{v.name} {words.label(v.levels[0]) if v.levels else 0}"
            for v in others
            if not v.levels or fit.spec.contrasts == "treatment"
        ]
        for name, row in (
            fit.coefficients.iloc[span].dropna(subset="estimate").iterrows() if term or len(design.terms) == 1 else ()
        ):
            where = f", at {words.listing(held)}" * bool(held)
            found.append(
                Headline(
                    f"{name}{where}",
                    row["estimate"],
                    row["lower"],
                    row["upper"],
                    f"A fixed coefficient; SE {words.number(row['se'])}.",
                )
            )
    share = Headline(
        "R² of the fixed effects",
        fit.variance_explained["marginal"],
        help="The share of all variance that the predictors explain.",
    )
    return (*found[:3], share)


def _method(fit: RegressionFit) -> str:
    spec, groupings = fit.spec, fit.problem.groupings
    sizes = f" ({words.listing(f'{len(g.levels):,} levels of {g.name}' for g in groupings)})" * bool(groupings)
    if not fit.problem.gaussian:
        how, tests = "maximum likelihood" + " with Laplace's approximation" * bool(groupings), "Tests are Wald tests."
    elif groupings:
        how = "REML" if spec.method == "reml" else "maximum likelihood"
        tests = f"Degrees of freedom are {'Kenward and Roger' if spec.df == 'kenward-roger' else 'Satterthwaite'}'s."
    else:
        errors = {
            "model": "the usual ones",
            "robust": "heteroscedasticity-robust (HC3)",
            "clustered": f"clustered by {spec.cluster}",
        }
        how, tests = "least squares", f"Standard errors are {errors[spec.errors]}."
    coding = f" Factors have {spec.contrasts} coding." * bool(fit.grid.factors)
    counted = f" It models the chance of {outcome_name(fit)}." * bool(fit.problem.outcome.success)
    return f"We fitted a {_kind(fit)}, {spec.formula}, to {words.count(fit.n_obs, 'observation')}{sizes} by {how}.{counted}{coding} {tests}"


def _findings(fit: RegressionFit, anova: pd.DataFrame) -> list[str]:
    tests = "; ".join(f"{name}, {_f_test(row)}" for name, row in anova.head(15).iterrows())
    shares = fit.variance_explained
    explained = f"R² was {shares['marginal']:.3f}"
    if fit.problem.groupings:
        explained = f"Marginal {explained}, conditional R² {shares['conditional']:.3f} and the ICC {shares['icc']:.3f}"
    sentences = [f"Type III tests, with covariates at their means, gave: {tests}."] * bool(tests)
    return [
        *sentences,
        f"The coefficients were: {words.coefficients(fit.coefficients)}.",
        explained.replace(" 0.", " .") + ".",
    ]


def _f_test(row: pd.Series) -> str:
    if np.isinf(row["df2"]):
        return words.test("χ²", [row["df1"]], row["F"] * row["df1"], row["p"])
    return "not testable" if np.isnan(row["F"]) else words.test("F", [row["df1"], row["df2"]], row["F"], row["p"])


def _fit_table(fit: RegressionFit) -> pd.DataFrame:
    shares, mixed = fit.variance_explained, bool(fit.problem.groupings)
    row = {"Rows": fit.n_obs, "log_likelihood": fit.log_likelihood, "AIC": 2 * (fit.n_parameters - fit.log_likelihood)}
    row |= (
        {"Marginal R²": shares["marginal"], "Conditional R²": shares["conditional"], "ICC": shares["icc"]}
        if mixed
        else {"R²": shares["marginal"]}
    )
    return pd.DataFrame([row | ({} if fit.sigma is None else {"Residual SD": fit.sigma})])
