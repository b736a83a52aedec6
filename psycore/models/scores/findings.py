"""What the tests of scores say, one claim at a time."""

import math
from collections.abc import Iterator
from dataclasses import replace

from psycore.core.results import ALPHA, Finding, Test
from psycore.models.scores import naming, ranks
from psycore.models.scores.effects import ScoreEffect, t_test
from psycore.models.scores.tested import TestedScores, unlogged
from psycore.numerics.t_tests import TTest
from psycore.present import words
from psycore.present.phrases import capital

OVERALL, CORRELATION = "overall mean", "correlation"  # what those findings are about
RANKS, CONTRAST = "ranks: ", "contrast: "  # and how the others that are no terms begin
NO_VARIANCE = "the scores leave no error variance to test it against"
NEARLY_SPHERICAL = 0.9995  # an ε from here on would be printed as 1.000
SPEARMAN_INFLATION = 1.06  # of the variance of Fisher's z, for a correlation of ranks


class Teller:
    """Writes a fit's findings. Bayes factors are computed only with `bayes`."""

    def __init__(self, fit: TestedScores, bayes: bool) -> None:
        self.fit, self.bayes = fit, bayes
        self.labels, self.layout = fit.labels, fit.layout
        self.score = f"the {naming.score_name(fit.spec, fit.labels)}"
        self.unit = fit.labels.unit(naming.unit_column(fit.spec))

    def findings(self) -> tuple[Finding, ...]:
        """Rank tests lead if they were asked for; then the terms, or else the correlation."""
        fit = self.fit
        found = [*(self._rank_findings() if fit.spec.ranks else ()), *map(self.term, fit.effects)]
        if fit.paired:
            found.append(self._correlation(ranked=False))
        if fit.null is not None or not found:
            found.append(self._overall())
        found += [self._contrast(name, test) for name, test in fit.own_contrasts.items()]
        return (*found, *self._equivalences())

    def term(self, effect: ScoreEffect) -> Finding:
        name, difference = naming.term_name(effect.factors, self.labels), effect.difference
        if math.isnan(effect.p):
            return _untestable(effect.name, f"The effect of {name} on {self.score}", self._obstacle(effect))
        statistics = self.t_statistics(difference) if effect.by_t and difference else self.f_statistics(effect)
        claim, amount = self._claim(effect)
        finding = Finding(about=effect.name, sentence=f"{claim}{amount}, {statistics}.", test=effect.test, p=effect.p)
        return _with_estimate(finding, difference) if difference else finding

    def briefly(self, effect: ScoreEffect) -> str:
        """Without the effect size and the Bayes factor, which stand on the cards beneath the answer."""
        return "{}{}, {}.".format(*self._claim(effect), words.test(*effect.test, effect.p))

    def amount(self, test: TTest) -> str:
        return words.estimate(test.estimate, test.lower, test.upper, unit=self.unit)

    def t_statistics(self, test: TTest, p: float | None = None) -> str:
        """`p` replaces the test's own, for an adjusted one."""
        size = f"d = {words.estimate(test.d, *test.d_interval())}"
        bayes = self._bayes(test.log_bf10(self.fit.spec.prior_width)) if self.bayes else ""
        return f"{words.test(*t_test(test), test.p if p is None else p)}, {size}{bayes}"

    def f_statistics(self, effect: ScoreEffect) -> str:
        size = words.estimate(effect.f.partial_eta2, *effect.f.eta2_interval(), write=words.share)
        corrected = effect.f.epsilon < NEARLY_SPHERICAL and not self.layout.anova.welch
        epsilon = f", ε = {words.share(effect.f.epsilon)}" if corrected else ""
        bayes = self._bayes(self.fit.log_bf10(effect)) if self.bayes else ""
        return f"{words.test(*effect.test, effect.p)}{epsilon}, ηp² = {size}{bayes}"

    def direction(self, factor: str) -> str:
        return naming.direction(factor, self.layout.levels[factor], self.labels)

    def _claim(self, effect: ScoreEffect) -> tuple[str, str]:
        """The verdict, and the size of the difference where one number says it."""
        clear, difference, (first, *others) = effect.p < ALPHA, effect.difference, effect.factors
        name = self.labels.column(first)
        if len(others) > 1:
            claim = f"there was {words.one(naming.term_name(effect.factors, self.labels))} interaction in {self.score}"
        elif others:
            claim = f"the effect of {name} on {self.score} depended on {self.labels.column(others[0])}"
        elif difference and first not in self.layout.levels:
            way = "rose" if difference.estimate > 0 else "fell"
            verb = way if clear else "changed"
            step = f"1 {self.labels.unit(first)}" if self.labels.unit(first) else "unit"
            return _verdict(f"{self.score} {verb} with {name}", clear), f": for each {step}, {self.amount(difference)}"
        elif difference:
            a, b = (naming.level_name(first, level, self.labels) for level in self.layout.levels[first])
            way = "higher" if difference.estimate > 0 else "lower"
            claim = f"{self.score} was {way} for {b} than for {a}" if clear else f"{self.score} depended on {name}"
            return _verdict(claim, clear), f": {self.direction(first)} = {self.amount(difference)}"
        else:
            claim = f"{self.score} depended on {name}"
        return _verdict(claim, clear), ""

    def _obstacle(self, effect: ScoreEffect) -> str:
        return "a group has too few participants, or scores that do not vary" if effect.f.error else NO_VARIANCE

    def _overall(self) -> Finding:
        test, null = self.fit.overall, self.fit.null
        subject = f"{'Overall' if self.fit.effects else 'Across participants'}, {self.score}"
        if math.isnan(test.p):
            value = f"{words.number(test.estimate)} {self.unit}".rstrip()
            return _untestable(OVERALL, f"{subject} was {value}, which", NO_VARIANCE)
        sentence = f"{subject} averaged {self.amount(test)}"
        if null is None:
            return _with_estimate(Finding(about=OVERALL, sentence=f"{sentence}."), test)
        side = "above" if test.estimate > null else "below"
        way = side if test.p < ALPHA else "not clearly different from"
        sentence += f", which is {way} {words.as_typed(null)}, {self.t_statistics(test)}."
        return _with_estimate(Finding(about=OVERALL, sentence=sentence, test=t_test(test), p=test.p), test)

    def _contrast(self, name: str, test: TTest) -> Finding:
        about = CONTRAST + name
        (contrast,) = (each for each in self.fit.spec.contrasts if each.name == name)
        weights = " by ".join(
            ", ".join(
                f"{naming.level_name(factor, level, self.labels)}: {words.as_typed(w)}" for level, w in levels.items()
            )
            for factor, levels in contrast.weights.items()
        )
        subject = f"The contrast “{name}” ({weights})"
        if math.isnan(test.p):
            return _untestable(about, subject, NO_VARIANCE)
        sentence = f"{subject} was {self.amount(test)}, {self.t_statistics(test)}."
        return _with_estimate(Finding(about=about, sentence=sentence, test=t_test(test), p=test.p), test)

    def _correlation(self, ranked: bool) -> Finding:
        fit, spec = self.fit, self.fit.spec
        assert fit.paired
        other = fit.other_name
        groups = f" within {naming.column_names([*self.layout.between], self.labels)}" if self.layout.between else ""
        about, found = RANKS + CORRELATION if ranked else CORRELATION, fit.paired.correlation(ranked)
        if math.isnan(found.r):
            obstacle = "one of them does not vary, or too few participants have both"
            return _untestable(about, f"The correlation of {self.score} with {other}{groups}", obstacle)
        lower, upper = found.interval(SPEARMAN_INFLATION if ranked else 1)
        sign = " positively" if found.r > 0 else " negatively"
        way = "" if found.p >= ALPHA else sign
        name = "Spearman's ρ" if ranked else "r"
        bayes = self._bayes(found.log_bf10(spec.prior_width)) if self.bayes and not ranked else ""
        sentence = (
            f"{_verdict(f'{self.score} correlated{way} with {other}{groups}', found.p < ALPHA)}, "
            f"{name}({found.df:.0f}) = {words.estimate(found.r, lower, upper, words.share)}, "
            f"{words.p_value(found.p)}{bayes}."
        )
        test = Test("ρ" if ranked else "r", (found.df,), found.r)
        finding = Finding(about=about, sentence=sentence, test=test, p=found.p)
        return replace(finding, scale=name, estimate=found.r, lower=lower, upper=upper)

    def _rank_findings(self) -> Iterator[Finding]:
        for factor, levels in self.layout.levels.items():
            way = f" of {self.direction(factor)}" if len(levels) == 2 else ""
            claim = f"{self.score} depended on {self.labels.column(factor)}"
            yield _ranked(factor, claim, ranks.of_factor(self.layout, factor), way)
        if self.fit.paired:
            yield self._correlation(ranked=True)
        if (null := self.fit.null) is not None:
            yield _ranked(
                OVERALL, f"{self.score} differed from {words.as_typed(null)}", ranks.of_pair(self.layout, {}, null), ""
            )

    def _equivalences(self) -> Iterator[Finding]:
        """Of each difference that has the score's units."""
        fit, bound = self.fit, self.fit.spec.bounds
        tests = {
            effect.name: (f"the difference {self.direction(effect.name)}", effect.difference)
            for effect in fit.effects
            if effect.difference and effect.name in self.layout.levels
        }
        if fit.null is not None:
            tests[OVERALL] = f"the distance of {self.score} from {words.as_typed(fit.null)}", fit.overall
        tests |= {CONTRAST + name: (f"the contrast “{name}”", test) for name, test in fit.own_contrasts.items()}
        for name, (subject, test) in tests.items():
            if not bound or math.isnan(test.p):
                continue
            t, p = test.equivalence(bound)
            claim = _verdict(f"{subject} lay within ±{words.as_typed(bound)} {self.unit}".rstrip(), p < ALPHA)
            lower, upper = test.interval(0.9)
            ends = words.interval(lower - test.null, upper - test.null)
            sentence = f"{claim} (two one-sided tests), {words.test('t', [test.df], t, p)}, 90% CI {ends}."
            yield Finding(about=f"equivalence: {name}", sentence=sentence, test=Test("t", (test.df,), t), p=p)

    def _bayes(self, log_bf: float) -> str:
        return "" if math.isnan(log_bf) else f", BF₁₀ = {words.bayes_factor(unlogged(log_bf))}"


def _ranked(name: str, claim: str, found: ranks.RankTest, way: str) -> Finding:
    about = RANKS + name
    if math.isnan(found.p):
        return _untestable(about, f"Whether {claim}", "all the scores are tied")
    r, lower, upper = found.estimate, found.lower, found.upper
    size = words.share(r) if math.isnan(lower) else words.estimate(r, lower, upper, words.share)
    sentence = (
        f"{_verdict(claim, found.p < ALPHA)} by {found.name}, "
        f"{words.test(*found.test, found.p)}, {found.effect}{way} = {size}."
    )
    finding = Finding(about=about, sentence=sentence, test=found.test, p=found.p)
    return replace(finding, scale=found.effect, estimate=r, lower=lower, upper=upper)


def _verdict(claim: str, clear: bool) -> str:
    return capital(claim) if clear else f"There was no clear evidence that {claim}"


def _untestable(about: str, subject: str, obstacle: str) -> Finding:
    return Finding(about=about, sentence=f"{subject} could not be tested: {obstacle}.", obstacle=obstacle)


def _with_estimate(finding: Finding, test: TTest) -> Finding:
    return replace(finding, scale="score", estimate=test.estimate, lower=test.lower, upper=test.upper)
