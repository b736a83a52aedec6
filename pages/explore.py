"""Look at the table before any model, and act on what is seen."""

from pages.panels.explore import show
from pages.widgets import bar, display
from pages.widgets.step_list import show_failure

space = bar.show("Explore", example="reproduction")
if not show_failure(space):
    with display.explained():
        show(space)
