"""From "I have data" to the right page, and the user's projects."""

import importlib
from pathlib import Path

import streamlit as st

from pages.session import place
from pages.widgets import display, loading, shelf

SKETCHES = Path(display.__file__).with_name("sketches")
MODELS = {
    "scores": (
        "Scores & ANOVA",
        "Do my conditions or groups differ?",
        "A score for each participant and condition, then the t test or ANOVA with effect sizes and Bayes factors.",
    ),
    "regression": (
        "Regression & mixed models",
        "What does each trial depend on?",
        "Participants and items as random effects, tests, marginal means, shrinkage plots and power.",
    ),
    "psychometric": (
        "Psychometric curves",
        "Where is the PSE or the threshold?",
        "Every observer's curve with honest intervals, the fits not to trust, and the group's answer.",
    ),
    "location_scale": (
        "Location–scale random slopes",
        "Does the spread change?",
        "The mean and the SD modelled together, each with its own differences between participants.",
    ),
}
OTHERS = {
    "data": ("Inspect and clean", "cleaning_services"),
    "explore": ("Explore by eye", "insights"),
    "plan": ("Plan a study", "calculate"),
    "report": ("Put the report together", "article"),
    "certificates": ("Check a certificate", "verified"),
    "seminar": ("Teach a seminar", "school"),
}

place.arrive("home")
start, projects = st.columns(2, gap="large")
with start:
    st.title("psycore", anchor=False)
    display.answer("From trial files to results for a paper.")
    display.sentence("Your data never leave the computer that runs this app.")
    loading.uploader("I have data: drop the files here, as the lab's software saved them", way="new")
with projects:
    shelf.show()
display.messages()
space = shelf.open_project()
loading.receive(space)
name = space.project.name if space else ""
if space:
    shelf.show_state(space)
display.subtitle(f"What do you want to ask of “{name}”?" if name else "What do you want to ask?")
for column, (page, (title, question, what)) in zip(st.columns(len(MODELS)), MODELS.items(), strict=True):
    with column.container(border=True, height="stretch"):
        st.markdown(f"**{question}**")
        st.image(str(SKETCHES / f"{page}.svg"), width="stretch", alt=f"A sketch of the chart of {title}")
        st.caption(f"**{title}.** {what}")
        st.space("stretch")
        st.button(
            "Open with your data" if name else "See a fitted example",
            page,
            on_click=place.go,
            args=(page,),
            type="primary",
        )
with st.container(horizontal=True, horizontal_alignment="distribute"):
    for page, (title, icon) in OTHERS.items():
        st.page_link(f"pages/{page}.py", label=title, icon=f":material/{icon}:")

# While the user reads, load what the first fit needs.
for module in ("pages.widgets.frame", "scipy.stats"):
    importlib.import_module(module)
