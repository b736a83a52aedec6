"""Paths, folders, uploads and ZIP archives, as a flat list of named files."""

import hashlib
import io
import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from psycore.core.errors import InputError
from psycore.present import words
from psycore.tables.reading.sheet import MOST_BYTES, MOST_FILES, Note

TABLE_SUFFIX = re.compile(r"\.(csv|tsv|txt|dat|tab|iqdat|xls[xm]?|ods|z?sav|jsonl?|parquet)", re.IGNORECASE)
Source = str | os.PathLike[str] | tuple[str, bytes]


class File(NamedTuple):
    name: str  # with as much of its folder as tells it from the others
    label: str  # the same without its extension: the value in the file column
    content: bytes


class _Entry(NamedTuple):
    path: PurePosixPath
    size: int
    load: Callable[[], bytes]


def collect(sources: Source | Iterable[Source]) -> tuple[list[File], list[Note]]:
    """In the order of their names, so that the order of loading never matters."""
    pair = isinstance(sources, tuple) and len(sources) == 2 and isinstance(sources[1], bytes)
    many: Any = sources if isinstance(sources, Iterable) and not (pair or isinstance(sources, str)) else [sources]
    given = _within_limits(entry for source in many for entry in _entries(source))
    entries = _within_limits(inner for entry in given for inner in _unpacked(entry))
    notes = []
    others = [entry.path.name for entry in entries if not TABLE_SUFFIX.fullmatch(entry.path.suffix)]
    if len(others) < len(entries) and others:
        entries = [entry for entry in entries if entry.path.name not in set(others)]
        notes.append(Note(f"Skipped {words.listing(others)}: not a kind of file that holds a table."))
    if not entries:
        raise InputError("There are no files to read. Choose at least one.")
    try:
        loaded = sorted((entry.path.name, entry.path, entry.load()) for entry in entries)
    except (OSError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        raise InputError(f"A file cannot be read ({error}). If it is in a ZIP, unpack that first.") from None
    seen: dict[bytes, str] = {}
    kept, repeated = [], set()
    for name, path, content in loaded:
        digest = hashlib.sha1(content).digest() if len(loaded) > 1 else b""
        if (digest, path) in repeated:
            notes.append(Note(f"{name} was given twice, and is read once."))
            continue
        if digest in seen and content.strip():
            notes.append(Note(f"{name} has exactly the same content as {seen[digest]}. If it is a copy, remove it."))
        seen.setdefault(digest, name)
        repeated.add((digest, path))
        kept.append((path, content))
    return _labelled(kept), notes


def _labelled(files: list[tuple[PurePosixPath, bytes]]) -> list[File]:
    depth, deepest = 1, max(len(path.parts) for path, _ in files)
    while depth < deepest and len({path.parts[-depth:] for path, _ in files}) < len({path for path, _ in files}):
        depth += 1
    found, count = [], Counter[str]()
    for path, content in files:
        name = PurePosixPath(*path.parts[-depth:])
        label = str(name).removesuffix(name.suffix)
        count[label] += 1
        found.append(File(str(name), label if count[label] == 1 else f"{label} ({count[label]})", content))
    return found


def _entries(source: Source) -> Iterator[_Entry]:
    if isinstance(source, tuple):
        yield _Entry(PurePosixPath(source[0]), len(source[1]), partial(bytes, source[1]))
        return
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Give a path, or a pair of a name and bytes, not a {type(source).__name__}.")
    root = Path(source)
    if not root.exists():
        raise InputError(f"There is no file or folder {str(source)!r}. Check the path.")
    for path in root.rglob("*") if root.is_dir() else [root]:
        if path.is_file() and not _hidden(path.relative_to(root).parts):
            yield _Entry(PurePosixPath(path.absolute().as_posix()), path.stat().st_size, path.read_bytes)


def _unpacked(entry: _Entry) -> list[_Entry]:
    if entry.path.suffix.lower() != ".zip":
        return [entry]
    try:
        archive = zipfile.ZipFile(io.BytesIO(entry.load()))
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        raise InputError(f"{entry.path.name} is not a readable ZIP archive. Pack the files again.") from None
    members = [
        info for info in archive.infolist() if not info.is_dir() and not _hidden(PurePosixPath(info.filename).parts)
    ]
    return [
        _Entry(entry.path / info.filename.lstrip("/"), info.file_size, partial(archive.read, info)) for info in members
    ]


def _hidden(parts: tuple[str, ...]) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) for part in parts)


def _within_limits(entries: Iterable[_Entry]) -> list[_Entry]:
    found, size = [], 0
    for entry in entries:
        found.append(entry)
        size += entry.size
        if len(found) > MOST_FILES or size > MOST_BYTES:
            raise InputError(
                f"With {entry.path.name}, the files pass the limit of {MOST_FILES:,} files and "
                f"{MOST_BYTES // 10**6:,} MB unpacked. Load fewer at a time."
            )
    return found
