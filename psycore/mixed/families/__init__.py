"""The distributions of an outcome, a file each."""
