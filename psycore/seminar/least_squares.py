"""Move a line, and watch the squared errors."""

import numpy as np
import pandas as pd

from psycore.numerics.arrays import Array
from psycore.present import theme
from psycore.seminar import marks
from psycore.seminar.lesson import Control, Lesson, Plot, Position, Scene, span

DURATIONS = np.repeat([0.5, 0.8, 1.1, 1.4, 1.7], 3)  # seconds
NOISE = {"Low": 0.1, "High": 0.2}
SLOPES = np.linspace(0, 1.3, 27)
ASPECT = 0.3  # of the two axes' units on the screen, so that a squared error looks square
MATHEMATICS = r"""
Least squares picks the $\beta$ with the smallest $\sum_i (y_i - x_i^\top \beta)^2$. Its derivative is zero where
$X^\top X \beta = X^\top y$. The standard errors are the square roots of the diagonal of $s^2 (X^\top X)^{-1}$, with
$s^2$ the least sum divided by $n - 2$. A slope below 1 is **central tendency**: short durations are reproduced too
long, and long ones too short. Centring leaves the slope alone. It moves the intercept from a duration of zero, which
nobody was shown, to the mean duration, where it is known best.
"""


def build(rng: np.random.Generator, centred: str, noise: str) -> Scene:
    origin = DURATIONS.mean() * (centred == "Centred")
    x, y = DURATIONS - origin, true_line(DURATIONS) + rng.normal(0, NOISE[noise], len(DURATIONS))
    best = np.polyfit(x, y, 1)[0]
    # The best slope takes the place of the nearest round one, so that the slider can stop on it.
    slopes = np.sort(np.append(np.delete(SLOPES, np.abs(SLOPES - best).argmin()), best))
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
            marks.truth(ends, true_line(ends + origin)),
            theme.line(ends, intercept + slope * ends, theme.BLUE, "Your line"),
            theme.points(x, y, theme.GREY, "Trials", size=9),
            theme.points([0], [intercept], theme.PINK, "Intercept", symbol="diamond", size=14),
        ]
        right = [theme.line(slopes, sums, theme.GREY, width=2), theme.points([slope], [total], theme.ORANGE, size=16)]
        verdict = "No line does better" if slope == best else f"The best slope, {best:.2f}, gives {sums.min():.3f}"
        where = "the mean duration" if origin else "a duration of zero"
        takeaway = (
            f"With slope {slope:.2f} the squared errors add up to {total:.3f}. {verdict}. The intercept, "
            f"{intercept:z.2f} s, is your line's height at {where}."
        ).replace("-", "−")
        facts = {"slope": slope, "intercept": intercept, "sum": total}
        positions.append(Position(f"{round(slope, 2):g}", [left, right], takeaway, facts))
    across = f"Duration{', centred' if origin else ''} (s)"
    panels = [
        Plot("One sample", across, "Reproduced (s)", span(*ends), span(-0.5, 2.1)),
        Plot("Every slope", "Slope", "Sum of squared errors", span(-0.05, 1.35), span(0, np.ceil(sums.max() + 0.1))),
    ]
    return Scene("Slope of your line", panels, positions, int(np.abs(slopes - 1).argmin()), lambda: by_hand(x, y))


def true_line(duration: Array) -> Array:
    return 1.05 + 0.65 * (duration - DURATIONS.mean())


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
    (Control("centred", "Duration", ("As presented", "Centred")), Control("noise", "Noise", tuple(NOISE))),
    MATHEMATICS,
    build,
)
