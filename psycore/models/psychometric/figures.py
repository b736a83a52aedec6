"""Charts of observers' own curves."""

import numpy as np
import plotly.graph_objects as go
from scipy.special import ndtri

from psycore.models.psychometric import drawing, goodness
from psycore.models.psychometric.estimates import CurveEstimates
from psycore.models.psychometric.naming import condition_of
from psycore.models.psychometric.observer import Curve
from psycore.models.psychometric.quantities import TITLES
from psycore.models.psychometric.shapes import TITLES as SHAPES
from psycore.models.psychometric.shapes import Candidates
from psycore.present import charts, theme, words

BAND_DRAWS = 600
PRIOR_DRAWS = 40_000
DRAWN_SHARES = 0.001, 0.995  # of a posterior, whose long upper tail would take up the axis


def together(fit: CurveEstimates) -> go.Figure:
    """A few curves with their data and their bands; more than there are colours get a panel each."""
    if len(fit.members) > len(theme.PALETTE):
        return observers(fit)
    tallies, looks = fit.experiment.tallies, drawing.condition_looks(fit)
    traces = drawing.standards(tallies)
    for index, curve in enumerate(fit.members):
        colour = (
            looks[condition_of(curve.counts, fit.spec)].colour if len(looks) == len(tallies) else theme.colour(index)
        )
        traces += _curve(curve, colour, fit.names.curve(curve.counts) if fit.spec.by else None, band=True)
    return theme.figure(traces, *drawing.titles(fit), drawing.binning(tallies), **drawing.axes(fit.spec))


def observers(fit: CurveEstimates, page: int = 0) -> go.Figure:
    """Small multiples: a panel for each participant, or else for each curve."""
    groups, spec, looks = panel_groups(fit), fit.spec, drawing.condition_looks(fit)
    titles, note = theme.paged(list(groups), page)
    panels = {}
    for title in titles:
        curves = [fit.members[place] for place in groups[title]]
        traces = drawing.standards([curve.counts for curve in curves])
        for curve in curves:
            look = looks[condition_of(curve.counts, spec)] if spec.participant else theme.UNGROUPED
            traces += _curve(curve, look.colour, look.name or None, band=False)
        flags = words.listing(dict.fromkeys(curve.flag for curve in curves if curve.flag))
        panels[f"{title} ⚠ {flags}" if flags else title] = traces
    note = f"{note} {drawing.binning(fit.experiment.tallies)}".strip()
    return theme.panels(panels, drawing.titles(fit)[0], "Proportion", note, **drawing.axes(fit.spec))


def panel_groups(fit: CurveEstimates) -> dict[str, list[int]]:
    """The places of each panel's curves, by its title."""
    groups: dict[str, list[int]] = {}
    column = fit.spec.participant
    for place, (who, counts) in enumerate(zip(fit.experiment.participants, fit.experiment.tallies, strict=True)):
        groups.setdefault(fit.labels.level(column, who) if column else fit.names.curve(counts), []).append(place)
    return groups


def prior_and_posterior(fit: CurveEstimates, index: int) -> go.Figure:
    curve = fit.members[index]
    shares = np.tile((np.arange(PRIOR_DRAWS) + 0.5) / PRIOR_DRAWS, (curve.prior.dimensions, 1))
    prior = curve.quantities(curve.prior.parameters(ndtri(np.random.default_rng(0).permuted(shares, axis=1))))
    draws, panels = curve.draws(), {}
    posterior = curve.quantities(draws.values)
    place, size = ("midpoint", "width") if fit.spec.form == "sigmoid" else ("centre", "window")
    for name in (place, size, *([] if curve.form.tied else ["guess"]), "lapse", "eta"):
        low, high = draws.quantiles(posterior[name], DRAWN_SHARES)
        if high > low:
            edges = np.linspace(1.5 * low - 0.5 * high if name == place else low, 1.5 * high - 0.5 * low, 41)
            x, width = (edges[1:] + edges[:-1]) / 2, edges[1] - edges[0]
            before = np.histogram(prior[name], edges)[0] / PRIOR_DRAWS / width
            after = np.histogram(posterior[name], edges, weights=draws.weights)[0] / width
            panels[TITLES[name]] = [
                theme.line(x, before, theme.GREY, "Prior", dash="dash", width=2),
                theme.line(x, after, theme.BLUE, "Posterior"),
            ]
    return theme.panels(panels, "", "Density", shared=False)


def residuals(fit: CurveEstimates, index: int) -> go.Figure:
    """One curve's deviance residuals by level, and by blocks of trials in the order of the rows."""
    curve = fit.members[index]
    k, n, fitted = goodness.in_order(fit.members, fit.experiment.trials)[index]
    counts, panels = curve.counts, {}
    sets = {
        f"By {fit.labels.axis(fit.spec.stimulus)}": (counts.x, counts.k, counts.n, curve.proportion(counts.x)),
        "By trial order": (np.arange(1.0, len(k) + 1), k, n, fitted),
    }
    for title, (x, k, n, expected) in sets.items():
        (place, share, total), (_, mean, _) = (charts.binned(x, part, n) for part in (k, n * expected))
        panels[title] = [
            theme.line(place[[0, -1]], [[-2, -2], [0, 0], [2, 2]], theme.GREY, dash="dash", width=1),
            theme.points(place, goodness.deviance_residuals(share * total, total, mean)),
        ]
    return theme.panels(panels, "", "Deviance residual", shared=False)


def shapes(fit: CurveEstimates, found: Candidates) -> go.Figure:
    """Of the first of the curves that were `found`."""
    counts, panels = found.curves[0], {}
    x = np.linspace(counts.x[0], counts.x[-1], 200)
    for place, (name, (shape, *_)) in enumerate(found.fitted.items()):
        colour, pse = theme.colour(place), shape.pse if x[0] <= shape.pse <= x[-1] else np.nan
        panels[SHAPES[name].capitalize()] = [
            theme.line(x[[0, -1]], [[0, 0], [1, 1]], theme.GREY, dash="dot", width=1),
            drawing.dots(counts, theme.GREY, None),
            theme.line(x, shape.proportion(x), colour),
            theme.points([pse], [0.5], colour, symbol="diamond", size=12),
        ]
    return theme.panels(panels, *drawing.titles(fit), yaxis={"range": [-0.25, 1.3]})


def _curve(curve: Curve, colour: str, name: str | None, band: bool) -> list[theme.Trace]:
    counts, x = curve.counts, drawing.along(curve.counts, 120 if band else 50)
    flagged = f"{name or 'Curve'} ⚠ {curve.flag}" if band and curve.flag else name
    traces = [drawing.dots(counts, colour, flagged, 14 if band else 8)]
    if not curve.estimated or curve.doubt == "not converged":
        return traces
    traces.append(theme.line(x, curve.proportion(x), colour, width=2 + band, dash="dash" if curve.flag else "solid"))
    if band:
        draws = curve.draws().resampled(BAND_DRAWS, np.random.default_rng(0))
        lower, upper = np.quantile(curve.form.chances(draws, counts.axis.t(x)[:, None])[0], [0.025, 0.975], axis=1)
        traces.insert(0, theme.band(x, lower, upper, colour))
    for ends in map(curve.interval, curve.spec.places):
        traces += drawing.marker(ends, curve.proportion(np.array(ends[:1]))[0], x, colour, 13 if band else 7)
    return traces
