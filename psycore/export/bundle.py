"""Every export by its file name, for the Export tab, the command line and the API alike."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from psycore.core import progress
from psycore.core.errors import InputError
from psycore.export.page import html_report
from psycore.export.paper import Paper
from psycore.export.scripts import python_script
from psycore.export.tables import csv_files, latex_tables, workbook, zipped
from psycore.export.word import word_document
from psycore.models.common.fit import Fit
from psycore.models.registry import MODELS
from psycore.project.certificate import analysis_file, certificate, study_of
from psycore.project.document import as_text
from psycore.tables.read import Table
from psycore.tables.steps.base import Tables


class Export(NamedTuple):
    title: str
    help: str
    make: Callable[[], bytes | str]


def exports(paper: Paper) -> dict[str, Export]:
    study, fit = paper.study, paper.study.fit
    found = {
        "report.html": Export(
            "Report", "One page with everything, which opens offline and prints well.", lambda: html_report(paper)
        ),
        "tables.docx": Export("Word", "The results paragraph and APA tables.", lambda: word_document(paper)),
        "tables.tex": Export("LaTeX", "APA tables, for the booktabs package.", lambda: latex_tables(paper)),
        "tables.xlsx": Export("Excel", "All tables at full precision.", lambda: workbook(paper)),
        "tables-csv.zip": Export("CSV", "All tables at full precision.", lambda: zipped(csv_files(paper))),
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


def write_paper(paper: Paper, folder: Path) -> list[Path]:
    found = exports(paper)
    files: dict[str, bytes | str] = {}
    for done, (name, export) in enumerate(found.items()):
        progress.report(done / len(found), "Writing the exports")
        files[name] = export.make()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise InputError(f"Cannot write to {folder} ({error.strerror}). Choose another folder.") from None
    return [folder / name for name in files]


def write_exports(
    fit: Fit,
    folder: str | os.PathLike[str],
    source: pd.DataFrame | Table | None = None,
    steps: Iterable[Any] = (),
    tables: Tables | None = None,
) -> list[Path]:
    """Write the report, tables, scripts and certificate into `folder`. The other arguments are as for `certify`."""
    return write_paper(Paper(study_of(fit, source, steps, tables)), Path(folder))
