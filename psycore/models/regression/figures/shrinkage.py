"""Each participant or item by itself, beside what the model makes of it."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from psycore.formula.grid import Grid
from psycore.formula.parser import columns_in
from psycore.mixed.grouping import Grouping
from psycore.mixed.shrinkage import Shrinkage
from psycore.models.regression import pooling
from psycore.models.regression.figures import observed
from psycore.models.regression.figures.layout import (
    MOST_LINES,
    ChartLayout,
    ShownValues,
    is_factor,
    legend_entry,
    legend_name,
    settings,
    usual_layout,
    with_few_settings,
    x_axis,
)
from psycore.models.regression.group_lines import group_lines, group_names, is_between
from psycore.models.regression.measures import OUTCOME, effect_axis, effect_name
from psycore.models.regression.result import RegressionFit
from psycore.numerics.arrays import Array, Index
from psycore.present import charts, theme, words

MOST_GROUPS = 300
NAMED = 5  # of the groups that move most, where there is no room for every name
UNEVEN = 1.25  # the most trials over the fewest, from which it shows in how far groups are drawn
MOST_LEVELS = 30  # of a factor along a small panel


def of_term(fit: RegressionFit, found: Shrinkage, term: str) -> go.Figure:
    """Each group's own estimate, the model's, and the average that it is drawn to. The fewest trials come first."""
    grouping = fit.grouping(found.model.index.name)
    kinds, trials = _kinds(fit, grouping), found.trials.to_numpy()
    separate, model, expected = (table[term].to_numpy() for table in found[:3])
    uneven = trials.max() > UNEVEN * trials.min()
    order = np.lexsort([model, kinds.codes, trials * uneven])
    order = order[np.isfinite(model[order])]  # patients have no intercept of the controls
    total = len(order)
    order = order[np.unique(np.linspace(0, total - 1, MOST_GROUPS).round().astype(int))]
    names = _with_trials(fit, grouping, trials)[order]
    traces = _key(fit, kinds, symbol="line-ew-open")
    for kind, look in enumerate(kinds.looks):
        place = np.flatnonzero(kinds.codes[order] == kind)
        own, size = order[place], _sizes(trials, len(order))[order[place]]
        level = np.column_stack([expected[own]] * 2)
        traces += [
            theme.line(place[:, None] + [-0.5, 0.5], level, theme.faded(look.colour, 0.6), width=1.5),
            theme.line(place[:, None], np.column_stack([separate[own], model[own]]), theme.GREY, width=1),
            theme.with_labels(
                theme.points(place, separate[own], look.colour, symbol="circle-open", size=size), names[place]
            ),
            theme.with_labels(theme.points(place, model[own], look.colour, size=size), names[place]),
        ]
    notes = [f"{len(order):,} of {total:,} are drawn."] * (len(order) < total) + _lacking(
        names[np.isnan(separate[order])]
    )
    if len(order) <= charts.MOST_LABELS:
        axis = theme.ticks(names)
    else:
        axis = {"showticklabels": False}
        traces.append(_named(np.arange(len(order)), separate[order], np.abs(separate - model)[order], names))
    x = f"{fit.labels.term(grouping.name)} (trials){', from the fewest trials to the most' if uneven else ''}"
    return theme.figure(traces, x, effect_axis(fit, term), " ".join(notes), xaxis=axis, height=460)


def in_plane(fit: RegressionFit, found: Shrinkage, x: str, y: str) -> go.Figure:
    """An arrow from each group's separate fit to the model's estimate for it."""
    grouping = fit.grouping(found.model.index.name)
    kinds, trials = _kinds(fit, grouping), found.trials.to_numpy()
    shown, note = theme.thin(len(trials), f"levels of {fit.labels.term(grouping.name)}", MOST_GROUPS)
    separate, model, expected = (table[[x, y]].to_numpy() for table in found[:3])
    names, sizes = _with_trials(fit, grouping, trials), _sizes(trials, len(shown))
    across, up = np.stack([separate[shown], model[shown]]).T
    heads = {"symbol": "arrow", "angleref": "previous", "size": [0, 10, 0] * len(shown), "standoff": 4}
    arrows = {"mode": "lines+markers", "marker": heads | {"color": theme.GREY}, "hoverinfo": "skip"}
    traces = [*_key(fit, kinds, symbol="cross"), theme.line(across, up, theme.GREY, width=1.2) | arrows]
    for kind, look in enumerate(kinds.looks):
        own = shown[kinds.codes[shown] == kind]
        for values, symbol in ((separate, "circle-open"), (model, "circle")):
            dots = theme.points(values[own, 0], values[own, 1], look.colour, symbol=symbol, size=sizes[own])
            traces.append(theme.with_labels(dots, names[own]))
        average, outline = pd.DataFrame(expected[kinds.codes == kind]).mean(), {"width": 1, "color": theme.GREY}
        traces.append(theme.points([average[0]], [average[1]], look.colour, symbol="cross", size=18, line=outline))
    sds = pd.DataFrame(separate).std().to_numpy()
    moved = (separate - model) / np.where(sds > 0, sds, np.inf)  # at a ceiling, everyone has the same estimate
    traces.append(_named(across[:, 0], up[:, 0], np.linalg.norm(moved, axis=1)[shown], names[shown]))
    return theme.figure(traces, effect_axis(fit, x), effect_axis(fit, y), note, height=460)


def usual_term(fit: RegressionFit, group: str) -> str:
    """The slope along the main chart's axis, or else the first slope."""
    grouping, layout = fit.grouping(group), usual_layout(fit)
    along_axis = [
        name
        for design in grouping.designs
        for term, span in zip(design.terms, design.spans, strict=True)
        if layout and [columns_in(part.variable.node)[0] for part in term] == [layout.x]
        for name in design.names[span]
    ]
    return next((name for name in along_axis if name in grouping.terms), grouping.terms[:2][-1])


def partner(found: Shrinkage, term: str) -> str | None:
    """The first other effect that some groups have as well."""
    has = found.model.notna()
    return next((other for other in has.columns.drop(term) if (has[other] & has[term]).any()), None)


def along(fit: RegressionFit, group: str) -> list[str]:
    """The predictors that vary within the groups, first those with a random slope."""
    grouping = fit.grouping(group)
    sloped = Grid(*grouping.designs).names
    names = [name for name in with_few_settings(fit, MOST_LEVELS) if not is_between(fit, grouping, name)]
    return sorted(names, key=lambda name: (name not in sloped, is_factor(fit, name)))


def pooling_panels(fit: RegressionFit, found: Shrinkage, x: str, page: int = 0) -> go.Figure:
    """For each group, from the fewest trials on: its data, and the lines of no, complete and partial pooling."""
    grouping = fit.grouping(found.model.index.name)
    keys, note = theme.paged(np.argsort(found.trials.to_numpy(), kind="stable").tolist(), page)
    lines = group_lines(fit, grouping, x, np.array(keys), whole=True)
    own_effects = (found.separate - found.expected).mask(found.expected.isna(), 0)
    kinds = [
        ("No pooling", theme.ORANGE, "dot", lines.of(fit, own_effects)),
        ("Complete pooling", theme.GREEN, "dash", lines.of(pooling.pooled(fit))),
        ("Partial pooling", theme.BLUE, "solid", lines.of(fit)),
    ]
    # A factor's levels stand in the order of the user's labels.
    levels = fit.effects.grid.settings(x)
    order = [levels.index(look.value) for look in settings(fit, x).looks] if is_factor(fit, x) else slice(None)
    rows = observed.rows(fit, ChartLayout(x), grouping)
    means = observed.means(rows[rows["group"].isin(keys)], ["group", "place"]).reset_index()
    names, panels = _with_trials(fit, grouping, found.trials.to_numpy()), {}
    for line, code in enumerate(keys):
        own = means[means["group"] == code]
        panels[names[code]] = [
            theme.points(own["x"], observed.heights(fit, own["y"]), theme.GREY, "Observed mean", size=6),
            *(
                theme.line(lines.places[line], y[line, order], colour, name, width=2, dash=dash)
                for name, colour, dash, y in kinds
            ),
        ]
    note = " ".join([note, "Trials are in brackets.", *observed.notes(fit)]).strip()
    reach = {"range": _range(observed.heights(fit, means["y"]), *(y for *_, y in kinds[1:]))}
    return theme.panels(panels, fit.labels.axis(x), OUTCOME.axis(fit), note, xaxis=x_axis(fit, x), yaxis=reach)


def caterpillar(fit: RegressionFit, group: str) -> go.Figure:
    names = pd.Index(group_names(fit, fit.grouping(group)), name=fit.labels.term(group))
    tables = fit.group_effects[group], fit.group_effect_errors[group]
    return charts.caterpillar(
        *(each.set_axis(names).rename(columns=lambda term: effect_name(fit, term)) for each in tables)
    )


def _kinds(fit: RegressionFit, grouping: Grouping) -> ShownValues:
    """The first factor of which each group has one level, such as patient or control, with a code for each group."""
    factors = (name for name in with_few_settings(fit, MOST_LINES) if is_factor(fit, name))
    found = settings(fit, next((name for name in factors if is_between(fit, grouping, name)), None))
    codes = np.empty(len(grouping.levels), np.intp)
    codes[grouping.block.codes] = found.codes
    return found._replace(codes=codes)


def _key(fit: RegressionFit, kinds: ShownValues, symbol: str) -> list[theme.Trace]:
    """The legend. `symbol` is that of the average."""
    colour = theme.GREY if kinds.name else kinds.looks[0].colour
    traces = [
        legend_entry("Fitted separately", colour, symbol="circle-open"),
        legend_entry("In the model", colour),
        legend_entry("Average", colour, symbol=symbol, size=13),
    ]
    for place, look in enumerate(kinds.looks if kinds.name else ()):
        traces.append(legend_entry(legend_name(fit, kinds, place), look.colour, symbol="square"))
    return traces


def _with_trials(fit: RegressionFit, grouping: Grouping, trials: Array) -> np.ndarray:
    return np.array([f"{name} ({n:,.0f})" for name, n in zip(group_names(fit, grouping), trials, strict=True)], object)


def _sizes(trials: Array, drawn: int) -> Array:
    """A dot's area grows with its trials."""
    return np.round(4 + (8 if drawn <= charts.MOST_LABELS else 4) * np.sqrt(trials / trials.max()), 1)


def _named(x: Array | Index, y: Array, moved: Array, names: np.ndarray) -> theme.Trace:
    most = pd.Series(moved).dropna().nlargest(NAMED).index
    text = {"mode": "markers+text", "text": [theme.literal(name) for name in names[most]], "textposition": "top center"}
    return (
        theme.points(x[most], y[most], size=16, opacity=0)
        | text
        | {"textfont": {"size": 12}, "hoverinfo": "skip", "cliponaxis": False}
    )


def _lacking(names: np.ndarray) -> list[str]:
    return [f"Too few trials, or all alike, to be fitted separately: {words.listing(names, 4)}."] if len(names) else []


def _range(*values: Array) -> list[float]:
    """With a margin. A line from two or three trials may leave it."""
    every = pd.Series(np.concatenate([np.ravel(each) for each in values]))
    low, high = every[np.isfinite(every)].agg(["min", "max"])
    return [low - (high - low) / 10, high + (high - low) / 10]
