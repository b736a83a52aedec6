"""Lessons for a seminar. Each is one module with a LESSON; add its name to NAMES."""

import importlib

from psycore.seminar.lesson import Lesson

NAMES = {
    "least_squares": "Least squares",
    "independence": "Why trials are not independent",
    "shrinkage": "Shrinkage",
    "pse": "What a PSE is",
    "overfitting": "Overfitting",
    "spread": "When spread is the effect",
    "forking": "Forking paths",
    "ratings": "Ratings are not measurements",
}


def lesson(name: str) -> Lesson:
    return importlib.import_module(f"{__name__}.{name}").LESSON
