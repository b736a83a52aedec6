"""Numerical tools that all models share."""
