"""The results paragraph and APA tables for Word: a bold number, an italic title, and three horizontal rules."""

import io
from collections import Counter
from typing import Any

import docx
import numpy as np
import pandas as pd
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Pt
from docx.text.paragraph import Paragraph

from psycore.export.paper import Manuscript
from psycore.export.tables import SYMBOLS, printable
from psycore.present import printed

FONT = "Times New Roman"
WIDTH = 6.5  # inches between the margins
CELL_SIZES = (10, 9, 8)  # points; a wide table takes a smaller one


def word_document(manuscript: Manuscript) -> bytes:
    """A figure has its number and caption here; the figure itself is saved from the app, at the journal's size."""
    document, numbers = _blank_document(), Counter[str]()
    for kind, content, caption in manuscript.blocks:
        if kind in ("table", "figure"):
            numbers[kind] += 1
            heading = _heading(document, f"{kind.capitalize()} {numbers[kind]}\n")
            heading.add_run(printable(caption)).italic = True
        elif caption:
            _heading(document, caption)
        if kind == "table":
            _add_table(document, printed.written(content, manuscript.labels))
        elif kind != "figure":
            document.add_paragraph(printable(f"[Caution: {content}]" if kind == "caution" else content))
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _heading(document: Document, text: str) -> Paragraph:
    heading = document.add_paragraph()
    heading.paragraph_format.keep_with_next = True
    heading.paragraph_format.space_before = Pt(18)
    heading.add_run(printable(text)).bold = True
    return heading


def _blank_document() -> Document:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(1)
    document.styles["Normal"].font.name, document.styles["Normal"].font.size = FONT, Pt(12)
    for size in CELL_SIZES:
        style = document.styles.add_style(f"Cell{size}", WD_STYLE_TYPE.PARAGRAPH)
        style.font.name, style.font.size = FONT, Pt(size)
        style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(2)
        style.paragraph_format.keep_with_next = True
    return document


def _add_table(document: Document, text: pd.DataFrame) -> None:
    # Widths follow the longest cell, so that an interval is not broken across lines. A heading may break.
    lengths = [max(map(len, [*name.split(), *cells]), default=0) for name, cells in text.items()]
    widths = np.minimum(lengths, 28) + 3
    size = next((size for size in CELL_SIZES if 0.6 * size * widths.sum() <= 72 * WIDTH), CELL_SIZES[-1])
    table = document.add_table(0, len(widths))
    table.autofit = False
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Inches(WIDTH * width / widths.sum())
    table._tbl.tblPr.insert_element_before(_rules("tblBorders", "top", "bottom"), "w:tblLayout", "w:tblLook")
    for index, row in enumerate([text.columns, *text.to_numpy()]):
        for place, (cell, value) in enumerate(zip(table.add_row().cells, row, strict=True)):
            line = cell.paragraphs[0]
            line._p.style = f"Cell{size}"  # line.style would search all styles for every cell
            line.alignment = WD_ALIGN_PARAGRAPH.CENTER if place else WD_ALIGN_PARAGRAPH.LEFT
            line.add_run(printable(value)).italic = (index == 0 and value in SYMBOLS) or None
            if index == 0:
                cell._tc.get_or_add_tcPr().append(_rules("tcBorders", "bottom"))


def _rules(tag: str, *sides: str) -> Any:
    lines = "".join(f'<w:{side} w:val="single" w:sz="6" w:space="0" w:color="000000"/>' for side in sides)
    return parse_xml(f"<w:{tag} {nsdecls('w')}>{lines}</w:{tag}>")
