import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import psycore
from psycore import InputError, prepare
from psycore.tables.fingerprint import fingerprint
from psycore.tables.health import find_problems
from psycore.tables.prepare import read_steps, trace
from psycore.tables.roles import Roles

NAN = np.nan
DATA = pd.DataFrame(
    {
        "id": list("aaaabbbb"),
        "trial": [1, 2, 3, 4] * 2,
        "rt": [1, 2, 3, 30, 10, 20, NAN, 30],
        "ok": [1, 1, 1, 0, 0, 0, 1, 0],
        "file": ["p1_left"] * 4 + ["p2_right"] * 4,
    }
)


@pytest.mark.parametrize(
    ("step", "kept"),
    [
        ({"op": "filter", "column": "ok", "values": [1.0]}, [0, 1, 2, 6]),
        ({"op": "filter", "column": "rt", "test": ">", "values": [3]}, [3, 4, 5, 7]),
        ({"op": "filter", "column": "rt", "test": ">", "values": [3], "keep": False}, [0, 1, 2, 6]),
        ({"op": "filter", "column": "rt", "test": "is missing", "keep": False}, [0, 1, 2, 3, 4, 5, 7]),
        ({"op": "exclude", "participant": "id", "values": ["a"]}, [4, 5, 6, 7]),
        ({"op": "exclude_by_rule", "participant": "id", "column": "ok", "lower": 0.75}, [0, 1, 2, 3]),
        ({"op": "trim", "column": "rt", "lower": 2, "upper": 20}, [1, 2, 4, 5, 6]),
        ({"op": "trim", "column": "rt", "method": "sd", "limit": 1.4, "within": ["id"]}, [0, 1, 2, 4, 5, 6, 7]),
        ({"op": "trim", "column": "rt", "method": "mad", "limit": 1, "within": ["id"]}, [1, 2, 4, 5, 6, 7]),
    ],
)
def test_steps_that_remove_rows(step, kept):
    assert prepare(DATA, [step]).index.tolist() == kept


@pytest.mark.parametrize(
    ("step", "column", "values"),
    [
        ({"op": "missing", "column": "rt", "codes": [30]}, "rt", [1, 2, 3, NAN, 10, 20, NAN, NAN]),
        ({"op": "recode", "column": "id", "labels": {"a": -0.5, "b": 0.5}}, "id", [-0.5] * 4 + [0.5] * 4),
        (
            {"op": "recode", "column": "ok", "labels": {"1": "yes"}, "into": "said"},
            "said",
            ["yes", "yes", "yes", "0", "0", "0", "yes", "0"],
        ),
        ({"op": "centre", "column": "rt", "within": ["id"]}, "rt_c", [-8, -7, -6, 21, -10, 0, NAN, 10]),
        ({"op": "centre", "column": "trial", "standardise": True}, "trial_z", (DATA["trial"] - 2.5) / np.sqrt(10 / 7)),
        (
            {"op": "transform", "column": "trial", "function": "reciprocal"},
            "reciprocal_trial",
            [1, 1 / 2, 1 / 3, 1 / 4] * 2,
        ),
        (
            {"op": "arithmetic", "column": "rt", "operator": "-", "right": "trial"},
            "rt - trial",
            [0, 0, 0, 26, 9, 18, NAN, 26],
        ),
        (
            {"op": "arithmetic", "column": "rt", "operator": "==", "right": "trial", "into": "hit"},
            "hit",
            [1, 1, 1, 0, 0, 0, NAN, 0],
        ),
        ({"op": "previous", "column": "rt", "within": ["id"]}, "previous_rt", [NAN, 1, 2, 3, NAN, 10, 20, NAN]),
        ({"op": "extract", "column": "file", "part": 2}, "file_2", ["left"] * 4 + ["right"] * 4),
        ({"op": "join", "table": "people", "column": "id", "columns": ["age"]}, "age", [NAN] * 4 + [30] * 4),
    ],
)
def test_steps_that_make_a_column(step, column, values):
    before = DATA.set_axis([7] * 8)  # a repeated index, as after stacking tables
    after = prepare(before, [step], {"people": pd.DataFrame({"id": ["z", "b"], "age": [1, 30]})})
    assert after[column].tolist() == pytest.approx(list(values), nan_ok=True)
    assert_frame_equal(before, DATA.set_axis([7] * 8))


def test_the_previous_trial_by_number_skips_no_gap():
    found = prepare(
        DATA.drop(1).iloc[::-1], [{"op": "previous", "column": "rt", "within": ["id"], "trial": "trial"}]
    ).sort_index()
    assert found["previous_rt"].tolist()[:3] == pytest.approx([NAN, NAN, 3], nan_ok=True)


def test_factor_and_lengthen():
    assert prepare(DATA, [{"op": "factor", "column": "trial", "levels": [3]}])["trial"].cat.categories.tolist() == [
        3,
        1,
        2,
        4,
    ]
    long = prepare(DATA.head(2), [{"op": "lengthen", "columns": ["rt", "ok"]}])
    assert long[["trial", "condition", "value"]].to_numpy().tolist() == [
        [1, "rt", 1],
        [2, "rt", 2],
        [1, "ok", 1],
        [2, "ok", 1],
    ]


@pytest.mark.parametrize(
    ("step", "named"),
    [
        ({"op": "eval", "code": "1"}, "eval"),
        ({"op": "trim", "column": "RT", "lower": 1}, "RT"),
        ({"op": "exclude", "participant": "id", "values": ["c"]}, "never holds c"),
        ({"op": "transform", "column": "ok", "function": "log"}, "undefined in 4 rows"),
        ({"op": "centre", "column": "rt", "into": "ok"}, "already a column"),
        ({"op": "trim", "column": "trial", "lower": 9}, "every row"),
        ({"op": "join", "table": "people", "column": "id", "columns": ["age"]}, "more than one row"),
    ],
)
def test_bad_steps_name_their_fault(step, named):
    with pytest.raises(InputError, match=named):
        prepare(DATA, [step], {"people": pd.DataFrame({"id": ["b", "b"], "age": [1, 2]})})


def test_tracing_finds_the_source_columns():
    steps = read_steps(
        [
            {"op": "centre", "column": "rt", "within": ["id"]},
            {"op": "extract", "column": "file"},
            {"op": "filter", "column": "ok", "values": [1]},
        ]
    )
    assert trace(steps, ["rt_c"]) == ([steps[0], steps[2]], ["id", "ok", "rt"])


def test_the_fingerprint_sees_values_and_pairing_but_not_order_or_dtype():
    original = fingerprint(DATA)
    assert fingerprint(DATA.iloc[::-1, ::-1].astype({"trial": float, "id": "category", "ok": "Int8"})) == original
    assert original.differences(fingerprint(DATA.assign(rt=DATA["rt"] * (1 + 1e-15)))) == ["The values in 'rt' differ."]
    assert "paired" in original.differences(fingerprint(DATA.assign(ok=DATA["ok"].to_numpy()[::-1])))[0]


def test_what_spoils_an_analysis_is_found_and_its_remedy_mends_it():
    rng = np.random.default_rng(0)
    clean = pd.DataFrame(
        {"subject": np.repeat(list("abcd"), 40), "rt": rng.uniform(1, 2, 160), "cue": ["Left", "right"] * 80}
    ).assign(file=lambda d: d["subject"])
    assert not list(find_problems(Roles(clean)))
    data = clean.assign(
        rt=clean["rt"].mask(clean.index % 2 == 0, 0), cue=clean["cue"].mask(clean.index == 0, "left")
    ).iloc[:-30]
    data = pd.concat([data, data[data["file"] == "b"].assign(file="b copy")])
    findings = list(find_problems(Roles(data)))
    assert [finding.remedy for finding in findings] == [
        "Treat as missing",
        "Merge them",
        "Exclude them",
        "Drop the copy",
    ]
    assert not list(find_problems(Roles(prepare(data, [finding.step for finding in findings]))))


def test_a_wide_table_is_read_and_extended_without_a_warning(recwarn):
    wide = pd.DataFrame(np.arange(600).reshape(3, 200), columns=[f"q{number}" for number in range(200)])
    data = psycore.read_table(("wide.csv", wide.to_csv(index=False).encode())).data
    found = psycore.prepare(data.set_axis([7, 7, 2]), [{"op": "compute", "into": "sum", "expression": "q0 + q1"}])
    assert found["sum"].tolist() == [1, 401, 801] and not recwarn.list
