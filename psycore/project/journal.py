"""One project on disk, with its history.

    head.json     which states are past, present and undone, and where the user was
    states/       each state of the project as JSON, named by its digest
    contents/     each data file and snapshot once, named by its digest
    table         of large data, the table as it was read: a cache (parsed.py)

A change overwrites nothing but head.json, which is replaced last and atomically. So it is kept whole or not at all.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from filelock import FileLock
from msgspec import field

from psycore.core.errors import InputError
from psycore.core.files import patiently, private_folder, write_private
from psycore.project.edits import Edit
from psycore.project.value import Contents, Digest, Project, ProjectPart, digest_of

FORMAT = 1
UNDOS = 200
NOT_SENT = "It was not sent with the project, since it can show data. The app's Report page draws it again."
DELETED = "The project that was open here has been deleted."
LONGEST_WAIT = 60  # seconds, for another tab that is writing a large upload


class NotSent(InputError):
    """A content that the project came without."""


class State(NamedTuple):
    digest: Digest
    change: str  # what led to it, as Undo names it


class Head(ProjectPart, frozen=True, kw_only=True):
    format: int = FORMAT
    revision: int = 0  # rises with every change, undo and redo
    done: tuple[State, ...] = ()  # the last is the present
    undone: tuple[State, ...] = ()  # the last is redone first
    place: dict[str, str] = field(default_factory=dict)  # the open page, tabs and analyses, which Undo leaves alone
    used: float = 0.0


class Seed(NamedTuple):
    """What a journal holds before its first change."""

    project: Project
    contents: Contents

    def content(self, digest: str) -> bytes:
        if digest not in self.contents:
            raise NotSent(NOT_SENT)
        return self.contents[digest]


class Journal:
    def __init__(
        self, folder: Path, require_room: Callable[[int], None], seed: Callable[[], Seed] | None = None
    ) -> None:
        """`require_room` raises an InputError if that many more bytes may not be written."""
        self.folder, self.id, self.require_room, self._seed = folder, folder.name, require_room, seed

    def head(self) -> Head:
        try:
            text = patiently((self.folder / "head.json").read_bytes)
            if (found := msgspec.json.decode(text, type=Versioned).format) > FORMAT:
                raise InputError(f"This project has format {found}, newer than this psycore's. Upgrade psycore.")
            return msgspec.json.decode(text, type=Head)
        except FileNotFoundError:
            if self._seed:
                return Head()
            raise InputError(DELETED) from None
        except (OSError, msgspec.DecodeError) as error:
            raise self._unreadable(error) from None

    def project(self, head: Head | None = None) -> Project:
        done = (head or self.head()).done
        return self._seed().project if self._seed and not done else self._state(done[-1])

    def held(self) -> set[str]:
        """The digests of the contents that are here."""
        return {*(path.name for path in self.folder.glob("contents/*")), *self._seeded()}

    def content(self, digest: str) -> bytes:
        try:
            return (self.folder / "contents" / digest).read_bytes()
        except FileNotFoundError:
            if digest in self._seeded():
                return self._seeded()[digest]
            raise NotSent(NOT_SENT) from None
        except OSError as error:
            raise self._unreadable(error) from None

    def change(self, description: str, edit: Edit, contents: Contents | None = None) -> tuple[Head, Head]:
        """Apply `edit` to the project as it is on disk. Gives the heads before and after."""
        with self._writing() as before:
            old, done = self.project(before), before.done
            new = edit(old)
            done = done or (self._keep(old, "", self._seeded()),)
            if new != old:
                done = (*done, self._keep(new, description, contents or {}))[-UNDOS - 1 :]
                after = self._advance(before.but(done=done, undone=()))
            else:
                self._keep(old, "", contents or {})  # the data of a project that came without them
                after = before if before.done else self._advance(before.but(done=done))
            self._tidy(after, contents_too=bool(contents))
            return before, after

    def amend(self, edit: Edit, contents: Contents) -> None:
        """Add to the last change what follows from it. It is no step of Undo, and leaves Redo alone."""
        with self._writing() as head:
            state = self._keep(edit(self.project(head)), head.done[-1].change, contents)
            self._tidy(self._write(head.but(done=(*head.done[:-1], state))), contents_too=True)

    def undo(self, revision: int) -> Head | None:
        """Nothing is undone unless the project is still at `revision`: the change would be someone else's."""
        with self._writing() as head:
            if head.revision != revision or len(head.done) < 2:
                return None
            return self._advance(head.but(done=head.done[:-1], undone=(*head.undone, head.done[-1])))

    def redo(self, revision: int) -> Head | None:
        with self._writing() as head:
            if head.revision != revision or not head.undone:
                return None
            return self._advance(head.but(done=(*head.done, head.undone[-1]), undone=head.undone[:-1]))

    def visit(self, place: Mapping[str, str]) -> None:
        """Note where the user is. That is not work, so a failure to keep it is not worth a message."""
        with suppress(InputError), self._writing() as head:
            self._write(head.but(place=head.place | dict(place)))

    @contextmanager
    def _writing(self) -> Iterator[Head]:
        self.head()  # a deleted project must not come back as an empty folder
        try:
            private_folder(self.folder)
            with FileLock(self.folder / "lock", timeout=LONGEST_WAIT, mode=0o600):
                yield self.head()
        except OSError as error:
            raise InputError(
                f"This change could not be saved in {self.folder.parent} ({error.strerror or error}), so it was not "
                "made. The project is as it was before. Free some space there, or set PSYCORE_HOME to another folder."
            ) from None

    def _advance(self, head: Head) -> Head:
        return self._write(head.but(revision=head.revision + 1))

    def _write(self, head: Head) -> Head:
        head = head.but(used=time.time())
        write_private(self.folder / "head.json", msgspec.json.encode(head))
        return head

    def _keep(self, project: Project, change: str, contents: Contents) -> State:
        text = msgspec.json.encode(project)
        try:
            _parsed(text)  # what could not be opened again is never saved
        except msgspec.DecodeError as error:
            raise InputError(f"This change cannot be kept: {error}.") from None
        files = {self.folder / "contents" / digest: content for digest, content in contents.items()}
        files[self.folder / "states" / digest_of(text)] = text
        new = {path: content for path, content in files.items() if not path.exists()}
        self.require_room(sum(map(len, new.values())))
        with ExitStack() as undo:  # half of an upload must not keep a full disk full
            for path, content in new.items():
                write_private(path, content)
                undo.callback(path.unlink)
            undo.pop_all()
        return State(digest_of(text), change)

    def _tidy(self, head: Head, contents_too: bool) -> None:
        """Delete what no Undo or Redo can reach. Contents need every state read, so wait until more arrive."""
        states = [*head.done, *head.undone]
        with suppress(OSError, InputError):  # the change is saved, whatever happens here
            _keep_only(self.folder / "states", {state.digest for state in states})
            if contents_too:
                needed = {digest for state in states for digest in self._state(state).digests()}
                _keep_only(self.folder / "contents", needed)

    def _state(self, state: State) -> Project:
        try:
            return _parsed((self.folder / "states" / state.digest).read_bytes())
        except (OSError, msgspec.DecodeError) as error:
            raise self._unreadable(error) from None

    def _seeded(self) -> Contents:
        return self._seed().contents if self._seed and not self.head().done else {}

    def _unreadable(self, error: Exception) -> InputError:
        return InputError(f"The project in {self.folder} cannot be read ({error}). Restore that folder from a backup.")


class Versioned(msgspec.Struct):
    """Is read first, since a newer format may not parse at all."""

    format: int


@lru_cache(maxsize=16)
def _parsed(text: bytes) -> Project:
    return msgspec.json.decode(text, type=Project)


def _keep_only(folder: Path, names: set[str]) -> None:
    for path in folder.iterdir():
        if path.name not in names:
            path.unlink()
