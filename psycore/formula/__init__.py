"""Model formulas: typed text enters at the parser and leaves as design matrices."""
