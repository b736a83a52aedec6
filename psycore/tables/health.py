"""What in a table would spoil an analysis, each with the step that mends it."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.present import words
from psycore.tables.expressions.parser import literal, named
from psycore.tables.hints import hinted
from psycore.tables.partition import Partition
from psycore.tables.roles import SAMPLE, Roles
from psycore.tables.steps import AnyStep, Compute, Exclude, Filter, Missing, Recode

NINES = (-9, -99, -999, -9999, 99, 999, 9999, 99999)
PLACEHOLDERS = (0, -1, *NINES)
MANY_VALUES = 20  # with more, a number is a measurement and ties are rare
MOST_LABELS = 2000
RARE = 0.1  # a third answer beside the keys 1 and 2 that is rarer than this is no answer
FAR = 10  # interquartile ranges above the third quartile. The slow tail of reaction times ends long before
FEWEST_PLANNED = 8  # rows a participant; of fewer, some are often missing


class Flaw(NamedTuple):
    code: str  # such as "placeholder:rt:0"
    text: str
    remedy: str
    step: AnyStep
    question: str = ""  # where a result would depend on the answer, what to ask before showing one


def find_problems(roles: Roles, participant: str | None = "") -> Iterator[Flaw]:
    """In the columns of `roles`, and in the table's files and participants. By default `roles` guesses who is who."""
    data, participant = roles.data, roles.participant if participant == "" else participant
    people = Partition.of(data[participant]) if participant else None
    files = Partition.of(data["file"]) if "file" in data else None
    for name, numeric, distinct, _ in roles.columns.values():
        if numeric and distinct > 2 and name != participant and not hinted(name, "bookkeeping"):
            placeholders = list(_placeholders(data[name]))
            sources = files if files and files.count > 1 else people
            units = list(_units(data[name], sources)) if sources else []
            yield from [*placeholders, *units] or _far_out(data[name])
        elif not numeric and 1 < distinct < MOST_LABELS and name != "file":
            yield from _spellings(data[name])
    if people:
        yield from _few_rows(people)
    if files and files.count > 1:
        yield from _copies(data, files)
        if people:
            yield from _aborted(files, people)


def _placeholders(column: pd.Series) -> Iterator[Flaw]:
    for code in sorted({column.min(), column.max()} & set(PLACEHOLDERS)):
        rest = column[(column != code) & (column.abs() < np.inf)].dropna()
        count = int((column == code).sum())
        if len(rest) and _stands_apart(code, count, rest):
            label = words.label(code)
            yield Flaw(
                f"placeholder:{column.name}:{label}",
                f"{column.name!r} is exactly {label} in {count:,} of {words.count(len(column), 'row')}, "
                "which looks like a placeholder for no response.",
                "Treat as missing",
                Missing(column=str(column.name), codes=(int(code),)),
                "Are those values missing?",
            )


def _stands_apart(code: float, count: int, rest: pd.Series) -> bool:
    """Whether a code lies beyond all the other values, and is either far from them or far more frequent."""
    sample = rest.iloc[:: max(len(rest) // SAMPLE, 1)]
    ties = sample.value_counts()
    lowest, low, first, third, high, highest = np.quantile(sample, [0, 0.05, 0.25, 0.75, 0.95, 1])
    if code in NINES and max(lowest - code, code - highest) > 2 * (highest - lowest):
        return True
    if len(ties) <= MANY_VALUES:  # a scale from 1, or right and wrong
        scale = hinted(str(rest.name), "accuracy") or (lowest == 1 and len(ties) >= 4)
        no_key = len(ties) == 2 and (lowest, highest) == (1, 2) and count < RARE * len(rest)
        return (code < 0 <= lowest and scale) or (code <= 0 and no_key and hinted(str(rest.name), "response"))
    if code <= 0 < lowest and hinted(str(rest.name), "latency") and low > (third - first) / 2:
        return True  # nobody responds in no time
    if code == 0 and lowest == 1 and (sample % 1 == 0).all():
        return False  # counts are often mostly zeros
    apart = max(low - code, code - high) > (third - first) / 4  # the floor of a scale has close neighbours
    tied = ties.max() * len(rest) / len(sample)
    return apart and count >= max(3, 5 * tied, 0.01 * len(rest) * (code == 0))


def _units(column: pd.Series, sources: Partition) -> Iterator[Flaw]:
    """Files or people whose values are a hundred or a thousand times the others', as with seconds and milliseconds."""
    step = max(len(column) // (SAMPLE + 50 * sources.count), 1)
    values = column.iloc[::step].astype(float)
    groups = values.where((values > 0) & (values < np.inf)).groupby(sources.codes[::step])
    sizes = np.log10(groups.median()[(groups.count() >= FEWEST_PLANNED) & (groups.std() > 0)]).sort_values()
    if len(sizes) < 2:
        return
    split = int(np.argmax(np.diff(sizes))) + 1
    small, large = sizes.iloc[:split], sizes.iloc[split:]
    power = round(large.median() - small.median())
    if power not in (2, 3, 6) or large.min() - small.max() < power - 0.6 or max(np.ptp(small), np.ptp(large)) > 1:
        return
    odd, sign = (small, "*") if len(small) <= len(large) else (large, "/")
    names, name, factor = [sources.labels[code] for code in sorted(odd.index)], named(str(column.name)), 10**power
    where = f"{named(sources.name)} in [{', '.join(map(literal, names))}]"
    yield Flaw(
        f"units:{column.name}",
        f"{column.name!r} is about {factor:,} times {'smaller' if sign == '*' else 'larger'} "
        f"in {sources.name!r} {words.listing(names, 3)} than elsewhere.",
        f"{'Multiply' if sign == '*' else 'Divide'} it by {factor:,} there",
        Compute(into=str(column.name), expression=f"ifelse({where}, {name} {sign} {factor}, {name})"),
        "Is it in another unit?",
    )


def _far_out(column: pd.Series) -> Iterator[Flaw]:
    """A few times that outweigh all others, as when someone left the room. Whether to drop them is a choice."""
    if not hinted(str(column.name), "latency") or len(times := column[column.abs() < np.inf].dropna()) == 0:
        return
    first, third = times.quantile([0.25, 0.75])
    bound = float(f"{third + FAR * (third - first):.2g}")
    far, squares = times > bound, (times - times.median()).astype(float) ** 2
    if first < third < bound and squares[far].sum() > squares[~far].sum():
        yield Flaw(
            f"far_out:{column.name}",
            f"{column.name!r} is above {words.label(bound)} in {words.count(int(far.sum()), 'row')}, up to "
            f"{words.number(times.max())}. They hold most of its variance, so they can hide an effect on the mean.",
            "Drop those rows",
            Filter(column=str(column.name), test=">", values=(bound,), keep=False, reason="far out"),
        )


def _spellings(column: pd.Series) -> Iterator[Flaw]:
    usual: dict[str, str] = {}
    labels = [words.label(label) for label, count in column.value_counts().items() if count]
    merged = {label: first for label in labels if (first := usual.setdefault(_bare(label), label)) != label}
    if merged:
        pairs = words.listing((f"{label!r} and {first!r}" for label, first in merged.items()), 3)
        yield Flaw(
            f"spellings:{column.name}",
            f"{column.name!r} has labels that differ only in case or form: {pairs}.",
            "Merge them",
            Recode(column=str(column.name), labels=dict(merged)),
            "Do they mean the same?",
        )


def _bare(label: str) -> str:
    """Without capitals, full-width letters, outer spaces or a closing full stop."""
    return unicodedata.normalize("NFKC", label).casefold().strip().rstrip(".") or label


def _short(groups: Partition) -> np.ndarray:
    """The groups with under half the usual rows, where there is a usual number."""
    usual = np.median(groups.sizes)
    planned = usual >= FEWEST_PLANNED and np.mean(np.abs(groups.sizes - usual) <= 0.25 * usual) >= 0.5
    return np.flatnonzero((groups.sizes < usual / 2) & planned & pd.notna(groups.labels))


def _usual(groups: Partition) -> str:
    return f"{np.median(groups.sizes):,.0f}"


def _labels(groups: Partition, codes: np.ndarray) -> tuple[str, ...]:
    return tuple(words.label(groups.labels[code]) for code in codes)


def _few_rows(people: Partition) -> Iterator[Flaw]:
    if few := _labels(people, _short(people)):
        text = f"{people.name!r} {words.listing(few)}: fewer than half of the usual {_usual(people)} rows."
        yield Flaw(f"few_rows:{people.name}", text, "Exclude them", Exclude(participant=people.name, values=few))


def _aborted(files: Partition, people: Partition) -> Iterator[Flaw]:
    """A short file of someone who also has a whole one."""
    short, owners = _short(files), people.codes[files.first_rows]
    restarted = short[np.isin(owners[short], np.delete(owners, short))]
    if len(restarted) and files.determines(people):
        names, whose = _labels(files, restarted), _labels(people, np.unique(owners[restarted]))
        yield Flaw(
            "aborted",
            f"{words.listing(names, 3)}: fewer than half of the usual {_usual(files)} rows, "
            f"and {people.name!r} {words.listing(whose)} also has a whole file.",
            "Drop the aborted run",
            Exclude(participant="file", values=names, reason="an aborted run"),
            "Was that run aborted?",
        )


def _copies(data: pd.DataFrame, files: Partition) -> Iterator[Flaw]:
    """Column by column, so that files which differ are soon set aside."""
    place = pd.Series(files.codes).groupby(files.codes).cumcount().to_numpy(np.uint64)
    rows, sums = np.arange(len(data)), np.zeros(files.count, np.uint64)
    others = data.drop(columns="file")
    for index in np.argsort(-others.head(SAMPLE // 10).nunique().to_numpy(), kind="stable"):
        hashes = pd.util.hash_pandas_object(others.iloc[rows, index], index=False).to_numpy()
        sums *= np.uint64(31)
        np.add.at(sums, files.codes[rows], pd.util.hash_array(hashes + place[rows]))
        rows = rows[pd.Series(sums).duplicated(keep=False).to_numpy()[files.codes[rows]]]
        if len(rows) == 0:
            return
    by_length = np.array(sorted(np.unique(files.codes[rows]), key=lambda code: len(str(files.labels[code]))))
    if others.shape[1]:  # of twins, the one with the longer name is the copy
        names = _labels(files, by_length[pd.Series(sums[by_length]).duplicated()])
        yield Flaw(
            "copy",
            f"{words.listing(names)}: the same rows as another file, so every trial in it counts twice.",
            "Drop the copy",
            Exclude(participant="file", values=names, reason="a copy"),
            "Is it a copy?",
        )
