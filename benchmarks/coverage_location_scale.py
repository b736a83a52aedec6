"""Convergence, bias and coverage of the location–scale model on simulated data. Prints Markdown tables."""

import pandas as pd

from benchmarks.markdown import heading, row
from psycore.models.location_scale.recovery import recover

DATA_SETS = 500
DESIGNS = ((24, 10), (100, 30))

if __name__ == "__main__":
    summaries = []
    heading("Groups × rows", "Converged", "Singular")
    for design in DESIGNS:
        tables, cautions = zip(*(recover(*design, seed) for seed in range(DATA_SETS)), strict=True)
        codes = [{caution.code for caution in found} for found in cautions]
        share = {code: sum(code in found for found in codes) / DATA_SETS for code in ("not_converged", "singular")}
        row("{} × {}".format(*design), f"{1 - share['not_converged']:.1%}", f"{share['singular']:.1%}")
        table = pd.concat(tables)
        inside = ((table["lower"] <= table["Truth"]) & (table["Truth"] <= table["upper"])).where(table["lower"].notna())
        parts = {"truth": table["Truth"], "bias": table["estimate"] - table["Truth"], "coverage": inside.astype(float)}
        summaries.append(
            pd.DataFrame(parts | {"given": table["lower"].notna()}).groupby("parameter", sort=False).mean()
        )
    print()
    heading(
        "Parameter",
        "Truth",
        *(f"{what}, {groups} × {rows}" for groups, rows in DESIGNS for what in ("Bias", "Coverage")),
    )
    for name, truth in summaries[0]["truth"].items():
        cells = []
        for found in (summary.loc[name] for summary in summaries):
            cells += [
                f"{found['bias']:+.3f}",
                f"{found['coverage']:.1%}" + (f" (of {found['given']:.0%})" if int(found["given"] < 1) else ""),
            ]
        row(name.replace(" | participant", ""), f"{truth:g}", *cells)
