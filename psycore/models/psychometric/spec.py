"""The choices behind psychometric curves."""

from typing import Annotated, Literal

from msgspec import Meta

from psycore.core.choices import Label, Levels, Spec

Rate = Annotated[float, Meta(ge=0, le=0.5)]


class CurveSpec(Spec, frozen=True, kw_only=True):
    stimulus: str
    response: str
    positive: Label | None = None
    trials: str | None = None
    by: tuple[str, ...] = ()
    participant: str | None = None  # one of `by`
    sigmoid: Literal["gauss", "logistic", "weibull", "gumbel", "reverse-gumbel", "cauchy"] = "gauss"
    axis: Literal["linear", "log"] = "linear"  # always "log" for the Weibull
    guess: Rate | Literal["free", "lapse"] = "lapse"
    lapse: Annotated[float, Meta(ge=0, lt=0.5)] | Literal["free"] = "free"
    max_guess: Annotated[float, Meta(ge=0, le=0.9)] = 0.5
    max_lapse: Annotated[float, Meta(ge=0, le=0.5)] = 0.1
    method: Literal["bayes", "ml", "least-squares"] = "bayes"
    overdispersion: Literal["mild", "strong"] = "mild"  # what the Bayesian prior expects; "mild" is psignifit's
    standard: Annotated[float, Meta(ge=-1e60, le=1e60)] | str | None = None  # a number, or a column
    proportion: Annotated[float, Meta(gt=0, lt=1)] | None = None  # of the threshold; None is halfway up the curve
    resamples: Annotated[int, Meta(ge=100, le=20_000)] = 2000
    seed: Annotated[int, Meta(ge=0)] = 0
    levels: Levels = {}  # noqa: RUF012 (msgspec copies an empty default)

    @property
    def columns(self) -> tuple[str, ...]:
        names = [self.stimulus, self.response, self.trials, *self.by, self.participant, self.standard]
        return tuple(dict.fromkeys(name for name in names if isinstance(name, str)))

    @property
    def conditions(self) -> tuple[str, ...]:
        return tuple(name for name in self.by if name != self.participant)

    @property
    def headline(self) -> str:
        """A PSE for "which of two", where the asymptotes mirror each other or there is a standard; else a threshold."""
        mirrored = self.guess in ("lapse", self.lapse) and self.guess != "free"
        return (
            "pse"
            if self.proportion is None and (mirrored or (self.standard is not None and self.guess != 0.5))
            else "threshold"
        )
