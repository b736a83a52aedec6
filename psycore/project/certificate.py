"""Writing certificates and saved analyses."""

from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from psycore.core.choices import plain
from psycore.core.errors import InputError
from psycore.core.results import Claim
from psycore.models.common.fit import Fit
from psycore.project.analysis import Analysis, Inputs, Study
from psycore.project.document import FORMAT, Document, sealed
from psycore.tables import columns
from psycore.tables.fingerprint import fingerprint
from psycore.tables.prepare import read_steps
from psycore.tables.read import Table
from psycore.tables.steps.base import Tables


def certify(
    fit: Fit, source: pd.DataFrame | Table | None = None, steps: Iterable[Any] = (), tables: Tables | None = None
) -> dict[str, Any]:
    """A certificate, as a dict that json can write. With `steps`, `source` is the table before them."""
    return certificate(study_of(fit, source, steps, tables))


def save_analysis(
    fit: Fit, source: pd.DataFrame | Table | None = None, steps: Iterable[Any] = (), tables: Tables | None = None
) -> dict[str, Any]:
    """The same without results, for `run_analysis`, the command line or the app to open."""
    return analysis_file(study_of(fit, source, steps, tables))


def study_of(fit: Fit, source: pd.DataFrame | Table | None, steps: Iterable[Any], tables: Tables | None) -> Study:
    analysis = Analysis(fit.model, fit.spec, read_steps(steps))
    if source is None and analysis.steps:
        raise InputError("With `steps`, also give `source`: the table before them.")
    inputs = Inputs.of(fit.source if source is None else source, analysis, tables)
    analysis = analysis._replace(read=inputs.table.options)
    if source is not None and (
        changes := fingerprint(fit.source).differences(
            fingerprint(columns.select(inputs.prepared(analysis), fit.spec.columns))
        )
    ):
        raise InputError(f"`source` and `steps` do not give the data that were fitted. {changes[0]} Give every step.")
    return Study(analysis, inputs, fit)


def certificate(study: Study) -> dict[str, Any]:
    study.fit.require_converged("a certificate")
    if not study.fit.certifiable:
        raise InputError(
            "The data do not determine this fit, so it cannot have a certificate. Read its cautions first."
        )
    results = {name: _written(claim.values) for name, claim in claims(study.fit).items()}
    return sealed(msgspec.structs.replace(_document(study), results=results))


def analysis_file(study: Study) -> dict[str, Any]:
    return sealed(_document(study))


def claims(fit: Fit) -> dict[str, Claim]:
    return {"rows used": Claim(fit.n_obs, 0), **fit.claims()}


def _document(study: Study) -> Document:
    analysis, fit = study.analysis, study.fit
    return Document(
        format=FORMAT,  # type: ignore[arg-type]
        model=fit.model,  # type: ignore[arg-type]
        model_version=fit.version,
        spec=plain(fit.spec),
        read=analysis.read,
        steps=analysis.steps,
        data=study.data,
        terms=fit.terms,
        software={name: version(name) for name in ("psycore", "numpy", "scipy", "pandas")},
        sha256="",
    )


def _written(values: Any) -> Any:
    """Numbers as nested lists that JSON can hold."""
    if np.ndim(values):
        return [_written(value) for value in values]
    value = np.asarray(values).item()
    return None if np.isnan(value) else str(value) if np.isinf(value) else value
