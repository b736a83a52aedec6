"""False positives of the tests that `suggest` chooses for scores, where a small group varies more.

python -m benchmarks.scores_defaults [RUNS]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

import psycore
from benchmarks.markdown import heading, row
from psycore.models.scores.effects import find_effects, pair_weights
from psycore.models.scores.layout import ScoreLayout
from psycore.numerics.t_tests import holm

SIZES = [(2, 4), (2, 20), (3, 20), (4, 20), (5, 20), (8, 24), (3, 3), (2, 10, 20), (5, 20, 20), (4, 4, 4, 20)]
SPREADS = (1, 2, 4)  # the first group's SD, as a multiple of the others'
TESTS = ["group", "cond", "group:cond", "pairs", "contrast", "age"]


def false_positives(
    sizes: tuple[int, ...], levels: int, spread: float, runs: int, covariate: str | None = None
) -> pd.Series:
    """The share for each test. Later conditions vary more, so that sphericity fails too."""
    rng, group = np.random.default_rng(1), np.repeat(np.arange(len(sizes)), sizes)
    who, cond = np.divmod(np.arange(len(group) * levels), levels)
    age = rng.normal(group == 0)
    data = pd.DataFrame({"id": who, "group": group[who], "cond": cond, "age": age[who], "y": rng.normal(size=len(who))})
    given = {"column": "y", "participant": "id", "by": ["group", "cond"], "covariate": covariate}
    layout = psycore.fit_scores(data, **psycore.suggest(data, "scores", **given).choices).layout
    noise = rng.normal(size=(runs, len(group), levels)) * np.linspace(1, 2, levels)
    scores = (noise + rng.normal(size=(runs, len(group), 1))) * np.where(group == 0, spread, 1)[:, None]
    return (pd.DataFrame([_p_values(replace(layout, values=values)) for values in scores]) < 0.05).mean()


def _p_values(layout: ScoreLayout) -> dict[str, float]:
    """Of the terms, of the likeliest pair of groups after Holm's adjustment, and of an interaction contrast."""
    pairs = [layout.plain_contrast(weights).p for weights in pair_weights(layout, "group").values()]
    first_against_rest = {name: np.eye(len(levels))[0] - 1 / len(levels) for name, levels in layout.levels.items()}
    terms = {effect.name: effect.p for effect in find_effects(layout)}
    return terms | {"pairs": holm(pairs).min(), "contrast": layout.plain_contrast(first_against_rest).p}


def main(runs: str = "2000") -> None:
    heading("Groups", "Within levels", "Covariate", *TESTS)
    for sizes in SIZES:
        for levels, covariate in ((4, None), (2, "age")):
            rates = pd.DataFrame([false_positives(sizes, levels, spread, int(runs), covariate) for spread in SPREADS])
            worst = (f"{rates[test].max():.1%}" if test in rates else "" for test in TESTS)
            row(", ".join(map(str, sizes)), str(levels), "yes" if covariate else "no", *worst)


if __name__ == "__main__":
    main(*sys.argv[1:])
