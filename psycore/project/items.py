"""The report's items as they stand now. What cannot be made anew is never shown with numbers that no longer hold."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import pandas as pd

from psycore.core.errors import InputError
from psycore.core.results import NO_ANSWER
from psycore.models.common.fit import Fit
from psycore.models.registry import MODELS
from psycore.present.labels import NO_LABELS
from psycore.project import snapshots
from psycore.project.bench import Bench
from psycore.project.value import Item

if TYPE_CHECKING:
    import plotly.graph_objects as go

Exhibit: TypeAlias = "pd.DataFrame | go.Figure"
OUT_OF_DATE = "The data or the model have changed since it was added. Show it again on its page, and update it there."


class Made(NamedTuple):
    item: Item
    caption: str
    content: "str | Exhibit | None"
    problem: str = ""  # why there is no content


def usual(fit: Fit, kind: str) -> dict[str, tuple[str, Exhibit]]:
    """The caption and content of each table or figure of a fit's own report, under a name that no label changes."""

    def of(worded: Fit) -> Mapping[str, Exhibit]:
        return worded.report().tables if kind == "table" else MODELS[fit.model].charts(worded)

    found = of(fit)
    names = found if fit.labels == NO_LABELS else of(fit.labelled(NO_LABELS))
    return dict(zip(names, found.items(), strict=False))


def make(bench: Bench, item: Item) -> Made:
    try:
        title, content = _content(bench, item)
    except InputError as error:
        return Made(item, item.caption or item.title, None, str(error))
    return Made(item, item.caption or title, content)


def _content(bench: Bench, item: Item) -> "tuple[str, str | Exhibit]":
    analysis = bench.project.analysis(item.analysis)
    if item.snapshot:
        if item.snapshot.basis != bench.basis(analysis):
            raise InputError(OUT_OF_DATE)
        thawed = snapshots.thawed_table if item.kind == "table" else snapshots.thawed_figure
        return item.title, thawed(bench.content(item.snapshot.sha256))
    if not analysis:
        raise InputError("Its analysis is no longer in the project.")
    study = bench.study(analysis)
    if not study.fit.converged:
        raise InputError(NO_ANSWER)
    if item.kind == "paragraph":
        return analysis.name, study.paragraph
    found: Mapping[str, tuple[str, str | Exhibit]] = (
        {each.about: (analysis.name, each.sentence) for each in study.fit.report().findings}
        if item.kind == "finding"
        else usual(study.fit, item.kind)
    )
    if item.source not in found:
        raise InputError(f"“{analysis.name}” has changed, and no longer gives this {item.kind}.")
    return found[item.source]
