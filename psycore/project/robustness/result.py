"""What the variants show. Nothing here is ordered by p, and no variant is singled out but the user's own."""

import itertools
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from psycore.models.common.forks import Answered, Target
from psycore.present import kinds, printed, words
from psycore.present.phrases import capital
from psycore.project.robustness import figures
from psycore.project.robustness.verdicts import Verdict, verdict

if TYPE_CHECKING:
    import plotly.graph_objects as go

NUMBERS = ["estimate", "lower", "upper", "p"]
NOT_ARISING = "—"
NEARLY = 0.5  # a second choice is named if it changes the conclusion at least this share as often as the first
MOST_COMPARED = 3  # options in a sentence
MOST_NAMED = 12  # in a sentence
MANY = 0.25  # of the participants: if it hangs on more, it hangs on none of them in particular


class Choice(NamedTuple):
    """A fork as it was tried."""

    key: str
    title: str
    options: tuple[str, ...]  # the user's own first


class Sway(NamedTuple):
    """Among the pairs of variants that differ in one choice alone."""

    changed: float  # the share that reach different conclusions
    moved: float  # the mean distance between their estimates


@dataclass(frozen=True, kw_only=True, repr=False)
class Refits:
    """Answers to one target, beside the user's own."""

    target: Target
    own: Answered
    answers: tuple[Answered, ...]

    @property
    def conclusion(self) -> Verdict:
        return verdict(self.own, self.own, self.target)

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict(each, self.own, self.target) for each in self.answers]

    @property
    def holds(self) -> int:
        """How many reach the user's conclusion. A fit that failed never does."""
        return self.verdicts.count(self.conclusion)

    @property
    def failed(self) -> int:
        return self.verdicts.count(Verdict.FAILED)

    def _listed(self, front: pd.DataFrame, **kinds_in_front: kinds.Kind) -> pd.DataFrame:
        numbers = pd.DataFrame(list(self.answers), columns=list(Answered._fields))
        shown = NUMBERS if numbers["p"].notna().any() else NUMBERS[:-1]
        said = [
            f"{each}: {why}" if why else str(each) for each, why in zip(self.verdicts, numbers["failure"], strict=True)
        ]
        table = pd.concat([front, numbers[shown].astype(float).assign(conclusion=said)], axis=1)
        estimate = kinds.ESTIMATE.headed(f"Estimate ({self.target.unit})" if self.target.unit else "Estimate")
        return kinds.typed(table, estimate=estimate, conclusion=kinds.LABEL.headed("Conclusion"), **kinds_in_front)

    def _range(self) -> str:
        estimates = [each.estimate for each in self.answers if np.isfinite(each.estimate)]
        if len(estimates) < 2 or np.isnan(self.own.estimate):
            return ""
        within = min(np.ptp(estimates) or np.inf, (self.own.upper - self.own.lower) / 4)
        low, high, own = (words.number(each, within) for each in (min(estimates), max(estimates), self.own.estimate))
        unit = self.target.unit if self.target.unit in ("", "%") else f" {self.target.unit}"
        return f"Estimates ({self.target.axis}) range from {low} to {high}{unit}; yours is {own}{unit}."


@dataclass(frozen=True, kw_only=True, repr=False)
class Variants(Refits):
    """A specification curve. The user's own analysis is the first variant."""

    choices: tuple[Choice, ...]
    picks: tuple[tuple[str | None, ...], ...]  # each variant's option of each choice; None where it does not arise

    @property
    def table(self) -> pd.DataFrame:
        """A row a variant, in the order of the choices."""
        front = pd.DataFrame(list(self.picks), columns=[each.key for each in self.choices], dtype=object)
        front.insert(0, "variant", ["1 (yours)", *map(str, range(2, len(front) + 1))])
        headings = {each.key: kinds.LABEL.headed(each.title) for each in self.choices}
        return self._listed(front.fillna(NOT_ARISING), variant=kinds.LABEL.headed("Variant"), **headings)

    @property
    def sways(self) -> dict[Choice, Sway]:
        return {choice: self._sway(place) for place, choice in enumerate(self.choices)}

    @property
    def matters_most(self) -> str | None:
        """The key of the choice that changes the conclusion most often, or else that moves the estimate most."""
        return max(self.choices, key=self.sways.__getitem__).key if self.choices else None

    @property
    def sentence(self) -> str:
        if not self.choices:
            return "No other choice is switched on, so there is nothing to compare your analysis with."
        return f"{self.tally}; {self._cause()}."

    @property
    def tally(self) -> str:
        counts, total, target = Counter(self.verdicts), len(self.answers), self.target
        every, none = ("both", "either of the 2") if total == 2 else (f"all {total:,}", f"any of the {total:,}")
        share = every if self.holds == total else f"{self.holds:,} of {total:,}"
        is_difference = bool(target.columns) or target.about.startswith("contrast")
        claim = (
            target.title if is_difference or ":" in target.about else f"{target.title}, against {target.null or 0:g},"
        )
        nowhere = none if self.holds == total else share
        opening = {
            Verdict.CLEAR: f"The evidence for {claim} holds in {share} variants",
            Verdict.UNCLEAR: f"As in your analysis, there is no clear evidence for {claim} in {nowhere} variants",
            Verdict.ESTIMATED: f"{capital(target.title)} could be estimated in {share} variants",
        }[self.conclusion]
        others = {
            Verdict.UNCLEAR: "with no clear evidence",
            Verdict.CLEAR: "with a clear effect",
            Verdict.OPPOSITE: "with a clear effect the other way",
            Verdict.FAILED: "that could not be fitted",
        }
        rest = [f"{counts[kind]:,} {text}" for kind, text in others.items() if counts[kind] and kind != self.conclusion]
        return f"{opening} ({', '.join(rest)})" if rest else opening

    @property
    def details(self) -> str:
        target = self.target
        joint = target.joint and np.isfinite(self.own.estimate)
        note = "The test covers the whole effect, and the estimate is the contrast that is largest in your analysis."
        return " ".join(filter(None, [self._range(), note if joint else ""]))

    def figure(self) -> "go.Figure":
        return figures.specification_curve(self.target, self.answers, self.verdicts, self.choices, self.picks)

    def _cause(self) -> str:
        ranked = sorted(self.sways.items(), key=lambda each: each[1], reverse=True)
        (first, sway), *others = ranked
        if not sway.changed:
            return (
                f"the choice of {first.title.lower()} moves the estimate most" if sway.moved else "no choice moves it"
            )
        named = [first, *(choice for choice, each in others[:1] if each.changed >= NEARLY * sway.changed)]
        causes = [f"{choice.title.lower()} ({self._by_option(choice)})" for choice in named]
        return f"the choice that matters most is {', and then '.join(causes)}"

    def _by_option(self, choice: Choice) -> str:
        """Of many options, those under which it holds most and least often."""
        place, verdicts, conclusion = self.choices.index(choice), self.verdicts, self.conclusion
        held: dict[str, list[bool]] = defaultdict(list)
        for picks, found in zip(self.picks, verdicts, strict=True):
            if (name := picks[place]) and found != Verdict.FAILED:
                held[name].append(found == conclusion)
        ranked = sorted(held, key=lambda name: -np.mean(held[name]))
        named = ranked if len(ranked) <= MOST_COMPARED else [ranked[0], ranked[-1]]
        counts = (f"{sum(held[name])} of {len(held[name])} with “{name}”" for name in named)
        return f"the same conclusion in {words.listing(counts)}"

    def _sway(self, place: int) -> Sway:
        """A choice that does not arise counts as the user's own, so that scores are set against their own model."""
        alike = defaultdict(list)
        for picks, answer, found in zip(self.picks, self.answers, self.verdicts, strict=True):
            if picks[place] and found != Verdict.FAILED:
                filled = [pick or choice.options[0] for pick, choice in zip(picks, self.choices, strict=True)]
                alike[*filled[:place], *filled[place + 1 :]].append((found, answer.estimate))
        pairs = [pair for group in alike.values() for pair in itertools.combinations(group, 2)]
        if not pairs:
            return Sway(0, 0)
        moved = np.nan_to_num([abs(one[1] - other[1]) for one, other in pairs])
        return Sway(float(np.mean([one[0] != other[0] for one, other in pairs])), float(moved.mean()))


@dataclass(frozen=True, kw_only=True, repr=False)
class WithoutEach(Refits):
    """The user's own analysis without each participant in turn."""

    people: tuple[str, ...]
    noun: str = "participant"  # "row", where no column names them

    @property
    def hangs_on(self) -> list[str]:
        """Those without whom the conclusion is another."""
        return self._who([each for each in Verdict if each not in (self.conclusion, Verdict.FAILED)])

    @property
    def table(self) -> pd.DataFrame:
        front = pd.DataFrame({"without": self.people})
        return self._listed(front, without=kinds.LABEL.headed(f"Without {self.noun}"))

    @property
    def sentence(self) -> str:
        return " ".join(self._sentences())

    @property
    def details(self) -> str:
        return self._range()

    def figure(self) -> "go.Figure":
        return figures.without_each(self.target, self.own, self.answers, self.verdicts, self.people, self.noun)

    def _sentences(self) -> Iterator[str]:
        failed, total, noun = self._who([Verdict.FAILED]), len(self.people), self.noun
        if self.conclusion == Verdict.ESTIMATED:
            yield f"Each of the {total:,} {noun}s was left out in turn."
        elif self.hangs_on:
            yield f"{self._hanging()} That is no reason to remove anyone."
        elif failed:
            yield f"The conclusion stays the same in {self.holds:,} of the {total:,} fits that each lack one {noun}."
        else:
            yield f"The conclusion hangs on no single {noun}: it stays the same without each of the {total:,}."
        if failed:
            yield f"The fit failed without {noun} {words.listing(failed, MOST_NAMED, 'or')}."

    def _hanging(self) -> str:
        names, total = self.hangs_on, len(self.people)
        instead, *more = set(self.verdicts) - {self.conclusion, Verdict.FAILED}
        article = "" if instead == Verdict.UNCLEAR else "a "
        change = "it changes" if more else f"there is {article}{instead}"
        listed = words.listing(names, MOST_NAMED)
        if len(names) > max(MANY * total, 2):
            many = f"{len(names):,} of the {total:,} {self.noun}s ({listed})"
            return f"The conclusion lies near the threshold: without any one of {many}, {change}."
        if len(names) > 1:
            return f"The conclusion hangs on {self.noun}s {listed}: without any one of them, {change}."
        return f"The conclusion hangs on {self.noun} {listed}, without whom {change}."

    def _who(self, wanted: Sequence[Verdict]) -> list[str]:
        return [name for name, found in zip(self.people, self.verdicts, strict=True) if found in wanted]


@dataclass(frozen=True, kw_only=True, repr=False)
class Robustness:
    variants: Variants
    left_out: WithoutEach | None  # None where nobody can be left out
    others: tuple[Variants, ...] = ()  # the next findings, under the same choices

    @property
    def sentence(self) -> str:
        return self.variants.sentence

    @property
    def table(self) -> pd.DataFrame:
        return self.variants.table

    @property
    def cautions(self) -> list[str]:
        return shaky(self.others)

    @property
    def paragraph(self) -> str:
        people = self.left_out.sentence if self.left_out else ""
        return " ".join(filter(None, [self.sentence, self.variants.details, people]))

    def figure(self) -> "go.Figure":
        return self.variants.figure()

    def __repr__(self) -> str:
        texts = [self.paragraph, *(f"Caution: {text}" for text in self.cautions)]
        return "\n\n".join([*(textwrap.fill(text, 100) for text in texts), printed.as_text(self.table)])


def shaky(others: Sequence[Variants]) -> list[str]:
    """A sentence for each further finding whose conclusion some variant does not share."""
    found = (each for each in others if each.holds + each.failed < len(each.answers))
    return [f"Another finding depends on these choices. {each.sentence}" for each in found]
