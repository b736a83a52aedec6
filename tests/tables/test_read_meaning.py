"""Which cells are labels, and which rows, sheets and files are trials."""

import io

import numpy as np
import pandas as pd
import pytest

from psycore import InputError, fit_regression, prepare, read_table
from psycore.core.choices import plain
from psycore.present.labels import Labels
from psycore.tables.fingerprint import fingerprint
from psycore.tables.offers import find_offers
from psycore.tables.overview import overview
from psycore.tables.reading.format_1 import as_read_then
from psycore.tables.steps.join import read_joined


def column(name, values, **options):
    text = f"{name}\tn\n" + "".join(f"{value}\t{place}\n" for place, value in enumerate(values))
    return read_table(("a.tsv", text.encode()), **options).data[name]


def trials(who, rows=12, **more):
    rng = np.random.default_rng(who)
    cond = np.resize(["near", "far"], rows)
    return pd.DataFrame({"participant": f"{who:02}", "cond": cond, "rt": rng.integers(400, 900, rows), **more})


def csv(name, frame):
    return name, frame.to_csv(index=False).encode()


def book(name, **sheets):
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="xlsxwriter") as writer:
        for title, frame in sheets.items():
            frame.to_excel(writer, sheet_name=title, index=False)
    return name, buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", ["baseline", *[0.1, 0.2, 0.4] * 10]),
        ("x", ["catch", *np.repeat(np.arange(20) / 4, 3)]),
        ("x", [*range(1, 30), "12b"]),
        ("x", [*np.repeat(range(101, 400, 10), np.arange(30) + 3), "112b", "112b"]),
        ("subject", [*range(1001, 9000, 400), "anna"]),
        ("item", ["1.1", "1.3", "1.10", "2.2"]),
        ("item", ["1.2", "1.7", "1.20", "1.13"]),
        ("key", ["z", "."] * 10 + ["z"] * 5),
        ("x", ["85%", 85, 70]),
        ("cue", [1, 2, 3] * 10 + ["no cue"] * 3),
        ("soa", [50, 100, "none"] * 10),
        ("trial", ["practice"] * 3 + [*range(1, 60)]),
        ("item", ["1.1", "1.10", "2", "3.1"]),
    ],
)
def test_labels_stay_as_they_are_written(name, values):
    assert column(name, values).tolist() == list(map(str, values))


@pytest.mark.parametrize("word", ["timeout", "no response", "?", "too slow", ".", "n.a.", "BEGIN TASK", "about 2"])
def test_a_word_for_no_value_among_a_few_levels_is_a_gap(word):
    found = column("x", [1, 2, 3] * 10 + [word])
    assert found.sum() == 60 and found.isna().sum() == 1


def test_any_word_among_measures_is_a_gap():
    assert column("rating", [1, 2, 3] * 10 + ["oops"]).sum() == 60
    assert column("x", [*range(400, 900, 10), "51o"]).count() == 50


def test_a_named_level_can_be_fitted():
    data = trials(1, 101).assign(block=column("block", ["practice"] * 5 + [1, 2, 3] * 32))
    assert len(fit_regression(data, "rt ~ block").coefficients) == 4
    with pytest.raises(InputError, match="holds numbers"):
        fit_regression(data.replace("practice", "timeout"), "rt ~ block")


def test_dots_and_percentages():
    assert column("cond", ["a", "b"] * 5 + ["."]).isna().sum() == 1
    assert column("x", ["85%", "7 %", "0", "100%", "12.5%"]).tolist() == [0.85, 0.07, 0, 1, 0.125]
    assert column("x", ["85,5%", "7,25 %"]).tolist() == [0.855, 0.0725]


@pytest.mark.parametrize("mark", [".", ","])
def test_the_quick_way_to_numbers_agrees_with_the_careful_one(mark):
    rng = np.random.default_rng(1)
    pool = ["1.5", "2.25", "-3", "10", "0.5", "1e-3", "NA", "", "timeout", ".", "007", "5.", "+2", "inf", "1.10", "1.1"]
    for _ in range(60):
        values = [cell.replace(".", mark) for cell in [*rng.choice(pool[:5], 20), *rng.choice(pool, 3)]]
        careful = column("x", values, decimal=mark, missing=["never"])
        pd.testing.assert_series_equal(column("x", values, decimal=mark), careful, check_exact=True)


PEOPLE = "id,group,con,inc\n" + "".join(f"P{n},a,{500 + n * n},{600 + 7 * n}\n" for n in range(1, 7))


@pytest.mark.parametrize(
    "closing",
    [
        "M,,515.2,624.5\nSD,,13.4,13.1\n",
        "Alle,,515.17,624.5\nStreuung,,13.4,13.1\n",
        ",,515.17,624.5\n,,13.4,13.1\n",
        ",Mean,515,625\n,SD,13,13\n",
        "\n,,con,inc\nMean,,515,625\n\nP3 was tired,,,\n",
        "Notes,,,\n,P3 was late,,\n,,,checked twice\n",
        ",see the lab book,,\n",
        "Mean,a,515,625\nMean,b,520,630\nSD,a,13,13\nSD,b,14,14\n",
        "Median,,512,624\nIQR,,20,17\n",
        "\nP3,fell asleep,,\nP5,came late,,\n",
    ],
)
def test_summaries_and_remarks_are_no_participants(closing):
    data = read_table(("a.csv", (PEOPLE + closing).encode())).data
    assert data["id"].tolist() == [f"P{n}" for n in range(1, 7)] and data["inc"].dtype.kind == "i"


@pytest.mark.parametrize("last", ["pilot,a,520,610\n", ",a,520,610\n", "P7,,,\n", "MW,b,510,640\n"])
def test_an_unusual_last_participant_stays(last):
    assert len(read_table(("a.csv", (PEOPLE + last).encode())).data) == 7


def test_means_of_groups_within_a_table_are_no_participants():
    text = PEOPLE.replace("P4,", "Mean a,,505,614\nSD a,,4,7\nP4,")
    assert read_table(("a.csv", text.encode())).data["id"].tolist() == [f"P{n}" for n in range(1, 7)]


@pytest.mark.parametrize(
    ("labels", "closing"),
    [("Ann Ben Cem Ida Max", "Mean,4,500\nSD,1,30\n"), ("Ann Ben Cem Max Min", ""), ("dog cat elm range mean", "")],
)
def test_names_and_words_that_are_also_statistics_stay(labels, closing):
    rows = zip(labels.split(), [5, 8, 2, 3, 7], [500, 510, 620, 480, 555], strict=True)
    text = "name,n,rt\n" + "".join(f"{label},{n},{rt}\n" for label, n, rt in rows) + closing
    assert read_table(("a.csv", text.encode())).data["name"].tolist() == labels.split()


@pytest.mark.parametrize("columns", [["con", "inc", "id"], ["con", "inc"]])
def test_means_are_known_by_their_values_where_no_label_comes_first(columns):
    people = pd.read_csv(io.StringIO(PEOPLE))
    summary = people[["con", "inc"]].agg(["mean", "std"]).round(2).assign(id=["MW", "SD"])
    assert len(read_table(csv("a.csv", pd.concat([people, summary])[columns])).data) == 6


def test_clean_tables_lose_no_row(tries=60):
    for seed in range(tries):
        rng = np.random.default_rng(seed)
        n = rng.integers(5, 25)
        names = ["Max", "Min", "Ann", "Jo", *(f"{letter}im" for letter in "ABCDEFGHIJKLNOPRSTVW")]
        kinds = {
            "id": np.arange(n) + 1,
            "name": rng.permutation(names)[:n],
            "code": [f"S{who}" for who in rng.permutation(n)],
            "sex": np.sort(rng.choice(["F", "M"], n, p=[0.8, 0.2])),
            "skill": rng.choice(["Low", "Average", "High"], n),
            "rating": rng.integers(1, 6, n),
            "rt": rng.normal(500, 50, n).round(rng.integers(3)),
            "acc": np.where(rng.random(n) < 0.2, np.nan, rng.random(n).round(2)),
        }
        data = pd.DataFrame(kinds)[list(dict.fromkeys([*rng.permutation(list(kinds))[: rng.integers(2, 7)], "rt"]))]
        assert len(read_table(csv("a.csv", data)).data) == n, data


def test_an_answer_on_the_last_screen_stays():
    text = "word,rt,n,end.keys,participant\n" + "".join(f"red,0.{n}1,{n},,p1\n" for n in range(9)) + ",,,yes,p1\n"
    assert read_table(("a.csv", text.encode())).data["end.keys"].iloc[-1] == "yes"


AGES = pd.DataFrame({"participant": [1, 2, 3], "age": [21, 67, 30]})


@pytest.mark.parametrize(
    "extra",
    [
        book("conditions.xlsx", Sheet1=pd.DataFrame({"cond": ["near", "far"] * 40, "corrAns": "f"})),
        csv("words.csv", pd.DataFrame({"cond": ["near", "far"] * 9})),
        csv("info.csv", AGES),
        csv("summary.csv", pd.DataFrame({"participant": [1, 2], "rt": [500.5, 600.5]})),
        csv("aggregated.csv", trials(9, 4)),
        csv("p1 copy.csv", trials(1)),
        csv("recording.csv", pd.DataFrame(np.arange(400).reshape(-1, 4), columns=[*"txyp"])),
        book("p1.xlsx", Sheet1=trials(1)),
        ("metadata.json", b'{"name": "Study", "rate": 60}'),
        ("order.json", b"[[1, 2], [2, 1]]"),
        ("README.txt", b"This study ran in May.\nAsk the lab for more.\n"),
    ],
    ids=lambda extra: extra[0],
)
def test_a_folders_other_files_are_listed_and_not_stacked(extra):
    files = [csv(f"p{who}.csv", trials(who)) for who in (1, 2, 3)]
    table = read_table([*files, extra])
    pd.testing.assert_frame_equal(table.data, read_table(files).data)
    assert [file for file, _ in table.left_out] == [extra[0]]
    assert sum(extra[0] in note.text for note in table.notes) == 1


def test_files_that_belong_are_stacked_and_the_user_can_choose_otherwise():
    files = [csv("first.csv", trials(1)), csv("second.csv", trials(2, load=3, hand="left")), csv("info.csv", AGES)]
    assert read_table(files).files == ("first.csv", "second.csv")
    assert read_table(files, like="info.csv").files == ("info.csv",)
    assert len(read_table(files, keep_all_files=True).data) == 27


@pytest.mark.parametrize("names", [("exp.1", "exp.2"), ("a_sham.csv", "a_stim.csv"), ("data.csv", "data.txt")])
def test_a_name_alone_costs_no_participant(names):
    assert len(read_table([csv(names[0], trials(1, 40)), csv(names[1], trials(2, 40, current=2))]).data) == 80


def test_a_participants_damaged_file_is_never_just_left_out():
    with pytest.raises(InputError, match=r"anna\.csv"):
        read_table([csv("bo.csv", trials(1)), ("anna.csv", b"participant,cond,rt\n2,near,0,5\n2,far,0,6\n")])


def test_a_merged_file_beside_its_parts_counts_once():
    parts = {f"p{who}": trials(who) for who in (1, 2, 3)}
    merged = pd.concat(parts.values())
    assert len(read_table([csv("all.csv", merged), *(csv(f"{n}.csv", part) for n, part in parts.items())]).data) == 36
    assert len(read_table(book("a.xlsx", **parts, everyone=merged)).data) == 36


def test_a_restarted_run_counts_once_but_a_continued_one_and_a_second_session_are_kept():
    def run(who, day, rows=12, session=1):
        return csv(f"{who}_task_2026-03-0{day}_10h15.22.123.csv", trials(who, rows, session=session))

    others = [run(who, 1) for who in (1, 2, 3)]
    table = read_table([*others, run(7, 1, rows=4), run(7, 2)])
    assert len(table.data) == 48 and "broken off after 4 rows" in table.left_out[0].reason
    assert len(read_table([*others, run(7, 1, rows=4), run(7, 2, rows=8)]).data) == 48
    assert len(read_table([*others, run(7, 1), run(7, 2, rows=4, session=2)]).data) == 52


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ({"1_1709288100": 4, "1_1709288500": 20}, 20),
        ({"1": 20, "2": 20, "3": 4, "3_1": 20}, 60),
        ({"1_1709288100": 20, "2_1709288200": 2, "2_1709288300": 5, "2_1709288400": 20}, 40),
        ({"1_1709288100": 5, "1_1709288200": 20, "2_1709288300": 5, "2_1709288400": 20}, 50),  # practice, then trials
        ({"1_1709288100": 26, "2_1709288200": 22, "3_1709288300": 16, "3_1709288400": 30}, 94),  # staircases
    ],
)
def test_which_short_runs_were_restarted(rows, kept):
    assert len(read_table([csv(f"{name}.csv", trials(int(name[0]), n)) for name, n in rows.items()]).data) == kept


@pytest.mark.parametrize("names", [("young", "old"), ("controls", "subjects"), ("P1", "P2")])
def test_a_sheet_for_each_group_is_stacked(names):
    sheets = {names[0]: trials(1, 40), names[1]: trials(2, hand="left", note="x"), "excluded": trials(3)}
    table = read_table(book("a.xlsx", **sheets))
    assert table.data["sheet"].unique().tolist() == list(names) and "Not read: excluded" in table.notes[0].text


def test_sheets_are_stacked_unless_they_repeat_each_other():
    table = read_table(book("a.xlsx", ages=AGES, anna=trials(1), bo=trials(2, 10).rename(columns=str.upper)))
    assert table.data["sheet"].value_counts().to_dict() == {"anna": 12, "bo": 10} and table.data["rt"].count() == 22
    assert len(read_table(book("a.xlsx", first=trials(1), second=trials(1)[:9])).data) == 12
    assert len(read_table(book("a.xlsx", raw=trials(1), cleaned=trials(1).assign(rt=1)[:9])).data) == 12


def accepted(table, files=()):
    """The table after every offer, and the buttons that were pressed."""
    data, pressed = table.data, []
    while offers := find_offers(data, table.beside):
        data = prepare(data, [offers[0].step], read_joined([offers[0].step], dict(files)))
        pressed.append(offers[0].action)
    return data, pressed


def test_psychopys_instructions_and_practice_are_offered_for_dropping():
    text = (
        "word,practice.thisN,trials.thisN,key.rt,participant\n,,,,\nred,0,,0.9,\ntan,,0,0.5,\nred,,1,,\n,,,,\n"
    ).replace(",\n", ",x\n")
    data, pressed = accepted(read_table([(f"{who}_stroop_2026.csv", text.encode()) for who in ("01", "02")]))
    assert pressed == ["Drop instruction rows", "Drop practice", "Take the participant from the file name"]
    assert data["trials.thisN"].tolist() == [0, 1, 0, 1]  # the trial without a response stays
    assert data["participant_from_file"].tolist() == ["01", "01", "02", "02"]


def test_labelled_rows_are_offered_for_dropping_and_clean_trials_are_left_alone():
    kinds = ["instructions", "practice", "fixation", "test", "test", "debrief"]
    assert accepted(read_table(csv("a.csv", trials(1, 6, task=kinds))))[0]["task"].tolist() == ["test", "test"]
    assert len(accepted(read_table(csv("a.csv", trials(1, 4, practice=["yes", "no", "no", "no"]))))[0]) == 3
    assert accepted(read_table([csv(f"{who}.csv", trials(who)) for who in (1, 2)]))[1] == []


@pytest.mark.parametrize("in_one_book", [False, True])
def test_a_table_of_participants_is_offered_for_joining(in_one_book):
    everyone = pd.concat([trials(who) for who in (1, 2, 3)])
    files = [book("a.xlsx", data=everyone, ages=AGES)] if in_one_book else [csv("a.csv", everyone), csv("b.csv", AGES)]
    data, _ = accepted(read_table(files), files)
    assert data.groupby("participant")["age"].mean().to_dict() == {"01": 21, "02": 67, "03": 30}


def test_the_list_of_columns_has_a_late_level_and_marks_what_it_omits():
    data = pd.DataFrame({"five": [*[1, 2, 3, 4] * 10_000, 5], "many": np.resize([*"abcdefghi"], 40_001)})
    assert overview(data, Labels())["Values"].tolist() == ["1, 2, 3, 4 and 5", "a, b, c, d, e and 4 more"]


def test_the_reading_of_format_1_can_be_restored():
    files = [csv("a.csv", trials(1, 31, block=["practice", *[1, 2, 3] * 10])), csv("info.csv", AGES)]
    then = read_table(files, keep_all_files=True, as_number=["block"]).data[["block", "rt"]]
    found = as_read_then(read_table(files), lambda options: read_table(files, **plain(options)), fingerprint(then))
    assert found.repeated and (len(found.table.data), found.table.data["block"].isna().sum()) == (34, 4)
    assert [note.option for note in found.differences] == ["keep_all_files", "as_number"]


def test_a_last_word_that_format_1_took_for_a_summary_is_named_as_the_cause():
    table = read_table(("a.csv", b"word,rt\ndog,500\ncat,510\nelm,620\nrange,480\nmean,555\n"))
    found = as_read_then(table, lambda _: table, fingerprint(table.data.head(4)))
    assert not found.repeated and "The last row, 'mean', is read as data" in str(*found.differences)


@pytest.mark.parametrize("name", ["Max", "SE"])
def test_a_last_participant_who_is_named_like_a_statistic_may_be_of_average_age(name):
    text = f"name,age,sex\nIda,20,f\nJo,31,m\nBen,24,m\nEva,29,f\n{name},26,m\n"
    assert len(read_table(("a.csv", text.encode())).data) == 5
