"""Looking at a table before any model: views whose numbers are computed apart from their drawing."""

from psycore.explore.explorer import Explorer, Picture

__all__ = ["Explorer", "Picture"]
