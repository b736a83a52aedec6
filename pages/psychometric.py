"""Psychometric curves."""

from pages.panels.psychometric import PANEL
from pages.widgets import frame

frame.show(PANEL)
