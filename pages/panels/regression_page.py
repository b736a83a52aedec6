"""The parts of the regression page, put together."""

from pages.panels.regression import pickers
from pages.panels.regression_chart import QUIET, formulas, main_chart
from pages.panels.regression_tabs import tabs
from pages.widgets.page import Panel

PANEL = Panel(
    model="regression",
    example="reproduction",
    pickers=pickers,
    chart=main_chart,
    tabs=tabs,
    summary=formulas,
    shown_above=QUIET,
)
