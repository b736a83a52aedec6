"""What the app does, in one screen."""

import importlib
from pathlib import Path

import streamlit as st

from pages.session import place
from pages.widgets import display

SKETCHES = Path(display.__file__).with_name("sketches")
MODELS = {
    "regression": (
        "Regression & mixed models",
        "Does my manipulation have an effect?",
        "Participants and items as random effects, tests, marginal means, shrinkage plots and power.",
    ),
    "psychometric": (
        "Psychometric curves",
        "Where is the PSE or the threshold?",
        "Every observer's curve with honest intervals, the fits not to trust, and the group's answer.",
    ),
    "location_scale": (
        "Location–scale random slopes",
        "Does the spread change, and for everyone alike?",
        "The mean and the SD modelled together, each with its own differences between participants.",
    ),
}
OTHERS = {
    "data": (
        "Load your own data",
        "upload_file",
        "Files as PsychoPy, jsPsych, E-Prime, Gorilla or SPSS saved them. Clean them without code.",
    ),
    "certificates": (
        "Check a certificate",
        "verified",
        "A small file from which anyone with the data can confirm a result, or reopen the analysis.",
    ),
    "seminar": ("Teach a seminar", "school", "Six lessons in which the models move as you drag."),
}

place.arrive("home")
st.title("psycore", anchor=False)
display.answer("From trial files to results for a paper, for experimental psychologists.")
st.write("Upload trials, pick columns, and read the answer. Your data never leave the computer that runs this app.")
for column, (page, (title, question, what)) in zip(st.columns(3), MODELS.items(), strict=True):
    with column.container(border=True, height="stretch"):
        st.subheader(title, anchor=False)
        st.image(str(SKETCHES / f"{page}.svg"), width="stretch", alt=f"A sketch of the chart of {title}")
        st.markdown(f"**{question}**\n\n{what}")
        if st.button(
            "Open with your data" if place.own_project() else "See a fitted example",
            key=page,
            type="primary",
        ):
            st.switch_page(f"pages/{page}.py")
for column, (page, (title, icon, what)) in zip(st.columns(3), OTHERS.items(), strict=True):
    with column.container(border=True, height="stretch"):
        st.page_link(f"pages/{page}.py", label=f"**{title}**", icon=f":material/{icon}:")
        st.write(what)

# While the user reads, load what the first fit needs.
importlib.import_module("pages.panels.regression_tabs")
