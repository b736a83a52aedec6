"""What a reviewer reads: the verdict with its causes, then each analysis."""

import math

import pandas as pd
import streamlit as st

from pages.widgets import display
from psycore.core.results import Finding
from psycore.models.registry import MODELS
from psycore.present import words
from psycore.project import claims
from psycore.project.document import Document, Dossier, Opened, Results
from psycore.project.verify import Verification

MOST_FAILURES = 5  # that are spelled out; the table has all


def show(dossier: Dossier, found: Verification) -> None:
    if found.valid:
        same = "**These are the same data** that the analysis was saved with."
        verified = "**Verified.** These data and choices give every number in the certificate."
        st.success(verified if dossier.certified else same, icon=":material/verified:")
    else:
        parts = zip(dossier.analyses, found.parts or [found], strict=True)
        causes = [f"{each.name}: {text}" if each.name else text for each, part in parts for text in _causes(each, part)]
        box, verdict = (st.error, "Not verified") if dossier.certified else (st.info, "Something has changed")
        points = "".join(f"\n- {display.literal(text)}" for text in causes)
        box(f"**{verdict}.**\n{points}", icon=":material/difference:")
    display.cautions(found.remarks)


def account(opened: Opened, found: Verification) -> None:
    document, study = opened.document, found.study
    title = MODELS[document.model].title
    st.subheader(display.literal(f"{opened.name}: {title}" if opened.name else title), anchor=False)
    if study and found.valid:
        display.answer(study.fit.report().answer)
    elif study:
        claimed = "the certified claim" if isinstance(document.results, dict) else "the saved result"
        display.sentence(f"This is not {claimed}, but what a refit on these data gives: {study.fit.report().answer}")
    if len(moved := _moved(document, found)):
        display.table("The findings whose numbers moved", moved)
    display.cautions(text for text in (study.cautions if study else ()) if text not in found.remarks)
    display.subtitle("Steps")
    effects = {id(entry.step): entry.effect for entry in study.entries} if study else {}
    for number, step in enumerate(document.steps, 1):
        effect = effects.get(id(step), "It does not bear on this model." if study else "")
        display.sentence(f"{number}. {step.title}. {effect}")
    if not document.steps:
        display.sentence("None: the files were analysed as they are.")
    display.subtitle("Model")
    if study and found.valid:
        display.sentence(study.fit.report().paragraph)
    display.note(display.choices(document.spec))
    with st.expander(f"What was compared ({len(found.checks):,} checks, {len(found.failures):,} failed)"):
        display.table_body(found.table)


def _causes(opened: Opened, found: Verification) -> list[str]:
    """Where something else is wrong, such as the data, the numbers only follow, and are counted."""
    stated = _stated(opened.document)
    numbers = [check for check in found.failures if check.name in stated]
    causes = [f"{check.name}. {check.detail}" for check in found.failures if check not in numbers]
    spelled = [] if causes else numbers[:MOST_FAILURES]
    causes += [f"The result “{check.name}”. {check.detail}" for check in spelled]
    if len(numbers) > len(spelled):
        causes.append(f"{len(numbers):,} of the {len(stated):,} stated results differ. The list is below.")
    return causes


def _stated(document: Document) -> Results:
    return document.results or document.when_saved or {}


def _moved(document: Document, found: Verification) -> pd.DataFrame:
    failed = {check.name.rpartition(": ")[0] for check in found.failures}
    tests = {each.about: each.test for each in document.findings}
    rows = [
        (now.about, _numbers(claims.as_stated(now.about, tests[now.about], _stated(document))), _numbers(now))
        for now in (claims.findings(found.study.fit) if found.study and not found.valid else ())
        if claims.FINDING + now.about in failed and now.about in tests
    ]
    return pd.DataFrame(rows, columns=["About", "In the document", "In the refit"])


def _numbers(finding: Finding) -> str:
    parts = []
    if not math.isnan(finding.estimate):
        parts.append(words.estimate(finding.estimate, finding.lower, finding.upper).removesuffix(", 95% CI —"))
    if finding.test:
        parts.append(words.test(*finding.test, finding.p))
    elif not math.isnan(finding.p):
        parts.append(words.p_value(finding.p))
    return ", ".join(parts) or "—"
