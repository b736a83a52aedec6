"""The chart of a plan: power, or the smallest detectable effect, against the number of participants."""

import plotly.graph_objects as go

from psycore.planning.result import RANGE, TARGETS, Plan, Power, each_has
from psycore.present import theme


def plan_chart(plan: Plan) -> go.Figure:
    is_power, aim = isinstance(plan, Power), plan.basis.aim
    answer = "power" if is_power else "effect"
    table = plan.table.dropna(subset=answer)
    counts, traces = table["participants"], []
    if is_power and len(table):
        levels = [[target] * 2 for target in TARGETS]
        traces.append(theme.line([counts.min(), counts.max()], levels, theme.GREY, dash="dash", width=1.5))
    for index, (name, part) in enumerate(table.groupby([each_has(row) for _, row in table.iterrows()], sort=False)):
        x, colour = part["participants"], theme.colour(index)
        if "pessimistic" in part:
            traces.append(theme.band(x, part["pessimistic"], part["optimistic"], colour))
        dots = theme.points(x, part[answer], colour, name or None)
        dots = theme.with_intervals(dots, "y", part["lower"], part["upper"]) if is_power else dots
        traces += [theme.line(x, part[answer], colour, width=2), dots]
    notes = ["Bars: Monte Carlo error."] if is_power else []
    if "pessimistic" in table:
        notes.append(f"Bands: {RANGE:.0%} range for the pilot's uncertainty.")
    x_title, note = f"{plan.basis.dimensions.noun.capitalize()}s in all", " ".join(notes)
    if is_power:
        return theme.figure(traces, x_title, "Power", note, yaxis={"range": [0, 1.02], "tickformat": ".0%"})
    return theme.figure(traces, x_title, f"Smallest detectable effect{f' ({aim.unit})' if aim.unit else ''}", note)
