"""The frame of a model's page. It asks `suggest`, fits, and shows; a `Panel` fills in what is the model's own."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import pandas as pd
import streamlit as st

from pages.session.answers import ANSWER, answered_in
from pages.session.workspace import Workspace
from pages.widgets import bar, display
from pages.widgets.analyses import pick_analysis
from pages.widgets.export import downloads, export_tab
from pages.widgets.page import F, Page, Panel, Result, Tab
from pages.widgets.robustness import robustness_tab
from pages.widgets.step_list import StepList, match_columns, show_failure
from psycore.core.advice import Advice, Answer, Given, Question
from psycore.core.choices import validated
from psycore.core.errors import InputError
from psycore.core.results import Headline
from psycore.models.registry import MODELS
from psycore.present import printed, words
from psycore.project import edits
from psycore.project.value import NamedAnalysis, Slot
from psycore.tables.prepare import read_steps

Draw = Callable[[], None]


def show(panel: Panel[F]) -> None:
    space = bar.show(MODELS[panel.model].title, panel.example, panel.model)
    analysis = space.current(panel.model)
    with st.sidebar:
        pick_analysis(space, analysis)
    # Each part has a container of its own, so that a line more or less above the chart does not draw it anew.
    with st.container():
        _own_steps(space, analysis)
        if show_failure(space, analysis):
            _kept_choices(analysis.given)
            return
    page = Page(space, analysis, _nearest_advice(space, analysis))
    with st.sidebar, display.explained():
        panel.pickers(page)
    with st.container():
        result = _result(panel, page)
    if not result:
        return
    chart, tabs = parts(panel, page, result)
    with st.container(), display.explained():
        chart()
    under_chart = st.container()
    display.tabs(page.view.scope, tabs)
    if panel.below:
        with under_chart, display.explained():
            panel.below(page, result)


def parts(panel: Panel[F], page: Page, result: Result[F]) -> tuple[Draw, dict[str, Draw]]:
    """What draws the main chart, and each tab. None of them rests on the view choices of another."""

    def draw(fill: Tab[F]) -> None:
        page.space.drawn.choices.clear()
        fill(page, result)

    tabs = {**panel.tabs(result.fit), "Robustness": robustness_tab, "Export": export_tab}
    return partial(draw, panel.chart), {name: partial(draw, fill) for name, fill in tabs.items()}


def _nearest_advice(space: Workspace, analysis: NamedAnalysis) -> Advice:
    """The pickers need advice even while a choice cannot apply, so that the user can change that choice."""
    for given in _ever_fewer(analysis.given):
        with suppress(InputError):
            return space.advice(analysis, given)
    return Advice(choices={}, roles={})


def _ever_fewer(given: Given) -> Iterator[Given]:
    yield given
    for left_out in reversed(list(given)):
        yield {key: value for key, value in given.items() if key != left_out}
    yield {}


def _result(panel: Panel[F], page: Page) -> Result[F] | None:
    """Everything down to the cautions. There is no result while a question is open, or a choice cannot apply."""
    if page.analysis.origin:
        _origin(page)
    try:
        if questions := page.space.advice(page.analysis).questions:
            _ask(page, questions[0])
            return None
        spec = page.space.spec(page.analysis)
        if panel.summary:
            st.code(panel.summary(spec), language=None, wrap_lines=True)
        result = page.fit(spec)
        report = result.report
    except InputError as error:
        _cannot_apply(page, error)
        return None
    if panel.above:
        with display.explained():
            panel.above(page, result)
    with st.container(horizontal=True, vertical_alignment="top", wrap=False):
        display.answer(report.answer)
        if result.fit.converged and report.findings:
            result.text_button("finding", report.findings[0].about, key="answer")
    _cards(report.headlines if result.fit.converged else ())
    notices = [notice.text for entry in page.space.prepared(page.analysis).entries for notice in entry.notices]
    cautions = [
        each.text for each in (*result.fit.cautions, *page.advice.cautions) if each.code not in panel.shown_above
    ]
    display.cautions(dict.fromkeys(map(page.labels.quoted, [*cautions, *notices])))
    if reasons := [*_shared_answer(page), *page.advice.reasons]:
        display.note(page.labels.quoted(" ".join(reasons)))
    return result


def _shared_answer(page: Page) -> Iterator[str]:
    """An answer that was given elsewhere must not shape a result unseen."""
    source = answered_in(page.space, page.analysis) if ANSWER in page.given else None
    if source and source.given[ANSWER] == page.given[ANSWER]:
        within = words.listing(map(page.labels.column, page.given[ANSWER]))
        meaning = f"each {within} has its own people" if within else "one participant label is one person throughout"
        yield f"As in “{source.name}”, {meaning}. You can change that under “Numbered afresh in each”."


def _origin(page: Page) -> None:
    def renew(now: NamedAnalysis) -> NamedAnalysis:
        return edits.choose(now, {}, now.inherited).but(origin="", inherited=())

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.info(display.literal(page.analysis.origin), icon=":material/history:")
        label = "Use today's method" if page.analysis.inherited else "Hide this note"
        st.button(label, on_click=page.change, args=(label, renew))


def _ask(page: Page, question: Question) -> None:
    def settle(answer: Answer) -> None:
        slots = [Slot(step=step) for step in read_steps(answer.steps)]
        page.change(
            f"Answer “{answer.text}”", lambda now: edits.choose(now, answer.given).but(steps=(*now.steps, *slots))
        )

    with st.container(border=True):
        display.answer(page.labels.quoted(question.text))
        with st.container(horizontal=True):
            for index, answer in enumerate(question.answers):
                key = "once." + page.key(f"{question.code}.{index}")
                st.button(display.literal(answer.text), key, on_click=settle, args=(answer,))
        display.note("The result depends on your answer, so none is shown yet. Undo takes an answer back.")


def _cannot_apply(page: Page, error: InputError) -> None:
    st.error(display.literal(error), icon=":material/error:")
    if not page.given:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with suppress(InputError):  # only saved choices name all their columns
            wanted = validated(page.given, MODELS[page.analysis.model].spec, "these choices").columns
            match_columns(page.space, wanted, list(page.data.columns), page.analysis, None)
        st.button("Let psycore choose afresh", on_click=page.choose, args=(list(page.given),))
    _kept_choices(page.given)


def _kept_choices(given: Given) -> None:
    display.note(f"Your choices are kept. {display.choices(given)}." if given else "")


def _cards(headlines: tuple[Headline, ...]) -> None:
    columns = st.columns(max(len(headlines), 3)) if headlines else []
    for column, card in zip(columns, headlines, strict=False):
        write = printed.WRITERS.get(card.style, words.number)
        interval = f"95% CI {words.interval(card.lower, card.upper, write)}" if pd.notna(card.lower) else None
        column.metric(
            display.literal(card.name),
            write(float(card.value), (card.upper - card.lower) / 4),
            help=display.literal(card.help) or None,
            delta_description=interval and display.literal(interval),
            border=True,
            height="stretch",
        )


def _own_steps(space: Workspace, analysis: NamedAnalysis) -> None:
    """They are named on the page, since a result must never rest on rows that were left out unseen."""
    key = f"{space.journal.id}.{analysis.id}.own steps"
    label = f"Steps of this analysis alone ({len(analysis.steps)})"
    if st.sidebar.toggle(label, key=key, help="Such as keeping one experiment. They follow the shared steps."):
        from psycore.export.bundle import cleaned_table

        StepList(space, analysis).show()
        if not space.prepared(analysis).failure:
            downloads({"cleaned-table-of-analysis.csv": cleaned_table(space, analysis)})
    elif own := [slot.step.title for slot in analysis.steps if slot.on]:
        display.note(f"This analysis alone: {'; '.join(own)}.")
