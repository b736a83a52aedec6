"""Location–scale models with random slopes."""
