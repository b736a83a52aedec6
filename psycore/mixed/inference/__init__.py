"""Tests, means, profiles and resampling."""
