"""Every default of a regression. docs/defaults.md gives the reasons."""

from psycore.models.regression.suggest.advice import suggest
from psycore.models.regression.suggest.old import Picks, formula_for, identifiable_slopes, picks_of
from psycore.models.regression.suggest.simpler import simpler_formula

__all__ = ["Picks", "formula_for", "identifiable_slopes", "picks_of", "simpler_formula", "suggest"]
