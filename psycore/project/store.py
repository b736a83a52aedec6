"""Where projects are kept: one folder for the owner's, and one for each guest's."""

import os
import re
import shutil
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from psycore.core.errors import InputError
from psycore.core.locations import home
from psycore.project.examples import EXAMPLES, example_seed
from psycore.project.journal import Journal, Seed
from psycore.project.value import Project, digest_of, new_id, unused

EXAMPLE = "example-"  # starts the id of an example, which exists without being made
GUEST_HOURS = 24  # since a guest's last visit
# Bytes on the owner's disk. A million trials take about 100 MB with their cache, and a class's exercise under 1 MB.
GUEST_ROOM, CLASS_ROOM = 500_000_000, 5_000_000_000
SMALL = 20_000  # bytes, such as a changed choice: not worth measuring the whole class for


class Listing(NamedTuple):
    id: str
    used: float
    project: Project | None  # None if it cannot be read
    problem: str = ""

    @property
    def name(self) -> str:
        return self.project.name if self.project else self.id


class Store(NamedTuple):
    folder: Path
    guest: bool = False

    @classmethod
    def of_owner(cls) -> "Store":
        return cls(home() / "projects")

    @classmethod
    def of_guest(cls, secret: str) -> "Store":
        """The folder's name does not give the secret away."""
        return cls(home() / "guests" / digest_of(secret.encode())[:32], guest=True)

    def has(self, id: str) -> bool:
        if not re.fullmatch(r"[0-9a-z_-]+", id):
            return False
        example = EXAMPLES.get(id.removeprefix(EXAMPLE)) if id.startswith(EXAMPLE) else None
        return (example is not None and not example.folder) or (self.folder / id / "head.json").exists()

    def journal(self, id: str) -> Journal:
        name = id.removeprefix(EXAMPLE)
        seed = partial(example_seed, name) if name != id and name in EXAMPLES else None
        return Journal(self.folder / id, self.require_room, seed)

    def require_room(self, size: int) -> None:
        """Guests must not fill the owner's disk."""
        if self.guest and _size(self.folder) + size > GUEST_ROOM:
            raise InputError(
                f"A guest's projects can take {GUEST_ROOM // 10**6:,} MB here, with the files that Undo can bring "
                "back, and this would pass that. Delete a project on Home, or run psycore on your own computer."
            )
        if self.guest and size > SMALL and _size(self.folder.parent) + size > CLASS_ROOM:
            raise InputError(
                f"All guests together can take {CLASS_ROOM // 10**9:,} GB here, and this would pass that. Delete a "
                "project on Home, ask others to, or run psycore on your own computer."
            )

    def listing(self, examples: bool = False) -> list[Listing]:
        """The last used first."""
        found = []
        for path in self.folder.glob("*/head.json"):
            journal = self.journal(path.parent.name)
            if examples or not journal.id.startswith(EXAMPLE):
                try:
                    head = journal.head()
                    found.append(Listing(journal.id, head.used, journal.project(head)))
                except InputError as error:
                    found.append(Listing(journal.id, 0.0, None, str(error)))
        return sorted(found, key=lambda each: -each.used)

    def create(self, seed: Seed) -> Journal:
        name = unused(seed.project.name, (each.name for each in self.listing()))
        folder, named = self.folder / new_id(), seed._replace(project=seed.project.but(name=name))
        try:
            Journal(folder, self.require_room, lambda: named).change("", lambda same: same)
        except InputError:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return self.journal(folder.name)

    def copy(self, id: str) -> Journal:
        journal = self.journal(id)
        project = journal.project()
        contents = {digest: journal.content(digest) for digest in journal.held().intersection(project.digests())}
        return self.create(Seed(project.but(name=f"{project.name}, copy"), contents))

    def delete(self, id: str) -> None:
        """With its data and its history."""
        try:
            with suppress(FileNotFoundError):
                shutil.rmtree(self.folder / id)
        except OSError as error:
            raise InputError(
                f"{self.folder / id} could not be deleted ({error.strerror}). Delete it by hand."
            ) from None


def _size(folder: Path) -> int:
    total = 0
    for inside, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # another tab has just deleted it
                total += Path(inside, name).stat().st_size
    return total


def expire_guests() -> None:
    oldest = time.time() - GUEST_HOURS * 3600
    for folder in home().glob("guests/*"):
        with suppress(OSError):
            if all(path.stat().st_mtime < oldest for path in [folder, *folder.glob("*/head.json")]):
                shutil.rmtree(folder)
