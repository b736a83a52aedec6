"""The views: which question each answers, which choices it reads, what it computes and how that is drawn."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import plotly.graph_objects as go

from psycore.explore.drawing import conditions, curves
from psycore.explore.drawing import people as portraits
from psycore.explore.numbers import distribution, means, people, quantiles, scatter, sequence
from psycore.explore.numbers.distribution import Distribution
from psycore.explore.numbers.profile import ConditionMeans
from psycore.explore.rows import ViewRows

QUESTIONS = {
    "differ": "Do conditions differ?",
    "follow": "How does it follow a number?",
    "shape": "What shape has it?",
    "drift": "Does it drift?",
    "people": "Is everyone all right?",
    "together": "Do measures go together?",
}
SPLIT = ("colour", "panels")


N = TypeVar("N")  # the numbers of a view


class Recipe(NamedTuple, Generic[N]):
    question: str
    title: str
    choices: tuple[str, ...]  # the fields of a View that it reads, in the order in which they are chosen
    compute: Callable[[ViewRows], N]
    draw: Callable[[N], go.Figure]
    needs: tuple[str, ...] = ()  # the choices that cannot be None
    shows_trials: bool = False  # and so can show single excluded trials
    complete: bool = True  # every row must have its measures, as numbers

    @property
    def needs_grades(self) -> bool:
        """An outcome with two values has no shape but its two shares."""
        return self.question == "shape" and self.complete


def _differ(title: str, draw: Callable[[ConditionMeans], go.Figure]) -> Recipe[ConditionMeans]:
    choices = ("condition", "out_of", *SPLIT, "statistic")
    return Recipe("differ", title, choices, lambda rows: means.by_condition(rows, rows.view.condition), draw)


def _pooled(title: str, compute: Callable[[ViewRows], Distribution]) -> Recipe[Distribution]:
    return Recipe("shape", title, (*SPLIT, "log"), compute, curves.distribution, shows_trials=True)


RECIPES: dict[str, Recipe] = {
    "rainclouds": _differ("Rainclouds", conditions.rainclouds),
    "bars": _differ("Bars", conditions.bars),
    "trend": Recipe(
        "follow",
        "Means along a number",
        ("along", "out_of", *SPLIT, "statistic", "identity", "log"),
        lambda rows: means.along_number(rows, str(rows.view.along), rows.view.log),
        curves.lines,
        needs=("along",),
    ),
    "histogram": _pooled("Histogram", distribution.histogram),
    "density": _pooled("Density", distribution.density),
    "cumulative": _pooled("Cumulative", distribution.cumulative),
    "quantiles": Recipe("shape", "Quantiles", SPLIT, quantiles.quantiles, curves.lines),
    "delta": Recipe(
        "shape",
        "Delta plot",
        ("condition", "pair", *SPLIT),
        lambda rows: quantiles.delta(rows, str(rows.view.condition)),
        curves.lines,
        needs=("condition",),
    ),
    "accuracy": Recipe(
        "shape",
        "Accuracy by speed",
        ("accuracy", *SPLIT),
        lambda rows: quantiles.accuracy_by_speed(rows, str(rows.view.accuracy)),
        curves.lines,
        needs=("accuracy",),
    ),
    "ratings": Recipe("shape", "Stacked ratings", SPLIT, quantiles.ratings, conditions.stacked_ratings, complete=False),
    "running": Recipe(
        "drift",
        "Running mean",
        ("trial", "window", *SPLIT),
        lambda rows: sequence.running_mean(rows, rows.view.trial),
        curves.lines,
    ),
    "previous": Recipe(
        "drift",
        "After the previous trial",
        ("previous", "trial", *SPLIT),
        lambda rows: sequence.after_previous(rows, str(rows.view.previous), rows.view.trial),
        curves.lines,
        needs=("previous",),
    ),
    "odd": Recipe(
        "people",
        "Who is odd",
        ("accuracy", *SPLIT, "statistic"),
        lambda rows: scatter.speed_and_accuracy(rows, rows.view.accuracy),
        portraits.scatter,
        needs=("participant",),
        complete=False,
    ),
    "each": Recipe(
        "people",
        "A panel for each",
        ("across", "colour", "order"),
        lambda rows: people.gallery(rows, rows.view.across),
        portraits.gallery,
        needs=("participant",),
        shows_trials=True,
    ),
    "counts": Recipe(
        "people",
        "Trials and gaps",
        ("condition", *SPLIT, "order"),
        lambda rows: people.tally(rows, rows.view.condition),
        portraits.tally,
        needs=("participant",),
        complete=False,
    ),
    "measures": Recipe(
        "together",
        "Two measures",
        ("against", *SPLIT, "statistic", "identity"),
        lambda rows: scatter.two_measures(rows, str(rows.view.against)),
        portraits.scatter,
        needs=("participant", "against"),
        complete=False,
    ),
    "pairs": Recipe(
        "together",
        "Two conditions",
        ("condition", "pair", *SPLIT, "statistic", "identity"),
        lambda rows: scatter.two_conditions(rows, str(rows.view.condition)),
        portraits.scatter,
        needs=("participant", "condition"),
    ),
}
