"""From bytes to cells: which files there are, where each table starts and ends, and what each column is."""
