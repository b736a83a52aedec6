"""The choices of a location–scale model."""

import streamlit as st

from pages.widgets.model import Page, offered
from psycore.models.location_scale.spec import LocationScaleSpec
from psycore.tables import columns


def choose(page: Page) -> tuple[LocationScaleSpec, bool]:
    """The choices, and whether the page is to decide on a location slope."""
    form, roles = page.form, page.roles
    start: LocationScaleSpec = page.start or _guess(page)
    outcome = form.one(
        "Outcome",
        offered(roles.numbers("outcome"), start.outcome or None),
        start.outcome,
        "What was measured on each trial.",
    )
    group = form.one(
        "Participant",
        offered(roles.groups("participant", [outcome]), start.group or None),
        start.group,
        "Who gave each trial: at least six of them.",
    )
    options = [name for name in offered(roles.predictors(), *start.mean, *start.scale) if name not in (outcome, group)]
    mean = form.several("Predictors of the mean", options, start.mean, "What the outcome's level may depend on.")
    scale = form.several("Predictors of the spread", options, start.scale, "What its SD may depend on.")
    columns.select(roles.data, [*mean, *scale])
    numeric = [name for name in dict.fromkeys([*mean, *scale]) if roles.columns[name].numeric]
    expert = st.container()
    with st.expander("Expert choices"):
        factors = form.several(
            "Treat as factors",
            [name for name in numeric if roles.columns[name].distinct <= 60],
            start.levels,
            "Give each value its own effect, not one slope.",
        )
        differ = form.switch(
            "Participants differ in their spread", start.scale_intercept, "The random scale intercept."
        )
        points = form.number(
            "Quadrature points",
            start.quadrature_points,
            "Leave empty for as many as accuracy needs.",
            min_value=3,
            max_value=61,
        )
    with expert:
        slopes = [name for name in scale if name in numeric and name not in factors and differ]
        default = start.scale_slope if scale == start.scale else next(iter(slopes), None)
        scale_slope = form.given(slopes).one(
            "Random scale slope",
            slopes,
            default,
            "The predictor whose effect on the spread differs between participants.",
            none="None",
        )
        options = [name for name in mean if name in numeric and name not in factors]
        default_slope = start.location_slope if page.start and mean == start.mean and not page.showing_example else True
        location = form.given(options).one(
            "Random location slope",
            {True: "If the data call for one"} | {name: name for name in options},
            default_slope,
            "The predictor whose effect on the mean differs between participants.",
            none="None",
        )
    levels = {name: order for name, order in start.levels.items() if name not in numeric} | {
        name: start.levels.get(name, ()) for name in factors
    }
    spec = LocationScaleSpec(
        outcome=outcome,
        group=group,
        mean=mean,
        scale=scale,
        scale_slope=scale_slope,
        location_slope=None if location is True else location,
        scale_intercept=differ,
        quadrature_points=points,
        levels=levels,
    )
    return spec, location is True


def _guess(page: Page) -> LocationScaleSpec:
    roles = page.roles
    group = roles.participant or next(iter(roles.groups("participant")), "")
    outcome = next(iter(roles.numbers("outcome", [group])), "")
    predictors = tuple(roles.numbers("stimulus", [outcome, group])[:1])
    return LocationScaleSpec(
        outcome=outcome, group=group, mean=predictors, scale=predictors, scale_slope=next(iter(predictors), None)
    )
