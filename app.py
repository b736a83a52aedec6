"""Navigation, and nothing else."""

import streamlit as st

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
    st.set_page_config(page_icon=":material/show_chart:", layout="wide")
    pages = [st.Page(f"pages/{name}.py", title=title, default=name == "home") for name, title in PAGES.items()]
    st.navigation(pages, position="top").run()


# With a plain script, a link to a page on a server that has just started would skip this navigation.
app = st.App(main)

if __name__ == "__main__":
    main()
