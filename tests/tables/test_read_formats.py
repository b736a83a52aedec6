"""Formats and layouts that one program writes."""

import gzip
import io
import json
import lzma
import random
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import scipy.io

from psycore import InputError, read_table
from psycore.tables.reading import files
from psycore.tables.reading.encoding import detected

FILES = Path(__file__).parent / "files"


def read(content, name="a.txt", **options):
    return read_table((name, content.encode() if isinstance(content, str) else content), **options)


def cells(table):
    data = table.data.drop(columns="file")
    return data.astype(object).where(data.notna(), None).to_dict("list")


def mat(**variables):
    scipy.io.savemat(buffer := io.BytesIO(), variables, do_compression=True)
    return buffer.getvalue()


def structs(**fields):
    array = np.empty(len(next(iter(fields.values()))), [(name, object) for name in fields])
    for name, values in fields.items():
        for place, value in enumerate(values):
            array[name][place] = value
    return array


def cell(values):
    return np.array(values, object)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        (
            {"data": {"subject": "AB", "cond": cell(["near", "far", "near"]), "rt": [0.5, np.nan, 0.7]}},
            {"cond": ["near", "far", "near"], "rt": [0.5, None, 0.7], "subject": ["AB"] * 3},
        ),
        (
            {"trial": structs(key=["f", "", "j"], rt=[0.5, np.empty(0), 0.7], stim=[{"size": n} for n in (1, 2, 3)])},
            {"key": ["f", None, "j"], "rt": [0.5, None, 0.7], "stim.size": [1, 2, 3]},
        ),
        (
            {"block": structs(load=[1, 3], x=[[1, 2], [3, 4, 5]], rt=[[0.1, 0.2], [0.3, 0.4, 0.5]])},
            {
                "element": [1, 1, 2, 2, 2],
                "load": [1, 1, 3, 3, 3],
                "x": [1, 2, 3, 4, 5],
                "rt": [0.1, 0.2, 0.3, 0.4, 0.5],
            },
        ),
        (
            {"t": structs(n=[1, 2], rt=[0.1, 0.2], x=[np.arange(40)] * 2, y=[np.arange(40)] * 2)},
            {"n": [1, 2], "rt": [0.1, 0.2]},
        ),
        (
            {"gamma": np.ones((256, 3)), "results": [[1, 0.5], [2, 0.6], [3, 0.7]], "p": {"subID": 7, "hz": 60}},
            {"column 1": [1, 2, 3], "column 2": [0.5, 0.6, 0.7], "subID": [7] * 3},
        ),
        ({"m": [[1, 2, 3], [4, 5, 6]], "labels": cell(["n", "rt"])}, {"n": [1, 2, 3], "rt": [4, 5, 6]}),
        ({"out": cell([["cond", "rt"], ["a", 0.5], ["b", 0.6]])}, {"cond": ["a", "b"], "rt": [0.5, 0.6]}),
        (
            {"out": cell([np.ones((2, 2)), np.zeros((3, 2)), None])[:2], "cols": cell(["x", "rt"])},
            {"element": [1, 1, 2, 2, 2], "x": [1, 1, 0, 0, 0], "rt": [1, 1, 0, 0, 0]},
        ),
        (
            {"d": {"rt": [[1, 2, 3], [4, 5, 6]], "ok": [[0, 1, 1], [1, 1, 0]], "load": [4, 8]}},
            {"index 1": [1, 1, 1, 2, 2, 2], "index 2": [1, 2, 3] * 2, "load": [4, 4, 4, 8, 8, 8]}
            | {"rt": [1, 2, 3, 4, 5, 6], "ok": [0, 1, 1, 1, 1, 0]},
        ),
        (
            {"exp": {"design": {"size": [1, 2, 3], "side": [0, 1, 0]}, "answers": {"rt": [4, 5, 6]}}},
            {"size": [1, 2, 3], "side": [0, 1, 0], "rt": [4, 5, 6]},
        ),
        (
            {"block": structs(load=[1, 3], trial=[structs(rt=[1, 2], ok=[1, 0]), structs(rt=[3, 4], ok=[0, 1])])},
            {"element": [1, 1, 2, 2], "load": [1, 1, 3, 3], "trial.rt": [1, 2, 3, 4], "trial.ok": [1, 0, 0, 1]},
        ),
        (
            {"s": structs(who=["a", "b"], data=[np.ones((2, 2)), np.zeros((2, 2))])},
            {"element": [1, 1, 2, 2], "column 1": [1, 1, 0, 0], "column 2": [1, 1, 0, 0], "who": [*"aabb"]},
        ),
        ({"m": np.arange(60).reshape(2, 30)}, {"column 1": [*range(30)], "column 2": [*range(30, 60)]}),
        ({"level": [1, 2, 3], "rt": [4, 5, 6], "rect": [0, 0, 8, 6]}, {"level": [1, 2, 3], "rt": [4, 5, 6]}),
    ],
)
def test_matlab_variables(variables, expected):
    assert cells(read(mat(**variables), "a.mat")) == expected


def test_one_of_several_matlab_tables_can_be_picked():
    content = mat(practice={"n": [1, 2], "rt": [3, 4]}, main={"n": [1, 2, 3], "rt": [5, 6, 7]})
    assert read(content).sheets == ("practice", "main")
    assert [cells(read(content, sheet=sheet))["rt"] for sheet in (None, "practice")] == [[5, 6, 7], [3, 4]]
    with pytest.raises(InputError, match="None of its variables is a table"):
        read(mat(x=3))


def test_matlab_7_3(tmp_path):
    def put(group, name, value):
        text = isinstance(value, str)
        array = group.create_dataset(name, data=np.uint16([[ord(c)] for c in value]) if text else np.atleast_2d(value))
        array.attrs["MATLAB_class"] = np.bytes_("char" if text else "double")
        return array.ref

    with h5py.File(path := tmp_path / "a.mat", "w", userblock_size=512) as file:
        data, held = file.create_group("data"), file.create_group("#refs#")
        put(data, "rt", [0.5, 0.6, 0.7]), put(data, "level", [1.0, 2.0, 3.0])
        data.create_dataset("word", data=np.uint16([[*b"ace"], [*b"bdf"]])).attrs["MATLAB_class"] = np.bytes_("char")
        refs = [put(held, str(n), value) for n, value in enumerate(["cond", "aa", "bb", "size", 1.0, 2.0])]
        file.create_dataset("out", data=np.array(refs, h5py.ref_dtype).reshape(2, 3))
        file["out"].attrs["MATLAB_class"] = np.bytes_("cell")
    header = b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM"
    content = header + path.read_bytes()[len(header) :]
    assert cells(read(content)) == {"level": [1, 2, 3], "rt": [0.5, 0.6, 0.7], "word": ["ab", "cd", "ef"]}
    assert cells(read(content, sheet="out")) == {"cond": ["aa", "bb"], "size": [1, 2]}


def test_an_r_workspace():
    table = read_table(FILES / "r/workspace.RData")
    assert table.sheets == ("trials", "people", "more$grid")
    first = {name: column[:2] for name, column in cells(table).items()}
    assert first == {
        "id": [1, 1],
        "cond": ["low", "high"],
        "rt": [None, 0.41],
        "word": ["groß", None],
        "ok": [None, True],
        "day": ["2020-03-01", "2020-03-02"],
        "z": pytest.approx([-5.5 / 13**0.5, -4.5 / 13**0.5]),
    }
    assert table.data["cond"].cat.categories.tolist() == ["low", "high"]
    picked = [cells(read_table(FILES / "r/workspace.RData", sheet=name)) for name in table.sheets[1:]]
    assert picked == [{"row": ["ann", "bo", "cy"], "age": [20, None, 22]}, {"a": [1, 2, 3], "b": [4, 5, 6]}]


def test_an_r_list_with_a_table_for_each_participant_is_stacked():
    found = cells(read_table(FILES / "r/split.rds"))
    assert found["element"] == found["id"] == [1] * 4 + [2] * 4 + [3] * 4


@pytest.mark.parametrize("kind", ["sav", "dta", "xport"])
def test_labels_are_taken_over(kind, tmp_path):
    frame = pd.DataFrame({"grp": [2, 1, 2], "like": [1, 2, 3], "rt": [0.5, 0.6, 0.7]})
    values = {"variable_value_labels": {"grp": {1: "young", 2: "old"}, "like": {1: "not", 3: "very"}}}
    write = getattr(pyreadstat, f"write_{kind}")
    write(frame, tmp_path / "a", column_labels={"rt": "Response time"}, **({} if kind == "xport" else values))
    table = read_table(tmp_path / "a")
    assert table.labels.column("rt") == "Response time" and table.data["like"].tolist() == [1, 2, 3]
    if kind != "xport":
        assert table.data["grp"].cat.categories.tolist() == ["young", "old"]
        assert [table.labels.level("like", value) for value in (1, 2, 3)] == ["not", "2", "very"]


def test_a_sas_table():
    table = read_table(FILES / "sas/trials.sas7bdat")
    assert cells(table) == {"word": ["groß", "klein"], "rt": [0.5, None], "day": ["2020-01-02", "2020-01-03"]}


def test_statas_short_floats_keep_their_digits():
    pd.DataFrame({"level": np.float32([0.1, 0.3])}).to_stata(buffer := io.BytesIO(), write_index=False)
    assert cells(read(buffer.getvalue())) == {"level": [0.1, 0.3]}


def test_an_eprime_export_that_was_saved_as_a_workbook():
    text = (FILES / "eprime_export/export.txt").read_bytes()
    rows = pd.read_csv(io.BytesIO(text), sep="\t", header=None, encoding=detected(text))
    rows.to_excel(buffer := io.BytesIO(), header=False, index=False, engine="xlsxwriter")
    assert cells(read(buffer.getvalue())) == cells(read(text))


def test_an_impossible_date_costs_only_itself(tmp_path):
    frame = pd.DataFrame({"day": [13_797_302_400.0, 9e13, np.nan], "rt": [1, 2, 3]})
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_format={"day": "DATE11"})
    assert cells(read_table(tmp_path / "a.sav")) == {"day": ["2020-01-02", None, None], "rt": [1, 2, 3]}


def frame(level, **values):
    lines = [
        f"Level: {level}",
        "*** LogFrame Start ***",
        *(f"{k}: {v}" for k, v in values.items()),
        "*** LogFrame End ***",
    ]
    return "".join("\t" * (level - 1) + line + "\r\n" for line in lines)


def test_an_eprime_log_gives_each_trial_its_block_and_session():
    log = (
        "*** Header Start ***\r\nLevelName: Session\r\nLevelName: Block\r\nLevelName: Trial\r\nSubject: 4\r\n"
        "*** Header End ***\r\n"
        + frame(3, Procedure="T", RT=401)
        + frame(3, Procedure="T", RT=402)
        + frame(2, Procedure="Easy", Load=1)
        + frame(3, Procedure="T", RT=403)
        + frame(2, Procedure="Hard", Load=3)
    )
    expected = {
        "Subject": [4] * 3,
        "Procedure": ["T"] * 3,
        "RT": [401, 402, 403],
        "Procedure[Block]": ["Easy", "Easy", "Hard"],
        "Load": [1, 1, 3],
    }
    assert cells(read((log + frame(1, Subject=4)).encode("utf-16"))) == expected
    broken = read(log + frame(3, Procedure="T", RT=404)[:-30])
    assert cells(broken) == expected and any("breaks off" in note.text for note in broken.notes)


def test_presentations_second_table_can_be_picked_and_its_logs_are_found_in_a_folder():
    log = (FILES / "presentation_log/x1-demo.log").read_bytes()
    assert read(log, sheet="stimuli").data["RT"].sum() == 66030
    assert cells(read(log.replace(b"\nx1\t5\t", b"\n\nx1\t5\t"))) == cells(read(log))
    table = read_table([("x1.log", log), ("x2.log", log.replace(b"x1", b"x2")), ("diary.log", b"1\ta\n2\tb\n")])
    assert table.files == ("x1.log", "x2.log")


def test_ibex_rows_that_come_in_groups():
    text = (
        "#\n# Results on Monday\n# The lines below this comment are in groups of 2.\n#\n"
        "# Line 1:\n#     Col. 1: Item.\n#     Col. 2: Sentence.\n"
        "# Line 2:\n#     Col. 1: Item.\n#     Col. 2: Answer.\n#     Col. 3: Time.\n"
        "1,Yes%2C sir\n1,5,900\n2,No\n2,3,800\n"
    )
    found = cells(read(text * 2))
    assert found["Sentence"][:4] == ["Yes, sir", None, "No", None] and found["Time"][:4] == [None, 900, None, 800]
    assert found["session"] == [1] * 4 + [2] * 4


def test_what_a_session_says_once_reaches_all_its_rows():
    sessions = [[{"url": {"id": who}}, {"rt": 1}, {"rt": 2, "participant": who}, {"note": "end"}] for who in "ab"]
    lines = [json.dumps(session) for session in sessions]
    table = read("\n".join([lines[0], lines[1][:30], lines[1]]))
    found = cells(table)
    assert found["url.id"] == found["participant"] == [*"aaaabbbb"] and found["note"].count("end") == 2
    assert any("Skipped line 2" in note.text for note in table.notes)
    assert cells(read("\n".join(["Consent given.", *lines]))) == found
    with pytest.raises(InputError, match="cut short"):
        read(json.dumps(sessions[0], indent=1)[:-20])


FIRST, SECOND = [{"rt": 1}, {"rt": 2}], [{"rt": 3}, {"rt": 4}]


@pytest.mark.parametrize(
    ("lines", "who"),
    [
        ([[{"a": FIRST, "b": SECOND}]], "element"),
        ([[[{"id": "a", "trials": FIRST}, {"id": "b", "trials": SECOND}]]], "id"),
        ([[{"id": who, "data": {"trials": trials}}] for who, trials in (("a", FIRST), ("b", SECOND))], "id"),
        ([[{"rt": [1, 2, 3, 4], "id": [*"aabb"]}]], "id"),
        ([[{"id": "a"}], [FIRST], [{"id": "b"}], [SECOND]], "id"),
        ([[{"id": "a"}, *FIRST], [{"id": "b"}, *SECOND]], "id"),
    ],
)
def test_trials_are_found_however_json_nests_them(lines, who):
    data = read("\n".join("".join(map(json.dumps, line)) for line in lines)).data.dropna()
    assert data["rt"].tolist() == [1, 2, 3, 4] and data[who].tolist() == [*"aabb"]


def test_one_of_several_json_lists_can_be_picked():
    text = json.dumps({"id": 7, "easy": FIRST, "hard": SECOND})
    assert read(text).sheets == ("easy", "hard") and cells(read(text, sheet="hard")) == {"id": [7, 7], "rt": [3, 4]}


def test_a_trials_own_samples_do_not_become_rows():
    assert len(read(json.dumps([{"rt": rt, "mouse": [{"x": 1}, {"x": 2}]} for rt in (1, 2, 3)])).data) == 3


def test_a_session_over_several_lines_that_broke_off_is_skipped_but_a_damaged_one_is_refused():
    whole = '[\n{"rt": 1},\n{"rt": 2}]\n'
    assert cells(read(whole + '[\n{"rt": 9},\n' + whole)) == {"rt": [1, 2, 1, 2], "session": [1, 1, 2, 2]}
    with pytest.raises(InputError, match="Line 4 is not valid JSON"):
        read(whole + '[{"rt": 9,}]\n')


def archive(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("a.jasp", archive({"internal.sqlite": ""}), "JASP.*Export"),
        ("a.xlsx", archive({"xdata.json": "", "analyses.json": ""}), "JASP.*Export"),
        ("a.edat2", b"\xd0\xcf\x11\xe0", "E-DataAid.*Export"),
        ("a.mat", b"# Created by Octave 8\n", "Octave.*-v7"),
    ],
)
def test_closed_formats_are_named_with_the_way_out(name, content, named):
    with pytest.raises(InputError, match=named):
        read(content, name)


@pytest.mark.parametrize("spelled", ["Jörg".encode(), "Jo\u0308rg".encode(), "Jörg".encode("cp850")])
def test_names_in_a_zip_do_not_depend_on_the_system(spelled):
    stand_in = "X" * len(spelled)  # so that the archive has no UTF-8 flag
    content = archive({f"d\\{stand_in}.csv": "x,y\n1,2\n", "d\\": ""}).replace(stand_in.encode(), spelled)
    assert read(content, "a.zip").data["file"].tolist() == ["Jörg"]


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress])
def test_compressed_files_keep_the_limit(pack, monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 10**5)
    assert read(archive({"p1.csv.gz": pack(b"x,y\n1,2\n")}), "a.zip").data["file"].tolist() == ["p1"]
    with pytest.raises(InputError, match="limit"):
        read_table([(f"{n}.csv.gz", pack(b"0,0\n" * 10**4)) for n in range(3)])
    with pytest.raises(InputError, match="cut short"):
        read(pack(b"x,y\n1,2\n")[:-9], "a.csv.gz")


def test_a_chosen_encoding_is_simply_used():
    assert cells(read("słowo,n\nżółć,1\n".encode("iso8859_2"), encoding="latin2"))["słowo"] == ["żółć"]
    assert cells(read("w,n\na,1\n".encode("utf-16-be")))["w"] == ["a"]
    assert cells(read(("w,n\n" + "a,1\n" * 10**5 + "Ä,2\n").encode("cp1252")))["w"][-1] == "Ä"
    with pytest.raises(InputError, match="not utf-8"):
        read(b"w,n\n" + b"a,1\n" * 10**4 + b"\xc4,1\n", encoding="utf-8")
    for encoding, named in (("klingon", "no text encoding"), ("rot13", "no text encoding"), ("utf-8", "not utf-8")):
        with pytest.raises(InputError, match=named):
            read(b"w,n\n\xc4,1\n", encoding=encoding)


OWN_LAYOUTS = [
    "eprime_log/Demo-7-1.txt",
    "eprime_export/export.txt",
    "presentation_log/x1-demo.log",
    "pcibex/results.csv",
    "jatos_sessions/results.txt",
    "jatos_dropout/results.txt",
    "percent/scores.csv",
    "dot_missing/report.txt",
]
PIECES = [
    b"\n",
    b"\t",
    b",",
    b'"',
    b"#",
    b"# 99. x.\n",
    b"[",
    b"}",
    b":",
    b"%",
    b"\0",
    b"\xc3",
    b"Mean",
    b"\\ud800",
    b"\r",
]


def damaged(content, rng):
    for _ in range(rng.randint(1, 6)):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 1, 5, 80, len(content)])
        content = content[:start] + rng.choice([b"", rng.choice(PIECES), content[start:end][:200] * 2]) + content[end:]
    return content


@pytest.mark.parametrize("name", OWN_LAYOUTS)
def test_a_damaged_file_gives_a_table_or_a_message(name, tries=40):
    whole, rng, tables = (FILES / name).read_bytes()[:3000], random.Random(name), 0
    for _ in range(tries):
        try:
            tables += len(read(damaged(whole, rng)).data) > 0
        except InputError as error:
            assert "a.txt" in str(error)
    assert tables
