"""The chart of simulated power."""

import plotly.graph_objects as go

from psycore.models.regression.power import Power
from psycore.present import theme


def power_curves(power: Power) -> go.Figure:
    counts = power.table["participants"]
    traces = [theme.line([counts.min(), counts.max()], [[0.8] * 2, [0.9] * 2], theme.GREY, dash="dash", width=1.5)]
    for index, (trials, part) in enumerate(power.table.groupby("trials")):
        dots = theme.points(part["participants"], part["power"], theme.colour(index), f"{trials} trials each")
        traces += [
            theme.line(part["participants"], part["power"], theme.colour(index), width=2),
            theme.with_intervals(dots, "y", part["lower"], part["upper"]),
        ]
    return theme.figure(traces, "Participants", "Power", yaxis={"range": [0, 1.02], "tickformat": ".0%"})
