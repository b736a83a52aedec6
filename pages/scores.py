"""Scores & ANOVA."""

from pages.panels.scores import PANEL
from pages.widgets import frame

frame.show(PANEL)
