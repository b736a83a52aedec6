"""The forms of steps that change or combine labels."""

from pages.widgets.step_forms.fields import Fields, Filled
from psycore.present import words

IN_PLACE = "Leave empty to change the column itself."
COMBINATIONS = {"labels": "Labels side by side", "first": "The first that is no gap", "mean": "Mean", "sum": "Sum"}


def missing(fields: Fields) -> Filled:
    column = fields.column()
    codes = fields.after(column=column).values("codes", column)
    step = {"column": column, "codes": codes, "into": fields.into(IN_PLACE)}
    return step if codes else None


def factor(fields: Fields) -> Filled:
    options = fields.roles.conditions() + fields.roles.predictors()
    column = fields.one("column", "Column", options, "Its values become labels.")
    order = fields.after(column=column).values(
        "levels", column, "Order (optional)", "The first is the reference level."
    )
    return {"column": column, "levels": order, "into": fields.into(IN_PLACE)}


def recode(fields: Fields) -> Filled:
    column = fields.column()
    own = fields.after(column=column)
    was, labels = own.start.get("labels", {}), {}
    for old in own.values("labels", column):
        shown = words.label(was.get(old, ""))
        new = own.form.text(f"{old} becomes", shown, "A label or a number. Several values may get the same.")
        labels[old] = was[old] if old in was and new == shown else new.strip()
    step = {"column": column, "labels": labels, "into": fields.into(IN_PLACE)}
    return step if labels and "" not in labels.values() else None


def extract(fields: Fields) -> Filled:
    return {
        "column": fields.column("Usually the file name.", "file"),
        "separator": fields.text("separator", "Split at", "The character between the parts.", "_") or "_",
        "part": fields.number("part", "Part", "Counted from the left.", 1, min_value=1),
        "into": fields.into(),
    }


def combine(fields: Fields) -> Filled:
    chosen = fields.several("columns", "Columns", fields.roles.columns.keys(), "Two or more, in order.")
    help = "Labels, means and sums have a gap wherever one of the columns has."
    step = {"columns": chosen, "how": fields.one("how", "Into", COMBINATIONS, help)}
    if step["how"] == "labels":
        step["separator"] = fields.text("separator", "Between them", "Such as _ in easy_left.", "_")
    step["into"] = fields.into()
    return step if len(chosen) > 1 else None


def fill(fields: Fields) -> Filled:
    gapped = next((name for name, column in fields.roles.columns.items() if column.gaps), None)
    directions = {"down": "Down", "up": "Up"}
    return {
        "column": fields.column("Such as a block's name, which stands only in its first row.", gapped),
        "direction": fields.segments("direction", "Fill", directions, "Down takes the nearest value above."),
        "within": fields.within(by_participant=True),
        "into": fields.into(IN_PLACE),
    }
