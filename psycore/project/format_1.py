"""Documents of format 1, which psycore 0.1 wrote. They keep their method, and are held to the claims that they made."""

import re

from psycore.core.choices import Json
from psycore.core.errors import InputError
from psycore.models.registry import MODELS
from psycore.tables.steps.format_1 import steps_from_format_1

# Every result and list of terms that such a certificate could hold. What has been added since is not asked of it.
_COEFFICIENTS = "(estimate|se|lower|upper|df|p)"
RESULTS = {
    "regression": f"log_likelihood|singular|sigma|coefficients: {_COEFFICIENTS}|(covariance|effects) of .*",
    "psychometric": "identified|highest log-likelihood|group (means|differences)"
    "|(pse|threshold|jnd|midpoint|width|guess|lapse|eta): (estimate|lower|upper)",
    "location_scale": f"log_likelihood|singular|covariance|group effects|(mean|scale): {_COEFFICIENTS}",
}
TERMS = {"regression": "fixed|random .*", "psychometric": "curves by", "location_scale": "mean|scale|random"}
REMARK = "It was made by psycore 0.1, and keeps the method of that version, which need not be today's default."


def with_todays_steps(content: Json) -> Json:
    """Plain JSON, before it is validated. Every joined file was beside the trials."""
    if not isinstance(steps := content.get("steps"), list):
        return content
    joined = [step.get("table") for step in steps if isinstance(step, dict) and step.get("op") == "join"]
    return content | {"steps": steps_from_format_1(steps), "beside": joined}


def todays_spec(model: str, spec: Json) -> tuple[Json, tuple[str, ...]]:
    """Today's choices for the very same method, and the names of those that had to be added for that."""
    if model not in RESULTS:
        raise InputError(f"Format 1 has no model {model!r}, so this document has been altered.")
    try:
        today = MODELS[model].from_format_1(dict(spec))
    except (KeyError, TypeError, AttributeError):
        raise InputError("The choices in this document are incomplete, so it has been altered.") from None
    return today, tuple(key for key, value in today.items() if key not in spec or spec[key] != value)


def could_state(model: str, result: str) -> bool:
    return result == "rows used" or bool(re.fullmatch(RESULTS[model], result, re.DOTALL))


def could_list(model: str, terms: str) -> bool:
    return bool(re.fullmatch(TERMS[model], terms, re.DOTALL))
