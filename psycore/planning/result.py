"""A plan's table, and what it says: in one sentence, and as a paragraph for a preregistration."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from psycore.core.results import Caution
from psycore.planning.scenario import Aim, Dimensions, Scenario, Size
from psycore.present import kinds, printed, words

RANGE = 0.9  # the share of plausible variances that lies between the pessimistic and the optimistic answer
MANY_FAILED = 0.02
MUCH_LOWER = 0.1  # in power
MUCH_LARGER = 1.2  # a factor in the detectable effect
TARGETS = 0.8, 0.9
NEVER_CERTAIN = 0.001, 0.999  # keeps the probit of power finite
ENDS: tuple[kinds.Notation, ...] = "lower", "upper"


class Basis(NamedTuple):
    """What was simulated."""

    aim: Aim
    dimensions: Dimensions
    analysis: str
    assumptions: str
    stated: bool
    simulations: int
    alpha: float

    @classmethod
    def of(cls, scenario: Scenario, simulations: int, alpha: float) -> Self:
        assumptions = f"{scenario.stated or scenario.assumptions} {scenario.group_sizes}".rstrip()
        stated = bool(scenario.stated)
        return cls(scenario.aim, scenario.dimensions, scenario.analysis, assumptions, stated, simulations, alpha)

    def design(self, row: pd.Series) -> str:
        """24 participants × 60 trials with 60 items."""
        return " × ".join(filter(None, [words.count(int(row["participants"]), self.dimensions.noun), each_has(row)]))

    def amount(self, value: float, chosen: bool = False) -> str:
        return f"{f'{value:g}'.replace('-', '−') if chosen else words.number(value)} {self.aim.unit}".rstrip()

    @property
    def pilot_size(self) -> str:
        return words.count(self.dimensions.usual.participants, self.dimensions.noun)

    @property
    def doubt(self) -> str:
        return f"A pilot of {self.pilot_size} leaves the variances uncertain"

    def method(self) -> str:
        pilot = "" if self.stated else f" The pilot had {self.pilot_size}."
        return (
            f"With psycore, we simulated {self.simulations:,} experiments of each size and analysed each by "
            f"{self.analysis}, at α = {f'{self.alpha:g}'.removeprefix('0')}. {self.assumptions}{pilot}"
        )


@dataclass(frozen=True, repr=False, eq=False)
class Plan(ABC):
    basis: Basis
    table: pd.DataFrame  # a row a design: participants, trials and items where they apply, the answer, and n_failed

    @property
    def cautions(self) -> tuple[Caution, ...]:
        failed, count = self.table["n_failed"], self.basis.simulations
        found = []
        if len(rows := self.table[failed == count]):
            text = f"The analysis cannot be made with {self._designs(rows)}. Plan more participants or trials."
            found.append(Caution("too_small", text))
        if len(rows := self.table[(failed > MANY_FAILED * count) & (failed < count)]):
            text = (
                f"With {self._designs(rows)}, up to {rows['n_failed'].max() / count:.0%} of the fits did not converge. "
                "They count as detecting nothing. Plan a larger study or a simpler model."
            )
            found.append(Caution("not_converged", text))
        return tuple(found)

    @abstractmethod
    def sentence(self) -> str: ...

    @abstractmethod
    def paragraph(self, design: int | None = None) -> str: ...

    def planned(self) -> pd.Series:
        """The design that a paragraph is about unless another is chosen."""
        return self.table.iloc[-1]

    def size(self, design: int) -> dict[str, int]:
        """A row's participants, trials and items, as keywords."""
        return {name: int(self.table.loc[design, name]) for name in Size._fields if name in self.table}

    def _designs(self, rows: pd.DataFrame) -> str:
        return words.listing((self.basis.design(row) for _, row in rows.iterrows()), 3, "or")

    def __repr__(self) -> str:
        return "\n".join(
            [self.sentence(), *(f"Caution: {each}" for each in self.cautions), printed.as_text(self.table)]
        )


@dataclass(frozen=True, repr=False, eq=False)
class Power(Plan):
    """`power`, its Monte Carlo interval `lower` to `upper`, and `pessimistic` to `optimistic` for the pilot's doubt."""

    effect: float
    observed: bool  # no effect was given

    @property
    def term(self) -> str:
        return self.basis.aim.about

    def smallest(self, target: float, column: str = "power") -> pd.Series | None:
        """The design with the fewest trials in all that reaches `target`; of equals, with fewer participants."""
        enough = self.table[self.table[column] >= target]
        return enough.loc[(enough["participants"] * enough.get("trials", 1)).idxmin()] if len(enough) else None

    def planned(self) -> pd.Series:
        """The smallest design that is enough, or else the best."""
        enough = self.smallest(TARGETS[0])
        return self.table.loc[self.table["power"].fillna(-1).idxmax()] if enough is None else enough

    def enough(self, target: float = TARGETS[0]) -> pd.Series | None:
        """The design of `planned`, with as many participants as reach `target`, if that lies between two that were run.

        The probit of power is nearly straight in the root of their number.
        """
        row = self.planned()
        same = self.table[[each_has(other) == each_has(row) for _, other in self.table.iterrows()]].dropna()
        power, below = same["power"].cummax().clip(*NEVER_CERTAIN), same["power"].cummax() < target
        if below.all() or not below.any():
            return None
        people = np.interp(ndtri(target), ndtri(power), np.sqrt(same["participants"])) ** 2
        return pd.Series({**row, "participants": np.ceil(people)}).filter(Size._fields)

    def sentence(self) -> str:
        aim, best = self.basis.aim, self.planned()
        start = f"For {aim.title}, with {self._effect()},"
        if pd.isna(best["power"]):
            return f"{start} none of these designs can be analysed."
        if len(self.table) == 1:
            return f"{start} {self.basis.design(best)} give {chance(best['power'])} power."
        found = f"{self.basis.design(best)} give {chance(best['power'])}"
        if best["power"] < TARGETS[0]:
            return f"{start} none of these designs reaches 80% power: {found}."
        low, high = map(self.enough, TARGETS)
        if low is None:
            return f"{start} even {found} power."
        more = "" if high is None else f", and 90% about {high['participants']:,.0f} {self.basis.dimensions.noun}s"
        return f"{start} 80% power needs about {self.basis.design(low)}{more}."

    @property
    def cautions(self) -> tuple[Caution, ...]:
        found, best = [], self.planned()
        if self.observed and not (self.basis.stated or self.basis.aim.equivalence):
            text = "This is the effect in the pilot, which is usually too large. Give the smallest that matters."
            found.append(Caution("observed_effect", text))
        if best.get("pessimistic", 1) < min(best["power"] - MUCH_LOWER, TARGETS[0]):
            safe = self.smallest(TARGETS[0], "pessimistic")
            remedy = "try larger designs" if safe is None else f"plan for {self.basis.design(safe)}"
            text = (
                f"{self.basis.doubt}: the power of {self.basis.design(best)} "
                f"may be as low as {chance(best['pessimistic'])}. To be safe, {remedy}."
            )
            found.append(Caution("uncertain_pilot", text))
        return (*found, *super().cautions)

    def paragraph(self, design: int | None = None, detectable: "Detectable | None" = None) -> str:
        """For a row of the table; by default the smallest with 80% power. `detectable` is of that design alone."""
        row, basis = self.planned() if design is None else self.table.loc[design], self.basis
        if pd.isna(row["power"]):
            return self.sentence()
        origin = ", as in the pilot" if self.observed and not (basis.stated or basis.aim.equivalence) else ""
        parts = [
            f"We plan for {basis.design(row)}.",
            f"Our test is of {basis.aim.title}, and we assume {self._effect()}{origin}.",
            basis.method(),
            f"Power was {chance(row['power'])} (95% Monte Carlo interval {row['lower']:.0%} to {row['upper']:.0%}).",
        ]
        if row["n_failed"]:
            parts.append(f"Fits that did not converge ({row['n_failed']:.0f}) counted as no detection.")
        if "pessimistic" in row:
            parts.append(_given_the_pilot(chance(row["pessimistic"]), chance(row["optimistic"])))
        if detectable and pd.notna(least := detectable.table["effect"].iloc[0]):
            parts.append(f"The smallest effect detected with {detectable.power:.0%} power is {basis.amount(least)}.")
        return " ".join(parts)

    def _effect(self) -> str:
        return f"a true size of {self.basis.amount(self.effect, not self.observed)} ({self.basis.aim.measure})"


@dataclass(frozen=True, repr=False, eq=False)
class Detectable(Plan):
    """The smallest `effect` that is detected, and `pessimistic` to `optimistic` for the pilot's doubt."""

    power: float

    def sentence(self) -> str:
        aim, known = self.basis.aim, self.table.dropna(subset="effect")
        if known.empty:
            return f"None of these designs detects {aim.title} with {self.power:.0%} power, at any size."
        order = (known["effect"] - aim.null).abs().sort_values(ascending=False).index
        ends = (known.loc[place] for place in dict.fromkeys([order[0], order[-1]]))
        found = ", and ".join(f"{self.basis.amount(row['effect'])} with {self.basis.design(row)}" for row in ends)
        return f"For {aim.title} ({aim.measure}), the smallest size detected with {self.power:.0%} power is {found}."

    @property
    def cautions(self) -> tuple[Caution, ...]:
        row, null = self.planned(), self.basis.aim.null
        if not abs(row.get("pessimistic", null) - null) > MUCH_LARGER * abs(row["effect"] - null):
            return super().cautions
        text = (
            f"{self.basis.doubt}: {self.basis.design(row)} may detect only "
            f"{self.basis.amount(row['pessimistic'])}. The table has that range for each design."
        )
        return Caution("uncertain_pilot", text), *super().cautions

    def paragraph(self, design: int | None = None) -> str:
        """For a row of the table; by default the last."""
        row, basis = self.planned() if design is None else self.table.loc[design], self.basis
        if pd.isna(row["effect"]):
            return f"With {basis.design(row)}, no size of {basis.aim.title} is detected with {self.power:.0%} power."
        parts = [
            f"We plan for {basis.design(row)}. Our test is of {basis.aim.title}.",
            basis.method(),
            f"The smallest effect detected with {self.power:.0%} power is {basis.amount(row['effect'])} "
            f"({basis.aim.measure}).",
        ]
        if "pessimistic" in row:
            parts.append(_given_the_pilot(basis.amount(row["optimistic"]), basis.amount(row["pessimistic"])))
        return " ".join(parts)


def chance(power: float) -> str:
    """No study is certain to detect its effect, however many simulated ones did."""
    return "over 99%" if round(power, 2) == 1 else f"{power:.0%}"


def _given_the_pilot(one_end: str, other_end: str) -> str:
    span = f"stays {one_end}" if one_end == other_end else f"runs from {one_end} to {other_end}"
    return f"Given the uncertainty of the pilot's variances, it {span} ({RANGE:.0%} range)."


def each_has(row: pd.Series) -> str:
    """60 trials with 30 items; empty if neither applies."""
    return " with ".join(words.count(int(row[f"{noun}s"]), noun) for noun in ("trial", "item") if f"{noun}s" in row)


def plan_table(table: pd.DataFrame, scenario: Scenario) -> pd.DataFrame:
    """Typed, and without the columns that do not apply."""
    dimensions = scenario.dimensions
    applies = {"trials": dimensions.has_trials, "items": dimensions.usual.items}
    applies |= dict.fromkeys(["pessimistic", "optimistic"], scenario.doubts_pilot)
    unused = [name for name in applies if not applies[name]]
    kind = kinds.PERCENT if "power" in table else kinds.NUMBER
    unit = f" ({scenario.aim.unit})" if scenario.aim.unit else ""
    headings = dict(zip(Size._fields, (f"{dimensions.noun.capitalize()}s", "Trials each", "Items"), strict=True))
    named = {name: kinds.COUNT.headed(heading) for name, heading in headings.items()}
    named |= {name: kind.headed(name.capitalize()) for name in ("power", "pessimistic", "optimistic")}
    named |= {"effect": kind.headed(f"Smallest effect{unit}")}
    named |= {end: kinds.Kind(end, "95% Monte Carlo interval", estimate="power") for end in ENDS}
    table = table.drop(columns=unused)
    return kinds.typed(table, **{name: each for name, each in named.items() if name in table})
