"""The saved document, format 1. An analysis file is a certificate without its results."""

import hashlib
import json
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from psycore.core.choices import Choices, plain, validated
from psycore.core.errors import InputError
from psycore.tables.fingerprint import Fingerprint
from psycore.tables.prepare import Steps
from psycore.tables.reading.sheet import ReadOptions

FORMAT = 1
MOST_BYTES = 50_000_000
Value = int | float | Literal["inf", "-inf"] | None  # null stands for "no value"
Results = dict[str, Value | list[Value | list[Value]]]


class Data(Fingerprint, frozen=True, kw_only=True):
    """The source columns that the fit rests on, and the same for each joined table."""

    tables: dict[str, Fingerprint] = {}  # noqa: RUF012 (msgspec copies an empty default)


class Document(Choices, frozen=True, kw_only=True):
    """A psycore certificate or, without `results`, a saved analysis."""

    format: Literal[1]
    model: Literal["regression", "psychometric", "location_scale"]
    model_version: Annotated[int, Meta(ge=1)]
    spec: dict[str, Any]
    read: ReadOptions
    steps: Steps
    data: Data
    terms: dict[str, list[str]]
    results: Results | msgspec.UnsetType = msgspec.UNSET
    software: dict[str, str]
    sha256: str


def schema() -> dict[str, Any]:
    """The JSON Schema in docs/certificate.schema.json."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **plain(msgspec.json.schema(Document))}


def digest(content: dict[str, Any]) -> str:
    body = {key: value for key, value in content.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(body, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def sealed(document: Document) -> dict[str, Any]:
    content = plain(document)
    return content | {"sha256": digest(content)}


def as_text(content: dict[str, Any]) -> str:
    return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def read_document(given: dict[str, Any] | str | bytes) -> tuple[Document, bool]:
    """From a dict or JSON text, with whether its checksum holds. Nothing in it is ever run."""
    try:
        text = given if isinstance(given, str | bytes) else json.dumps(given)
        if len(text) > MOST_BYTES:
            raise InputError(
                f"The document is larger than the limit of {MOST_BYTES // 10**6} MB, so it is no certificate."
            )
        content = json.loads(text, parse_constant=_refuse)
        if not isinstance(content, dict) or "format" not in content:
            raise InputError(
                "This JSON is not a psycore certificate or analysis: it has no `format`. Choose another file."
            )
        if isinstance(content["format"], int) and content["format"] > FORMAT:
            raise InputError(
                f"The document has format {content['format']}, newer than this psycore's {FORMAT}. Upgrade psycore."
            )
        return validated(content, Document, "this document"), content.get("sha256") == digest(content)
    except InputError:
        raise
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(
            f"The document is not valid JSON ({error}). It may be damaged, or another kind of file."
        ) from None


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a JSON number")
