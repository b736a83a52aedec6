import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from psycore import InputError
from psycore.formula.design import Design
from psycore.formula.parser import Name, parse, quoted
from psycore.formula.terms import read_formula, spelled_formula
from psycore.formula.variables import Variables

DATA = pd.DataFrame({"y": range(6), "x": [0.5, 1, 2, 3, 5, 8], "a": list("pqpqpq"), "b": list("rrsstt")})


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("y ~ a * b", "y ~ a + b + a:b"),
        ("y ~ a:b + c", "y ~ c + a:b"),
        ("y ~ a/b", "y ~ a + a:b"),
        ("y ~ (a + b + c)^2 - a:c", "y ~ a + b + c + a:b + b:c"),
        ("y ~ -1 + a", "y ~ 0 + a"),
        ("y ~ a + b:a + a:b - 1", "y ~ 0 + a + a:b"),
        ("y ~ (x | s/c)", "y ~ 1 + (x | s) + (x | s:c)"),
        ("key.rt ~ `a b` + (0 + x || id)", "key.rt ~ `a b` + (0 + x || id)"),
        ("I(-1000/y) ~ I(x**2)", "I(-1000 / y) ~ I(x^2)"),
    ],
)
def test_terms_expand_as_in_r(text, meaning):
    assert spelled_formula(read_formula(text)) == meaning


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("y ~ a * b", "Intercept a[q] b[s] b[t] a[q]:b[s] a[q]:b[t]"),
        ("y ~ 0 + a + b", "a[p] a[q] b[s] b[t]"),
        ("y ~ a + a:x", "Intercept a[q] a[p]:x a[q]:x"),
        ("y ~ a / b", "Intercept a[q] a[p]:b[s] a[q]:b[s] a[p]:b[t] a[q]:b[t]"),
    ],
)
def test_columns_are_coded_as_in_r(text, names):
    assert Design(read_formula(text).fixed, Variables(DATA, {})).names == names.split()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("y ~ __import__('os')", "'"),
        ("y ~ exec(x)", "exec"),
        ("y ~ x + (1 | g", "bracket"),
        ("y ~ x | g", "own brackets"),
        ("y ~ x^2", r"I\(x\^2\)"),
        ("y + x", "~"),
        ("y ~ " + "(" * 50 + "x" + ")" * 50, "deep"),
        ("y ~ " + "*".join("abcdefghijklmnop"), "terms"),
    ],
)
def test_bad_formulas_name_their_fault(text, named):
    with pytest.raises(InputError, match=named):
        read_formula(text)


@given(st.text())
def test_any_column_name_can_be_quoted(name):
    assert parse(quoted(name)) == Name(name)


@given(st.lists(st.sampled_from([*"~+-*:/^|(),01", "||", "x", "a", "log(", "C(", "`", " "]), max_size=14))
def test_any_text_is_a_formula_or_an_input_error(pieces):
    try:
        formula = read_formula("y ~ " + "".join(pieces))
    except InputError:
        return
    assert set(map(frozenset, read_formula(spelled_formula(formula)).fixed)) == set(map(frozenset, formula.fixed))
