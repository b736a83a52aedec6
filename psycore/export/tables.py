"""Tables for Word, LaTeX and spreadsheets. In each, a user's text stays text."""

import io
import re
import zipfile
from collections.abc import Mapping

import numpy as np
import pandas as pd

from psycore import words
from psycore.export.paper import TEMPLATES, Paper

SYMBOLS = {"t", "z", "p", "F", "df", "df1", "df2", "SE", "n"}  # in italics, as APA sets them
LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "[": "{[}",
        "*": "{*}",
        "—": "---",
        "–": "--",
    },
    **{sign: f"${sign}$" for sign in "<>|"},
    **{"−": "$-$", "×": r"$\times$", "²": "$^2$", "∞": r"$\infty$", "±": r"$\pm$", "→": r"$\to$", "\n": " ", "\r": " "},
    **{
        letter: rf"$\{name}$"
        for letter, name in zip("αβημσχΔ", ["alpha", "beta", "eta", "mu", "sigma", "chi", "Delta"], strict=True)
    },
}


def word_document(paper: Paper) -> bytes:
    """The results paragraph and APA tables: a bold number, an italic title, and three horizontal rules."""
    from docx import Document
    from docx.enum.style import WD_STYLE_TYPE
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls
    from docx.shared import Inches, Pt

    def rule(side: str) -> str:
        return f'<w:{side} w:val="single" w:sz="6" w:space="0" w:color="000000"/>'

    document = Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(1)
    document.styles["Normal"].font.name = "Times New Roman"
    document.styles["Normal"].font.size = Pt(12)
    cell_style = document.styles.add_style("Table text", WD_STYLE_TYPE.PARAGRAPH)
    cell_style.font.name, cell_style.font.size = "Times New Roman", Pt(10)
    cell_style.paragraph_format.space_before = cell_style.paragraph_format.space_after = Pt(2)
    cell_style.paragraph_format.keep_with_next = True
    document.add_paragraph(_printable(paper.paragraph))
    for number, (caption, table) in enumerate(paper.tables.items(), 1):
        heading = document.add_paragraph()
        heading.paragraph_format.keep_with_next = True
        heading.paragraph_format.space_before = Pt(18)
        heading.add_run(f"Table {number}\n").bold = True
        heading.add_run(_printable(caption)).italic = True
        text = words.written(table)
        rows = [list(text.columns), *text.to_numpy().tolist()]
        # Widths follow the longest cell, so that an interval is not broken across lines.
        widths = np.array(
            [
                min(max(max(map(len, str(column[0]).split() or [""])), *map(len, column[1:]), 0), 28) + 3
                for column in zip(*rows, strict=True)
            ]
        )
        grid = document.add_table(0, len(widths))
        grid.autofit = False
        for column, width in zip(grid.columns, widths, strict=True):
            column.width = Inches(6.5 * width / widths.sum())
        grid._tbl.tblPr.insert_element_before(
            parse_xml(f"<w:tblBorders {nsdecls('w')}>{rule('top')}{rule('bottom')}</w:tblBorders>"),
            "w:tblLayout",
            "w:tblLook",
        )
        for index, row in enumerate(rows):
            for place, (cell, value) in enumerate(zip(grid.add_row().cells, row, strict=True)):
                line = cell.paragraphs[0]
                line._p.style = cell_style.style_id
                line.alignment = WD_ALIGN_PARAGRAPH.CENTER if place else WD_ALIGN_PARAGRAPH.LEFT
                line.add_run(_printable(value)).italic = (index == 0 and value in SYMBOLS) or None
                if index == 0:
                    cell._tc.get_or_add_tcPr().append(
                        parse_xml(f"<w:tcBorders {nsdecls('w')}>{rule('bottom')}</w:tcBorders>")
                    )
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def latex_tables(paper: Paper) -> str:
    def escaped(text: str) -> str:
        return "".join(LATEX.get(character, character) for character in _printable(text))

    tables = []
    for caption, table in paper.tables.items():
        text = words.written(table)
        headings = [rf"\textit{{{name}}}" if name in SYMBOLS else escaped(name) for name in text.columns]
        tables.append((escaped(caption), headings, [[escaped(cell) for cell in row] for row in text.to_numpy()]))
    return TEMPLATES.get_template("tables.tex.j2").render(tables=tables)


def workbook(paper: Paper) -> bytes:
    """A sheet for each table, at full precision."""
    literal = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="xlsxwriter", engine_kwargs=literal) as writer:
        for (name, table), caption in zip(_named(paper.tables).items(), paper.tables, strict=True):
            sheet = writer.book.add_worksheet(name[:31])
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))  # {=…} would be a formula too
            sheet.write_string(0, 0, caption)
            table.to_excel(writer, sheet_name=name[:31], index=False, startrow=2)
            sheet.set_column(0, table.shape[1], 16)
    return buffer.getvalue()


def csv_files(paper: Paper) -> dict[str, bytes]:
    return {f"{name}.csv": csv_bytes(table) for name, table in _named(paper.tables).items()}


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A spreadsheet runs a cell that starts with =, +, - or @, so such text gets a leading apostrophe."""

    def inert(value: object) -> object:
        risky = (
            isinstance(value, str)
            and re.match(r"\s*[=+\-@]|[\t\r]", value)
            and not re.fullmatch(r"[-+]\d+\.?\d*", value)
        )
        return f"'{value}" if risky else value

    safe = table.copy()
    for place, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biuf":
            safe.isetitem(place, table.iloc[:, place].astype(object).map(inert))
    return safe.rename(columns=inert).to_csv(index=False).encode("utf-8-sig")


def zipped(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[:50]


def _named(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    return {
        f"{number:02}-{slug(caption)}": words.flat(table) for number, (caption, table) in enumerate(tables.items(), 1)
    }


def _printable(text: str) -> str:
    return re.sub(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "", text)
