"""Prose and tables with a button that copies them into Word as they should look there. copying.js does the copying."""

from collections.abc import Collection

import streamlit as st


def prose(text: str, names: Collection[str] = ()) -> None:
    """With APA's italics. `names` are the user's own, which stay upright."""
    from psycore.present import italics

    copyable(f"<p>{italics.as_html(italics.sentence(text, names))}</p>", "text")


def copyable(markup: str, noun: str) -> None:
    button = f'<button type="button" aria-label="Copy the {noun}" title="For Word, with its italics"></button>'
    st.html(f'<div class="copyable">{markup}{button}</div>')
