"""Words in a chart."""

import html

from psycore.present import facets, words


def literal(text: object) -> str:
    """Plotly reads tags and $LaTeX$ in any text; a user's words must stay words."""
    return html.escape(words.label(text), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def in_lines(text: object, letters: int) -> str:
    return "<br>".join(map(literal, facets.wrapped(words.label(text), letters)))
