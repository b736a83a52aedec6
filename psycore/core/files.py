"""Writing a file so that a crash or a full disk leaves the old one whole."""

import os
import tempfile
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
