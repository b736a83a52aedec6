"""Scoring each participant's trials, and laying the scores out for their tests."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from msgspec import structs

from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.core.results import Caution
from psycore.core.threads import one_thread
from psycore.models.scores.cautions import find_cautions
from psycore.models.scores.cells import Cells, people_in
from psycore.models.scores.effects import own_weights
from psycore.models.scores.findings import CORRELATION, OVERALL
from psycore.models.scores.layout import arrange
from psycore.models.scores.peers import Peers
from psycore.models.scores.result import ScoresFit
from psycore.models.scores.spec import ScoresSpec
from psycore.models.scores.trials import S, usable_rows
from psycore.numerics.arrays import Array
from psycore.present import words
from psycore.tables import columns


@one_thread
def fit(data: pd.DataFrame, spec: ScoresSpec, peers: Peers) -> ScoresFit:
    source = columns.select(data, spec.columns)
    if conflict := next(_conflicts(spec), None):
        raise InputError(conflict)
    rows = source if spec.participant else source.set_axis(pd.RangeIndex(1, len(source) + 1))
    factors = [name for name in spec.columns if name not in (*spec.person_columns, *spec.items)]
    spec = structs.replace(spec, levels=columns.declared_levels(source, factors, spec.levels))

    keys = (*(name for name in spec.person_columns if name not in spec.by), *spec.by)
    frame, spec, dropped = _settled(rows, spec, keys, spec, peers)
    scored, other = Cells.of(frame, spec, spec.by, spec, peers), None
    if spec.other_score:
        other_frame, score, _ = _settled(rows, spec.other_score, spec.person_columns, spec, peers)
        other = Cells.of(other_frame, score, (), spec, peers)
        spec = spec if isinstance(spec.correlate, str) else structs.replace(spec, correlate=score)
    covariate = (spec.covariate, _covariate(rows, spec.covariate, spec, scored)) if spec.covariate else None
    layout, incomplete = arrange(scored, covariate, welch=spec.variances == "unequal")
    for contrast in spec.contrasts:
        own_weights(layout, contrast)  # so that bad weights are refused now, and not when a report is asked for

    bare = ScoresFit(
        spec=spec,
        source=columns.select(source, spec.columns),
        n_obs=int(np.bincount(scored.people.codes[scored.of_trial])[layout.people].sum()),
        converged=True,
        cautions=(),
        scored=scored,
        other=other,
        layout=layout,
        incomplete=incomplete,
        absent=_absent(rows, spec, scored) if spec.participant and len(frame) < len(rows) else [],
    )
    return replace(bare, cautions=(*find_cautions(bare), *dropped))


def _settled(
    rows: pd.DataFrame, score: S, keys: tuple[str, ...], spec: ScoresSpec, peers: Peers
) -> tuple[pd.DataFrame, S, tuple[Caution, ...]]:
    frame, score, dropped = usable_rows(rows, score, keys, spec.levels)
    curve = peers.curve_choices(score.curve) if score.score == "curve" else {}
    return frame, structs.replace(score, curve=curve), dropped


def _absent(rows: pd.DataFrame, spec: ScoresSpec, scored: Cells) -> list[Label]:
    everybody = columns.factor(people_in(rows[list(spec.person_columns)].dropna(), spec)).levels
    present = set(scored.people.levels)
    return [person for person in everybody if person not in present]


def _conflicts(spec: ScoresSpec) -> Iterator[str]:
    if spec.participant in spec.by:
        yield f"Column {spec.participant!r} names the participants, so it cannot be a condition too."
    if spec.covariate and spec.covariate in (*spec.by, *spec.person_columns, spec.column):
        yield f"Column {spec.covariate!r} has two roles. Give it only one."
    if name := next((name for name in (*spec.by, spec.covariate) if name in _taken_names(spec)), None):
        yield f"A finding is called {name!r} too. Copy that column under another name, with a step that computes it."
    if spec.covariate and spec.ranks:
        yield "Rank tests cannot adjust for a covariate. Leave out one or the other."
    if len({contrast.name for contrast in spec.contrasts}) < len(spec.contrasts):
        yield "Two contrasts have the same name. Give each its own."


def _taken_names(spec: ScoresSpec) -> list[str]:
    return [OVERALL, CORRELATION] if spec.correlate else [OVERALL]


def _covariate(rows: pd.DataFrame, name: str, spec: ScoresSpec, scored: Cells) -> Array:
    """Each participant's value, which may stand in only some of their rows; NaN if it stands in none."""
    frame = columns.complete_rows(columns.select(rows, [*spec.person_columns, name]))[0]
    person = columns.positions(people_in(frame, spec), scored.people.levels)
    values = columns.numbers(frame[name])[person >= 0]
    person = person[person >= 0]
    found = np.full(len(scored.people.levels), np.nan)
    found[person] = values
    if len(changing := np.unique(person[values != found[person]])):
        who = words.listing(scored.people.levels[place] for place in changing)
        raise InputError(
            f"A covariate has one value for each participant, but {name!r} changes within {who}. "
            "Score the slope on it, or use it as a predictor in a mixed model."
        )
    return found
