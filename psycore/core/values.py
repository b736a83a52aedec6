"""Results are values: what a caller does to a table that one returned changes nothing else."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from psycore.core.threads import one_thread

T = TypeVar("T")


def own_copy(value: T) -> T:
    """Tables and arrays are copied, also within dicts. pandas copies on write, so a table costs next to nothing."""
    found: Any = value
    if isinstance(value, pd.DataFrame | pd.Series):
        found = value.copy(deep=False)
    elif isinstance(value, np.ndarray):
        found = value.copy()
    elif isinstance(value, dict):
        found = {key: own_copy(part) for key, part in value.items()}
    return found


class computed_once(Generic[T]):
    """As `functools.cached_property`, but each reader gets a copy of their own."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute
        self.__doc__ = compute.__doc__

    @one_thread
    def __get__(self, result: object, owner: type | None = None) -> T:
        if result is None:
            return self  # type: ignore[return-value]
        key = f"_{self.compute.__name__}_computed"
        if key not in result.__dict__:
            result.__dict__[key] = self.compute(result)
        return own_copy(result.__dict__[key])
