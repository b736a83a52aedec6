"""What the browser needs before any page. It imports nothing heavy, so it is sent at once."""

from pathlib import Path

import streamlit as st


def prepare_browser() -> None:
    """The styles; and once, an unseen chart, so that the browser loads Plotly while Python loads its libraries."""
    st.html(Path(__file__).with_name("style.css"))
    with st.container(key="unseen"):
        scripts = (Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("once.js", "copying.js"))
        st.html(f"<script>{''.join(scripts)}</script>", unsafe_allow_javascript=True)
        _run_again_on_reconnecting()
        if not st.session_state.get("browser prepared"):
            st.session_state["browser prepared"] = True
            st.plotly_chart({"data": [{"type": "scatter"}], "layout": {"template": {}}})


@st.fragment(run_every=24 * 3600)
def _run_again_on_reconnecting() -> None:
    """A page with a timer runs again when its server comes back. Any other would lose the user's next click."""
