"""Regression and mixed models."""
