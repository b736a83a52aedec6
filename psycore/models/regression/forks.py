"""What can be chosen otherwise in a regression: scores in its place, the distribution, and the random effects."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from psycore.core.errors import InputError
from psycore.formula.inverse import inverse
from psycore.formula.parser import Name, columns_in, quoted, spelled
from psycore.formula.terms import RandomTerm, read_formula, spelled_formula
from psycore.formula.variables import Variables
from psycore.mixed.families import FAMILIES
from psycore.models.common.forks import Change, Fork, Forking, Option, Target, Trials, Variant, handing_to, own_first
from psycore.models.common.people import People, find_people
from psycore.models.regression.result import RegressionFit
from psycore.models.regression.suggest import suggest
from psycore.models.regression.suggest.outcome import guess_kind, kind_of
from psycore.models.regression.suggest.simpler import _strata
from psycore.models.regression.suggest.slopes import identifiable_slopes
from psycore.models.regression.targets import answer, targets
from psycore.tables import columns
from psycore.tables.grouping import Groupings

TRANSFORMATIONS = {"log": "log({})", "reciprocal": "I(-1 / {})", "square root": "sqrt({})"}
SPREADS = ("sigma", "shape", "precision")  # a family has at most one of these, which sets its variance
FEW_VALUES = 12  # a number with no more, such as a duration, makes conditions to trim within
Random = tuple[RandomTerm, ...]


def trials(fit: RegressionFit, data: pd.DataFrame) -> Trials:
    column = _column(fit)
    measured = not fit.family.discrete and _kind(fit) in ("measurement", "reaction_time")
    grid = fit.effects.grid
    few = [name for name, values in grid.numbers.items() if len(pd.unique(values)) <= FEW_VALUES]
    factors = tuple(name for name in [*grid.factors, *few] if name in data)
    return Trials(_participants(fit, data), column if measured else None, factors, row_each=True)


def forks(fit: RegressionFit, target: Target, data: pd.DataFrame) -> list[Fork]:
    """A claim about one of a family's parameters exists in that family alone."""
    of_the_mean = [] if target.quantity else [_analysis(fit, target, data), _distribution(fit, data)]
    return [*of_the_mean, _random_effects(fit, data)]


FORKING = Forking(targets=targets, answer=answer, trials=trials, forks=forks)


def _column(fit: RegressionFit) -> str:
    return columns_in(fit.spec.parsed.outcome[0])[0]


def _kind(fit: RegressionFit) -> str:
    return kind_of(fit.spec.family, guess_kind(fit.problem.frame[_column(fit)]))


def _people(fit: RegressionFit, data: pd.DataFrame) -> People:
    return find_people(data, _column(fit), fit.spec.parsed.predictors, {})


def _participants(fit: RegressionFit, data: pd.DataFrame) -> tuple[str, ...]:
    """As the model groups them, if it does."""
    people, groups = _people(fit, data), [part.group for part in fit.spec.parsed.random]
    own = [group for group in groups if people.participant in group]
    return (
        min(own, key=len)
        if own
        else groups[0]
        if groups
        else (fit.spec.cluster,)
        if fit.spec.cluster
        else people.columns
    )


def _analysis(fit: RegressionFit, target: Target, data: pd.DataFrame) -> Fork:
    own = Option("mixed model" if fit.spec.parsed.random else "regression")
    help = "Scores ignore items, so where the model has items they are tried only if you add them."
    return Fork("analysis", "Analysis", (own, *_scores(fit, target, data)), help)


def _scores(fit: RegressionFit, target: Target, data: pd.DataFrame) -> Iterator[Option]:
    """Only where they ask the same: every predictor is a factor, but for one whose slope is the finding."""
    formula, grid, people, column = fit.spec.parsed, fit.effects.grid, _participants(fit, data), _column(fit)
    plain = all(isinstance(node, Name) for term in formula.fixed for node in term) and not formula.offsets
    outcome, success = formula.outcome[0], fit.problem.outcome.success
    readable = len(formula.outcome) == 1 and (isinstance(outcome, Name) or inverse(outcome))
    numbers = list(grid.numbers)
    if not (people and plain and readable and target.columns) or numbers[1:] or not set(numbers) <= set(target.columns):
        return
    table = Groupings(data)
    cells = table.crossing([*people, *grid.factors])
    if not cells.repeats or (numbers and cells.determines(table[numbers[0]])):
        return
    usual = all(people[-1] in part.group for part in formula.random)
    roles = {"participant": people[-1], "numbered_within": list(people[:-1]), "column": column}
    roles |= {"by": list(grid.factors), "covariate": None, "difference": None}

    def option(name: str, **score: object) -> Option:
        return Option(f"participants' {name}", handing_to("scores", **roles, **score), usual)

    if success is not None and not numbers:
        yield option("proportions", score="proportion", positive=success, trials=None)
    elif success is None and columns.is_number(data[column]):
        yield option("slopes", score="slope", against=numbers[0]) if numbers else option("means", score="mean")
        if not numbers and not fit.family.discrete:
            yield option("medians", score="median")


def _distribution(fit: RegressionFit, data: pd.DataFrame) -> Fork:
    """One choice, since a transformation and a skewed family are two remedies for the same thing."""
    formula, column, kind = fit.spec.parsed, _column(fit), _kind(fit)
    outcome, link, family = formula.outcome[0], fit.family.link, fit.spec.family
    same = isinstance(outcome, Name) or fit.family.discrete
    numeric = columns.is_number(data[column])
    least = data[column].min() if numeric else 0
    # An offset is written on the link's scale, and an outcome that cannot be undone has no other units.
    free = not formula.offsets and (same or inverse(outcome) is not None)

    def option(family: str, link: str | None = None, left: str | None = None, usual: bool = True) -> Option:
        written = left or (None if same else quoted(column))
        return Option(_title(family, link, left, column), _distributed(fit, data, family, link, written), usual)

    def transformed(name: str, usual: bool) -> Option:
        return option("gaussian", left=TRANSFORMATIONS[name].format(quoted(column)), usual=usual)

    def typed(text: str) -> Option:
        node = read_formula(f"{text} ~ 1").outcome[0]
        if set(columns_in(node)) != {column} or not inverse(node):
            raise InputError(f"{text!r} is no transformation that can be undone, such as log({quoted(column)} + 1).")
        return option("gaussian", left=spelled(node))

    options: list[Option] = []
    if kind == "two_answers" and not formula.offsets:
        counted, careful = len(formula.outcome) == 2, family != "beta-binomial"
        options = [option("binomial", each, usual=careful) for each in ("logit", "probit")]
        options += [option("beta-binomial")] * counted
    elif kind == "count" and (free or fit.family.discrete):
        options = [option("negative-binomial"), option("poisson", usual=False)]
    elif kind == "rating" and same and free:
        options = [option("ordinal", "logit"), option("ordinal", "probit"), *[option("gaussian")] * numeric]
    elif free and not fit.family.discrete:
        timed = kind == "reaction_time"
        options = [option("gaussian"), option("student", usual=not timed)]
        if least > 0:
            options += [transformed("log", True), transformed("reciprocal", timed), transformed("square root", False)]
            options += [option("gamma"), option("inverse-gaussian", usual=False)]
        options += [option("ex-gaussian", usual=False)] * timed
    # The lognormal is the normal model of the logarithm, and would be counted twice.
    own = _title(family, link, None if same else spelled(outcome), column)
    options = [each._replace(usual=False) if (family, each.name) == ("lognormal", "log") else each for each in options]
    help = "Every effect is taken back to the outcome's own units."
    can_type = free and not fit.family.discrete
    help += f" You can type a transformation, such as log({quoted(column)} + 1)." * can_type
    return Fork("distribution", "Distribution", own_first(own, options), help, typed if can_type else None)


def _title(family: str, link: str | None, left: str | None, column: str) -> str:
    kind = FAMILIES[family]
    link = link or kind.links[0]
    title = "normal" if family == "gaussian" else kind.title
    title += f", {link}" * (link != kind.links[0] or "probit" in kind.links)
    if not left:
        return title
    written = {
        spelled(read_formula(f"{form.format(quoted(column))} ~ 1").outcome[0]): name
        for name, form in TRANSFORMATIONS.items()
    }
    name = written.get(spelled(read_formula(f"{left} ~ 1").outcome[0]), left)
    return name if family == "gaussian" else f"{title}, {name}"


def _distributed(fit: RegressionFit, data: pd.DataFrame, family: str, link: str | None, left: str | None) -> Change:
    """Groups that have variances of their own keep them."""
    kind, formula = FAMILIES[family], fit.spec.parsed
    if left:
        formula = replace(formula, outcome=read_formula(f"{left} ~ 1").outcome)
    choices = {"formula": spelled_formula(formula), "family": family, "link": link, "quadrature_points": None}
    spread = next((text for name, text in fit.spec.parameters.items() if name in SPREADS), None)
    own = [each.name for each in kind(kind.links[0]).parameters if each.name in SPREADS]
    parameters = {own[0]: spread} if spread and own else {}
    if family == "gaussian" and not fit.spec.exact:
        choices["method"] = "reml"  # other families are fitted by ML, whatever was asked

    def change(variant: Variant) -> Variant:
        tail = suggest(data, **choices).choices["parameters"] if family == "ex-gaussian" else {}
        return variant.choosing(**choices, parameters={**tail, **parameters})  # type: ignore[dict-item]

    return change


def _random_effects(fit: RegressionFit, data: pd.DataFrame) -> Fork:
    formula, frame = fit.spec.parsed, fit.problem.frame
    variables, table = Variables(frame, fit.spec.levels), Groupings(frame)
    groups = list(dict.fromkeys(part.group for part in formula.random))
    widest = [group for group in groups if not any(set(other) < set(group) for other in groups)]
    terms = [term for term in formula.fixed if term]
    # An effect for each row stands for overdispersion, and a variance for each group for Welch's test: both stay.
    rows = tuple(part for part in formula.random if not table.crossing(part.group).repeats)
    apart = any(() not in part.terms for part in formula.random if part.group in widest) and not any(
        () in part.terms for part in formula.random
    )
    widest = [group for group in widest if table.crossing(group).repeats]
    nested = tuple(
        part
        for part in formula.random
        if part.group not in widest and not set(part.group) & set(formula.predictors) and part not in rows
    )
    whole = [
        RandomTerm(((), *identifiable_slopes(frame, terms, group, fit.spec.levels)), group, True) for group in widest
    ]
    structures: dict[str, Random] = {
        "all slopes": tuple(whole),
        "uncorrelated slopes": tuple(each for part in whole for each in _strata(part, variables, table)),
        "intercepts only": tuple(part._replace(terms=((),)) for part in whole),
    }

    def same(one: Random, other: Random) -> bool:
        return {(frozenset(map(frozenset, p.terms)), frozenset(p.group), p.correlated) for p in one} == {
            (frozenset(map(frozenset, p.terms)), frozenset(p.group), p.correlated) for p in other
        }

    distinct: dict[str, Random] = {}
    for name, random in reversed(structures.items()):  # without slopes, all three are the last
        if not any(same((*random, *nested, *rows), other) for other in distinct.values()):
            distinct[name] = (*random, *nested, *rows)
    own = next((name for name, random in distinct.items() if same(random, formula.random)), "as you wrote them")
    options = [
        Option(name, _grouped(random), usual=name != "intercepts only" and not apart)
        for name, random in reversed(distinct.items())
    ]
    help = "Intercepts alone make false positives likelier, so they are tried only if you add them."
    return Fork("random", "Random effects", own_first(own, options), help)


def _grouped(random: Random) -> Change:
    def change(variant: Variant) -> Variant:
        formula = replace(read_formula(variant.choices["formula"]), random=random)
        return variant.choosing(formula=spelled_formula(formula), quadrature_points=None)

    return change
