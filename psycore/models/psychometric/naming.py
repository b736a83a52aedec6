"""What curves, conditions and estimates are called, in the user's own labels."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from psycore.core.choices import Label
from psycore.models.psychometric.counts import Tally
from psycore.models.psychometric.quantities import IN_STIMULUS_UNITS, TITLES, in_ratios
from psycore.models.psychometric.spec import CurveSpec, Who
from psycore.present import kinds, words
from psycore.present.labels import NO_LABELS, Labels
from psycore.present.phrases import capital

Key = tuple[Label, ...]
ASYNCHRONY = r"simult|sync|soa|offset|delay|\blag"


def condition_of(counts: Tally, spec: CurveSpec) -> Key:
    return tuple(value for column, value in zip(spec.by, counts.key, strict=True) if column != spec.participant)


def participant_of(counts: Tally, spec: CurveSpec) -> Label | None:
    """None if the fit has no participant column."""
    return counts.key[spec.by.index(spec.participant)] if spec.participant else None


def spelled(condition: Key) -> str:
    """As the index of a table has it."""
    return ", ".join(map(words.label, condition)) or "all"


def level_kind(columns: Sequence[str]) -> kinds.Kind:
    """Of a column of `spelled` conditions."""
    return kinds.LEVEL.of(columns[0]) if len(columns) == 1 else kinds.LABEL.headed(", ".join(columns) or "Condition")


@dataclass(frozen=True)
class CurveNames:
    spec: CurveSpec
    labels: Labels = NO_LABELS

    def at(self, proportion: float | None) -> "CurveNames":
        """For thresholds at another proportion."""
        return CurveNames(replace(self.spec, proportion=proportion), self.labels) if proportion else self

    def levels(self, columns: Sequence[str], values: Key) -> str:
        """Such as "cond 1, load 3", since a bare level could be taken for a number; but "cond1" stands alone."""
        named = (
            (self.labels.column(name), self.labels.level(name, each))
            for name, each in zip(columns, values, strict=True)
        )
        return ", ".join(
            level if level.lower().startswith(name.lower()) and len(name) > 2 else f"{name} {level}"
            for name, level in named
        )

    def curve(self, counts: Tally) -> str:
        return self.levels(self.spec.by, counts.key) or "all trials"

    def condition(self, values: Key) -> str:
        return self.levels(self.spec.conditions, values)

    def who(self, who: Who) -> str:
        values = who if isinstance(who, dict) else {self.spec.participant or "": who}
        return self.levels(list(values), tuple(values.values()))

    @staticmethod
    def listing(names: Iterable[str], most: int = 6) -> str:
        """Names that hold commas are kept apart by semicolons."""
        names = list(names)
        if not any(", " in name for name in names):
            return words.listing(names, most)
        return "; ".join(names if len(names) <= most else [*names[: most - 1], f"and {len(names) - most + 1:,} more"])

    def estimate(self, name: str) -> str:
        """As it stands within a sentence. A threshold states its proportion."""
        title = TITLES[name]
        if name == "threshold":
            return self._threshold
        if name == "centre" and re.search(ASYNCHRONY, f"{self.spec.stimulus} {self.spec.response}".lower()):
            return "centre (PSS)"
        return title if title.isupper() or name == "weber" else title.lower()

    def heading(self, name: str) -> str:
        title = self.estimate(name)
        return title if len(TITLES[name].split(",")[0]) == 1 else capital(title)

    def mean(self, name: str) -> str:
        return f"{'geometric ' if in_ratios(name, self.spec) else ''}mean {self.estimate(name)}"

    def unit(self, name: str) -> str:
        return self.labels.unit(self.spec.stimulus) if name in IN_STIMULUS_UNITS else ""

    def axis(self, name: str) -> str:
        return f"{self.heading(name)} ({self.unit(name)})" if self.unit(name) else self.heading(name)

    def kind(self, name: str) -> kinds.Kind:
        """Of a column of such estimates."""
        return kinds.ESTIMATE.of(self.spec.stimulus) if name in IN_STIMULUS_UNITS else kinds.ESTIMATE

    @property
    def _threshold(self) -> str:
        """Halfway up is a known proportion only if the asymptotes are fixed, or mirror each other."""
        spec = self.spec
        if spec.proportion or spec.guess == "lapse":
            return f"{100 * (spec.proportion or 0.5):g}% threshold"
        if isinstance(spec.guess, str):
            return "threshold (halfway from floor to ceiling)"
        if isinstance(spec.lapse, str):
            return f"threshold (halfway up, just under {50 * (1 + spec.guess):.3g}%)"
        return f"{50 * (1 + spec.guess - spec.lapse):.3g}% threshold"
