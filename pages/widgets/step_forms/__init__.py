"""A small form for each kind of step, which starts empty or from an existing step, with a live preview."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import streamlit as st

from pages.widgets.pickers import Form
from pages.widgets.step_forms import labels, numbers, rows, tables
from pages.widgets.step_forms.feedback import show_mistake, show_preview
from pages.widgets.step_forms.fields import Fields, Filled
from psycore.core.choices import plain
from psycore.core.errors import InputError
from psycore.tables.prepare import read_steps
from psycore.tables.preview import preview
from psycore.tables.roles import Roles
from psycore.tables.steps import AnyStep


class StepKind(NamedTuple):
    op: str
    draw: Callable[[Fields], Filled]


class Draft(NamedTuple):
    step: AnyStep
    files: dict[str, bytes]  # that the step joins, and that the project does not have yet


BY_EXPRESSION = "Keep or drop rows by an expression"
KINDS = {
    "Keep or drop rows": StepKind("filter", rows.by_column),
    BY_EXPRESSION: StepKind("filter", rows.by_expression),
    "Trim outliers": StepKind("trim", rows.trim),
    "Exclude participants by hand": StepKind("exclude", rows.exclude),
    "Exclude participants by a rule": StepKind("exclude_by_rule", rows.exclude_by_rule),
    "Compute a column": StepKind("compute", numbers.compute),
    "Arithmetic on two columns": StepKind("arithmetic", numbers.arithmetic),
    "Log, root or reciprocal": StepKind("transform", numbers.transform),
    "Centre or standardise": StepKind("centre", numbers.centre),
    "Divide into bins": StepKind("bin", numbers.bins),
    "Combine columns": StepKind("combine", labels.combine),
    "Treat a value as missing": StepKind("missing", labels.missing),
    "Mark as a factor, or order its levels": StepKind("factor", labels.factor),
    "Recode levels": StepKind("recode", labels.recode),
    "Take part of the file name": StepKind("extract", labels.extract),
    "Previous trial's value": StepKind("previous", numbers.previous),
    "Fill gaps down or up": StepKind("fill", labels.fill),
    "Number the rows": StepKind("number", numbers.number_rows),
    "Summarise": StepKind("summarise", tables.summarise),
    "Long to wide": StepKind("widen", tables.widen),
    "Wide to long": StepKind("lengthen", tables.lengthen),
    "Join a participant table": StepKind("join", tables.join),
}


def step_form(
    form: Form, roles: Roles, start: AnyStep | None = None, files: Mapping[str, bytes] | None = None
) -> Draft | None:
    """`roles` is of the table before the step. None while the step is incomplete or cannot be applied."""
    if start is None:
        title = form.one("Add a step", list(KINDS), None, "Steps apply in order, and the files are never changed.")
    else:
        title = _title_of(start)
    fields = Fields(form.given(title), roles, plain(start) if start else {}, files or {})
    try:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            filled = KINDS[title].draw(fields)
            if fields.start.get("as_spelled") and filled:
                filled["as_spelled"] = fields.switch("as_spelled", "Match by spelling", "Then 01 and true are not 1.")
        if filled is None:
            return None
        (step,) = read_steps([{"op": KINDS[title].op, **filled}])
        show_preview(preview(step, roles.data, fields.tables, roles.participant))
    except InputError as error:
        show_mistake(error, fields.typed)
        return None
    return Draft(step, fields.uploaded)


def _title_of(step: AnyStep) -> str:
    op = plain(step)["op"]
    return BY_EXPRESSION if op == "filter" and step.typed else next(name for name in KINDS if KINDS[name].op == op)
