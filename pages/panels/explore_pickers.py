"""The choices of the Explore page. Each starts from what the explorer suggests, given those before it."""

from collections.abc import Iterable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.widgets import display
from pages.widgets.paging import pick_page
from pages.widgets.pickers import Form
from psycore.core.choices import Json
from psycore.explore import Explorer
from psycore.explore.numbers.means import MOST_CONDITIONS
from psycore.explore.recipes import QUESTIONS, RECIPES
from psycore.explore.rows import MOST_COLOURS, MOST_PANELS
from psycore.present import words
from psycore.present.labels import Labels

COLUMNS = {
    "condition": ("Condition", "The factor whose levels are compared."),
    "along": ("Along", "The number on the horizontal axis."),
    "across": ("Against", "On the horizontal axis of each panel."),
    "trial": ("Trial or block number", "The column that counts trials, blocks or days."),
    "previous": ("On the trial before", "A stimulus, a response, or the outcome itself."),
    "accuracy": ("Accuracy", "The column that says whether a response was correct."),
    "against": ("Against", "The second measure."),
    "out_of": ("Out of", "For rows of counts, such as 14 of 20: the column with the number of trials."),
    "colour": ("Colour", "A colour for each level."),
    "panels": ("Panels", "A panel for each level."),
}
NO_COLUMN = {"across": "The order of trials", "trial": "The order of rows"}
SWITCHES = {
    "log": ("Logarithmic axis", "The horizontal one."),
    "identity": ("Identity line", "Where both axes have the same value."),
}
ORDERS = {"name": "By name", "mean": "Lowest mean first", "sd": "Largest SD first", "trials": "Fewest trials first"}


class Pickers:
    row: DeltaGenerator  # of the views, which has room for their own choices and for a button

    def __init__(self, explorer: Explorer, form: Form, labels: Labels) -> None:
        self.explorer, self.roles, self.form, self.labels = explorer, explorer.roles, form, labels
        self.given: Json = {}
        self.answered = False  # whether the user has said if one label is one person

    def show(self) -> Json:
        """Draws them all, and gives the arguments of `Explorer.show`."""
        columns, people = st.sidebar.container(), st.sidebar.container()
        usual = self.explorer.suggest().outcome
        with columns:
            self.given["outcome"] = self.form.one(
                "Outcome", self._titled(self.explorer.outcomes), usual, "What was measured."
            )
        with people:
            self._people()
        self._question()
        self._kind()
        for field in RECIPES[self.given["kind"]].choices:
            with self.row if field == "order" else columns:
                self.given[field] = self._choice(field)
        with self.row:
            self._page()
        return self.given

    def _people(self) -> None:
        usual = self.explorer.survey(**self.given).people.participant
        names = [*filter(None, [usual]), *self.roles.groups("participant", [self.given["outcome"]])]
        help = "Means and intervals are taken over participants."
        self.given["participant"] = self.form.one("Participant", self._titled(names), usual, help, none="None")
        if not self.given["participant"]:
            return
        found, form = self.explorer.survey(**self.given).people, self.form.given(self.given["participant"])
        self.answered = form.get("Numbered afresh in each") is not None
        if found.numbered_within or self.answered:
            options = self._titled([*found.numbered_within, *self.roles.conditions([self.given["participant"]])])
            help = "Where participant 1 of one experiment is not participant 1 of another."
            self.given["numbered_within"] = form.several(
                "Numbered afresh in each", options, found.numbered_within, help
            )
        view = self.explorer.suggest(**self.given)
        help = "Or click a participant in a chart. They stay marked in every view."
        self.given["follow"] = self.form.one(
            "Follow", list(self.explorer.participants(view)), None, help, none="Nobody"
        )

    def _question(self) -> None:
        """The chart is drawn while it is open, with the likelier answer."""
        if self.answered or not self.given["participant"]:
            return
        who = {field: self.given[field] for field in ("outcome", "participant")}
        form = self.form.given(self.given["participant"])
        for question in self.explorer.survey(**who).people.questions[:1]:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.info(display.literal(f"{question.text} For now they are two."), width="stretch")
                for answer in question.answers:
                    chosen = ("Numbered afresh in each", answer.given["numbered_within"])
                    st.button(display.literal(answer.text), on_click=form.set, args=chosen)

    def _kind(self) -> None:
        first = self.explorer.suggest(**self.given).kind
        hidden = {"label_visibility": "collapsed"}
        question = self.form.segments("Question", QUESTIONS, RECIPES[first].question, "", **hidden)
        kinds = {kind: recipe.title for kind, recipe in RECIPES.items() if recipe.question == question}
        usual = first if first in kinds else self.explorer.first_answer(question, **self.given)
        self.row = st.container(horizontal=True, vertical_alignment="center")
        with self.row:
            self.given["kind"] = usual
            if len(kinds) > 1:
                self.given["kind"] = self.form.given(question).segments("View", kinds, usual, "", **hidden)

    def _choice(self, field: str) -> object:
        view = self.explorer.suggest(**self.given)
        usual = getattr(view, field)
        # What suits one question seldom suits another: a colour for each condition, say, where they are the axis.
        form = self.form.given(RECIPES[view.kind].question, RECIPES[view.kind].choices[0])
        if field == "out_of":
            form = self.form.given(view.outcome)
        if field in COLUMNS:
            label, help = COLUMNS[field]
            optional = field not in RECIPES[view.kind].needs or usual is None
            options = self._titled([*filter(None, [usual]), *self._candidates(field)])
            return form.one(label, options, usual, help, none=NO_COLUMN.get(field, "None") if optional else None)
        if field in SWITCHES:
            label, help = SWITCHES[field]
            return form.given(view.outcome, view.along, view.against).switch(label, usual, help)
        if field == "statistic" and self.explorer.is_proportion(view):
            return usual
        if field == "statistic":
            return self.form.segments("Of each participant", {"mean": "Mean", "median": "Median"}, usual, "")
        if field == "window":
            return form.number("Window", None, "In trials. Empty: a tenth of the session.", min_value=1)
        if field == "order":
            orders = ORDERS if view.kind == "each" else {name: ORDERS[name] for name in ("name", "trials")}
            return form.one("Sort", orders, usual, "", label_visibility="collapsed", width=200)
        return self._pair(form.given(view.condition), view.condition)

    def _pair(self, form: Form, condition: str | None) -> tuple[str, ...]:
        levels = self.explorer.levels(condition, self.labels) if condition else []
        if not condition or len(levels) < 2:
            return ()
        names = {words.label(level): self.labels.level(condition, level) for level in levels}
        first = form.one("First level", names, next(iter(names)), "It is subtracted, or is on the horizontal axis.")
        others = {level: name for level, name in names.items() if level != first}
        return first, form.one("Second level", others, next(iter(others)), "It is compared with the first.")

    def _page(self) -> None:
        if "order" in self.given and self.given["participant"]:
            people = self.explorer.participants(self.explorer.suggest(**self.given))
            self.given["page"] = pick_page(self.form, len(people), label_visibility="collapsed")

    def _candidates(self, field: str) -> list[str]:
        taken = [self.given.get(each) for each in ("outcome", "condition", "along", "across", "colour")]
        if field in ("along", "trial", "against"):
            return [name for name in self.explorer.outcomes if name not in taken and self._may_be(field, name)]
        if field == "out_of":
            return [name for name in self.roles.numeric if name not in (*taken, self.given["participant"])]
        if field == "accuracy":
            return self.roles.two_valued(taken)
        most = {"colour": MOST_COLOURS, "panels": MOST_PANELS}.get(field, MOST_CONDITIONS)
        few = [name for name in self.roles.varying(taken) if self.roles.columns[name].distinct <= most]
        return [*self.roles.numbers("stimulus"), *few] if field in ("previous", "across") else few

    def _may_be(self, field: str, name: str) -> bool:
        return name != self.given["participant"] and (field == "against" or self.roles.columns[name].numeric)

    def _titled(self, names: Iterable[str]) -> dict[str, str]:
        """Two columns may have one label, so the name stays in sight."""
        return {name: name if (label := self.labels.column(name)) == name else f"{label} ({name})" for name in names}
