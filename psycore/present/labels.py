"""The user's own names for columns and levels, given once and used by every sentence, axis and table."""

import re
from collections.abc import Iterable
from typing import Annotated, TypeVar

from msgspec import Meta

from psycore.core.choices import Choices
from psycore.present import words

T = TypeVar("T")


class LevelLabel(Choices, frozen=True, kw_only=True):
    value: str  # as `words.label` spells it
    name: str = ""
    colour: Annotated[str, Meta(pattern="^(#[0-9A-Fa-f]{6})?$")] = ""


class ColumnLabel(Choices, frozen=True, kw_only=True):
    name: str = ""
    unit: str = ""
    levels: tuple[LevelLabel, ...] = ()  # in the order in which they are shown


class Labels(Choices, frozen=True, kw_only=True):
    """Whatever has no label goes by its name in the table."""

    columns: dict[str, ColumnLabel] = {}  # noqa: RUF012 (msgspec copies an empty default)

    def column(self, column: str) -> str:
        return self._of(column).name or column

    def unit(self, column: str) -> str:
        return self._of(column).unit

    def axis(self, column: str) -> str:
        """Reaction time (ms)."""
        unit = self._of(column).unit
        return f"{self.column(column)} ({unit})" if unit else self.column(column)

    def amount(self, column: str, number: str) -> str:
        """34 ms."""
        return f"{number} {self._of(column).unit}".rstrip()

    def level(self, column: str, value: object) -> str:
        return self._level(column, value).name or words.label(value)

    def colour(self, column: str, value: object) -> str | None:
        return self._level(column, value).colour or None

    def ordered(self, column: str, values: Iterable[T]) -> list[T]:
        """In the order in which they are shown. Levels without a label follow, in the order given."""
        places = {level.value: place for place, level in enumerate(self._of(column).levels)}
        return sorted(values, key=lambda value: places.get(words.label(value), len(places)))

    def term(self, term: str) -> str:
        """A model's term or parameter, such as cond[2]:load or sd(cond[2] | id), with its columns and levels named."""
        if not self.columns:
            return term
        names = "|".join(map(re.escape, sorted(self.columns, key=len, reverse=True)))
        column = rf"(?<![\w.`])(`?)(?P<column>{names})\1(?![\w.(])"
        level = r"\[(?P<level>.*?)(?P<coding> vs mean)?\](?=$|[:,)' ])"

        def named(found: re.Match[str]) -> str:
            if found["column"] is None:  # another column's name or level, which only looks like a labelled column
                return found[0]
            if found["level"] is None:
                return self.column(found["column"])
            name = self.level(found["column"], found["level"])
            return f"{self.column(found['column'])}[{name}{found['coding'] or ''}]"

        return re.sub(rf"{column}(?:{level})?|\[.*?\]|`.*?`", named, term)

    def quoted(self, text: str) -> str:
        """A caution, with the columns and terms that it quotes named. A bare name may be a plain word, so it stays."""
        names = {repr(column): repr(self.column(column)) for column in self.columns}
        term = r"'[^'\[:]+[\[:][^']*'"  # a quoted level, such as 'left hand', is none
        spans = "|".join([*map(re.escape, names), term])
        return re.sub(rf"(?<!\w)(?:{spans})(?!\w)", lambda found: names.get(found[0]) or self.term(found[0]), text)

    def _of(self, column: str) -> ColumnLabel:
        return self.columns.get(column, ColumnLabel())

    def _level(self, column: str, value: object) -> LevelLabel:
        spelled = words.label(value)
        return next((level for level in self._of(column).levels if level.value == spelled), LevelLabel(value=spelled))


NO_LABELS = Labels()
