"""Psychometric curves."""
