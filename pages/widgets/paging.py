"""Turning the pages of a chart with many panels."""

from pages.widgets.pickers import Form
from psycore.present import theme


def pick_page(form: Form, panels: int, label_visibility: str = "visible") -> int:
    """The page to hand to `theme.paged`. Nothing is shown where one page holds all."""
    if panels <= theme.MOST_PANELS:
        return 0

    def span(page: int) -> str:
        return f"{page * theme.MOST_PANELS + 1:,} to {min((page + 1) * theme.MOST_PANELS, panels):,} of {panels:,}"

    spans = {page: span(page) for page in range(theme.page_count(panels))}
    return form.given("page").one("Panels", spans, 0, "", width=200, label_visibility=label_visibility)
