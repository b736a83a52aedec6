"""A table with unfamiliar names, from the upload to a simpler model."""

import numpy as np
import pandas as pd

from benchmarks.regression_defaults import crossed, latent


def test_the_page_asks_who_is_who_and_then_fits_what_the_design_calls_for(visit, tmp_path):
    rng = np.random.default_rng(0)
    data = pd.concat([crossed(rng, 7, 10, cond=[1, 2, 3]).assign(Exp=name) for name in ("Exp1", "Exp2")])
    data["rt"] = 500 + 50 * latent(rng, data) + 60 * (data["cond"] == 2) + rng.normal(0, 50, len(data))
    data.rename(columns={"participant": "kennung"}).to_csv(tmp_path / "trials.csv", index=False)

    visitor = visit("regression").upload(tmp_path / "trials.csv")
    visitor.sees("Is participant 1 of Exp1 the same person as participant 1 of Exp2?")
    visitor.click("No, each Exp has its own people").sees("rt ~ cond + (cond | Exp:kennung)", "its own mean")
    visitor.click("Fit the simpler model").sees("rt ~ cond + (1 | Exp:kennung) + (1 | Exp:kennung:cond)")
