"""The earlier frame, for the pages that have no Panel yet."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pages.widgets import bar, display, frame, page
from pages.widgets.page import Result as Result
from psycore.core.advice import Advice
from psycore.core.choices import plain, validated
from psycore.core.errors import InputError
from psycore.models.registry import MODELS


class Page:
    def __init__(self, model: str, title: str, example: str) -> None:
        self.workspace: Any = bar.show(title, example, model)
        self.workspace.epoch = self.workspace.journal.id
        self.page = page.Page(self.workspace, self.workspace.current(model), Advice(choices={}, roles={}))
        self.start, self.showing_example = None, bool(self.workspace.project.example)
        with suppress(InputError):
            self.start = validated(self.page.given, MODELS[model].spec, "")
        self.form, self.roles, self.once = self.page.view.given(self.start), self.page.roles, self.page.once

    def restart(self, spec: Any) -> None:
        self.page.choose(**plain(spec))

    def fit(self, spec: Any) -> Any:
        result: Any = self.page.fit(spec)

        def show_answer() -> None:
            display.answer(result.report.answer)
            frame._cards(result.report.headlines if result.fit.converged else ())
            display.cautions(result.fit.cautions)

        result.page, result.show_answer = self.page, show_answer
        return result


def offered(names: Iterable[str], *chosen: str | None) -> list[str]:
    return list(dict.fromkeys([*names, *(name for name in chosen if name is not None)]))
