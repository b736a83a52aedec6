"""Running a check of robustness."""

import itertools

import pandas as pd

from psycore.core.errors import InputError
from psycore.models.common.fit import Fit
from psycore.models.common.forks import Target
from psycore.project.certificate import study_of
from psycore.project.robustness.plan import ForkPlan, Garden, Vary
from psycore.project.robustness.refit import Known, answer_key, refit
from psycore.project.robustness.result import Choice, Robustness, Variants, WithoutEach
from psycore.project.robustness.rows import person_of
from psycore.tables.prepare import GivenSteps
from psycore.tables.read import Table
from psycore.tables.steps.base import Tables

MOST_OTHERS = 3  # further findings that are read off the same variants
MOST_LEFT_OUT = 1000  # each takes a fit, and among so many no one person decides a result


def check_robustness(
    fit: Fit,
    source: pd.DataFrame | Table | None = None,
    steps: GivenSteps = (),
    tables: Tables | None = None,
    *,
    finding: str | None = None,
    vary: Vary | None = None,
    leave_out: bool = True,
) -> Robustness:
    """Refit a finding under every combination of the other reasonable choices, and without each participant.

    source, steps: the table before it was prepared, so that your trimming and exclusions can be varied too.
    finding: the `about` of one of `fit.report().findings`; by default the main one.
    vary: the options to try besides your own, as {"trimming": ["2 SD", "200 to 1500"], "random": []}.
        A choice that is not named takes its usual options.
    """
    garden = Garden(study_of(fit, source, steps, tables))
    known: Known = {}
    target = garden.target(finding)
    first, *others = variants(garden, target, vary or {}, known)
    possible = leave_out and not why_nobody_is_left_out(garden)
    return Robustness(
        variants=first, left_out=left_out(garden, target, known) if possible else None, others=tuple(others)
    )


def variants(garden: Garden, target: Target, vary: Vary, known: Known) -> list[Variants]:
    """Of `target`, and then of the next findings that make a claim."""
    plans = [garden.plan(target, vary), *(garden.plan(each, vary, strict=False) for each in _others(garden, target))]
    for plan in plans:
        known[answer_key(plan.paths[0].variant, plan.target)] = garden.forking.answer(garden.study.fit, plan.target)
    refit(garden, ((path.variant, plan.target) for plan in plans for path in plan.paths), known, "Fitting the variants")
    return [_variants(plan, known) for plan in plans]


def why_nobody_is_left_out(garden: Garden) -> str:
    if not (garden.trials.people or garden.trials.row_each):
        return "This analysis has no group of participants, so nobody can be left out."
    if (count := len(_people(garden))) > MOST_LEFT_OUT:
        kind = "participants" if garden.trials.people else "rows and no column of participants"
        return f"With {count:,} {kind}, none is left out in turn: that is done for up to {MOST_LEFT_OUT:,}."
    return ""


def left_out(garden: Garden, target: Target, known: Known) -> WithoutEach:
    if reason := why_nobody_is_left_out(garden):
        raise InputError(reason)
    people, own = _people(garden), garden.own(target)
    without = [own._replace(without=(name,)) for name in people]
    read = [target, *_others(garden, target)]  # so that a look at another finding takes no further fits
    refit(garden, itertools.product(without, read), known, "Leaving out each participant")
    return WithoutEach(
        target=target,
        own=garden.forking.answer(garden.study.fit, target),
        answers=tuple(known[answer_key(variant, target)] for variant in without),
        people=tuple(people),
        noun="participant" if garden.trials.people else "row",
    )


def _others(garden: Garden, target: Target) -> list[Target]:
    return [each for each in garden.targets.values() if each != target and each.null is not None][:MOST_OTHERS]


def _people(garden: Garden) -> list[str]:
    """Those with a row that the fit could read."""
    data = garden.data
    people = person_of(data, garden.trials.people)
    if not garden.trials.people:
        return people[data[list(garden.study.fit.spec.columns)].notna().all(axis=1)].tolist()
    return people.cat.categories.tolist()


def _variants(plan: ForkPlan, known: Known) -> Variants:
    answers = tuple(known[answer_key(path.variant, plan.target)] for path in plan.paths)
    return Variants(
        target=plan.target,
        own=answers[0],
        answers=answers,
        choices=tuple(Choice(fork.key, fork.title, tuple(each.name for each in fork.options)) for fork in plan.forks),
        picks=tuple(path.picks for path in plan.paths),
    )
