"""What every fit is: a frozen result that carries its own doubts, can be reported, and can be certified."""

import copy
import html
import textwrap
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Self

import pandas as pd

from psycore.core.results import Claim, Fitted, Report
from psycore.present import printed
from psycore.present.labels import Labels


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Fit(Fitted, ABC):
    """Base of the models' results."""

    model: ClassVar[str]  # the name in certificates, and the address of the page
    version: ClassVar[int] = 1  # raised only when the same choices come to mean another model
    leeway: ClassVar[float] = 0.01  # how far a refit's findings may lie from a certificate's, in half-intervals

    labels: Labels = field(default_factory=Labels)  # how reports and figures name columns and levels

    def labelled(self, labels: Labels) -> Self:
        """The same fit, spoken of in other words. Nothing is computed again, so cache no text on a fit."""
        other = copy.copy(self)
        object.__setattr__(other, "labels", labels)
        return other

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

    def __repr__(self) -> str:
        report = self.report()
        sentences = [report.answer, *(f"Caution: {caution}" for caution in self.cautions)]
        tables = [f"{name}\n{table.to_string(index=False)}" for name, table in _short_tables(report, self.labels)]
        return "\n\n".join([report.title, *(textwrap.fill(sentence, 100) for sentence in sentences), *tables])

    def _repr_html_(self) -> str:
        report = self.report()
        parts = [f"<h4>{html.escape(report.title)}</h4><p>{html.escape(report.answer)}</p>"]
        parts += [f"<p><b>Caution:</b> {html.escape(caution.text)}</p>" for caution in self.cautions]
        parts += [
            f"<h5>{html.escape(name)}</h5>{table.to_html(index=False)}"
            for name, table in _short_tables(report, self.labels)
        ]
        return "".join(parts)


def _short_tables(report: Report, labels: Labels, most: int = 30) -> list[tuple[str, pd.DataFrame]]:
    return [
        (
            name if len(table) <= most else f"{name} (first {most} of {len(table):,})",
            printed.written(table.head(most), labels),
        )
        for name, table in report.tables.items()
    ]
