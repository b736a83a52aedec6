"""Adding columns from another table, such as a sheet of participants."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from psycore.core.choices import plain
from psycore.core.errors import InputError
from psycore.present import words
from psycore.present.labels import NO_LABELS, Labels
from psycore.tables import columns
from psycore.tables.read import read_table
from psycore.tables.reading.sheet import ReadOptions
from psycore.tables.steps.base import ColumnNames, Step, StepResult, Tables, column_list, distinct
from psycore.tables.steps.matching import by_code, by_spelling, matches

MOST_NAMED = 50  # of those left unmatched: enough for the whole of a usual sample


class Join(Step, frozen=True, kw_only=True, tag="join"):
    """Add `columns` from the named table, which has one row for each value of `column` (there called `key`)."""

    table: str
    column: str
    columns: ColumnNames
    key: str | None = None
    file: str | None = None  # that holds the table, if its name is another: one workbook can hold several
    read: ReadOptions = ReadOptions()
    as_spelled: bool = False

    @property
    def file_name(self) -> str:
        return self.file or self.table

    def writes(self) -> list[str]:
        return distinct(self.columns)

    def joined(self, tables: Tables) -> pd.DataFrame:
        """The key, then the other columns that are used."""
        if self.table not in tables:
            raise InputError(f"The table {self.table!r} is needed too. Load it.")
        return columns.select(tables[self.table], [self.key or self.column, *self.columns])

    def run(self, data: pd.DataFrame, tables: Tables) -> StepResult:
        other = self.joined(tables)
        other = other[other.iloc[:, 0].notna()].reset_index(drop=True)
        keys = other.iloc[:, 0]
        if len(repeated := keys[keys.duplicated()]):
            raise InputError(f"{self.table!r} has more than one row for {words.label(repeated.iloc[0])!r}. Keep one.")
        if clash := [name for name in self.columns if name in data.columns]:
            raise InputError(f"Both tables have a column {clash[0]!r}. Leave it out of the join.")
        rows = matches(data[self.column], keys.tolist(), by_spelling if self.as_spelled else by_code)
        if (rows < 0).all():
            ours = words.listing(columns.factor(data[self.column]).levels)
            raise InputError(
                f"No {self.column!r} occurs in {self.table!r}: these data have {ours}, "
                f"and that table has {words.listing(keys)}. Check which column names them."
            )
        added = other[self.writes()].reindex(rows).set_axis(data.index)
        remark = self._unmatched(data[self.column][rows < 0])
        spare = keys[~np.isin(keys.index, rows)]
        unused = f"The table {self.table} also has {words.listing(spare, MOST_NAMED)}, which no row of these data has."
        doubts = (remark, unused if len(spare) else "")
        return StepResult(pd.concat([data, added], axis=1), doubts=tuple(filter(None, doubts)), remark=remark)

    def describe(self, labels: Labels = NO_LABELS) -> str:
        return f"Add {column_list(self.columns, labels)} from {self.table}, matched on {labels.column(self.column)}"

    def _unmatched(self, cells: pd.Series) -> str:
        if cells.empty:
            return ""
        names = columns.factor(cells).levels
        whose = [f"{self.column} {words.listing(names, MOST_NAMED)}"] if names else []
        whose += [f"rows without {self.column}"] if cells.hasnans else []
        return (
            f"The table {self.table} had no match for {', nor for '.join(whose)}, "
            f"which left {words.count(len(cells), 'row')} with no value of {words.listing(self.columns, last='or')}."
        )


def read_joined(steps: Iterable[Step], files: Mapping[str, bytes]) -> dict[str, pd.DataFrame]:
    """The tables that the steps join, each read with its step's options. One whose file is not there is left out."""
    ways: dict[str, tuple[str, ReadOptions]] = {}
    for step in steps:
        if isinstance(step, Join) and step.file_name in files:
            way = step.file_name, step.read
            if ways.setdefault(step.table, way) != way:
                raise InputError(f"Two steps read {step.table!r} in different ways. Give them the same read options.")
    return {table: read_table((name, files[name]), **plain(options)).data for table, (name, options) in ways.items()}
