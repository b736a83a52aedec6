"""The user's own names for columns and levels, given once and used by every sentence, axis and table."""

from psycore.core.choices import Choices
from psycore.present import words


class LevelLabel(Choices, frozen=True, kw_only=True):
    value: str  # as `words.label` spells it
    name: str = ""
    colour: str = ""  # as #RRGGBB


class ColumnLabel(Choices, frozen=True, kw_only=True):
    name: str = ""
    unit: str = ""
    levels: tuple[LevelLabel, ...] = ()  # in the order in which they are shown


class Labels(Choices, frozen=True, kw_only=True):
    """Whatever has no label goes by its name in the table."""

    columns: dict[str, ColumnLabel] = {}  # noqa: RUF012 (msgspec copies an empty default)

    def column(self, column: str) -> str:
        return self._of(column).name or column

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

    def _of(self, column: str) -> ColumnLabel:
        return self.columns.get(column, ColumnLabel())

    def _level(self, column: str, value: object) -> LevelLabel:
        spelled = words.label(value)
        return next((level for level in self._of(column).levels if level.value == spelled), LevelLabel(value=spelled))
