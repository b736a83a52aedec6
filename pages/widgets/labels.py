"""The editor of a column's label and unit, and of its levels' names, order and colours."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import streamlit as st
from msgspec.structs import replace

from pages.session.workspace import Workspace
from pages.widgets import display
from pages.widgets.pickers import Field, Form
from psycore.present import theme, words
from psycore.present.labels import ColumnLabel, LevelLabel
from psycore.tables import columns

MOST_LEVELS = 24
LONGEST = 300  # letters; a questionnaire's item fits
Levels = dict[str, LevelLabel]  # by their values, in the order in which they are shown


def edit_labels(space: Workspace, first: str | None = None) -> None:
    """`first` is the column that it opens on."""
    prepared, labels = space.prepared(), space.labels
    names = {name: name if labels.axis(name) == name else f"{name}: {labels.axis(name)}" for name in prepared.data}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        help = "Labels change no data and no numbers. Every axis, sentence and table uses them."
        column = Form(f"labels.{space.journal.id}").one("Column", names, first, help)
        editor = _Editor(space, column)
        editor.text("Label", "name", "Such as Reaction time.", column)
        editor.text("Unit", "unit", "Such as ms. The numbers are not converted.", "None")
    if prepared.roles.columns[column].distinct <= MOST_LEVELS:
        editor.levels(columns.factor(prepared.data[column]).levels)


@dataclass
class _Editor:
    space: Workspace
    column: str

    @property
    def now(self) -> ColumnLabel:
        return self.space.labels.columns.get(self.column, ColumnLabel())

    def text(self, label: str, field: str, help: str, placeholder: str) -> None:
        def keep(new: str) -> None:
            self.space.relabel(self.column, lambda now: replace(now, **{field: new.strip()}))

        Field(self._key(field), getattr(self.now, field), keep).text(
            label, help, placeholder=placeholder, max_chars=LONGEST
        )

    def levels(self, values: Sequence[object]) -> None:
        looks = theme.looks(self.space.labels, self.column, values)
        known = {level.value: level for level in self.now.levels}
        levels = [known.get(spelled := words.label(look.value), LevelLabel(value=spelled)) for look in looks]
        shown = [level.value for level in levels]
        display.note("Its levels, in the order in which they are shown:")
        for place, (level, look) in enumerate(zip(levels, looks, strict=True)):
            with st.container(horizontal=True, vertical_alignment="center", width=620):
                st.text(level.value, width=140)
                rename = partial(self._edit_level, shown, level.value, "name")
                Field(self._key(f"name.{level.value}"), level.name, rename).text(
                    f"Name of {level.value}", "", placeholder=level.value, label_visibility="collapsed"
                )
                recolour = partial(self._edit_level, shown, level.value, "colour")
                Field(self._key(f"colour.{level.value}"), look.colour, recolour).colour(
                    f"Colour of {level.value}", label_visibility="collapsed"
                )
                for label, icon, other in (
                    ("Move up", "arrow_upward", place - 1),
                    ("Move down", "arrow_downward", place + 1),
                ):
                    move = partial(self._swap, shown, place, other)
                    display.icon_button(label, icon, self._key(level.value), move, not 0 <= other < len(levels))

    def _edit_level(self, shown: list[str], value: str, field: str, new: str) -> None:
        def edit(levels: Levels) -> Iterable[LevelLabel]:
            return (levels | {value: replace(levels[value], **{field: new.strip()})}).values()

        self._change_levels(shown, edit)

    def _swap(self, shown: list[str], one: int, other: int) -> None:
        moved = list(shown)
        moved[one], moved[other] = moved[other], moved[one]
        self._change_levels(shown, lambda levels: (levels[value] for value in dict.fromkeys([*moved, *levels])))

    def _change_levels(self, shown: list[str], edit: Callable[[Levels], Iterable[LevelLabel]]) -> None:
        """A level that a step has removed keeps its label, in case it returns."""

        def change(now: ColumnLabel) -> ColumnLabel:
            levels = {level.value: level for level in now.levels}
            levels |= {value: LevelLabel(value=value) for value in shown if value not in levels}
            return replace(now, levels=tuple(edit(levels)))

        self.space.relabel(self.column, change)

    def _key(self, part: str) -> str:
        return f"labels.{self.space.journal.id}.{self.column}.{part}"
