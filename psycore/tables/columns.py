"""Taking checked numbers and factors out of a table. Every model and step reads its columns through here."""

import difflib
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec import Meta
from pandas.api.types import is_any_real_numeric_dtype, is_bool_dtype, is_string_dtype

from psycore.core.choices import Label, Levels
from psycore.core.errors import InputError
from psycore.core.results import Caution
from psycore.numerics.arrays import Array, Index, Mask
from psycore.present import words
from psycore.tables.reading.vocabulary import FEW_LEVELS, names_a_level

LARGEST = 1e60  # sums of squares and products of such numbers still fit a float
Finite = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]  # a number among a user's choices
LARGEST_COUNT = 1e12  # sums of thousands of such counts are still exact in a float


class Factor(NamedTuple):
    codes: Index  # a position in `levels` for each row; -1 for a gap
    levels: list[Any]


def select(data: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """The named columns, each once."""
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"The data must be a DataFrame, not a {type(data).__name__}. Use read_table(...).data.")
    return data.take([_place(data, name) for name in dict.fromkeys(names)], axis=1)


def one(data: pd.DataFrame, name: str) -> pd.Series:
    _place(data, name)
    return data[name]


def extended(data: pd.DataFrame, column: pd.Series) -> pd.DataFrame:
    """With one column more. Assigning it would warn of fragmentation in a table of over 100 columns."""
    return pd.concat([data, column], axis=1).__finalize__(data)


def _place(data: pd.DataFrame, name: str) -> int:
    if name not in data.columns:
        known = [str(column) for column in data.columns]
        close = difflib.get_close_matches(str(name), known, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {words.listing(known, 12)}."
        raise InputError(f"There is no column {name!r}. {hint}")
    if not isinstance(place := data.columns.get_loc(name), int):
        raise InputError(f"Two columns are called {name!r}. Rename one of them.")
    return place


def complete_rows(source: pd.DataFrame) -> tuple[pd.DataFrame, tuple[Caution, ...]]:
    """The rows without a gap, and a caution that counts the others."""
    if len(source) == 0:
        raise InputError("The table has no rows. Check the file, and any step that removes rows.")
    gaps = {name: gap for name, column in source.items() if (gap := pd.isna(column.array)).any()}
    if not gaps:
        return source, ()
    incomplete = np.any(list(gaps.values()), axis=0)
    where = words.listing(f"{name!r} ({gap.sum():,})" for name, gap in gaps.items())
    if incomplete.all():
        raise InputError(f"No row is complete: there are gaps in {where}. Leave out a column that is mostly empty.")
    text = f"Left out {incomplete.sum():,} of {words.count(len(source), 'row')} with a gap in {where}."
    return source[~incomplete], (Caution("dropped_rows", text),)


def is_number(column: pd.Series) -> bool:
    """Text, booleans and categoricals are factors; all else that is numeric is a number."""
    return bool(is_any_real_numeric_dtype(column.dtype))


def numbers(column: pd.Series) -> Array:
    """A column that must hold numbers, as floats. Gaps become NaN; text and infinities are refused."""
    if is_number(column) or is_bool_dtype(column.dtype):
        values = column.to_numpy(float, na_value=np.nan)
    else:
        parsed = _parsed(column)
        if (text := column.notna() & parsed.isna()).any():
            raise InputError(
                f"Column {column.name!r} must hold numbers, but {_first(column, text)}. "
                "Pick another column, or treat that value as missing."
            )
        values = parsed.to_numpy(float, na_value=np.nan)
    if max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)) > LARGEST:
        huge = np.abs(values) > LARGEST
        raise InputError(
            f"Column {column.name!r} must hold finite numbers below {LARGEST:g}, but {_first(column, huge)}. "
            "Drop those rows, or treat that value as missing."
        )
    return values


def counts(column: pd.Series) -> Array:
    """A complete column that must hold 0, 1, 2, …"""
    values = numbers(column)
    if (bad := (values < 0) | (values != np.round(values)) | (values > LARGEST_COUNT)).any():
        raise InputError(f"Column {column.name!r} must hold counts (0, 1, 2, …), but {_first(column, bad)}.")
    return values


def numbers_if_all_are(column: pd.Series) -> pd.Series:
    """Text that holds nothing but numbers, as numbers; unless that would merge labels such as 007 and 7."""
    if not is_string_dtype(column.dtype):
        return column
    parsed = _parsed(column)
    return parsed if parsed.count() == column.count() and parsed.nunique() == column.nunique() else column


def undeclared(column: pd.Series) -> pd.Series:
    """The same values without a categorical dtype."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    return pd.Series(column.cat.categories).reindex(column.cat.codes).set_axis(column.index).rename(column.name)


def refuse_stray_text(column: pd.Series) -> None:
    """Numbers with a few text cells would otherwise pass for a factor with a level for every number."""
    if is_number(column) or isinstance(column.dtype, pd.CategoricalDtype) or is_bool_dtype(column.dtype):
        return
    counts = column.value_counts()
    numeric = _parsed(counts.index.to_series()).notna().to_numpy()
    if numeric.all() or (numeric.sum() <= FEW_LEVELS and all(map(names_a_level, counts.index[~numeric]))):
        return  # practice, beside the blocks 1 to 4, is a level
    if counts[numeric].sum() >= 0.9 * counts.sum() or numeric.sum() > 10 * (~numeric).sum():
        raise InputError(
            f"Column {column.name!r} holds numbers, but {_first(column, column.isin(counts.index[~numeric]))}. "
            "Treat that value as missing, or mark the column as a factor."
        )


def factor(column: pd.Series, order: Sequence[object] = ()) -> Factor:
    """The levels that occur: those of `order` first, then in the dtype's order (text by code point)."""
    codes, levels = _sorted_codes(column)
    if not order:
        return Factor(codes, levels)
    rank = {words.label(level): place for place, level in enumerate(order)}
    moved = sorted(range(len(levels)), key=lambda old: rank.get(words.label(levels[old]), len(rank)))
    return Factor(np.append(np.argsort(moved), -1)[codes], [levels[old] for old in moved])


def level_labels(data: pd.DataFrame, name: str, order: Sequence[object]) -> list[str]:
    return [words.label(level) for level in factor(one(data, name), order).levels]


def declared_levels(frame: pd.DataFrame, names: Iterable[str], given: Levels) -> Levels:
    """The factors that `given` or a categorical dtype declares, for a specification to keep.

    The usual order is written as no levels at all, so that saved documents name as few labels as they can.
    """
    declared: Levels = {}
    for name in names:
        column = frame[name]
        if name in given or isinstance(column.dtype, pd.CategoricalDtype):
            levels = factor(column, given.get(name, ())).levels
            usual = levels == factor(pd.Series(levels)).levels
            declared[name] = () if usual else tuple(map(words.label, levels))
    return declared


def combinations(columns: pd.DataFrame, orders: Levels | None = None, labelled: bool = True) -> Factor:
    """The combinations of complete columns that occur, in order, as a factor. If `labelled`, levels are tuples."""
    codes = np.zeros(len(columns), np.intp)
    levels: list[tuple[Label, ...]] = [()] if labelled else []
    for name, column in columns.items():
        part = factor(column, (orders or {}).get(name, ()))
        size = len(part.levels)
        codes, pairs = pd.factorize(codes * size + part.codes, sort=True)
        if labelled:
            levels = [(*levels[pair // size], part.levels[pair % size]) for pair in pairs.tolist()]
    return Factor(codes, levels)


def positions(column: pd.Series, levels: Sequence[object]) -> Index:
    """Where each cell of new data stands among known levels; -1 for a gap or an unseen level."""
    codes, uniques = pd.factorize(column)
    known = {words.label(level): place for place, level in enumerate(levels)}
    return np.array([*(known.get(words.label(value), -1) for value in uniques.tolist()), -1])[codes]


def _sorted_codes(column: pd.Series) -> Factor:
    if isinstance(column.dtype, pd.CategoricalDtype):  # already coded: only the unused levels have to go
        codes = column.array.codes.astype(np.intp)
        used = np.flatnonzero(np.bincount(codes + 1)[1:])
        renumbered = np.full(len(column.dtype.categories) + 1, -1)
        renumbered[used] = np.arange(len(used))
        return Factor(renumbered[codes], column.dtype.categories[used].tolist())
    try:
        codes, uniques = column.factorize(sort=True)
    except TypeError:
        raise InputError(f"Column {column.name!r} holds lists or mixed kinds of value. Convert it to text.") from None
    return Factor(codes, uniques.tolist())


def _parsed(column: pd.Series) -> pd.Series:
    return pd.to_numeric(column.astype(object), errors="coerce")


def _first(column: pd.Series, bad: Mask | pd.Series) -> str:
    cells = column[bad]
    return (
        f"{len(cells):,} of {words.count(len(column), 'cell')} {'is' if len(cells) == 1 else 'are'} not "
        f"(first: {words.label(cells.iloc[0])!r} in row {cells.index[0]})"
    )
