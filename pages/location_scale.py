"""Location–scale random slopes."""

from pages.panels.location_scale import PANEL
from pages.widgets import frame

frame.show(PANEL)
