"""Benchmarks as Markdown tables: every timing, or those timings and simulations that are named.

python -m benchmarks [NAME...]
"""

import importlib
import runpy
import sys

TIMINGS = [
    "peers",
    "goals",
    "browser",
    "families",
    "scores",
    "explore",
    "reading",
    "projects",
    "robustness",
    "features",
]
# Error rates and coverage, which take much longer. Run as `python -m benchmarks.NAME`, some take arguments.
SIMULATIONS = [
    "regression_defaults",
    "scores_defaults",
    "psychometric_defaults",
    "location_scale_defaults",
    "coverage_psychometric",
    "coverage_location_scale",
    "power",
]

if __name__ == "__main__":
    names, sys.argv = sys.argv[1:] or TIMINGS, sys.argv[:1]
    if not set(names) <= {*TIMINGS, *SIMULATIONS}:
        sys.exit(f"Choose from {', '.join([*TIMINGS, *SIMULATIONS])}.")
    for name in names:
        print(f"\n## {name}\n", flush=True)
        if name in TIMINGS:
            importlib.import_module(f"benchmarks.{name}").main()
        else:
            runpy.run_module(f"benchmarks.{name}", run_name="__main__", alter_sys=True)
