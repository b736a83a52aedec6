"""Fitting a mixed model of any family. Without a random term it is a regression."""

import pandas as pd

from psycore.core.threads import one_thread
from psycore.mixed.cautions import find_cautions
from psycore.mixed.estimate import likelihood
from psycore.mixed.families.base import Family
from psycore.mixed.problem import build_problem
from psycore.mixed.result import MixedFit
from psycore.mixed.spec import MixedSpec
from psycore.tables import columns


@one_thread
def fit_mixed(data: pd.DataFrame, spec: MixedSpec, family: Family | None = None) -> MixedFit:
    """`family` stands in for the one that `spec` names, for a model that has a family of its own."""
    family = family or spec.distribution()
    source = columns.select(data, [*spec.columns, *family.columns])
    frame, dropped = columns.complete_rows(source)
    problem = build_problem(frame, spec.settled(family, frame), family)
    solution = likelihood(problem).fit()
    cautions = (*find_cautions(problem, solution), *dropped)
    return MixedFit(
        spec=problem.spec,
        source=source,
        n_obs=len(frame),
        converged=not any(caution.code in ("not_converged", "separation") for caution in cautions),
        cautions=cautions,
        problem=problem,
        solution=solution,
    )
