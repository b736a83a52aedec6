"""Move a line, and watch the squared errors."""

import numpy as np
import pandas as pd

from psycore.models.regression.fit import fit_regression
from psycore.models.regression.simulate import DURATIONS, simulate_durations
from psycore.numerics.arrays import Array
from psycore.present import theme
from psycore.seminar.lesson import Control, Lesson, Panel, Position, Scene, span

ASPECT = 0.36  # of the two axes' units on the screen, so that a squared error looks square
MATHEMATICS = r"""
Least squares picks the $\beta$ with the smallest $\sum_i (y_i - x_i^\top \beta)^2$. Its derivative is zero where
$X^\top X \beta = X^\top y$. The standard errors are the square roots of the diagonal of $s^2 (X^\top X)^{-1}$, with
$s^2$ the least sum divided by $n - 2$. A slope below 1 is **central tendency**: short durations are reproduced too
long, and long ones too short. Centring leaves the slope alone. It moves the intercept from a duration of zero, which
nobody was shown, to the mean duration, where it is known best.
"""


def build(seed: int, centred: str, noise: str) -> Scene:
    data = simulate_durations(1, 15, seed, noise={"Low": 0.1, "High": 0.2}[noise], load_effect=0)
    origin = DURATIONS.mean() * (centred == "Centred")
    x = data["duration"].to_numpy() - origin
    y = data["reproduced"].to_numpy()
    truth = data.attrs["known_truth"]
    best = fit_regression(pd.DataFrame({"x": x, "y": y}), "y ~ x").coefficients["estimate"]["x"]
    slopes = np.unique(np.append(np.linspace(0, 1.3, 27).round(2), best.round(3)))
    intercepts = y.mean() - slopes * x.mean()
    errors = y - intercepts[:, None] - slopes[:, None] * x
    sums = (errors**2).sum(axis=1)
    ends = np.array([-0.05, 2.2]) - origin
    positions = []
    for slope, intercept, error, total in zip(slopes, intercepts, errors, sums, strict=True):
        left = [
            theme.line(
                x[:, None] + ASPECT * np.abs(error[:, None]) * [0, 0, 1, 1, 0],
                y[:, None] - error[:, None] * [0, 1, 1, 0, 0],
                theme.ORANGE,
                width=1,
            )
            | {"fill": "toself", "fillcolor": theme.faded(theme.ORANGE, 0.15)},
            theme.line(
                ends, truth["intercepts"][0] + truth["slopes"][0] * (ends + origin), theme.GREEN, "Truth", dash="dash"
            ),
            theme.line(ends, intercept + slope * ends, theme.BLUE, "Your line"),
            theme.points(x, y, theme.GREY, "Trials", size=9),
            theme.points([0], [intercept], theme.PINK, "Intercept", symbol="diamond", size=14),
        ]
        right = [theme.line(slopes, sums, theme.GREY, width=2), theme.points([slope], [total], theme.ORANGE, size=16)]
        verdict = (
            "No line does better" if total == sums.min() else f"The best slope, {best:.2f}, gives {sums.min():.2f}"
        )
        where = "the mean duration" if origin else "a duration of zero"
        takeaway = (
            f"With slope {slope:.2f} the squared errors add up to {total:.2f}. {verdict}. The intercept, "
            f"{intercept:.2f} s, is the reproduction at {where}."
        )
        positions.append(
            Position(f"{slope:g}", [left, right], takeaway, {"slope": slope, "intercept": intercept, "sum": total})
        )
    panels = [
        Panel(f"Duration{', centred' if origin else ''} (s)", "Reproduced (s)", span(*ends), span(-0.4, 2.1)),
        Panel("Slope", "Sum of squared errors", span(-0.05, 1.35), span(0, 3.5)),
    ]
    return Scene("Slope of your line", panels, positions, int(np.searchsorted(slopes, 1)), lambda: by_hand(x, y))


def by_hand(x: Array, y: Array) -> dict[str, pd.DataFrame]:
    from statsmodels.regression.linear_model import OLS

    design = np.column_stack([np.ones_like(x), x])
    names = pd.Index(["Intercept", "Duration"], name="term")
    gram, sums = design.T @ design, design.T @ y
    beta = np.linalg.solve(gram, sums)
    se = np.sqrt(np.sum((y - design @ beta) ** 2) / (len(y) - 2) * np.linalg.inv(gram).diagonal())
    theirs = OLS(y, design).fit()
    return {
        "X and y (first rows)": pd.DataFrame(design, columns=list(names)).assign(y=y).head(5),
        "XᵀX and Xᵀy": pd.DataFrame(gram, names, list(names)).assign(**{"Xᵀy": sums}),
        "The solution of XᵀXβ = Xᵀy": pd.DataFrame(
            {"β by hand": beta, "β by statsmodels": theirs.params, "SE by hand": se, "SE by statsmodels": theirs.bse},
            names,
        ),
    }


LESSON = Lesson(
    "Which line fits best?",
    (Control("centred", "Duration", ("As presented", "Centred")), Control("noise", "Noise", ("Low", "High"))),
    MATHEMATICS,
    build,
    seed=1,
)
