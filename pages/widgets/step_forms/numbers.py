"""The forms of steps that compute a column."""

from pages.widgets.step_forms.fields import Fields, Filled
from psycore.core.choices import Json
from psycore.core.errors import InputError
from psycore.tables.steps.computed import MOST_BINS, TRANSFORMS

OPERATORS = {"-": "−", "+": "+", "*": "×", "/": "÷", "==": "equals (1 or 0)"}


def compute(fields: Fields) -> Filled:
    into = fields.text("into", "New column", "Or a column of the expression, to replace it.", "result").strip()
    example = "ifelse(cond == 'hard' & correct, round(1000 * rt), 0)"
    expression = fields.expression("expression", "Expression", example, "It is worked out for each row.")
    return {"into": into, "expression": expression} if into and expression else None


def arithmetic(fields: Fields) -> Filled:
    column, was = fields.column(), fields.start.get("right")
    operator = fields.one("operator", "Operation", OPERATORS, "Equals scores a response against the right answer.")
    other = [was] if isinstance(was, str) else []
    help = "Another column, or a number."
    right = fields.form.one("With", [*fields.roles.columns, *other], was if other else None, help, none="A number…")
    if right is None:
        right = fields.form.number("Number", None if other else was, "The same in every row.", step=1.0)
    step = {"column": column, "operator": operator, "right": right, "into": fields.into()}
    return None if right is None else step


def transform(fields: Fields) -> Filled:
    return {
        "column": fields.numeric_column(),
        "function": fields.one("function", "Function", TRANSFORMS, "For any other, compute a column."),
        "into": fields.into(),
    }


def centre(fields: Fields) -> Filled:
    return {
        "column": fields.numeric_column("stimulus"),
        "within": fields.within(by_participant=False),
        "into": fields.into(),
        "standardise": fields.switch("standardise", "Also divide by the SD", "This gives z scores."),
    }


def bins(fields: Fields) -> Filled:
    step: Json = {"column": fields.numeric_column()}
    ways = {"quantiles": "Quantiles", "edges": "Edges"}
    usual = "edges" if fields.start.get("edges") else "quantiles"
    if fields.form.segments("By", ways, usual, "Quantiles give bins with equally many rows.") == "quantiles":
        step["quantiles"] = fields.number(
            "quantiles", "Bins", "2 is a median split.", 4, min_value=2, max_value=MOST_BINS
        )
        step["within"] = fields.within(by_participant=True)
    else:
        typed = fields.listed("edges", "Edges", "Type each, and press Enter. A value on an edge goes to the bin above.")
        step["edges"] = sorted(map(_edge, typed))
    step["names"] = fields.listed("names", "Names (optional)", "Type one for each bin, from the lowest.")
    step["into"] = fields.into()
    return step if step.get("quantiles") or step.get("edges") else None


def previous(fields: Fields) -> Filled:
    help = "Without one, put this step before any that removes trials."
    trials = fields.roles.numbers("bookkeeping")
    return {
        "column": fields.column(),
        "back": fields.number("back", "Trials back", "1 is the previous trial.", 1, min_value=1),
        "within": fields.within(by_participant=True),
        "trial": fields.one("trial", "Trial number", trials, help, none="Use the order of rows"),
        "into": fields.into(),
    }


def number_rows(fields: Fields) -> Filled:
    return {"within": fields.within(by_participant=True), "into": fields.into()}


def _edge(typed: str) -> float:
    try:
        return float(typed)
    except ValueError:
        raise InputError(f"{typed!r} is not a number. Type one edge at a time, with a decimal point.") from None
