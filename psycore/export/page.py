"""One HTML file with the whole result, which opens offline."""

from importlib.metadata import version

from plotly.offline import get_plotlyjs

from psycore.export.paper import TEMPLATES, Paper
from psycore.export.tables import slug
from psycore.present import theme, words


def html_report(paper: Paper) -> str:
    charts = {
        caption: theme.for_print(figure, 700).to_html(
            full_html=False, include_plotlyjs=False, validate=False, config=theme.toolbar(slug(caption))
        )
        for caption, figure in paper.charts.items()
    }
    return TEMPLATES.get_template("report.html.j2").render(
        report=paper.report,
        cautions=paper.study.fit.cautions,
        paragraph=paper.paragraph,
        tables={caption: words.html_table(table) for caption, table in paper.tables.items()},
        charts=charts,
        plotly=get_plotlyjs(),
        version=version("psycore"),
        rows=f"{paper.study.data.rows:,}",
        fingerprint=paper.study.data.sha256[:16],
    )
