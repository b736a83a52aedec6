import csv
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from psycore import InputError, read_table
from psycore.tables.reading import files

CASES = sorted((Path(__file__).parent / "files").glob("*/expected.json"))


def read(text, name="a.csv", **options):
    return read_table((name, text.encode() if isinstance(text, str) else text), **options)


def cells(text, **options):
    data = read(text, **options).data.drop(columns="file")
    return data.astype(object).where(data.notna(), None).to_dict("list")


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.parent.name)
def test_layouts_of_lab_software(path):
    case = json.loads(path.read_text())
    paths = [file for file in path.parent.iterdir() if file != path]
    if case["outcome"] == "refusal":
        with pytest.raises(InputError, match=f"(?i){paths[0].name}.*({'|'.join(case['mentions'])})"):
            read_table(paths)
        return
    data = read_table(paths).data
    assert len(data) == case["rows"]

    def meant(name):
        return [data[column] for column in data if name.startswith("?") or column == name.removeprefix("*")]

    for name, want in case["numeric"].items():
        assert any(
            column.dtype.kind in "if"
            and column.sum() == pytest.approx(want["sum"])
            and column.count() == want.get("count", column.count())
            for column in meant(name)
        )
    for name, want in case["text"].items():
        assert any(sorted(column.dropna().unique()) == want for column in meant(name))
    if "groups" in case:
        assert data.groupby("session").size().tolist() == case["groups"]


@settings(max_examples=250)
@given(
    st.integers(0, 10**6),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), (",", ","), ("|", ".")]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "NA", "NaN", "n/a"]),
    st.sets(st.sampled_from(["title", "details", "units", "blank", "trailing", "footer", "quoted"])),
)
def test_generated_tables_survive_every_layout(seed, marks, encoding, line_end, gap, extras):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(6, 40))
    table = pd.DataFrame(
        {
            "id": np.resize(["007", "7", "012"], n),
            "Größe": np.resize(["groß, hell", 'a "b"', "x;y"], n),
            "rt": np.where(np.arange(n) == 3, np.nan, rng.uniform(0.1, 2, n).round(4)),
            "trial": np.arange(n) - 2,
        }
    ).sample(frac=1, axis=1, random_state=seed)
    rows = [[str(cell).replace(".", marks[1]).replace("nan", gap) for cell in row] for row in table.to_numpy()]
    units = (
        [["s" if name == "rt" else "count" if name == "trial" else "" for name in table]] if "units" in extras else []
    )
    top = ([["Study of size, part 2"], []] if "title" in extras else []) + (
        [["Exported", "2024-01-02"], ["Version", "3"], []] if "details" in extras else []
    )
    rows = [
        list(table.columns),
        *units,
        *rows[:2],
        *([[""] * 4] if "blank" in extras else []),
        *rows[2:],
        *([["END OF FILE"]] if "footer" in extras else []),
    ]
    quoting = csv.QUOTE_ALL if "quoted" in extras else csv.QUOTE_MINIMAL
    csv.writer(text := io.StringIO(), delimiter=marks[0], lineterminator=line_end, quoting=quoting).writerows(
        top + [row + ([""] if "trailing" in extras else []) for row in rows]
    )
    assert_frame_equal(read(text.getvalue().encode(encoding)).data.drop(columns="file"), table, check_exact=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rt\n0,435\n1,2\n", {"rt": [0.435, 1.2]}),
        ('id,rt\na,"1,234"\nb,987\n', {"id": ["a", "b"], "rt": [1234, 987]}),
        ("id;rt\na;1.234,5\nb;987,25\n", {"id": ["a", "b"], "rt": [1234.5, 987.25]}),
        ('"x" "y z"\n"1" 0.5 "a b"\n"2" 0.7 "c"\n', {"row": [1, 2], "x": [0.5, 0.7], "y z": ["a b", "c"]}),
        ("id,100,200\nann,0.5,0.6\nbob,0.7,0.8\n", {"id": ["ann", "bob"], "100": [0.5, 0.7], "200": [0.6, 0.8]}),
        ("P1,0.5\nP2,0.7\nP3,0.9\n", {"column 1": ["P1", "P2", "P3"], "column 2": [0.5, 0.7, 0.9]}),
        ("id,rt\ns1,1\nid,rt\ns2,2\ns3,3\n", {"id": ["s1", "s2", "s3"], "rt": [1, 2, 3]}),
        ("id,x,rt\ns1,1,2\ns1,2\ns2,3,4\n", {"id": ["s1", "s1", "s2"], "x": [1, 2, 3], "rt": [2, None, 4]}),
        ("id,rt\ns1,1\ns2,2\nTotal,3\n", {"id": ["s1", "s2"], "rt": [1, 2]}),
        ("mood,rt\nNA,1\nPA,2\nNA,3\nPA,\n", {"mood": ["NA", "PA", "NA", "PA"], "rt": [1, 2, 3, None]}),
        ("key,rt\nf,1\nNone,None\nj,3\n", {"key": ["f", None, "j"], "rt": [1, None, 3]}),
        ("dose,ok\n1,TRUE\n2,false\ncontrol,\n", {"dose": ["1", "2", "control"], "ok": [True, False, None]}),
        (
            "id,y\n12345678901234567890,1\n12345678901234567891,2\n",
            {"id": ["12345678901234567890", "12345678901234567891"], "y": [1, 2]},
        ),
        (
            '{"id": "p1", "trials": [{"rt": 1, "r": {"q": "a"}}, {"rt": null}]}',
            {"id": ["p1", "p1"], "rt": [1, None], "r.q": ["a", None]},
        ),
    ],
)
def test_awkward_files(text, expected):
    assert cells(text) == expected


def test_a_timeout_in_the_first_row_is_data_and_is_counted():
    table = read("id,rt\ns1,timeout\n" + "".join(f"s1,{300 + trial}\n" for trial in range(12)))
    assert table.data["rt"].isna().tolist() == [True] + [False] * 12
    assert any("'timeout' (1)" in note.text for note in table.notes)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("id\trt\na\t1,234\nb\t2,345\n", "decimal"),
        ("id,rt\na,0,435\na,0,512\n", "more cells"),
        ('id,rt\na,1\n"b,c,2\nc,3\n', "quotation"),
        (b"\x00\x01\x02\x03" * 50, "binary"),
        ("id,rt\n", "empty"),
    ],
)
def test_ambiguous_or_broken_files_are_refused_with_the_cause(text, named):
    with pytest.raises(InputError, match=f"a.csv.*{named}"):
        read(text)


def test_items_that_count_past_nine_stay_apart():
    def column(values):
        return cells("item,who\n" + "".join(f"{value},a\n" for value in values))["item"]

    items = [f"{block}.{item}" for block, last in ((1, 4), (2, 12)) for item in range(1, last + 1)]
    assert column(items) == items
    tenths = [f"{level / 10:.{digits}f}" for digits in (1, 2) for level in range(1, 10)]  # two ways to write a level
    for numbers in (tenths, items[:10], ["1.10", "1.25", "1.40"]):
        assert column(numbers) == [float(value) for value in numbers]


def test_an_spss_file_that_crashes_its_library_is_refused_and_the_next_is_read():
    whole = (Path(__file__).parent / "files/spss/ratings.sav").read_bytes()
    with pytest.raises(InputError, match="SPSS file, but is damaged"):
        read(whole[:212] + b"\6" + whole[213:], "a.sav")  # a labelled number, now declared to be text
    assert len(read(whole, "a.sav").data) == 28


def test_a_workbook_that_makes_its_library_panic_is_refused():
    with pytest.raises(InputError, match="workbook, but is damaged"):
        read_table(Path(__file__).parent / "files/damaged.xls")


def test_the_table_can_be_edited_in_place():
    data = read("n,rt\n1,0.5\n2,0.75\n").data
    data.loc[0, ["n", "rt"]] = 3, 0.25
    assert data[["n", "rt"]].sum().tolist() == [5, 1]


def test_each_assumption_can_be_overridden():
    assert cells("id\trt\na\t1,234\n", decimal=",")["rt"] == [1.234]
    assert cells("id,k\n007,NA\n7,1\n", as_number=["id"], as_text=["k"]) == {"id": [7, 7], "k": ["NA", "1"]}
    assert cells("id,rt\na,-99\nb,2\n", missing=["-99"])["rt"] == [None, 2]
    assert cells("1,2\n3,4\n", header_row=1) == {"1": [3], "2": [4]}
    assert cells("id,rt\ns1,1\ns2,2\nTotal,3\n", keep_all_rows=True)["rt"] == [1, 2, 3]


def test_files_keep_their_own_marks_and_share_their_types(tmp_path):
    contents = {
        "b.csv": "id;rt\n7;0,435\n",
        "a.csv": "id,rt,extra\n007,0.5,1\n",
        "c.csv": "",
        "notes.log": "not a table",
    }
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        (tmp_path / "folder").mkdir()
        for name, text in contents.items():
            archive.writestr(f"study/{name}", text)
            (tmp_path / "folder" / name).write_text(text)
    for source in ("all.zip", "folder"):
        table = read_table(tmp_path / source)
        assert table.data[["id", "rt", "file"]].to_numpy().tolist() == [["007", 0.5, "a"], ["7", 0.435, "b"]]
        assert all(any(name in note.text for note in table.notes) for name in ("c.csv", "notes.log"))


def test_files_of_one_name_are_told_apart_by_folder():
    assert read_table([("p1/data.csv", b"x,y\n1,2\n"), ("p2/data.csv", b"x,y\n3,4\n")]).data["file"].tolist() == [
        "p1/data",
        "p2/data",
    ]


def test_workbooks_and_parquet():
    table = pd.DataFrame(
        {"level": pd.Categorical(["low", "high", "low"], ["low", "high"]), "rt": [0.1 + 0.2, np.nan, 3]}
    )
    table.to_parquet(buffer := io.BytesIO())
    assert_frame_equal(read(buffer.getvalue(), "a.parquet").data.drop(columns="file"), table, check_exact=True)
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="xlsxwriter") as writer:
        pd.DataFrame({"note": [1]}).to_excel(writer, sheet_name="Cover", index=False)
        table.to_excel(writer, sheet_name="Trials", index=False, startrow=2, startcol=1)
    assert cells(buffer.getvalue())["level"] == ["low", "high", "low"]
    assert cells(buffer.getvalue(), sheet="Cover") == {"note": [1]}


def test_a_zip_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 10**6)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("big.csv", "0,0\n" * 10**6)
    with pytest.raises(InputError, match="limit"):
        read(buffer.getvalue(), "a.zip")


@pytest.mark.parametrize("negative", ["({})", "{}-"])
@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
def test_a_spreadsheets_negatives_are_numbers_but_bracketed_labels_are_not(negative, separator, mark):
    rows = [("x", "step"), (negative.format("0.5"), "(1)"), ("1.25", "(2)"), (negative.format("2.75"), "(1)")]
    text = "\n".join(separator.join(row) for row in rows).replace(".", mark)
    data = read_table(("a.csv", text.encode())).data
    assert data["x"].tolist() == [-0.5, 1.25, -2.75] and data["step"].tolist() == ["(1)", "(2)", "(1)"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# trial rt\n1 401\n2 402\n3 403\n", {"trial": [1, 2, 3], "rt": [401, 402, 403]}),
        ("% trial,rt\n1,401\n2,402\n3,403\n", {"trial": [1, 2, 3], "rt": [401, 402, 403]}),
        ("#,rt\n1,401\n2,402\n", {"#": [1, 2], "rt": [401, 402]}),
        (
            'n\tw\trt\n1\t"Hi\t40\n2\tmy\t41\n3\tpal"\t42\n',
            {"n": [1, 2, 3], "w": ['"Hi', "my", 'pal"'], "rt": [40, 41, 42]},
        ),
        ('n,w,rt\n1,"a\nb",40\n2,c,41\n', {"n": [1, 2], "w": ["a\nb", "c"], "rt": [40, 41]}),
        (
            "w,rt,n\nred,4,1\ntan,5,1\nred,6,1\n\nextraInfo\nwho,7\nrate,59.9\n",
            {"w": ["red", "tan", "red"], "rt": [4, 5, 6], "n": [1, 1, 1]},
        ),
        (
            "id,rt\nP1,400\nP2,410\nP3,420\n\nMean,410\nSD,10\nRange,20\n",
            {"id": ["P1", "P2", "P3"], "rt": [400, 410, 420]},
        ),
        ("id,rt\n1,40\n2,41\n3,42\n4,43\n\n,41.5\n", {"id": [1, 2, 3, 4], "rt": [40, 41, 42, 43]}),
        (
            "id,rt\nAB,40\nKL,41\n\nXY,42\nSD,43\nUV,44\n",
            {"id": ["AB", "KL", "XY", "SD", "UV"], "rt": [40, 41, 42, 43, 44]},
        ),
        ("id,rt\nAB,40\nKL,41\nSD,42\n", {"id": ["AB", "KL", "SD"], "rt": [40, 41, 42]}),
        ("fig 401\nhut 402\nelm 403\n", {"column 1": ["fig", "hut", "elm"], "column 2": [401, 402, 403]}),
        ("id,1,2\nann,3,1\nbo,2,2\n", {"id": ["ann", "bo"], "1": [3, 2], "2": [1, 2]}),
        ("n key rt\n1 2 401\n2  402\n3 1 403\n", {"n": [1, 2, 3], "key": [2, np.nan, 1], "rt": [401, 402, 403]}),
        ('id,q\n1,"1,2"\n2,3\n3,"1,2,3"\n', {"id": [1, 2, 3], "q": ["1,2", "3", "1,2,3"]}),
        ('a,q\nAge,1\n"{""Id"":1}","{""Id"":2}"\n20,3\n21,4\n22,5\n', {"a": [20, 21, 22], "q": [3, 4, 5]}),
        ("x,rt\n−0.5,[np.float64(0.4)]\n–0.3,np.float64(0.5)\n", {"x": [-0.5, -0.3], "rt": [0.4, 0.5]}),
        ("n;rt\n1;1\xa0234,5\n2;987,5\n", {"n": [1, 2], "rt": [1234.5, 987.5]}),
        (
            "id\tx\n" + "".join(f"{who}\t1\n" * 5 for who in [*range(12), "7b"]),
            {"id": np.repeat([*range(12), "7b"], 5), "x": 1},
        ),
    ],
)
def test_files_that_a_plain_reader_would_silently_misread(text, expected):
    assert_frame_equal(read_table(("a.csv", text.encode())).data.drop(columns="file"), pd.DataFrame(expected))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,rt,acc\n1,400,1\n1,410,0\nid,acc,rt\n2,1,420\n2,0,430\n", "row 3 names the columns again"),
        ("n key rt\n1 2 401\n2 402\n3 1 403\n4 1 404\n", "row 2 has fewer values"),
        ("id,rt\n1,0,401\n2,0,402\n3,0,403\n", "more cells than"),
        ("n reaction time\n1 401\n2 402\n3 403\n", "fewer values"),
    ],
)
def test_values_that_may_have_slipped_into_other_columns_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_table(("a.txt", text.encode()))
