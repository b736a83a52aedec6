"""Convergence, bias and coverage of the location–scale model on simulated data. Prints Markdown tables."""

from benchmarks.markdown import heading, row
from psycore.models.location_scale.recovery import recover

DATA_SETS = 500
DESIGNS = ((24, 10), (100, 30))

if __name__ == "__main__":
    tables = []
    heading("Groups × rows", "Converged", "Singular")
    for design in DESIGNS:
        found = recover(*design, DATA_SETS)
        shares = len(found.estimates) / DATA_SETS, found.singular / DATA_SETS
        row("{} × {}".format(*design), *(f"{share:.1%}" for share in shares))
        tables.append(found.table)
    print()
    heading(
        "Parameter",
        "Truth",
        *(f"{what}, {groups} × {rows}" for groups, rows in DESIGNS for what in ("Bias", "Coverage")),
    )
    for name, truth in tables[0]["truth"].items():
        cells = []
        for each in (table.loc[name] for table in tables):
            given = f" (of {each['with_interval']:.0%})" * int(each["with_interval"] < 1)
            cells += [f"{each['mean'] - truth:+.3f}", f"{each['coverage']:.1%}{given}"]
        row(name, f"{truth:g}", *cells)
