"""The defaults for a table: which columns make the curves, and which shape and task the responses show."""
