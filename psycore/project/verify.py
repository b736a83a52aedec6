"""Checking a document against data: read, replay, refit, and compare every number."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from psycore.core.choices import Json
from psycore.core.errors import InputError
from psycore.present import words
from psycore.project import claims, format_1
from psycore.project.analysis import Analysis, Inputs, Sources, Study, run
from psycore.project.changes import what_changed
from psycore.project.document import Document, Dossier, Opened, read_dossier
from psycore.project.numbers import disagreement
from psycore.project.reopen import origin, reunite
from psycore.tables.steps.base import Tables

MENDED = (
    "The data are the same, and psycore 0.1 gave this fit a certificate, but it is now known not to be sound. "
    "Unless the document was altered, it rests on that fault, which has since been mended."
)


class Check(NamedTuple):
    name: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class Verification:
    checks: tuple[Check, ...]
    study: Study | None = None  # the refit, if the data allowed one
    remarks: tuple[str, ...] = ()  # what a reader must know besides, such as a mended fault that the result rests on
    parts: tuple["Verification", ...] = ()  # of a project's certificate: one for each analysis

    @property
    def valid(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if not check.passed]

    @property
    def table(self) -> pd.DataFrame:
        rows = [(name, "✓ holds" if passed else "✗ FAILS", detail) for name, passed, detail in self._failures_first]
        return pd.DataFrame(rows, columns=["Check", "Result", "Detail"])

    @property
    def _failures_first(self) -> list[Check]:
        return sorted(self.checks, key=lambda check: check.passed)

    def __bool__(self) -> bool:
        return self.valid

    def __repr__(self) -> str:
        lines = [f"{'ok  ' if passed else 'FAIL'} {name}: {detail}" for name, passed, detail in self._failures_first]
        remarks = [f"Note: {remark}" for remark in self.remarks]
        return "\n".join([*lines, *remarks, "Verified." if self.valid else "Not verified."])


def verify(certificate: Json | str | bytes, data: Sources, tables: Tables | None = None) -> Verification:
    """`data` is the original files, or the source table before any step. A malformed certificate raises InputError."""
    dossier = read_dossier(certificate)
    if not dossier.certified:
        raise InputError("This is a saved analysis, which holds no results to verify. Run it instead.")
    return compare(dossier, data, tables)


def compare(dossier: Dossier, data: Sources, tables: Tables | None = None) -> Verification:
    """What differs between a document and a rerun."""
    data = list(data) if isinstance(data, Iterator) else data
    parts = tuple(_compare(opened, data, tables) for opened in dossier.analyses)
    if not dossier.project:
        return parts[0]
    named = list(zip((opened.name for opened in dossier.analyses), parts, strict=True))
    checks = [check._replace(name=f"{name}: {check.name}") for name, part in named for check in part.checks]
    remarks = [f"{name}: {remark}" for name, part in named for remark in part.remarks]
    if others := dossier.uncertified:
        remarks.append(f"The project also has {words.listing(map(repr, others), 20)}, with no certified result.")
    return Verification(tuple(checks), None, tuple(remarks), parts)


def _compare(opened: Opened, data: Sources, tables: Tables | None) -> Verification:
    document, study = opened.document, None
    analysis, inputs, reading = reunite(document, data, tables)
    damage = "The document is undamaged." if opened.intact else "The document was changed after it was written."
    checks, remarks, stage = [Check("Checksum", opened.intact, damage)], [origin(opened), reading], "Data"
    same_data = False
    try:
        checks += _data_checks(document, analysis, inputs)
        same_data, stage = all(check.passed for check in checks), "Refit"
        study = run(analysis, inputs)
        checks += _model_checks(document, study)
        remarks += [notice.text for entry in study.entries for notice in entry.notices if notice.code == "as_spelled"]
    except InputError as error:
        checks.append(Check(stage, False, str(error)))
    if same_data and not all(check.passed for check in checks):
        if any(step.needs_row_order for step in analysis.traced[0]):
            detail = "A step reads the order of the rows, so they must be in their original order."
            checks.append(Check("Row order", False, detail))
        elif document.format == 1 and document.results and study and not study.fit.certifiable:
            remarks.append(MENDED)
    if not same_data and not (document.results or document.when_saved) and document.format == 1:
        remarks.append("A saved analysis of that version holds no numbers, so it cannot be said which have moved.")
    return Verification(tuple(checks), study, tuple(filter(None, remarks)))


def _data_checks(document: Document, analysis: Analysis, inputs: Inputs) -> Iterator[Check]:
    stated, found = document.data, inputs.fingerprint(analysis)
    changes = what_changed(stated, inputs.source(analysis), found)
    same = f"{words.count(found.rows, 'row')} of {words.listing(found.columns, 12)} are the same."
    yield Check("Data", not changes, " ".join(changes) or same)
    joined = {getattr(step, "table", None) for step in analysis.steps}
    used = {name: each for name, each in found.tables.items() if document.format > 1 or name in joined}
    for name in {**stated.tables, **used}:
        both = name in stated.tables and name in used
        changes = stated.tables[name].differences(used[name]) if both else ["It is not both stated and used."]
        yield Check(f"Joined table {name}", not changes, " ".join(changes) or "It is the same.")


def _model_checks(document: Document, study: Study) -> Iterator[Check]:
    fit, old = study.fit, document.format == 1
    if fit.version != document.model_version:
        raise InputError(
            f"The document is for version {document.model_version} of this model, and this is version {fit.version}."
        )
    if not fit.converged:
        raise InputError(" ".join(["The refit did not converge.", *map(str, fit.cautions)]))
    terms = {name: each for name, each in fit.terms.items() if not old or format_1.could_list(fit.model, name)}
    changed = [name for name in {**document.terms, **terms} if document.terms.get(name) != terms.get(name)]
    detail = f"These lists of terms differ: {words.listing(changed)}." if changed else "The model has the same terms."
    yield Check("Design terms", not changed, detail)
    if not old:
        yield _findings_check(document, study)
    if isinstance(document.results, dict) and old:
        stated, found = document.results, claims.model_claims(fit)
        found = {name: claim for name, claim in found.items() if format_1.could_state(fit.model, name)}
    elif isinstance(document.results, dict):
        stated, found = document.results, claims.claims(fit)
    else:
        found = claims.finding_claims(fit)
        stated = {name: value for name, value in (document.when_saved or {}).items() if name in found}
        found = {name: found[name] for name in stated}
    for name in {**found, **stated}:
        if name in found and name in stated:
            wrong = disagreement(stated[name], found[name], _row_names(name, fit.terms))
            yield Check(name, not wrong, wrong or "The refit gives the same.")
        else:
            yield Check(
                name, False, "The certificate leaves this out." if name in found else "The model has no such result."
            )


def _findings_check(document: Document, study: Study) -> Check:
    found = tuple(map(claims.stated, claims.findings(study.fit)))
    if found == document.findings:
        return Check("Findings", True, f"The refit has the same {words.count(len(found), 'finding')}.")
    differing = dict.fromkeys(
        each.about for each in (*found, *document.findings) if (each in found) != (each in document.findings)
    )
    if not differing:
        return Check("Findings", False, "They come in another order, so the main finding may be another.")
    return Check(
        "Findings", False, f"The refit does not test the same, or not in the same way: {words.listing(differing)}."
    )


def _row_names(result: str, terms: dict[str, list[str]]) -> list[str]:
    """Of a table of coefficients, such as "mean: estimate"."""
    table = result.partition(":")[0]
    return terms.get("fixed" if table == "coefficients" else table, [])
