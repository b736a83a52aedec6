"""APA tables for LaTeX. They need only booktabs, so a long or wide one goes on in further floats of the same number."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from psycore.export import layout, tex
from psycore.export.paper import TEMPLATES, Manuscript, Passage
from psycore.present import italics, printed
from psycore.present.italics import Run

WIDTH = 345  # points: the text of the article class, which is the narrowest in common use
HEIGHT = 430  # points for a table's rows, which leaves that class's page room for a long caption
LEADING = 1.25  # times the type size
LONGEST_WORD = 20  # ems, in a sentence. A longer one may break anywhere
RAGGED = 0.75  # how much of a wrapped line is filled, at the least
ROUNDING = 1e-6  # ems: a cell fits the room that was measured from it


class Float(NamedTuple):
    points: int
    gap: float
    sides: str
    headings: list[str]
    rows: list[list[str]]


def latex_tables(manuscript: Manuscript) -> str:
    """It can be put into a paper with \\input. Compiled alone, it shows the text too."""

    def set_in_type(block: Passage) -> Passage:
        caption = tex.escaped(block.caption)
        if block.kind == "table":
            parts = layout.fitted(printed.typeset(block.content, manuscript.labels), WIDTH, tex.ems)
            return Passage("table", [each for part in parts for each in _floats(part)], caption)
        if block.kind == "figure":
            return Passage("figure", "", caption)
        return Passage(block.kind, tex.marked(italics.sentence(block.content, manuscript.names), LONGEST_WORD), caption)

    blocks = [set_in_type(block) for block in manuscript.blocks]
    return TEMPLATES.get_template("tables.tex.j2").render(blocks=blocks, leading=LEADING)


def _floats(part: layout.TablePart) -> Iterator[Float]:
    """As many as its rows need pages, each under the same headings."""
    rooms = [(width - layout.GAP) / part.points for width in part.widths]
    flush_left = part.flush_left  # which reads every cell

    def row(cells: Sequence[list[Run]], anchor: str) -> tuple[list[str], int]:
        found = [_cell(*each, anchor) for each in zip(cells, rooms, flush_left, strict=True)]
        return [text for text, _ in found], max(lines for _, lines in found)

    headings, heading_lines = row([column.heading for column in part.columns], "b")
    pages: list[list[list[str]]] = [[]]
    used = heading_lines
    for cells in printed.rows(part.columns):
        texts, lines = row([[Run(cell)] for cell in cells], "t")
        if pages[-1] and (used + lines) * LEADING * part.points > HEIGHT:
            pages.append([])
            used = heading_lines
        pages[-1].append(texts)
        used += lines
    sides = "".join("l" if left else "c" for left in flush_left)
    gap = layout.GAP + min(part.spare(WIDTH), layout.GAP)
    return (Float(part.points, gap, sides, headings, rows) for rows in pages)


def _cell(runs: list[Run], room: float, left: bool, anchor: str) -> tuple[str, int]:
    """Its LaTeX, wrapped if it is wider than `room` ems, and how many lines it takes at the most."""
    width = tex.ems(italics.plain(runs))
    if width <= room + ROUNDING:
        return tex.marked(runs), 1
    side = r"\raggedright" if left else r"\centering"
    box = rf"\psycorecell{{{anchor}}}{{{room:.2f}}}{{{side} {tex.marked(runs, room)}}}"
    return box, math.ceil(width / (RAGGED * room))
