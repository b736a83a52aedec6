"""Check a certificate against data, or reopen a saved analysis."""

import streamlit as st

from pages.panels import certificates
from pages.session import place
from pages.widgets import display

HOW = """
1. Add the certificate, and the data files as they were before any cleaning. A .psycore project may hold both.
2. psycore reads them, replays the steps, refits the model and compares every number. Row order does not matter.
3. You see what was excluded and what was fitted, and can open it all as a project of your own.
"""

place.arrive("certificates")
st.title("Certificates", anchor=False)
display.messages()
st.write(
    "A certificate lets anyone with the data files confirm that an analysis gives the stated numbers. "
    "It does not show who made it, or that the model suits the data. A saved analysis opens here too."
)
document, files = certificates.uploads()
with display.explained():
    if document:
        certificates.check(document[0], files)
    else:
        st.markdown(HOW)
