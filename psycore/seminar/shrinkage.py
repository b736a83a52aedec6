"""No, complete and partial pooling, as the trials grow from 3 to 180."""

import numpy as np
import pandas as pd

from psycore.numerics.arrays import Array
from psycore.present import theme
from psycore.seminar import marks
from psycore.seminar.batch import fit_samples
from psycore.seminar.lesson import Control, Lesson, Plot, Position, Scene, span

SAMPLES = 100
PARTICIPANTS = 20
TRIALS = (3, 5, 7, 10, 15, 30, 60, 180)
DURATIONS = (-0.6, 0.6, 0.0, -0.3, 0.3)  # seconds from their mean, in an order that keeps the first few balanced
NOISE = {"Usual": 0.2, "High": 0.35}
POOLINGS = {"No pooling": theme.ORANGE, "Complete pooling": theme.PINK, "Partial pooling": theme.BLUE}
MATHEMATICS = r"""
A participant's own slope $\hat b_j$ has an error variance $s_j^2$ that falls with the number of trials. True slopes
vary around $\mu$ with variance $\tau^2$. The mixed model's estimate is about
$\mu + w_j(\hat b_j - \mu)$ with $w_j = \tau^2 / (\tau^2 + s_j^2)$: no pooling is $w = 1$, and complete pooling is
$w = 0$. The error shown is the root mean square distance from the true slopes. Partial pooling has to estimate $w$, so
it can lose in a single sample, and does little better than complete pooling where the trials say almost nothing.
"""


def build(rng: np.random.Generator, noise: str) -> Scene:
    level = rng.normal(1.05, 0.08, (PARTICIPANTS, 1, SAMPLES))
    slope = np.sort(rng.normal(0.65, 0.15, (PARTICIPANTS, SAMPLES)), axis=0)
    x = np.resize(DURATIONS, max(TRIALS))
    y = level + slope[:, None] * x[:, None] + rng.normal(0, NOISE[noise], (PARTICIPANTS, len(x), SAMPLES))
    estimates = np.array([pooled_three_ways(x[:trials], y[:, :trials]) for trials in TRIALS])
    errors = np.sqrt(((estimates - slope) ** 2).mean(axis=2))  # (positions, poolings, samples)
    average, across = errors.mean(axis=2), np.arange(PARTICIPANTS)
    positions = []
    for place, trials in enumerate(TRIALS):
        separate, complete, partial = estimates[place, :, :, 0]
        left = [
            theme.line(across[:, None], np.column_stack([separate, partial]), theme.GREY, width=1),
            marks.truth(across, slope[:, 0]),
            theme.points(across, separate, theme.ORANGE, "No pooling", symbol="circle-open", size=10),
            theme.line(across, complete, theme.PINK, "Complete pooling", width=2),
            theme.points(across, partial, theme.BLUE, "Partial pooling", size=10),
        ]
        courses = zip(average.T, POOLINGS.values(), strict=True)
        right = [trace for values, colour in courses for trace in marks.course(values, place, colour)]
        error, wins = average[place], np.mean(errors[place].argmin(axis=0) == 2)
        takeaway = (
            f"With {trials} trials each, the slopes miss the truth on average by {error[0]:.3f} with no pooling, "
            f"{error[1]:.3f} with complete and {error[2]:.3f} with partial pooling, which is nearest in {wins:.0%} "
            f"of {SAMPLES} samples."
        )
        facts = dict(zip(POOLINGS, error, strict=True)) | {"wins": wins}
        positions.append(Position(str(trials), [left, right], takeaway, facts))
    drawn = estimates[..., 0]
    people = span(-1, PARTICIPANTS, showticklabels=False)
    panels = [
        Plot("One sample", "Participants, by true slope", "Slope", people, span(drawn.min() - 0.1, drawn.max() + 0.1)),
        Plot(f"{SAMPLES} samples", "Trials each", "Mean error", theme.ticks(TRIALS), span(0, 1.5 * NOISE[noise])),
    ]
    return Scene("Trials per participant", panels, positions, 3)


def pooled_three_ways(x: Array, y: Array) -> Array:
    """Slopes (poolings, participants, samples), from y (participants, trials, samples)."""
    design = pd.DataFrame({"id": np.repeat(np.arange(len(y)), len(x)), "x": np.tile(x, len(y))})
    fitted = fit_samples(design, "y ~ x + (x | id)", y.reshape(len(design), -1)).predictors()[0]
    weights = (x - x.mean()) / (len(x) * x.var())  # a least-squares slope is this sum of the outcomes
    separate = weights @ y
    return np.array(
        [separate, np.broadcast_to(separate.mean(axis=0), separate.shape), weights @ fitted.reshape(y.shape)]
    )


LESSON = Lesson(
    "How far should we trust one participant's estimate?",
    (Control("noise", "Noise", tuple(NOISE)),),
    MATHEMATICS,
    build,
)
