"""The left of a picked formula: one column, or successes out of trials."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.formula.parser import quoted
from psycore.tables import columns


class Response(NamedTuple):
    """The outcome's column. If it counts successes, another counts either the trials or the failures."""

    outcome: str
    trials: str | None
    failures: str | None

    @property
    def counted(self) -> bool:
        return bool(self.trials or self.failures)

    def total(self, data: pd.DataFrame) -> pd.Series:
        names = [self.outcome, self.failures] if self.failures else [self.trials or ""]
        return pd.Series(sum(columns.numbers(data[name]) for name in names), data.index)

    def values(self, data: pd.DataFrame) -> pd.Series:
        if not self.counted:
            return data[self.outcome]
        total = self.total(data)
        return (columns.numbers(data[self.outcome]) / total.where(total > 0)).rename(self.outcome)

    def counts(self, data: pd.DataFrame) -> tuple[pd.Series, pd.Series | None] | None:
        """Of events, or of successes and trials, if the column could hold such."""
        if not columns.is_number(data[self.outcome]):
            return None
        return data[self.outcome], self.total(data) if self.counted else None

    def rarer(self, data: pd.DataFrame) -> float:
        """How often the rarer of two answers was given."""
        if not self.counted:
            return float(data[self.outcome].count() - data[self.outcome].value_counts().max())
        successes = np.nansum(columns.numbers(data[self.outcome]))
        return float(min(successes, self.total(data).sum() - successes))

    def written(self, as_share: bool) -> str:
        own, other = quoted(self.outcome), quoted(self.trials or self.failures or "")
        if not self.counted:
            return own
        if as_share:
            return f"I({own} / {other})" if self.trials else f"I({own} / ({own} + {other}))"
        return f"cbind({own}, {other} - {own})" if self.trials else f"cbind({own}, {other})"
