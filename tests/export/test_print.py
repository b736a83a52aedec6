"""Tables that are too wide or too long for a page, with labels that LaTeX cannot take as they are."""

import io
import re
import shutil
import subprocess

import docx
import numpy as np
import pandas as pd
import pytest

from psycore.export import layout
from psycore.export.latex import latex_tables
from psycore.export.page import html_report
from psycore.export.paper import Manuscript, Passage
from psycore.export.tables import csv_files
from psycore.export.word import word_document
from psycore.present import italics, kinds, printed, theme
from psycore.present.labels import NO_LABELS

LEVELS = [
    "θ ≥ 3",
    "時間",
    r"50% a_b \input{x} $ # ^ ~ &",
    'Größe ą Ж 😀 "q" `x` <b>',
    "W" * 70,
    "[x]*",
    "a\n\nb",
    r"\fi",
]
SENTENCE = "It rose, t(29) = 2.10, p = .044."
PAPER = r"\documentclass%s\usepackage{booktabs}\begin{document}\input{tables}The end\end{document}"


def curves(levels, measures=5):
    values = np.random.default_rng(0).normal(size=(measures, len(levels)))
    numbers = {
        f"m{number}{end}": each + shift
        for number, each in enumerate(values)
        for end, shift in (("", 0), ("_lower", -0.1), ("_upper", 0.1))
    }
    return kinds.keyed(pd.DataFrame({"observer": levels}), pd.DataFrame(numbers).assign(p=0.5))


@pytest.fixture(scope="module")
def manuscript():
    many = curves([f"obs{number}x" for number in range(64)])
    blocks = [Passage("text", SENTENCE), Passage("caution", " ".join(LEVELS)), Passage("table", many, "Curves")]
    blocks += [Passage("figure", theme.figure([], "x", "y"), LEVELS[2]), Passage("note", "From 12% of rows.")]
    return Manuscript("Title", [*blocks, Passage("table", curves(LEVELS), " ".join(LEVELS[:4]))], NO_LABELS)


@pytest.mark.parametrize("measures", [1, 3, 5, 40])
@pytest.mark.parametrize("width", [345, 468])
def test_parts_fit_and_hold_each_column_once_with_its_interval(measures, width):
    columns = printed.typeset(curves(LEVELS, measures))
    parts = layout.fitted(columns, width)
    assert all(sum(part.widths) <= width + 1e-6 and part.columns[0] == columns[0] for part in parts)
    assert [column for part in parts for column in part.columns[1:]] == columns[1:]
    assert not any(italics.plain(part.columns[1].heading) == "95% CI" for part in parts)


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and poppler")
@pytest.mark.parametrize("paper", [None, "{article}", "[12pt]{report}"])
def test_latex_compiles_within_the_page_alone_and_in_a_paper(manuscript, tmp_path, paper):
    (tmp_path / "tables.tex").write_text(latex_tables(manuscript), encoding="utf-8")
    (tmp_path / "paper.tex").write_text(PAPER % paper)
    name = "paper" if paper else "tables"
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", name], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and not re.search(rb"Overfull|too large", done.stdout), done.stdout
    text = subprocess.check_output(["pdftotext", "-layout", f"{name}.pdf", "-"], cwd=tmp_path, encoding="utf-8")
    assert all(f"obs{number}x" in text for number in range(64)) and "Table 3" not in text
    assert all("observer" in page for page in text.split("\f") if re.search(r"obs\d", page))
    assert all(label in text for label in ("θ ≥ 3", "[U+6642]", r"\input{x}"))
    assert ("The end" in text, "It rose" in text) == (bool(paper), not paper)


def test_symbols_are_italic_in_each_document_and_word_repeats_its_headers(manuscript):
    document = docx.Document(io.BytesIO(word_document(manuscript)))
    assert [run.text for run in document.paragraphs[0].runs if run.italic] == ["t", "p"]
    assert all(len(table._tbl.xpath("./w:tr[1]/w:trPr/w:tblHeader")) == 1 for table in document.tables)
    assert document.tables[-1].rows[0].cells[-1].paragraphs[0].runs[0].italic
    assert r"\textit{t}(29) = 2.10, \textit{p} = .044" in latex_tables(manuscript)
    page = html_report(manuscript)
    assert "<i>t</i>(29)" in page and "<th><i>p</i></th>" in page and "`x` &lt;b&gt;" in page and "`x` <b>" not in page


def test_without_a_browser_the_documents_say_where_a_figure_is(manuscript):
    text = " ".join(paragraph.text for paragraph in docx.Document(io.BytesIO(word_document(manuscript))).paragraphs)
    assert all(
        re.search(r"(?s)Figure 1.*is in report.html.*From 12", each) for each in (text, latex_tables(manuscript))
    )


def test_a_spreadsheet_names_the_axes_of_a_chart_but_keeps_a_users_own_x():
    keys, numbers = pd.DataFrame({"y": ["a"]}), pd.DataFrame({"x": [1.5]})
    table = kinds.keyed(keys, numbers, x=kinds.NUMBER.headed("=Mean rt"))
    [file] = csv_files(Manuscript("", [Passage("table", table, "Odd")], NO_LABELS)).values()
    assert file.decode("utf-8-sig").splitlines() == ["y,'=Mean rt", "a,1.5"]


@pytest.mark.parametrize("width", range(200, 346, 20))
def test_a_test_is_never_split_between_parts(width):
    numbers = {name: [0.123] for name in ("estimate", "se", "df", "statistic", "p", "lower", "upper", "n")}
    parts = layout.fitted(printed.typeset(kinds.keyed(pd.DataFrame({"a": ["W" * 20]}), pd.DataFrame(numbers))), width)
    assert any({"df", "statistic", "p"} <= {column.kind.style for column in part.columns} for part in parts)
