"""A table's columns at a glance."""

import pandas as pd

from psycore.present import words
from psycore.present.labels import Labels
from psycore.tables import columns

MOST_LISTED = 6  # values of a column; a longer list ends with how many more there are
LONGEST = 30  # characters of a value


def overview(data: pd.DataFrame, labels: Labels) -> pd.DataFrame:
    """A row for each column, counted over all its cells."""
    rows = [(name, labels.column(name), *_described(column)) for name, column in data.items()]
    table = pd.DataFrame(rows, columns=["Column", "Label", "Kind", "Distinct", "Gaps", "Values"])
    labelled = table["Label"] != table["Column"]
    return table.assign(Label=table["Label"].where(labelled, "")) if labelled.any() else table.drop(columns="Label")


def _described(column: pd.Series) -> tuple[str, int, int, str]:
    present = pd.Series(column.unique(), name=column.name).dropna()
    number = columns.is_number(column)
    if number and len(present) > MOST_LISTED:
        values = f"{present.min():.6g} to {present.max():.6g}"
    else:
        levels = map(words.label, columns.factor(present).levels)
        values = words.listing((words.shortened(level, LONGEST) for level in levels), MOST_LISTED)
    return "number" if number else "factor", len(present), int(column.isna().sum()), values
