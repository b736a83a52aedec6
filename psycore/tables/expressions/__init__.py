"""Typed text as values: the one grammar and the one evaluator behind formulas, computed columns and filters."""
