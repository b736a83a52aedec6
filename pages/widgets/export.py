"""The Export tab of every model page."""

from typing import Any

import streamlit as st

from pages.widgets import display
from psycore.present import theme


def export_tab(page: Any, result: Any = None) -> None:
    page, result = (page, result) if result else (page.page, page)
    from psycore.export.bundle import exports
    from psycore.export.paper import Paper
    from psycore.export.tables import slug

    paper = result.memo.get("paper", lambda: Paper(result.study))
    st.markdown("**Results paragraph**")
    st.code(result.memo.get("paragraph", lambda: paper.paragraph), language=None, wrap_lines=True)
    with st.container(horizontal=True):
        for name, export in exports(paper).items():
            st.download_button(
                export.title, export.make, name, help=export.help, on_click="ignore", icon=":material/download:"
            )
    display.note(
        "Tables and charts that you have opened in the other tabs are included."
        + (" This fit gets no certificate: see its cautions." if not result.fit.certifiable else "")
    )

    form = page.view
    charts = result.memo.get("charts", lambda: paper.usual_charts) | result.charts
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = form.one("Chart for print", charts.keys(), None, "Black on white, whatever the app's theme.")
        width = form.number("Width (px)", 700, "96 px are one inch.", min_value=200, max_value=3000, step=50)
        height = form.given(name).number(
            "Height (px)",
            int(charts[name].layout.height),
            "96 px are one inch.",
            min_value=100,
            max_value=5000,
            step=50,
        )
        kind = form.segments(
            "Format", {"svg": "SVG", "png": "PNG"}, "svg", "A PNG is saved at four times this size: 384 dpi."
        )
    display.note("Save it with the camera button at the chart's top right.")
    config = theme.toolbar(slug(name), kind, width, height) | {"displayModeBar": True}
    display.chart(
        "Chart for print", theme.for_print(charts[name], width, height), theme=None, width=width, config=config
    )
