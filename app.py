"""The entry point, and navigation."""

import gc
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from pages.session.gate import Gate
from pages.widgets import held
from pages.widgets.browser import prepare_browser

FOLDER = Path(__file__).with_name("pages")
# A file of our own: the browser would fetch one of Streamlit's icons from another host.
ICON = str(FOLDER / "widgets/sketches/icon.svg")
# At Python's 700 new objects, looking for cycles takes a good part of the start, and holds up some repaints.
OBJECTS_BETWEEN_COLLECTIONS = 50_000
PAGES = {
    "home": "Home",
    "data": "Data",
    "explore": "Explore",
    "scores": "Scores & ANOVA",
    "regression": "Regression",
    "psychometric": "Psychometric",
    "location_scale": "Location–scale",
    "plan": "Plan",
    "report": "Report",
    "certificates": "Certificates",
    "seminar": "Seminar",
}


def main() -> None:
    st.set_page_config(page_icon=ICON, layout="wide")
    pages = [st.Page(f"pages/{name}.py", title=title, default=name == "home") for name, title in PAGES.items()]
    page = st.navigation(pages, position="top")
    prepare_browser()
    from pages.session import place  # this loads pandas, while the browser loads Plotly

    place.follow_address(page.url_path or "home")
    with held.watched():
        page.run()


gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
# With a plain script, a link to a page on a server that has just started would skip this navigation.
app = st.App(main, middleware=[Middleware(Gate)])

if __name__ == "__main__":
    main()
