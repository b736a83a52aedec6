import math

import pandas as pd
import pytest

from psycore.present import italics, kinds, printed, words
from psycore.present.labels import NO_LABELS, ColumnLabel, Labels


def starred(runs):
    return "".join({"italic": "*{}*", "subscript": "_{}_", "upright": "{}"}[face].format(text) for text, face in runs)


@pytest.mark.parametrize(
    "marked",
    [
        "Slower, *t*(29.5) = −2.10, *p* = .044, *d* = 0.40, 95% CI [0.01, 0.80], *BF*₁₀ = 1.39.",
        "*F*(2, 29) = 36.52, *p* < .001, η_p_² = .716; χ²(4) = 74.87, *p* > .999; *z* = 1.00, *p* = .317.",
        "Marginal *R*² was .722, *r*(28) = −.430, rank-biserial *r* = .5, *H*(2) = 3.00, *p* = .223.",
        "It was 544 ms (*SD* = 37.4), by *t* tests with Holm's *p* (*n* = 8).",
        "We fitted t ~ d * p + (d | F). It rose with t; c − d = 0.213, 95% CI [0.1, 0.3] (p = 0.5 and d = 0).",
    ],
)
def test_symbols_are_italic_and_like_named_columns_are_not(marked):
    text = marked.replace(" * ", " @ ").replace("*", "").replace("_", "").replace("@", "*")
    assert starred(italics.sentence(text)) == marked


def test_a_level_called_sd_stays_upright():
    names = italics.own_names(pd.DataFrame({"sleep": ["SD", "rested"], "n": [1, 2]}), NO_LABELS)
    text = f"It was higher for SD (n = 1), {words.test('t', [9], 3, 0.015)}."
    assert starred(italics.sentence(text, names)) == "It was higher for SD (n = 1), *t*(9) = 3.00, *p* = .015."


def test_only_our_own_headings_are_italic():
    ours = pd.DataFrame({"estimate": [1.5], "se": 1, "df1": 1, "p": 0.5, "d": 0.2, "r2": 0.1, "x": 2, "t": 3})
    typed = {"estimate": kinds.ESTIMATE.of("age"), "d": kinds.NUMBER, "x": kinds.NUMBER.headed("d")}
    table = kinds.keyed(pd.DataFrame({"p": ["a"], "SD": ["b"]}), ours, **typed)
    columns = printed.typeset(table, Labels(columns={"age": ColumnLabel(unit="d")}))
    expected = ["p", "SD", "Estimate (d)", "*SE*", "*df*1", "*p*", "*d*", "*R*²", "d", "t"]
    assert [starred(column.heading) for column in columns] == expected


def test_correlations_lose_their_zero_and_the_sds_beside_them_keep_it():
    index = pd.Index(["sd(x | id)", "cor(Intercept, x | id)"], name="parameter")
    table = kinds.typed(pd.DataFrame({"estimate": [0.5, -0.5], "lower": [0.25, -0.75], "upper": [0.75, -0.25]}, index))
    cells = printed.written(table).iloc[:, 1:].to_numpy().tolist()
    assert cells == [["0.500", "[0.250, 0.750]"], ["−.500", "[−.750, −.250]"]]


def test_an_f_with_infinite_df_is_the_chi_square_of_the_sentences():
    table = kinds.typed(pd.DataFrame({"F": [3.0], "df1": 2, "df2": math.inf, "p": 0.05}))
    assert printed.written(table).iloc[0].to_dict() == {"χ²": "6.00", "df": "2", "p": ".050"}
