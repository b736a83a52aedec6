"""Writing files so that a failure leaves the old ones whole."""

import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
UNFINISHED = ".unfinished"
PAUSES = (0.01, 0.02, 0.05, 0.1, 0.3, 0.5, 1.0)  # seconds: a virus scanner lets go of a new file well within their sum


def patiently(use: Callable[..., T], *arguments: object) -> T:
    """Windows refuses to replace a file while anyone reads it, and to read one while it is being replaced."""
    for pause in PAUSES if sys.platform == "win32" else ():
        with suppress(PermissionError):
            return use(*arguments)
        time.sleep(pause)
    return use(*arguments)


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
        patiently(Path(name).replace, path)
    finally:
        Path(name).unlink(missing_ok=True)


def replace_together(folder: Path, files: Mapping[str, bytes], outdated: Iterable[str] = ()) -> None:
    """Write `files` and delete `outdated`. On any failure, the folder's files are put back as they were."""
    # Not one of tempfile's folders: on Windows, files that are moved out of one stay closed to the user's colleagues.
    staging = folder / f"{secrets.token_hex(4)}{UNFINISHED}"
    staging.mkdir(parents=True)
    try:
        new, old = staging / "new", staging / "old"
        new.mkdir()
        old.mkdir()
        for name, content in files.items():
            (new / name).write_bytes(content)
        replaced = [name for name in dict.fromkeys([*files, *outdated]) if (folder / name).is_file()]
        moves = [(folder / name, old / name) for name in replaced] + [(new / name, folder / name) for name in files]
        with ExitStack() as undo:
            for source, target in moves:
                patiently(source.replace, target)
                undo.callback(patiently, target.replace, source)
            undo.pop_all()
    finally:
        shutil.rmtree(staging, ignore_errors=True)
