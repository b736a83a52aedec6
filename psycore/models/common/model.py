"""What the rest of the package needs to know about a model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, TypeVar

import pandas as pd

from psycore.core.advice import Advice
from psycore.core.choices import Json, Spec
from psycore.models.common.fit import Fit
from psycore.models.common.forks import Forking

if TYPE_CHECKING:
    import plotly.graph_objects as go

S = TypeVar("S", bound=Spec)
F = TypeVar("F", bound=Fit)


@dataclass(frozen=True, kw_only=True)
class Model(Generic[S, F]):
    name: str  # in certificates, and the address of the page
    title: str
    spec: type[S]
    fit: Callable[[pd.DataFrame, S], F]
    suggest: Callable[..., Advice]  # of the table, and what the user gave as keywords
    charts: Callable[[F], dict[str, "go.Figure"]]  # those of a report, by caption
    r_files: Callable[[F], dict[str, bytes]] | None = None
    forking: Forking[F]  # what can be chosen otherwise, for checks of robustness
    # From the saved choices of a format 1 document to today's choices for the very same method.
    from_format_1: Callable[[Json], Json] = field(default=dict)
