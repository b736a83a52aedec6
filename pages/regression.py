"""Regression & mixed models."""

from pages.panels.regression import pickers
from pages.panels.regression_chart import QUIET, formulas, main_chart
from pages.panels.regression_tabs import tabs
from pages.widgets import frame
from pages.widgets.page import Panel

frame.show(
    Panel(
        model="regression",
        example="reproduction",
        pickers=pickers,
        chart=main_chart,
        tabs=tabs,
        summary=formulas,
        shown_above=QUIET,
    )
)
