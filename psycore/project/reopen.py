"""Bringing a saved document and data together again: to run it, or to go on with it as a project."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from psycore.core.choices import Json, plain
from psycore.core.errors import InputError
from psycore.models.common.fit import Fit
from psycore.present import words
from psycore.present.labels import NO_LABELS, Labels
from psycore.project import format_1, format_1_files
from psycore.project.analysis import Analysis, Inputs, Sources, Study, run, sort_files
from psycore.project.bench import Bench, usual_name
from psycore.project.document import Document, Dossier, Opened, read_dossier
from psycore.project.journal import Seed
from psycore.project.value import NamedAnalysis, Project, Slot, stored
from psycore.tables import columns
from psycore.tables.reading.files import NamedFiles, base_name
from psycore.tables.steps import AnyStep
from psycore.tables.steps.base import Tables


class Reunion(NamedTuple):
    analysis: Analysis
    inputs: Inputs
    remark: str = ""  # on what has changed in reading since the document was made


def reunite(document: Document, data: Sources, tables: Tables | None = None) -> Reunion:
    """Files are read as the document says. Those of format 1 are read as psycore 0.1 read them, with a remark."""
    analysis = Analysis.of(document)
    if document.format != 1:
        return Reunion(analysis, Inputs.of(data, analysis, tables))
    return Reunion(*format_1_files.reunite(analysis, document.data, data, tables or {}))


def rerun(opened: Opened, data: Sources, tables: Tables | None = None) -> tuple[Study, list[str]]:
    """The study in the document's own words, and what its user should know."""
    analysis, inputs, remark = reunite(opened.document, data, tables)
    study = run(analysis, inputs)
    labels = Labels(columns=inputs.table.labels.columns | (opened.document.labels or NO_LABELS).columns)
    return replace(study, fit=study.fit.labelled(labels)), list(filter(None, [origin(opened), remark]))


def run_analysis(saved: Json | str | bytes, data: Sources, tables: Tables | None = None) -> Fit:
    """Rerun a saved analysis or a certificate on files, or on a source table, which may hold new data."""
    dossier = read_dossier(saved)
    if len(dossier.analyses) > 1:
        names = words.listing(repr(each.name) for each in dossier.analyses)
        raise InputError(f'This certificate covers {names}. Give one of them, as certificate["analyses"][name].')
    return rerun(dossier.analyses[0], data, tables)[0].fit


def origin(opened: Opened) -> str:
    if opened.document.format != 1:
        return ""
    kept = {key: value for key in opened.inherited if (value := opened.document.spec[key]) not in (None, [], {}, ())}
    choices = "; ".join(f"{key.replace('_', ' ')}: {words.label(value)}" for key, value in kept.items())
    return f"{format_1.REMARK} The choices that keep it: {choices}." if kept else format_1.REMARK


def as_project(dossier: Dossier, files: NamedFiles, name: str) -> Seed:
    """It opens whether or not its steps and columns suit these files: the pages then show what does not apply."""
    first = dossier.analyses[0].document
    analyses = [Analysis.of(each.document) for each in dossier.analyses]
    remark = ""
    with suppress(InputError):
        analyses[0], _, remark = reunite(first, files)
    beside = {name for analysis in analyses for name in analysis.beside}
    every = sort_files(files, beside)
    as_they_came = beside.intersection(every.by_name) <= {base_name(name) for name, _ in files}
    trials, contents = stored(
        [file for file in files if base_name(file[0]) not in beside] if as_they_came else every.trials
    )
    wanted = {name for analysis in analyses for name in analysis.joined}
    joined, more = stored(file for file in every.by_name.items() if file[0] in wanted)
    shared = _common_start(analysis.steps for analysis in analyses)
    project = Project(
        name=dossier.project or name,
        files=trials,
        joined=joined,
        read=analyses[0].read,
        steps=_slots(analyses[0].steps[:shared]),
        labels=first.labels or NO_LABELS,
    )
    bench = Bench(project, (contents | more).__getitem__)
    named = (
        NamedAnalysis(
            name=opened.name or usual_name(analysis.model),
            model=analysis.model,
            given=_given(analysis, bench),
            steps=_slots(analysis.steps[shared:]),
            origin=f"{origin(opened)} {remark}".strip(),
            inherited=opened.inherited,
        )
        for opened, analysis in zip(dossier.analyses, analyses, strict=True)
    )
    return Seed(project.but(analyses=tuple(named)), contents | more)


def _given(analysis: Analysis, bench: Bench) -> Json:
    """A fit writes down the levels that its steps declared. Kept as choices, they would override later steps."""
    given = plain(analysis.spec)
    if not given.get("levels"):
        return given
    with suppress(InputError):
        data = bench.prepared(steps=analysis.steps).complete().data
        declared = columns.declared_levels(data, [name for name in given["levels"] if name in data], {})
        given["levels"] = {name: order for name, order in given["levels"].items() if plain(declared.get(name)) != order}
    return given


def _common_start(lists: Iterable[tuple[AnyStep, ...]]) -> int:
    same = [all(step == steps[0] for step in steps) for steps in zip(*lists, strict=False)]
    return [*same, False].index(False)


def _slots(steps: Iterable[AnyStep]) -> tuple[Slot, ...]:
    return tuple(Slot(step=step) for step in steps)
