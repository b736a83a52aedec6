"""The content that every export shares."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import jinja2
import pandas as pd

from psycore.core.results import Report
from psycore.models.registry import MODELS
from psycore.project.analysis import Study

if TYPE_CHECKING:
    import plotly.graph_objects as go

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("psycore.export"),
    autoescape=jinja2.select_autoescape(["html.j2"], default=False),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


@dataclass(frozen=True)
class Paper:
    study: Study
    more_tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # those the user asked for, beyond the usual
    more_charts: dict[str, "go.Figure"] = field(default_factory=dict)

    @cached_property
    def report(self) -> Report:
        return self.study.fit.report()

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return self.report.tables | self.more_tables

    @property
    def usual_charts(self) -> dict[str, "go.Figure"]:
        return MODELS[self.study.fit.model].charts(self.study.fit)

    @property
    def charts(self) -> dict[str, "go.Figure"]:
        return self.usual_charts | self.more_charts

    @property
    def paragraph(self) -> str:
        return self.study.paragraph
