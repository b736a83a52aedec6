"""A fit of simulated data, beside its truth."""

from typing import Any

import numpy as np
import pandas as pd

from psycore.core.results import Caution
from psycore.models.location_scale import fit as fitting
from psycore.models.location_scale.simulate import simulate_location_scale, true_model
from psycore.numerics.covariance import sds_and_correlations


def recover(groups: int, rows: int, seed: int, **settings: Any) -> tuple[pd.DataFrame, tuple[Caution, ...]]:
    """Simulate, fit the true model, and set its estimates beside the truth."""
    data = simulate_location_scale(groups, rows, seed, **settings)
    fit, truth = fitting.fit(data, true_model()), data.attrs["known_truth"]
    parts = [
        fit.mean_coefficients.rename(index="mean: {}".format),
        fit.scale_coefficients.rename(index="log SD: {}".format),
        fit.variance_components,
    ]
    values, axes = np.linalg.eigh(truth["covariance"])
    random = sds_and_correlations(axes * np.sqrt(values.clip(0)), np.tri(len(values), dtype=bool))
    table = pd.concat(parts)[["estimate", "lower", "upper"]].rename_axis("parameter")
    table.insert(0, "Truth", [*truth["mean"].values(), *truth["scale"].values(), *random.round(12)])
    return table, fit.cautions
