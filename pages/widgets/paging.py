"""Turning the pages of a chart with many panels."""

from typing import Any

import streamlit as st

from psycore.present import theme


def pick_page(key: str, panels: int, **options: Any) -> int:
    """The page to hand to `theme.paged`. Nothing is shown where one page holds all."""
    if panels <= theme.MOST_PANELS:
        return 0

    def span(page: int) -> str:
        return f"{page * theme.MOST_PANELS + 1:,} to {min((page + 1) * theme.MOST_PANELS, panels):,} of {panels:,}"

    return st.selectbox(
        "Panels", range(theme.page_count(panels)), format_func=span, key=f"{key}.{panels}", width=200, **options
    )
