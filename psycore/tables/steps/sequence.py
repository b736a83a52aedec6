"""Steps that follow the order of trials."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
from msgspec import Meta

from psycore.core.errors import InputError
from psycore.present.labels import NO_LABELS, Labels
from psycore.tables import columns
from psycore.tables.steps.base import ColumnStep, group_codes, within_each


class Previous(ColumnStep, frozen=True, kw_only=True, tag="previous"):
    """From `back` rows above; or, given a column of trial numbers, from the trial numbered that much less."""

    column: str
    within: tuple[str, ...] = ()
    trial: str | None = None
    back: Annotated[int, Meta(ge=1, le=1000)] = 1

    @property
    def needs_row_order(self) -> bool:
        return not self.trial

    def default_name(self) -> str:
        return f"previous{self.back if self.back > 1 else ''}_{self.column}"

    def values(self, data: pd.DataFrame) -> pd.Series:
        group = group_codes(data, self.within)
        number = columns.numbers(data[self.trial]) if self.trial else _places(group).astype(float)
        known = np.flatnonzero(~np.isnan(number))
        index = pd.MultiIndex.from_arrays([group[known], number[known]])
        if not index.is_unique:
            raise InputError(
                f"{self.trial!r} repeats a number{within_each(self.within)}. Also split by block or session."
            )
        rows = np.append(known, -1)[index.get_indexer(pd.MultiIndex.from_arrays([group, number - self.back]))]
        return data[self.column].reset_index(drop=True).reindex(rows)

    def describe(self, labels: Labels = NO_LABELS) -> str:
        when = "the previous trial" if self.back == 1 else f"{self.back} trials back"
        return f"Take {labels.column(self.column)} from {when}{within_each(self.within, labels)}{self.named(labels)}"


class Fill(ColumnStep, frozen=True, kw_only=True, tag="fill"):
    """Each gap takes the nearest value above it ("down") or below it ("up")."""

    column: str
    within: tuple[str, ...] = ()
    direction: Literal["down", "up"] = "down"

    @property
    def needs_row_order(self) -> bool:
        return True

    def default_name(self) -> str:
        return self.column

    def values(self, data: pd.DataFrame) -> pd.Series:
        column = data[self.column].reset_index(drop=True)
        own_row = column.index.to_series().where(column.notna()).groupby(group_codes(data, self.within))
        nearest = own_row.ffill() if self.direction == "down" else own_row.bfill()
        return column.reindex(nearest.fillna(-1).to_numpy(np.intp))

    def describe(self, labels: Labels = NO_LABELS) -> str:
        source = f"the nearest value {'above' if self.direction == 'down' else 'below'}"
        return (
            f"Fill gaps in {labels.column(self.column)} with {source}"
            f"{within_each(self.within, labels)}{self.named(labels)}"
        )


class NumberRows(ColumnStep, frozen=True, kw_only=True, tag="number"):
    """1, 2, 3, … for a file that has no trial numbers."""

    within: tuple[str, ...] = ()

    @property
    def needs_row_order(self) -> bool:
        return True

    def default_name(self) -> str:
        return "row_number"

    def values(self, data: pd.DataFrame) -> np.ndarray:
        return _places(group_codes(data, self.within))

    def describe(self, labels: Labels = NO_LABELS) -> str:
        return f"Number the rows{within_each(self.within, labels)}{self.named(labels)}"


def _places(group: np.ndarray) -> np.ndarray:
    """Each row's place in its group, from 1."""
    return pd.Series(group).groupby(group).cumcount().to_numpy() + 1
