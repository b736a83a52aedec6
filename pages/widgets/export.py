"""Download buttons, and the Export tab of every model page."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import streamlit as st

from pages.widgets import copying, display
from pages.widgets.page import F, Page, Result
from pages.widgets.printing import for_print
from psycore.models.registry import MODELS
from psycore.present import italics

if TYPE_CHECKING:
    from psycore.export.bundle import Export


def downloads(found: Mapping[str, "Export"]) -> None:
    """Each file is made when its button is pressed."""
    from pages.widgets.word import word_button

    with st.container(horizontal=True):
        for name, export in found.items():
            if export.illustrated:
                with st.container(width="content"):
                    word_button(export.title, name, export.help, export.illustrated)
                continue
            st.download_button(
                export.title, export.make, name, help=export.help, on_click="ignore", icon=":material/download:"
            )


def export_tab(page: Page, result: Result[F]) -> None:
    from psycore.export.bundle import exports

    fit = result.fit
    with st.container(horizontal=True, vertical_alignment="bottom"):
        display.subtitle("Results paragraph")
        if fit.converged:
            result.text_button("paragraph", "")
    names = result.memo.get("own names", lambda: italics.own_names(fit.source, fit.labels))
    copying.prose(result.memo.get("paragraph", lambda: result.study.paragraph), names)
    others = result.report.findings[1:] if fit.converged else ()
    if others:
        display.subtitle("The other findings")
    for finding in others:
        with st.container(horizontal=True, vertical_alignment="top", wrap=False):
            copying.prose(finding.sentence, names)
            result.text_button("finding", finding.about)
    downloads(exports(result.study))
    display.note(
        "These hold this analysis with its usual tables and charts. The Report page has what you added to the report."
        + ("" if fit.certifiable else " This fit gets no certificate: see its cautions.")
    )
    for_print(page.view.given("print"), result.charts | dict(result.get(MODELS[fit.model].charts)))
