"""What the readers of formats with typed columns share."""

from collections.abc import Callable, Mapping

import pandas as pd
import pyarrow as pa

from psycore.core.errors import InputError
from psycore.present import words
from psycore.tables.reading.cells import as_cell
from psycore.tables.reading.sheet import REMEDY, Note, ReadOptions, Sheet, check_size, free_name
from psycore.tables.reading.vocabulary import MEASURE, NOT_TRIALS

NAMED_LIKE_TRIALS = ("data", "trial", "result", "resp", "output")
WIDEST = 200  # columns; a wider matrix is more likely a picture or a recording


def from_frame(frame: pd.DataFrame) -> Sheet:
    def cells(column: pd.Series) -> pa.Array:
        if pd.api.types.is_numeric_dtype(column):
            return pa.array(column, from_pandas=True).cast(pa.string()).fill_null("")
        return pa.array([as_cell(value) for value in column.astype(object).where(column.notna(), None)], pa.string())

    check_size(*frame.shape)
    ordered = {str(name): column for name, column in frame.items() if isinstance(column.dtype, pd.CategoricalDtype)}
    orders = {name: [as_cell(level) for level in column.cat.categories] for name, column in ordered.items()}
    return Sheet({str(name): cells(column) for name, column in frame.items()}, decimal=".", orders=orders)


def read_parquet(content: bytes, _: ReadOptions) -> Sheet:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
    check_size(file.metadata.num_rows, file.metadata.num_columns)
    frame = file.read().to_pandas()
    return from_frame(frame.reset_index() if any(frame.index.names) else frame)


def as_elements(parts: Mapping[int, pd.DataFrame] | Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A list of tables with the same columns, such as one for each participant, as one."""
    whole = pd.concat(parts.values(), ignore_index=True)
    elements = pd.Series(list(parts)).repeat([len(part) for part in parts.values()])
    whole.insert(0, free_name("element", whole.columns), elements.array)
    return whole


def one_of(tables: Mapping[str, pd.DataFrame], options: ReadOptions) -> Sheet:
    """Of a file's variables, the chosen one, or else the one that looks most like trials."""
    if not tables:
        raise InputError(f"None of its variables is a table. {REMEDY}")
    check_choice(list(tables), options)

    def merit(name: str) -> tuple[bool, bool, bool, bool, int]:
        frame = tables[name]
        measured = any(MEASURE.search(str(column)) for column in frame.columns)
        named = any(word in name.lower() for word in NAMED_LIKE_TRIALS)
        return 1 < frame.shape[1] <= WIDEST, not NOT_TRIALS.search(name), measured, named and not measured, frame.size

    name = options.sheet or max(tables, key=merit)
    sheet = from_frame(tables[name])
    sheet.name, sheet.sheet_names = name, list(tables)
    if len(tables) > 1:
        others = words.listing(other for other in tables if other != name)
        sheet.notes.append(Note(f"Read the table {name!r}. The others to choose from: {others}.", "sheet"))
    return sheet


def check_choice(names: list[str], options: ReadOptions) -> None:
    if options.sheet not in (None, *names):
        raise InputError(f"It has no sheet or table {options.sheet!r}. It has {words.listing(names)}.")


def apart(read: Callable[..., Sheet], *arguments: object) -> Sheet:
    """In another process: a damaged file can crash a library in C, which would end the app and lose everyone's work."""
    import loky  # unlike multiprocessing, it does not run the user's script again

    worker = loky.get_reusable_executor(1, env={"PYTHONSAFEPATH": "1"})  # imports nothing from the working folder
    try:
        return worker.submit(read, *arguments).result()
    except loky.BrokenProcessPool:
        raise ValueError("reading it crashed") from None
