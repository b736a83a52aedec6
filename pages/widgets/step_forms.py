"""A small form for each kind of step."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.session import state
from pages.session.cache import session
from pages.widgets.pickers import Form
from psycore.tables import columns
from psycore.tables.read import read_table
from psycore.tables.roles import Roles
from psycore.tables.steps.computed import TRANSFORMS

MOST_LABELS = 2000


class StepForm:
    """Each method draws one form and returns its step as plain JSON, or None while it is incomplete."""

    def __init__(self, form: Form, workspace: state.Workspace, roles: Roles) -> None:
        self.form, self.workspace, self.roles = form, workspace, roles

    def kinds(self) -> dict[str, Callable[[], dict[str, Any] | None]]:
        return {
            "Keep or drop rows": self.filter,
            "Trim outliers": self.trim,
            "Exclude participants by hand": self.exclude,
            "Exclude participants by a rule": self.exclude_by_rule,
            "Treat a value as missing": self.missing,
            "Mark as a factor, or order its levels": self.factor,
            "Recode levels": self.recode,
            "Centre or standardise": self.centre,
            "Log, root or reciprocal": self.transform,
            "Arithmetic on two columns": self.arithmetic,
            "Previous trial's value": self.previous,
            "Take part of the file name": self.extract,
            "Wide to long": self.lengthen,
            "Join a participant table": self.join,
        }

    def filter(self) -> dict[str, Any] | None:
        keep = self.form.segments(
            "Rows", {True: "Keep", False: "Drop"}, True, "What to do with the rows that pass the test."
        )
        column = self._column()
        tests = {"is": "is one of", "is missing": "is missing"} | (
            {sign: sign for sign in ("<", "<=", ">", ">=")} if self.roles.columns[column].numeric else {}
        )
        test = self.form.given(column).one(
            "Test", tests, "is" if self.roles.columns[column].distinct <= 30 else "<", "A gap passes only “is missing”."
        )
        values = (
            self._values(column)
            if test == "is"
            else ()
            if test == "is missing"
            else (self.form.number("Value", None, "To compare with.", step=1.0),)
        )
        return (
            {"op": "filter", "column": column, "test": test, "values": values, "keep": keep}
            if None not in values and (values or test != "is")
            else None
        )

    def trim(self) -> dict[str, Any] | None:
        step = {"op": "trim", "column": self._number()}
        step["method"] = self.form.one(
            "By",
            {"bounds": "Fixed bounds", "sd": "SDs from the mean", "mad": "MADs from the median"},
            None,
            "The MAD is scaled to match a normal SD.",
        )
        if step["method"] == "bounds":
            return self._bounded(step)
        return step | {
            "limit": self.form.number("How many", 2.5, "Rows further out are removed.", min_value=0.1, step=0.5),
            "within": self._within([self.roles.participant]),
        }

    def exclude(self) -> dict[str, Any] | None:
        participant = self._participant()
        values = self._values(participant)
        return {"op": "exclude", "participant": participant, "values": values} if values else None

    def exclude_by_rule(self) -> dict[str, Any] | None:
        participant = self._participant()
        column = self.form.one(
            "Column",
            self.roles.columns.keys(),
            self.roles.guess("accuracy", self.roles.columns),
            "For accuracy, the column of right and wrong.",
        )
        statistic = self.form.one(
            "Their", ["mean", "median", "count"], None, "The mean of 0 and 1 is the proportion correct."
        )
        return self._bounded(
            {"op": "exclude_by_rule", "participant": participant, "column": column, "statistic": statistic}
        )

    def missing(self) -> dict[str, Any] | None:
        column = self._column()
        codes = self._values(column)
        return {"op": "missing", "column": column, "codes": codes} if codes else None

    def factor(self) -> dict[str, Any]:
        column = self.form.one(
            "Column", self.roles.conditions() + self.roles.predictors(), None, "Its values become labels."
        )
        return {
            "op": "factor",
            "column": column,
            "levels": self._values(column, "Order (optional)", "The first is the reference level."),
        }

    def recode(self) -> dict[str, Any] | None:
        column = self._column()
        old = self._values(column)
        new = self.form.text("Become", "", "The new label or number.").strip()
        return (
            {"op": "recode", "column": column, "labels": dict.fromkeys(old, new), "into": self._into()}
            if old and new
            else None
        )

    def centre(self) -> dict[str, Any]:
        step = {"op": "centre", "column": self._number("stimulus"), "within": self._within([]), "into": self._into()}
        return step | {"standardise": self.form.switch("Also divide by the SD", False, "This gives z scores.")}

    def transform(self) -> dict[str, Any]:
        return {
            "op": "transform",
            "column": self._number(),
            "function": self.form.one("Function", TRANSFORMS.keys(), None, "log is the natural logarithm."),
            "into": self._into(),
        }

    def arithmetic(self) -> dict[str, Any] | None:
        column = self._column()
        operator = self.form.one(
            "Operation",
            {"-": "−", "+": "+", "*": "×", "/": "÷", "==": "equals (1 or 0)"},
            None,
            "Equals scores a response against the right answer.",
        )
        right = self.form.one("With", self.roles.columns.keys(), None, "Another column, or a number.", none="A number…")
        right = self.form.number("Number", None, "The same in every row.", step=1.0) if right is None else right
        return (
            None
            if right is None
            else {"op": "arithmetic", "column": column, "operator": operator, "right": right, "into": self._into()}
        )

    def previous(self) -> dict[str, Any]:
        step = {"op": "previous", "column": self._column(), "within": self._within([self.roles.participant])}
        trial = self.form.one(
            "Trial number",
            self.roles.numbers("bookkeeping"),
            None,
            "Without one, add this step before any that removes trials.",
            none="Use the order of rows",
        )
        return step | {"trial": trial, "into": self._into()}

    def extract(self) -> dict[str, Any]:
        column = self.form.one("Column", self.roles.columns.keys(), "file", "Usually the file name.")
        separator = self.form.text("Split at", "_", "The character between the parts.") or "_"
        return {
            "op": "extract",
            "column": column,
            "separator": separator,
            "part": self.form.number("Part", 1, "Counted from the left.", min_value=1),
            "into": self._into(),
        }

    def lengthen(self) -> dict[str, Any] | None:
        wide = self.form.several("Columns to stack", self.roles.columns.keys(), (), "Each becomes rows.")
        names = self.form.text("Their names go to", "condition", "A new column.")
        values = self.form.text("Their values go to", "value", "A new column.")
        return {"op": "lengthen", "columns": wide, "names": names, "values": values} if len(wide) > 1 else None

    def join(self) -> dict[str, Any] | None:
        if (
            upload := st.file_uploader(
                "Participant table", key=self.form.key("table"), help="One row for each participant."
            )
        ) is None:
            return None
        table = session("joined", 2).get(upload.file_id, lambda: read_table((upload.name, upload.getvalue())).data)
        self.workspace = state.join_table(self.workspace, upload.name, table)
        column = self._participant()
        key = self.form.given(upload.name).one(
            "Matches its column", table.columns, column, "The same participants, in the new table."
        )
        others = [name for name in table.columns if name != key and name not in self.roles.columns]
        added = self.form.given(upload.name, key).several("Columns to add", others, others, "From the new table.")
        return {"op": "join", "table": upload.name, "column": column, "key": key, "columns": added} if added else None

    def _column(self) -> str:
        return self.form.one(
            "Column", self.roles.columns.keys(), next(iter(self.roles.conditions()), None), "The column to look at."
        )

    def _number(self, role: str = "outcome") -> str:
        return self.form.one("Column", self.roles.numbers(role), None, "A column of numbers.")

    def _participant(self) -> str:
        return self.form.one(
            "Participant", self.roles.groups("participant"), self.roles.participant, "The column that names them."
        )

    def _values(self, column: str, label: str = "Values", help: str = "Pick them, or type one.") -> tuple[str, ...]:
        labels = (
            columns.level_labels(self.roles.data, column, ())
            if self.roles.columns[column].distinct <= MOST_LABELS
            else []
        )
        return self.form.given(column).several(label, labels, (), help, accept_new_options=True)

    def _within(self, default: list[str | None]) -> tuple[str, ...]:
        return self.form.several(
            "Within each", self.roles.groups("participant"), default, "Such as participant and condition."
        )

    def _into(self) -> str | None:
        return self.form.text("New column", "", "Leave empty for the usual name.").strip() or None

    def _bounded(self, step: dict[str, Any]) -> dict[str, Any] | None:
        bounds = {
            "lower": self.form.number("Lowest kept", None, "Leave empty for no bound.", step=0.1),
            "upper": self.form.number("Highest kept", None, "Leave empty for no bound.", step=0.1),
        }
        return step | bounds if any(bound is not None for bound in bounds.values()) else None
