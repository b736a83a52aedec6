"""The same means with different scale slopes, and what a constant variance misses."""

import numpy as np

from psycore.models.location_scale import fit as fitting
from psycore.models.location_scale.ladder import constant_variance
from psycore.models.location_scale.simulate import simulate_location_scale, true_model
from psycore.present import theme
from psycore.seminar.lesson import Control, Lesson, Panel, Position, Scene, labelled_bars, span

SLOPES = np.linspace(0, 0.6, 7)
MATHEMATICS = r"""
$y \sim N(\beta_0 + u + \beta_1 x,\ \sigma^2)$ with $\log \sigma = \gamma_0 + v_0 + (\gamma_1 + v_1) x$. The mean is
the same at every position of the slider; only the scale slope $\gamma_1$ moves, and each unit of $x$ multiplies the SD
by $e^{\gamma_1}$. A constant-variance model finds the same mean line, so its coefficients show nothing. But its 95%
band is too wide at one end and too narrow at the other. The chart shows trials less their participant's own level.
"""


def build(seed: int, differ: str) -> Scene:
    spec, x, positions = true_model(), np.linspace(-2.5, 2.5, 30), []
    for slope in SLOPES:
        data = simulate_location_scale(
            16, 40, seed, scale=(-0.4, slope), sds=(0.5, 0.15, {"A little": 0.08, "A lot": 0.25}[differ])
        )
        full = fitting.fit(data, spec)
        plain = fitting.fit(data, constant_variance(spec))
        high = data["x"] > 1
        outside = [float((fit.residuals["standardised"][high].abs() > 1.96).mean()) for fit in (plain, full)]
        level = full.group_effects["location intercept"][data["participant"]].to_numpy()
        left = [theme.points(data["x"], data["outcome"] - level, theme.GREY, "Trials", size=4, opacity=0.6)]
        left.append(
            theme.line(x, 0.6 * x + [[-1.96], [1.96]] * np.exp(-0.4 + slope * x), theme.GREEN, "Truth", dash="dash")
        )
        for fit, colour, name in ((plain, theme.ORANGE, "One SD for all"), (full, theme.BLUE, "SD modelled")):
            typical = fit.predict(data.iloc[: len(x)].assign(x=x, participant=""))
            left.append(
                theme.line(x, typical["mean"].to_numpy() + [[-1.96], [1.96]] * typical["sd"].to_numpy(), colour, name)
            )
        right = [
            labelled_bars(outside, [theme.ORANGE, theme.BLUE], "{:.0%}"),
            theme.line([-0.6, 1.6], [0.05] * 2, theme.GREEN, dash="dash"),
        ]
        means = [fit.mean_coefficients["estimate"]["x"] for fit in (plain, full)]
        percent = full.scale_percent_change["estimate"]["x"]
        takeaway = (
            f"Both models find the mean slope ({means[0]:.2f} and {means[1]:.2f}), "
            f"but only one sees the SD change by {percent:.0f}% a unit. "
            f"Above x = 1, {outside[0]:.0%} of trials leave the constant 95% band, "
            f"and {outside[1]:.0%} the modelled one."
        )
        positions.append(
            Position(
                f"{slope:g}",
                [left, right],
                takeaway,
                {"constant": outside[0], "modelled": outside[1], "percent": percent},
            )
        )
    panels = [
        Panel("Predictor x", "Outcome, with 95% bands", span(-2.6, 2.6), span(-5, 7)),
        Panel("Model", "Outside the band, x > 1", theme.ticks(["One SD", "Modelled"]), span(0, 0.45, tickformat=".0%")),
    ]
    return Scene("True scale slope", panels, positions, 4)


LESSON = Lesson(
    "What if the effect is in the spread?",
    (Control("differ", "Participants' scale slopes differ", ("A little", "A lot")),),
    MATHEMATICS,
    build,
)
