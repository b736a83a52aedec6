"""The forms of steps that remove rows."""

from pages.widgets.step_forms.fields import Fields, Filled
from psycore.core.choices import Json, Label

TESTS = {"is": "is one of", "is missing": "is missing"}
ORDERS = {"<": "is below", "<=": "is at most", ">": "is above", ">=": "is at least"}
PICKED = 30  # a number with more distinct values than this is compared, not picked


def by_column(fields: Fields) -> Filled:
    keep, column = _keep(fields), fields.column()
    known, tested = fields.roles.columns.get(column), fields.after(column=column)
    numeric = bool(known and known.numeric)
    usual = "<" if known and numeric and known.distinct > PICKED else "is"
    test = tested.one("test", "Test", TESTS | ORDERS if numeric else TESTS, "A gap passes only “is missing”.", usual)
    values: list[Label] = []
    if test == "is":
        values = tested.after(test=test).values("values", column)
    elif test in ORDERS:
        was = tested.start["values"] if tested.start.get("test") in ORDERS else []
        value = tested.form.number("Value", float(was[0]) if was else None, "To compare with.", step=1.0)
        values = [] if value is None else [value]
    step = {"column": column, "test": test, "values": values, "keep": keep, "reason": fields.reason()}
    return step if values or test == "is missing" else None


def by_expression(fields: Fields) -> Filled:
    step = {"keep": _keep(fields), "reason": fields.reason()}
    help = "A row with a gap in one of its columns does not meet it, unless you ask is_missing(…)."
    expression = fields.expression("expression", "Condition", "block != 'practice' & 0.2 < rt < 2", help)
    return step | {"expression": expression} if expression else None


def trim(fields: Fields) -> Filled:
    methods = {"bounds": "Fixed bounds", "sd": "SDs from the mean", "mad": "MADs from the median"}
    step: Json = {
        "column": fields.numeric_column(),
        "method": fields.one("method", "By", methods, "The MAD is scaled to match a normal SD."),
    }
    if step["method"] == "bounds":
        rule = _bounds(fields)
    else:
        limit = fields.number("limit", "How many", "Rows further out are removed.", 2.5, min_value=0.0, step=0.5)
        rule = {"limit": limit, "within": fields.after(method=step["method"]).within(by_participant=True)}
    step["reason"] = fields.reason()
    return step | rule if rule else None


def exclude(fields: Fields) -> Filled:
    participant = fields.participant()
    values = fields.after(participant=participant).values("values", participant)
    step = {"participant": participant, "values": values, "reason": fields.reason()}
    return step if values else None


def exclude_by_rule(fields: Fields) -> Filled:
    participant, roles = fields.participant(), fields.roles
    column = fields.column("For accuracy, the column of right and wrong.", roles.guess("accuracy", roles.columns))
    statistics = ["mean", "median", "count"]
    statistic = fields.one("statistic", "Their", statistics, "The mean of 0 and 1 is the proportion correct.")
    bounds, reason = _bounds(fields), fields.reason()
    help = "Such as the catch trials. Whoever fails loses all rows."
    where = fields.expression("where", "Judged only by rows in which (optional)", "trial_type == 'catch'", help)
    step = {"participant": participant, "column": column, "statistic": statistic, "where": where or None}
    return step | bounds | {"reason": reason} if bounds else None


def _keep(fields: Fields) -> bool:
    return fields.segments("keep", "Rows", {True: "Keep", False: "Drop"}, "What to do with the rows that pass.")


def _bounds(fields: Fields) -> Filled:
    bounds = {
        "lower": fields.number("lower", "Lowest kept", "Leave empty for no bound.", step=0.1),
        "upper": fields.number("upper", "Highest kept", "Leave empty for no bound.", step=0.1),
    }
    return bounds if any(bound is not None for bound in bounds.values()) else None
