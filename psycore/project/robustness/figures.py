"""The specification curve, and the estimates without each participant."""

from collections.abc import Iterator, Sequence

import numpy as np
import plotly.graph_objects as go

from psycore.models.common.forks import Answered, Target
from psycore.present import theme, words
from psycore.present.phrases import capital
from psycore.project.robustness.verdicts import Verdict

CURVE_HEIGHT, ROW_HEIGHT = 300, 21  # px
LETTERS = 44  # of an option's name on the axis
MOST_NAMED = 40  # participants on an axis
COLOURS = {Verdict.UNCLEAR: theme.GREY, Verdict.OPPOSITE: theme.ORANGE, Verdict.FAILED: theme.AMBER}
# Shapes as well as colours, for print in grey.
SYMBOLS = {Verdict.UNCLEAR: "circle-open", Verdict.OPPOSITE: "triangle-down", Verdict.FAILED: "x"}


def specification_curve(
    target: Target,
    answers: Sequence[Answered],
    verdicts: Sequence[Verdict],
    choices: Sequence[tuple[str, str, Sequence[str]]],
    picks: Sequence[Sequence[str | None]],
) -> go.Figure:
    """Variants stand in the order of their estimates, above the options that make them. Failed ones come last."""
    x = np.argsort(np.argsort([each.estimate for each in answers], kind="stable")) + 1
    size = _dot_size(len(x))
    names = [f"Variant {place + 1}: {', '.join(filter(None, each))}" for place, each in enumerate(picks)]
    traces = [*_estimates(x, answers, verdicts, names, size), _null(target, len(x))]
    yours = theme.points(x[:1], [answers[0].estimate], theme.PINK, "your analysis", symbol="diamond-open", size=17)
    traces.append(yours | {"marker": yours["marker"] | {"line": {"width": 3}}, "hoverinfo": "skip"})

    rows: list[tuple[int, str | None]] = []  # a heading, then its options
    for place, (_, _, options) in enumerate(choices):
        rows += [(place, None), *((place, name) for name in options)]
    marks = np.array(
        [
            (v, row)
            for v, each in enumerate(picks)
            for row, (place, name) in enumerate(rows)
            if name and each[place] == name
        ]
    )
    lower = [theme.line([x[0]] * 2, [-0.5, len(rows) - 0.5], theme.faded(theme.PINK, 0.35), width=size + 5)]
    for kind in Verdict:
        own = marks[[verdicts[variant] == kind for variant in marks[:, 0]]]
        dots = theme.points(x[own[:, 0]], own[:, 1], _colour(kind), symbol=SYMBOLS.get(kind, "circle"), size=size - 1)
        named = kind == Verdict.FAILED and len(own) > 0  # they have no estimate, so only this panel shows them
        lower.append(theme.with_labels(dots, (names[v] for v in own[:, 0])) | {"name": str(kind), "showlegend": named})
    traces += [each | {"yaxis": "y2", "hoverinfo": "text"} for each in lower if len(each["x"])]

    height = CURVE_HEIGHT + ROW_HEIGHT * len(rows)
    split = ROW_HEIGHT * len(rows) / height
    text = [
        theme.literal(words.shortened(name, LETTERS)) if name else f"<b>{theme.literal(choices[place][1])}</b>"
        for place, name in rows
    ]
    ticks = {"tickmode": "array", "tickvals": list(range(len(rows))), "ticktext": text, "showgrid": False}
    return theme.figure(
        [each for each in traces if each],
        "Variants, in the order of their estimates",
        "",
        height=height + 100,
        xaxis={"anchor": "y2", "range": [0, len(x) + 1], "showticklabels": False, "showgrid": False},
        yaxis=_scale(target) | {"domain": [split + 0.02, 1]},
        yaxis2=theme.axis("") | ticks | {"domain": [0, split], "range": [len(rows) - 0.4, -0.6], "anchor": "x"},
    )


def without_each(
    target: Target,
    own: Answered,
    answers: Sequence[Answered],
    verdicts: Sequence[Verdict],
    people: Sequence[str],
    noun: str,
) -> go.Figure:
    x = np.arange(len(people))
    names = [f"Without {noun} {name}" for name in people]
    traces = [
        theme.line([-1, len(x)], [own.estimate] * 2, theme.PINK, "with everyone", width=2),
        *_estimates(x, answers, verdicts, names, _dot_size(len(x))),
        _null(target, len(x)),
    ]
    axis = theme.ticks(people) | {"showticklabels": len(x) <= MOST_NAMED, "showgrid": False}
    return theme.figure(
        [each for each in traces if each], f"The {noun} that is left out", "", xaxis=axis, yaxis=_scale(target)
    )


def _estimates(
    x: np.ndarray, answers: Sequence[Answered], verdicts: Sequence[Verdict], names: Sequence[str], size: float
) -> Iterator[theme.Trace]:
    estimate, lower, upper = np.array([each[:3] for each in answers], float).T
    for kind in Verdict:
        own = np.flatnonzero([each == kind for each in verdicts])
        if len(own) and kind != Verdict.FAILED:
            dots = theme.points(
                x[own], estimate[own], _colour(kind), str(kind), symbol=SYMBOLS.get(kind, "circle"), size=size
            )
            bars = theme.with_intervals(dots, "y", lower[own], upper[own])
            bars["error_y"] |= {"color": theme.faded(_colour(kind), 0.45)}
            yield theme.with_labels(bars, (names[place] for place in own.tolist())) | {"hoverinfo": "y+text"}


def _null(target: Target, count: int) -> theme.Trace:
    if target.null is None:
        return {}
    return theme.line([-1, count + 1], [target.null] * 2, theme.GREY, width=1, dash="dash") | {"hoverinfo": "skip"}


def _scale(target: Target) -> theme.Settings:
    title = capital(target.axis) + (f" ({target.unit})" if target.unit else "")
    return theme.axis(title, letters=34)


def _dot_size(count: int) -> float:
    """In px: side by side they fill the narrowest chart, unless they would then be specks or blots."""
    return float(np.clip(theme.NARROWEST / count, 4, 9))


def _colour(kind: Verdict) -> str:
    return COLOURS.get(kind, theme.BLUE)
