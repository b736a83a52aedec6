"""An R script with its data. A user's text enters it only inside escaped string literals."""

import json
import re
from collections.abc import Iterable

import pandas as pd

from psycore.core.choices import Levels
from psycore.present import words
from psycore.tables import columns

R_RESERVED = re.compile(
    r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA|NA_.*"
    r"|df|SE|contrast|estimate|emmean|response|prob|rate|cut|null"  # the columns of emmeans's own tables
)


class RScript:
    """Gives each column that is asked for a plain name, and writes factors as codes."""

    def __init__(self, frame: pd.DataFrame, levels: Levels) -> None:
        self.frame = frame
        self.levels = levels
        self.names: dict[str, str] = {}
        self.data: dict[str, object] = {}
        self.lines: list[str] = []  # that set up the data frame d
        self._made: dict[tuple[str, bool], str] = {}

    def column(self, name: str, factor: bool) -> str:
        if (name, factor) not in self._made:
            new = re.sub(r"^(?![A-Za-z])", "x", re.sub(r"[^A-Za-z0-9_]+", "_", name))[:40]
            while new in self.data or R_RESERVED.fullmatch(new):
                new = f"x{new}"
            self._made[name, factor] = self.names[name] = new
            values = self.frame[name]
            if factor:
                codes, levels = columns.factor(values, self.levels.get(name, ()))
                self.data[new] = codes + 1
                labels = ",\n  ".join(
                    ", ".join(map(literal, levels[start : start + 8])) for start in range(0, len(levels), 8)
                )
                self.lines.append(f"d${new} <- factor(d${new}, labels = c({labels}))")
            else:
                self.data[new] = columns.numbers(values)
        return self._made[name, factor]

    def files(self, analysis: Iterable[str], comments: Iterable[str] = ()) -> dict[str, bytes]:
        """`analysis` is the lines of R that follow the set-up."""
        renamed = [f"{new} is the column {literal(old)}" for old, new in self.names.items() if old != new]
        heading = ["The same model in R, on the prepared rows in analysis-data.csv.", *renamed, *comments]
        lines = [*(f"# {line}" for line in heading), 'd <- read.csv("analysis-data.csv")', *self.lines, *analysis]
        return {
            "analysis.R": "".join(f"{line}\n" for line in lines).encode(),
            "analysis-data.csv": pd.DataFrame(self.data).to_csv(index=False).encode(),
        }


def literal(value: object) -> str:
    """JSON's escapes are R's too, apart from NUL, which R's strings cannot hold."""
    return json.dumps(words.label(value).replace("\0", ""), ensure_ascii=False)
