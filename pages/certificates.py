"""Check a certificate against data, or reopen a saved analysis."""

import streamlit as st

from pages.session import place
from pages.session.cache import session
from pages.widgets import display
from psycore.present import words
from psycore.project.analysis import Analysis, Inputs
from psycore.project.document import read_document
from psycore.project.verify import compare

HOW = """
1. Add the certificate, and the data files as they were before any cleaning.
2. psycore reads them, replays the steps, refits the model and compares every number. Row order does not matter.
3. **Open this analysis** then restores the steps and every choice on the model's page.
"""

place.arrive("certificates")
st.title("Certificates", anchor=False)
st.write(
    "A certificate lets anyone with the data files confirm that an analysis gives the stated numbers. "
    "It does not show who "
    "made it, or that the model suits the data. Download one from a model's Export tab; "
    "a saved analysis opens here too."
)
left, right = st.columns(2)
upload = left.file_uploader("Certificate or saved analysis", help="The .json file from an Export tab.")
uploads = right.file_uploader(
    "The data files",
    accept_multiple_files=True,
    help="Add any joined table. Without files, the loaded data are used.",
)
# An uploader comes back empty after a visit to another page, so what it held is kept here.
held = st.session_state.setdefault("certificates.held", {})
held |= {"document": upload} if upload else {}
held |= {"files": uploads} if uploads else {}

with display.explained():
    if "document" not in held:
        st.markdown(HOW)
        st.stop()
    document, intact = session("documents", 2).get(
        held["document"].file_id, lambda: read_document(held["document"].getvalue())
    )
    if "files" not in held:
        st.info("Now add the data files.", icon=":material/upload_file:")
        st.stop()
    analysis, tables = Analysis.of(document), {}
    files, key = [(each.name, each.getvalue()) for each in held["files"]], [each.file_id for each in held["files"]]
    inputs = session("checked", 4).get(
        (held["document"].file_id, key, "read"), lambda: Inputs.of(files, analysis, tables)
    )
    found = session("checked", 4).get((held["document"].file_id, key), lambda: compare(document, intact, inputs))
    with st.container(horizontal=True, vertical_alignment="center"):
        display.note(f"{held['document'].name}, against {words.listing(name for name, _ in files)}.")
        if not (upload and uploads) and "files" in held:
            st.button("Forget these files", on_click=held.pop, args=("files",), type="tertiary")
    certified = isinstance(document.results, dict)
    failed = [check for check in found.checks if not check.passed]
    if found.valid:
        st.success(
            "**Verified.** These data and choices give every number in the certificate."
            if certified
            else "**These are the same data** that the analysis was saved with.",
            icon=":material/verified:",
        )
    else:
        show, verdict = (st.error, "Not verified") if certified else (st.info, "Something has changed")
        cause = display.literal(f"{failed[0].name}: {failed[0].detail}")
        show(f"**{verdict}.** {cause}", icon=":material/difference:")
    if found.study:
        display.answer(found.study.fit.report().answer)
    display.table("What was compared", found.table)
