"""What every fit is: a frozen result that carries its own doubts, can be reported, and can be certified."""

import html
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from psycore.core.choices import Spec
from psycore.core.errors import InputError
from psycore.present import words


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


class Headline(NamedTuple):
    """One of the three or four numbers that a page shows first, with its 95% interval where it has one."""

    name: str
    value: float
    lower: float = np.nan
    upper: float = np.nan
    help: str = ""


@dataclass(frozen=True, kw_only=True)
class Report:
    """A fit in plain text and tables. Pages, printouts and every export are made from this."""

    title: str
    answer: str  # the finding, in one sentence
    headlines: tuple[Headline, ...]
    paragraph: str  # APA style: the model and its estimates. Exports add the exclusions and cautions
    tables: dict[str, pd.DataFrame]  # by caption, most important first


class Claim(NamedTuple):
    """Numbers that a certificate states, and how far a refit may lie from each. NaN claims that there is no value."""

    values: ArrayLike
    tolerance: ArrayLike  # broadcasts against `values`


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Fit(ABC):
    """Base of the three models' results. Subclasses repeat the decorator and narrow the type of `spec`."""

    model: ClassVar[str]  # the name in certificates, and the address of the page
    version: ClassVar[int] = 1  # raised only when the same choices come to mean another model

    spec: Spec
    source: pd.DataFrame  # the columns that were read, incomplete rows included
    n_obs: int
    converged: bool
    cautions: tuple[Caution, ...]

    @property
    def terms(self) -> dict[str, list[str]]:
        """The names behind the claims' rows, such as design columns. Never a participant's label."""
        return {}

    @abstractmethod
    def predict(self, data: pd.DataFrame) -> pd.DataFrame: ...

    @abstractmethod
    def report(self) -> Report: ...

    @abstractmethod
    def claims(self) -> dict[str, Claim]:
        """Every number that a certificate binds. Per-group numbers come in `label_order`."""

    @property
    def certifiable(self) -> bool:
        """Whether a refit can be expected to give the same numbers."""
        return self.converged and not any(caution.code == "unidentified" for caution in self.cautions)

    def require_converged(self, wanted: str) -> None:
        if not self.converged:
            raise InputError(f"This fit did not converge, so it cannot have {wanted}. Read its cautions first.")

    def __repr__(self) -> str:
        report = self.report()
        sentences = [report.answer, *(f"Caution: {caution}" for caution in self.cautions)]
        tables = [f"{name}\n{table.to_string(index=False)}" for name, table in _short_tables(report)]
        return "\n\n".join([report.title, *(textwrap.fill(sentence, 100) for sentence in sentences), *tables])

    def _repr_html_(self) -> str:
        report = self.report()
        parts = [f"<h4>{html.escape(report.title)}</h4><p>{html.escape(report.answer)}</p>"]
        parts += [f"<p><b>Caution:</b> {html.escape(caution.text)}</p>" for caution in self.cautions]
        parts += [f"<h5>{html.escape(name)}</h5>{table.to_html(index=False)}" for name, table in _short_tables(report)]
        return "".join(parts)


def _short_tables(report: Report, most: int = 30) -> list[tuple[str, pd.DataFrame]]:
    return [
        (name if len(table) <= most else f"{name} (first {most} of {len(table):,})", words.written(table.head(most)))
        for name, table in report.tables.items()
    ]


def label_order(labels: Iterable[object]) -> list[int]:
    """Positions that sort labels (or tuples of them) as text, so that no dtype or level order matters."""
    keys = [tuple(map(words.label, key if isinstance(key, tuple) else (key,))) for key in labels]
    return sorted(range(len(keys)), key=keys.__getitem__)


def coefficient_claims(name: str, table: pd.DataFrame) -> dict[str, Claim]:
    """Estimates, standard errors and interval ends to within 1% of a standard error, and the tests that follow."""
    se, df, p = (table[column].to_numpy() for column in ("se", "df", "p"))
    margin = (table["upper"] - table["estimate"]).to_numpy()
    claims = {f"{name}: {column}": Claim(table[column].to_numpy(), 0.01 * se) for column in ("estimate", "se")}
    claims |= {f"{name}: {column}": Claim(table[column].to_numpy(), 0.01 * margin) for column in ("lower", "upper")}
    claims[f"{name}: df"] = Claim(np.where(np.isfinite(df), df, np.nan), 0.01 * df)
    return claims | {f"{name}: p": Claim(p, np.minimum(0.05 * p, 0.01) + 1e-6)}
