"""Experiments with no effect, and more and more ways to analyse each."""

import itertools

import numpy as np

from psycore.core.results import ALPHA
from psycore.numerics.arrays import Array
from psycore.present import theme, words
from psycore.seminar import marks
from psycore.seminar.batch import t_test
from psycore.seminar.lesson import Control, Lesson, Plot, Position, Scene, span

SAMPLES = 1000
CORRELATION = 0.5  # of a participant's effects in the two outcomes
FAR = 2  # SDs from the mean, beyond which a participant is dropped
# Each doubles the analyses: all the earlier ones are run with it and without.
FORKS = (
    "try a second outcome",
    "drop outlying participants",
    "test half as many people again",
    "keep only the first block",
    "drop those who guessed the aim",
)
MATHEMATICS = r"""
There is no effect, so each analysis alone should give $p < .05$ in 5% of experiments (dropping outliers before a $t$
test gives more, as it shrinks the SD). If $m$ analyses were independent, at least one would be significant in
$1 - .95^m$ of them. Analyses of the same data are correlated, so the share grows more slowly, but it grows, and more
participants do not help. Nobody has to run them all: it is enough that the data decide which one is run. The remedies
are to fix the analysis beforehand, or to report every one. The analyses are one-sample $t$ tests of each participant's
difference between two conditions. The two outcomes correlate at .5, there are two blocks, an outlier lies 2 SDs from
the mean, and one participant in four guesses the hypothesis.
"""


def build(rng: np.random.Generator, participants: str) -> Scene:
    p = all_analyses(simulate(rng, int(participants)), int(participants))
    counts = 2 ** np.arange(len(FORKS) + 1)
    rates = np.array([np.mean(p[:count].min(axis=0) < ALPHA) for count in counts])
    positions = []
    for place, count in enumerate(counts):
        own = p[:count, 0]
        number, hit = np.arange(1, count + 1), own < ALPHA
        left = [
            theme.line([0, len(p) + 1], [ALPHA] * 2, theme.GREY, "p = .05", dash="dot", width=2),
            theme.points(number[1:], own[1:], theme.GREY, size=11),
            theme.points([1], own[:1], theme.BLUE, "Planned analysis", size=14),
            theme.points(number, np.where(hit, own, np.nan), theme.ORANGE, "Significant", size=15, symbol="star"),
        ]
        right = [marks.nominal(len(counts)), *marks.course(rates, place, theme.ORANGE)]
        if place:
            takeaway = (
                f"If you may also {FORKS[place - 1]}, there are {count} analyses, and the best here gives "
                f"{words.p_value(own.min())}. At least one is significant in {rates[place]:.0%} of {SAMPLES:,} "
                "experiments with no effect."
            )
        else:
            takeaway = (
                f"The one planned analysis gives {words.p_value(own[0])} here. It is significant in {rates[0]:.0%} "
                f"of {SAMPLES:,} experiments with no effect."
            )
        positions.append(Position(str(count), [left, right], takeaway, {"smallest": own.min(), "rate": rates[place]}))
    lowest = min(np.log10(p[:, 0].min()), -2) - 0.15
    ticks = {"tickvals": [0.001, 0.01, 0.05, 0.2, 1], "ticktext": [".001", ".01", ".05", ".2", "1"]}
    shares = marks.share_axis(rates)
    panels = [
        Plot("One experiment", "Analysis", "p", span(0, len(p) + 1), span(lowest, 0.1, type="log", **ticks)),
        Plot(f"{SAMPLES:,} experiments", "Analyses to choose from", "False positives", theme.ticks(counts), shares),
    ]
    return Scene("Analyses to choose from", panels, positions, len(FORKS))


def simulate(rng: np.random.Generator, planned: int) -> Array:
    """Differences between two conditions (outcomes, blocks, participants, samples), with those who could be added."""
    first, other = rng.standard_normal((2, 2, planned * 3 // 2, SAMPLES))
    return np.array([first, CORRELATION * first + np.sqrt(1 - CORRELATION**2) * other])


def all_analyses(differences: Array, planned: int) -> Array:
    """p (analyses, samples), in such an order that the first 2ᵏ use only the first k forks."""
    found = []
    for naive, first_block, more, trimmed, second in itertools.product((False, True), repeat=len(FORKS)):
        blocks = differences[int(second), : 1 if first_block else None, : None if more else planned]
        y = blocks.mean(axis=0)
        if naive:
            y = y[np.arange(len(y)) % 4 > 0]
        kept = np.abs(y - y.mean(axis=0)) <= (FAR * y.std(axis=0, ddof=1) if trimmed else np.inf)
        found.append(t_test(y.mean(axis=0, where=kept), y.var(axis=0, ddof=1, where=kept), kept.sum(axis=0)))
    return np.array(found)


LESSON = Lesson(
    "What harm is there in trying another analysis?",
    (Control("participants", "Participants", ("20", "100")),),
    MATHEMATICS,
    build,
)
