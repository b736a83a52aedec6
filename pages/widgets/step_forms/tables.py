"""The forms of steps that reshape the table or join another to it."""

import streamlit as st

from pages.session.cache import session
from pages.widgets import display
from pages.widgets.reading import options_form
from pages.widgets.step_forms.fields import WHOLE_LINE, Fields, Filled
from psycore.core.choices import plain, validated
from psycore.core.errors import InputError
from psycore.project.value import digest_of
from psycore.tables.read import Table, read_table
from psycore.tables.reading.sheet import ReadOptions
from psycore.tables.steps.shape import STATISTICS


def summarise(fields: Fields) -> Filled:
    roles = fields.roles
    names = [*roles.numbers("outcome"), *roles.columns]
    chosen = fields.several("column", "Columns", names, "Their gaps are left out.", names[:1])
    statistics = fields.several("statistics", "Statistics", STATISTICS, "Each becomes a column.", ["mean"])
    by = _row_for_each(fields)
    return {"column": _one_or_more(chosen), "statistics": statistics, "by": by} if chosen and statistics else None


def widen(fields: Fields) -> Filled:
    roles = fields.roles
    options = [*roles.numbers("outcome"), *roles.columns]
    chosen = fields.several("column", "Values from", options, "Summarise them first if there are many.", options[:1])
    conditions = roles.conditions([roles.participant, *chosen])
    names = fields.several("names", "A column for each", [*conditions, *roles.columns], "A condition.", conditions[:1])
    by = _row_for_each(fields)
    return {"column": _one_or_more(chosen), "names": _one_or_more(names), "by": by} if chosen and names else None


def lengthen(fields: Fields) -> Filled:
    wide = fields.several("columns", "Columns to stack", fields.roles.columns.keys(), "Each becomes rows.")
    names = fields.text("names", "Their names go to", "A new column.", "condition").strip()
    values = fields.text("values", "Their values go to", "A new column.", "value").strip()
    return {"columns": wide, "names": names, "values": values} if len(wide) > 1 and names and values else None


def join(fields: Fields) -> Filled:
    if (file := _file(fields)) is None:
        return None
    name, content = file
    own = fields.after(**{"file" if fields.start.get("file") else "table": name})
    table = _table(own, name, content)
    column, names = fields.participant("column"), list(table.data.columns)
    own = own.after(read=plain(table.options))
    help = "The same participants, in the new table. 01 matches 1."
    key = own.form.one("Matches its column", names, own.start.get("key") or column, help)
    others = [each for each in names if each != key and each not in fields.roles.columns]
    added = own.several("columns", "Columns to add", others, "From the new table.", others)
    sheet = table.options.sheet
    label = own.start.get("table") or (f"{name} ({sheet})" if sheet else name)
    fields.tables[label] = table.data
    step = {"table": label, "file": None if label == name else name, "read": table.options, "column": column}
    return step | {"key": None if key == column else key, "columns": added} if added else None


def _file(fields: Fields) -> tuple[str, bytes] | None:
    help = "One row for each participant."
    with st.container(width=WHOLE_LINE):
        upload = st.file_uploader("Participant table", key=fields.form.key("upload"), help=help)
    if upload is not None:
        fields.uploaded[upload.name] = upload.getvalue()
        return upload.name, upload.getvalue()
    if not fields.files:
        return None
    was = fields.start.get("file") or fields.start.get("table")
    name = fields.form.one("Or one that is loaded", list(fields.files), was, help, none="None")
    return None if name is None else (name, fields.files[name])


def _table(fields: Fields, name: str, content: bytes) -> Table:
    """The file as it is read now, with the options to read it another way: also, and above all, if it is refused."""
    place = fields.form.key("read")
    options = st.session_state.get(place) or validated(fields.start.get("read", {}), ReadOptions, "these read options")
    table = None
    try:
        key = name, digest_of(content), options
        table = session("tables to join", 4).get(key, lambda: read_table((name, content), **plain(options)))
    except InputError as error:
        refusal = error
    with st.popover("Sheet and read options"):
        if (chosen := options_form(fields.form.given(options), options, table)) is not None:
            st.session_state[place] = chosen
            st.rerun()
    if table is None:
        raise refusal
    with st.container(width=WHOLE_LINE):
        display.note(" ".join(map(str, table.notes[:3])))
    return table


def _row_for_each(fields: Fields) -> tuple[str, ...]:
    options = [*fields.roles.groups("participant"), *fields.roles.columns]
    help = "Only these columns are carried over, so include any that you still need, such as the group."
    return fields.several("by", "A row for each", options, help, [fields.roles.participant])


def _one_or_more(names: tuple[str, ...]) -> str | tuple[str, ...]:
    return names[0] if len(names) == 1 else names
