"""What a score, a level and a term are called in sentences, in the user's words."""

from collections.abc import Sequence

from psycore.models.scores.measures import MEASURES
from psycore.models.scores.spec import Score
from psycore.present import words
from psycore.present.labels import NO_LABELS, Labels
from psycore.present.phrases import capital

# The estimates of a curve that a page offers, and those among them that are levels of the stimulus.
ESTIMATES = {
    "pse": "PSE",
    "threshold": "threshold",
    "jnd": "JND",
    "weber": "Weber fraction",
    "width": "width of the curve",
    "lapse": "lapse rate",
    "guess": "guess rate",
    "centre": "centre of the curve",
    "window": "window",
}
IN_STIMULUS_UNITS = ("pse", "threshold", "jnd", "shift", "midpoint", "centre", "window")


def score_name(score: Score, labels: Labels) -> str:
    """After "the": mean rt; difference in mean rt (hard − easy)."""
    name = filled(MEASURES[score.score].phrase, score, labels)
    if not (difference := score.difference):
        return name
    return f"difference in {name} ({subtraction(difference.column, difference.a, difference.b, labels)})"


def unit_column(score: Score) -> str:
    """The column whose unit the score has, if any."""
    if score.score == "curve" and score.estimate in IN_STIMULUS_UNITS:
        return score.against or ""
    return score.column if MEASURES[score.score].in_units else ""


def score_axis(score: Score, labels: Labels) -> str:
    name, unit = capital(score_name(score, labels)), labels.unit(unit_column(score))
    return f"{name} ({unit})" if unit else name


def filled(template: str, score: Score, labels: Labels) -> str:
    """One of a measure's texts, with the score's columns and options in their places."""
    y, x = labels.column(score.column), labels.column(score.against or "")
    answers = score.against if score.score == "inverse-efficiency" else score.column
    positive = labels.level(answers or "", score.positive)
    return template.format(
        y=y,
        x=x,
        positive=positive,
        signal=labels.level(score.against or "", score.signal),
        event=y if score.trials else f"trials with {y} = {positive}",
        rating=f"{y} and {labels.column(score.confidence)}" if score.confidence else y,
        trim=f"{100 * score.trim:g}%",
        period=f"{score.period:g}",
        estimate=ESTIMATES.get(score.estimate, score.estimate),
    )


def needs(score: Score) -> str:
    """What a cell must hold to have this score."""
    sides = f" at both levels of {score.difference.column!r}" if score.difference else ""
    return filled(MEASURES[score.score].needs, score, NO_LABELS) + sides


def level_name(column: str, value: object, labels: Labels) -> str:
    """A word stands alone, where 3, A or "no" needs its column: hard, but load 3."""
    name = labels.level(column, value)
    speaks = sum(letter.isalpha() for letter in name) > 1 and name.lower() not in ("true", "false", "yes", "no")
    return name if speaks else f"{labels.column(column)} {name}"


def subtraction(column: str, a: object, b: object, labels: Labels) -> str:
    return f"{level_name(column, b, labels)} − {level_name(column, a, labels)}"


def direction(column: str, levels: Sequence[object], labels: Labels) -> str:
    """Of a factor with two levels: hard − easy."""
    a, b = levels
    return subtraction(column, a, b, labels)


def term_name(factors: Sequence[str], labels: Labels) -> str:
    return " × ".join(map(labels.column, factors))


def column_names(names: Sequence[str], labels: Labels) -> str:
    return words.listing(map(labels.column, names))
