"""What a user chose, as frozen values that are validated on the way in and plain JSON on the way out."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import msgspec
import numpy as np
import pandas as pd

from psycore.core.errors import InputError

T = TypeVar("T")
Json = dict[str, Any]  # an object of plain JSON. What it may hold is checked where it is `validated`
Label = str | bool | int | float  # a cell value that a choice can name
Levels = dict[str, tuple[Label, ...]]  # the columns that are factors, each with its level order


class Choices(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Base of read options, steps and model specifications. Subclasses repeat `frozen=True, kw_only=True`."""


class Spec(Choices, frozen=True, kw_only=True):
    """Everything that decides a fit, apart from the data."""

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the fit reads, each once."""
        raise NotImplementedError


def listed(names: str | Iterable[str]) -> list[str]:
    """One name, or several, as a list."""
    return [names] if isinstance(names, str) else list(names)


def plain(value: object) -> Any:
    """`value` as the dicts, lists, text and numbers that JSON holds."""
    return msgspec.json.decode(msgspec.json.encode(_builtins(value)))


def fields_for(kind: type[Choices], given: Mapping[str, object]) -> dict[str, object]:
    """Those of the `given` choices that are fields of `kind`."""
    return {key: given[key] for key in kind.__struct_fields__ if key in given}


def validated(value: object, kind: type[T], what: str) -> T:
    """`value` (dicts and lists, from a caller or a file) as a `kind`, or an error that says which part is wrong."""
    try:
        return msgspec.convert(_builtins(value), kind)
    except (msgspec.ValidationError, TypeError) as error:
        raise InputError(f"Cannot use {what}: {str(error).replace('`$.', '`')}.") from None


def _builtins(value: object) -> object:
    return msgspec.to_builtins(value, enc_hook=_unwrap)


def _unwrap(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray | pd.Index | pd.Series):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"a {type(value).__name__} is not text, a number or a list")
