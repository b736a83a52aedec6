"""Every export by its file name, for the pages, the command line and the API alike."""

import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from psycore.core import progress
from psycore.core.errors import InputError
from psycore.core.files import replace_together
from psycore.export.latex import latex_tables
from psycore.export.page import html_report
from psycore.export.paper import Manuscript, project_manuscript, study_manuscript
from psycore.export.scripts import python_script
from psycore.export.tables import csv_bytes, csv_files, slug, workbook, zipped
from psycore.export.word import word_document
from psycore.models.common.fit import Fit
from psycore.models.registry import MODELS
from psycore.project.analysis import Study
from psycore.project.bench import Bench
from psycore.project.certificate import analysis_file, certificate, project_certificate, study_of
from psycore.project.document import as_text
from psycore.project.value import NamedAnalysis
from psycore.tables.prepare import GivenSteps
from psycore.tables.read import Table
from psycore.tables.steps.base import Tables

# Not every export has these, and one of an earlier export must not be taken for this one's.
SOMETIMES = ("certificate.json", "analysis-r.zip", "analyses.zip")


class Export(NamedTuple):
    title: str
    help: str
    make: Callable[[], bytes | str]
    illustrated: Callable[[], Manuscript] | None = None  # of a Word file whose figures a browser could draw


def exports(study: Study) -> dict[str, Export]:
    manuscript = partial(study_manuscript, study)
    return _documents(cache(manuscript), partial(manuscript, figures=True)) | _records(study)


def project_exports(bench: Bench) -> dict[str, Export]:
    def manuscript() -> Manuscript:
        return project_manuscript(bench)

    def certified() -> str:
        return as_text(project_certificate(bench.project.name, bench.studies()))

    studies = [each for each in bench.studies().values() if isinstance(each, Study)]
    found = _documents(manuscript, manuscript)
    if any(item.kind == "figure" for item in bench.project.items):
        word = found["tables.docx"]
        found["tables.docx"] = word._replace(help="The text, APA tables and figures.", illustrated=manuscript)
    if any(study.fit.certifiable for study in studies):
        found["certificate.json"] = Export("Certificate", "One for all analyses of the project.", certified)
    if studies:
        found["analyses.zip"] = Export("Scripts", "For each analysis, what reproduces it.", lambda: _scripts(bench))
    if not bench.prepared().failure:
        found["cleaned-table.csv"] = cleaned_table(bench)
    return found


def cleaned_table(bench: Bench, analysis: NamedAnalysis | None = None) -> Export:
    data = bench.prepared(analysis).complete().data
    steps = "the shared steps and this analysis's own" if analysis else "the shared steps"
    return Export("Cleaned table", f"Every row and column after {steps}, as CSV.", lambda: csv_bytes(data))


def _documents(plain: Callable[[], Manuscript], illustrated: Callable[[], Manuscript]) -> dict[str, Export]:
    return {
        "report.html": Export(
            "Report",
            "One page with everything, which opens offline and prints well.",
            lambda: html_report(illustrated()),
        ),
        "tables.docx": Export("Word", "The text and APA tables.", lambda: word_document(plain())),
        "tables.tex": Export("LaTeX", "APA tables, for the booktabs package.", lambda: latex_tables(plain())),
        "tables.xlsx": Export("Excel", "All tables at full precision.", lambda: workbook(plain())),
        "tables-csv.zip": Export("CSV", "All tables at full precision.", lambda: zipped(csv_files(plain()))),
    }


def _records(study: Study) -> dict[str, Export]:
    """What lets someone else get the same numbers."""
    fit = study.fit
    found = {
        "analysis.json": Export(
            "Saved analysis",
            "Your steps and choices, to reopen later or on new data.",
            lambda: as_text(analysis_file(study)),
        ),
        "analysis.py": Export("Python script", "Reproduces the fit from the files.", lambda: python_script(study)),
    }
    if fit.certifiable:
        found["certificate.json"] = Export(
            "Certificate", "Lets anyone with the data files check these results.", lambda: as_text(certificate(study))
        )
    if r_files := MODELS[fit.model].r_files:
        found["analysis-r.zip"] = Export(
            "R script", "The same model in R, with the prepared rows.", lambda: zipped(r_files(fit))
        )
    return found


def _scripts(bench: Bench) -> bytes:
    files: dict[str, bytes] = {}
    for number, (name, study) in enumerate(bench.studies().items(), 1):
        records = _records(study) if isinstance(study, Study) else {}
        records.pop("certificate.json", None)
        files |= {f"{number:02}-{slug(name)}-{file}": _bytes(export.make()) for file, export in records.items()}
    return zipped(files)


def write_all(found: dict[str, Export], folder: Path) -> list[Path]:
    """Either all the files are written, or the folder is left as it was."""
    files = {}
    for done, (name, export) in enumerate(found.items()):
        progress.report(done / len(found), "Writing the exports")
        files[name] = _bytes(export.make())
    try:
        replace_together(folder, files, outdated=SOMETIMES)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder} ({error.strerror}), so nothing in it was changed. "
            "Close any of its files that are open, or choose another folder."
        ) from None
    return [folder / name for name in files]


def write_exports(
    fit: Fit,
    folder: str | os.PathLike[str],
    source: pd.DataFrame | Table | None = None,
    steps: GivenSteps = (),
    tables: Tables | None = None,
) -> list[Path]:
    """Write the report, tables, scripts and certificate into `folder`. The other arguments are as for `certify`."""
    return write_all(exports(study_of(fit, source, steps, tables)), Path(folder))


def _bytes(content: bytes | str) -> bytes:
    return content.encode() if isinstance(content, str) else content
