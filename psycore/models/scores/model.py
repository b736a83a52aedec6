"""This model's entry in the registry."""

from functools import partial

from psycore.models.common.model import Model
from psycore.models.scores.figures import for_report
from psycore.models.scores.fit import fit
from psycore.models.scores.forks import FORKING
from psycore.models.scores.peers import Peers
from psycore.models.scores.r_script import r_files
from psycore.models.scores.result import ScoresFit
from psycore.models.scores.spec import ScoresSpec
from psycore.models.scores.suggest import suggest


def scores_model(peers: Peers) -> Model[ScoresSpec, ScoresFit]:
    return Model(
        name="scores",
        title="Scores & ANOVA",
        spec=ScoresSpec,
        fit=partial(fit, peers=peers),
        suggest=partial(suggest, peers),
        charts=for_report,
        r_files=r_files,
        forking=FORKING,
    )
