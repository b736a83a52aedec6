"""One HTML file with the whole result, which opens offline."""

from importlib.metadata import version

from plotly.offline import get_plotlyjs

from psycore.export import layout
from psycore.export.paper import TEMPLATES, Manuscript, Passage
from psycore.export.tables import slug
from psycore.present import italics, press, printed, theme

WIDTH = 185  # mm, which is the page's 700 px
POINTS = 10
TABLE_WIDTH = 520  # points, which is a little less


def html_report(manuscript: Manuscript) -> str:
    def drawn(block: Passage) -> Passage:
        if block.kind == "table":
            parts = layout.fitted(printed.typeset(block.content, manuscript.labels), TABLE_WIDTH)
            return block._replace(content=[(part.points, printed.html_columns(part.columns)) for part in parts])
        if block.kind == "figure":
            figure = press.restyled(block.content, WIDTH, style=press.Style(points=POINTS))
            config = theme.toolbar(slug(block.caption))
            html = figure.to_html(full_html=False, include_plotlyjs=False, validate=False, config=config)
            return block._replace(content=html)
        return block._replace(content=italics.as_html(italics.sentence(block.content, manuscript.names)))

    blocks = [drawn(block) for block in manuscript.blocks]
    return TEMPLATES.get_template("report.html.j2").render(
        title=manuscript.title,
        blocks=blocks,
        plotly=get_plotlyjs() if manuscript.figures else "",
        version=version("psycore"),
        source=manuscript.footer,
    )
