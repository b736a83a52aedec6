"""Pieces of sentences that the models, plans and pages share."""

from typing import TYPE_CHECKING

from psycore.present import words

if TYPE_CHECKING:
    import pandas as pd


def capital(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the rest alone: "mean RT" is "Mean RT"."""
    return text[:1].upper() + text[1:]


def with_interval(row: "pd.Series", unit: str) -> str:
    """A table's estimate, with its interval."""
    return words.estimate(row["estimate"], row["lower"], row["upper"], unit=unit)
