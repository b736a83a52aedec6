"""Where this tab is: its project, page, analyses and open tabs. A reload returns there, and Undo leaves it alone."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import streamlit as st

from pages.session import visitors
from psycore.core.errors import InputError
from psycore.core.locations import APP
from psycore.project.journal import DELETED, Journal
from psycore.project.store import EXAMPLE

ADDRESS = "project"  # the query parameter, by which each tab keeps its own project through a reload


def follow_address(page: str) -> None:
    """Open the project that the address names, and keep the address naming the open one.

    A widget that is bound to the address stays there from page to page and adds nothing to the browser's history,
    provided that the entry script draws it.
    """
    asked = st.query_params.get(ADDRESS, "")
    if asked and asked != st.session_state.get("address shown"):
        if visitors.store().has(asked):
            enter(asked)
        else:
            tell("The address names a project that is not here. It may have been deleted.", "info")
    new_tab = "open" not in st.session_state
    _settle()
    if new_tab and page == "home" and (id := own_project()) and _is_other_page(recall("page"), page):
        st.switch_page(f"pages/{recall('page')}.py", query_params={ADDRESS: id})
    if page == "seminar":  # its address is for students
        return
    shown = st.session_state["address shown"] = own_project() or ""
    if st.session_state.get(ADDRESS, "") != shown:
        st.session_state[ADDRESS] = shown
    st.container(key="unseen-address").text_input("Project", key=ADDRESS, bind="query-params")


def arrive(page: str) -> None:
    """At the start of each run of a page."""
    _settle()
    if st.session_state.get("page") != page:
        dismiss_messages()
    st.session_state["page"] = page
    wanted = st.session_state.pop("going to", page)
    if _is_other_page(wanted, page):
        st.switch_page(f"pages/{wanted}.py")


def _is_other_page(wanted: str, current: str) -> bool:
    return wanted != current and (APP / "pages" / f"{wanted}.py").is_file()


def _settle() -> None:
    """A new tab opens the project that was used last."""
    store = visitors.store()
    if "open" not in st.session_state:
        enter(next((each.id for each in store.listing(examples=True) if each.project), None))
    if (id := st.session_state["open"]) and not store.has(id):
        tell(DELETED, "info")
        enter(None)


def enter(id: str | None) -> None:
    if st.session_state.get("open", "") == id:
        return
    st.session_state["open"], st.session_state["place"] = id, {}
    if id:
        with suppress(InputError):  # the page says so, when it reads the project
            st.session_state["place"] = dict(visitors.store().journal(id).head().place)


def journal() -> Journal | None:
    id = st.session_state.get("open")
    return visitors.store().journal(id) if id else None


def own_project() -> str | None:
    """The id of the open project, unless it is an example."""
    id = st.session_state.get("open")
    return id if id and not id.startswith(EXAMPLE) else None


def recall(key: str) -> str:
    return st.session_state.get("place", {}).get(key, "")


def keep(key: str, value: str) -> None:
    place = st.session_state.setdefault("place", {})
    if place.get(key) != value or st.session_state.get("visited") != (st.session_state.get("open"),):
        place[key], st.session_state["visited"] = value, (st.session_state.get("open"),)
        if opened := journal():
            opened.visit({key: value})


def open_tab(page: str, name: str) -> None:
    st.session_state[f"{page}.tab"] = name


def go(page: str) -> None:
    """From a callback too, where Streamlit cannot change the page: the next run does."""
    st.session_state["going to"] = page


def tell(text: str, kind: str = "error") -> None:
    """A message for the top of the next page that is drawn. `kind` is error, warning, info or toast."""
    st.session_state.setdefault("untold", {})[text] = kind


@contextmanager
def telling() -> Iterator[None]:
    """Bad input ends the block, and is told. For callbacks, which can draw nothing themselves."""
    try:
        yield
    except InputError as error:
        tell(str(error))


def messages() -> dict[str, str]:
    """The kind of each message to show. The browser may run a page again unasked, so they stay until dismissed."""
    shown = st.session_state.get("told", {}) | st.session_state.pop("untold", {})
    st.session_state["told"] = {text: kind for text, kind in shown.items() if kind != "toast"}
    return shown


def dismiss_messages() -> None:
    """Those that were shown. The user's next change, or leaving the page, does this too."""
    st.session_state.pop("told", None)
