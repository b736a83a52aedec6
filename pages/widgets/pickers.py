"""Widgets that show a value and report a change. They hold nothing of their own, unless they are a draft's."""

import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

import streamlit as st

from pages.widgets import held
from pages.widgets.display import literal
from psycore.core.choices import Json
from psycore.core.errors import InputError
from psycore.present import words
from psycore.project.value import essentials

T = TypeVar("T")
# What a widget holds: one of its options, nothing, or a value that came back from a project's JSON and is none of them.
Picked: TypeAlias = Any
Keywords = dict[str, Any]  # of one of Streamlit's widgets, which checks them
UNAVAILABLE = "(not available)"


@dataclass(frozen=True)
class Field:
    """One value as one widget. Each method draws it, and gives the value that it shows."""

    key: str
    value: Picked
    keep: Callable[[Picked], object] | None = None  # is told of a change; a draft has none
    # A choice shows its value even where the options lack it. A view or a draft shows this default instead.
    fallback: tuple[object] | None = None
    clear: Callable[[], object] | None = None  # is told, in place of `keep`, that a number or a text was emptied
    showing: Callable[[object], object] | None = None  # is told what is shown

    def one(self, label: str, options: Iterable[object], help: str, none: str | None = None, **more: object) -> Picked:
        """`options` may map values to their titles. `none` titles an option of no choice."""
        titles = titles_of({None: none} if none else {}) | titles_of(options)
        shown = self._among(titles)
        if not titles:
            raise InputError(f"No column of these data can serve as “{label}”. {help} Load other data, or an example.")
        common = self._common(label, help, shown, titles, more)
        st.selectbox(options=list(titles), format_func=titles.__getitem__, placeholder=none, **common)
        return shown

    def several(self, label: str, options: Iterable[object], help: str, **more: object) -> tuple[Picked, ...]:
        titles, shown = titles_of(options), []
        for value in self.value or ():
            found = _matching(value, titles)
            if not found and (more.get("accept_new_options") or not self.fallback):
                found = [_hashable(value)]
                titles[found[0]] = words.label(value) if more.get("accept_new_options") else _unavailable(value)
            shown += found
        more.setdefault("placeholder", "None")
        common = self._common(label, help, shown, titles, more)
        st.multiselect(options=list(titles), format_func=lambda value: titles.get(value, value), **common)
        return tuple(shown)

    def segments(self, label: str, options: Iterable[object], help: str, **more: object) -> Picked:
        titles = titles_of(options)
        shown = self._among(titles)
        common = self._common(label, help, shown, titles, more)
        st.segmented_control(
            options=list(titles), format_func=lambda each: literal(titles[each]), required=True, **common
        )
        return shown

    def slider(self, label: str, options: Iterable[object], help: str, **more: object) -> Picked:
        titles = titles_of(options)
        shown = self._among(titles)
        common = self._common(label, help, shown, titles, more)
        st.select_slider(options=list(titles), format_func=lambda each: literal(titles[each]), **common)
        return shown

    def switch(self, label: str, help: str, **more: object) -> bool:
        st.toggle(**self._common(label, help, bool(self.value), {}, more))
        return bool(self.value)

    def number(self, label: str, help: str, **more: Any) -> Picked:
        numeric = isinstance(self.value, int | float)
        example = next((more[name] for name in ("min_value", "max_value", "step") if name in more), self.value)
        kind = int if type(example) is int else float
        inside = numeric and more.get("min_value", self.value) <= self.value <= more.get("max_value", self.value)
        if numeric and not inside and self.fallback and self.fallback[0] != self.value:
            return replace(self, value=self.fallback[0]).number(label, help, **more)
        if numeric and not inside:
            more |= {"min_value": None, "max_value": None}
        shown = kind(self.value) if numeric else None
        looks = {"format": None, "step": 1} if kind is int else {"format": "%g", "step": 0.01}
        st.number_input(value=None, **self._typed(label, help, shown, looks | more))
        return shown

    def text(self, label: str, help: str, **more: object) -> str:
        st.text_input(**self._typed(label, help, str(self.value or ""), more))
        return str(self.value or "")

    def area(self, label: str, help: str, **more: object) -> str:
        st.text_area(**self._typed(label, help, str(self.value or ""), more))
        return str(self.value or "")

    def colour(self, label: str, **more: object) -> str:
        st.color_picker(**self._common(label, "", self.value, {}, more))
        return str(self.value)

    def _among(self, titles: dict[Picked, str]) -> Picked:
        """The option to show. It is added to `titles` if it is a choice that they lack."""
        if found := _matching(self.value, titles):
            return found[0]
        if self.fallback:
            return next(iter(_matching(self.fallback[0], titles) or titles), None)
        if self.value is not None:
            titles[_hashable(self.value)] = _unavailable(self.value)
        return _hashable(self.value)

    def _typed(self, label: str, help: str, shown: object, more: Keywords) -> Keywords:
        if not ((keep := self.keep) and (clear := self.clear)):
            return self._common(label, help, shown, {}, more)
        clearing = replace(self, keep=lambda new: clear() if new in (None, "") else keep(new))
        return clearing._common(label, help, shown, {}, more)

    def _common(self, label: str, help: str, shown: object, titles: held.Titles, more: Keywords) -> Keywords:
        if self.showing:
            self.showing(shown)
        state = held.holding(self.key, shown, titles, self.keep) if self.keep else held.showing(self.key, shown)
        return {"label": literal(label), "help": literal(help) or None} | state | more


class Saved(NamedTuple):
    """Where a form's values are kept in the project."""

    owner: str  # keeps apart the widgets of different projects and analyses
    values: Json
    keep: Callable[[str, str, object], None]  # is given the key, the label and the new value
    shown: Json  # collects those of the values that are drawn, as they are shown


@dataclass(frozen=True)
class Form:
    """Widgets with defaults. Their values are view choices if the form is `saved`, and otherwise a draft."""

    scope: str
    saved: Saved | None = None

    def given(self, *choices: object) -> "Form":
        """For widgets whose defaults follow from `choices`."""
        return replace(self, scope=f"{self.scope}.{zlib.crc32(repr(essentials(choices)).encode()):x}")

    def key(self, label: str) -> str:
        return f"{self.saved.owner}.{self.scope}.{label}" if self.saved else f"{self.scope}.{label}"

    def get(self, label: str, default: object = None) -> Picked:
        return (self.saved.values if self.saved else st.session_state).get(f"{self.scope}.{label}", default)

    def set(self, label: str, value: object) -> None:
        if self.saved:
            self.saved.keep(f"{self.scope}.{label}", label, value)
        else:
            st.session_state[self.key(label)] = value

    def field(self, label: str, default: object) -> Field:
        field, name = Field(self.key(label), self.get(label, default), fallback=(default,)), f"{self.scope}.{label}"
        if not self.saved:
            return field
        showing = partial(self.saved.shown.__setitem__, name) if name in self.saved.values else None
        return replace(field, keep=partial(self.set, label), showing=showing)

    def one(
        self, label: str, options: Iterable[object], default: object, help: str, none: str | None = None, **more: object
    ) -> Picked:
        return self.field(label, default).one(label, options, help, none, **more)

    def several(
        self, label: str, options: Iterable[object], default: Iterable[object], help: str, **more: object
    ) -> tuple[Picked, ...]:
        return self.field(label, list(default)).several(label, options, help, **more)

    def segments(self, label: str, options: Iterable[T], default: T, help: str, **more: object) -> T:
        return self.field(label, default).segments(label, options, help, **more)

    def slider(self, label: str, options: Iterable[T], default: T, help: str, **more: object) -> T:
        return self.field(label, default).slider(label, options, help, **more)

    def switch(self, label: str, default: bool, help: str, **more: object) -> bool:
        return self.field(label, default).switch(label, help, **more)

    def number(self, label: str, default: float | None, help: str, **more: object) -> Picked:
        field = self.field(label, default)
        if field.value is None and default is not None:  # emptied, where a number is needed
            field = replace(field, value=default)
        if isinstance(default, float) and not more.keys() & {"min_value", "max_value", "step"}:
            more["step"] = 0.01
        return field.number(label, help, **more)

    def text(self, label: str, default: str, help: str, **more: object) -> str:
        return self.field(label, default).text(label, help, **more)

    def area(self, label: str, default: str, help: str, **more: object) -> str:
        return self.field(label, default).area(label, help, **more)


def titles_of(options: Iterable[object]) -> dict[Picked, str]:
    return dict(options) if isinstance(options, Mapping) else {value: words.label(value) for value in options}


def _matching(value: object, titles: Mapping[object, str]) -> list[object]:
    """The option that is `value`, which may have been through JSON, or be a level in another spelling."""
    wanted = _hashable(value)
    same = [option for option in titles if option == wanted and isinstance(option, bool) == isinstance(wanted, bool)]
    if same or value is None:
        return same[:1]
    return [option for option in titles if option is not None and words.label(option) == words.label(wanted)][:1]


def _hashable(value: object) -> object:
    if isinstance(value, Mapping):
        return tuple(map(_hashable, value.items()))
    return tuple(map(_hashable, value)) if isinstance(value, list | tuple) else value


def _unavailable(value: object) -> str:
    spelled = words.listing(value) if isinstance(value, list | tuple) else words.label(value)
    return f"{spelled} {UNAVAILABLE}"
