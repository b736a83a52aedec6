"""Charts of a regression, a file for each question."""
