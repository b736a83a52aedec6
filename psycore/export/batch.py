"""Running and verifying a file without the app: a project, a saved analysis or a certificate."""

from pathlib import Path
from typing import NamedTuple

from psycore.core.errors import InputError
from psycore.export.bundle import Export, exports, project_exports
from psycore.present import words
from psycore.project.analysis import Study
from psycore.project.archive import MOST_UNPACKED, Archive, is_archive, read_archive
from psycore.project.bench import Bench
from psycore.project.changes import what_changed
from psycore.project.document import MOST_BYTES, read_dossier
from psycore.project.items import make
from psycore.project.journal import Seed
from psycore.project.reopen import as_project, rerun
from psycore.project.verify import Verification, verify
from psycore.tables.reading.files import NamedFiles, collect


class Batch(NamedTuple):
    exports: dict[str, Export]
    lines: list[str]  # notes, answers and cautions
    complete: bool  # whether every analysis earned a certificate, and every item of the report could be made


def run_file(path: Path, data: list[Path]) -> Batch:
    content = _content(path)
    if is_archive(content):
        archive = _whole(content, data)
        return _run_project(archive.seed, *archive.remarks())
    dossier = read_dossier(content)
    if dossier.project:
        return _run_project(as_project(dossier, _files(_needed(data)), path.stem))
    study, remarks = rerun(dossier.analyses[0], _needed(data))
    if changes := what_changed(dossier.analyses[0].document.data, study.inputs.source(study.analysis), study.data):
        remarks.append(" ".join(["These are not the data that it was saved with.", *changes]))
    notes = [f"Note: {note}" for note in (*remarks, *study.inputs.table.notes)]
    return Batch(exports(study), [*notes, *_said(study, study.cautions)], study.fit.certifiable)


def verify_file(path: Path, data: list[Path]) -> Verification:
    content = _content(path)
    if not is_archive(content):
        read_dossier(content)  # a file of data in its place is the first thing to name
        return verify(content, _needed(data))
    archive = _whole(content, data)
    return verify(archive.certified(), archive.files())


def _run_project(seed: Seed, *remarks: str) -> Batch:
    bench = Bench(seed.project, seed.content)
    bench.prepared().complete()  # or there would be nothing to write
    lines, studies = [f"Note: {note}" for note in (*remarks, *bench.table.notes)], bench.studies()
    for analysis, study in zip(seed.project.analyses, studies.values(), strict=True):
        said = _said(study, bench.cautions(analysis)) if isinstance(study, Study) else [f"No result. {study}"]
        lines += [f"{analysis.name}:", *(f"  {line}" for line in filter(None, [analysis.origin, *said]))]
    gaps = [made for item in seed.project.items if (made := make(bench, item)).problem]
    lines += [f"Left out of the report: the {made.item.kind} “{made.caption}”. {made.problem}" for made in gaps]
    certified = all(isinstance(study, Study) and study.fit.certifiable for study in studies.values())
    return Batch(project_exports(bench), lines, certified and not gaps)


def _said(study: Study, cautions: list[str]) -> list[str]:
    return [study.fit.report().answer, *(f"Caution: {text}" for text in cautions)]


def _whole(content: bytes, data: list[Path]) -> Archive:
    """Files that are given take the place of the project's own."""
    archive = read_archive(content).on(_files(data) if data else [])
    project, contents = archive.seed
    if absent := [file.name for file in project.inputs() if file.sha256 not in contents]:
        raise InputError(f"The project was saved without its data. Give {words.listing(absent)} too.")
    return archive


def _files(data: list[Path]) -> NamedFiles:
    return [(file.name, file.content) for file in collect(data)[0]]


def _needed(data: list[Path]) -> list[Path]:
    if not data:
        raise InputError("This file holds no data. Give the data files after it.")
    return data


def _content(path: Path) -> bytes:
    """A byte more than its limit at most, which its reader then refuses."""
    with path.open("rb") as file:
        start = file.read(2)
        limit = MOST_UNPACKED if is_archive(start) else MOST_BYTES
        if is_archive(start) and path.stat().st_size > limit:
            raise InputError(f"The project is larger than the limit of {limit // 10**6:,} MB.")
        return start + file.read(min(limit, path.stat().st_size))
