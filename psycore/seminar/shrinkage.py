"""No, complete and partial pooling, as the trials grow from 3 to 360."""

import numpy as np

from psycore.mixed.shrinkage import shrinkage
from psycore.models.regression.fit import fit_regression
from psycore.models.regression.simulate import simulate_durations
from psycore.present import theme
from psycore.seminar.lesson import Control, Lesson, Panel, Position, Scene, labelled_bars, span

TRIALS = (3, 4, 5, 7, 10, 15, 20, 30, 45, 60, 90, 180, 360)
MATHEMATICS = r"""
A participant's own slope $\hat b_j$ has an error variance $s_j^2$ that falls with the number of trials. True slopes
vary around $\mu$ with variance $\tau^2$. The mixed model's estimate is about
$\mu + w_j(\hat b_j - \mu)$ with $w_j = \tau^2 / (\tau^2 + s_j^2)$: no pooling is $w = 1$, and complete pooling is
$w = 0$. The error shown is the root mean square distance from the true slopes.
"""


def build(seed: int, noise: str) -> Scene:
    data = simulate_durations(20, max(TRIALS), seed, noise={"Usual": 0.2, "High": 0.35}[noise], load_effect=0)
    order = np.argsort(data.attrs["known_truth"]["slopes"])
    truth = np.array(data.attrs["known_truth"]["slopes"])[order]
    place = np.arange(1, 21)
    positions = []
    for trials in TRIALS:
        found = shrinkage(
            fit_regression(data[data["trial"] <= trials], "reproduced ~ duration + (duration | participant)")
        )
        separate, partial = (table["duration"].to_numpy()[order] for table in (found.separate, found.model))
        complete = found.expected.mean()["duration"]
        errors = [float(np.sqrt(np.mean((estimate - truth) ** 2))) for estimate in (separate, complete, partial)]
        left = [
            theme.line(np.column_stack([place, place]), np.column_stack([separate, partial]), theme.GREY, width=1),
            theme.line(place, truth, theme.GREEN, "Truth", dash="dash"),
            theme.points(place, separate, theme.ORANGE, "No pooling", symbol="circle-open", size=10),
            theme.line([0, 21], [complete] * 2, theme.PINK, "Complete pooling", width=2),
            theme.points(place, partial, theme.BLUE, "Partial pooling", size=10),
        ]
        takeaway = (
            f"With {trials} trials each, the slopes miss the truth by {errors[0]:.3f} with no pooling, "
            f"{errors[1]:.3f} with complete pooling, and {errors[2]:.3f} with partial pooling."
        )
        right = [labelled_bars(errors, [theme.ORANGE, theme.PINK, theme.BLUE], "{:.3f}")]
        positions.append(
            Position(
                str(trials), [left, right], takeaway, dict(zip(("none", "complete", "partial"), errors, strict=True))
            )
        )
    panels = [
        Panel(
            "Participants, in order of their true slope", "Slope", span(0, 21, showticklabels=False), span(-0.3, 1.6)
        ),
        Panel(
            "Pooling", "Error", theme.ticks(["None", "Complete", "Partial"]), span(0, 0.45 if noise == "Usual" else 0.8)
        ),
    ]
    return Scene("Trials per participant", panels, positions, 2)


LESSON = Lesson(
    "How far should we trust one participant's estimate?",
    (Control("noise", "Noise", ("Usual", "High")),),
    MATHEMATICS,
    build,
    seed=2,
)
