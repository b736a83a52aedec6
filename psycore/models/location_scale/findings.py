"""What a location–scale model says: of the spread, of how participants differ in it, and of the mean."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from psycore.core.choices import Label
from psycore.core.results import ALPHA, Finding, Headline, Test
from psycore.models.location_scale.differences import Differences
from psycore.models.location_scale.effects import (
    Effect,
    RoundStep,
    design_rows,
    fitted_values,
    landmarks,
    one_step,
    step_rows,
)
from psycore.models.location_scale.estimates import Estimates, percent
from psycore.models.location_scale.layout import Part
from psycore.models.location_scale.spec import columns_of
from psycore.present import words
from psycore.present.phrases import capital

MOST_LEVELS = 6  # that a sentence lists; of more, it gives the lowest and the highest
NO_EVIDENCE = "There was no clear evidence that"


class Said(NamedTuple):
    """A finding, with the cards that show its numbers."""

    finding: Finding
    cards: tuple[Headline, ...] = ()


def noun(fit: Estimates, part: Part) -> str:
    """With heavy tails the model follows the bulk of the trials, which is not quite their mean or their SD."""
    if fit.spec.family == "student":
        return "centre" if part == "mean" else "spread"
    return "mean" if part == "mean" else "SD"


def of_effect(fit: Estimates, effect: Effect) -> Said:
    if len(effect.names) > 1:
        return _interaction(fit, effect)
    step = one_step(fit, effect.part, effect.names[0])
    return _by_step(fit, effect, step) if step else _by_level(fit, effect)


def typical_spread(fit: Estimates) -> Said:
    value, lower, upper = fitted_values(fit, "scale", {}).iloc[0]
    amount = words.estimate(value, lower, upper, unit=fit.labels.unit(fit.spec.outcome))
    sentence = f"For a typical participant, {_subject(fit, 'scale')} from trial to trial was {amount}{_where(fit)}."
    finding = Finding(
        about="typical spread", sentence=sentence, scale="outcome", estimate=value, lower=lower, upper=upper
    )
    return Said(finding, (Headline(f"Typical {noun(fit, 'scale')}{_in_units(fit)}", value, lower, upper, sentence),))


def of_differences(fit: Estimates, differences: Differences) -> Finding:
    """A range over participants is given only if they differ: otherwise it would be a range of noise."""
    subject = _subject(fit, "scale")
    names = sorted({name for product in fit.layout.people.slopes["scale"] for name in product})
    about = "participants' scale slopes" if differences.in_slopes else "participants' spreads"
    way = f"in how {subject} changed with {_named(fit, names, 'or')}" if differences.in_slopes else f"in {subject}"
    if differences.test is None:
        obstacle = "the model without these differences did not converge"
        sentence = f"Whether participants differed {way} could not be tested: {obstacle}."
        return Finding(about=about, sentence=sentence, obstacle=obstacle)
    test = _test(differences.test, differences.p)
    if not differences.p < ALPHA:
        sentence = f"{NO_EVIDENCE} participants differed {way}, {test}."
    else:
        ends = _own_changes(fit, names) if differences.in_slopes else _own_spreads(fit)
        sentence = f"Participants differed {way}, {test}" + (f": for 95% of them, {ends}." if ends else ".")
    return Finding(about=about, sentence=sentence, test=differences.test, p=differences.p)


def step_words(fit: Estimates, step: RoundStep) -> str:
    """ "for each 100 ms more duration", or "for cond hard than for easy"."""
    name, labels = fit.labels.column(step.name), fit.labels
    if fit.layout.levels(step.name):
        return f"for {name} {labels.level(step.name, step.end)} than for {labels.level(step.name, step.start)}"
    return f"for each increase of {labels.amount(step.name, _plain(step.size, 3))} in {name}"


def step_title(fit: Estimates, step: RoundStep) -> str:
    """ "per 100 ms of duration", or "hard vs easy"."""
    labels = fit.labels
    if fit.layout.levels(step.name):
        return f"{labels.level(step.name, step.end)} vs {labels.level(step.name, step.start)}"
    size = labels.amount(step.name, _plain(step.size, 3))
    return f"per {'unit' if size == '1' else size} of {labels.column(step.name)}"


def _by_step(fit: Estimates, effect: Effect, step: RoundStep) -> Said:
    part, subject, test = effect.part, _subject(fit, effect.part), _test(effect.test, effect.p)
    value, lower, upper = _changes(fit, part, step_rows(fit.layout, part, step))[0]
    within = (upper - lower) / 4
    if fit.layout.levels(step.name):
        change = f"was {_amount(fit, part, value, within)} {'larger' if part == 'scale' else 'higher'}"
    else:
        change = f"changed by {_amount(fit, part, value, within, signed=True)}"
    size = f"{change} {step_words(fit, step)}{_averaged(fit, effect)}, 95% CI {words.interval(lower, upper)}"
    if effect.p < ALPHA:
        sentence = f"{capital(subject)} {size}, {test}."
    else:
        sentence = f"{NO_EVIDENCE} {subject} depended on {_named(fit, effect.names)}: it {size}, {test}."
    scale, unit = ("percent", " (%)") if part == "scale" else ("outcome", _in_units(fit))
    finding = replace(_finding(effect, sentence), scale=scale, estimate=value, lower=lower, upper=upper)
    card = Headline(f"Change in {noun(fit, part)}{unit}, {step_title(fit, step)}", value, lower, upper, sentence)
    return Said(finding, (card,))


def _by_level(fit: Estimates, effect: Effect) -> Said:
    """A factor with more than two levels, or a curve."""
    part, (name,) = effect.part, effect.names
    values = _in_order(fit, name)
    fitted = fitted_values(fit, part, {name: values})
    if len(values) > MOST_LEVELS:
        fitted = fitted.loc[[fitted["estimate"].idxmin(), fitted["estimate"].idxmax()]]
    places = [_at(fit, name, values[place]) for place in fitted.index]
    amounts = [
        f"{fit.labels.amount(fit.spec.outcome, words.number(value, (upper - lower) / 4))} {place}"
        for (value, lower, upper), place in zip(fitted.to_numpy(), places, strict=True)
    ]
    sizes = (
        f"it ranged from {' to '.join(amounts)}" if len(values) > MOST_LEVELS else f"it was {words.listing(amounts)}"
    )
    curve = "" if fit.layout.levels(name) else " (fitted as a curve)"
    claim = f"{_subject(fit, part)} depended on {_named(fit, effect.names)}{curve}{_averaged(fit, effect)}"
    sentence = f"{_judged(claim, effect.p)}, {_test(effect.test, effect.p)}: {sizes}."
    cards = (
        Headline(f"{capital(noun(fit, part))} {place}{_in_units(fit)}", value, lower, upper, sentence)
        for (value, lower, upper), place in zip(fitted.to_numpy(), places, strict=True)
    )
    return Said(_finding(effect, sentence), tuple(cards))


def _interaction(fit: Estimates, effect: Effect) -> Said:
    """Told as what one predictor does at each value of the other, where one step tells that."""
    part = effect.part
    steps = [step for name in effect.names if (step := one_step(fit, part, name))]
    steps.sort(key=lambda step: bool(fit.layout.levels(step.name)))  # a slope for each level reads best
    first = steps[0].name if steps else effect.names[0]
    others = [name for name in effect.names if name != first]
    together = " together" if len(others) > 1 else ""
    claim = f"the effect of {_named(fit, [first])} on {_subject(fit, part)} depended on {_named(fit, others)}{together}"
    sizes = ""
    if steps and len(others) == 1 and len(values := _in_order(fit, others[0])) <= MOST_LEVELS:
        changes = _changes(fit, part, step_rows(fit.layout, part, steps[0], {others[0]: values}))
        amounts = [
            f"{_amount(fit, part, change, (upper - lower) / 4, signed=True)} {_at(fit, others[0], value)}"
            for (change, lower, upper), value in zip(changes, values, strict=True)
        ]
        sizes = f": it was {words.listing(amounts)} ({step_title(fit, steps[0])})"
    return Said(_finding(effect, f"{_judged(claim, effect.p)}, {_test(effect.test, effect.p)}{sizes}."))


def _own_changes(fit: Estimates, names: Sequence[str]) -> str:
    """A test of several slopes does not say in which of them participants differ, so it gets no range."""
    if len(names) > 1 or not (step := one_step(fit, "scale", names[0])):
        return ""
    low, high = fit.scale_slope_range(step_rows(fit.layout, "scale", step)[0])
    ends = " and ".join(_amount(fit, "scale", end, (high - low) / 4, signed=True) for end in (low, high))
    return f"the change ({step_title(fit, step)}) is estimated to lie between {ends}"


def _own_spreads(fit: Estimates) -> str:
    ends = 1 + fit.scale_slope_range(design_rows(fit.layout, "scale", {})[0]) / 100
    amounts = " and ".join(fit.labels.amount(fit.spec.outcome, words.number(end)) for end in ends)
    return f"it is estimated to lie between {amounts}{_where(fit)}"


def _finding(effect: Effect, sentence: str) -> Finding:
    return Finding(about=effect.about, sentence=sentence, test=effect.test, p=effect.p)


def _changes(fit: Estimates, part: Part, rows: np.ndarray) -> np.ndarray:
    """Estimate and interval of each contrast: in the outcome's units for the mean, and in % for the spread."""
    table = fit.contrasts(part, rows)[["estimate", "lower", "upper"]].to_numpy()
    return percent(table) if part == "scale" else table


def _amount(fit: Estimates, part: Part, value: float, within: float, signed: bool = False) -> str:
    number = words.number(value, within)
    number = f"+{number}" if signed and value > 0 and number != "0" else number
    return f"{number}%" if part == "scale" else fit.labels.amount(fit.spec.outcome, number)


def _subject(fit: Estimates, part: Part) -> str:
    return f"the {noun(fit, part)} of {fit.labels.column(fit.spec.outcome)}"


def _averaged(fit: Estimates, effect: Effect) -> str:
    """Where a main effect holds, if interactions let it vary."""
    products = fit.layout.equations[effect.part].products
    others = sorted({name for each in products if effect.names[0] in each for name in each} - {effect.names[0]})
    return f" (averaged over {_named(fit, others)})" if others else ""


def _where(fit: Estimates) -> str:
    """Where the typical spread holds."""
    names = sorted(columns_of(fit.spec.scale))
    factors = [name for name in names if fit.layout.levels(name)]
    numbers = [name for name in names if name not in factors]
    parts = []
    if numbers:
        parts.append(f"at the mean {_named(fit, numbers)}")
    if factors:
        parts.append(f"averaged over {_named(fit, factors)}")
    return f" ({', '.join(parts)})" if parts else ""


def _in_order(fit: Estimates, name: str) -> list[Label]:
    values = list(dict.fromkeys(landmarks(fit.layout, name)))
    return fit.labels.ordered(name, values) if fit.layout.levels(name) else values


def _at(fit: Estimates, name: str, value: Label) -> str:
    labels = fit.labels
    if fit.layout.levels(name):
        return f"for {labels.column(name)} {labels.level(name, value)}"
    return f"at {labels.column(name)} = {labels.amount(name, _plain(float(value), 6))}"


def _plain(value: float, digits: int) -> str:
    """A value that was chosen, not estimated, so it has no trailing zeros."""
    return np.format_float_positional(value, digits, fractional=False, trim="-").replace("-", "−")


def _judged(claim: str, p: float) -> str:
    return capital(claim) if p < ALPHA else f"{NO_EVIDENCE} {claim}"


def _named(fit: Estimates, names: Sequence[str], last: str = "and") -> str:
    return words.listing(map(fit.labels.column, names), 20, last)


def _in_units(fit: Estimates) -> str:
    unit = fit.labels.unit(fit.spec.outcome)
    return f" ({unit})" if unit else ""


def _test(test: Test, p: float) -> str:
    return words.test(test.name, test.df, test.statistic, p)
