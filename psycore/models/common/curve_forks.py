"""What can be chosen otherwise about a psychometric curve, whether it is the model or a participant's score."""

from collections.abc import Callable

from psycore.core.choices import Json
from psycore.core.errors import InputError
from psycore.models.common.forks import Fork, Option, Variant, own_first, typed_number

SIGMOIDS = {
    "gauss": "Gaussian",
    "logistic": "logistic",
    "weibull": "Weibull",
    "gumbel": "Gumbel",
    "reverse-gumbel": "reverse Gumbel",
    "cauchy": "Cauchy",
}
PRIORS = {"broad": "broad", "psignifit": "psignifit's"}
NO_PRIOR = {"ml": "none (maximum likelihood)", "least-squares": "none (least squares)"}
USUAL_LAPSE = 0.02


def curve_forks(own: Json, write: Callable[..., Variant] = Variant.choosing) -> list[Fork]:
    """The sigmoid, the lapse rate and the prior. `own` has the curve's choices, and `write` changes a variant's."""

    def option(name: str, usual: bool = True, **choices: object) -> Option:
        return Option(name, lambda variant: write(variant, **choices), usual)

    def lapse(rate: float | str, usual: bool = True) -> Option:
        if not isinstance(rate, str) and not 0 <= rate < 0.5:
            raise InputError("A lapse rate lies between 0 and 50%, such as 3%.")
        mirrored = own["guess"] == own["lapse"] != "free"  # asymptotes that were equal stay so
        name = "estimated"
        if not isinstance(rate, str):
            name = f"{100 * rate:g}%" if rate else "none"
        return option(name, usual, lapse=rate, guess="lapse" if mirrored else own["guess"])

    # The Weibull is the Gumbel on a log axis. A change of axis would turn differences into ratios.
    logged = own["axis"] == "log" or own["sigmoid"] == "weibull"
    axis = "log" if logged else "linear"
    names = [name for name in SIGMOIDS if name != ("gumbel" if logged else "weibull")]
    sigmoids = [
        option(SIGMOIDS[name], name in ("gauss", "logistic", "weibull"), sigmoid=name, axis=axis) for name in names
    ]
    lapses = [lapse("free"), lapse(0.0), lapse(USUAL_LAPSE, usual=own["form"] != "bell")]
    priors = [option(name, method="bayes", prior=prior) for prior, name in PRIORS.items()]
    priors = [*priors[: 2 if own["form"] == "sigmoid" else 1], option(NO_PRIOR["ml"], False, method="ml")]
    return [
        Fork(
            "sigmoid",
            "Sigmoid",
            own_first(SIGMOIDS[own["sigmoid"]], sigmoids if own["form"] != "bell" else []),
            "The shape of the curve.",
        ),
        Fork(
            "lapse",
            "Lapse rate",
            own_first(lapse(own["lapse"]).name, lapses if own["form"] != "bell" else []),
            "Without lapses, a few errors on easy trials flatten a curve. Type a rate, such as 5%, to add it.",
            lambda text: lapse(typed_number(text, "5%")),
        ),
        Fork(
            "prior",
            "Prior",
            own_first(NO_PRIOR.get(own["method"]) or PRIORS[own["prior"]], priors),
            "Of each observer's own curve. One curve for the whole group has no prior.",
        ),
    ]
