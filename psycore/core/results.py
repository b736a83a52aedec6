"""What a fit says, as data: its findings, its doubts, and the numbers that a certificate binds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from numpy.typing import ArrayLike

from psycore.core.choices import Spec
from psycore.core.errors import InputError

ALPHA = 0.05  # a p below this is called evidence, to match the 95% intervals


class Caution(NamedTuple):
    """A doubt about a result. `code` is for programs; `text` is plain text that says what to do about it."""

    code: str
    text: str

    def __str__(self) -> str:
        return self.text


NOT_CONVERGED = Caution(
    "not_converged", "The fit did not converge, so none of its numbers can be trusted. Try a simpler model."
)


NO_ANSWER = "The fit did not converge, so there is no result to report."


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Fitted:
    """What all fits have. Subclasses repeat the decorator and narrow the type of `spec`."""

    spec: Spec
    source: pd.DataFrame  # the columns that were read, incomplete rows included
    n_obs: int
    converged: bool
    cautions: tuple[Caution, ...]

    def require_converged(self, wanted: str) -> None:
        if not self.converged:
            raise InputError(f"This fit did not converge, so it cannot have {wanted}. Read its cautions first.")


class Test(NamedTuple):
    """A test statistic, such as F(2, 14.3) = 5.20."""

    name: str  # "t", "z", "F" or "χ²"
    df: tuple[float, ...]
    statistic: float


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One claim. The answer, the cards, the paragraph and the certificate are all renderings of findings."""

    about: str  # unique within a report, and free of labels and coding: "cond", "cond:load", "jnd: cond"
    sentence: str  # the claim in the experimenter's words, with its numbers
    scale: str = ""  # of the estimate: "outcome", "ratio", "log-odds" and so on; empty for a test alone
    estimate: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    test: Test | None = None
    p: float = math.nan
    obstacle: str = ""  # why the claim cannot be made at all. That is never the same as "no evidence"


NOT_FOUND = Finding(about="fit", sentence=NO_ANSWER, obstacle=NO_ANSWER)  # all that a failed fit says


class Headline(NamedTuple):
    """One of the three or four numbers that a page shows first, with its 95% interval where it has one."""

    name: str
    value: float
    lower: float = math.nan
    upper: float = math.nan
    help: str = ""
    style: str = "number"  # how it is written, as in a table's kinds: "share", "percent", "count" or "bayes"


@dataclass(frozen=True, kw_only=True)
class Report:
    """A fit in plain text and tables. Pages, printouts and every export are made from this."""

    title: str
    findings: tuple[Finding, ...]  # the main one first
    answer: str  # the main finding, in one sentence
    headlines: tuple[Headline, ...]
    paragraph: str  # APA style: the model and its estimates. Exports add the exclusions and cautions
    tables: Mapping[str, pd.DataFrame]  # by caption, most important first


class Claim(NamedTuple):
    """Numbers that a certificate states, and how far a refit may lie from each. NaN claims that there is no value."""

    values: ArrayLike
    tolerance: ArrayLike  # broadcasts against `values`
