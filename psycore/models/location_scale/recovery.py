"""How well the model recovers a known truth, over many samples."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec import structs

from psycore.core import progress
from psycore.core.choices import Json
from psycore.core.errors import InputError
from psycore.models.location_scale import fit as fitting
from psycore.models.location_scale.simulate import simulate_location_scale, true_model
from psycore.numerics.covariance import sds_and_correlations
from psycore.present import kinds, words

SLOPE = "log SD: x"


class Recovery(NamedTuple):
    table: pd.DataFrame  # a row for each parameter
    estimates: pd.DataFrame  # a row for each fit that converged
    samples: int
    singular: int
    detected: int  # fits in which the scale slope's interval leaves out zero

    @property
    def sentence(self) -> str:
        slope, fits = self.table.loc[SLOPE], len(self.estimates)
        failed = f" {self.samples - fits:,} fits did not converge and are left out." if fits < self.samples else ""
        return (
            f"Over {words.count(fits, 'sample')}, the scale slope of {slope['truth']:g} was estimated at "
            f"{words.number(slope['mean'], slope['sd'])} on average. Its 95% interval held the truth in "
            f"{slope['coverage']:.0%} of them, and left out zero in {self.detected / fits:.0%}. "
            f"{self.singular / fits:.0%} of the fits were singular.{failed}"
        )


def recover(groups: int, rows: int, samples: int, **settings: Any) -> Recovery:
    """Simulate, fit the true model, and set its estimates beside the truth. `settings` are the simulator's."""
    spec = structs.replace(true_model(), errors="clustered")  # as the page has them
    tables, singular = [], 0
    for seed in range(samples):
        data = simulate_location_scale(groups, rows, seed, **settings)
        with progress.step(seed / samples, "Fitting simulated samples"):
            fit = fitting.fit(data, spec)
        if fit.converged:
            parts = [
                fit.mean_coefficients.rename(index="mean: {}".format),
                fit.scale_coefficients.rename(index="log SD: {}".format),
                fit.variance_components.rename(index=lambda name: name.replace(" | participant", "")),
            ]
            tables.append(pd.concat(parts))
            singular += fit.singular
    if not tables:
        raise InputError("No fit of these samples converged. Simulate more groups or more rows.")
    stacked = pd.concat(tables, axis=1, keys=range(len(tables))).T
    estimates, lower, upper = (stacked.xs(end, level=1) for end in ("estimate", "lower", "upper"))
    truth = pd.Series(_truth(data.attrs["known_truth"]), estimates.columns)
    table = {
        "truth": truth,
        "mean": estimates.mean(),
        "sd": estimates.std(),
        "with_interval": lower.notna().mean(),
        "coverage": ((lower <= truth) & (upper >= truth)).sum() / lower.notna().sum(),
    }
    typed = kinds.typed(
        pd.DataFrame(table).rename_axis("parameter"),
        truth=kinds.NUMBER.headed("Truth"),
        mean=kinds.NUMBER.headed("Mean estimate"),
        sd=kinds.NUMBER.headed("SD of estimates"),
        with_interval=kinds.PERCENT.headed("Has an interval"),
        coverage=kinds.PERCENT.headed("It holds the truth"),
    )
    detected = int(((lower[SLOPE] > 0) | (upper[SLOPE] < 0)).sum())
    return Recovery(typed, estimates, samples, singular, detected)


def _truth(known: Json) -> list[float]:
    values, axes = np.linalg.eigh(known["covariance"])
    random = sds_and_correlations(axes * np.sqrt(values.clip(0)), np.tri(len(values), dtype=bool))
    return [*known["mean"].values(), *known["scale"].values(), *random.round(12)]
