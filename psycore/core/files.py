"""Writing files so that a failure leaves the old ones whole."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

UNFINISHED = ".unfinished"


def private_folder(folder: Path) -> None:
    """Make `folder`, and any that it lies in, for the user's account alone."""
    if not folder.is_dir():
        private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def write_private(path: Path, content: bytes) -> None:
    """All of `content` reaches the disk before `path` names it. Only the user's account can read it."""
    private_folder(path.parent)
    descriptor, name = tempfile.mkstemp(UNFINISHED, dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def replace_together(folder: Path, files: Mapping[str, bytes], outdated: Iterable[str] = ()) -> None:
    """Write `files` and delete `outdated`. On any failure, the folder's files are put back as they were."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(UNFINISHED, dir=folder) as staging:
        new, old = Path(staging, "new"), Path(staging, "old")
        new.mkdir()
        old.mkdir()
        for name, content in files.items():
            (new / name).write_bytes(content)
        replaced = [name for name in dict.fromkeys([*files, *outdated]) if (folder / name).is_file()]
        moves = [(folder / name, old / name) for name in replaced] + [(new / name, folder / name) for name in files]
        with ExitStack() as undo:
            for source, target in moves:
                source.replace(target)
                undo.callback(target.replace, source)
            undo.pop_all()
