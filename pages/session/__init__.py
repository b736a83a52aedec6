"""What a browser session holds: the open project, caches and progress."""
