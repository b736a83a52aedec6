"""A list of steps, shared or an analysis's own, where each can be edited, moved, switched off or removed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from pages.session.workspace import Workspace
from pages.widgets import display
from pages.widgets.pickers import Field, Form
from pages.widgets.step_forms import step_form
from psycore.project import edits
from psycore.project.value import NamedAnalysis, Project, Slot, Slots, stored
from psycore.tables.expressions.parser import named
from psycore.tables.steps.account import Entry


@dataclass(frozen=True)
class StepList:
    space: Workspace
    analysis: NamedAnalysis | None = None  # None for the shared steps

    @property
    def slots(self) -> Slots:
        return (self.analysis or self.space.project).steps

    def show(self) -> None:
        applied = self.space.project.slots(self.analysis)
        entries = dict(zip((slot.id for slot in applied), self.space.prepared(self.analysis).entries, strict=False))
        task, target = st.session_state.get(self._key("task"), ("", ""))
        for slot in self.slots:
            if (task, target) == ("insert", slot.id):
                self._form(before=slot)
            self._row(slot, entries.get(slot.id), applied.index(slot) + 1 if slot.on else None)
            if (task, target) == ("edit", slot.id):
                self._form(before=slot, editing=True)
        if target not in {slot.id for slot in self.slots}:
            self._form(before=None)

    def _row(self, slot: Slot, entry: Entry | None, number: int | None) -> None:
        title = slot.step.describe(self.space.labels)
        why_none = "Not applied." if slot.on else "Switched off."
        effect = entry.effect if entry else why_none
        with st.container(key=f"row.{slot.id}", horizontal=True, vertical_alignment="center", border=True, wrap=False):
            switch = Field(self._key(f"on.{slot.id}"), slot.on, partial(_switch, self.space, slot))
            switch.switch(f"Apply: {title}", "", label_visibility="collapsed")
            text = display.literal(f"{number}. {title}." if number else f"{title}.")
            st.markdown(f"{text} **{display.literal(effect)}**" if effect else text, width="stretch")
            for label, icon, action, disabled in self._actions(slot):
                display.icon_button(label, icon, slot.id, action, disabled)
        for index, notice in enumerate(entry.notices if entry else ()):
            with st.container(horizontal=True, vertical_alignment="center"):
                display.cautions([notice.text])
                if notice.order:
                    key = self._key(f"move.{slot.id}.{index}")
                    st.button("Move the step", key, on_click=self._reorder, args=(notice.order,))

    def _actions(self, slot: Slot) -> Iterable[tuple[str, str, Callable[[], object], bool]]:
        def change(verb: str, edit: Callable[[Slots], Slots]) -> Callable[[], object]:
            whole = partial(edits.in_steps, analysis=self.analysis, edit=edit)
            return partial(self.space.change, f"{verb} “{slot.step.title}”", whole)

        yield "Edit", "edit", partial(self._begin, "edit", slot.id), False
        yield "Insert a step above", "add", partial(self._begin, "insert", slot.id), False
        yield "Move up", "arrow_upward", change("Move", partial(edits.moved, id=slot.id, by=-1)), slot == self.slots[0]
        last = slot == self.slots[-1]
        yield "Move down", "arrow_downward", change("Move", partial(edits.moved, id=slot.id, by=1)), last
        if self.analysis:
            share = partial(edits.share_step, slot=slot)
            yield (
                "Apply to all analyses",
                "share",
                partial(self.space.change, f"Share “{slot.step.title}”", share),
                False,
            )
        yield "Remove", "close", change("Remove", partial(edits.without, id=slot.id)), False

    def _form(self, before: Slot | None, editing: bool = False) -> None:
        """It sees the table as it is at its place in the list."""
        space, own = self.space, self.slots[: self.slots.index(before)] if before else self.slots
        earlier = [*(space.project.steps if self.analysis else ()), *own]
        prepared = space.prepared(steps=tuple(slot.step for slot in earlier if slot.on))
        form = Form(self._key(f"form.{st.session_state.get(self._key('forms'), 0)}"))
        at_hand = dict(space.files(file for file in space.project.joined if file.name in space.project.joined_names()))
        with st.container(border=True):
            draft = None
            with display.explained():
                draft = step_form(form, prepared.roles, before.step if before and editing else None, at_hand)
            with st.container(horizontal=True):
                pressed = st.button("Save step" if editing else "Add step", type="primary", disabled=draft is None)
                if before:
                    st.button("Cancel", self._key("cancel"), on_click=self._begin, args=("", ""))
        if not (pressed and draft):
            return
        if before and editing:
            joined, contents = stored(draft.files.items())

            def edit(now: Project) -> Project:
                now = edits.yield_levels(now, self.analysis, [before.but(step=draft.step)])
                return edits.update_step(now.but(joined=edits.merged(now.joined, joined)), before.id, step=draft.step)

            made = space.change(f"Edit “{before.step.title}”", edit, contents)
        else:
            above = before.id if before else None
            made = space.add_steps(draft.step, files=draft.files, analysis=self.analysis, before=above)
        if made:
            self._begin("", "")
        st.rerun()

    def _begin(self, task: str, id: str) -> None:
        st.session_state[self._key("task")] = task, id
        st.session_state[self._key("forms")] = st.session_state.get(self._key("forms"), 0) + 1

    def _reorder(self, order: tuple[int, ...]) -> None:
        applied = self.space.project.slots(self.analysis)
        ids = [applied[place].id for place in order]
        self.space.change("Move a step", lambda now: edits.reordered(now, self.analysis, ids))

    def _key(self, name: str) -> str:
        return f"steps.{self.space.journal.id}.{self.analysis.id if self.analysis else ''}.{name}"


def show_failure(space: Workspace, analysis: NamedAnalysis | None = None) -> bool:
    """A step that cannot apply, with the ways out. Says whether there is one."""
    prepared, slot = space.prepared(analysis), space.failed_step(analysis)
    if not slot:
        return False
    st.error(display.literal(f"{slot.step.title}. {prepared.failure}"), icon=":material/error:")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.button("Switch this step off", "once.off", on_click=_switch, args=(space, slot, False))
        own = analysis if analysis and slot in analysis.steps else None
        match_columns(space, slot.step.reads(), list(prepared.data.columns), own, slot.id)
    return True


def match_columns(
    space: Workspace, wanted: Iterable[str], present: list[str], analysis: NamedAnalysis | None, before: str | None
) -> None:
    """Newer files may call a column otherwise. Saying which one it is adds a step that gives it the old name."""

    def match(old: str, new: str | None) -> None:
        if new:
            step = {"op": "compute", "into": old, "expression": named(new)}
            space.add_steps(step, analysis=analysis, before=before)

    for name in wanted:
        if name not in present:
            field = Field(f"match.{name}", None, partial(match, name))
            field.one(f"Which column is {name} now?", present, "If it has another name in these files.", none="Choose")


def _switch(space: Workspace, slot: Slot, on: bool) -> None:
    description = f"Switch {'on' if on else 'off'} “{slot.step.title}”"
    space.change(description, partial(edits.update_step, id=slot.id, on=on))
