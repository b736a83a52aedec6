"""Steps that reshape the table, or widen it by another."""

from typing import Annotated, ClassVar

import numpy as np
import pandas as pd
from msgspec import Meta

from psycore.core.errors import InputError
from psycore.present import words
from psycore.tables import columns
from psycore.tables.reading.sheet import check_size
from psycore.tables.steps.base import Step, Tables


class Lengthen(Step, frozen=True, kw_only=True, tag="lengthen"):
    """Wide to long: each of `columns` becomes rows, with its name in `names` and its value in `values`."""

    changes_rows: ClassVar[bool] = True
    columns: Annotated[tuple[str, ...], Meta(min_length=2)]
    names: str = "condition"
    values: str = "value"

    def reads(self) -> list[str]:
        return list(dict.fromkeys(self.columns))

    def writes(self) -> list[str]:
        return [self.names, self.values]

    def apply(self, data: pd.DataFrame, tables: Tables) -> pd.DataFrame:
        wide, rest = self.reads(), data.drop(columns=self.reads())
        if self.names == self.values or self.names in rest or self.values in rest:
            raise InputError("The two new columns need names that no other column has.")
        check_size(len(data) * len(wide), rest.shape[1] + 2)
        long = rest.iloc[np.tile(np.arange(len(data)), len(wide))].reset_index(drop=True)
        long[self.names] = pd.Categorical.from_codes(np.repeat(np.arange(len(wide)), len(data)), wide)
        long[self.values] = pd.concat([data[name] for name in wide], ignore_index=True)
        return long

    def describe(self) -> str:
        return f"Stack {words.listing(self.columns)} into {self.names} and {self.values}"


class Join(Step, frozen=True, kw_only=True, tag="join"):
    """Add `columns` from the named table, which has one row for each value of `column` (there called `key`)."""

    table: str
    column: str
    columns: Annotated[tuple[str, ...], Meta(min_length=1)]
    key: str | None = None

    def writes(self) -> list[str]:
        return list(self.columns)

    def joined(self, tables: Tables) -> pd.DataFrame:
        if self.table not in tables:
            raise InputError(f"The table {self.table!r} is needed too. Load it.")
        return columns.select(tables[self.table], [self.key or self.column, *self.columns])

    def apply(self, data: pd.DataFrame, tables: Tables) -> pd.DataFrame:
        other = self.joined(tables)
        other = other[other.iloc[:, 0].notna()].reset_index(drop=True)
        keys = other.iloc[:, 0]
        if keys.duplicated().any():
            raise InputError(
                f"{self.table!r} has more than one row for {words.label(keys[keys.duplicated()].iloc[0])!r}. Keep one."
            )
        if clash := [name for name in self.columns if name in data.columns]:
            raise InputError(f"Both tables have a column {clash[0]!r}. Leave it out of the join.")
        rows = columns.positions(data[self.column], keys.tolist())
        if (rows < 0).all():
            raise InputError(
                f"No {self.column!r} occurs in {self.table!r}, which has {words.listing(keys)}. Check the spelling."
            )
        return pd.concat([data, other[list(dict.fromkeys(self.columns))].reindex(rows).set_axis(data.index)], axis=1)

    def describe(self) -> str:
        return f"Add {words.listing(self.columns)} from {self.table}, matched on {self.column}"
