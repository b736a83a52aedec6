"""Paths, folders, uploads and ZIP archives, as a flat list of named files."""

import bz2
import gzip
import io
import lzma
import os
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from psycore.core.errors import InputError
from psycore.present import words
from psycore.tables.reading import programs
from psycore.tables.reading.encoding import detected
from psycore.tables.reading.sheet import MOST_BYTES, MOST_FILES, Note

USUAL_SUFFIX = re.compile(r"(?i)\.(csv|tsv|txt|dat|tab|iqdat|xls[xm]?|ods|z?sav|jsonl?|parquet)$")
# These also hold a lab's settings, recordings and workspaces, so files of the usual kinds come before them.
OTHER_SUFFIX = re.compile(r"(?i)\.(mat|rds|rda|rdata|dta|por|sas7bdat|xpt)$")
PACKED_SUFFIX = re.compile(r"(?i)\.(gz|bz2|xz)$")
ARCHIVE_SUFFIXES = (".zip", ".jrzip")
UNPACKERS: dict[bytes, Callable[[IO[bytes]], io.BufferedIOBase]] = {  # by a pattern for a file's first bytes
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
CHUNK = 1 << 24  # bytes unpacked at a time
UTF8_NAME = 0x800  # the flag of a ZIP member whose name's encoding is known
Source = str | os.PathLike[str] | tuple[str, bytes]
NamedFiles = list[tuple[str, bytes]]  # names and contents, as they were uploaded


class File(NamedTuple):
    name: str  # with as much of its folder as tells it from the others
    content: bytes  # unpacked


class _Entry(NamedTuple):
    path: PurePosixPath
    size: int
    load: Callable[[], bytes]
    respelled: bool


def collect(sources: Source | Iterable[Source]) -> tuple[list[File], list[Note]]:
    """In the order of their names, so that the order of loading never matters."""
    given = _within_limits(entry for source in _each_source(sources) for entry in _entries(source))
    entries = _within_limits(inner for entry in given for inner in _unpacked(entry))
    notes = []
    try:
        tables = [entry for entry in entries if _may_hold_a_table(entry)] or entries
        loaded = sorted(_loaded(tables))
    except InputError:
        raise
    except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        raise InputError(f"A file cannot be read ({error}). If it is in a ZIP, unpack that first.") from None
    if not loaded:
        raise InputError("There are no files to read. Choose at least one.")
    taken = {entry.path for entry in tables}
    if others := sorted(entry.path.name for entry in entries if entry.path not in taken):
        notes.append(Note(f"Skipped {words.listing(others)}: not a kind of file that is read as a table."))
    if any(entry.respelled for entry in tables):
        notes.append(
            Note("Folders and accents in file names are spelled one way, whichever system made them.", earlier=True)
        )
    kept = loaded[:1]
    for file in loaded[1:]:
        if file == kept[-1]:
            notes.append(Note(f"{file[0]} was given twice, and is read once."))
        else:
            kept.append(file)
    names = _distinct([path for _, path, _ in kept])
    return [File(name, content) for name, (_, _, content) in zip(names, kept, strict=True)], notes


def file_labels(names: Sequence[str]) -> list[str]:
    """The values of the file column: no extension, and only as much of the folder as tells the files apart."""
    return _numbered([stem(name) for name in _shortest([PurePosixPath(name) for name in names])])


def base_name(name: str) -> str:
    return PurePosixPath(name).name


def stem(name: str) -> str:
    name = PACKED_SUFFIX.sub("", name)
    return name.removesuffix(PurePosixPath(name).suffix)


def _shortest(paths: Sequence[PurePosixPath]) -> list[str]:
    depth, deepest = 1, max(len(path.parts) for path in paths)
    while depth < deepest and len({path.parts[-depth:] for path in paths}) < len(set(paths)):
        depth += 1
    return [str(PurePosixPath(*path.parts[-depth:])) for path in paths]


def _numbered(labels: Iterable[str]) -> list[str]:
    found, count = [], Counter[str]()
    for label in labels:
        count[label] += 1
        found.append(label if count[label] == 1 else f"{label} ({count[label]})")
    return found


def _distinct(paths: Sequence[PurePosixPath]) -> list[str]:
    """Two uploads may have one name: the second data.csv becomes data (2).csv."""
    names = _shortest(paths)
    return [
        stem(name) + numbered.removeprefix(name) + name.removeprefix(stem(name))
        for name, numbered in zip(names, _numbered(names), strict=True)
    ]


def _may_hold_a_table(entry: _Entry) -> bool:
    name = PACKED_SUFFIX.sub("", entry.path.name)
    if entry.path.suffix.lower() == ".log":  # most logs are diaries
        head = entry.load()[:1000]
        return bool(programs.text_reader(head.decode(detected(head), "ignore")))
    return bool(USUAL_SUFFIX.search(name) or OTHER_SUFFIX.search(name))


def _loaded(entries: Sequence[_Entry]) -> Iterator[tuple[str, PurePosixPath, bytes]]:
    room = MOST_BYTES - sum(entry.size for entry in entries)
    for entry in entries:
        content = entry.load()
        if unpack := next((unpack for start, unpack in UNPACKERS.items() if re.match(start, content)), None):
            content = _inflated(entry, unpack(io.BytesIO(content)), room + entry.size)
            room -= len(content) - entry.size
        yield entry.path.name, entry.path, content


def _inflated(entry: _Entry, stream: io.BufferedIOBase, room: int) -> bytes:
    """A compressed file states no size to be trusted, so unpacking stops where the limit is passed."""
    content = io.BytesIO()
    try:
        while content.write(stream.read(CHUNK)):
            if content.tell() > room:
                raise _past_the_limits(entry)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{entry.path.name} is compressed, but damaged or cut short ({error}).") from None
    return content.getvalue()


def _portable(name: str) -> str:
    """Windows parts folders with backslashes, and macOS writes an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def _entry(name: str, size: int, load: Callable[[], bytes]) -> _Entry:
    return _Entry(PurePosixPath(_portable(name)), size, load, _portable(name) != name)


def _each_source(sources: Source | Iterable[Source]) -> Iterable[object]:
    pair = isinstance(sources, tuple) and len(sources) == 2 and isinstance(sources[1], bytes)
    single = pair or isinstance(sources, str)
    return sources if isinstance(sources, Iterable) and not single else [sources]


def _entries(source: object) -> Iterator[_Entry]:
    if isinstance(source, tuple):
        yield _entry(source[0], len(source[1]), partial(bytes, source[1]))
        return
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Give a path, or a pair of a name and bytes, not a {type(source).__name__}.")
    root = Path(source)
    if not root.exists():
        raise InputError(f"There is no file or folder {str(source)!r}. Check the path.")
    for path in root.rglob("*") if root.is_dir() else [root]:
        if path.is_file() and not _hidden(path.relative_to(root).parts):
            yield _entry(path.absolute().as_posix(), path.stat().st_size, path.read_bytes)


def _unpacked(entry: _Entry) -> list[_Entry]:
    if entry.path.suffix.lower() not in ARCHIVE_SUFFIXES:
        return [entry]
    try:
        archive = zipfile.ZipFile(io.BytesIO(entry.load()))
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        raise InputError(f"{entry.path.name} is not a readable ZIP archive. Pack the files again.") from None
    members = [(_member_name(info), info) for info in archive.infolist()]
    return [
        _Entry(entry.path / name.lstrip("/"), info.file_size, partial(archive.read, info), name != info.filename)
        for name, info in members
        if not name.endswith("/") and not _hidden(PurePosixPath(name).parts)
    ]


def _member_name(info: zipfile.ZipInfo) -> str:
    """Without the flag, `zipfile` takes a name for cp437. macOS means UTF-8, and Windows its console's code page."""
    if info.flag_bits & UTF8_NAME or info.orig_filename.isascii():
        return _portable(info.orig_filename)
    raw = info.orig_filename.encode("cp437")
    return _portable(raw.decode(detected(raw, ("utf-8", "cp850")), "replace"))


def _hidden(parts: tuple[str, ...]) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) for part in parts)


def _within_limits(entries: Iterable[_Entry]) -> list[_Entry]:
    found, size = [], 0
    for entry in entries:
        found.append(entry)
        size += entry.size
        if len(found) > MOST_FILES or size > MOST_BYTES:
            raise _past_the_limits(entry)
    return found


def _past_the_limits(entry: _Entry) -> InputError:
    return InputError(
        f"With {entry.path.name}, the files pass the limit of {MOST_FILES:,} files and "
        f"{MOST_BYTES // 10**6:,} MB unpacked. Load fewer at a time."
    )
