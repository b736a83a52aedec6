"""Writing certificates and saved analyses."""

from collections.abc import Mapping
from importlib.metadata import version

import pandas as pd
from msgspec.structs import replace

from psycore.core.choices import Json, plain
from psycore.core.errors import InputError
from psycore.models.common.fit import Fit
from psycore.present.labels import Labels
from psycore.project import claims
from psycore.project.analysis import Analysis, Inputs, Study, not_stacked
from psycore.project.changes import people_of
from psycore.project.document import FORMAT, Document, sealed
from psycore.tables import columns
from psycore.tables.fingerprint import fingerprint
from psycore.tables.prepare import GivenSteps, read_steps
from psycore.tables.read import Table
from psycore.tables.steps.base import Tables


def certify(
    fit: Fit, source: pd.DataFrame | Table | None = None, steps: GivenSteps = (), tables: Tables | None = None
) -> Json:
    """A certificate, as a dict that json can write. With `steps`, `source` is the table before them."""
    return certificate(study_of(fit, source, steps, tables))


def save_analysis(
    fit: Fit, source: pd.DataFrame | Table | None = None, steps: GivenSteps = (), tables: Tables | None = None
) -> Json:
    """The same without results, for `run_analysis`, the command line or the app to open."""
    return analysis_file(study_of(fit, source, steps, tables))


def study_of(fit: Fit, source: pd.DataFrame | Table | None, steps: GivenSteps, tables: Tables | None) -> Study:
    analysis = Analysis(fit.model, fit.spec, read_steps(steps))
    if source is None and analysis.steps:
        raise InputError("With `steps`, also give `source`: the table before them.")
    inputs = Inputs.of(fit.source if source is None else source, analysis, tables)
    analysis = analysis._replace(read=inputs.table.options, beside=not_stacked(analysis.joined, inputs.table))
    if source is not None:
        prepared = columns.select(inputs.prepared(analysis), fit.spec.columns)
        if changes := fingerprint(fit.source).differences(fingerprint(prepared)):
            raise InputError(
                f"`source` and `steps` do not give the data that were fitted. {changes[0]} Give every step."
            )
    return Study(analysis, inputs, fit)


def certificate(study: Study) -> Json:
    study.fit.require_converged("a certificate")
    if not study.fit.certifiable:
        raise InputError(
            "The data do not determine this fit, so it cannot have a certificate. Read its cautions first."
        )
    return sealed(replace(_document(study), results=claims.written(claims.claims(study.fit))))


def project_certificate(name: str, studies: Mapping[str, Study | InputError]) -> Json:
    """Of every analysis that earns one. The others are named, so that a reader knows that they were tried."""
    earned = {key: each for key, each in studies.items() if isinstance(each, Study) and each.fit.certifiable}
    if not earned:
        raise InputError("No analysis of this project has a result that can be certified. Look at their pages first.")
    analyses = {key: certificate(study) for key, study in earned.items()}
    others = [key for key in studies if key not in earned]
    return sealed({"format": FORMAT, "project": name, "analyses": analyses, "uncertified": others})


def analysis_file(study: Study) -> Json:
    fit = study.fit
    named = {*study.analysis.traced[1], *fit.spec.columns}
    labels = Labels(columns={name: label for name, label in fit.labels.columns.items() if name in named})
    return sealed(replace(_document(study), when_saved=claims.written(claims.finding_claims(fit)), labels=labels))


def _document(study: Study) -> Document:
    analysis, fit = study.analysis, study.fit
    return Document(
        format=FORMAT,
        model=fit.model,
        model_version=fit.version,
        spec=plain(fit.spec),
        read=analysis.read,
        beside=analysis.beside,
        steps=analysis.steps,
        data=replace(study.data, people=people_of(study.inputs.source(analysis))),
        terms=fit.terms,
        findings=tuple(map(claims.stated, claims.findings(fit))),
        software={name: version(name) for name in ("psycore", "numpy", "scipy", "pandas")},
        sha256="",
    )
