"""What stands under a step's form: its preview, or its mistake."""

import html

import streamlit as st

from pages.widgets import display
from psycore.core.errors import InputError
from psycore.tables.expressions.tree import NOWHERE, ExpressionError
from psycore.tables.preview import Preview

MARKED = "background: #d55e0033; color: inherit; border-bottom: 2px solid #d55e00"


def show_preview(preview: Preview) -> None:
    display.sentence(preview.summary)
    display.cautions(preview.doubts)
    if preview.rows.size:
        display.table(preview.caption, preview.rows)


def show_mistake(error: InputError, typed: str) -> None:
    if isinstance(error, ExpressionError) and error.span != NOWHERE:
        start, end = error.span
        before, wrong, after = map(html.escape, (typed[:start], typed[start:end] or " ", typed[end:]))
        marked = f'{before}<mark style="{MARKED}">{wrong}</mark>{after}'
        st.html(f'<p style="font-family: monospace; white-space: pre-wrap; margin: 0">{marked}</p>')
    st.error(display.literal(error), icon=":material/error:")
