"""Every default of a regression. docs/defaults.md gives the reasons."""

from psycore.models.regression.suggest.advice import suggest
from psycore.models.regression.suggest.simpler import simpler_formula

__all__ = ["simpler_formula", "suggest"]
