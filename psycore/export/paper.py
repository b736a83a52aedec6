"""The content that every export shares: that of one study, or the report that the user put together."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import jinja2
import pandas as pd

from psycore.core.errors import InputError
from psycore.models.registry import MODELS
from psycore.present import italics, press, words
from psycore.present.labels import Labels
from psycore.project.analysis import Study
from psycore.project.bench import Bench
from psycore.project.items import make
from psycore.project.value import Item

if TYPE_CHECKING:
    import plotly.graph_objects as go

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("psycore.export"),
    autoescape=jinja2.select_autoescape(["html.j2"], default=False),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


class Passage(NamedTuple):
    kind: Literal["answer", "text", "caution", "note", "table", "figure"]
    content: Any  # text, a table or a figure
    caption: str = ""  # of a table or a figure; for text, a heading


class Manuscript(NamedTuple):
    """What a writer of HTML, Word, LaTeX or Excel is given."""

    title: str
    blocks: list[Passage]
    labels: Labels
    footer: str = ""
    names: frozenset[str] = frozenset()  # the user's, where they look like symbols

    @property
    def tables(self) -> list[tuple[str, pd.DataFrame]]:
        return [(block.caption, block.content) for block in self.blocks if block.kind == "table"]

    @property
    def figures(self) -> list["go.Figure"]:
        return [block.content for block in self.blocks if block.kind == "figure"]


def study_manuscript(study: Study, figures: bool = False) -> Manuscript:
    """A study's usual tables. With `figures`, it is for reading on screen, and starts with the answer."""
    report = study.fit.report()
    blocks = [Passage("answer", report.answer)] if figures else []
    blocks += [Passage("text", study.paragraph), *(Passage("caution", text) for text in study.cautions)]
    blocks += [Passage("table", table, caption) for caption, table in report.tables.items()]
    for caption, chart in MODELS[study.fit.model].charts(study.fit).items() if figures else ():
        blocks += _figure(chart, caption)
    source = f"from {words.count(study.data.rows, 'row')} with the fingerprint {study.data.sha256[:16]}"
    names = italics.own_names(study.fit.source, study.fit.labels)
    return Manuscript(report.title, blocks, study.fit.labels, source, names)


def project_manuscript(bench: Bench) -> Manuscript:
    """The report's items in the user's order. An analysis's cautions follow its first item, asked for or not."""
    project, cautioned = bench.project, set[str | None]([None])
    blocks = []
    for item in project.items or tuple(_whole_analyses(bench)):
        made = make(bench, item)
        if made.problem:
            blocks.append(Passage("caution", f"Left out: the {item.kind} “{made.caption}”. {made.problem}"))
            continue
        if item.kind == "figure":
            blocks += _figure(made.content, made.caption)
        elif item.kind == "table":
            blocks.append(Passage("table", made.content, made.caption))
        else:
            blocks.append(Passage("text", made.content, item.caption))
        if item.analysis not in cautioned and (analysis := project.analysis(item.analysis)):
            cautioned.add(item.analysis)
            blocks += [Passage("caution", f"{analysis.name}: {text}") for text in bench.cautions(analysis)]
    source = f"from {words.listing((file.name for file in project.files), 3)}"
    fits = [study.fit for study in bench.studies().values() if isinstance(study, Study)]
    names = frozenset(name for fit in fits for name in italics.own_names(fit.source, fit.labels))
    return Manuscript(project.name, blocks, bench.labels, source, names)


def _figure(chart: "go.Figure", caption: str) -> Iterator[Passage]:
    yield Passage("figure", chart, caption)
    if note := press.caption(chart):
        yield Passage("note", note)


def _whole_analyses(bench: Bench) -> Iterator[Item]:
    """What stands in for a report that has no items yet: each analysis's paragraph."""
    if not bench.project.analyses:
        raise InputError("This project has no analysis and no report yet. Open it in the app, and add one.")
    for each in bench.project.analyses:
        yield Item(kind="paragraph", analysis=each.id, caption=each.name)
