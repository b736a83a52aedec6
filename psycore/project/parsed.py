"""A large project's table as it was read, kept so that opening the project need not read its files again.

It is only a cache: whatever goes wrong with it, the files are read. It holds nothing that could be run.
"""

import io
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
import pandas as pd
import pyarrow as pa

import psycore.tables
from psycore.core.files import write_private
from psycore.present.labels import Labels
from psycore.project.bench import Bench, Remember
from psycore.project.journal import Head, Journal
from psycore.project.value import key_of
from psycore.tables.read import Beside, LeftOut, Table
from psycore.tables.reading.sheet import Note, ReadOptions

# Below both, reading takes a few tenths of a second.
LEAST_BYTES = 2_000_000
LEAST_FILES = 50
FAULTS = (OSError, ValueError, TypeError, pa.ArrowException, msgspec.MsgspecError)


class _Packed(msgspec.Struct):
    key: str
    data: bytes
    beside: list[tuple[str, str | None, bytes]]
    notes: tuple[Note, ...]
    options: ReadOptions
    files: tuple[str, ...]
    sheets: tuple[str, ...]
    labels: Labels
    left_out: tuple[LeftOut, ...]


class KeptBench(Bench):
    """The bench of a project on disk."""

    def __init__(self, journal: Journal, head: Head | None = None, remember: Remember | None = None) -> None:
        super().__init__(journal.project(head), journal.content, remember)
        self.journal, self._path = journal, journal.folder / "table"

    def keep_table(self) -> None:
        files = self.project.files
        if len(files) >= LEAST_FILES or sum(file.size for file in files) >= LEAST_BYTES:
            self._remember("kept", self.journal.id + self._source_key, self._write)

    def _read(self) -> Table:
        return self._load() or super()._read()

    def _write(self) -> bool:
        with suppress(*FAULTS):
            if self._packed():
                return True
            content = _pack(self.table, self._key())
            if _same(_unpack(msgspec.msgpack.decode(content, type=_Packed)), self.table) and self._path.parent.is_dir():
                self.journal.require_room(len(content))
                write_private(self._path, content)
        return True

    def _load(self) -> Table | None:
        with suppress(*FAULTS):
            if packed := self._packed():
                return _unpack(packed)
        return None

    def _packed(self) -> _Packed | None:
        with suppress(*FAULTS):
            packed = msgspec.msgpack.decode(self._path.read_bytes(), type=_Packed)
            return packed if packed.key == self._key() else None
        return None

    def _key(self) -> str:
        return key_of(self._source_key, _reader())


@cache
def _reader() -> str:
    """Changes with the code that reads, so that a mended reader is never answered from the cache."""
    sources = sorted(Path(psycore.tables.__file__).parent.rglob("*.py"))
    return key_of(pd.__version__, pa.__version__, [path.read_bytes() for path in sources])


def _pack(table: Table, key: str) -> bytes:
    def arrow(frame: pd.DataFrame) -> bytes:
        frame.to_feather(buffer := io.BytesIO())
        return buffer.getvalue()

    beside = [(each.file, each.sheet, arrow(each.data)) for each in table.beside]
    others = {name: part for name, part in vars(table).items() if name not in ("data", "beside")}
    return msgspec.msgpack.encode(_Packed(key=key, data=arrow(table.data), beside=beside, **others))


def _unpack(packed: _Packed) -> Table:
    parts = msgspec.structs.asdict(packed)
    del parts["key"]
    parts["data"] = pd.read_feather(io.BytesIO(packed.data))
    parts["beside"] = tuple(
        Beside(file, sheet, pd.read_feather(io.BytesIO(data))) for file, sheet, data in packed.beside
    )
    return Table(**parts)


def _same(one: Table, other: Table) -> bool:
    """To the dtypes."""
    ours, theirs = ([table.data, *(each.data for each in table.beside)] for table in (one, other))
    return all(a.equals(b) and list(a.dtypes) == list(b.dtypes) for a, b in zip(ours, theirs, strict=True))
