"""What every step is, and the groups and values that several kinds look up."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

import numpy as np
import pandas as pd
from msgspec import Meta

from psycore.core.choices import Choices, Label
from psycore.core.errors import InputError
from psycore.numerics.arrays import Array, Mask
from psycore.present import words
from psycore.tables import columns

Tables = Mapping[str, pd.DataFrame]
Some = Annotated[tuple[Label, ...], Meta(min_length=1)]
Number = Annotated[float, Meta(ge=-1e60, le=1e60)]


class Step(Choices, frozen=True, kw_only=True, tag_field="op"):
    changes_rows: ClassVar[bool] = False

    def reads(self) -> list[str]:
        """The columns that the fields name."""
        named = [getattr(self, field, None) for field in ("column", "participant", "right", "trial")]
        return list(dict.fromkeys([*(name for name in named if isinstance(name, str)), *getattr(self, "within", ())]))

    def writes(self) -> list[str]:
        return []

    def apply(self, data: pd.DataFrame, tables: Tables) -> pd.DataFrame:
        raise NotImplementedError

    def describe(self) -> str:
        """For a step that removes rows, which ones; for any other, what it does."""
        raise NotImplementedError

    @property
    def title(self) -> str:
        return self.describe()


def among(column: pd.Series, values: tuple[Label, ...], required: bool = False) -> Mask:
    found = columns.positions(column, values) >= 0
    if required and not found.any():
        holds = words.listing(columns.factor(column).levels)
        raise InputError(
            f"Column {column.name!r} never holds {words.listing(values, 6, 'or') or 'a chosen value'}. "
            f"It holds {holds}."
        )
    return found


def group_codes(data: pd.DataFrame, within: tuple[str, ...]) -> np.ndarray:
    return (
        data.groupby(list(dict.fromkeys(within)), dropna=False).ngroup().to_numpy()
        if within
        else np.zeros(len(data), int)
    )


def per_group(values: Array, data: pd.DataFrame, within: tuple[str, ...], statistic: str) -> Array:
    return pd.Series(values).groupby(group_codes(data, within)).transform(statistic).to_numpy(float)


def within_each(names: tuple[str, ...]) -> str:
    return f" within each {words.listing(names)}" if names else ""
