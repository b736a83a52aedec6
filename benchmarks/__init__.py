"""Speed (`python -m benchmarks`) and coverage of intervals (`python -m benchmarks.coverage_NAME`)."""
