import io
import math
import pickle

import pandas as pd
import pytest

from psycore.present import kinds, printed, words
from psycore.present.labels import ColumnLabel, Labels, LevelLabel

ROW = {"estimate": 34.123, "se": 6.7, "df": 14.26, "statistic": 5.093, "p": 0.0002, "lower": 20.4, "upper": 47.8}
LABELS = Labels(
    columns={
        "rt": ColumnLabel(name="Response time", unit="ms"),
        "b": ColumnLabel(name="Prime", levels=(LevelLabel(value="2", name="unrelated"), LevelLabel(value="1"))),
    }
)


def first_row(table, *labels):
    text = printed.written(table, *labels)
    return list(zip(text.columns, text.iloc[0], strict=True))


@pytest.mark.parametrize("name", [*ROW, "F", "r", "n", "bf10", "d_lower"])
def test_a_users_column_is_never_taken_for_a_statistic(name):
    statistics = pd.DataFrame([ROW])
    expected = [(name, "0.00025"), *first_row(kinds.typed(statistics))]
    keyed = kinds.keyed(pd.DataFrame({name: [0.00025]}), statistics)
    assert keyed.columns.is_unique
    assert first_row(keyed) == expected
    assert first_row(kinds.typed(statistics.set_axis(pd.Index([0.00025], name=name)))) == expected


def test_each_kind_is_written_as_apa_has_it():
    row = ROW | {"r": -0.0504, "r_lower": -0.3, "r_upper": 0.2, "bf10": 3.2e8, "n": 12000, "kept": 0.125}
    assert [cell for _, cell in first_row(kinds.typed(pd.DataFrame([row]), kept=kinds.PERCENT))] == [
        *["34.1", "6.70", "14.3", "5.09", "< .001", "[20.4, 47.8]"],
        *["−.050", "[−.300, .200]", "3.20 × 10⁸", "12,000", "12.5%"],
    ]
    assert [words.share(value) for value in (1, 0.9996, 10.5, -1e-5)] == ["1.000", "1.000", "10.500", ".000"]


def test_infinite_degrees_of_freedom_make_z():
    assert list(printed.written(kinds.typed(pd.DataFrame([ROW | {"df": math.inf}])))) == [
        *["Estimate", "SE", "z", "p", "95% CI"]
    ]


def test_kinds_outlast_slicing_and_saving_and_take_labels():
    table = kinds.keyed(pd.DataFrame({"b": [2.0, 1.0]}), pd.DataFrame([ROW] * 2), estimate=kinds.ESTIMATE.of("rt"))
    table = pd.read_parquet(io.BytesIO(table.to_parquet()))
    table = pickle.loads(pickle.dumps(table)).drop(columns="se").head(1)
    assert first_row(table, LABELS)[:2] == [("Prime", "unrelated"), ("Estimate (ms)", "34.1")]


@pytest.mark.parametrize(
    ("term", "named"),
    [
        ("a[b]:b[2]", "a[b]:Prime[unrelated]"),
        ("sd(b[2 vs mean] | id)", "sd(Prime[unrelated vs mean] | id)"),
        ("log(rt):b.x:rt2", "log(Response time):b.x:rt2"),
    ],
)
def test_terms_are_named_by_their_labels(term, named):
    assert LABELS.term(term) == named


def test_a_table_without_kinds_is_written_by_its_values():
    assert first_row(pd.DataFrame({"p": [0.00025], "df": [0.02]})) == [("p", "0.000250"), ("df", "0.0200")]


def test_a_caution_names_the_terms_that_it_quotes_but_no_level():
    levels = (LevelLabel(value="v", name="visual"),)
    labels = Labels(columns={"c": ColumnLabel(name="Cue", levels=levels), "hand": ColumnLabel(name="Side")})
    said = labels.quoted("'c[v]' and 'c[v]:hand' at 'left hand': hand and 'hand'.")
    assert said == "'Cue[visual]' and 'Cue[visual]:Side' at 'left hand': hand and 'Side'."
