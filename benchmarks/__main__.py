"""Every timing, as Markdown tables. Name some of peers, goals, features and browser to run only those."""

import importlib
import sys

if __name__ == "__main__":
    for name in sys.argv[1:] or ["peers", "goals", "features", "browser"]:
        print(f"\n## {name}\n", flush=True)
        importlib.import_module(f"benchmarks.{name}").main()
