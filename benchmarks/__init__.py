"""Speed (`python -m benchmarks`) and error rates (`python -m benchmarks NAME`, as __main__.py lists them)."""
