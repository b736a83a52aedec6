"""On screen and in reports a difference has one direction: the later level less the earlier."""

import pandas as pd

from psycore.present import kinds


def directed(contrasts: pd.DataFrame) -> pd.DataFrame:
    """A table of a − b, as the API gives it, turned into b − a. Its columns are headed "Level" and "minus"."""
    known = kinds.kinds_of(contrasts)
    turned = {"a": contrasts["b"], "b": contrasts["a"], "lower": -contrasts["upper"], "upper": -contrasts["lower"]}
    turned |= {name: -contrasts[name] for name in ("estimate", "statistic")}
    return kinds.typed(
        contrasts.assign(**turned),
        a=known["a"].headed("Level"),
        b=known["b"].headed("minus"),
        estimate=known["estimate"].headed("Difference"),
    )
