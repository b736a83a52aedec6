"""Seeded tables of the kind that break programs."""

import numpy as np
import pandas as pd

NAMES = [
    "a*b*c",
    "<b>x</b>",
    "q\"uo'te",
    "![](http://localhost/x.png)",
    "時間",
    "class",
    "$x$ :smile:",
    "p",
    "estimate",
    "lower",
    "a`b",
    "Intercept",
    "df",
]
ODDITIES = [
    "gaps",
    "constant",
    "one group",
    "duplicates",
    "huge",
    "tiny",
    "few rows",
    "lonely groups",
    "copy",
    "outlier",
    "ties",
]


def odd_table(seed):
    """The table, and the name of the column in each role."""
    rng = np.random.default_rng(seed)
    odd = set(rng.choice(ODDITIES, rng.integers(0, 4)))
    groups = 1 if "one group" in odd else int(rng.integers(2, 12))
    sizes = (
        rng.integers(1, 4, groups)
        if "few rows" in odd
        else rng.choice([1, 2, 30], groups)
        if "lonely groups" in odd
        else rng.integers(8, 40, groups)
    )
    who = np.repeat(np.arange(groups), sizes)
    n = len(who)
    x = rng.integers(0, 6, n) * 1.0 if rng.random() < 0.6 else rng.uniform(0, 5, n)
    y = x / 2 + rng.normal(size=groups)[who] + rng.normal(size=n)
    y[0] += 1e4 * ("outlier" in odd)
    data = pd.DataFrame(
        {
            "group": [f"{NAMES[index % 7]}{index}" for index in who],
            "x": x,
            "w": 2 * x if "copy" in odd else rng.normal(size=n),
            "factor": rng.choice(NAMES[:3], n),
            "y": y.round() if "ties" in odd else y,
            "yes": (x + 2 * rng.normal(size=n) > 2.5) * 1,
            "count": rng.poisson(1 + x),
        }
    )
    data[["x", "y"]] *= [10.0 ** rng.choice([0, 12]) if "huge" in odd else 1, 1e-12 if "tiny" in odd else 1]
    if "constant" in odd:
        data[column] = data[column := rng.choice(data.columns)].iloc[0]
    if "duplicates" in odd:
        data = pd.concat([data, data])
    if "gaps" in odd:
        data = data.mask(rng.random(data.shape) < 0.1)
    names = dict(
        zip(data.columns, rng.choice(NAMES, 7, replace=False).tolist() if seed % 2 else data.columns, strict=True)
    )
    return data.rename(columns=names), names
