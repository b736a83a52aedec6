"""Which letters of a sentence or a heading APA style sets in italics: F, t, p, d and their kin, but no Greek."""

import html
import re
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

import pandas as pd

from psycore.present import words
from psycore.present.labels import Labels

DEGREES = r"(?:\([\d., ]+\))?"
VALUE = r" = −?[\d.∞]"
# The places where `words` writes a symbol. A user's column or level that is named alike never stands so.
CERTAIN = re.compile(
    "|".join(
        [
            rf"(?<!\w)[FtzHUVW](?={DEGREES}{VALUE}[\d.]*, p [=<>])",  # t(29) = 2.10, p = .044
            r"(?<!\w)p(?= [=<>] (?:\.\d{3}(?!\d)|—))",
            rf"(?<=[\d\]], )d(?={VALUE}[\d.,]*, 95% CI)",  # after its test, and before its interval
            r"(?<!\w)r(?=\(\d+\) = −?1?\.\d)",
            r"(?<=rank-biserial )r\b|(?<=Pearson's )r\b|(?<=Kendall's )W\b|(?<=Holm's )p\b|(?<=Cohen's )d\b",
            r"(?<!\w)(?:R(?=²)|BF(?=₁₀|₀₁))",
        ]
    )
)
# These could be the user's own names too.
LIKELY = re.compile(r"(?<![\w`\[])(?:S[DE](?=s?\b)|[Ft](?= tests?\b)|p(?=[ -]values?\b)|(?<=\()[nN](?= = \d))")
IN_HEADING = re.compile(r"(?<![\w'])(?:R(?=²)|BF(?=₁₀|₀₁)|df(?=[12]?\b)|(?:S[DE]|[FtzpdrnNHUVW])\b)")
LOWERED = re.compile(r"(?<=η)[pG](?=²)")


class Run(NamedTuple):
    text: str
    face: Literal["upright", "italic", "subscript"] = "upright"


def own_names(data: pd.DataFrame, labels: Labels) -> frozenset[str]:
    """Those of the user's names for columns and levels that could be taken for a symbol, such as a group called SD."""
    names = {labels.column(name) for name in data.columns}
    for _, column in data.select_dtypes(exclude="number").items():
        names.update(map(words.label, column.unique()))
    names.update(level.name for column in labels.columns.values() for level in column.levels)
    return frozenset(name for name in names if re.search(r"S[DE]|^[FtpnN]$", name))


def sentence(text: str, names: Collection[str] = ()) -> list[Run]:
    """Where it cannot be told whether a word is a symbol or one of the user's `names`, it stays upright."""
    taken = {
        place
        for name in names
        if name in text
        for found in re.finditer(rf"(?<!\w){re.escape(name)}(?!\w)", text)
        for place in range(*found.span())
    }
    likely = (found for found in LIKELY.finditer(text) if found.start() not in taken)
    return _runs(text, [*CERTAIN.finditer(text), *likely])


def heading(text: str, only: Collection[str] | None = None) -> list[Run]:
    """Of a column that this package named. If its heading may hold the user's words, `only` lists its symbols."""
    return _runs(text, (found for found in IN_HEADING.finditer(text) if only is None or found[0] in only))


def plain(runs: Iterable[Run]) -> str:
    return "".join(run.text for run in runs)


def as_html(runs: Iterable[Run]) -> str:
    tags = {"upright": "{}", "italic": "<i>{}</i>", "subscript": "<sub>{}</sub>"}
    return "".join(tags[run.face].format(html.escape(run.text)) for run in runs)


def _runs(text: str, symbols: Iterable[re.Match[str]]) -> list[Run]:
    marked = {found.span(): Run(found[0], "italic") for found in symbols}
    marked |= {found.span(): Run(found[0], "subscript") for found in LOWERED.finditer(text)}
    runs, done = [], 0
    for (start, end), run in sorted(marked.items()):
        runs += [Run(text[done:start]), run]
        done = end
    return [run for run in [*runs, Run(text[done:])] if run.text]
