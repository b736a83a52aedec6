"""Speed against peers, and coverage of intervals. Run a module with `python -m benchmarks.NAME`."""
