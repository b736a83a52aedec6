"""The content that every export shares."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import jinja2
import pandas as pd

from psycore.core.results import Report
from psycore.models.registry import MODELS
from psycore.project.analysis import Study
from psycore.tables.prepare import replay, sentence, trace
from psycore.tables.roles import Roles
from psycore.tables.steps.rows import RowStep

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

    @cached_property
    def paragraph(self) -> str:
        """APA style: the preparation and exclusions, the model, its estimates, and the cautions."""
        analysis, inputs = self.study.analysis, self.study.inputs
        steps, _ = trace(analysis.steps, analysis.spec.columns)
        participant = Roles(inputs.table.data).participant if steps else None
        entries = [entry for _, entry in replay(inputs.table.data, steps, inputs.tables, participant)]
        others = [entry.step.title for entry in entries if not isinstance(entry.step, RowStep)]
        preparation = [f"The data were prepared by these steps: {'; '.join(others)}."] if others else []
        exclusions = [sentence(entries)] if len(others) < len(entries) else []
        return " ".join([*exclusions, *preparation, self.report.paragraph, *map(str, self.study.fit.cautions)])
