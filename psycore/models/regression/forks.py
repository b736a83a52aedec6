"""What can be chosen otherwise in a regression: scores in its place, the distribution, and the random effects."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.formula.inverse import inverse
from psycore.formula.parser import Chain, Name, Node, columns_in, quoted, spelled
from psycore.formula.terms import RandomTerm, read_formula, spelled_formula
from psycore.formula.variables import Variables
from psycore.mixed.families import FAMILIES
from psycore.models.common.forks import Change, Fork, Forking, Option, Target, Trials, Variant, handing_to, own_first
from psycore.models.common.outcomes import guess_kind
from psycore.models.common.people import find_people
from psycore.models.regression.result import RegressionFit
from psycore.models.regression.suggest import suggest
from psycore.models.regression.suggest.outcome import kind_of
from psycore.models.regression.suggest.simpler import strata_of
from psycore.models.regression.suggest.slopes import identifiable_slopes
from psycore.models.regression.targets import answer, targets
from psycore.tables import columns
from psycore.tables.grouping import Groupings

TRANSFORMATIONS = {"log": "log({})", "reciprocal": "I(-1 / {})", "square root": "sqrt({})"}
SPREADS = ("sigma", "shape", "precision")  # a family has at most one of these, which sets its variance
FEW_VALUES = 12  # a number with no more, such as a duration, makes conditions to trim within
ALIKE = 1 - 1e-12  # outcomes that correlate so well are one outcome in other units
Random = tuple[RandomTerm, ...]


def trials(fit: RegressionFit, data: pd.DataFrame) -> Trials:
    measured = not fit.family.discrete and _kind(fit) in ("measurement", "reaction_time")
    grid = fit.effects.grid
    few = [name for name, values in grid.numbers.items() if len(pd.unique(values)) <= FEW_VALUES]
    conditions = tuple(name for name in [*grid.factors, *few] if name in data)
    return Trials(_participants(fit, data), _column(fit) if measured else None, conditions, row_each=True)


def forks(fit: RegressionFit, target: Target, data: pd.DataFrame) -> list[Fork]:
    """A claim about one of a family's parameters exists in that family alone."""
    of_the_mean = [] if target.quantity else [_analysis(fit, target, data), _distribution(fit, data)]
    return [*of_the_mean, _random_effects(fit)]


FORKING = Forking(targets=targets, answer=answer, trials=trials, forks=forks)


def _column(fit: RegressionFit) -> str:
    return columns_in(fit.spec.parsed.outcome[0])[0]


def _kind(fit: RegressionFit) -> str:
    return kind_of(fit.spec.family, guess_kind(fit.problem.frame[_column(fit)]))


def _participants(fit: RegressionFit, data: pd.DataFrame) -> tuple[str, ...]:
    """As the model groups them, if it does."""
    people = find_people(data, _column(fit), fit.spec.parsed.predictors, {})
    groups = [part.group for part in fit.spec.parsed.random] + [(name,) for name in [fit.spec.cluster] if name]
    if own := [group for group in groups if people.participant in group]:
        return min(own, key=len)
    return people.columns or next(iter(groups), ())


def _analysis(fit: RegressionFit, target: Target, data: pd.DataFrame) -> Fork:
    own = Option("mixed model" if fit.spec.parsed.random else "regression")
    help = "Scores ignore items, so where the model has items they are tried only if you add them."
    return Fork("analysis", "Analysis", (own, *_scores(fit, target, data)), help)


def _scores(fit: RegressionFit, target: Target, data: pd.DataFrame) -> Iterator[Option]:
    """Only where they ask the same: every predictor is a factor, but for one whose slope is the finding."""
    formula, grid, people = fit.spec.parsed, fit.effects.grid, _participants(fit, data)
    numbers = list(grid.numbers)
    as_they_stand = all(isinstance(node, Name) for term in formula.fixed for node in term) and not formula.offsets
    if not (people and as_they_stand and target.columns) or numbers[1:] or not set(numbers) <= set(target.columns):
        return
    table = Groupings(data)
    cells = table.crossing([*people, *grid.factors])
    if numbers and cells.determines(table[numbers[0]]):
        return
    roles: dict[str, object] = {"participant": people[-1], "numbered_within": list(people[:-1]), "column": _column(fit)}
    roles |= {"by": list(grid.factors), "covariate": None, "difference": None}
    usual = all(people[-1] in part.group for part in formula.random)
    for name, score in _scorings(fit, numbers, cells.repeats).items():
        yield Option(f"participants' {name}", handing_to("scores", **roles, **score), usual)


def _scorings(fit: RegressionFit, numbers: list[str], repeats: bool) -> dict[str, dict[str, object]]:
    success = fit.problem.outcome.success
    match fit.spec.parsed.outcome:
        case (Name() as hits, Chain(Name(total), (("-", less),))) if less == hits and not numbers:
            return {"proportions": {"score": "proportion", "trials": total}}
        case (_,) if success is not None and repeats and not numbers:
            return {"proportions": {"score": "proportion", "positive": success, "trials": None}}
        case (node,) if success is None and repeats and _is_amount(fit, node):
            if numbers:
                return {"slopes": {"score": "slope", "against": numbers[0]}}
            scores = ["mean"] if fit.family.discrete else ["mean", "median"]
            return {f"{score}s": {"score": score} for score in scores}
    return {}


def _is_amount(fit: RegressionFit, outcome: Node) -> bool:
    """Whether effects are in the units of one column of numbers."""
    return columns.is_number(fit.problem.frame[_column(fit)]) and (isinstance(outcome, Name) or bool(inverse(outcome)))


def _distribution(fit: RegressionFit, data: pd.DataFrame) -> Fork:
    """One choice, since a transformation and a skewed family are two remedies for the same thing."""
    formula, column, kind = fit.spec.parsed, _column(fit), _kind(fit)
    # An offset is written on the scale of the link, so that scale must stay.
    measured = not (fit.family.discrete or formula.offsets) and _is_amount(fit, formula.outcome[0])
    as_it_stands = Name(column) if measured else None

    def option(family: str, link: str | None = None, outcome: Node | None = as_it_stands, usual: bool = True) -> Option:
        repeated = outcome is not None and family == "gaussian" and _fitted_already(fit, outcome)
        change = _distributed(fit, data, family, link, outcome)
        return Option(_title(family, link, outcome), change, usual and not repeated)

    def transformed(name: str, usual: bool) -> Option:
        return option("gaussian", outcome=_transformation(name, column), usual=usual)

    def typed(text: str) -> Option:
        node = read_formula(f"{text} ~ 1").outcome[0]
        if set(columns_in(node)) != {column} or not inverse(node):
            raise InputError(f"{text!r} is no transformation that can be undone, such as log({quoted(column)} + 1).")
        return option("gaussian", outcome=node)

    options: list[Option] = []
    if kind == "two_answers" and fit.family.discrete and not formula.offsets:
        careful = fit.spec.family != "beta-binomial"
        options = [option("binomial", link, usual=careful) for link in ("logit", "probit")]
        if len(formula.outcome) == 2:
            options.append(option("beta-binomial"))
    elif kind == "count":
        options = [option("negative-binomial"), option("poisson", usual=False)]
    elif kind == "rating" and isinstance(formula.outcome[0], Name) and not formula.offsets:
        options = [option("ordinal", link) for link in ("logit", "probit")]
        if columns.is_number(data[column]):
            options.append(option("gaussian"))
    elif measured:
        timed = kind == "reaction_time"
        options = [option("gaussian"), option("student", usual=not timed)]
        if data[column].min() > 0:
            options += [transformed("log", True), transformed("reciprocal", timed), transformed("square root", False)]
            options += [option("gamma"), option("inverse-gaussian", usual=False)]
        if timed:
            options.append(option("ex-gaussian", usual=False))
    if fit.spec.exact and fit.spec.errors != "model":  # no other family of measurements has such errors
        options = [each for each in options if each.name in ("normal", *TRANSFORMATIONS)]
    own = _title(fit.spec.family, fit.family.link, formula.outcome[0] if measured else None)
    help = "Every effect is taken back to the outcome's own units."
    if measured:
        help += f" You can type a transformation, such as log({quoted(column)} + 1)."
    return Fork("distribution", "Distribution", own_first(own, options), help, typed if measured else None)


def _transformation(name: str, column: str) -> Node:
    return read_formula(f"{TRANSFORMATIONS[name].format(quoted(column))} ~ 1").outcome[0]


def _fitted_already(fit: RegressionFit, outcome: Node) -> bool:
    """As log(rt) is by the lognormal, or −1 / rt by 1000 / rt. It would be counted twice."""
    if fit.spec.family not in ("gaussian", "lognormal"):
        return False
    frame = fit.problem.frame
    own, other = (Variables(frame, {}).numbers(node, frame)[:, 0] for node in (fit.spec.parsed.outcome[0], outcome))
    return bool(abs(np.corrcoef(np.log(own) if fit.spec.family == "lognormal" else own, other)[0, 1]) > ALIKE)


def _title(family: str, link: str | None, outcome: Node | None) -> str:
    kind = FAMILIES[family]
    link = link or kind.links[0]
    title = "normal" if family == "gaussian" else kind.title
    if link != kind.links[0] or "probit" in kind.links:
        title += f", {link}"
    if outcome is None or isinstance(outcome, Name):
        return title
    named = (name for name in TRANSFORMATIONS if _transformation(name, columns_in(outcome)[0]) == outcome)
    name = next(named, spelled(outcome))
    return name if family == "gaussian" else f"{title}, {name}"


def _distributed(fit: RegressionFit, data: pd.DataFrame, family: str, link: str | None, outcome: Node | None) -> Change:
    """Groups that have variances of their own keep them, and a slow tail gets the formula that it would by default."""
    kind, formula = FAMILIES[family], fit.spec.parsed
    written = spelled_formula(replace(formula, outcome=(outcome,)) if outcome else formula)
    choices = {"formula": written, "family": family, "link": link, "quadrature_points": None}
    if not fit.spec.exact:
        choices["method"] = "reml"  # such a fit is made by ML, whatever was asked
    if fit.family.discrete and kind.others:
        choices |= {"errors": "model", "cluster": None}  # its own dispersion takes their place
    spreads = [text for name, text in fit.spec.parameters.items() if name in SPREADS]
    own = [each.name for each in kind(kind.links[0]).parameters if each.name in SPREADS]
    parameters = dict(zip(own, spreads, strict=False))

    def change(variant: Variant) -> Variant:
        tail = suggest(data, **choices).choices["parameters"] if family == "ex-gaussian" else {}
        assert isinstance(tail, dict)
        return variant.choosing(**choices, parameters=tail | parameters)

    return change


def _random_effects(fit: RegressionFit) -> Fork:
    random, structures = fit.spec.parsed.random, _structures(fit)
    own = next((name for name, other in structures.items() if _meaning(other) == _meaning(random)), "as in the formula")
    by_group = not any(() in part.terms for part in random)  # a variance for each group, which the others would pool
    options = [
        Option(name, _grouped(other), usual=name != "intercepts only" and not by_group)
        for name, other in structures.items()
    ]
    help = "Intercepts alone make false positives likelier, so they are tried only if you add them."
    return Fork("random", "Random effects", own_first(own, options), help)


def _structures(fit: RegressionFit) -> dict[str, Random]:
    """Those that differ. Nested groups, and an effect for each row, are no slopes and stay as they are."""
    formula, frame = fit.spec.parsed, fit.problem.frame
    variables, table = Variables(frame, fit.spec.levels), Groupings(frame)
    groups = [group for group in dict.fromkeys(part.group for part in formula.random) if table.crossing(group).repeats]
    outer = [group for group in groups if not any(set(other) < set(group) for other in groups)]
    strata = [group for group in groups if set(group) & set(formula.predictors)]
    staying = [part for part in formula.random if part.group not in (*outer, *strata)]
    terms = [term for term in formula.fixed if term]
    whole = [
        RandomTerm(((), *identifiable_slopes(frame, terms, group, fit.spec.levels)), group, True) for group in outer
    ]
    structures = {
        "intercepts only": [part._replace(terms=((),)) for part in whole],
        "uncorrelated slopes": [each for part in whole for each in strata_of(part, variables, table)],
        "all slopes": whole,
    }
    distinct: dict[frozenset[object], tuple[str, Random]] = {}
    for name, parts in structures.items():
        distinct.setdefault(_meaning((*parts, *staying)), (name, (*parts, *staying)))
    return dict(reversed(distinct.values()))


def _meaning(random: Random) -> frozenset[object]:
    """The same however the terms are ordered."""
    return frozenset((frozenset(map(frozenset, part.terms)), frozenset(part.group), part.correlated) for part in random)


def _grouped(random: Random) -> Change:
    def change(variant: Variant) -> Variant:
        formula = replace(read_formula(variant.choices["formula"]), random=random)
        return variant.choosing(formula=spelled_formula(formula), quadrature_points=None)

    return change
