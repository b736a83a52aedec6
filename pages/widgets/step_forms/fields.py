"""The widgets of a step's form. Each shows one field of the step, and starts from the step that is being edited."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import pandas as pd
import streamlit as st

from pages.widgets import display
from pages.widgets.pickers import Form, Picked, titles_of
from psycore.core.choices import Json, Label
from psycore.present import words
from psycore.tables import columns
from psycore.tables.expressions.evaluate import USAGES
from psycore.tables.expressions.parser import named
from psycore.tables.roles import Roles
from psycore.tables.steps.base import several

T = TypeVar("T")
Filled = Json | None  # a step's fields as plain JSON, or None while they are incomplete
MOST_LABELS = 2000  # that a list offers; others can be typed
WHOLE_LINE = 4000  # pixels: wider than any page, so that what follows wraps to the next line
SIGNS = "+ - * / ^ %%, the comparisons == != < <= > >= and in (…), and & (and), | (or), ! (not)"


@dataclass
class Fields:
    form: Form
    roles: Roles
    start: Json
    files: Mapping[str, bytes]
    typed: str = ""  # the expression as it was typed, to point into
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    uploaded: dict[str, bytes] = field(default_factory=dict)

    def after(self, **chosen: object) -> "Fields":
        """For widgets that start afresh when those fields change."""
        unchanged = all(self.start.get(name) == value for name, value in chosen.items())
        return replace(self, form=self.form.given(*chosen.values()), start=self.start if unchanged else {})

    def one(
        self,
        name: str,
        label: str,
        options: Iterable[object],
        help: str,
        default: object = None,
        none: str | None = None,
    ) -> Picked:
        kept = [self.start[name]] if self.start.get(name) is not None else []
        return self.form.one(label, _offered(options, kept), self.start.get(name, default), help, none=none)

    def several(
        self, name: str, label: str, options: Iterable[object], help: str, default: Iterable[object] = ()
    ) -> tuple[Picked, ...]:
        was = self.start.get(name, [])
        kept = was if isinstance(was, list) else several(was)
        return self.form.several(label, _offered(options, kept), kept if name in self.start else default, help)

    def segments(self, name: str, label: str, options: Mapping[T, str], help: str) -> T:
        return self.form.segments(label, options, self.start.get(name, next(iter(options))), help)

    def switch(self, name: str, label: str, help: str) -> bool:
        return self.form.switch(label, self.start.get(name, False), help)

    def number(self, name: str, label: str, help: str, default: float | None = None, **limits: float) -> Picked:
        was = self.start.get(name)
        value = self.form.field(label, default if was is None else was).number(label, help, **limits)
        return default if value is None else value  # only one without a default, such as a bound, can be left empty

    def text(self, name: str, label: str, help: str, default: str = "") -> str:
        was = self.start.get(name)
        return self.form.text(label, default if was is None else was, help)

    def column(self, help: str = "The column to look at.", default: str | None = None) -> str:
        default = default or next(iter(self.roles.conditions()), None)
        return self.one("column", "Column", self.roles.columns.keys(), help, default)

    def numeric_column(self, role: str = "outcome") -> str:
        return self.one("column", "Column", self.roles.numbers(role), "A column of numbers.")

    def participant(self, name: str = "participant") -> str:
        options = [*self.roles.groups("participant"), *self.roles.columns]
        return self.one(name, "Participant", options, "The column that names them.", self.roles.participant)

    def within(self, by_participant: bool) -> tuple[str, ...]:
        default = [self.roles.participant] if by_participant else []
        options = self.roles.groups("participant")
        return self.several("within", "Within each", options, "Such as participant and condition.", default)

    def values(
        self, name: str, column: str, label: str = "Values", help: str = "Pick them, or type one."
    ) -> list[Label]:
        """Labels of a column. Those that the step already has keep their type."""
        known = self.roles.columns.get(column)
        offered = columns.level_labels(self.roles.data, column, ()) if known and known.distinct <= MOST_LABELS else []
        kept: dict[str, Label] = {words.label(value): value for value in self.start.get(name, ())}
        chosen: tuple[str, ...] = self.form.several(label, _offered(offered, kept), kept, help, accept_new_options=True)
        return [kept.get(each, each) for each in chosen]

    def listed(self, name: str, label: str, help: str) -> list[str]:
        """Values that are typed one by one."""
        kept = [words.label(value) for value in self.start.get(name, ())]
        return list(self.form.several(label, kept, kept, help, accept_new_options=True))

    def into(self, help: str = "Leave empty for the usual name.") -> str | None:
        return self.text("into", "New column", help).strip() or None

    def reason(self) -> str:
        return self.text("reason", "Reason (optional)", "The methods section gives it, such as: fell asleep.").strip()

    def expression(self, name: str, label: str, example: str, help: str) -> str:
        """It takes a line of its own, and is previewed while it is typed."""
        with st.container(width=WHOLE_LINE, horizontal=True, vertical_alignment="bottom"):
            self.typed = self.form.text(label, self.start.get(name) or "", help, placeholder=example, live=True)
            with st.popover("What can I write?", type="tertiary"):
                display.sentence(f"Columns: {words.listing(map(named, self.roles.columns), 60)}.")
                display.sentence("Text goes in quotes: 'hard'. True is 1, and NA is a gap.")
                display.sentence(f"Signs: {SIGNS}.")
                display.sentence(f"Functions: {words.listing(USAGES, len(USAGES))}.")
        return self.typed if self.typed.strip() else ""


def _offered(options: Iterable[object], kept: Iterable[object]) -> dict[object, str]:
    """What the edited step holds is always on offer, so that opening its form changes nothing."""
    titles = titles_of(options)
    return titles | {each: words.label(each) for each in kept if each not in titles}
