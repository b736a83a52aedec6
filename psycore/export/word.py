"""The results paragraph and APA tables for Word: a bold number, an italic title, and three horizontal rules."""

import io
from collections import Counter
from collections.abc import Iterable, Sequence

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Inches, Pt
from docx.text.paragraph import Paragraph

from psycore.export import layout
from psycore.export.paper import Manuscript
from psycore.export.tables import printable
from psycore.present import italics, printed
from psycore.present.italics import Run

FONT = "Times New Roman"
WIDTH = 468  # points between the margins
NO_PICTURE = "[The picture is in report.html. The Word file from the app's Report page has it here.]"
KEPT_WHOLE = 25  # rows. A longer table may run over the page's end, under its repeated header


def word_document(manuscript: Manuscript, pictures: Sequence[bytes] = ()) -> bytes:
    """`pictures` are the figures as PNG, in their order. Only a browser can draw them."""
    document, numbers = _blank_document(), Counter[str]()
    for kind, content, caption in manuscript.blocks:
        numbers[kind] += 1
        if kind == "table":
            for index, part in enumerate(layout.fitted(printed.typeset(content, manuscript.labels), WIDTH)):
                _heading(document, f"Table {numbers[kind]}{' (continued)' if index else ''}", caption)
                _add_table(document, part)
        elif kind == "figure":
            _heading(document, f"Figure {numbers[kind]}", caption)
            if pictures:
                _add_picture(document, pictures[numbers[kind] - 1], caption)
            else:
                document.add_paragraph(NO_PICTURE)
        else:
            if caption:
                _heading(document, caption)
            text = f"[Caution: {content}]" if kind == "caution" else content
            opening = [Run("Note. ", "italic")] if kind == "note" else []
            _write(document.add_paragraph(style="Text"), opening + italics.sentence(text, manuscript.names))
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _add_picture(document: Document, png: bytes, description: str) -> None:
    picture = document.add_picture(io.BytesIO(png), width=Pt(WIDTH))
    picture._inline.docPr.set("descr", printable(description))  # for screen readers


def _heading(document: Document, text: str, title: str = "") -> None:
    heading = document.add_paragraph()
    heading.paragraph_format.keep_with_next = heading.paragraph_format.keep_together = True
    heading.paragraph_format.space_before = Pt(18)
    heading.add_run(printable(text)).bold = True
    if title:
        heading.add_run(f"\n{printable(title)}").italic = True


def _write(paragraph: Paragraph, runs: Iterable[Run]) -> None:
    for text, face in runs:
        run = paragraph.add_run(printable(text))
        if face == "italic":
            run.italic = True
        elif face == "subscript":
            run.font.subscript = True


def _blank_document() -> Document:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(1)
    document.styles["Normal"].font.name, document.styles["Normal"].font.size = FONT, Pt(12)
    text = document.styles.add_style("Text", WD_STYLE_TYPE.PARAGRAPH)
    text.base_style, text.paragraph_format.space_before = document.styles["Normal"], Pt(10)
    for size in layout.POINTS:
        style = document.styles.add_style(f"Cell{size}", WD_STYLE_TYPE.PARAGRAPH)
        style.font.name, style.font.size = FONT, Pt(size)
        style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(2)
    return document


def _add_table(document: Document, part: layout.TablePart) -> None:
    table = document.add_table(0, len(part.columns))
    table.autofit = False
    for column, width in zip(table.columns, part.widths, strict=True):
        column.width = Pt(width + part.spare(WIDTH))
    table._tbl.tblPr.insert_element_before(_rules("tblBorders", "top", "bottom"), "w:tblLayout", "w:tblLook")
    table._tbl.tblPr.insert_element_before(_margins(), "w:tblLook")
    sides = [WD_ALIGN_PARAGRAPH.LEFT if left else WD_ALIGN_PARAGRAPH.CENTER for left in part.flush_left]
    body = [[[Run(cell)] for cell in cells] for cells in printed.rows(part.columns)]
    held = len(body) if len(body) <= KEPT_WHOLE else 2  # so many rows stay with the next one
    for index, contents in enumerate([[column.heading for column in part.columns], *body]):
        row = table.add_row()
        row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
        if index == 0:
            row._tr.trPr.append(OxmlElement("w:tblHeader"))
        for cell, runs, side in zip(row.cells, contents, sides, strict=True):
            line = cell.paragraphs[0]
            line._p.style = f"Cell{part.points}"  # line.style would search all styles for every cell
            line.alignment = side
            if index < held:
                line.paragraph_format.keep_with_next = True
            _write(line, runs)
            if index == 0:
                cell._tc.get_or_add_tcPr().append(_rules("tcBorders", "bottom"))
                cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM


def _margins() -> BaseOxmlElement:
    twips = 20 * layout.GAP // 2
    sides = "".join(f'<w:{side} w:w="{twips}" w:type="dxa"/>' for side in ("left", "right"))
    return parse_xml(f"<w:tblCellMar {nsdecls('w')}>{sides}</w:tblCellMar>")


def _rules(tag: str, *sides: str) -> BaseOxmlElement:
    lines = "".join(f'<w:{side} w:val="single" w:sz="6" w:space="0" w:color="000000"/>' for side in sides)
    return parse_xml(f"<w:{tag} {nsdecls('w')}>{lines}</w:{tag}>")
