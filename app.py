"""The entry point, and navigation."""

from pathlib import Path

import streamlit as st

from pages.widgets import display
from psycore.core.threads import use_one_thread

# A file of our own: the browser would fetch one of Streamlit's icons from another host.
ICON = str(Path(__file__).with_name("pages") / "widgets/sketches/icon.svg")
PAGES = {
    "home": "Home",
    "data": "Data",
    "regression": "Regression & mixed models",
    "psychometric": "Psychometric curves",
    "location_scale": "Location–scale random slopes",
    "certificates": "Certificates",
    "seminar": "Seminar",
}


def main() -> None:
    st.set_page_config(page_icon=ICON, layout="wide")
    pages = [st.Page(f"pages/{name}.py", title=title, default=name == "home") for name, title in PAGES.items()]
    page = st.navigation(pages, position="top")
    display.prepare_browser()
    page.run()


use_one_thread()
# With a plain script, a link to a page on a server that has just started would skip this navigation.
app = st.App(main)

if __name__ == "__main__":
    main()
