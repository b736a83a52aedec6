"""Checking a certificate against data: read, replay, refit, and compare every number."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.core.results import Claim
from psycore.present import words
from psycore.project.analysis import Analysis, Given, Inputs, Study, run
from psycore.project.certificate import claims
from psycore.project.document import Document, read_document
from psycore.tables.steps.base import Tables
from psycore.tables.steps.values import Previous


class Check(NamedTuple):
    name: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class Verification:
    checks: tuple[Check, ...]
    study: Study | None  # the refit, if the data allowed one

    @property
    def valid(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def table(self) -> pd.DataFrame:
        rows = [(name, "✓ same" if passed else "✗ DIFFERS", detail) for name, passed, detail in self.checks]
        return pd.DataFrame(rows, columns=["Check", "Result", "Detail"])

    def __bool__(self) -> bool:
        return self.valid

    def __repr__(self) -> str:
        lines = [f"{'ok  ' if passed else 'FAIL'} {name}: {detail}" for name, passed, detail in self.checks]
        return "\n".join([*lines, "Verified." if self.valid else "Not verified."])


def verify(certificate: dict[str, Any] | str | bytes, data: Given, tables: Tables | None = None) -> Verification:
    """`data` is the original files, or the source table before any step. A malformed certificate raises InputError."""
    document, intact = read_document(certificate)
    if not isinstance(document.results, dict):
        raise InputError("This is a saved analysis, which holds no results to verify. Run it instead.")
    return compare(document, intact, Inputs.of(data, Analysis.of(document), tables))


def compare(document: Document, intact: bool, inputs: Inputs) -> Verification:
    """What differs between a document and a rerun. An analysis file has only its data to compare."""
    analysis, study = Analysis.of(document), None
    checks = [
        Check(
            "Checksum",
            intact,
            "The document is undamaged." if intact else "The document was changed after it was written.",
        )
    ]
    stage = "Data"
    try:
        checks += _data_checks(document, analysis, inputs)
        stage = "Refit"
        study = run(analysis, inputs)
        checks += _model_checks(document, study)
    except InputError as error:
        checks.append(Check(stage, False, str(error)))
    if (
        checks[1].passed
        and not all(check.passed for check in checks[2:])
        and any(isinstance(step, Previous) and not step.trial for step in analysis.steps)
    ):
        checks.append(
            Check("Row order", False, "A step reads the previous row, so the rows must be in their original order.")
        )
    return Verification(tuple(checks), study)


def _data_checks(document: Document, analysis: Analysis, inputs: Inputs) -> Iterator[Check]:
    stated, found = document.data, inputs.fingerprint(analysis)
    same = f"{words.count(found.rows, 'row')} of {words.listing(found.columns, 12)} are the same."
    yield Check("Data", not (changes := stated.differences(found)), " ".join(changes) or same)
    for name in {**stated.tables, **found.tables}:
        changes = (
            stated.tables[name].differences(found.tables[name])
            if name in stated.tables and name in found.tables
            else ["It is not both stated and used."]
        )
        yield Check(f"Joined table {name}", not changes, " ".join(changes) or "It is the same.")


def _model_checks(document: Document, study: Study) -> Iterator[Check]:
    fit = study.fit
    if fit.version != document.model_version:
        raise InputError(
            f"The document is for version {document.model_version} of this model, and this is version {fit.version}."
        )
    yield Check(
        "Refit",
        fit.converged,
        f"Replayed {words.count(len(document.steps), 'step')} and refitted."
        if fit.converged
        else "The refit did not converge.",
    )
    changed = [name for name in {**document.terms, **fit.terms} if document.terms.get(name) != fit.terms.get(name)]
    yield Check(
        "Design terms", not changed, f"These differ: {words.listing(changed)}." if changed else "They are the same."
    )
    if isinstance(document.results, dict) and fit.converged:
        found = claims(fit)
        for name in {**found, **document.results}:
            if name in found and name in document.results:
                yield _number_check(name, document.results[name], found[name])
            else:
                yield Check(
                    name,
                    False,
                    "The certificate leaves this out." if name in found else "The model has no such result.",
                )


def _number_check(name: str, written: Any, claim: Claim) -> Check:
    found = np.asarray(claim.values, float)
    try:
        stated = np.array(written, float)
    except (ValueError, TypeError, OverflowError):
        return Check(name, False, "These are not a regular table of numbers.")
    if stated.shape != found.shape and (stated.size or found.size):
        return Check(
            name, False, f"The certificate has {words.count(stated.size, 'number')}; the refit has {found.size:,}."
        )
    stated = stated.ravel()
    tolerance = np.nan_to_num(np.broadcast_to(claim.tolerance, found.shape), posinf=0).ravel()
    found = found.ravel()
    with np.errstate(invalid="ignore", over="ignore"):
        gap = np.where(
            (stated == found) | (np.isnan(stated) & np.isnan(found)),
            0,
            np.nan_to_num(np.abs(stated - found), nan=np.inf),
        )
    if not (wrong := gap > tolerance + 1e-12 * np.abs(np.nan_to_num(found, posinf=0, neginf=0))).any():
        return Check(name, True, f"{words.count(found.size, 'number')} within tolerance.")
    worst = np.flatnonzero(wrong)[gap[wrong].argmax()]
    which = f"{wrong.sum():,} of {found.size:,} differ. Number {worst + 1} is" if found.size > 1 else "It is"
    values = [words.number(value[worst], gap[worst] / 10) for value in (stated, found)]
    return Check(
        name,
        False,
        f"{which} {values[0]} in the certificate and {values[1]} in the refit: "
        f"off by {words.number(gap[worst])}, where {words.number(tolerance[worst])} is allowed.",
    )
