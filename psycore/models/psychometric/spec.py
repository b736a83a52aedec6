"""The choices behind psychometric curves."""

from typing import Annotated, Literal

from msgspec import Meta

from psycore.core.choices import Json, Label, Levels, Spec
from psycore.core.errors import InputError
from psycore.formula.terms import Formula, read_formula
from psycore.tables.columns import Finite

NO_OUTCOME = "(parameter)"  # stands on the left of a formula that has only a right side
Rate = Annotated[float, Meta(ge=0, le=0.5)]
Who = Label | dict[str, Label]  # a participant; or values of columns, such as one participant in one condition


class CurveSpec(Spec, frozen=True, kw_only=True):
    stimulus: str
    response: str
    positive: Label | None = None
    trials: str | None = None
    by: tuple[str, ...] = ()
    participant: str | None = None  # one of `by`
    numbered_within: tuple[str, ...] = ()  # the columns within which a participant's label is unique
    leave_out: tuple[Who, ...] = ()
    flip: tuple[Who, ...] = ()  # those who had the keys the other way round
    form: Literal["sigmoid", "bell", "window"] = "sigmoid"
    sigmoid: Literal["gauss", "logistic", "weibull", "gumbel", "reverse-gumbel", "cauchy"] = "gauss"
    axis: Literal["linear", "log"] = "linear"  # always "log" for the Weibull
    guess: Rate | Literal["free", "lapse"] = "lapse"
    lapse: Annotated[float, Meta(ge=0, lt=0.5)] | Literal["free"] = "free"
    standard: Finite | str | None = None  # a number, or a column
    proportion: Annotated[float, Meta(gt=0, lt=1)] | None = None  # of the threshold; None is halfway up the curve
    levels: Levels = {}  # noqa: RUF012 (msgspec copies an empty default)

    # Each observer's own curve
    method: Literal["bayes", "ml", "least-squares"] = "bayes"
    prior: Literal["broad", "psignifit"] = "broad"
    overdispersion: Literal["mild", "strong"] = "mild"  # what the prior expects
    max_guess: Annotated[float, Meta(ge=0, le=0.9)] = 0.5
    max_lapse: Annotated[float, Meta(ge=0, le=0.5)] = 0.1
    resamples: Annotated[int, Meta(ge=100, le=20_000)] = 2000
    seed: Annotated[int, Meta(ge=0)] = 0

    # The group
    pooling: Literal["curve", "two-stage", "none"] = "curve"
    predictors: tuple[str, ...] = ()  # of the group curve, besides the conditions: age, the previous stimulus
    parameters: dict[str, str] = {}  # noqa: RUF012 (a formula for any parameter, in place of the default one)
    include_marked: bool = False  # also those who give one answer, guess, or run against the others
    quadrature_points: Annotated[int, Meta(ge=1, le=61)] | None = None
    df: Literal["satterthwaite", "asymptotic"] = "satterthwaite"

    @property
    def columns(self) -> tuple[str, ...]:
        names = [self.stimulus, self.response, self.trials, *self.by, self.participant, self.standard]
        names += [*self.numbered_within, *self.predictors]
        names += [name for formula in self.parameters.items() for name in columns_of(*formula)]
        names += [name for who in (*self.leave_out, *self.flip) if isinstance(who, dict) for name in who]
        return tuple(dict.fromkeys(name for name in names if isinstance(name, str)))

    @property
    def conditions(self) -> tuple[str, ...]:
        return tuple(name for name in self.by if name != self.participant)

    @property
    def headline(self) -> str:
        """A PSE for "which of two", where the asymptotes mirror each other or there is a standard; else a threshold."""
        if self.form != "sigmoid":
            return "centre"
        mirrored = self.guess in ("lapse", self.lapse) and self.guess != "free"
        compared = self.standard is not None and self.guess != 0.5
        return "pse" if self.proportion is None and (mirrored or compared) else "threshold"

    @property
    def places(self) -> tuple[str, ...]:
        """The estimates that should lie among the tested levels."""
        return (self.headline,) if self.form == "sigmoid" else ("left", "centre", "right")

    @property
    def spread(self) -> str:
        """The estimate that is reported beside the headline."""
        return "jnd" if self.form == "sigmoid" else "window"


def formula_of(parameter: str, text: str) -> Formula:
    if "~" in (text := text.strip().removeprefix("~")):
        raise InputError(f"The formula of {parameter} is only a right side, such as cond + (cond | id).")
    try:
        return read_formula(f"`{NO_OUTCOME}` ~ {text}")
    except InputError as error:
        raise InputError(f"In the formula of {parameter}: {error}".replace(f"`{NO_OUTCOME}` ~ ", "")) from None


def columns_of(parameter: str, text: str) -> list[str]:
    return [name for name in formula_of(parameter, text).columns if name != NO_OUTCOME]


def from_format_1(choices: Json) -> Json:
    """Format 1 knew only psignifit's prior, and pooled observers in two stages."""
    return {"prior": "psignifit", "pooling": "two-stage"} | choices
