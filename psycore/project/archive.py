"""A project as one .psycore file: a ZIP of project.json, contents/<digest> and, if it has one, certificate.json.

Members are read into memory by names that project.json gives. Nothing is unpacked, and nothing is run.
"""

import io
import zipfile
import zlib
from contextlib import suppress
from importlib.metadata import version
from typing import NamedTuple

import msgspec

from psycore.core.choices import Choices
from psycore.core.errors import InputError
from psycore.models.registry import MODELS
from psycore.project import document, edits
from psycore.project.bench import Bench
from psycore.project.certificate import project_certificate
from psycore.project.journal import NotSent, Seed, Versioned
from psycore.project.value import Project, digest_of, stored
from psycore.tables.reading.files import NamedFiles
from psycore.tables.reading.sheet import MOST_BYTES

FORMAT = 1
SUFFIX = ".psycore"
MOST_UNPACKED = MOST_BYTES + 200_000_000  # the data, and room for the report's figures
FASTEST = 1  # level of compression. Tables of trials shrink little more at the others, which take five times as long
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, NotImplementedError, KeyError, ValueError)


class Manifest(Choices, frozen=True, kw_only=True):
    format: int
    psycore: str  # the version that wrote it
    project: Project


class Archive(NamedTuple):
    seed: Seed
    certificate: bytes | None
    psycore: str  # the version that wrote it

    def remarks(self) -> list[str]:
        """An analysis stores only what the user chose, and another version may make the other choices otherwise."""
        if self.psycore == version("psycore"):
            return []
        return [
            f"It was saved by psycore {self.psycore}, and this is {version('psycore')}, whose defaults may differ. "
            "Its certificate has the choices and the numbers of that time: see them on the Certificates page."
        ]

    def certified(self) -> bytes:
        if not self.certificate:
            raise InputError("This project holds no certificate: none of its analyses had a result when it was saved.")
        return self.certificate

    def files(self) -> NamedFiles:
        """The data files and the joined tables, if it came with them."""
        project, contents = self.seed
        return [(file.name, contents[file.sha256]) for file in project.inputs() if file.sha256 in contents]

    def on(self, files: NamedFiles) -> "Archive":
        """With these files in place of its own. Those that are joined tables replace only their namesakes."""
        listed, contents = stored(files)
        project = edits.with_files(self.seed.project, listed, keep_others=False)
        return self._replace(seed=Seed(project, {**self.seed.contents, **contents}))


def is_archive(content: bytes) -> bool:
    return content.startswith(b"PK")


def write_archive(bench: Bench, with_data: bool = True) -> bytes:
    """Without the data, the report's snapshots of them stay out too, since they can show single trials."""
    project = bench.project
    project = project.but(joined=tuple(file for file in project.joined if file.name in project.joined_names()))
    manifest = Manifest(format=FORMAT, psycore=version("psycore"), project=project)
    members = {"project.json": msgspec.json.format(msgspec.json.encode(manifest), indent=1)}
    with suppress(InputError):  # there is none until an analysis has a result
        members["certificate.json"] = document.as_text(project_certificate(project.name, bench.studies())).encode()
    plans = (item.snapshot.sha256 for item in project.items if item.snapshot and not item.snapshot.basis)
    for digest in project.digests() if with_data else plans:
        with suppress(NotSent):
            members[f"contents/{digest}"] = bench.content(digest)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=FASTEST) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def read_archive(content: bytes) -> Archive:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _read(archive)
    except InputError:
        raise
    except (*DAMAGE, RecursionError) as error:
        raise InputError(f"This is not a psycore project, or it is damaged ({error}). Ask for it again.") from None


def _read(archive: zipfile.ZipFile) -> Archive:
    sizes = {member.filename: member.file_size for member in archive.infolist()}
    if "project.json" not in sizes:
        raise InputError(
            f"This is not a psycore project. If it holds data, give it as data; if not, choose a {SUFFIX} file."
        )
    if sum(sizes.values()) > MOST_UNPACKED:
        raise InputError(f"The project is larger than the limit of {MOST_UNPACKED // 10**6:,} MB unpacked.")
    if max(sizes["project.json"], sizes.get("certificate.json", 0)) > document.MOST_BYTES:
        raise InputError(f"The project's description is larger than the limit of {document.MOST_BYTES // 10**6} MB.")

    def member(name: str) -> bytes:
        if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it is packed in a way that psycore never writes")  # and whose output has no bound
        with archive.open(name) as file:
            return file.read(sizes[name])

    text = member("project.json")
    if (found := msgspec.json.decode(text, type=Versioned).format) > FORMAT:
        raise InputError(f"The project has format {found}, newer than this psycore's {FORMAT}. Upgrade psycore.")
    manifest = msgspec.json.decode(text, type=Manifest)
    project = manifest.project.but(example=None)
    _check(project)
    contents = {digest: member(name) for digest in set(project.digests()) if (name := f"contents/{digest}") in sizes}
    if any(digest_of(content) != digest for digest, content in contents.items()):
        raise ValueError("a file in it is not the one that it names")
    certificate = member("certificate.json") if "certificate.json" in sizes else None
    return Archive(Seed(project, contents), certificate, manifest.psycore)


def _check(project: Project) -> None:
    if unknown := [each.model for each in project.analyses if each.model not in MODELS]:
        raise InputError(f"The project uses the model {unknown[0]!r}, which this psycore does not have. Upgrade it.")
    slots = [*project.steps, *(slot for each in project.analyses for slot in each.steps)]
    lists = (
        [slot.id for slot in slots],
        [item.id for item in project.items],
        [each.id for each in project.analyses],
        [each.name for each in project.analyses],
        list(project.files),
    )
    if any(len(set(each)) < len(each) for each in lists):
        raise ValueError("two of its parts have one name")
