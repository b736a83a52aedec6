"""Charts of a location–scale model."""

import itertools

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import stdtrit

from psycore.models.location_scale import fit as fitting
from psycore.models.location_scale import observed
from psycore.models.location_scale.effects import RoundStep, step_rows
from psycore.models.location_scale.estimates import Estimates
from psycore.models.location_scale.findings import noun, step_title
from psycore.models.location_scale.ladder import constant_variance
from psycore.models.location_scale.layout import Part
from psycore.models.location_scale.recovery import Recovery
from psycore.models.location_scale.spec import columns_of
from psycore.present import charts, theme, words
from psycore.present.phrases import capital
from psycore.tables import columns

MOST_PEOPLE = 60  # that are drawn one by one in a chart of all
MOST_TRIALS = 120  # in one participant's panel
MOST_SERIES = 6
MOST_PAIRS = 6


def predictors(fit: Estimates) -> list[str]:
    """That a chart can run along: the spread's first, and among those the ones with participants' slopes."""
    sloped, scale = columns_of(fit.layout.people.slopes["scale"]), columns_of(fit.spec.scale)
    return sorted(fit.spec.predictors, key=lambda name: (name not in scale, name not in sloped, name))


def for_report(fit: Estimates) -> dict[str, go.Figure]:
    found = {}
    for name in predictors(fit)[:1]:
        found = {"Spread, observed and fitted": along(fit, "scale", name), "Each participant": panels(fit, name)}
    found["Group effects"] = caterpillar(fit)
    for step in observed.own_steps(fit)[:1]:
        found["Shrinkage of scale slopes"] = shrinkage(fit, step)
    return found


def along(fit: Estimates, part: Part, name: str) -> go.Figure:
    """The mean or the spread along a predictor, in the data and in the model, coloured by a second one."""
    layout, labels = fit.layout, fit.labels
    others = [each for each in predictors(fit) if each != name and each in columns_of(layout.equations[part].products)]
    by = next((each for each in others if 0 < len(layout.levels(each) or ()) <= MOST_SERIES), None)
    cells = observed.by_cell(fit, part, name, by)
    looks = theme.looks(labels, by, layout.levels(by) or ()) if by else [theme.UNGROUPED]
    shown, note = theme.thin(len(layout.people.labels), "participants", MOST_PEOPLE)
    gap = np.diff(np.unique(cells["place"])).min(initial=np.ptp(cells["place"]) or 1)
    behind, front = [], []
    for series, look in enumerate(looks):
        own = cells[cells["series"] == series]
        offset = 0.08 * gap * (series - (len(looks) - 1) / 2)
        people = own[own["participant"].isin(shown)].pivot(index="participant", columns="place", values="observed")
        faint = theme.faded(look.colour if by else theme.GREY, 0.3)
        each = theme.line(people.columns + offset, people, faint, None if by else "Each participant", width=1)
        names = np.repeat(np.array(layout.people.labels, object)[people.index], people.shape[1] + 1)
        behind.append(theme.with_labels(each | {"mode": "lines+markers", "marker": {"size": 4, "color": faint}}, names))

        groups = own.groupby("place")
        average = groups[["observed", "fitted"]].mean()
        margin = stdtrit(groups.size() - 1, 0.975) * groups["observed"].sem()
        prefix = f"{look.name}: " if by else ""
        x = average.index + offset
        dots = theme.points(x, average["observed"], look.colour, prefix + "Data, with 95% CI", size=10)
        front.append(theme.line(x, average["fitted"], look.colour, prefix + "Model"))
        front.append(theme.with_intervals(dots, "y", average["observed"] - margin, average["observed"] + margin))
    title = noun(fit, part)
    y = f"{capital(title)} of {labels.axis(fit.spec.outcome)}"
    from_zero = {"rangemode": "tozero"} if part == "scale" else {}
    return theme.figure([*behind, *front], labels.axis(name), y, note, xaxis=_axis(fit, name), yaxis=from_zero)


def panels(fit: Estimates, name: str, page: int = 0) -> go.Figure:
    """Each participant's trials, with the model's mean ± σ for them."""
    layout, people = fit.layout, fit.layout.people
    shown, note = theme.paged(range(len(people.labels)), page, "participants")
    rows, (bins, where) = fit.solution.fitted_rows(), observed.places(fit, name)
    is_factor = bool(layout.levels(name))
    x = where[bins] if is_factor else columns.numbers(layout.frame[name])
    legend = f"Model: {noun(fit, 'mean')} ± {noun(fit, 'scale')}"
    traces, thinned = {}, False
    for code in shown:
        own = np.flatnonzero(people.codes == code)
        drawn = own[theme.thin(len(own), most=MOST_TRIALS)[0]]
        thinned |= len(drawn) < len(own)
        model = pd.DataFrame({"x": x[own], "mean": rows.mean[own], "scale": rows.scale[own]}).groupby(bins[own]).mean()
        low, high = model["mean"] - model["scale"], model["mean"] + model["scale"]
        if is_factor:
            fitted = [theme.with_intervals(theme.points(model["x"], model["mean"], name=legend), "y", low, high)]
        else:
            fitted = [theme.band(model["x"], low, high), theme.line(model["x"], model["mean"], name=legend, width=2)]
        jitter = is_factor * np.random.default_rng(0).uniform(-0.25, 0.25, len(drawn))
        trials = theme.points(x[drawn] + jitter, layout.outcome[drawn], theme.GREY, "Trials", size=4, opacity=0.5)
        traces[people.labels[code]] = [trials, *fitted]
    if thinned:
        note += f" At most {MOST_TRIALS} trials of each are drawn."
    others = [each for each in columns_of(fit.spec.mean) if each != name and not layout.between(each)]
    if unseen := words.listing(map(fit.labels.column, [*others, *fit.spec.items])):
        note += f" The trials also differ in {unseen}, so they scatter more widely than the model's band."
    axes = fit.labels.axis(name), fit.labels.axis(fit.spec.outcome)
    return theme.panels(traces, *axes, note.strip(), xaxis=_axis(fit, name))


def shrinkage(fit: Estimates, step: RoundStep) -> go.Figure:
    """Each participant by name: their own change in spread, joined to the model's."""
    table, count = observed.own_ratios(fit, step, MOST_PEOPLE), len(fit.layout.people.labels)
    note = ""
    if len(table) < count:
        note = f"{len(table)} of {count:,} participants are drawn, from the lowest to the highest."
    place = np.arange(len(table))
    average = np.exp(step_rows(fit.layout, "scale", step)[0] @ fit.solution.coefficients["scale"])
    traces = [
        theme.line([average] * 2, [-0.6, len(table) - 0.4], theme.GREY, "Average", dash="dash", width=2),
        theme.line(table[["alone", "model"]], place[:, None], theme.faded(theme.GREY, 0.5), width=1),
        theme.with_labels(theme.points(table["alone"], place, theme.ORANGE, "Their trials alone"), table.index),
        theme.with_labels(theme.points(table["model"], place, theme.BLUE, "In the model"), table.index),
    ]
    x = f"Ratio of the {noun(fit, 'scale')}, {step_title(fit, step)}"
    axes = {"xaxis": {"type": "log"}, "yaxis": theme.ticks(table.index), "height": 160 + 17 * len(table)}
    return theme.figure(traces, x, fit.labels.column(fit.spec.group), note, **axes)


def caterpillar(fit: Estimates) -> go.Figure:
    tables, people = (fit.group_effects, fit.group_effect_errors), fit.labels.column(fit.spec.group)
    return charts.caterpillar(*(table.rename(columns=fit.labels.term).rename_axis(people) for table in tables))


def effect_pairs(fit: Estimates) -> go.Figure:
    """The groups' effects against each other, in the ellipse that holds 95% of the fitted population."""
    shown, note = theme.thin(len(fit.layout.people.labels), "participants", 500)
    effects, covariance = fit.group_effects.iloc[shown], fit.random_covariance
    angle = np.linspace(0, 2 * np.pi, 80)
    pairs = list(itertools.combinations(effects.columns, 2))
    if len(pairs) > MOST_PAIRS:
        note += f" {MOST_PAIRS} of {len(pairs)} pairs are drawn."
    traces = {}
    for a, b in pairs[:MOST_PAIRS]:
        values, axes = np.linalg.eigh(covariance.loc[[a, b], [a, b]])
        ellipse = axes * np.sqrt(-2 * np.log(0.05) * values.clip(0)) @ [np.cos(angle), np.sin(angle)]
        dots = theme.with_labels(theme.points(effects[a], effects[b], size=6), effects.index)
        traces[fit.labels.term(f"↑ {b}, → {a}")] = [theme.line(ellipse[0], ellipse[1], theme.ORANGE, width=2), dots]
    return theme.panels(traces, "", "", note.strip(), shared=False)


def residuals(fit: Estimates) -> tuple[go.Figure, go.Figure]:
    """Residuals of the ordinary mixed model and of this one: against the fitted spread, and as Q–Q plots."""
    before = fitting.fit(fit.layout.frame, constant_variance(fit.spec))
    both = {"Ordinary mixed model": observed.normal_scores(before), "This model": observed.normal_scores(fit)}
    scale = fit.solution.fitted_rows().scale
    return charts.residuals(both, scale, f"Fitted {noun(fit, 'scale')}"), charts.normal_quantiles(both)


def recovery(found: Recovery) -> go.Figure:
    """For each slope and SD, how its estimates fall about the truth."""
    traces = {}
    for name, truth in found.table["truth"].items():
        if name.startswith("cor(") or name.endswith("Intercept"):
            continue
        counts, edges = np.histogram(found.estimates[name].dropna(), bins=15)
        traces[name] = [
            theme.bars((edges[1:] + edges[:-1]) / 2, counts, theme.BLUE, "Estimates"),
            theme.line([truth] * 2, [0, 1.05 * counts.max()], theme.ORANGE, "Truth"),
        ]
    return theme.panels(traces, "Estimate", "Samples", shared=False, bargap=0.05)


def _axis(fit: Estimates, name: str) -> dict[str, object]:
    levels = fit.layout.levels(name)
    return theme.ticks(look.name for look in theme.looks(fit.labels, name, levels)) if levels else {}
