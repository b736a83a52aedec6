"""Widgets that keep their values across pages, and start afresh when what they depend on changes."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st

from pages.widgets.display import literal
from psycore.core.errors import InputError
from psycore.present import words


@dataclass(frozen=True)
class Form:
    scope: str

    def given(self, *choices: object) -> "Form":
        """For widgets whose defaults follow from `choices`."""
        return Form(f"{self.scope}.{zlib.crc32(repr(choices).encode()):x}")

    def key(self, label: str) -> str:
        return f"{self.scope}.{label}"

    def one(self, label: str, options: Iterable[Any], default: Any, help: str, none: str | None = None) -> Any:
        """`options` may map values to their titles. `none` titles an option of no choice."""
        titles = {**({None: none} if none else {}), **_titled(options)}
        if not titles:
            raise InputError(f"No column of these data can serve as “{label}”. {help} Load other data, or an example.")
        index = list(titles).index(default) if default in titles else 0
        return st.selectbox(
            literal(label),
            list(titles),
            index,
            format_func=titles.__getitem__,
            placeholder=none,
            **self._common(label, help),
        )

    def several(
        self, label: str, options: Iterable[Any], default: Iterable[Any], help: str, **more: Any
    ) -> tuple[Any, ...]:
        titles = _titled(options)
        default = [value for value in default if value in titles]
        shown = st.multiselect(
            literal(label),
            list(titles),
            default,
            lambda value: titles.get(value, value),
            placeholder="None",
            **self._common(label, help),
            **more,
        )
        return tuple(shown)

    def segments(self, label: str, options: Iterable[Any], default: Any, help: str) -> Any:
        titles = _titled(options)
        return st.segmented_control(
            label,
            list(titles),
            default=default,
            required=True,
            format_func=titles.__getitem__,
            **self._common(label, help),
        )

    def switch(self, label: str, default: bool, help: str) -> bool:
        return st.toggle(label, default, **self._common(label, help))

    def number(self, label: str, default: Any, help: str, **more: Any) -> Any:
        whole = isinstance(more.get("min_value", default), int)
        return st.number_input(
            literal(label), value=default, format=None if whole else "%g", **self._common(label, help), **more
        )

    def text(self, label: str, default: str, help: str, **more: Any) -> str:
        return st.text_input(label, default, **self._common(label, help), **more) or ""

    def _common(self, label: str, help: str) -> dict[str, Any]:
        return {"key": self.key(label), "help": literal(help), "persist_state": "session"}


def _titled(options: Iterable[Any]) -> dict[Any, str]:
    return dict(options) if isinstance(options, Mapping) else {value: words.label(value) for value in options}
