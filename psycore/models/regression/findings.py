"""A regression's findings: each effect as one claim, in the experimenter's words."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from psycore.core.choices import Label
from psycore.core.results import ALPHA, NOT_FOUND, Finding, Test
from psycore.formula.parser import Call, columns_in
from psycore.mixed.inference.linear import JointTest
from psycore.mixed.inference.means import means_table
from psycore.mixed.result import MixedFit
from psycore.models.regression.effects import (
    ComparedValues,
    RegressionEffect,
    is_bent,
    is_typical_apart,
    sampled,
    transformed,
)
from psycore.present import words
from psycore.present.labels import Labels
from psycore.present.phrases import capital, with_interval

LINK_SCALES = {"identity": "", "logit": "log-odds", "probit": "probit", "log": "log"}
FINEST = 0.01  # of their standard error: means that are closer than this are written alike
SYMBOLS = {"mu": "μ", "sigma": "σ", "tau": "τ", "nu": "ν"}


def joint_test(test: JointTest) -> Test:
    """With infinite degrees of freedom, F · df1 is χ²."""
    if math.isinf(test.df2):
        return Test("χ²", (test.df1,), test.F * test.df1)
    return Test("F", (test.df1, test.df2), test.F)


@dataclass(frozen=True)
class Wording:
    fit: MixedFit
    labels: Labels

    def findings(self, effects: list[RegressionEffect]) -> tuple[Finding, ...]:
        if not self.fit.converged:
            return (NOT_FOUND,)
        found = tuple(self.finding(effect, effects) for effect in effects)
        first = self.fit.problem.first.parameter.name
        return found if any(effect.parameter in (None, first) for effect in effects) else (self.overall(), *found)

    def finding(self, effect: RegressionEffect, every: list[RegressionEffect]) -> Finding:
        about = ":".join(sorted(effect.columns))
        about = f"{effect.parameter}: {about}" if effect.parameter else about
        if math.isnan(effect.test.p):
            obstacle = "the data cannot tell it from the other terms of the model"
            sentence = f"Whether {self._claim(effect)} cannot be tested: {obstacle}."
            return Finding(about=about, sentence=sentence, obstacle=obstacle)
        if effect.shown is None:
            test, p = joint_test(effect.test), effect.test.p
            opening = "There was evidence" if p < ALPHA else "There was no clear evidence"
            sentence = f"{opening} that {self._claim(effect)}, {words.test(*test, p)}{self._extremes(effect)}."
            return Finding(about=about, sentence=sentence + self._remarks(effect, every), test=test, p=p)
        row = effect.shown
        test = _single_test(row)
        sentence = f"{self._verdict(effect)}; {self._amount(effect)}, {words.test(*test, row['p'])}."
        found = _estimate(about, sentence + self._remarks(effect, every), self.scale(effect), row)
        return replace(found, test=test, p=float(row["p"]))

    def overall(self) -> Finding:
        """With no predictor there is only the mean, which is tested against zero or an even chance."""
        cell = pd.DataFrame(index=[0])
        means = self.fit.cell_means(cell, "response")
        row = means_table(means, cell).iloc[0]
        sentence = f"{capital(self.subject(None))} was {with_interval(row, self.unit(None))}"
        if transformed(self.fit) or self.fit.family.link == "log" or math.isnan(row["p"]):
            return _estimate("mean", f"{sentence}.{self.whose}", "outcome", row)
        test = _single_test(row)
        against = f"; against {'0' if means.bend is None else 'one half'}, {words.test(*test, row['p'])}."
        return replace(_estimate("mean", sentence + against + self.whose, "outcome", row), test=test, p=float(row["p"]))

    @cached_property
    def whose(self) -> str:
        """A sentence for where a reader would wrongly take the model's means for those of the data."""
        if not is_typical_apart(self.fit):
            return ""
        names = words.listing(self.labels.column(own.columns[-1]) for own, *_ in sampled(self.fit).values())
        return f" The values are for a typical {names}, and differ from the plain averages."

    def subject(self, parameter: str | None) -> str:
        """What was modelled, such as "mean RT" or "the slow tail (τ) of RT"."""
        fit, labels = self.fit, self.labels
        name, _, _, success, _ = fit.problem.outcome
        if parameter:
            meaning = next(each.meaning for each in fit.family.parameters if each.name == parameter)
            symbol = "" if parameter in meaning else f" ({SYMBOLS.get(parameter, parameter)})"
            return f"the {meaning}{symbol} of {labels.term(name)}"
        if success is not None:
            return f"the proportion of {labels.column(name)} = {labels.level(name, success)}"
        if len(fit.spec.parsed.outcome) == 2:
            return f"the proportion of {labels.term(name)}"
        if not transformed(self.fit):
            return f"mean {labels.term(name.removeprefix('I') if name.startswith('I(') else name)}"
        node = fit.spec.parsed.outcome[0]
        logged = isinstance(node, Call) and node.function in ("log", "log2", "log10")
        return f"the {'geometric' if logged else 'back-transformed'} mean of {labels.column(columns_in(node)[0])}"

    def unit(self, parameter: str | None, linked: bool = False) -> str:
        fit, (node, *counts) = self.fit, self.fit.spec.parsed.outcome
        column = columns_in(node)[0]
        if parameter or linked:
            own = fit.effects.part(parameter).predictor.parameter
            measured = own.name in fit.family.in_units and (own.link.name == "identity" or not linked)
            return self.labels.unit(column) if measured and column == fit.problem.outcome.name else ""
        plain = column == fit.problem.outcome.name or transformed(self.fit)
        return self.labels.unit(column) if plain and not counts and fit.problem.outcome.success is None else ""

    def scale(self, effect: RegressionEffect) -> str:
        if len(effect.columns) == 1:
            return effect.parameter or "outcome"
        link = LINK_SCALES[self.fit.effects.part(effect.parameter).predictor.parameter.link.name]
        indirect = transformed(self.fit) or self.fit.family.name == "lognormal"
        return link or ("transformed" if indirect else effect.parameter or "outcome")

    def difference(self, effect: RegressionEffect) -> str:
        """Its name, which gives its direction: "hard − easy", or "for each 100 ms of delay"."""
        parts = [self._step(name, step) for name, step in zip(effect.columns, effect.steps, strict=True)]
        return parts[0] if len(parts) == 1 else " × ".join(f"({part})" for part in parts)

    def for_each(self, column: str, size: float) -> str:
        amount = self.labels.amount(column, f"{size:,.12g}")
        return f"for each {'unit' if amount == '1' else amount} of {self.labels.column(column)}"

    @np.errstate(over="ignore")  # a vague interval of a ratio ends at ∞
    def size(self, effect: RegressionEffect) -> str:
        """An effect size that needs no units, where the model has a customary one."""
        fit, test, row = self.fit, effect.test, effect.linked
        link = fit.effects.part(effect.parameter).predictor.parameter.link.name
        if fit.problem.outcome.categories and effect.parameter == fit.problem.first.parameter.name:
            return ""  # where the latent spreads differ, the odds ratio changes from cutpoint to cutpoint
        if row is not None and link in ("logit", "log"):
            name = "odds ratio" if link == "logit" else "ratio"
            name = f"ratio of {name}s" if len(effect.columns) > 1 else name
            return f"{name} = {words.estimate(*np.exp(row[['estimate', 'lower', 'upper']].to_numpy(float)))}"
        if row is not None and effect.parameter is None and effect.means is not None:
            sd = 1 if link == "probit" else math.sqrt(fit.variances.random + fit.variances.residual)
            name = "d′" if link == "probit" else "d"
            return "" if math.isnan(sd) else f"{name} = {words.estimate(*row[['estimate', 'lower', 'upper']] / sd)}"
        if fit.family.discrete or not math.isfinite(test.df2 + test.F):
            return ""
        return f"partial η² = {words.share(test.F * test.df1 / (test.F * test.df1 + test.df2))}"

    def _claim(self, effect: RegressionEffect) -> str:
        subject, (first, *others) = self.subject(effect.parameter), map(self.labels.column, effect.columns)
        if len(others) == 1:
            return f"the effect of {first} on {subject} depended on {others[0]}"
        if others:
            return f"{words.listing([first, *others])} interacted in their effect on {subject}"
        within = f" within {words.listing(map(self.labels.column, effect.within))}" if effect.within else ""
        return f"{subject} depended on {first}{within}"

    def _verdict(self, effect: RegressionEffect) -> str:
        assert effect.shown is not None
        clear, up = effect.shown["p"] < ALPHA, effect.shown["estimate"] > 0
        subject, name = self.subject(effect.parameter), effect.columns[0]
        if effect.means is not None:
            low, high = (self._level(effect, level) for level in effect.means.index)
            if clear:
                return f"{capital(subject)} was {'higher' if up else 'lower'} for {high} than for {low}"
            return f"There was no clear evidence that {subject} differed between {low} and {high}"
        if clear and len(effect.columns) == 1:
            return f"{capital(subject)} {'rose' if up else 'fell'} with {self.labels.column(name)}"
        return capital(self._claim(effect)) if clear else f"There was no clear evidence that {self._claim(effect)}"

    def _amount(self, effect: RegressionEffect) -> str:
        assert effect.shown is not None
        crossed = len(effect.columns) > 1
        amount = with_interval(effect.shown, self.unit(effect.parameter, crossed))
        if crossed and self.scale(effect) not in ("outcome", effect.parameter):
            return f"on the {self.scale(effect)} scale, {self.difference(effect)} = {amount}"
        if crossed or effect.means is not None:
            return f"{self.difference(effect)} = {amount}"
        return f"the change {self.difference(effect)} was {amount}"

    def _step(self, name: str, step: ComparedValues) -> str:
        labels = self.labels
        if name in self.fit.effects.grid.factors:
            low, high = (labels.level(name, level) for level in (step.low, step.high))
            numbered = not any(character.isalpha() for character in low + high)  # "2 − 1 = 30" would be arithmetic
            return f"{labels.column(name)} {high} − {labels.column(name)} {low}" if numbered else f"{high} − {low}"
        if step.size is not None:
            return self.for_each(name, step.size)
        within = (float(step.high) - float(step.low)) / 20
        low, high = (_value(float(value), within) for value in (step.low, step.high))
        return f"from {labels.column(name)} = {low} to {labels.amount(name, high)}"

    def _level(self, effect: RegressionEffect, level: Label) -> str:
        """With its mean: "cond hard (612 ms)"."""
        assert effect.means is not None
        name, estimates = effect.columns[0], effect.means["estimate"]
        within = max(np.ptp(estimates.to_numpy()) / 2, effect.means["se"].min() * FINEST)
        value = words.number(estimates.iloc[estimates.index.tolist().index(level)], within)
        amount = f"{value} {self.unit(effect.parameter)}".rstrip()
        named = f"{self.labels.column(name)} {self.labels.level(name, level)}"
        return named if estimates.isna().any() else f"{named} ({amount})"

    def _extremes(self, effect: RegressionEffect) -> str:
        if effect.means is None or effect.test.p >= ALPHA or effect.means["estimate"].isna().any():
            return ""
        estimates = effect.means["estimate"]
        high, low = (self._level(effect, level) for level in (estimates.idxmax(), estimates.idxmin()))
        return f"; it was highest for {high} and lowest for {low}"

    def _remarks(self, effect: RegressionEffect, every: list[RegressionEffect]) -> str:
        of_the_mean = self._gives_means(effect) and effect.parameter is None
        return self._conditions(effect, every) + (self.whose if of_the_mean else "")

    def _gives_means(self, effect: RegressionEffect) -> bool:
        return len(effect.columns) == 1 and (effect.shown is not None or bool(self._extremes(effect)))

    def _conditions(self, effect: RegressionEffect, every: list[RegressionEffect]) -> str:
        """Where the claim holds, if interactions make that matter."""
        first = self.fit.problem.first.parameter.name
        above = [
            other
            for other in every
            if (other.parameter or first) == (effect.parameter or first) and set(effect.columns) < set(other.columns)
        ]

        def others(effects: list[RegressionEffect]) -> set[str]:
            return {name for other in effects for name in other.columns} - set(effect.columns)

        def named(effects: list[RegressionEffect]) -> str:
            return words.listing(sorted(map(self.labels.column, others(effects))))

        if effect.scope != "average" and above:
            why = "Some cells have no data, so this" if effect.scope == "empty cells" else "This"
            return f" {why} is a test of any such effect, at any value of {named(above)}."
        if effect.within:
            return ""
        held = self._held(effect)
        averaged = sorted({self.labels.column(name) for name in others(above) if name not in held})
        places = [f"is the average over {words.listing(averaged)}"] if averaged else []
        if held:
            places.append(f"holds at the mean of {words.listing(sorted(set(held.values())))}")
        qualifying = named([other for other in above if other.test.p < ALPHA])
        depended = f"; the effect depended on {qualifying}" if qualifying else ""
        return f" This {', and '.join(places)}{depended}." if places else ""

    def _held(self, effect: RegressionEffect) -> dict[str, str]:
        """The other numbers, as the model reads them. On a bent scale, what holds at their mean is no average."""
        if not self._gives_means(effect) or not is_bent(self.fit, effect.parameter):
            return {}
        numbers = (each for each in self.fit.effects.part(effect.parameter).grid.variables if not each.levels)
        read = {name: each for each in numbers for name in columns_in(each.node) if name not in effect.columns}
        return {name: self.labels.term(each.name) for name, each in read.items()}


def _estimate(about: str, sentence: str, scale: str, row: pd.Series) -> Finding:
    estimate, lower, upper = map(float, row[["estimate", "lower", "upper"]])
    return Finding(about=about, sentence=sentence, scale=scale, estimate=estimate, lower=lower, upper=upper)


def _single_test(row: pd.Series) -> Test:
    return Test("t", (row["df"],), row["statistic"]) if math.isfinite(row["df"]) else Test("z", (), row["statistic"])


def _value(value: float, within: float) -> str:
    """A value of a predictor, as it stands in the table if that is short."""
    return min(f"{value:.12g}".replace("-", "−"), words.number(value, within), key=len)
