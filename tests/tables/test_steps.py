"""Steps against pandas, and what is said about them."""

import json
import re
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from psycore import InputError, exclusions, prepare
from psycore.core.choices import plain
from psycore.present.labels import ColumnLabel, Labels
from psycore.tables.prepare import read_steps, replay, trace
from psycore.tables.prose import paragraph
from psycore.tables.steps import AnyStep
from psycore.tables.steps.format_1 import steps_from_format_1
from psycore.tables.steps.join import read_joined
from tests.tables.every_step import FILES, STEPS, TRIALS

NAN = np.nan
SMALL = pd.DataFrame(
    {
        "id": ["01"] * 4 + ["02"] * 4,
        "rt": [1, 2, 3, 30, 10, 20, NAN, 30],
        "ok": [True, True, True, False, False, False, True, False],
        "catch": [0, 0, 0, 1, 0, 0, 1, 0],
    }
)
ERRORS_GO = {"op": "filter", "column": "ok", "values": [True]}
ACCURATE = {"op": "exclude_by_rule", "participant": "id", "column": "ok", "lower": 0.5}


def entries(data, steps, tables=None):
    return [entry for _, entry in replay(data, read_steps(steps), tables or {})]


def test_summaries_are_those_of_pandas():
    data = TRIALS.assign(cond=TRIALS["cond"].mask(TRIALS.index < 3)).sample(frac=1, random_state=0)
    names = {"mean": "mean", "median": "median", "sd": "std", "se": "sem", "min": "min", "max": "max", "sum": "sum"}
    step = {"op": "summarise", "column": ["rt", "correct"], "by": ["id", "cond"], "statistics": [*names, "count"]}
    found = prepare(data, [step]).set_index(["id", "cond"])
    for column in step["column"]:
        for ours, theirs in (names | {"count": "count"}).items():
            wanted = data.groupby(["id", "cond"])[column].agg(theirs)
            assert_series_equal(found[f"{column}_{ours}"], wanted, check_names=False, check_dtype=False)
    assert "we excluded 3 rows with no value of cond" in exclusions(data, [step])


def test_widening_leaves_a_gap_for_an_empty_cell_and_refuses_to_choose_between_rows():
    cells = TRIALS.groupby(["id", "cond"], as_index=False)["rt"].mean().drop(3).iloc[::-1]
    step = {"op": "widen", "column": "rt", "names": "cond", "by": ["id"]}
    wanted = cells.pivot(index="id", columns="cond", values="rt").add_prefix("rt_").reset_index()
    assert_frame_equal(prepare(cells, [step]), wanted, check_names=False)
    with pytest.raises(InputError, match="more than one row for id 01 and cond easy"):
        prepare(TRIALS, [step])


@pytest.mark.parametrize("bins", [2, 3, 4, 7])
def test_quantile_bins_are_those_of_pandas(bins):
    found = prepare(TRIALS, [{"op": "bin", "column": "rt", "quantiles": bins, "within": ["id"]}])["rt_bin"]
    wanted = TRIALS.groupby("id")["rt"].transform(lambda rt: pd.qcut(rt, bins, labels=False) + 1)
    assert found.astype(float).tolist() == pytest.approx(wanted.tolist(), nan_ok=True)


@pytest.mark.parametrize(
    ("step", "values"),
    [
        (
            {"op": "bin", "column": "rt", "edges": [2, 30]},
            ["below 2", *["2 to below 30"] * 2, "30 or more", *["2 to below 30"] * 2, NAN, "30 or more"],
        ),
        (
            {"op": "bin", "column": "catch", "quantiles": 2, "names": ["low", "high"]},
            ["low"] * 3 + ["high", "low", "low", "high", "low"],
        ),
        ({"op": "combine", "columns": ["id", "rt"]}, ["01_1", "01_2", "01_3", "01_30", "02_10", "02_20", NAN, "02_30"]),
        ({"op": "combine", "columns": ["rt", "catch"], "how": "first"}, [1, 2, 3, 30, 10, 20, 1, 30]),
        ({"op": "combine", "columns": ["rt", "ok"], "how": "mean"}, [1, 1.5, 2, 15, 5, 10, NAN, 15]),
        ({"op": "fill", "column": "rt"}, [1, 2, 3, 30, 10, 20, 20, 30]),
        ({"op": "fill", "column": "rt", "direction": "up"}, [1, 2, 3, 30, 10, 20, 30, 30]),
        ({"op": "fill", "column": "rt", "within": ["id", "ok"]}, [1, 2, 3, 30, 10, 20, NAN, 30]),
        ({"op": "previous", "column": "rt", "within": ["id"], "back": 2}, [NAN, NAN, 1, 2, NAN, NAN, 10, 20]),
        ({"op": "recode", "column": "ok", "labels": {"1": 5, "0": 7}}, [5, 5, 5, 7, 7, 7, 5, 7]),
        ({"op": "missing", "column": "id", "codes": [2]}, [1] * 4 + [NAN] * 4),
        ({"op": "number", "within": ["id"]}, [1, 2, 3, 4] * 2),
    ],
)
def test_columns_worked_by_hand(step, values):
    found = prepare(SMALL.set_axis([7] * 8), [step | {"into": "z"}])["z"]
    assert found.tolist() == pytest.approx(values, nan_ok=True)


def test_combined_labels_never_merge_two_combinations():
    with pytest.raises(InputError, match="both be called '111'"):
        prepare(pd.DataFrame({"a": [1, 11], "b": [11, 1]}), [{"op": "combine", "columns": ["a", "b"], "separator": ""}])


def test_there_is_an_example_of_every_step():
    assert {type(step) for step in read_steps(STEPS)} == set(get_args(AnyStep))


@pytest.mark.parametrize("given", STEPS, ids=lambda step: step["op"])
def test_a_step_is_traced_saved_and_told(given):
    steps = read_steps([given])
    tables = read_joined(steps, FILES)
    assert read_steps(json.loads(json.dumps(plain(steps)))) == steps
    after = prepare(TRIALS, steps, tables)
    for name in after.columns:
        relevant, sources = trace(steps, [name])
        assert_series_equal(prepare(TRIALS[sources], relevant, tables)[name], after[name])
    if not steps[0].needs_row_order:
        backwards = prepare(TRIALS.iloc[::-1], steps, tables)
        ordered = [table.round(9).sort_values(list(table.columns), ignore_index=True) for table in (after, backwards)]
        assert_frame_equal(*ordered)
    (entry,) = entries(TRIALS, steps, tables)
    assert steps[0].reshapes or entry.rows_removed == len(TRIALS) - len(after)
    assert paragraph([entry]).startswith(("We ", "Of ", "There were no "))


def test_the_methods_text_counts_gaps_apart_and_gives_reasons():
    steps = [
        {"op": "filter", "column": "rt", "test": "<", "values": [30]},
        {"op": "trim", "column": "rt", "lower": 0.2},
        {"op": "exclude", "participant": "id", "values": [2], "reason": "fell asleep"},
    ]
    labels = Labels(columns={"rt": ColumnLabel(name="response time", unit="s")})
    assert exclusions(SMALL, steps, labels=labels) == (
        "Of 8 rows from 2 participants, we excluded 2 rows in which response time was at least 30 s (25.0%) and "
        "1 row with no value of response time (12.5%). There were no rows in which response time was below 0.2 s. "
        "Of the remaining 5 rows, we excluded 1 participant (02: fell asleep; 2 rows, 40.0%). "
        "This left 3 rows from 1 participant."
    )


def test_the_methods_text_follows_a_reshaping():
    steps = [
        {"op": "filter", "expression": "!catch"},
        {"op": "lengthen", "columns": ["rt", "catch"]},
        {"op": "trim", "column": "value", "upper": 25},
    ]
    assert exclusions(SMALL, steps) == (
        "Of 8 rows, we excluded 2 rows in which catch was true (25.0%). This left 6 rows. "
        "We stacked rt and catch into value, with a row for each condition, which gave 12 rows. "
        "Of 12 rows, we excluded 1 row in which value was above 25 (8.3%). This left 11 rows."
    )


def test_a_file_is_not_counted_as_a_participant():
    data = SMALL.assign(file=["a", "a", "b", "b", "c", "c", "c", "c"])
    text = exclusions(data, [{"op": "exclude", "participant": "file", "values": ["a"]}], "id")
    assert text.endswith("we excluded 1 file (a; 2 rows, 25.0%). This left 6 rows from 2 participants.")


def test_people_are_judged_by_their_catch_trials():
    data = pd.concat([SMALL, SMALL.head(1).assign(id="03")])
    steps = [ACCURATE | {"where": "catch"}]
    assert prepare(data, steps)["id"].tolist() == ["02"] * 4
    assert (
        "1 participant whose mean of ok (over rows in which catch was true) was below 0.5 (01; 4 rows, 44.4%) and "
        "1 participant with no value of ok (over rows in which catch was true) (03; 1 row, 11.1%)"
    ) in exclusions(data, steps)
    with pytest.raises(InputError, match="put this one before it"):
        prepare(data, [{"op": "filter", "expression": "!catch"}, *steps])


@pytest.mark.parametrize(
    "steps",
    [
        [ERRORS_GO, {"op": "trim", "column": "rt", "upper": 99}, ACCURATE],
        [ERRORS_GO, {"op": "filter", "expression": "ok"}, ACCURATE],
        [ERRORS_GO, {"op": "compute", "into": "hit", "expression": "ok == 1"}, ACCURATE | {"column": "hit"}],
    ],
)
def test_an_accuracy_rule_after_errors_were_dropped_is_noticed_and_moved(steps):
    assert "could not exclude anyone" in exclusions(SMALL, steps)
    (notice,) = entries(SMALL, steps)[-1].notices
    moved = [steps[place] for place in notice.order]
    assert len(moved) == len(steps)
    assert prepare(SMALL, moved)["id"].tolist() == ["01"] * 3
    assert not any(entry.notices for entry in entries(SMALL, moved))


def test_the_previous_row_after_trimming_is_noticed_but_not_after_dropping_practice():
    previous = {"op": "previous", "column": "rt", "within": ["id"]}
    (notice,) = entries(SMALL, [{"op": "filter", "expression": "rt != 2"}, previous])[-1].notices
    assert notice.order == (1, 0)
    assert not entries(SMALL, [{"op": "filter", "expression": "rt > 1"}, previous])[-1].notices


@pytest.mark.parametrize(
    ("ours", "theirs", "matched"),
    [
        (["01", "02", "10"], [10.0, 1.0], [1, NAN, 0]),
        ([1, 2], ["002", "001"], [1, 0]),
        (["P01", "p2 ", "P10"], ["p1", "P02"], [0, 1, NAN]),
        (["01", "1", "02", "002"], [1, 2], [NAN, 0, NAN, NAN]),
        ([1, 2], ["01", "001", "2"], [NAN, 2]),
        (["1.01", "3"], ["1.1", "3"], [NAN, 1]),
        (["12345678901234567", "3"], ["12345678901234568", "3"], [NAN, 1]),
    ],
)
def test_a_join_matches_codes_only_where_that_is_unambiguous(ours, theirs, matched):
    tables = {"people": pd.DataFrame({"id": theirs, "row": range(len(theirs))})}
    step = {"op": "join", "table": "people", "column": "id", "columns": ["row"]}
    assert prepare(pd.DataFrame({"id": ours}), [step], tables)["row"].tolist() == pytest.approx(matched, nan_ok=True)


def test_a_join_names_whoever_is_left_over_on_either_side():
    steps = read_steps(
        [{"op": "join", "table": "p.csv", "column": "id", "columns": ["age"], "read": {"missing": ["-9"]}}]
    )
    tables = read_joined(steps, {"p.csv": b"id,age\n1,-9\n7,30\n"})
    assert prepare(SMALL, steps, tables)["age"].isna().all()
    ours, theirs = (notice.text for notice in entries(SMALL, steps, tables)[0].notices)
    assert ours == "The table p.csv had no match for id 02, which left 4 rows with no value of age."
    assert "also has 7" in theirs
    assert ours in exclusions(SMALL, steps, tables=tables)


def test_steps_of_format_1_give_their_old_values_and_say_where_those_were_wrong():
    data, tables = SMALL.replace({"id": {"02": "10"}}), {"people": pd.DataFrame({"id": [1, 10], "age": [20, 30]})}
    old = [
        {"op": "arithmetic", "column": "ok", "operator": "==", "right": 1, "into": "hit"},
        {"op": "join", "table": "people", "column": "id", "columns": ["age"]},
        {"op": "filter", "column": "catch", "values": [0]},
        {"op": "exclude", "participant": "id", "values": [1, 10]},
    ]
    steps = read_steps(steps_from_format_1(old))
    found = prepare(data, steps, tables)
    assert (found["hit"].tolist(), found["age"].count(), found["id"].tolist()) == ([0] * 3, 0, ["01"] * 3)
    notices = (notice for _, entry in replay(data, steps, tables) for notice in entry.notices)
    equals, join, exclude = (notice.text for notice in notices if notice.code == "as_spelled")
    assert "4 of 8 rows would instead be given another value of hit" in equals
    assert "4 of 8 rows would instead be given another value of age" in join
    assert "3 of 6 rows would instead be removed" in exclude


def test_the_manuals_example_prints_what_it_shows(monkeypatch, capsys):
    monkeypatch.chdir(Path(__file__).parents[2])
    page = Path("docs/steps.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert capsys.readouterr().out.strip() == " ".join(re.findall(r"^> (.*)", page, re.MULTILINE))


def test_quantile_bins_that_ties_leave_empty_are_told():
    data = pd.DataFrame({"rating": [1, 1, 1, 1, 1, 1, 2, 3]})
    step = {"op": "bin", "column": "rating", "quantiles": 4}
    assert "only 2 of the 4" in exclusions(data, [step])
