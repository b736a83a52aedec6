"""The saved documents: a certificate, a saved analysis (the same without results), and a project's certificate."""

import hashlib
import json
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import UNSET, Meta, UnsetType, field

from psycore.core.choices import Choices, Json, plain, validated
from psycore.core.errors import InputError
from psycore.models.registry import MODELS
from psycore.present import words
from psycore.present.labels import Labels
from psycore.project import format_1
from psycore.project.changes import Data
from psycore.project.value import MOST_ANALYSES
from psycore.tables.prepare import Steps
from psycore.tables.reading.sheet import ReadOptions

FORMAT: Literal[2] = 2
MOST_BYTES = 50_000_000
JsonNumber = int | float | Literal["inf", "-inf"] | None  # null stands for "no value"
Results = dict[str, JsonNumber | list[JsonNumber | list[JsonNumber]]]


class Stated(Choices, frozen=True, kw_only=True):
    """What a finding is, apart from its numbers, which are among the results."""

    about: str
    scale: str
    test: str  # such as "F"; empty where there is none
    testable: bool


class Document(Choices, frozen=True, kw_only=True):
    """A psycore certificate or, without `results`, a saved analysis."""

    format: Literal[1, 2]
    model: str
    model_version: Annotated[int, Meta(ge=1)]
    spec: Json
    read: ReadOptions
    beside: tuple[str, ...] = ()  # files that hold joined tables, and are not stacked with the trials
    steps: Steps
    data: Data
    terms: dict[str, list[str]]
    findings: tuple[Stated, ...] = ()
    results: Results | UnsetType = UNSET
    # A saved analysis has these two. They are for its user, and nothing is claimed by them.
    when_saved: Results | UnsetType = UNSET
    labels: Labels | UnsetType = UNSET
    software: dict[str, str]
    sha256: str


class ProjectCertificate(Choices, frozen=True, kw_only=True):
    """One certificate for each analysis of a project. Each is complete, and can be verified alone."""

    format: Literal[2]
    project: str
    analyses: Annotated[dict[str, Document], Meta(min_length=1, max_length=MOST_ANALYSES)]
    uncertified: tuple[str, ...] = field(default=())  # the analyses that earned none
    sha256: str


class Opened(NamedTuple):
    """A document as it was read, in today's terms."""

    document: Document
    intact: bool  # whether its checksum holds
    name: str = ""  # within a project
    inherited: tuple[str, ...] = ()  # the choices that keep it to the method of an earlier format


class Dossier(NamedTuple):
    """All that one file holds."""

    analyses: tuple[Opened, ...]
    project: str = ""
    uncertified: tuple[str, ...] = ()

    @property
    def certified(self) -> bool:
        return all(isinstance(each.document.results, dict) for each in self.analyses)


def schema() -> Json:
    """The JSON Schema in docs/certificate.schema.json."""
    either, parts = msgspec.json.schema_components([Document, ProjectCertificate])
    parts["Document"]["properties"]["model"] = {"enum": sorted(MODELS)}
    return plain({"$schema": "https://json-schema.org/draft/2020-12/schema", "oneOf": either, "$defs": parts})


def digest(content: Json) -> str:
    body = {key: value for key, value in content.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(body, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def sealed(content: object) -> Json:
    written = plain(content)
    return written | {"sha256": digest(written)}


def as_text(content: Json) -> str:
    return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def read_dossier(given: Json | str | bytes) -> Dossier:
    """From a dict or JSON text. Nothing in it is ever run."""
    content = _parsed(given)
    if "analyses" not in content:
        return Dossier((_opened(content),))
    whole = validated(content, ProjectCertificate, "this certificate")
    parts = (_opened(content["analyses"][name])._replace(name=name) for name in whole.analyses)
    intact = whole.sha256 == digest(content)
    return Dossier(
        tuple(each._replace(intact=intact and each.intact) for each in parts), whole.project, whole.uncertified
    )


def _opened(content: Json) -> Opened:
    today = format_1.with_todays_steps(content) if content["format"] == 1 else content
    document = validated(today, Document, "this document")
    if document.model not in MODELS:
        known = words.listing(map(repr, MODELS))
        raise InputError(f"The document is for the model {document.model!r}; this psycore has {known}. Upgrade it.")
    intact = document.sha256 == digest(content)
    if document.format != 1:
        return Opened(document, intact)
    spec, inherited = format_1.todays_spec(document.model, document.spec)
    return Opened(msgspec.structs.replace(document, spec=spec), intact, inherited=inherited)


def _parsed(given: Json | str | bytes) -> Json:
    try:
        text = given if isinstance(given, str | bytes) else json.dumps(given)
        too_long = len(text) > MOST_BYTES
        content = None if too_long else json.loads(text, parse_constant=_refuse)
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(
            f"The document is not valid JSON ({error}). It may be damaged, or another kind of file."
        ) from None
    if too_long:
        raise InputError(f"The document is larger than the limit of {MOST_BYTES // 10**6} MB, so it is no certificate.")
    if not isinstance(content, dict) or "format" not in content:
        raise InputError("This JSON is not a psycore certificate or analysis: it has no `format`. Choose another file.")
    if isinstance(content["format"], int) and content["format"] > FORMAT:
        raise InputError(
            f"The document has format {content['format']}, newer than this psycore's {FORMAT}. Upgrade psycore."
        )
    return content


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a JSON number")
