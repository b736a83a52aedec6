"""A regression in words and tables."""

import numpy as np
import pandas as pd

from psycore.core.results import NO_ANSWER, Headline, Report
from psycore.formula.parser import Name, columns_in
from psycore.formula.variables import Variable
from psycore.mixed.result import MixedFit
from psycore.present import words

SCALES = {"identity": "{}", "logit": "the log-odds of {}", "probit": "the probit of {}", "log": "the log of {}"}
MOST_LEVELS_COMPARED = 8


def report(fit: MixedFit, labels) -> Report:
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


def outcome_name(fit: MixedFit) -> str:
    name, _, _, success, _ = fit.problem.outcome
    return name if success is None else f"{name} = {success}"


def _kind(fit: MixedFit) -> str:
    kind = {"identity": "linear", "logit": "logistic", "probit": "probit", "log": "Poisson"}[str(fit.spec.link)]
    return f"{kind} {'mixed model' if fit.problem.groupings else 'regression'}"


def _answer(fit: MixedFit, anova: pd.DataFrame) -> str:
    """About the first term, with a word on any interaction that qualifies it."""
    design = fit.problem.design
    outcome = SCALES[str(fit.spec.link)].format(outcome_name(fit))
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
    averaged = f", averaged over {words.listing(others)}" if others else ""
    qualified = words.listing(
        dict.fromkeys(
            part.variable.name for term, row in crossed if row["p"] < 0.05 for part in term if part.variable != variable
        )
    )
    ending = f"; this depends on {qualified}." if qualified and len(first) == 1 else "."
    curved = sum(name in columns_in(other.node) for other in design.variables) > 1
    if len(first) == 1 and not curved and len(variable.levels or "ab") == 2:
        for _, row in _averaged(fit, variable).dropna(subset="estimate").iterrows():
            step = (
                "From {} {} to {}".format(name, *map(words.label, variable.levels))
                if variable.levels
                else f"For each unit of {name}"
            )
            change = words.estimate(row["estimate"], row["lower"], row["upper"])
            return f"{step}, {outcome} changes by {change}, {words.p_value(row['p'])}{averaged}{ending}"
    verdict = "There is evidence" if anova["p"].iloc[0] < 0.05 else "There is no clear evidence"
    return f"{verdict} that {outcome_name(fit)} depends on {name}, {test}{averaged if len(first) == 1 else ''}{ending}"


def _headlines(fit: MixedFit) -> tuple[Headline, ...]:
    """A coefficient under an interaction holds only where the other terms are zero, so a main effect is averaged."""
    design, found = fit.problem.design, []
    sets = [{part.variable for part in term} for term in design.terms]
    for term, mine, span in zip(design.terms, sets, design.spans, strict=True):
        rows = fit.coefficients.iloc[span]
        if any(mine < other for other in sets):
            rows = (
                _averaged(fit, term[0].variable).rename(index="{}, on average".format) if len(term) == 1 else rows[:0]
            )
        for name, row in rows.dropna(subset="estimate").head(2).iterrows():
            found.append(Headline(name, row["estimate"], row["lower"], row["upper"], f"SE {words.number(row['se'])}."))
        if len(found) >= 3:
            break
    help = "The share of all variance that the predictors explain."
    return (*found[:3], Headline("R² of the fixed effects", fit.variance_explained["marginal"], help=help))


def _averaged(fit: MixedFit, variable: Variable) -> pd.DataFrame:
    """A number's slope, or a factor's next two levels against its first, averaged over the other predictors."""
    name, node, levels = variable
    if levels:
        rows = fit.grid.rows(pd.DataFrame({name: levels[:3]}))
        names = [f"{name} {words.label(level)} − {words.label(levels[0])}" for level in levels[1:3]]
        return fit.inference.table(rows[1:] - rows[0], names)
    if not isinstance(node, Name):
        return fit.coefficients[:0]
    return fit.inference.table(fit.grid.slope_rows(pd.DataFrame(index=[0]), name), [name])


def _method(fit: MixedFit) -> str:
    spec, groupings = fit.spec, fit.problem.groupings
    sizes = f" ({words.listing(f'{len(g.levels):,} levels of {g.name}' for g in groupings)})" if groupings else ""
    if not fit.spec.exact:
        how = "maximum likelihood" + (" with Laplace's approximation" if groupings else "")
        tests = "Tests are Wald tests."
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
    coding = f" Factors have {spec.contrasts} coding." if fit.grid.factors else ""
    counted = f" It models the chance of {outcome_name(fit)}." if fit.problem.outcome.success else ""
    return (
        f"We fitted a {_kind(fit)}, {spec.formula}, to {words.count(fit.n_obs, 'observation')}{sizes} by "
        f"{how}.{counted}{coding} {tests}"
    )


def _findings(fit: MixedFit, anova: pd.DataFrame) -> list[str]:
    tests = "; ".join(f"{name}, {_f_test(row)}" for name, row in anova.head(15).iterrows())
    shares = fit.variance_explained
    explained = f"R² was {shares['marginal']:.3f}"
    if fit.problem.groupings:
        explained = f"Marginal {explained}, conditional R² {shares['conditional']:.3f} and the ICC {shares['icc']:.3f}"
    sentences = [f"Type III tests, with covariates at their means, gave: {tests}."] if tests else []
    return [
        *sentences,
        f"The coefficients were: {words.coefficients(fit.coefficients)}.",
        explained.replace(" 0.", " .") + ".",
    ]


def _f_test(row: pd.Series) -> str:
    if np.isinf(row["df2"]):
        return words.test("χ²", [row["df1"]], row["F"] * row["df1"], row["p"])
    return "not testable" if np.isnan(row["F"]) else words.test("F", [row["df1"], row["df2"]], row["F"], row["p"])


def _fit_table(fit: MixedFit) -> pd.DataFrame:
    shares, mixed = fit.variance_explained, bool(fit.problem.groupings)
    row = {"Rows": fit.n_obs, "log_likelihood": fit.log_likelihood, "AIC": 2 * (fit.n_parameters - fit.log_likelihood)}
    row |= (
        {"Marginal R²": shares["marginal"], "Conditional R²": shares["conditional"], "ICC": shares["icc"]}
        if mixed
        else {"R²": shares["marginal"]}
    )
    return pd.DataFrame([row | ({} if fit.sigma is None else {"Residual SD": fit.sigma})])
