"""Regression & mixed models."""

from pages.panels.regression_page import PANEL
from pages.widgets import frame

frame.show(PANEL)
