"""Widgets that show a value and report a change. They hold nothing of their own, unless they are a draft's."""

import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from pages.widgets.display import literal
from psycore.core.errors import InputError
from psycore.present import words
from psycore.project.value import essentials

UNAVAILABLE = "(not available)"


@dataclass(frozen=True)
class Field:
    """One value as one widget. Each method draws it, and gives the value that it shows."""

    key: str
    value: Any
    keep: Callable[[Any], object] | None = None  # is told of a change; a draft has none
    # A choice shows its value even where the options lack it. A view or a draft shows this default instead.
    fallback: tuple[Any] | None = None
    clear: Callable[[], object] | None = None  # is told, in place of `keep`, that a number or a text was emptied
    showing: Callable[[Any], object] | None = None  # is told what is shown

    def one(self, label: str, options: Iterable[Any], help: str, none: str | None = None, **more: Any) -> Any:
        """`options` may map values to their titles. `none` titles an option of no choice."""
        titles = {**({None: none} if none else {}), **_titled(options)}
        shown = self._among(titles)
        if not titles:
            raise InputError(f"No column of these data can serve as “{label}”. {help} Load other data, or an example.")
        common = self._common(label, help, shown)
        st.selectbox(options=list(titles), format_func=titles.__getitem__, placeholder=none, **common, **more)
        return shown

    def several(self, label: str, options: Iterable[Any], help: str, **more: Any) -> tuple[Any, ...]:
        titles, shown = _titled(options), []
        for value in self.value or ():
            found = _matching(value, titles)
            if not found and (more.get("accept_new_options") or not self.fallback):
                found = [_hashable(value)]
                titles[found[0]] = words.label(value) if more.get("accept_new_options") else _unavailable(value)
            shown += found
        more.setdefault("placeholder", "None")
        common = self._common(label, help, shown) | more
        st.multiselect(options=list(titles), format_func=lambda value: titles.get(value, value), **common)
        return tuple(shown)

    def segments(self, label: str, options: Iterable[Any], help: str, **more: Any) -> Any:
        titles = _titled(options)
        shown = self._among(titles)
        common = self._common(label, help, shown) | more
        st.segmented_control(
            options=list(titles), format_func=lambda each: literal(titles[each]), required=True, **common
        )
        return shown

    def slider(self, label: str, options: Iterable[Any], help: str, **more: Any) -> Any:
        titles = _titled(options)
        shown = self._among(titles)
        common = self._common(label, help, shown) | more
        st.select_slider(options=list(titles), format_func=lambda each: literal(titles[each]), **common)
        return shown

    def switch(self, label: str, help: str, **more: Any) -> bool:
        st.toggle(**self._common(label, help, bool(self.value)), **more)
        return bool(self.value)

    def number(self, label: str, help: str, **more: Any) -> Any:
        numeric = isinstance(self.value, int | float)
        kind = type(next((more[name] for name in ("min_value", "max_value", "step") if name in more), self.value))
        kind = int if kind is int else float
        inside = numeric and more.get("min_value", self.value) <= self.value <= more.get("max_value", self.value)
        if numeric and not inside and self.fallback and self.fallback[0] != self.value:
            return replace(self, value=self.fallback[0]).number(label, help, **more)
        if numeric and not inside:
            more |= {"min_value": None, "max_value": None}
        shown = kind(self.value) if numeric else None
        looks = {"format": None, "step": 1} if kind is int else {"format": "%g", "step": 0.01}
        st.number_input(value=None, **self._typed(label, help, shown) | looks | more)
        return shown

    def text(self, label: str, help: str, **more: Any) -> str:
        st.text_input(**self._typed(label, help, str(self.value or "")), **more)
        return str(self.value or "")

    def area(self, label: str, help: str, **more: Any) -> str:
        st.text_area(**self._typed(label, help, str(self.value or "")), **more)
        return str(self.value or "")

    def _among(self, titles: dict[Any, str]) -> Any:
        """The option to show. It is added to `titles` if it is a choice that they lack."""
        if found := _matching(self.value, titles):
            return found[0]
        if self.fallback:
            return next(iter(_matching(self.fallback[0], titles) or titles), None)
        if self.value is not None:
            titles[_hashable(self.value)] = _unavailable(self.value)
        return _hashable(self.value)

    def _typed(self, label: str, help: str, shown: object) -> dict[str, Any]:
        if not ((keep := self.keep) and (clear := self.clear)):
            return self._common(label, help, shown)
        return replace(self, keep=lambda new: clear() if new in (None, "") else keep(new))._common(label, help, shown)

    def _common(self, label: str, help: str, shown: object) -> dict[str, Any]:
        if self.showing:
            self.showing(shown)
        # Only where it differs, since writing it would wipe out what the user is typing.
        if self.key not in st.session_state or st.session_state[self.key] != shown:
            st.session_state[self.key] = shown
        common = {"label": literal(label), "key": self.key, "help": literal(help) or None}
        if keep := self.keep:
            return common | {"on_change": lambda: keep(st.session_state[self.key])}
        return common | {"persist_state": "session"}


class Saved(NamedTuple):
    """Where a form's values are kept in the project."""

    owner: str  # keeps apart the widgets of different projects and analyses
    values: Mapping[str, Any]
    keep: Callable[[str, str, object], None]  # is given the key, the label and the new value
    shown: dict[str, Any]  # collects those of the values that are drawn, as they are shown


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

    def get(self, label: str, default: Any = None) -> Any:
        return (self.saved.values if self.saved else st.session_state).get(f"{self.scope}.{label}", default)

    def set(self, label: str, value: object) -> None:
        if self.saved:
            self.saved.keep(f"{self.scope}.{label}", label, value)
        else:
            st.session_state[self.key(label)] = value

    def field(self, label: str, default: Any) -> Field:
        field, name = Field(self.key(label), self.get(label, default), fallback=(default,)), f"{self.scope}.{label}"
        if not self.saved:
            return field
        showing = partial(self.saved.shown.__setitem__, name) if name in self.saved.values else None
        return replace(field, keep=partial(self.set, label), showing=showing)

    def one(
        self, label: str, options: Iterable[Any], default: Any, help: str, none: str | None = None, **more: Any
    ) -> Any:
        return self.field(label, default).one(label, options, help, none, **more)

    def several(
        self, label: str, options: Iterable[Any], default: Iterable[Any], help: str, **more: Any
    ) -> tuple[Any, ...]:
        return self.field(label, list(default)).several(label, options, help, **more)

    def segments(self, label: str, options: Iterable[Any], default: Any, help: str, **more: Any) -> Any:
        return self.field(label, default).segments(label, options, help, **more)

    def slider(self, label: str, options: Iterable[Any], default: Any, help: str, **more: Any) -> Any:
        return self.field(label, default).slider(label, options, help, **more)

    def switch(self, label: str, default: bool, help: str, **more: Any) -> bool:
        return self.field(label, default).switch(label, help, **more)

    def number(self, label: str, default: Any, help: str, **more: Any) -> Any:
        field = self.field(label, default)
        if field.value is None and default is not None:  # emptied, where a number is needed
            field = replace(field, value=default)
        if isinstance(default, float) and not more.keys() & {"min_value", "max_value", "step"}:
            more["step"] = 0.01
        return field.number(label, help, **more)

    def text(self, label: str, default: str, help: str, **more: Any) -> str:
        return self.field(label, default).text(label, help, **more)

    def area(self, label: str, default: str, help: str, **more: Any) -> str:
        return self.field(label, default).area(label, help, **more)


def _titled(options: Iterable[Any]) -> dict[Any, str]:
    return dict(options) if isinstance(options, Mapping) else {value: words.label(value) for value in options}


def _matching(value: object, titles: Mapping[Any, str]) -> list[Any]:
    """The option that is `value`, which may have been through JSON, or be a level in another spelling."""
    wanted = _hashable(value)
    same = [option for option in titles if option == wanted and isinstance(option, bool) == isinstance(wanted, bool)]
    if same or value is None:
        return same[:1]
    return [option for option in titles if option is not None and words.label(option) == words.label(wanted)][:1]


def _hashable(value: Any) -> Any:
    if isinstance(value, Mapping):
        return tuple(map(_hashable, value.items()))
    return tuple(map(_hashable, value)) if isinstance(value, list | tuple) else value


def _unavailable(value: object) -> str:
    spelled = words.listing(value) if isinstance(value, list | tuple) else words.label(value)
    return f"{spelled} {UNAVAILABLE}"
