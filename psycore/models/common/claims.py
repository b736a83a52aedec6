"""The parts of a certificate's claims that all models share."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from psycore.core.results import Claim
from psycore.present import words


def label_order(labels: Iterable[object]) -> list[int]:
    """Positions that sort labels (or tuples of them) as text, so that no dtype or level order matters."""
    keys = [tuple(map(words.label, key if isinstance(key, tuple) else (key,))) for key in labels]
    return sorted(range(len(keys)), key=keys.__getitem__)


def coefficient_claims(name: str, table: pd.DataFrame) -> dict[str, Claim]:
    """Estimates, standard errors and interval ends to within 1% of a standard error, and the tests that follow."""
    se, df, p = (table[column].to_numpy() for column in ("se", "df", "p"))
    margin = (table["upper"] - table["estimate"]).to_numpy()
    claims = {f"{name}: {column}": Claim(table[column].to_numpy(), 0.01 * se) for column in ("estimate", "se")}
    claims |= {f"{name}: {column}": Claim(table[column].to_numpy(), 0.01 * margin) for column in ("lower", "upper")}
    claims[f"{name}: df"] = Claim(np.where(np.isfinite(df), df, np.nan), 0.01 * df)
    return claims | {f"{name}: p": Claim(p, np.minimum(0.05 * p, 0.01) + 1e-6)}
