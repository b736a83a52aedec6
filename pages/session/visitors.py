"""Who is at the browser: the owner, who started the app, or a guest. Each reaches only their own projects."""

import streamlit as st

from pages.session.gate import GUEST_COOKIE, MARK, SHORTEST_SECRET, new_secret
from psycore.project.store import Store, expire_guests


def store() -> Store:
    """The projects of whoever this session is for."""
    if "store" not in st.session_state:
        headers = st.context.headers
        # There are no headers at all only where no browser is, as in a test.
        if not headers or headers.get(MARK[0]) == MARK[1]:
            st.session_state["store"] = Store.of_owner()
        else:
            secret = st.context.cookies.get(GUEST_COOKIE, "")
            st.session_state["store"] = Store.of_guest(secret if len(secret) >= SHORTEST_SECRET else new_secret())
        expire_guests()
    return st.session_state["store"]
