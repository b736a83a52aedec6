"""Charts of participants' scores."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from psycore.models.scores import naming
from psycore.models.scores.result import ScoresFit
from psycore.models.scores.tables import cell_scores
from psycore.numerics.arrays import Array, Index
from psycore.numerics.within import mean_intervals
from psycore.present import charts, theme, words

MOST_PEOPLE = 200
MOST_CRITERIA = 30  # of an ROC
MOST_CURVES = 12
DODGE = 0.35  # the share of a step on the axis over which the colours are spread
DRAWN_FACTORS = 1e-300, 1e300  # a logarithmic axis has no place for a Bayes factor of 0 or ∞


def for_report(fit: ScoresFit) -> dict[str, go.Figure]:
    found = {"Scores": main(fit, default_axes(fit))}
    if fit.paired:
        found["Correlation"] = correlation(fit)
    if fit.layout.covariate:
        found["Covariate"] = covariate(fit)
    if fit.spec.score == "auc":
        found["ROC"] = roc(fit)
    return found


def default_axes(fit: ScoresFit) -> list[str]:
    """A within factor along the axis, so that participants can be joined; then one for colour and one for panels."""
    first = fit.layout.within[:1]
    return [*first, *(name for name in fit.spec.by if name not in first)][:3]


def main(fit: ScoresFit, factors: Sequence[str]) -> go.Figure:
    """Each participant and the means, by up to three factors: along the axis, in colours and in panels."""
    layout, labels = fit.layout, fit.labels
    scores = cell_scores(layout, factors)
    shape = [*(len(layout.levels[name]) for name in factors), 1, 1, 1][:3]
    mean, lower, upper = (part.reshape(shape) for part in mean_intervals(scores)[:3])
    shown, thinned = theme.thin(len(scores), "participants", MOST_PEOPLE)
    scores, who = scores[shown].reshape(-1, *shape), _people(fit, shown)
    along, colours, panels = (_ordered(fit, factors[role]) if role < len(factors) else {0: None} for role in range(3))
    joined, steps = bool(factors) and factors[0] in layout.within, list(along)
    jitter = np.random.default_rng(0).uniform(-1, 1, (len(scores), 1)) * (0.02 if joined else 0.05)

    traces: dict[str, list[theme.Trace]] = {}
    for panel, title in panels.items():
        drawn = traces[naming.level_name(factors[2], title.value, labels) if title else ""] = []
        for place, (series, look) in enumerate(colours.items()):
            cell, x = (steps, series, panel), np.arange(len(steps)) + DODGE * ((place + 0.5) / len(colours) - 0.5)
            own, rows = scores[:, *cell], ~np.isnan(scores[:, *cell])
            if joined:
                thread, there = look.colour if look else theme.GREY, rows.any(axis=1)
                drawn.insert(0, theme.line((x + jitter)[there], own[there], theme.faded(thread, 0.35), width=1))
                drawn.append(theme.line(x, mean[cell], thread))
            name = look.name if look else None
            for step, level in enumerate(along.values()):  # without a second factor, each level has its own colour
                colour, there = next((each.colour for each in (look, level) if each), theme.BLUE), rows[:, step]
                dots = theme.points((x + jitter)[there, step], own[there, step], theme.faded(colour, 0.5), size=5)
                drawn.append(theme.with_labels(dots, who[there]))
                centre = theme.points(x[[step]], mean[cell][[step]], colour, name, size=9)
                centre["showlegend"] = bool(name) and step == 0
                drawn.append(theme.with_intervals(centre, "y", lower[cell][[step]], upper[cell][[step]]))
        if fit.null is not None:
            drawn.append(theme.line([-0.6, len(steps) - 0.4], fit.null, theme.GREY, dash="dash", width=1.5))

    kind = "within-participant " if set(factors) & set(layout.within) else ""
    note = f"Participants, and means with 95% {kind}intervals. {thinned}".rstrip()
    titles = labels.axis(factors[0]) if factors else "", naming.score_axis(fit.spec, labels)
    ticks = theme.ticks(look.name if look else "" for look in along.values())
    if len(traces) > 1:
        figure = theme.panels(traces, *titles, note, xaxis=ticks)
    else:
        figure = theme.figure(traces[""], *titles, note, xaxis=ticks)
    return theme.with_legend_title(figure, labels.axis(factors[1])) if len(factors) > 1 else figure


def correlation(fit: ScoresFit) -> go.Figure:
    assert fit.paired and fit.other, "only a correlation has another score"
    score = fit.other.score
    title = fit.labels.axis(score.column) if fit.other.is_trait else naming.score_axis(score, fit.labels)
    return _scatter(fit, fit.paired.rows, fit.paired.other, title)


def covariate(fit: ScoresFit) -> go.Figure:
    assert fit.layout.covariate, "there is no covariate"
    name, values = fit.layout.covariate
    return _scatter(fit, np.arange(len(values)), values, fit.labels.axis(name))


def _scatter(fit: ScoresFit, rows: Index, x: Array, title: str) -> go.Figure:
    """The score, averaged over its cells, with a line for each group. The lines share a slope, as in the tests."""
    layout = fit.layout
    y, groups = layout.person_scores({})[rows], layout.group_of[rows]
    dx = x - pd.Series(x).groupby(groups).transform("mean").to_numpy()
    slope = dx @ y / (dx @ dx) if dx.any() else np.nan
    shown, note = theme.thin(len(rows), "participants")
    traces = []
    for group, (name, colour) in enumerate(_looks(fit, list(layout.between))):
        if len(mine := shown[groups[shown] == group]):
            ends, everyone = np.array([x[mine].min(), x[mine].max()]), groups == group
            traces.append(theme.line(ends, y[everyone].mean() + slope * (ends - x[everyone].mean()), colour, width=2))
            traces.append(theme.with_labels(theme.points(x[mine], y[mine], colour, name), _people(fit, rows[mine])))
    return theme.figure(traces, title, naming.score_axis(fit.spec, fit.labels), note)


def roc(fit: ScoresFit) -> go.Figure:
    """Hits against false alarms at each rating, averaged over participants, for each condition."""
    cells, (rating, signal, side, _) = fit.scored, fit.scored.trials
    criteria = np.unique(rating)[1:]
    criteria = (
        criteria[np.unique(np.linspace(0, len(criteria) - 1, MOST_CRITERIA).astype(int))] if len(criteria) else criteria
    )
    person, condition = cells.people.codes[cells.of_trial], np.zeros(len(rating), np.intp)
    for factor in cells.factors.values():
        condition = condition * len(factor.levels) + factor.codes[cells.of_trial]
    looks = _looks(fit, list(cells.factors))
    if difference := fit.spec.difference:
        ends = [naming.level_name(difference.column, end, fit.labels) for end in (difference.a, difference.b)]
        names = [", ".join(filter(None, [name, end])) for name, _ in looks for end in ends]
        condition, looks = condition * 2 + side, [(name, theme.colour(index)) for index, name in enumerate(names)]
    above = pd.DataFrame(rating[:, None] >= criteria[::-1])
    rates = above.groupby([condition, signal, person]).mean()
    rates = rates[rates.index.isin(fit.layout.people, level=2)].groupby(level=[0, 1]).mean()
    traces = [theme.line([0, 1], [0, 1], theme.GREY, dash="dash", width=1.5)]
    for index, (name, colour) in enumerate(looks[:MOST_CURVES]):
        alarms, hits = (np.array([0, *rates.loc[index, shown], 1]) for shown in (0, 1))
        traces += [theme.line(alarms, hits, colour, width=2), theme.points(alarms[1:-1], hits[1:-1], colour, name)]
    note = f"The first {MOST_CURVES} of {len(looks)} conditions are drawn." if len(looks) > MOST_CURVES else ""
    square = {"xaxis": {"range": [0, 1], "constrain": "domain"}, "yaxis": {"range": [0, 1.04], "scaleanchor": "x"}}
    return theme.figure(traces, "False-alarm rate", "Hit rate", note, height=460, **square)


def prior_sensitivity(fit: ScoresFit) -> go.Figure:
    table = fit.bayes_sensitivity().dropna().head(MOST_CURVES)
    widths = table.columns.astype(float)
    traces = [theme.line(widths[[0, -1]], [level, level], theme.GREY, dash="dot", width=1) for level in (1 / 3, 3)]
    for index, (term, row) in enumerate(table.clip(*DRAWN_FACTORS).iterrows()):
        colour = theme.colour(index)
        traces += [theme.line(widths, row, colour, width=2), theme.points(widths, row, colour, fit.labels.term(term))]
    note = "Between the dotted lines, at ⅓ and 3, the evidence is weak."
    return theme.figure(traces, "Width of the prior (1 is the default)", "BF₁₀", note, yaxis={"type": "log"})


def residuals(fit: ScoresFit) -> go.Figure:
    """Of participants' means, and of their differences between conditions."""
    anova, found = fit.layout.anova, {}
    for stratum in anova.strata:
        name = naming.term_name([fit.layout.within[axis] for axis in stratum.within], fit.labels)
        if stratum.error:
            left = stratum.scores - anova.design @ stratum.coefficients
            found[name or "Participants' means"] = (left / np.sqrt(stratum.error / (left.shape[1] * anova.df))).ravel()
    return charts.normal_quantiles(dict(itertools.islice(found.items(), MOST_CURVES)))


def _ordered(fit: ScoresFit, factor: str) -> dict[int, theme.Look | None]:
    """The levels in the order in which they are shown, each by its place in the layout."""
    levels = fit.layout.levels[factor]
    return {levels.index(look.value): look for look in theme.looks(fit.labels, factor, levels)}


def _looks(fit: ScoresFit, factors: list[str]) -> list[tuple[str | None, str]]:
    """The name and colour of each combination of levels, in the layout's order."""
    found = []
    for index, levels in enumerate(itertools.product(*(fit.layout.levels[name] for name in factors))):
        name = ", ".join(naming.level_name(*pair, fit.labels) for pair in zip(factors, levels, strict=True))
        own = _ordered(fit, factors[0])[index] if len(factors) == 1 else None
        found.append((name or None, own.colour if own else theme.colour(index)))
    return found


def _people(fit: ScoresFit, rows: Index) -> Array:
    return np.array([words.label(fit.scored.people.levels[place]) for place in fit.layout.people[rows]])
