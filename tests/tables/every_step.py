"""A table, and a step of every kind that applies to it, with fields away from their defaults."""

import numpy as np
import pandas as pd

_rng = np.random.default_rng(3)
TRIALS = pd.DataFrame(
    {
        "id": np.repeat([f"{number:02d}" for number in range(1, 7)], 20),
        "trial": np.tile(np.arange(20), 6),
        "cond": np.tile(["easy", "hard"], 60),
        "rt": np.where(_rng.random(120) < 0.1, np.nan, _rng.lognormal(0, 0.4, 120)),
        "correct": _rng.random(120) < 0.7,
    }
).assign(file=lambda data: "s-" + data["id"])
FILES = {"people.csv": b"code;age;hand\n" + b"".join(b"%d;2%d;left\n" % (n, n) for n in range(1, 7))}
STEPS = [
    {"op": "filter", "column": "trial", "values": [1, 2], "keep": False, "reason": "practice"},
    {"op": "filter", "column": "rt", "test": "<=", "values": [1.5]},
    {"op": "filter", "column": "rt", "test": "is missing", "keep": False},
    {"op": "filter", "expression": "correct & rt < 2"},
    {"op": "trim", "column": "rt", "lower": 0.5},
    {"op": "trim", "column": "rt", "method": "mad", "limit": 2, "within": ["cond"]},
    {"op": "exclude", "participant": "id", "values": ["02", "77"], "reason": "asleep", "as_spelled": True},
    {"op": "exclude_by_rule", "participant": "id", "column": "correct", "lower": 0.7, "where": "cond == 'easy'"},
    {"op": "missing", "column": "trial", "codes": [0, -99], "into": "known"},
    {"op": "recode", "column": "cond", "labels": {"easy": -0.5, "hard": 0.5}},
    {"op": "factor", "column": "trial", "levels": [3, 1]},
    {"op": "extract", "column": "file", "separator": "-", "part": 2, "into": "person"},
    {"op": "compute", "into": "rt", "expression": "ifelse(cond == 'hard', 1000 * rt, trial)"},
    {"op": "arithmetic", "column": "rt", "operator": "/", "right": 1000},
    {"op": "arithmetic", "column": "rt", "operator": "+", "right": "trial", "into": "sum"},
    {"op": "transform", "column": "rt", "function": "sqrt"},
    {"op": "centre", "column": "rt", "standardise": True, "within": ["id"]},
    {"op": "bin", "column": "rt", "edges": [0.8, 1.2], "names": ["fast", "usual", "slow"]},
    {"op": "bin", "column": "rt", "quantiles": 3, "within": ["cond"]},
    {"op": "combine", "columns": ["cond", "id"], "separator": ":"},
    {"op": "combine", "columns": ["rt", "trial"], "how": "first", "into": "rt"},
    {"op": "previous", "column": "cond", "within": ["id"], "trial": "trial", "back": 2},
    {"op": "fill", "column": "rt", "direction": "up"},
    {"op": "number", "within": ["id", "cond"]},
    {"op": "summarise", "column": ["rt", "correct"], "by": ["cond"], "statistics": ["median", "sd"]},
    {"op": "widen", "column": "rt", "names": "id", "by": ["trial"]},
    {"op": "lengthen", "columns": ["rt", "trial"], "names": "measure"},
    {
        "op": "join",
        "table": "people.csv",
        "column": "id",
        "key": "code",
        "columns": ["age"],
        "read": {"separator": ";"},
    },
]
