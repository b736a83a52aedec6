import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psycore import InputError, exclusions, prepare
from psycore.present.labels import NO_LABELS
from psycore.tables.expressions.parser import literal, named, read_expression
from psycore.tables.expressions.tree import ExpressionError, Name, Text, spelled
from psycore.tables.expressions.wording import worded
from psycore.tables.prepare import outcome_of
from psycore.tables.steps import Compute

NAN = np.nan
DATA = pd.DataFrame(
    {
        "x": [-2.5, 0, 1.5, NAN],
        "ok": [True, False, True, False],
        "cond": ["easy", "hard", None, "hard"],
        "id": ["01", "02", "10", "p4"],
        "key press": [1, 2, 2, 1],
    }
)


def computed(expression, data=DATA):
    return prepare(data, [{"op": "compute", "into": "z", "expression": expression}])["z"]


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ("1 + 2 * x^2 / 4 - -1", [5.125, 2, 3.125, NAN]),
        ("-x^2", [-6.25, 0, -2.25, NAN]),
        ("x^0", [1, 1, 1, NAN]),
        ("`key press` %% 2 + 7 %/% 2", [4, 3, 3, 4]),
        ("ok == 1", [1, 0, 1, 0]),
        ("ok != TRUE", [0, 1, 0, 1]),
        ("10 * ok", [10, 0, 10, 0]),
        ("x >= 0", [0, 1, 1, NAN]),
        ("-3 < x <= 0", [1, 1, 0, NAN]),
        ('cond != "hard"', [1, 0, NAN, 0]),
        ("id == 1", [1, 0, 0, 0]),
        ("id == '1'", [0, 0, 0, 0]),
        ("id == `key press`", [1, 1, 0, 0]),
        ("cond in ('hard', 'medium')", [0, 1, NAN, 1]),
        ("x %in% c(-2.5, 1.5)", [1, 0, 1, NAN]),
        ("id not in [1, 'p4']", [0, 1, 1, 0]),
        ("!x > 0", [1, 1, 0, NAN]),
        ("ok | x > 0 & cond == 'easy'", [1, 0, NAN, NAN]),
        ("not ok and x == 0 or id == 10", [0, 1, 1, NAN]),
        ("FALSE & x > 0", [0, 0, 0, NAN]),
        ("ok & NA", [NAN] * 4),
        ("TRUE | cond == 'easy'", [1, 1, NAN, 1]),
        ("5 < `key press` < x", [0, 0, 0, NAN]),
        ("1 in (`key press`, x, 7)", [1, 0, 0, NAN]),
        ("`key press` in ('02', 'two', 5)", [0, 1, 1, 0]),
        ("id in (2, 10, '1')", [0, 1, 1, 0]),
        ("x <= 0 | (ok & log(x) > 0)", [1, 1, 1, NAN]),
        ("x > 1 | is_missing(x)", [0, 0, 1, 1]),
        ("is_missing(x) | x > 1", [0, 0, 1, 1]),
        ("!is.na(cond) & cond == 'hard'", [0, 1, 0, 1]),
        ("x > 0 & log(x) < 1", [0, 0, 1, NAN]),
        ("ifelse(x > 0, log(x), -1)", [-1, -1, np.log(1.5), NAN]),
        ("ifelse(ok, x, NA)", [-2.5, NAN, 1.5, NAN]),
        ("ifelse(ok, x, 9)", [-2.5, 9, 1.5, 9]),
        ("ifelse(x < 0, 'low', ifelse(x == 0, cond, x))", ["low", "hard", "1.5", NAN]),
        ("coalesce(cond, id)", ["easy", "hard", "10", "hard"]),
        ("contains(cond, 'ar')", [0, 1, NAN, 1]),
        ("round(x)", [-2, 0, 2, NAN]),
        ("round(x / 3, 2) + round(1234, -2)", [1199.17, 1200, 1200.5, NAN]),
        ("min(x, 1, 2) + max(abs(x), 2)", [0, 2, 3, NAN]),
        ("wrap(x, 3)", [0.5, 0, -1.5, NAN]),
        ("wrap(-pi - 5e-16, 2 * pi) < pi", [1, 1, 1, 1]),
        ("'all'", ["all"] * 4),
    ],
)
def test_expressions_give_what_was_worked_by_hand(expression, values):
    assert computed(expression).tolist() == pytest.approx(values, nan_ok=True)
    declared = DATA.astype("category").set_axis([7] * 4)
    assert computed(expression, declared).tolist() == pytest.approx(values, nan_ok=True)


@pytest.mark.parametrize(
    "column",
    [pd.array([True, False, None]), np.array([True, False, None]), ["TRUE", "FALSE", None], pd.array([1, 0, None])],
)
def test_true_is_one_however_it_is_held(column):
    data = pd.DataFrame({"ok": column})
    for expression in ("ok == 1", "ok == true", "ok + 0", "ifelse(ok, 1, 0)", "ok in (1)"):
        assert computed(expression, data).tolist() == pytest.approx([1, 0, NAN], nan_ok=True)
    step = {"op": "arithmetic", "column": "ok", "operator": "==", "right": 1, "into": "z"}
    assert prepare(data, [step])["z"].tolist() == pytest.approx([1, 0, NAN], nan_ok=True)
    assert prepare(data, [{"op": "filter", "column": "ok", "values": [1]}]).index.tolist() == [0]


@pytest.mark.parametrize(
    ("expression", "marked", "said"),
    [
        ("1 + x.__class__", "x.__class__", "no column"),
        ("__import__('os')", "__import__('os')", "no function"),
        ("cond == hard", "hard", "put it in quotes"),
        ("cond == cond", "cond", "with itself"),
        ("x = 1", "=", "=="),
        ("x + (1", "(", "never closed"),
        ("cond == 'hard", "'", "never closes"),
        ("1 + iflese(ok, 1, 2)", "iflese(ok, 1, 2)", "Did you mean ifelse"),
        ("1 + wrap(x)", "wrap(x)", "period"),
        ("1 + max(x)", "max(x)", "within a row"),
        ("2 * cond", "cond", "must hold numbers"),
        ("ok & `key press`", "`key press`", "other than true and false"),
        ("1 + (log(x) > 0)", "log(x)", "undefined in 2 rows"),
        ("1 + 1 / x", "1 / x", "undefined in 1 row"),
        ("x == NA", "NA", "is_missing"),
        ("(" * 30 + "x", "(", "deep"),
        ("x+" * 3000 + "x", "", "limit"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_pointed_at(expression, marked, said):
    with pytest.raises(ExpressionError, match=said) as caught:
        outcome_of(Compute(into="z", expression=expression), DATA, {})
    assert expression[slice(*caught.value.span)] == marked


def test_a_filter_counts_the_rows_that_a_gap_leaves_undecided():
    def said(keep):
        return exclusions(DATA, [{"op": "filter", "expression": "ok & x > 0", "keep": keep}])

    assert "2 rows in which ok was false or x was at most 0 (50.0%) and 1 row with no value of x (25.0%)" in said(True)
    assert "could not be applied to 1 row with no value of x, so it was kept. This left 3 rows." in said(False)


def test_rounding_errors_make_no_levels_and_decide_no_comparison():
    data = pd.DataFrame({"a": [0.3, 0.4, 0.8, 100.2, 1e-20, 2**52 + 1], "b": [0.2, 0.3, 0.7, 100.1, 0, 0]})
    assert computed("a - b", data).tolist() == [0.1] * 4 + [1e-20, 2**52 + 1]
    assert computed("abs(b - a) <= 0.1 & a - b == 0.1", data).tolist() == [1] * 4 + [0, 0]


def test_a_column_named_like_a_constant_is_never_taken_for_it():
    affect = pd.DataFrame({"PA": [3], "NA": [1]})
    with pytest.raises(InputError, match="both a column and a constant"):
        computed("PA - NA", affect)
    assert computed("coalesce(NA(), PA - `NA`)", affect).tolist() == [2]


def test_a_label_that_never_occurs_is_doubted():
    outcome = outcome_of(Compute(into="z", expression="cond in ('easy', 'Hard')"), DATA, {})
    assert outcome.doubts == ("cond never equals 'Hard'. It holds easy and hard.",)


@pytest.mark.parametrize(
    ("expression", "fails"),
    [
        ("x < 1.5 & ok", "x was at least 1.5 or ok was false"),
        ("!(0 < x | is_missing(x))", "x was above 0 or x was missing"),
        ("cond in ('a', 'b') | x == id", "cond was neither a nor b and x differed from id"),
        ("ok & (x > 1 | x + 1 < 0)", "ok was false or (x was at most 1 and x + 1 was at least 0)"),
    ],
)
def test_a_condition_is_denied_in_words(expression, fails):
    assert worded(read_expression(expression), NO_LABELS, holds=False) == fails


@given(st.text(max_size=20) | st.sampled_from(["NA", "pi", "not", "in", "and"]))
@settings(derandomize=True)
def test_any_name_or_label_can_be_written(text):
    assert read_expression(named(text)) == Name(text)
    assert read_expression(literal(text)) == Text(text)


PIECES = [*"+-*/^&|!<(),[]01~:", "==", " in ", " not ", "x", "ok", "cond", "'easy'", "NA", "ifelse(", "wrap(", "log("]


@given(st.lists(st.sampled_from(PIECES), max_size=9).map(" ".join))
@settings(derandomize=True, max_examples=400)
def test_any_text_is_a_column_or_an_input_error(text):
    try:
        first = computed(text)
    except InputError:
        return
    assert first.equals(computed(spelled(read_expression(text))))
