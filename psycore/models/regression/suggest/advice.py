"""From what the user gave to a whole regression."""

import pandas as pd

from psycore.core.advice import Advice
from psycore.core.choices import plain
from psycore.core.errors import InputError
from psycore.models.common.people import PEOPLE_KEYS
from psycore.models.regression.suggest.picked import PickedPlan
from psycore.models.regression.suggest.plan import PICK_KEYS, SPEC_KEYS
from psycore.models.regression.suggest.typed import TypedPlan
from psycore.present import words

KEYS = (*PICK_KEYS, *PEOPLE_KEYS, *SPEC_KEYS)


def suggest(data: pd.DataFrame, **given: object) -> Advice:
    """Takes the fields of `Picks` and of `PeopleGiven`, and any choice of `fit_regression`."""
    if unknown := [key for key in given if key not in KEYS]:
        raise InputError(f"A regression has no choice {unknown[0]!r}. It takes {words.listing(KEYS, len(KEYS))}.")
    plan = TypedPlan(data, given) if "formula" in given else PickedPlan(data, given)
    return plan.people.advice(
        data,
        plan.spec.columns,
        choices=plain(plan.spec),
        roles=plain(plan.roles),
        questions=plan.questions,
        reasons=plan.reasons,
        cautions=plan.cautions,
    )
