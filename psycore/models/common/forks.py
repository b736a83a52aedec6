"""What a model declares so that its findings can be refitted under other reasonable choices."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from psycore.core.choices import Json, Label
from psycore.core.errors import InputError
from psycore.core.results import Finding
from psycore.models.common.fit import Fit
from psycore.numerics.arrays import Array
from psycore.present import words
from psycore.present.labels import Labels
from psycore.tables.steps import AnyStep

F = TypeVar("F", bound=Fit)
Pair = tuple[Label, Label]
# Quantities that more than one model can read. The outcome's mean is "".
SPREAD = "spread"  # its SD, whose differences are in per cent
LINKED = "linked"  # its mean on the scale of the link, as d′ is
MOST_PAIRINGS = 10_000  # that are searched for the widest


@dataclass(frozen=True, kw_only=True)
class Target:
    """A finding as a question that every variant answers: the same contrast, the same way round, in the same units."""

    about: str  # as the finding has it
    title: str  # within a sentence: "the effect of load on mean RT"
    axis: str  # what the estimate is, with its direction
    unit: str = ""
    quantity: str = ""
    columns: tuple[str, ...] = ()  # one for a main effect, several for an interaction, none for an overall value
    pairs: tuple[Pair, ...] = ()  # for each column, the second value less the first
    per: float = 1  # turns a change over a number's pair into the change for each step that the finding speaks of
    joint: bool = False  # the test covers more than that one contrast, as with three levels
    null: float | None = 0  # the estimate if there is no effect: 1 for a ratio, None if nothing is tested

    @property
    def settings(self) -> dict[str, list[Label]]:
        return {name: list(pair) for name, pair in zip(self.columns, self.pairs, strict=True)}

    def weights(self, cells: pd.DataFrame) -> Array:
        """Of the rows of a full crossing, for the contrast. Other columns are averaged over."""
        weights = np.ones(len(cells))
        for name, pair in self.settings.items():
            weights *= signs(cells[name].tolist(), pair)
        return weights * 2 ** len(self.columns) / np.count_nonzero(weights)


class Answered(NamedTuple):
    """A target, as one fit has it."""

    estimate: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    p: float = math.nan
    failure: str = ""  # why there is no answer

    @classmethod
    def of(cls, row: pd.Series | Finding, factor: float = 1) -> "Answered":
        estimate, *ends = (float(getattr(row, name)) * factor for name in ("estimate", "lower", "upper"))
        lower, upper = sorted(ends)
        return cls(estimate, lower, upper, float(getattr(row, "p", math.nan)))


class Variant(NamedTuple):
    """One whole analysis."""

    model: str
    choices: Json  # of the model's fit
    steps: tuple[AnyStep, ...]
    suggested: bool = False  # `choices` are only roles, and the model's `suggest` makes the rest
    without: tuple[str, ...] = ()  # participants who are left out after the steps

    def choosing(self, **choices: object) -> "Variant":
        return self._replace(choices={**self.choices, **choices})


Change = Callable[[Variant], Variant]


def choosing(**choices: object) -> Change:
    return lambda variant: variant.choosing(**choices)


def handing_to(model: str, **roles: object) -> Change:
    """To another model, which fits these roles as its own page would."""
    return lambda variant: variant._replace(model=model, choices=roles, suggested=True)


class Option(NamedTuple):
    name: str
    change: Change = choosing()
    usual: bool = True  # False: only on request, since it is slow, or too careless to count by default


class Fork(NamedTuple):
    """One choice that could have been made otherwise."""

    key: str  # in the API
    title: str
    options: tuple[Option, ...]  # the user's own first
    help: str
    typed: Callable[[str], Option] | None = None  # makes an option of a value that the user adds
    applies: Callable[[Variant], bool] = lambda _: True  # given the forks before it


def own_first(own: str, options: Sequence[Option]) -> tuple[Option, ...]:
    """The option of that name changes nothing, and is added if it is not among them."""
    return (Option(own), *(option for option in options if option.name != own))


class Trials(NamedTuple):
    """What a model's rows are, for the choices about rows."""

    people: tuple[str, ...]  # the columns that together name a participant
    measured: str | None = None  # the outcome, if it is a measurement that can be trimmed
    conditions: tuple[str, ...] = ()  # the factors of the design
    row_each: bool = False  # without `people`: whether each row may be a participant


@dataclass(frozen=True, kw_only=True)
class Forking(Generic[F]):
    """`data` is the fit's table with all its columns."""

    targets: Callable[[F], list[Target]]  # in the order of the findings
    answer: Callable[[F, Target], Answered]  # also of a target that another model hands over; may raise InputError
    trials: Callable[[F, pd.DataFrame], Trials]
    forks: Callable[[F, Target, pd.DataFrame], list[Fork]]


def signs(levels: Sequence[object], pair: Sequence[Label]) -> Array:
    """−1 at the first of the pair, and 1 at the second."""
    spelled = np.array([words.label(level) for level in levels])
    low, high = (spelled == words.label(level) for level in pair)
    if not (low.any() and high.any()):
        raise InputError("A condition that is compared has no data left.")
    return high.astype(float) - low


def widest(settings: Sequence[Sequence[Label]], values: Array) -> tuple[Pair, ...]:
    """The pair of each column's settings that gives the largest contrast. `values` has the last column vary fastest."""
    cube = np.reshape(values, [len(each) for each in settings])

    def size(places: tuple[tuple[int, int], ...]) -> float:
        corner = cube[np.ix_(*places)]
        for _ in places:
            corner = corner[1] - corner[0]
        return float(np.nan_to_num(abs(corner), nan=-1))

    pairings = itertools.product(*(itertools.combinations(range(count), 2) for count in cube.shape))
    best = max(itertools.islice(pairings, MOST_PAIRINGS), key=size)
    return tuple((each[low], each[high]) for each, (low, high) in zip(settings, best, strict=True))


def effect_title(columns: Sequence[str], subject: str, labels: Labels) -> str:
    names = " × ".join(map(labels.column, columns))
    return f"the {names} interaction in {subject}" if len(columns) > 1 else f"the effect of {names} on {subject}"


def pair_name(column: str, pair: Pair, labels: Labels, sign: str = "−") -> str:
    """hard − easy; but load 3 − load 1, which would otherwise be arithmetic."""
    low, high = (labels.level(column, level) for level in pair)
    named = "" if any(letter.isalpha() for letter in low + high) else f"{labels.column(column)} "
    return f"{named}{high} {sign} {named}{low}"


def contrast_name(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else " × ".join(f"({part})" for part in parts)


def typed_number(text: str, example: str) -> float:
    """A share may be typed as a percentage."""
    try:
        return float(text.strip().removesuffix("%")) / (100 if text.strip().endswith("%") else 1)
    except ValueError:
        raise InputError(f"{text!r} is not one of the options, nor a number such as {example}.") from None
