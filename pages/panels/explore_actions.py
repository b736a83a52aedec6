"""What the Explore page's charts do: a click follows a participant, and a drag proposes a trim."""

from dataclasses import dataclass

import streamlit as st
from streamlit.typing import PlotlyState

from pages.session import place
from pages.session.workspace import Workspace
from pages.widgets import display
from pages.widgets.pickers import Form
from psycore.core.errors import InputError
from psycore.explore import Explorer, Picture, actions
from psycore.explore.numbers.distribution import Distribution
from psycore.present import words
from psycore.tables.steps import AnyStep, Trim

GESTURES = "explore.gestures"  # counted, since only a chart with a new key forgets its selection
DRAGGED = "explore.dragged"


@dataclass
class Actions:
    space: Workspace
    form: Form
    explorer: Explorer
    picture: Picture

    def listening(self) -> dict[str, object]:
        """The options that make a chart report clicks, or drags."""
        edition = st.session_state.setdefault(GESTURES, 0)
        key = f"explore.chart.{edition}"

        def select() -> None:
            # A browser that lags reports its last gesture again, and the chart of a page that was left.
            if edition == st.session_state[GESTURES] and (event := st.session_state.get(key)):
                st.session_state[GESTURES] += 1
                self._selected(event)

        return {"key": key, "selection_mode": "box" if self.pooled else "points", "on_select": select}

    @property
    def pooled(self) -> bool:
        return isinstance(self.picture.numbers, Distribution)

    def offer(self, answered: bool) -> None:
        """The way to a model, and a word on what the chart does."""
        try:
            model, given = actions.model_for(self.picture.view, self.explorer, answered)
        except InputError as error:
            st.button("Model this", "once.model", display.literal(error), disabled=True)
        else:
            help = "Opens a model's page with this chart's columns."
            st.button("Model this", "once.model", help, self.space.open_model, (model,), given, type="primary")
        if self.pooled:
            st.caption("Drag over what to keep.", width="content")
        elif self.picture.marks_people and not self.picture.view.follow:
            st.caption("Click a participant.", width="content")

    def show(self) -> None:
        """What waits for the user's decision."""
        view = self.picture.view
        for problem in self.explorer.problems(view)[:1]:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                display.cautions([problem.text])
                mend = display.literal(problem.remedy)
                st.button(mend, f"once.mend.{problem.code}", on_click=self._add, args=(problem.step,))
        if view.follow:
            with st.container(horizontal=True, vertical_alignment="center"):
                self._follow(view.follow)
        dragged = st.session_state.get(DRAGGED)
        if self.pooled and dragged and dragged[0] == view.outcome:
            self._trim(*dragged[1:])

    def _add(self, step: AnyStep) -> None:
        self.space.add_steps(step)

    def _selected(self, event: PlotlyState) -> None:
        selection = event.selection
        if selection.box and isinstance(self.picture.numbers, Distribution):
            st.session_state[DRAGGED] = self.picture.view.outcome, *self.picture.numbers.rounded(*selection.box[0]["x"])
        elif marks := [point["customdata"] for point in selection.points if "customdata" in point]:
            self.form.set("Follow", self.picture.people[int(marks[0])])

    def _follow(self, name: str) -> None:
        view = self.picture.view
        who = f"{self.space.labels.column(str(view.participant))} {name}"
        draft = Form("explore").given(name)

        def exclude() -> None:
            step = actions.exclusion(view, self.explorer.participants(view)[name], draft.get("Reason", "").strip())
            if self.space.add_steps(step):
                place.tell(f"{who} is excluded from every analysis. The step is on the Data page.", "toast")

        excluded = self.explorer.is_excluded(view, name)
        st.markdown(f"Following **{display.literal(who)}**{', who is excluded' if excluded else ''}", width="content")
        if not excluded:
            draft.text("Reason", "", "", placeholder="Reason for excluding", label_visibility="collapsed")
            st.button("Exclude", "once.exclude", on_click=exclude, icon=":material/person_remove:")
        st.button("Stop following", on_click=self.form.set, args=("Follow", None), type="tertiary")

    def _trim(self, lower: float | None, upper: float | None) -> None:
        outcome, draft = self.picture.view.outcome, Form("explore").given(lower, upper)

        def add() -> None:
            bounds = {"lower": draft.get("Keep from"), "upper": draft.get("Up to")}
            if self.space.add_steps(Trim(column=outcome, **bounds)):
                del st.session_state[DRAGGED]
                place.tell("The trim applies to every analysis. The step is on the Data page.", "toast")

        with st.container(horizontal=True, vertical_alignment="bottom", border=True):
            lower = draft.field("Keep from", lower).number("Keep from", "Empty: no lower limit.", width=160)
            upper = draft.field("Up to", upper).number("Up to", "Empty: no upper limit.", width=160)
            removed, total = self.explorer.outside(outcome, lower, upper)
            loss = f"This removes {removed:,} of {words.count(total, 'row')} ({words.percent(removed / total)})."
            st.markdown(display.literal(loss), width="stretch")
            st.button("Add trimming step", "once.trim", on_click=add, disabled=lower is None and upper is None)
            st.button("Cancel", on_click=st.session_state.pop, args=(DRAGGED, None), type="tertiary")
