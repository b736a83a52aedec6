"""A project: the one record of what the user did. It is a frozen value, and plain JSON on disk."""

import hashlib
import secrets
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import count
from typing import Annotated, Literal, Self

import msgspec
from msgspec import Meta, field

from psycore.core.choices import Choices, Json
from psycore.present.labels import Labels
from psycore.tables.prepare import MOST_STEPS
from psycore.tables.reading.sheet import ReadOptions
from psycore.tables.steps import AnyStep, Join

# Both end up in paths and addresses, so a file from elsewhere may put nothing else in them.
Digest = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Id = Annotated[str, Meta(pattern=r"\A[0-9a-z][0-9a-z_-]{0,59}\Z")]
Contents = Mapping[str, bytes]  # by digest
MOST_ANALYSES, MOST_ITEMS = 200, 1000


def new_id() -> str:
    return secrets.token_hex(5)


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def key_of(*values: object) -> str:
    """Equal for equal values."""
    return digest_of(msgspec.json.encode(essentials(values), order="sorted"))


def essentials(value: object) -> object:
    """Without names of classes, or fields at their defaults, so that a saved key outlasts the coming of new ones."""
    if isinstance(value, msgspec.Struct):
        fields = {name: getattr(value, name) for name in value.__struct_fields__}
        usual = _defaults(type(value))
        unusual = {name: each for name, each in fields.items() if name not in usual or each != usual[name]}
        return value.__struct_config__.tag, essentials(unusual)
    if isinstance(value, Mapping):
        return {key: essentials(each) for key, each in value.items()}
    return [essentials(each) for each in value] if isinstance(value, list | tuple) else value


@cache
def _defaults(kind: type[msgspec.Struct]) -> dict[str, object]:
    optional = (each for each in msgspec.structs.fields(kind) if not each.required)
    return {each.name: each.default_factory() if callable(each.default_factory) else each.default for each in optional}


def unused(name: str, taken: Iterable[str]) -> str:
    """`name`, with a number if it needs one to differ from the others."""
    others = set(taken)
    numbered = (name if number == 1 else f"{name} {number}" for number in count(1))
    return next(each for each in numbered if each not in others)


class ProjectPart(Choices, frozen=True, kw_only=True):
    def but(self, **changes: object) -> Self:
        return msgspec.structs.replace(self, **changes)


class StoredFile(ProjectPart, frozen=True, kw_only=True):
    """An upload as it came. Its content is kept apart, once, under its digest."""

    name: str
    sha256: Digest
    size: int

    @classmethod
    def of(cls, name: str, content: bytes) -> Self:
        return cls(name=name, sha256=digest_of(content), size=len(content))


def stored(files: Iterable[tuple[str, bytes]]) -> tuple[tuple[StoredFile, ...], dict[str, bytes]]:
    """The files as a project lists them, and their contents."""
    found = {StoredFile.of(name, content): content for name, content in files}
    return tuple(found), {file.sha256: content for file, content in found.items()}


class Identified(ProjectPart, frozen=True, kw_only=True):
    id: Id = field(default_factory=new_id)


class Slot(Identified, frozen=True, kw_only=True):
    """A step's place in a list. It keeps its id when the step is edited or moved."""

    step: AnyStep
    on: bool = True


Slots = Annotated[tuple[Slot, ...], Meta(max_length=MOST_STEPS)]


class Pin(ProjectPart, frozen=True, kw_only=True):
    """A model that is set aside for comparison."""

    name: str
    spec: Json


class NamedAnalysis(Identified, frozen=True, kw_only=True):
    name: str
    model: str
    given: Json = field(default_factory=dict)  # what the user chose; `suggest` makes the rest
    steps: Slots = ()  # its own, which follow the shared ones
    pins: tuple[Pin, ...] = ()
    view: Json = field(default_factory=dict)
    origin: str = ""  # what to know about the document that it was opened from
    inherited: tuple[str, ...] = ()  # the choices that keep it to that document's older method


class Snapshot(ProjectPart, frozen=True, kw_only=True):
    """A table or figure as its page drew it, and what it takes to draw it again."""

    sha256: Digest
    basis: str  # the key of the data and the model, without which it does not hold. Empty if it rests on neither
    wording: str  # the key of the labels
    page: Id
    tab: str = ""
    view: Json = field(default_factory=dict)  # what the user had chosen above it


class Item(Identified, frozen=True, kw_only=True):
    """A part of the report. Without a snapshot, it is made anew each time from the fit's own report."""

    kind: Literal["paragraph", "finding", "table", "figure"]
    analysis: Id | None = None
    source: str = ""  # what it is about, or its title, in words that no label changes
    title: str = ""  # of a snapshot
    caption: str = ""  # the user's own, in place of the title
    snapshot: Snapshot | None = None

    @property
    def name(self) -> str:
        """For messages. It holds no result, which may be out of date."""
        return self.caption or self.source or "Results paragraph"

    @property
    def subject(self) -> object:
        """The same for two items that show the same thing, whatever their numbers. A report has each subject once."""
        place = self.snapshot and (self.snapshot.page, self.snapshot.view)
        return self.kind, self.analysis, self.source, place


class Project(ProjectPart, frozen=True, kw_only=True):
    name: str
    example: str | None = None
    files: tuple[StoredFile, ...] = ()
    joined: tuple[StoredFile, ...] = ()  # the tables that steps join
    read: ReadOptions = ReadOptions()
    steps: Slots = ()
    labels: Labels = field(default_factory=Labels)
    analyses: Annotated[tuple[NamedAnalysis, ...], Meta(max_length=MOST_ANALYSES)] = ()
    items: Annotated[tuple[Item, ...], Meta(max_length=MOST_ITEMS)] = ()
    view: Json = field(default_factory=dict)

    def analysis(self, id: str | None) -> NamedAnalysis | None:
        return next((each for each in self.analyses if each.id == id), None)

    def slots(self, analysis: NamedAnalysis | None = None) -> tuple[Slot, ...]:
        """The steps that apply, in order: the shared ones, then those of `analysis`."""
        return tuple(slot for slot in (*self.steps, *(analysis.steps if analysis else ())) if slot.on)

    def joined_names(self) -> list[str]:
        """The files that any step joins, whether it is on or off."""
        slots = [*self.steps, *(slot for analysis in self.analyses for slot in analysis.steps)]
        return list(dict.fromkeys(slot.step.file_name for slot in slots if isinstance(slot.step, Join)))

    def inputs(self) -> list[StoredFile]:
        """The data files, and those joined tables that are in use and are not among them."""
        names, own = self.joined_names(), {file.sha256 for file in self.files}
        return [*self.files, *(file for file in self.joined if file.name in names and file.sha256 not in own)]

    def digests(self) -> Iterator[str]:
        """Of all the content that is kept apart."""
        yield from (file.sha256 for file in (*self.files, *self.joined))
        yield from (item.snapshot.sha256 for item in self.items if item.snapshot)
