"""Psychometric curves in words and tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from psycore.core.results import NO_ANSWER, Headline, Report
from psycore.models.psychometric.counts import keyed
from psycore.models.psychometric.observer import Curve
from psycore.models.psychometric.sigmoids import SIGMOIDS
from psycore.present import words

if TYPE_CHECKING:
    from psycore.models.psychometric.group import GroupResult
    from psycore.models.psychometric.result import PsychometricFit

GROUP_METHOD = (
    "Observers' estimates and their uncertainties were combined in a random-effects model (Paule–Mandel variance, "
    "t intervals)."
)
METHODS = {
    "bayes": "a Bayesian beta-binomial model (Schütt et al., 2016), with posterior medians and 95% credible intervals",
    "ml": "maximum likelihood, with {}",
    "least-squares": "least squares on the proportions, with {}",
}
DEFINITIONS = {
    "pse": ("PSE", "The level at which the whole curve is .5."),
    "shift": ("Shift", "The PSE less the standard."),
    "threshold": ("Threshold", "The level at the chosen proportion, or halfway between the asymptotes."),
    "jnd": ("JND", "Half the distance from 25% to 75% of the curve's rise."),
    "weber": ("Weber fraction", "The JND divided by the standard."),
    "midpoint": ("Midpoint", "The level halfway between the asymptotes."),
    "width": ("Width", "The distance from 5% to 95% of the curve's rise."),
    "slope": ("Slope", "The change in proportion for one stimulus unit, at the midpoint."),
    "mu": ("μ", "The Gaussian's mean, in stimulus units."),
    "sigma": ("σ", "The Gaussian's SD; in natural-log units on a log axis."),
    "alpha": (
        "α",
        "The level at which the sigmoid's argument β(x − α) is zero; on a log axis the argument is β ln(x/α).",
    ),
    "beta": ("β", "The sigmoid's steepness; negative for a falling curve."),
    "guess": ("Guess rate", "The lower asymptote."),
    "lapse": ("Lapse rate", "One less the upper asymptote."),
    "eta": ("η", "Overdispersion, from 0 (binomial) to 1."),
}
TITLES = {name: title for name, (title, _) in DEFINITIONS.items()}


def report(fit: PsychometricFit) -> Report:
    spec = fit.spec
    fit.intervals()
    names = [
        spec.headline,
        *(["shift"] if spec.standard is not None and spec.headline == "pse" else []),
        "jnd",
        *(["weber"] if spec.standard is not None else []),
        "lapse",
    ]
    rows = [
        {"flag": curve.flag}
        | {TITLES[name]: _cell(curve, name) for name in names[:-1]}
        | {"Lapse rate": curve.estimates["lapse"], "n_trials": int(curve.counts.n.sum())}
        for curve in fit.members
    ]
    curves = pd.DataFrame(rows).drop(columns=["flag"] if not any(curve.flag for curve in fit.members) else [])
    tables = {"Curves, with 95% intervals": keyed([curve.counts.key for curve in fit.members], spec.by, curves)}
    conditions = len({curve.condition for curve in fit.members})
    if fit.has_group:
        group, spread = fit.group(), fit.group("jnd")
        answer = _group_answer(fit, group)
        headlines = _group_headlines(fit, group, spread)
        tables = group_tables(group) | group_tables(spread) | tables
        findings = [GROUP_METHOD, answer, *_means_sentence(group), *_means_sentence(spread), *map(str, group.cautions)]
    else:
        if 1 < conditions <= 6 and not spec.participant:
            tables["Differences between conditions (b − a)"] = fit.differences().replace({"parameter": TITLES})
        answer = _curve_answer(fit, tables.get("Differences between conditions (b − a)"))
        headlines = _curve_headlines(fit, names)
        each = [
            f"{curve.name}: {words.listing(f'{_title(name)} {_cell(curve, name)}' for name in names[:-1])}"
            for curve in fit.members[:8]
        ]
        findings = [
            answer,
            "Estimates with 95% intervals were, for "
            f"{'; for '.join(each)}{' (the table has the rest)' if len(fit.members) > 8 else ''}.",
        ]
    return Report(
        title=f"Psychometric curves of {spec.response} against {spec.stimulus}",
        answer=answer,
        headlines=headlines,
        paragraph=" ".join([_method(fit), *findings]),
        tables={name: table for name, table in tables.items() if len(table)},
    )


def _title(name: str) -> str:
    """As it stands within a sentence."""
    title = DEFINITIONS[name][0]
    return title if title.isupper() or name == "weber" else title.lower()


def _ends(curve: Curve, name: str) -> tuple[float, float, float]:
    _, lower, upper = curve.quantiles[name]
    return curve.estimates[name], lower, upper


def _cell(curve: Curve, name: str) -> str:
    value, lower, upper = _ends(curve, name)
    return (
        "—"
        if pd.isna(value)
        else words.number(value, (upper - lower) / 4) + (f" {words.interval(lower, upper)}" if lower != upper else "")
    )


def _curve_answer(fit: PsychometricFit, differences: pd.DataFrame | None) -> str:
    name = fit.spec.headline
    usable = [curve for curve in fit.members if pd.notna(curve.estimates[fit.spec.headline])]
    title = _title(name)
    marked = " (marked: see the cautions)" if any(curve.flag for curve in usable) else ""
    if not usable:
        return f"These data give no {title}: see the cautions." if fit.converged else NO_ANSWER
    if len(fit.members) == 1:
        shifted = pd.notna(usable[0].estimates.get("shift")) and name == "pse"
        shift = f", a shift of {words.estimate(*_ends(usable[0], 'shift'))} from the standard" if shifted else ""
        return f"The {title} is {words.estimate(*_ends(usable[0], name))}{shift}{marked}."
    if len(usable) == len(fit.members) == 2 and differences is not None:
        each = words.listing(
            f"{words.number(curve.estimates[name], (_ends(curve, name)[2] - _ends(curve, name)[1]) / 4)} for "
            f"{curve.name}"
            for curve in usable
        )
        return (
            f"The {title} is {each}, a difference of "
            f"{words.estimate(*differences.iloc[0][['estimate', 'lower', 'upper']])}{marked}."
        )
    low, high = (pick(usable, key=lambda curve: curve.estimates[name]) for pick in (min, max))
    return (
        f"Over {words.count(len(usable), 'curve')}, the {title} ranges from {_cell(low, name)} ({low.name}) to "
        f"{_cell(high, name)} ({high.name}){marked}."
    )


def _curve_headlines(fit: PsychometricFit, names: list[str]) -> tuple[Headline, ...]:
    many = len(fit.members) > 1
    pairs = [(curve, name) for name in names for curve in fit.members][:4]
    return tuple(
        Headline(DEFINITIONS[name][0] + (f", {curve.name}" if many else ""), *_ends(curve, name), DEFINITIONS[name][1])
        for curve, name in pairs
    )


def _group_answer(fit: PsychometricFit, group: GroupResult) -> str:
    title = _title(group.parameter)
    contrasts = group.contrasts.dropna(subset="estimate")
    if contrasts.empty:
        means = group.means.dropna(subset="estimate")
        if means.empty:
            return f"Too few curves are usable for a group {title}: see the cautions."
        where = f" in {words.listing(fit.spec.conditions)} {means.index[0]}" if fit.spec.conditions else ""
        return (
            f"Across {means['n'].iloc[0]} observers, the mean {title}{where} is "
            f"{words.estimate(*means.iloc[0][['estimate', 'lower', 'upper']])}."
        )
    (a, b), row = next(contrasts.sort_values("p", kind="stable").iterrows())
    clearest = f", the clearest of {len(contrasts)} comparisons (Holm-adjusted)" if len(contrasts) > 1 else ""
    return (
        f"Across {row['n']} observers, from {words.listing(fit.spec.conditions)} {a} to {b}, the {title} changes by "
        f"{'a factor of ' if group.ratios else ''}{words.estimate(row['estimate'], row['lower'], row['upper'])}, "
        f"{words.test('t', [row['df']], row['statistic'], row['p'])}{clearest}."
    )


def _group_headlines(fit: PsychometricFit, group: GroupResult, spread: GroupResult) -> tuple[Headline, ...]:
    conditions = words.listing(fit.spec.conditions)
    shifts = [fit.group("shift")] if fit.spec.standard is not None and group.parameter == "pse" else []
    found = [
        Headline(
            f"Mean {_title(result.parameter)}" + (f", {conditions} {name}" if conditions else ""),
            row["estimate"],
            row["lower"],
            row["upper"],
            DEFINITIONS[result.parameter][1],
        )
        for result in (group, *shifts, spread)
        for name, row in result.means.iterrows()
    ]
    return tuple(found[:4])


def group_tables(group: GroupResult) -> dict[str, pd.DataFrame]:
    title = _title(group.parameter)
    if group.ratios:
        return {
            f"Group {title} (geometric mean; SE and SD of its log)": group.means,
            f"Group ratios of the {title} (b / a)": group.contrasts,
        }
    return {f"Group {title}": group.means, f"Group differences in the {title} (b − a)": group.contrasts}


def _means_sentence(group: GroupResult) -> list[str]:
    means = group.means.dropna(subset="estimate")
    each = "; ".join(
        words.estimate(row["estimate"], row["lower"], row["upper"]) + (f" in {name}" if len(group.means) > 1 else "")
        for name, row in means.iterrows()
    )
    return [f"The {'geometric ' if group.ratios else ''}mean {_title(group.parameter)} was {each}."] if each else []


def _method(fit: PsychometricFit) -> str:
    spec = fit.spec

    def rate(value: float | str, highest: float) -> str:
        if value == "free":
            return "free" if spec.method == "bayes" else f"free up to {highest:g}"
        return "equal to it" if value == "lapse" else f"fixed at {value:.3g}"

    lapse, guess = rate(spec.lapse, spec.max_lapse), rate(spec.guess, spec.max_guess)
    curves = words.count(len(fit.members), f"{SIGMOIDS[spec.sigmoid].title} curve")
    along = f"the logarithm of {spec.stimulus}" if spec.axis == "log" else spec.stimulus
    how = METHODS[spec.method].format(
        f"95% percentile intervals from {spec.resamples:,} parametric bootstrap resamples"
    )
    sentences = [
        f"We fitted {curves} to {words.count(int(fit.trials.n.sum()), 'trial')}, along {along}, by {how}.",
        f"The lapse rate was {lapse}, and the guess rate {guess}.",
    ]
    if spec.proportion:
        sentences.append(f"Thresholds are at a proportion of {spec.proportion:g}.")
    elif spec.headline == "threshold":
        sentences.append("Thresholds are halfway between the asymptotes.")
    if spec.method == "bayes" and spec.overdispersion == "strong":
        sentences.append("The prior of η was Beta(1, 2).")
    return " ".join(sentences)
