"""The report's items as they stand now. A snapshot is never shown with numbers that no longer hold."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import pandas as pd

from psycore.core.errors import InputError
from psycore.core.results import NO_ANSWER
from psycore.models.common.fit import Fit
from psycore.models.registry import MODELS
from psycore.present.labels import NO_LABELS, Labels
from psycore.project import snapshots
from psycore.project.bench import Bench
from psycore.project.value import Item

if TYPE_CHECKING:
    import plotly.graph_objects as go

Exhibit: TypeAlias = "pd.DataFrame | go.Figure"
OUT_OF_DATE = "The data or the model have changed since it was added. The app's Report page updates it."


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


def unlabelled(title: str, labels: Labels) -> str:
    """A title with the table's own names in place of their labels, by which it is known again under other labels."""
    own = {level.name: level.value for label in labels.columns.values() for level in label.levels if level.name}
    own |= {written(column): column for column in labels.columns for written in (labels.column, labels.axis)}
    own = {label.lower(): name for label, name in own.items()}
    either = "|".join(map(re.escape, sorted(own, key=len, reverse=True)))
    return re.sub(rf"(?i)(?<!\w)({either})(?!\w)", lambda found: own.get(found[0].lower(), found[0]), title)


def make(bench: Bench, item: Item) -> Made:
    try:
        title, content = _content(bench, item)
    except InputError as error:
        return Made(item, item.name, None, str(error))
    return Made(item, item.caption or title, content)


def _content(bench: Bench, item: Item) -> "tuple[str, str | Exhibit]":
    analysis = bench.project.analysis(item.analysis)
    if item.snapshot:
        if item.snapshot.basis and item.snapshot.basis != bench.basis(analysis):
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
    # A table's title may end in a remark that changes with the choices, such as its reference levels.
    akin = [name for name in found if item.kind != "finding" and name.split(" (")[0] == item.source.split(" (")[0]]
    if item.source not in found and len(akin) != 1:
        raise InputError(f"“{analysis.name}” has changed, and no longer gives this {item.kind}.")
    return found[item.source if item.source in found else akin[0]]
