"""What can be chosen otherwise about the rows, whatever the model: trimming and exclusions."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from msgspec import structs

from psycore.core.choices import validated
from psycore.core.errors import InputError
from psycore.models.common.forks import Change, Fork, Option, Trials, Variant, own_first
from psycore.present import words
from psycore.project.analysis import Study
from psycore.tables import columns
from psycore.tables.expressions.evaluate import check_names
from psycore.tables.expressions.parser import read_expression
from psycore.tables.steps import AnyStep
from psycore.tables.steps.rows import Filter, RowStep, Trim

USUAL_TRIMS = (("sd", 2.5), ("sd", 3.0), ("mad", 2.5), ("mad", 3.0))
FEWEST_TO_TRIM = 10  # in a cell: of fewer, none can lie 3 SDs from their mean
MILD = 0.1  # the share of the variance that lies between conditions
OUTLYING = 2.5  # SDs between participants
NUMBER = r"([-+]?\d*\.?\d+)"
BY_SPREAD = re.compile(rf"{NUMBER}\s*(sd|mad)s?", re.IGNORECASE)
BY_BOUNDS = re.compile(rf"{NUMBER}\s*(?:to|-|–)\s*{NUMBER}")


def row_forks(study: Study, trials: Trials, data: pd.DataFrame) -> list[Fork]:
    trims = [step for step in study.analysis.steps if isinstance(step, Trim) and step.method != "bounds"]
    own = next((step for step in trims if step.column == trials.measured), trims[0] if trims else None)
    return [_exclusions(study, own, trials, data), *_trimming(own, trials, data)]


def person_of(data: pd.DataFrame, people: tuple[str, ...]) -> pd.Series:
    """Each row's participant, such as "Exp1:3". Without such columns, its number in the table that was read."""
    if not people:
        numbers = data.index + 1 if pd.api.types.is_integer_dtype(data.index) else data.index
        return pd.Series(numbers.map(words.label), data.index)
    named = data[list(people)].dropna()
    codes, levels = columns.combinations(named)
    found = np.full(len(data), -1)
    found[data[list(people)].notna().all(axis=1)] = codes
    names = [":".join(map(words.label, level)) for level in levels]
    return pd.Series(pd.Categorical.from_codes(found, names), data.index)


def _trimming(own: Trim | None, trials: Trials, data: pd.DataFrame) -> Iterator[Fork]:
    """The user's own rule is replaced where it stands, and gives the others their column and their cells."""
    if not (model := own or (trials.measured and Trim(column=trials.measured, within=_cells(trials, data)))):
        return

    def option(name: str, **rule: object) -> Option:
        step = validated({"op": "trim", "column": model.column, **rule}, Trim, f"the trimming {name!r}")
        return Option(name, _replacing(own, step))

    def by_spread(method: str, limit: float) -> Option:
        return option(f"{limit:g} {method.upper()}", method=method, limit=limit, within=model.within)

    def typed(text: str) -> Option:
        if found := BY_SPREAD.fullmatch(text.strip()):
            return by_spread(found[2].lower(), float(found[1]))
        if found := BY_BOUNDS.fullmatch(text.strip()):
            lower, upper = sorted(map(float, found.groups()))
            return option(f"{lower:g} to {upper:g}", lower=lower, upper=upper)
        raise InputError(f"{text!r} is no rule for trimming. Write it as 2 SD, 3.5 MAD, or 200 to 1500.")

    usual = bool(own) or _enough(data, model.within)
    options = [Option("none", _lifting([own])), *(by_spread(*rule)._replace(usual=usual) for rule in USUAL_TRIMS)]
    within = f" within each {words.listing(model.within)}" if model.within else ""
    help = f"Of {model.column}{within}. You can type another rule: 2 SD, 3.5 MAD, or 200 to 1500."
    name = by_spread(own.method, own.limit).name if own else "none"
    yield Fork("trimming", "Trimming", own_first(name, options), help, typed)


def _cells(trials: Trials, data: pd.DataFrame) -> tuple[str, ...]:
    """Each participant's conditions if they hold enough trials, or else each participant, or else each condition.

    A participant's trials are pooled only over conditions that are mild beside the trials' own spread. Otherwise
    trimming would take the ends off the very effect.
    """
    own = tuple(dict.fromkeys([*trials.people, *trials.conditions]))
    if _enough(data, own):
        return own
    if not (trials.people and trials.conditions and _enough(data, trials.people)):
        return trials.conditions
    values = data[trials.measured]
    explained = values.groupby([data[name] for name in trials.conditions], observed=True).transform("mean").var()
    return trials.people if explained < MILD * values.var() else trials.conditions


def _enough(data: pd.DataFrame, within: tuple[str, ...]) -> bool:
    typical = data.groupby(list(within), observed=True).size().median() if within else len(data)
    return bool(typical >= FEWEST_TO_TRIM)


def _replacing(old: AnyStep | None, new: AnyStep) -> Change:
    """With nothing to replace, the new step comes last."""

    def change(variant: Variant) -> Variant:
        steps = [new if step is old else step for step in variant.steps] if old else [*variant.steps, new]
        return variant._replace(steps=tuple(steps))

    return change


def _lifting(rules: Sequence[AnyStep | None]) -> Change:
    return lambda variant: variant._replace(steps=tuple(step for step in variant.steps if step not in rules))


def _exclusions(study: Study, trim: Trim | None, trials: Trials, data: pd.DataFrame) -> Fork:
    """A filter often says which experiment is analysed at all, so it is lifted only on request."""
    labels, steps = study.fit.labels, study.analysis.steps
    biting = [entry.step for entry in study.entries if entry.rows_removed]
    rules = [step for step in steps if isinstance(step, RowStep) and step is not trim and step in biting]
    judged = [step for step in rules if not isinstance(step, Filter) and step.removes_whole != "file"]
    options = [Option("your rules" if rules else "none")]
    for step in rules:
        title = structs.replace(step, reason="").describe(labels)
        options.append(Option(f"without “{title}”", _lifting([step]), usual=step in judged))
    if len(judged) > 1:
        options.append(Option("without all of those", _lifting(judged)))
    if far := _outlying(trials, data):
        name = f"also participants beyond {OUTLYING:g} SD ({words.listing(far, 4)})"
        options.append(Option(name, lambda variant: variant._replace(without=far)))

    def typed(text: str) -> Option:
        expression = text.removeprefix("also ")
        check_names(read_expression(expression), data)
        return Option(f"also {expression}", _replacing(None, Filter(expression=expression, keep=False)))

    help = "Each of your rules is lifted in turn. Type which further rows to remove, such as rt < 200."
    return Fork("exclusions", "Exclusions", tuple(options), help, typed)


def _outlying(trials: Trials, data: pd.DataFrame) -> tuple[str, ...]:
    """Those whose mean lies far from that of their group."""
    if not (trials.people and trials.measured):
        return ()
    rows = data.groupby(person_of(data, trials.people).to_numpy(), observed=True)
    if rows.size().max() < 2:  # trimming has judged them already
        return ()
    means = rows[trials.measured].mean()
    groups = [rows[name].first() for name in trials.conditions if rows[name].nunique().max() == 1]
    apart = means - (means.groupby(groups, observed=True).transform("mean") if groups else means.mean())
    return tuple(apart.index[apart.abs() > OUTLYING * apart.std()])
