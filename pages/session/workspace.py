"""The open project. Pages read it here, and change it here; each change is on disk before it is shown."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import streamlit as st

from pages.session import answers, place, visitors
from pages.session.cache import session
from pages.widgets.pickers import Form, Saved
from psycore.core.advice import Given
from psycore.core.choices import Json, plain
from psycore.core.errors import InputError
from psycore.present import words
from psycore.present.labels import ColumnLabel, Labels
from psycore.project import edits
from psycore.project.bench import Bench, usual_name
from psycore.project.edits import Edit
from psycore.project.items import Exhibit
from psycore.project.journal import Head, Journal
from psycore.project.parsed import KeptBench
from psycore.project.store import EXAMPLE
from psycore.project.value import Contents, Item, NamedAnalysis, Project, Slot, StoredFile, stored
from psycore.tables.health import Flaw, find_problems
from psycore.tables.offers import Offer, find_offers
from psycore.tables.prepare import read_steps
from psycore.tables.reading.sheet import ReadOptions
from psycore.tables.steps.base import Step

T = TypeVar("T")
# The Report page needs all analyses at once, and would refit each on every click if they did not fit in together.
CACHE_SIZES = {"tables": 4, "kept": 4, "joined": 8, "prepared": 24, "advice": 60, "fits": 80}
ELSEWHERE = "This project was changed in another tab or window. You now see those changes too."


def remember(kind: str, key: str, work: Callable[[], T], weight: float = 1) -> T:
    return session(kind, CACHE_SIZES[kind]).get(key, work, weight)


@dataclass
class Drawn:
    """What a run of a page has drawn so far."""

    uses_data: bool = True
    choices: Json = field(default_factory=dict)  # the user's view choices, on which the next chart may rest
    exhibits: list[tuple[Item, Exhibit]] = field(default_factory=list)  # each as the report would list it


class Workspace(KeptBench):
    """A change never raises: it says whether it was made, and if not, the page says why."""

    def __init__(self, journal: Journal) -> None:
        self.head, self.drawn = journal.head(), Drawn()
        super().__init__(journal, self.head, remember)
        self._witness(self.head, self.head)

    @cached_property
    def held(self) -> set[str]:
        return self.journal.held()

    @property
    def absent(self) -> list[StoredFile]:
        """The data files and joined tables of a project that came without them."""
        return [file for file in self.project.inputs() if file.sha256 not in self.held]

    def obstacle(self) -> str:
        """Why there is no table, if there is none."""
        if not self.project.files:
            return "This project has no data files. Upload some, or press Undo. Its steps and analyses are kept."
        if self.absent:
            return f"This project came without its data. Upload {words.listing(file.name for file in self.absent)}."
        try:
            _ = self.table
        except InputError as error:
            return f"{error} The Data page lists the files and the read options."
        self.keep_table()
        return ""

    def offers(self) -> list[Offer]:
        """The obvious cleaning that is left after the shared steps."""
        prepared = self.prepared()
        return session("offers", 8).get(prepared.key, lambda: find_offers(prepared.data, self.table.beside))

    def flaws(self) -> list[Flaw]:
        """What would still spoil an analysis after them."""
        prepared = self.prepared()
        return session("flaws", 8).get(prepared.key, lambda: list(find_problems(prepared.roles)))

    def change(self, description: str, edit: Edit, contents: Contents | None = None) -> bool:
        place.dismiss_messages()
        with place.telling():
            self._witness(*self.journal.change(description, edit, contents))
            return True
        return False

    def amend(self, edit: Edit, contents: Contents) -> bool:
        with place.telling():
            self.journal.amend(edit, contents)
            return True
        return False

    def undo(self) -> None:
        self._travel(self.journal.undo, f"Undone: {self.head.done[-1].change}")

    def redo(self) -> None:
        self._travel(self.journal.redo, f"Redone: {self.head.undone[-1].change}")

    def trial(self, project: Project, contents: Contents) -> Bench:
        """To try a change before it is made."""
        return Bench(project, lambda digest: contents.get(digest) or self.content(digest), remember)

    def detached(self) -> Bench:
        """For a download, which is made outside the page's run. It shares the caches."""
        memos = {kind: session(kind, size) for kind, size in CACHE_SIZES.items()}

        def quietly(kind: str, key: str, work: Callable[[], T], weight: float = 1) -> T:
            return memos[kind].get(key, work, weight, unseen=True)

        return Bench(self.project, self.content, quietly)

    def view(self, scope: str) -> Form:
        def keep(key: str, label: str, value: object) -> None:
            self.change(label, lambda now: now.but(view=edits.noted(now.view, key, value)))

        return Form(scope, Saved(self.journal.id, self.project.view, keep, self.drawn.choices))

    def relabel(self, column: str, change: Callable[[ColumnLabel], ColumnLabel]) -> None:
        """Of the label as it is by then, which a click a moment ago or another tab may have changed."""
        declared = self.table.labels.columns.get(column, ColumnLabel())

        def edit(now: Project) -> Project:
            known = now.labels.columns
            return now.but(labels=Labels(columns=known | {column: change(known.get(column, declared))}))

        self.change("Labels", edit)

    def set_read(self, options: ReadOptions) -> bool:
        return self.change_if("Read options", lambda now: now.but(read=options), lambda trial: trial.table)

    def add_steps(
        self,
        *steps: Step | Given,
        files: Mapping[str, bytes] | None = None,
        analysis: NamedAnalysis | None = None,
        before: str | None = None,
    ) -> bool:
        """To the shared steps, or to those of `analysis`. `files` are tables that they join."""
        slots = [Slot(step=step) for step in read_steps(steps)]
        joined, contents = stored((files or {}).items())

        def edit(now: Project) -> Project:
            now = now.but(joined=edits.merged(now.joined, joined))
            now = edits.yield_levels(now, analysis, slots)
            return edits.in_steps(now, analysis, lambda old: edits.inserted(old, slots, before))

        def check(trial: Bench) -> None:
            changed = trial.project.analysis(analysis.id) if analysis else None
            if trial.failed_step(changed) in slots:
                trial.prepared(changed).complete()

        return self.change_if("; ".join(slot.step.title for slot in slots), edit, check, contents)

    def change_if(
        self, description: str, edit: Edit, check: Callable[[Bench], object], contents: Contents | None = None
    ) -> bool:
        """`check` sees the project as it would be, and refuses it with an InputError."""
        try:
            check(self.trial(edit(self.project), contents or {}))
        except InputError as error:
            place.tell(f"{error} Nothing was changed.")
            return False
        return self.change(description, edit, contents)

    def current(self, model: str) -> NamedAnalysis:
        """The analysis that this model's page shows. The first one joins the project when it is first changed."""
        own = [each for each in self.project.analyses if each.model == model]
        chosen = next((each for each in own if each.id == place.recall(f"{model}.analysis")), None)
        return chosen or (own[0] if own else self.blank(model).but(id=model))

    def blank(self, model: str) -> NamedAnalysis:
        """A new analysis. It starts from what the project has been told about its people."""
        return answers.with_answer(self, NamedAnalysis(name=usual_name(model), model=model))

    def open_model(self, model: str, **given: object) -> None:
        """An analysis with these choices, which is new unless the project has one already."""
        wanted = NamedAnalysis(name=usual_name(model), model=model, given=plain(given))
        same = (each for each in self.project.analyses if (each.model, each.given) == (model, wanted.given))
        if found := next((each for each in same if not each.steps), None):
            self.show(found)
        else:
            self.start(wanted)

    def start(self, analysis: NamedAnalysis) -> None:
        if self.change(f"New analysis “{analysis.name}”", lambda now: edits.add_analysis(now, analysis)):
            self.show(analysis)

    def show(self, analysis: NamedAnalysis) -> None:
        place.keep(f"{analysis.model}.analysis", analysis.id)
        place.go(analysis.model)

    def _travel(self, move: Callable[[int], Head | None], message: str) -> None:
        place.dismiss_messages()
        with place.telling():
            if after := move(self.head.revision):
                self._witness(self.head, after)
                place.tell(message, "toast")

    def _witness(self, before: Head, after: Head) -> None:
        """This tab has seen `after`. If it had not seen `before`, another tab was at work."""
        seen = st.session_state.setdefault("revisions", {})
        if seen.get(self.journal.id, before.revision) != before.revision:
            place.tell(ELSEWHERE, "info")
        seen[self.journal.id] = after.revision


def opened(example: str, model: str | None = None) -> Workspace:
    """The user's project, if one is open. If not, an example: the open one where it suits the page, or the page's."""
    journal = place.journal()
    if journal and not place.own_project() and model:
        suits = any(each.model == model for each in journal.project().analyses)
        journal = journal if suits else None
    if not journal:
        place.enter(EXAMPLE + example)
    return Workspace(journal or visitors.store().journal(EXAMPLE + example))
