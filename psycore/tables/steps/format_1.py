"""Steps of format 1 matched labels by their spelling alone: true was not 1, and neither was 01.

They keep that method, so that a certificate gives its old numbers, and are told about wherever it mattered.
"""

from typing import TypeGuard

import msgspec
import numpy as np
import pandas as pd

from psycore.core.choices import Json
from psycore.present import words
from psycore.tables.steps.base import Step, Tables

MATCHING = ("filter", "exclude", "missing", "recode", "arithmetic", "join")


def steps_from_format_1(steps: list[object]) -> list[object]:
    """Plain JSON, before it is validated."""
    return [{"as_spelled": True} | step if _matches(step) else step for step in steps]


def spelling_fault(step: Step, before: pd.DataFrame, after: pd.DataFrame, tables: Tables) -> str:
    """What matching by spelling changed in a step's result; empty if nothing."""
    if not getattr(step, "as_spelled", False):
        return ""
    right = msgspec.structs.replace(step, as_spelled=False).apply(before, tables)
    if right.equals(after):
        return ""
    if step.changes_rows:
        wrong = abs(len(after) - len(right))
        fate = "removed" if len(after) > len(right) else "kept"
    else:
        differ = [_labels(right[name]) != _labels(after[name]) for name in step.writes()]
        wrong = int(np.any(differ, axis=0).sum())
        fate = f"given another value of {words.listing(step.writes(), last='or')}"
    if not wrong:
        return ""
    return (
        f"The step “{step.title}” matches labels by their spelling, as psycore 0.1 did, so that 01 and true both "
        f"differ from 1. Matched by value, {wrong:,} of {words.count(len(before), 'row')} would instead be {fate}. "
        "Results that use this step rest on that difference."
    )


def _labels(column: pd.Series) -> np.ndarray:
    codes, levels = pd.factorize(column)
    return np.array([*map(words.label, levels.tolist()), None], object)[codes]


def _matches(step: object) -> TypeGuard[Json]:
    if not isinstance(step, dict) or step.get("op") not in MATCHING:
        return False
    return step.get("test", "is") == "is" and step.get("operator", "==") == "=="
